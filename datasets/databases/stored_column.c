#include "datasets/databases/stored_column.h"

#include "datasets/values/decimal.h"
#include "datasets/values/moment.h"
#include "datasets/values/number.h"
#include "datasets/values/vocabulary.h"

static bool read_integer(Span text, DecimalMark mark, int64_t *integer) {
    return (mark != MARK_COMMA && decimal_to_int64(decimal_parse(text), integer)) ||
           number_to_int64(text, mark ? mark : MARK_POINT, integer);
}

static bool read_date(Span text, DateOrder order, int64_t *days) {
    Moment moment;
    if (span_matches_any(text, "infinity|-infinity")) {
        *days = POSTGRES_EPOCH_DAYS + (int64_t)(text.data[0] == '-' ? INT32_MIN : INT32_MAX);
        return true;
    }
    bool is_date = moment_parse(text, order, &moment) || moment_from_number(text, &moment);
    *days = is_date ? moment_days(&moment) : 0;
    return is_date;
}

Datum stored_column_read_text(const StoredColumn *column, Span text, uint64_t key) {
    Datum value = {column->type, .text = text};
    bool is_read =
        column->type == TYPE_TEXT ||
        (column->type == TYPE_DATE && read_date(text, column->notation.order, &value.number)) ||
        (type_is_integer(column->type) && read_integer(text, column->notation.mark, &value.number));
    return is_read ? value : datum_standing_in(key);
}
