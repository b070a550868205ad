#include "datasets/duckdb/column.h"

#include "datasets/duckdb/library.h"

DuckColumn duck_column_of(DuckApiType *type) {
    DuckColumn column = {.type = (DuckType)duck_api.get_type_id(type)};
    switch (column.type) {
    case DUCK_DECIMAL:
        column.stored = (DuckType)duck_api.decimal_internal_type(type);
        column.scale = duck_api.decimal_scale(type);
        break;
    case DUCK_DATE:
        column.stored = DUCK_INT32;
        break;
    case DUCK_TIME:
    case DUCK_TIMESTAMP:
    case DUCK_TIMESTAMP_TZ:
        column.stored = DUCK_INT64;
        break;
    default:
        column.stored = column.type;
    }
    return column;
}
