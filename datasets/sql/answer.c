#include "datasets/sql/answer.h"

#include "datasets/sql/rewriting.h"
#include "kernels/base/messages.h"

#include <inttypes.h>

/* Of a floating-point value, or of the largest number that was summed if that is more. Sums in
 * another order differ by far less. */
static const double TOLERANCE = 1e-9;

static void limit_memory(Session *session, uint64_t bytes) {
    if (bytes) {
        session_run(session,
                    region_printf(&session->region, "SET memory_limit = '%" PRIu64 "B'", bytes));
    }
}

/* A LIMIT may keep any of the rows that tie, so DuckDB is asked for the same ones. */
void answer_expect(SqlAnswer *answer) {
    Session *session = answer->cut->session;
    const LogicalPlan *plan = answer->cut->plan;
    const SqlRequest *request = answer->cut->request;
    if (request->predicts || session_failed(session)) {
        return;
    }
    progress("DuckDB is working out its own answer");
    const char *sql = plan->breaks_ties
                          ? rewrite_ties_broken(session, answer->sql, answer->outputs.count,
                                                plan->result.order.count > 0)
                          : answer->sql;
    answer->ties_are_open = plan->ends_with_limit && plan->result.order.count && sql == answer->sql;
    limit_memory(session, request->answer_bytes);
    session_run(session, region_printf(&session->region, "CREATE TABLE \"=expected\" AS %s", sql));
    limit_memory(session, request->answer_bytes ? request->memory_bytes : 0);
    Error failure = session->error;
    if (failure.status == STATUS_NO_MEMORY) {
        session->error = (Error){0};
        error_set(
            &session->error, failure.status,
            "%s. That was for DuckDB's own answer, which verifies a run; 'predict' needs none",
            failure.message);
    }
}

/* Its columns are o0, o1 and so on. */
static void store_own(const SqlAnswer *answer, bool is_sorted) {
    const CutPlan *cut = answer->cut;
    const Relation *result = &cut->plan->result;
    Text sql = {0};
    text_printf(&sql, "CREATE OR REPLACE TABLE \"=own\" AS SELECT");
    for (size_t i = 0; i < result->outputs.count; i++) {
        text_printf(&sql, "%s %s AS o%zu", i ? "," : "", result->outputs.items[i].sql, i);
    }
    text_printf(&sql, " FROM (%s)%s", cut->select,
                is_sorted ? relation_total_order(cut->region, result).sql : "");
    session_run(cut->session, region_text(cut->region, &sql));
}

static double last_place(const SqlAnswer *answer, size_t output) {
    return answer->cut->plan->result.outputs.items[output].accuracy.last_place;
}

static bool has_tolerance(const SqlAnswer *answer, size_t output) {
    return sql_type_is_floating(answer->outputs.items[output].type) ||
           (last_place(answer, output) > 0 &&
            sql_type_named(answer->outputs.items[output].type).is_number);
}

/* Rows that differ within the tolerance must sort alike, so the columns that have one count last,
 * and at first only with the digits of a FLOAT. */
static const char *select_sorted(const SqlAnswer *answer, const char *table) {
    Region *region = answer->cut->region;
    Text names = {0}, exact = {0}, rounded = {0};
    for (size_t i = 0; i < answer->outputs.count; i++) {
        text_printf(&names, "%so%zu", i ? ", " : "", i);
        if (has_tolerance(answer, i)) {
            text_printf(&rounded, "TRY_CAST(o%zu AS FLOAT), ", i);
        } else {
            text_printf(&exact, "o%zu, ", i);
        }
    }
    const char *all = region_text(region, &names);
    return region_printf(region, "(SELECT *, true AS is_there FROM %s AS t(%s) ORDER BY %s%s%s)",
                         table, all, region_text(region, &exact), region_text(region, &rounded),
                         all);
}

static const char *row_text(const SqlAnswer *answer, char table) {
    Text sql = {0};
    for (size_t i = 0; i < answer->outputs.count; i++) {
        text_printf(&sql, "%s%c.o%zu", i ? ", " : "", table, i);
    }
    return region_printf(answer->cut->region, "if(%c.is_there, row(%s)::VARCHAR, 'no row')", table,
                         region_text(answer->cut->region, &sql));
}

/* The first rows that differ, in words; or NULL. */
static const char *find_difference(const SqlAnswer *answer) {
    Region *region = answer->cut->region;
    Text differs = {0};
    for (size_t i = 0; i < answer->outputs.count; i++) {
        text_printf(&differs, " OR a.o%1$zu IS DISTINCT FROM b.o%1$zu", i);
        if (has_tolerance(answer, i)) {
            text_printf(&differs,
                        " AND (isfinite(b.o%1$zu) AND abs(a.o%1$zu::DOUBLE - b.o%1$zu) <= %2$e * "
                        "greatest(abs(b.o%1$zu), %3$e) + %4$e) IS NOT TRUE",
                        i, TOLERANCE, answer->cut->plan->largest_summed, last_place(answer, i));
        }
    }
    return session_text(answer->cut->session,
                        region_printf(region,
                                      "SELECT %s || ' where DuckDB has ' || %s "
                                      "FROM %s AS a POSITIONAL JOIN %s AS b WHERE a.is_there IS "
                                      "NULL OR b.is_there IS NULL%s LIMIT 1",
                                      row_text(answer, 'a'), row_text(answer, 'b'),
                                      select_sorted(answer, "\"=own\""),
                                      select_sorted(answer, "\"=expected\""),
                                      region_text(region, &differs)));
}

static void report_difference(const SqlAnswer *answer, const char *difference) {
    Session *session = answer->cut->session;
    const LogicalPlan *plan = answer->cut->plan;
    const char *cause = plan->varying_step      ? plan->varying_step
                        : plan->has_inexact     ? "a floating-point aggregate"
                        : answer->ties_are_open ? "LIMIT"
                                                : NULL;
    DisplayText shown = span_shown(span_of(difference), 300);
    if (cause) {
        session_fail(session,
                     "its result cannot be verified: it has %s. The query uses %s, which depends "
                     "on the order of the rows; %s",
                     shown.text, cause,
                     plan->has_inexact && !plan->varying_step ? "CAST its argument to DECIMAL"
                                                              : "make it give one answer");
    } else {
        error_set(&session->error, STATUS_WRONG, "%s: wrong result: it has %s", session->file,
                  shown.text);
    }
}

static uint64_t take_row(const SqlAnswer *answer, const DuckRows *rows, size_t row,
                         ResultWriter *writer) {
    uint64_t digest = ROW_DIGEST_START;
    for (size_t i = 0; i < rows->column_count; i++) {
        Span text =
            duck_is_null(&rows->columns[i], row) ? (Span){0} : duck_text(&rows->columns[i], row);
        bool counts = text.data && !sql_type_is_floating(answer->outputs.items[i].type);
        digest = row_digest_add(digest, counts ? (Word)span_hash(text) : NULL_WORD);
        if (writer) {
            result_writer_put(writer, text);
        }
    }
    return digest;
}

QueryAnswer answer_finish(const SqlAnswer *answer, ResultWriter *writer) {
    Session *session = answer->cut->session;
    store_own(answer, writer != NULL);
    const char *difference = answer->cut->request->predicts ? NULL : find_difference(answer);
    if (difference) {
        report_difference(answer, difference);
    }
    for (size_t i = 0; writer && i < answer->outputs.count; i++) {
        result_writer_add_column(writer, answer->outputs.items[i].name,
                                 answer->outputs.items[i].type);
    }
    QueryAnswer total = {0};
    DuckRows rows = session_query(session, "SELECT COLUMNS(*)::VARCHAR FROM \"=own\"");
    while (session_next(session, &rows)) {
        total.rows += rows.count;
        for (size_t row = 0; row < rows.count; row++) {
            total.checksum += take_row(answer, &rows, row, writer);
        }
    }
    duck_rows_close(&rows);
    session_run(session, "DROP TABLE \"=own\"");
    return total;
}
