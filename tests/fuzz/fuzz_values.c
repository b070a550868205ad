/* Reads any bytes as a key of each kind, as a period and as a suite's lines. A key's spelling must
 * read as itself. */
#include "datasets/keys/reading.h"
#include "datasets/profile/scan.h"
#include "datasets/values/moment.h"
#include "harness/suite/sweep.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void spell_twice(KeyReading reading, Span value) {
    Text once = {0};
    Text twice = {0};
    Span first = reading_spell(&reading, value, &once);
    bool is_changed =
        first.length != value.length || memcmp(first.data, value.data, first.length) != 0;
    reading.notation.mark = MARK_POINT;
    Span second = reading_spell(&reading, first, &twice);
    if (is_changed &&
        (first.length != second.length || memcmp(first.data, second.data, first.length) != 0)) {
        abort();
    }
    free(once.data);
    free(twice.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Span value = {(const char *)data, size};
    if (size == 0 || memchr(data, '\0', size) || !span_is_utf8(value)) {
        return 0; /* the reader lets none of these through */
    }
    column_type_observe(&(ColumnType){0}, &(Value){value, .may_be_null = true});
    Moment moment;
    if (moment_usual_form(value) && !moment_parse(value, DAY_FIRST, &moment)) {
        abort();
    }
    for (ValueKind kind = KIND_TEXT; kind < KINDS; kind++) {
        spell_twice((KeyReading){kind, {MARK_POINT, DAY_FIRST}, .normalization = NORMALIZE_ACCENTS},
                    value);
        spell_twice((KeyReading){kind, {MARK_COMMA, MONTH_FIRST}, .drops_affix = true}, value);
    }
    period_parse(value, &(int64_t){0});
    char *text = memory_printf("%.*s", (int)size, value.data);
    Sweep sweep = {0};
    sweep_read("s", text, 4, 2, &sweep, &(Error){0});
    sweep_free(&sweep);
    free(text);
    return 0;
}
