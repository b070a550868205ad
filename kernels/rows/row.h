/* The row that every table is reduced to, and the kinds of join. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* No key value is reserved: rows with a NULL key are kept apart from the others.
 *
 * A table's ids run from 1 to its row count. In a narrow table `ref` is the row's id, and in a wide
 * one the address of its tuple (tuple.h). The kernels only hand it on; they rely on its being
 * neither zero nor as large as 2^62. */
typedef struct {
    uint64_t key;
    uint64_t ref;
} Row;

/* Stands for the missing side of an output row. */
enum { NO_ROW = 0 };

typedef enum { LEFT, RIGHT, SIDES } Side;

static inline Side other_side(Side side) {
    return side == LEFT ? RIGHT : LEFT;
}

static inline const char *side_name(Side side) {
    return side == LEFT ? "left" : "right";
}

typedef enum {
    JOIN_INNER,
    JOIN_LEFT,
    JOIN_RIGHT,
    JOIN_FULL,
    JOIN_SEMI,
    JOIN_ANTI,
    JOIN_NOT_IN,
    JOIN_TYPES,
} JoinType;
