/* The options that put a database's statistics in place of rows, for `inspect` and `predict`. */
#include "harness/options/groups.h"

#include "kernels/base/numbers.h"
#include "mpi/relation/table.h"

#include <stdlib.h>

void statistics_options_add(Options *options, StatisticsOptions *statistics) {
    const Option list[] = {
        {"stats", "FILE", "estimate from this export of pg_stats, in place of the tables' rows",
         OPTION_TEXT, .target = &statistics->path},
        {"rows", "TABLE=N", "a table's size, where that export lacks it; may be repeated",
         OPTION_LIST, .target = &statistics->rows},
    };
    options_add(options, TOPIC_TABLES, list, LENGTH(list));
}

Status statistics_options_apply(const StatisticsOptions *statistics, Catalog *catalog,
                                Error *error) {
    bool *is_given = memory_new(catalog->tables.count, sizeof *is_given);
    for (size_t i = 0; i < statistics->rows.count && error->status == STATUS_OK; i++) {
        const char *text = statistics->rows.items[i], *equals = strrchr(text, '=');
        if (!equals) {
            error_set(error, STATUS_BAD_INPUT, "--rows takes TABLE=N, not '%s'", text);
            break;
        }
        uint64_t rows = 0;
        options_read_value(&(Option){"--rows", .kind = OPTION_COUNT, &rows, .max = MAX_ROWS},
                           equals + 1, error);
        size_t at =
            named_tables_find(&catalog->names, (Span){text, (size_t)(equals - text)}, error);
        if (error->status != STATUS_OK) {
            break;
        }
        if (is_given[at] && catalog->tables.items[at].rows != rows) {
            error_set(error, STATUS_BAD_INPUT, "--rows gives %.*s two sizes", (int)(equals - text),
                      text);
        }
        catalog->tables.items[at].rows = rows;
        catalog->tables.items[at].has_rows = is_given[at] = true;
    }
    free(is_given);
    return error->status;
}
