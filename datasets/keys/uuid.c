#include "datasets/keys/uuid.h"

enum { DIGITS = 32, DASHED = 36, BRACED = 38 };

/* One that is stored as 16 bytes is printed as 0x... by MySQL, and as \x... by PostgreSQL. */
static Span without_prefix(Span text) {
    bool has_prefix = text.length == DIGITS + 2 && text.data[1] == 'x' &&
                      (text.data[0] == '0' || text.data[0] == '\\');
    return has_prefix ? (Span){text.data + 2, DIGITS} : text;
}

uint32_t uuid_style(Span text) {
    text = span_trimmed(text);
    uint32_t length = (uint32_t)text.length + (text.length && text.data[0] == '\\');
    text = without_prefix(text);
    if (text.length == BRACED && text.data[0] == '{' && text.data[BRACED - 1] == '}') {
        text = (Span){text.data + 1, DASHED};
    }
    bool is_dashed = text.length == DASHED && text.data[8] == '-' && text.data[13] == '-' &&
                     text.data[18] == '-' && text.data[23] == '-';
    if (!is_dashed && text.length != DIGITS) {
        return 0;
    }
    int decimal = 0;
    int lower = 0;
    int upper = 0;
    for (size_t i = 0; i < text.length; i++) {
        decimal += (uint8_t)(text.data[i] - '0') < 10;
        lower += (uint8_t)(text.data[i] - 'a') < 6;
        upper += (uint8_t)(text.data[i] - 'A') < 6;
    }
    return decimal + lower + upper == DIGITS
               ? 4 * length + (upper ? 2U : 0U) + (upper && lower ? 1U : 0U)
               : 0;
}

void uuid_spell(Span uuid, Text *text) {
    size_t digits = 0;
    uuid = without_prefix(span_trimmed(uuid));
    for (size_t i = 0; i < uuid.length; i++) {
        if (!strchr("{-}", uuid.data[i])) {
            text_add(text, "-", digits == 8 || digits == 12 || digits == 16 || digits == 20);
            text_add(text, &(char){(char)(uuid.data[i] | ' ')}, 1);
            digits++;
        }
    }
}
