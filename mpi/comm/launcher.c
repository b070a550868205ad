#include "mpi/comm/launcher.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Slurm is last: mpirun starts its daemons with srun, and the ranks inherit that step's counts. */
static const struct {
    const char *size, *rank, *cure;
} LAUNCHERS[] = {
    {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "Use that MPI's own mpirun"},
    {"PMI_SIZE", "PMI_RANK", "Use that MPI's own mpirun"},
    {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID",
     "Give srun the --mpi that it needs (pmix or pmi2), or use that MPI's own mpirun"},
};

static long number_in(const char *variable) {
    const char *value = getenv(variable);
    return value ? strtol(value, NULL, 10) : 0;
}

bool launcher_drops_input(void) {
    struct stat input;
    return getenv("HYDI_CONTROL_FD") && fstat(STDIN_FILENO, &input) == 0 && S_ISFIFO(input.st_mode);
}

/* Not by SLURM_PROCID: plain srun also starts tasks that each have work of their own. */
bool launcher_is_first(void) {
    static const char *const ranks[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"};
    for (size_t i = 0; i < LENGTH(ranks); i++) {
        if (getenv(ranks[i])) {
            return number_in(ranks[i]) == 0;
        }
    }
    return true;
}

bool launcher_is_absent(void) {
    static const char *const traces[] = {"PMI",   "OMPI_COMM_", "SLURM_STEP", "ALPS_",
                                         "PALS_", "FLUX_",      "JSM_"};
    for (char **variable = environ; *variable; variable++) {
        for (size_t i = 0; i < LENGTH(traces); i++) {
            if (strncmp(*variable, traces[i], strlen(traces[i])) == 0) {
                return false;
            }
        }
    }
    return true;
}

Status launcher_check(int ranks, Error *error) {
    size_t used = 0;
    while (used < LENGTH(LAUNCHERS) && number_in(LAUNCHERS[used].size) <= 0) {
        used++;
    }
    if (used == LENGTH(LAUNCHERS) || number_in(LAUNCHERS[used].size) == ranks) {
        return STATUS_OK;
    }
    if (number_in(LAUNCHERS[used].rank) > 0) {
        /* or the launcher might kill the first process before it has printed the message */
        sleep(1);
        return error_set(error, STATUS_BAD_INPUT, "%s", "");
    }
    return error_set(
        error, STATUS_BAD_INPUT,
        "the launcher started %ld processes (%s), but MPI sees %d: skewbench was built "
        "with %s. %s",
        number_in(LAUNCHERS[used].size), LAUNCHERS[used].size, ranks, launcher_library().text,
        LAUNCHERS[used].cure);
}

LibraryName launcher_library(void) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(version, &length);
    LibraryName name = {0};
    memcpy(name.text, version, min_u64(strcspn(version, ",\n"), sizeof name.text - 1));
    for (char *tab = strchr(name.text, '\t'); tab; tab = strchr(tab, '\t')) {
        *tab = ' ';
    }
    return name;
}

char *launcher_advise_cores(int cores) {
    return memory_printf(
        "Give mpirun --map-by slot:PE=%d or --bind-to none; give srun --cpus-per-task=%d", cores,
        cores);
}
