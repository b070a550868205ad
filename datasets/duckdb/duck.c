#include "datasets/duckdb/duck.h"

#include "datasets/duckdb/library.h"
#include "kernels/base/numbers.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

static DuckApiConfig *configure(const DuckSettings *settings) {
    char threads[16], memory[32] = "-1";
    /* DuckDB crashes if it cannot start a thread, as under a limit on the address space. */
    uint64_t most = settings->memory_bytes ? settings->memory_bytes / (64 * MIB) : UINT64_MAX;
    snprintf(threads, sizeof threads, "%d",
             (int)max_u64(min_u64((uint64_t)settings->threads, most), 1));
    if (settings->memory_bytes) {
        snprintf(memory, sizeof memory, "%" PRIu64 "B", settings->memory_bytes);
    }
    const char *const options[][2] = {
        {"threads", threads},
        {"pin_threads", "off"},
        {"memory_limit", memory},
        {"temp_directory", ""},
        {"autoinstall_known_extensions", "false"},
        {"autoload_known_extensions", "false"},
        {"allow_community_extensions", "false"},
        {"allow_persistent_secrets", "false"},
        {"enable_external_file_cache", "false"}, /* it would keep every Parquet page that is read */
    };
    DuckApiConfig *config = NULL;
    if (duck_api.create_config(&config)) {
        memory_exhausted(0);
    }
    for (size_t o = 0; o < sizeof options / sizeof *options; o++) {
        if (duck_api.set_config(config, options[o][0], options[o][1])) {
            duck_api.destroy_config(&config);
            return NULL;
        }
    }
    return config;
}

/* The cores that the rank's threads are pinned to, all together. */
static cpu_set_t cores_of_all_threads(void) {
    cpu_set_t all;
    CPU_ZERO(&all);
#pragma omp parallel
    {
        cpu_set_t own;
        if (sched_getaffinity(0, sizeof own, &own) == 0) {
#pragma omp critical
            CPU_OR(&all, &all, &own);
        }
    }
    return all;
}

/* DuckDB's threads inherit the cores of the thread that starts them, which may have just one. */
static int start_database(DuckApiConfig *config, DuckApiDatabase **database, char **message) {
    cpu_set_t own, all = cores_of_all_threads();
    bool widened =
        sched_getaffinity(0, sizeof own, &own) == 0 && sched_setaffinity(0, sizeof all, &all) == 0;
    int failed = duck_api.open_ext(NULL, database, config, message);
    if (widened) {
        sched_setaffinity(0, sizeof own, &own);
    }
    return failed;
}

Status duck_open(const DuckSettings *settings, Duck **duck, Error *error) {
    *duck = NULL;
    Status status = duck_api_load(settings->needed_by, error);
    if (status != STATUS_OK) {
        return status;
    }
    DuckApiConfig *config = configure(settings);
    Duck opened = {0};
    char *message = NULL;
    if (config && start_database(config, &opened.database, &message) == 0) {
        *duck = duck_connect(&opened);
        (*duck)->owns_database = true;
    } else {
        status = error_set(error, STATUS_BAD_INPUT,
                           "%s needs DuckDB 1.4 or later, and this one does not start: %s",
                           settings->needed_by, message ? message : "it refuses a setting");
    }
    duck_api.free(message);
    duck_api.destroy_config(&config);
    return status;
}

Duck *duck_connect(const Duck *duck) {
    Duck *another = memory_new(1, sizeof *another);
    another->database = duck->database;
    if (duck_api.connect(duck->database, &another->connection)) {
        memory_exhausted(0);
    }
    return another;
}

void duck_close(Duck *duck) {
    if (duck) {
        duck_api.disconnect(&duck->connection);
        if (duck->owns_database) {
            duck_api.close(&duck->database);
        }
        free(duck);
    }
}

Status duck_run(Duck *duck, const char *sql, Error *error) {
    DuckRows rows;
    duck_query(duck, sql, &rows, error);
    while (duck_rows_next(&rows, error)) {
    }
    duck_rows_close(&rows);
    return error->status;
}

/* Starts with a slash, unless the folder has vanished. */
static char *absolute(const char *path) {
    char *folder = path[0] == '/' ? NULL : realpath(".", NULL);
    char *whole = path[0] == '/' ? memory_printf("%s", path)
                                 : memory_printf("%s/%s", folder ? folder : ".", path);
    free(folder);
    return whole;
}

void duck_add_path(Text *sql, const char *path) {
    char *whole = absolute(path);
    Text pattern = {0};
    for (const char *c = whole; *c; c++) {
        text_printf(&pattern, strchr("*?[", *c) ? "[%c]" : "%c", *c);
    }
    text_add_quoted(sql, pattern.data, '\'');
    free(pattern.data);
    free(whole);
}

void duck_add_paths(Text *sql, const Names *paths) {
    for (size_t i = 0; i < paths->count; i++) {
        text_printf(sql, i ? ", " : "[");
        duck_add_path(sql, paths->items[i]);
    }
    text_printf(sql, "]");
}

Status duck_confine(Duck *duck, const char *const *paths, size_t count, Error *error) {
    Text sql = {0};
    text_printf(&sql, "SET allowed_paths = [");
    for (size_t p = 0; p < count; p++) { /* both the pattern and the file that it finds */
        char *whole = absolute(paths[p]);
        text_printf(&sql, "%s", p ? ", " : "");
        text_add_quoted(&sql, whole, '\'');
        text_printf(&sql, ", ");
        duck_add_path(&sql, paths[p]);
        free(whole);
    }
    text_printf(&sql, "]");
    const char *const steps[] = {sql.data, "SET enable_external_access = false"};
    for (size_t s = 0; s < sizeof steps / sizeof *steps && error->status == STATUS_OK; s++) {
        duck_run(duck, steps[s], error);
    }
    free(sql.data);
    return error->status;
}
