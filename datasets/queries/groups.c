/* A skewed GROUP BY with count(distinct). Few of a hot group's values repeat, so merging on each
 * node does not help, and hashing sends them all to one. */
#include "datasets/queries/builtin.h"

#include "kernels/base/numbers.h"

enum { VISITS };

static void build(QueryBuilder *builder) {
    builder_aggregate(builder, VISITS, (const char *[]){"visits.page_id", NULL});
    builder_result(builder, "visitors", FUNCTION_COUNT_DISTINCT, "visits.visitor_id");
    builder_result(builder, "duration", FUNCTION_SUM, "visits.duration");
}

const BuiltinQuery builtin_groups = {
    "groups",
    {{"visits", 32 * MIB,
      .columns = {{"page_id", &zipf_column, .per = 32, .of = VISITS, .is_key = true},
                  {"visitor_id", &uniform_column, .draw = 1, .first = 1, .per = 8, .of = VISITS,
                   .is_key = true},
                  {"duration", UNIFORM(2, 1, 600)}}}},
    build,
    "SELECT page_id, count(DISTINCT visitor_id) AS visitors, sum(duration) AS duration\n"
    "FROM visits\n"
    "GROUP BY page_id;\n"};
