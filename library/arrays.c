#include "library/arrays.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/relation/store.h"

#include <assert.h>
#include <stdlib.h>

static const uint64_t LARGEST_NARROW_ID = ((uint64_t)1 << 62) - 2;

enum { ID_BYTES = sizeof(uint64_t), CARRYING_BYTES = sizeof(Tuple) + ID_BYTES };

void arrays_check(const skewbench_table *arrays, Side side, int rank, Error *error) {
    const char *fault = !arrays                                           ? "is NULL"
                        : arrays->rows && (!arrays->keys || !arrays->ids) ? "lacks keys or ids"
                        : arrays->rows > MAX_ROWS                         ? "has too many rows"
                                                                          : NULL;
    for (size_t i = 0; !fault && i < arrays->rows; i++) {
        fault = arrays->ids[i] == SKEWBENCH_NO_ROW ? "has the id SKEWBENCH_NO_ROW" : NULL;
    }
    if (fault) {
        error_set(error, STATUS_BAD_INPUT, "on rank %d, the %s table %s", rank, side_name(side),
                  fault);
    }
}

/* Copies the rows whose key is NULL, or the others. `first_id` is that of the arrays' first row. */
static Rows copy_rows(Table *table, const skewbench_table *arrays, bool nulls, size_t count,
                      uint64_t first_id) {
    Rows copy = {.rows = memory_resize(NULL, count, sizeof(Row)), .capacity = count};
    char *tuples = NULL;
    if (table->format.has_tuples) {
        tuples = table_take_tuples(table, count * CARRYING_BYTES);
        copy.payload_bytes = count * ID_BYTES;
        copy.are_packed = true;
    }
    for (size_t i = 0; copy.count < count; i++) {
        if ((arrays->is_null && arrays->is_null[i]) != nulls) {
            continue;
        }
        Row row = {nulls ? NULL_KEY : arrays->keys[i], arrays->ids[i] + 1};
        if (tuples) {
            Tuple *tuple = (Tuple *)(tuples + copy.count * CARRYING_BYTES);
            *tuple = (Tuple){row.key, tuple_header(first_id + i, ID_BYTES)};
            tuple->payload[0] = arrays->ids[i];
            row = tuple_row(tuple);
        }
        copy.rows[copy.count++] = row;
    }
    return copy;
}

Table arrays_to_table(const Cluster *cluster, const skewbench_table *arrays, bool tracks_matches) {
    uint64_t largest_id = 0;
    size_t nulls = 0;
    for (size_t i = 0; i < arrays->rows; i++) {
        largest_id = max_u64(largest_id, arrays->ids[i]);
        nulls += arrays->is_null && arrays->is_null[i];
    }
    cluster_max(cluster, &largest_id, 1);
    bool carries_ids = tracks_matches || largest_id > LARGEST_NARROW_ID;
    Table table =
        store_open(cluster, STORED_BY_ID, (RowFormat){carries_ids, carries_ids ? ID_BYTES : 0},
                   (uint32_t)cluster->size);
    uint64_t first_id = cluster_take_range(cluster, arrays->rows, &table.total_rows) + 1;
    table.shards->keyed = copy_rows(&table, arrays, false, arrays->rows - nulls, first_id);
    table.shards->nulls = copy_rows(&table, arrays, true, nulls, first_id);
    return table;
}

void arrays_deliver(void *delivery, Pairs pairs) {
    const Delivery *to = delivery;
    uint64_t ids[SIDES][MOST_PAIRS];
    assert(pairs.count <= MOST_PAIRS);
    for (Side side = LEFT; side < SIDES; side++) {
        const uint64_t *refs = pairs.refs[side];
        bool carries_ids = to->tables[side].format.has_tuples;
        for (size_t i = 0; i < pairs.count; i++) {
            ids[side][i] =
                carries_ids && refs[i] != NO_ROW ? tuple_at(refs[i])->payload[0] : refs[i] - 1;
        }
    }
    to->consumer(to->argument, ids[LEFT], ids[RIGHT], pairs.count);
}
