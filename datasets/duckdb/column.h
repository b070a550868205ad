/* A column of a batch, as DuckDB lays it out. */
#pragma once

#include "kernels/base/text.h"

/* DuckDB's own numbers. Other types have other numbers: cast those in SQL to read them. */
typedef enum {
    DUCK_BOOLEAN = 1,
    DUCK_INT8,
    DUCK_INT16,
    DUCK_INT32,
    DUCK_INT64,
    DUCK_UINT8,
    DUCK_UINT16,
    DUCK_UINT32,
    DUCK_UINT64,
    DUCK_FLOAT,
    DUCK_DOUBLE,
    DUCK_TIMESTAMP, /* microseconds since 1970 */
    DUCK_DATE,      /* days since 1970 */
    DUCK_TIME,      /* microseconds since midnight */
    DUCK_INT128 = 16,
    DUCK_TEXT,
    DUCK_BLOB,
    DUCK_DECIMAL,
    DUCK_TIMESTAMP_TZ = 31,
} DuckType;

typedef __int128 DuckInteger;

typedef struct {
    const char *name;
    DuckType type;
    DuckType stored; /* the same, or the integer type that holds a decimal, date or time */
    int scale;       /* of a decimal: the stored integer is the value times 10^scale */
    void *values;
    uint64_t *present; /* a bit for each row that is not NULL; may be NULL if none is */
} DuckColumn;

static inline bool duck_is_null(const DuckColumn *column, size_t row) {
    return column->present && !(column->present[row / 64] >> row % 64 & 1);
}

/* Of a row that is not NULL, in a column that is stored as a boolean or an integer. */
static inline DuckInteger duck_integer(const DuckColumn *column, size_t row) {
    const void *values = column->values;
    switch (column->stored) {
    case DUCK_INT8:
        return ((const int8_t *)values)[row];
    case DUCK_INT16:
        return ((const int16_t *)values)[row];
    case DUCK_INT32:
        return ((const int32_t *)values)[row];
    case DUCK_INT64:
        return ((const int64_t *)values)[row];
    case DUCK_UINT16:
        return ((const uint16_t *)values)[row];
    case DUCK_UINT32:
        return ((const uint32_t *)values)[row];
    case DUCK_UINT64:
        return ((const uint64_t *)values)[row];
    case DUCK_INT128: {
        DuckInteger value; /* DuckDB aligns it to 8 bytes only */
        memcpy(&value, (const char *)values + row * sizeof value, sizeof value);
        return value;
    }
    default:
        return ((const uint8_t *)values)[row];
    }
}

/* Of a row that is not NULL, in a column of text or blobs. It lasts as long as the batch. */
static inline Span duck_text(const DuckColumn *column, size_t row) {
    typedef struct {
        uint32_t length;
        char start[4];
        const char *whole; /* up to 12 bytes lie in place instead, from `start` on */
    } Entry;
    const Entry *entry = (const Entry *)column->values + row;
    return (Span){entry->length <= 12 ? (const char *)entry + offsetof(Entry, start) : entry->whole,
                  entry->length};
}

/* For this folder: a column of that type, without a name or values. */
struct DuckApiType;
DuckColumn duck_column_of(struct DuckApiType *type);
