#include "harness/results/context.h"

#include "build_info.h"
#include "harness/host/system_file.h"
#include "harness/results/json.h"
#include "mpi/comm/launcher.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

static struct {
    int count;
    char *words[256];
} command;

void context_remember_command(int argc, char **argv) {
    /* A copy, because getopt reorders argv. */
    for (; command.count < argc && (size_t)command.count < sizeof command.words / sizeof(char *);
         command.count++) {
        command.words[command.count] = argv[command.count];
    }
}

json_t *context_of_build(void) {
    return json_pack("{ss ss ss ss so}", "version", BUILD_VERSION, "commit", BUILD_COMMIT,
                     "compiler", BUILD_COMPILER, "flags", BUILD_FLAGS, "mpi",
                     json_text(launcher_library().text));
}

static json_t *describe_topology(hwloc_topology_t topology) {
    return json_pack("{si si si si}", "packages",
                     hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE), "numa_nodes",
                     hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE), "cores",
                     hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE), "processors",
                     hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU));
}

static json_t *describe_rank(const Pinning *pinning) {
    struct utsname system;
    uname(&system);
    char allowed[1024];
    hwloc_bitmap_list_snprintf(allowed, sizeof allowed, pinning->allowed);
    hwloc_obj_t package = hwloc_get_obj_by_type(pinning->topology, HWLOC_OBJ_PACKAGE, 0);
    const char *model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
    const char *family = package ? hwloc_obj_get_info_by_name(package, "CPUFamilyNumber") : NULL;
    const char *number = package ? hwloc_obj_get_info_by_name(package, "CPUModelNumber") : NULL;
    json_t *cpu = family && number ? json_sprintf("%s (family %s, model %s)",
                                                  model ? model : system.machine, family, number)
                                   : json_text(model ? model : system.machine);
    SystemLine huge_pages = system_file_line("/sys/kernel/mm/transparent_hugepage/enabled", "");
    const char *chosen = strchr(huge_pages.text, '[');
    return json_pack("{so ss so so so ss%}", "host", json_text(system.nodename), "binding", allowed,
                     "cpu", cpu, "topology", describe_topology(pinning->topology), "kernel",
                     json_text(system.release), "huge_pages", chosen ? chosen + 1 : "none",
                     chosen ? strcspn(chosen + 1, "]") : 4);
}

/* Folds the ranks' descriptions into one for each host, which lists its ranks' bindings. */
static json_t *group_by_host(json_t *ranks) {
    json_t *by_name = json_object();
    json_t *hosts = json_array();
    for (size_t rank = 0; rank < json_array_size(ranks); rank++) {
        json_t *own = json_array_get(ranks, rank);
        if (!json_object_get(by_name, text_at(own, "host"))) {
            json_object_set(by_name, text_at(own, "host"), own);
            json_array_append(hosts, own);
        }
        json_t *host = json_object_get(by_name, text_at(own, "host"));
        json_array_append_new(member_or_new(host, "ranks", json_array),
                              json_pack("{sI ss}", "rank", (json_int_t)rank, "allowed_cpus",
                                        text_at(own, "binding")));
        json_object_del(own, "binding");
    }
    json_decref(by_name);
    json_decref(ranks);
    return hosts;
}

json_t *context_describe(const Cluster *cluster, const Pinning *pinning) {
    json_t *ranks = json_gather(cluster, describe_rank(pinning));
    if (!ranks) {
        return NULL;
    }
    json_t *context = context_of_build();
    char date[32];
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S+00:00", gmtime(&(time_t){time(NULL)}));
    set_text(context, "date", date);
    for (int i = 0; i < command.count; i++) {
        json_array_append_new(member_or_new(context, "command", json_array),
                              json_text(command.words[i]));
    }
    set_count(context, "ranks", (uint64_t)cluster->size);
    json_object_set_new(context, "hosts", group_by_host(ranks));
    const char *emulation = getenv(EMULATION_VARIABLE);
    json_object_set_new(context, "emulated_cluster",
                        emulation ? json_text(emulation) : json_false());
    return context;
}
