/* Wide rows with the payloads that a test chooses. */
#pragma once

#include "kernels/rows/tuple.h"

#include <string.h>

/* Writes a tuple at `place`, which has tuple_bytes_for(length) bytes. */
static inline Row tuple_write(void *place, uint64_t key, uint64_t id, const void *payload,
                              size_t length) {
    Tuple *tuple = place;
    *tuple = (Tuple){key, tuple_header(id, length)};
    if (length) {
        tuple->payload[(length - 1) / 8] = 0;
        memcpy(tuple->payload, payload, length);
    }
    return tuple_row(tuple);
}
