/* A skewed GROUP BY with count(distinct). Few of a hot group's values repeat, so merging on each
 * node does not help, and hashing sends them all to one. */
#include "datasets/queries/builtin.h"

#include "kernels/base/numbers.h"

enum { VISITS };

static uint64_t visitors(const BuiltinData *data) {
    return divide_up(data->rows[VISITS], 8);
}

static void make_visit(const BuiltinData *data, uint64_t number, Word *words) {
    words[0] = builtin_zipf_key(data, number, 0, &data->groups);
    words[1] = 1 + (Word)builtin_draw(data, number, 1, visitors(data));
    words[2] = 1 + (Word)builtin_draw(data, number, 2, 600);
}

static void frequencies_visits(const BuiltinData *data, Frequencies *columns) {
    columns[0] = frequencies_zipf(&data->groups);
    columns[1] = frequencies_even(1, visitors(data));
}

static void build(QueryBuilder *builder) {
    builder_aggregate(builder, VISITS, (const char *[]){"visits.page_id", NULL});
    builder_result(builder, "visitors", FUNCTION_COUNT_DISTINCT, "visits.visitor_id");
    builder_result(builder, "duration", FUNCTION_SUM, "visits.duration");
}

const BuiltinQuery builtin_groups = {
    "groups",
    {{"visits", 32 * MIB, make_visit, frequencies_visits,
      .columns = {{.name = "page_id"}, {.name = "visitor_id"}, {.name = "duration"}}}},
    build,
    "SELECT page_id, count(DISTINCT visitor_id) AS visitors, sum(duration) AS duration\n"
    "FROM visits\n"
    "GROUP BY page_id;\n"};
