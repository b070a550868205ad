#include "tests/unit/support/sql_case.h"

#include "datasets/sql/load_sql.h"
#include "mpi/exec/exchange.h"
#include "mpi/query/run.h"
#include "mpi/verify/verify_query.h"
#include "tests/unit/support/join_case.h"
#include "tests/unit/support/support.h"

#include <omp.h>
#include <stdlib.h>

static QueryRun execute(const Cluster *alone, const LoadedQuery *loaded, Error *error) {
    JoinSpec spec = test_spec(JOIN_INNER, &strategy_redistribute);
    spec.schedule = exchange_schedule(spec.schedule, 1, true, &spec.machine);
    PreparedQuery *prepared = query_prepare(alone, loaded->query, loaded->tables);
    QueryRun run = query_run(prepared, &spec, &(QueryHooks){.keeps_rows = true}, error);
    query_release(prepared);
    assert_int_equal(run.status, STATUS_OK);
    QueryAnswer expected = verify_query(alone, loaded->query, loaded->tables, GIB, error).answer;
    assert_memory_equal(&run.answer, &expected, sizeof expected);
    return run;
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
        QueryRun run = execute(&alone, &loaded, error);
        size_t length = 0;
        file = open_memstream(&csv, &length);
        ResultWriter writer = {error, file, .keeps_formulas = true};
        loaded.source->finish(loaded.context, (ResultRows){run.rows, run.row_count}, &writer,
                              &(uint64_t){0}, error);
        result_writer_close(&writer);
        fclose(file);
        query_run_free(&run);
    }
    loaded_query_free(&loaded);
    if (error->status != STATUS_OK) {
        free(csv);
        return NULL;
    }
    return csv;
}
