#include "kernels/aggregate/group_table.h"

#include "kernels/base/numbers.h"

#include <string.h>

enum { SLOTS_PER_GROUP = 4, LEAST_GROUPS = 16 };

static size_t table_bytes(const GroupTable *table, size_t capacity) {
    return (capacity + 1) * group_table_row_bytes(table->shape);
}

GroupTable group_table_open(const GroupShape *shape, Pool *pool) {
    return (GroupTable){shape, group_loops_for(shape), .pool = pool};
}

void group_table_close(GroupTable *table) {
    pool_give(table->pool, table->index, table_bytes(table, table->capacity));
    table->index = NULL;
    table->mask = table->count = table->capacity = 0;
}

static bool move_to_larger(GroupTable *table, size_t capacity) {
    /* Row numbers have 32 bits. A larger table asks for more than any pool has, and is refused. */
    uint32_t *index =
        pool_take(table->pool, capacity > INT32_MAX ? SIZE_MAX / 4 : table_bytes(table, capacity));
    if (!index) {
        return false;
    }
    size_t row_bytes = table->shape->width * sizeof(Word);
    Word *rows = memset(index + capacity * SLOTS_PER_GROUP, 0, row_bytes);
    if (table->index) {
        memcpy(rows, table->rows, (table->count + 1) * row_bytes);
    }
    pool_give(table->pool, table->index, table_bytes(table, table->capacity));
    table->index = index;
    table->rows = rows;
    table->capacity = capacity;
    return true;
}

static size_t room_for(size_t groups) {
    return (size_t)1 << bits_for(max_u64(groups, LEAST_GROUPS));
}

static void clear_index(GroupTable *table, size_t room) {
    table->mask = room * SLOTS_PER_GROUP - 1;
    memset(table->index, 0, (table->mask + 1) * sizeof(uint32_t));
}

bool group_table_reserve(GroupTable *table, size_t groups) {
    if (table->index && groups * SLOTS_PER_GROUP <= table->mask + 1) {
        return true;
    }
    size_t room = room_for(groups);
    if ((!table->index || room > table->capacity) && !move_to_larger(table, room)) {
        return false;
    }
    clear_index(table, room);
    table->loops->reindex(table);
    return true;
}

void group_table_clear(GroupTable *table) {
    if (table->index) {
        clear_index(table, min_u64(room_for(table->count + VECTOR_ROWS), table->capacity));
    }
    table->count = 0;
}
