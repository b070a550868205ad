#include "datasets/values/uuid.h"

enum { DIGITS = 32, DASHED = 36, BRACED = 38 };

/* Of MD5, SHA-1, and the four sizes of SHA-2 and SHA-3. */
static bool is_digest_length(size_t digits) {
    return digits == DIGITS || digits == 40 || digits == 56 || digits == 64 || digits == 96 ||
           digits == 128;
}

/* One that is stored as bytes is printed as 0x... by MySQL, and as \x... by PostgreSQL. */
static Span without_prefix(Span text) {
    bool has_prefix = is_digest_length(text.length - 2) && (text.data[1] | ' ') == 'x' &&
                      (text.data[0] == '0' || text.data[0] == '\\');
    return has_prefix ? (Span){text.data + 2, text.length - 2} : text;
}

uint32_t uuid_style(Span text) {
    text = span_trimmed(text);
    Span written = text;
    text = without_prefix(text);
    if (text.length == BRACED && text.data[0] == '{' && text.data[BRACED - 1] == '}') {
        text = (Span){text.data + 1, DASHED};
    }
    bool is_dashed = text.length == DASHED && text.data[8] == '-' && text.data[13] == '-' &&
                     text.data[18] == '-' && text.data[23] == '-';
    if (!is_dashed && !is_digest_length(text.length)) {
        return 0;
    }
    uint8_t decimal = 0; /* bytes, so that the loop takes a vector of them at a time */
    uint8_t lower = 0;
    uint8_t upper = 0;
    for (size_t i = 0; i < text.length; i++) {
        decimal = (uint8_t)(decimal + ((uint8_t)(text.data[i] - '0') < 10));
        lower = (uint8_t)(lower + ((uint8_t)(text.data[i] - 'a') < 6));
        upper = (uint8_t)(upper + ((uint8_t)(text.data[i] - 'A') < 6));
    }
    uint32_t form = 4 * (uint32_t)written.length + (written.data[0] == '\\' ? 2U : 0U) +
                    (written.data[1] == 'X');
    return (size_t)decimal + lower + upper == (is_dashed ? DIGITS : text.length)
               ? 4 * form + (upper ? 2U : 0U) + (upper && lower ? 1U : 0U)
               : 0;
}

void uuid_spell(Span uuid, Text *text) {
    size_t digits = 0;
    uuid = without_prefix(span_trimmed(uuid));
    bool has_dashes = uuid.length <= BRACED;
    for (size_t i = 0; i < uuid.length; i++) {
        if (!strchr("{-}", uuid.data[i])) {
            text_add(text, "-", has_dashes && digits >= 8 && digits <= 20 && digits % 4 == 0);
            text_add(text, &(char){(char)(uuid.data[i] | ' ')}, 1);
            digits++;
        }
    }
}
