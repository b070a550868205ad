/* GaussDB's case of compute skew, whole: both tables are stored by a and joined on b, which is
 * unique in one and always 1 in the other. Each node counts its rows, and one gathers the counts.
 */
#include "datasets/queries/builtin.h"

enum { T1, T2 };

/* The numbers to 1,000, doubled again and again by adding 2,000, 4,000 and so on. */
static Word doubled_word(const ColumnDomain *domain, uint64_t number) {
    (void)domain;
    return (Word)(number % 1000 + 1 + number / 1000 * 2000);
}

/* Only the value 1 has partners, so it does not matter to a model that the others have gaps. */
static const ColumnRule DOUBLED = {doubled_word, .is_unique = true};

static void build(QueryBuilder *builder) {
    for (size_t table = T1; table <= T2; table++) {
        Scan *scan = &builder->query->operators[table].scan;
        scan->storage = STORED_BY_COLUMN;
        columns_add(&scan->stored_by, scan->columns.items[0]);
    }
    builder_aggregate(builder, builder_join(builder, JOIN_INNER, T1, "t1.b", T2, "t2.b"),
                      (const char *[]){NULL});
    builder_result(builder, "matches", FUNCTION_COUNT_ROWS, NULL);
}

const BuiltinQuery builtin_gaussdb_count = {
    "gaussdb-count",
    {{"t1", 128000, .columns = {{"a", &DOUBLED, .is_key = true}, {"b", &DOUBLED, .is_key = true}}},
     {"t2", 128000,
      .columns = {{"a", &DOUBLED, .is_key = true}, {"b", UNIFORM(0, 1, 1), .is_key = true}}}},
    build,
    "SELECT count(*) AS matches\n"
    "FROM t1\n"
    "JOIN t2 ON t1.b = t2.b;\n"};
