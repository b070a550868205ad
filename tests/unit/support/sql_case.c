#include "tests/unit/support/sql_case.h"

#include "datasets/sql/load_sql.h"
#include "mpi/exec/exchange.h"
#include "mpi/query/run.h"
#include "mpi/verify/verify_query.h"
#include "tests/unit/support/join_case.h"
#include "tests/unit/support/support.h"

#include <omp.h>
#include <stdlib.h>

static QueryRun execute(const Cluster *alone, const Fragment *fragment, Error *error) {
    JoinSpec spec = test_spec(JOIN_INNER, &strategy_redistribute);
    spec.schedule = exchange_schedule(spec.schedule, 1, true, &spec.machine);
    PreparedQuery *prepared = query_prepare(alone, fragment->query, fragment->tables);
    QueryRun run = query_run(prepared, &spec, &(QueryHooks){.keeps_rows = true}, error);
    query_release(prepared);
    assert_int_equal(run.status, STATUS_OK);
    QueryAnswer expected =
        verify_query(alone, fragment->query, fragment->tables, GIB, error).answer;
    assert_memory_equal(&run.answer, &expected, sizeof expected);
    return run;
}

static void run_fragments(const Cluster *alone, const LoadedQuery *loaded, ResultWriter *writer) {
    Error *error = writer->error;
    for (size_t i = 0; i < loaded->fragment_count && error->status == STATUS_OK; i++) {
        const Fragment *fragment = &loaded->fragments[i];
        if (fragment->reads_fragments &&
            loaded->source->load(loaded->context, i, error) != STATUS_OK) {
            return;
        }
        QueryRun run = execute(alone, fragment, error);
        ResultRows rows = {run.rows, run.row_nodes, run.row_count, &run.layout};
        if (fragment == loaded_query_last(loaded)) {
            loaded->source->finish(fragment->context, rows, writer, &run.answer, error);
        } else {
            loaded->source->take(fragment->context, rows, error);
        }
        query_run_free(&run);
    }
}

char *sql_case_run(const SqlRequest *request, const char *sql, Error *error) {
    FILE *file = fopen(request->path, "w");
    assert_non_null(file);
    fputs(sql, file);
    fclose(file);
    omp_set_num_threads(1);
    Cluster alone = cluster_alone();
    LoadedQuery loaded;
    char *csv = NULL;
    if (sql_load(&alone, request, 1, &loaded, error) == STATUS_OK) {
        size_t length = 0;
        file = open_memstream(&csv, &length);
        ResultWriter writer = {error, file, .keeps_formulas = true};
        run_fragments(&alone, &loaded, &writer);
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
