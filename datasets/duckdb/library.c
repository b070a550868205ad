#include "datasets/duckdb/library.h"

#include "duckdb_library.h" /* the Makefile writes it: DUCKDB_LIBRARY */
#include "kernels/base/memory.h"

#include <dlfcn.h>
#include <libgen.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

DuckApi duck_api;

/* Why the library cannot be used, or empty. */
static char obstacle[1536];

/* Our own copy lies beside the program in a build folder, and under lib/ once installed. No
 * absolute path is built in, so that an installed tree can move and never loads from the folder
 * in which it was built. */
static char *find_own_copy(void) {
    static const char *const places[] = {"libduckdb.so", "../lib/skewbench/libduckdb.so"};
    char *program = realpath("/proc/self/exe", NULL), *found = NULL;
    const char *folder = program ? dirname(program) : NULL;
    for (size_t p = 0; folder && !found && p < sizeof places / sizeof *places; p++) {
        found = memory_printf("%s/%s", folder, places[p]);
        if (access(found, F_OK) != 0) {
            free(found);
            found = NULL;
        }
    }
    free(program);
    return found;
}

static bool find_functions(void *library) {
    static const struct {
        const char *name;
        void *member;
    } functions[] = {
#define ENTRY(result, name, ...) {"duckdb_" #name, &duck_api.name},
        DUCK_API_FUNCTIONS(ENTRY)
#undef ENTRY
    };
    for (size_t f = 0; f < sizeof functions / sizeof *functions; f++) {
        void *function = dlsym(library, functions[f].name);
        if (!function) {
            return false;
        }
        memcpy(functions[f].member, &function, sizeof function);
    }
    return true;
}

static void load(void) {
    char *path = DUCKDB_LIBRARY[0] ? memory_printf("%s", DUCKDB_LIBRARY) : find_own_copy();
    if (!path) {
        snprintf(obstacle, sizeof obstacle, "which this build lacks");
        return;
    }
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!library || !find_functions(library)) {
        snprintf(obstacle, sizeof obstacle, "which cannot be loaded (%s)", dlerror());
    }
    free(path);
}

Status duck_api_load(const char *needed_by, Error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!obstacle[0]) {
        return STATUS_OK;
    }
    return error_set(error, STATUS_BAD_INPUT,
                     "%s needs DuckDB's library, %s. Add it with `make libduckdb` in the source "
                     "folder (and `make install` again), or name your own with "
                     "`make DUCKDB_LIBRARY=/path/to/libduckdb.so`",
                     needed_by, obstacle);
}

/* A writer's errors, and those of a commit, do not start with their kind. */
static bool is_out_of_memory(const char *message) {
    return strstr(message, "Out of Memory Error") || strstr(message, "could not allocate block") ||
           strstr(message, "failed to allocate data") || strstr(message, "failed to pin block");
}

static bool is_unsupported(const char *message) {
    return strstr(message, "Unsupported compression codec") ||
           strstr(message, "Unsupported page encoding") || strstr(message, "is encrypted") ||
           strstr(message, "encoding is only supported") ||
           strstr(message, "Not implemented Error");
}

Status duck_api_failure(const char *message, Error *error) {
    message = message ? message : "DuckDB failed";
    if (is_out_of_memory(message)) {
        return error_set(error, STATUS_NO_MEMORY, "the rows do not fit in memory (%.*s)",
                         (int)strcspn(message, "\n"), message);
    }
    const char *quotation = strstr(message, "\n\nLINE ");
    char *line = memory_printf("%.*s", quotation ? (int)(quotation - message) : 1900, message);
    for (char *c = line; *c; c++) {
        if ((unsigned char)*c < ' ' || *c == '\x7f') {
            *c = ' ';
        }
    }
    Status status = error_set(error, STATUS_BAD_INPUT, "%s%s",
                              is_unsupported(line) ? DUCK_UNSUPPORTED : "", line);
    free(line);
    return status;
}

DuckColumn duck_column_of(DuckApiType *type) {
    DuckColumn column = {.type = (DuckType)duck_api.get_type_id(type)};
    switch (column.type) {
    case DUCK_DECIMAL:
        column.stored = (DuckType)duck_api.decimal_internal_type(type);
        column.scale = duck_api.decimal_scale(type);
        break;
    case DUCK_DATE:
        column.stored = DUCK_INT32;
        break;
    case DUCK_TIME:
    case DUCK_TIMESTAMP:
    case DUCK_TIMESTAMP_TZ:
        column.stored = DUCK_INT64;
        break;
    default:
        column.stored = column.type;
    }
    return column;
}
