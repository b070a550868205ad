#include "datasets/sql/bind/scope.h"

#include <strings.h>

bool scope_column_is_in(const ScopeColumn *column, const char *table) {
    return *table ? strcasecmp(column->table, table) == 0 : !column->needs_table;
}

size_t scope_find(const Scope *scope, const char *table, const char *name, size_t *place) {
    size_t count = 0;
    for (size_t i = scope->count; i-- > 0;) {
        if (scope_column_is_in(&scope->items[i], table) &&
            strcasecmp(scope->items[i].name, name) == 0) {
            *place = i;
            count++;
        }
    }
    return count;
}
