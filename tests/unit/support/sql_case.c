#include "tests/unit/support/sql_case.h"

#include "datasets/sql/load_sql.h"
#include "mpi/exec/exchange.h"
#include "mpi/query/run.h"
#include "tests/unit/support/duck.h"
#include "tests/unit/support/join_case.h"
#include "tests/unit/support/support.h"

#include <omp.h>
#include <stdlib.h>

static QueryRun execute(const Cluster *alone, const Fragment *fragment, const Strategy *strategy,
                        Error *error) {
    uint32_t nodes = fragment->tables->nodes;
    JoinSpec spec = test_spec(JOIN_INNER, strategy);
    spec.schedule = exchange_schedule(spec.schedule, nodes, true, &spec.machine);
    PreparedQuery *prepared = query_prepare(alone, fragment->query, fragment->tables);
    QueryRun run = query_predict(prepared, &spec, GIB, &(QueryHooks){.keeps_rows = true}, error);
    query_release(prepared);
    assert_int_equal(run.status, STATUS_OK);
    return run;
}

static void run_fragments(const Cluster *alone, const LoadedQuery *loaded, const Strategy *strategy,
                          ResultWriter *writer) {
    Error *error = writer->error;
    for (size_t i = 0; i < loaded->fragment_count && error->status == STATUS_OK; i++) {
        const Fragment *fragment = &loaded->fragments[i];
        if (fragment->reads_fragments &&
            loaded->source->load(loaded->context, i, error) != STATUS_OK) {
            return;
        }
        QueryRun run = execute(alone, fragment, strategy, error);
        ResultRows rows = {run.rows, run.row_nodes, run.row_count, &run.layout};
        if (fragment == loaded_query_last(loaded)) {
            loaded->source->finish(fragment->context, rows, writer, &run.answer, error);
        } else {
            loaded->source->take(fragment->context, rows, error);
        }
        query_run_free(&run);
    }
}

char *sql_case_run_on(const SqlRequest *request, const char *sql, uint32_t nodes,
                      const Strategy *strategy, Error *error) {
    FILE *file = fopen(request->path, "w");
    assert_non_null(file);
    fputs(sql, file);
    fclose(file);
    omp_set_num_threads(1);
    Cluster alone = cluster_alone();
    LoadedQuery loaded;
    char *csv = NULL;
    if (sql_load(&alone, request, nodes, &loaded, error) == STATUS_OK) {
        size_t length = 0;
        file = open_memstream(&csv, &length);
        ResultWriter writer = {error, file, .keeps_formulas = true};
        run_fragments(&alone, &loaded, strategy, &writer);
        result_writer_close(&writer);
        fclose(file);
    }
    loaded_query_free(&loaded);
    if (error->status != STATUS_OK) {
        free(csv);
        return NULL;
    }
    return csv;
}

void sql_case_check(const char *t, const char *u, KeyType key_type, const Example *examples,
                    size_t count) {
    duck_close(support_open_duck(1, 0));
    char *folder = support_make_folder();
    char *paths[] = {support_write_file(folder, "t.csv", t, strlen(t)),
                     support_write_file(folder, "u.csv", u, strlen(u)),
                     memory_printf("%s/query.sql", folder)};
    const TableRequest tables[] = {{"t", .path = paths[0]}, {"u", .path = paths[1]}};
    const SqlRequest request = {paths[2], tables, LENGTH(tables), key_type, .threads = 1};
    size_t wrong = 0;
    for (const Example *example = examples; example < examples + count; example++) {
        Error error = {0};
        char *csv = sql_case_run(&request, example->sql, &error);
        if (strchr(example->expected, '\n')
                ? !csv || strcmp(csv, example->expected) != 0
                : error.status != STATUS_BAD_INPUT || !strstr(error.message, example->expected)) {
            print_error("%s\ngave %s\n", example->sql, csv ? csv : error.message);
            wrong++;
        }
        free(csv);
    }
    for (size_t i = 0; i < LENGTH(paths); i++) {
        free(paths[i]);
    }
    support_remove_folder(folder);
    assert_int_equal(wrong, 0);
}
