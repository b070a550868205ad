#include "datasets/databases/database.h"
#include "mpi/relation/placement.h"
#include "tests/unit/support/support.h"

static void check_batch(const DatabaseChoice *choice, StoredType type, uint32_t nodes) {
    Row rows[BATCH_ROWS] = {{NULL_KEY, 0}};
    for (size_t i = 1; i < BATCH_ROWS; i++) {
        int64_t number = (int64_t)hash_seeded(nodes, i) >> i % 64;
        rows[i].key = (uint64_t)(type == TYPE_INT4 ? (int32_t)number : number);
    }
    uint32_t places[BATCH_ROWS];
    database_place_integers(choice, type, NULL_KEY, batch_of(rows, BATCH_ROWS), nodes, places);
    for (size_t i = 0; i < BATCH_ROWS; i++) {
        Datum value = {type, i == 0, .number = (int64_t)rows[i].key};
        assert_int_equal(places[i], database_node(choice, &value, 1, nodes));
        assert_true(places[i] < nodes);
    }
}

static void a_batch_of_integers_lies_where_each_would(void **state) {
    (void)state;
    for (DatabaseId id = NO_DATABASE; id < DATABASES; id++) {
        for (Sharding sharding = SHARDING_UNSAID; sharding <= SHARDING_CITY_HASH; sharding++) {
            DatabaseChoice choice = {id, .sharding = sharding};
            for (uint32_t nodes = 1; database_places(&choice) && nodes <= MAX_NODES;
                 nodes += nodes / 3 + 1) {
                check_batch(&choice, TYPE_INT4, nodes);
                check_batch(&choice, TYPE_INT8, nodes);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_batch_of_integers_lies_where_each_would)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
