/* The values that a fragment carries, and which of them must be encoded alike. */
#include "datasets/sql/fragments/fragment.h"

ValueSlot *fragment_slot(SqlFragment *fragment, const LogicalColumn *column) {
    for (size_t i = 0; i < fragment->slots.count; i++) {
        if (fragment->slots.items[i]->column == column) {
            return fragment->slots.items[i];
        }
    }
    ValueSlot *slot = region_new(fragment->cut->region, sizeof *slot);
    *slot = (ValueSlot){column, sql_type_named(column->type), .domain = slot};
    LIST_ADD_IN(fragment->cut->region, &fragment->slots, slot);
    return slot;
}

ValueSlot *fragment_find_slot(const SqlFragment *fragment, Column column) {
    for (size_t i = 0; i < fragment->slots.count; i++) {
        if (fragment->slots.items[i]->value.low == column) {
            return fragment->slots.items[i];
        }
    }
    return NULL;
}

ValueSlot *slot_domain(ValueSlot *slot) {
    while (slot->domain != slot) {
        slot = slot->domain;
    }
    return slot;
}

static void compare_slots(ValueSlot *a, ValueSlot *b) {
    a = slot_domain(a);
    b = slot_domain(b);
    a->is_compared = true;
    a->is_wide |= b->is_wide;
    b->domain = a;
}

static ValueSlot *add_part(SqlFragment *fragment, const char *function, const char *type,
                           const LogicalColumn *argument) {
    Region *region = fragment->cut->region;
    LogicalColumn *part = region_new(region, sizeof *part);
    *part = (LogicalColumn){"", region_printf(region, "%s(%s)", function, argument->label),
                            .type = type};
    return fragment_slot(fragment, part);
}

static void add_result(SqlFragment *fragment, const Definition *definition) {
    ValueSlot *result = fragment_slot(fragment, definition->column);
    if (!definition->argument) {
        return;
    }
    ValueSlot *argument = fragment_slot(fragment, definition->argument);
    if (definition->is_average) {
        result->sum = add_part(fragment, "sum", definition->argument->type, definition->argument);
        result->count = add_part(fragment, "count", "BIGINT", definition->argument);
        result->divides_in_double = definition->divides_in_double;
        result->sum->is_wide = true;
    } else if (definition->function == FUNCTION_SUM) {
        result->is_wide = true;
    } else if (definition->function > FUNCTION_COUNT) {
        compare_slots(argument, definition->function > FUNCTION_SUM ? result : argument);
    }
}

void fragment_add_slots(SqlFragment *fragment, const LogicalOp *op) {
    for (size_t i = 0; i < op->keys.count; i++) {
        compare_slots(fragment_slot(fragment, op->keys.items[i].columns[LEFT]),
                      fragment_slot(fragment, op->keys.items[i].columns[RIGHT]));
    }
    for (size_t i = 0; i < op->groups.count; i++) {
        slot_domain(fragment_slot(fragment, op->groups.items[i]))->is_compared = true;
    }
    for (size_t i = 0; i < op->definitions.count; i++) {
        if (logical_columns_have(&op->needed, op->definitions.items[i].column)) {
            add_result(fragment, &op->definitions.items[i]);
        }
    }
}
