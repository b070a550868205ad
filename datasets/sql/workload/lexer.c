#include "datasets/sql/workload/lexer.h"

#include <ctype.h>

static bool is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || (byte & 0x80);
}

/* Comments nest. */
static const char *skip_blanks(const char *text) {
    for (size_t depth = 0; *text; text++) {
        if (strncmp(text, "/*", 2) == 0 || (depth && strncmp(text, "*/", 2) == 0)) {
            depth = *text++ == '/' ? depth + 1 : depth - 1;
        } else if (!depth && strncmp(text, "--", 2) == 0) {
            text += strcspn(text, "\r\n") - 1;
        } else if (!depth && !isspace((unsigned char)*text)) {
            break;
        }
    }
    return text;
}

/* Adds what is between the quotes to `content`, unless that is NULL, and returns what follows them.
 */
static const char *skip_quoted(const char *text, bool has_escapes, Text *content) {
    char quote = *text++;
    for (; *text && (*text != quote || text[1] == quote); text++) {
        text += *text == quote || (has_escapes && *text == '\\' && text[1]);
        if (content) {
            text_add(content, text, 1);
        }
    }
    return text + (*text != 0);
}

/* As in $tag$ ... $tag$. A parameter such as $1 is no such quote. */
static const char *skip_dollars(const char *text) {
    size_t length = 1;
    while (is_word_byte(text[length]) && !isdigit((unsigned char)text[1])) {
        length++;
    }
    const char *close = text[length] == '$'
                            ? memmem(text + length + 1, strlen(text + length + 1), text, length + 1)
                            : NULL;
    return close ? close + length + 1 : text + 1;
}

Span lexer_next(const char *text, TokenKind *kind, Text *name) {
    text = skip_blanks(text);
    const char *end = text + (*text != 0);
    bool has_escapes = tolower((unsigned char)*text) == 'e' && text[1] == '\'';
    *kind = *text ? TOKEN_LITERAL : TOKEN_END;
    if (*text == '"') {
        end = skip_quoted(text, false, name);
        *kind = TOKEN_QUOTED;
    } else if (*text == '\'' || has_escapes) {
        end = skip_quoted(text + has_escapes, has_escapes, NULL);
    } else if (*text == '$') {
        end = skip_dollars(text);
    } else if (is_word_byte(*text)) {
        bool is_number = isdigit((unsigned char)*text);
        while (is_word_byte(*end) || *end == (is_number ? '.' : '$')) {
            end++;
        }
        *kind = is_number ? TOKEN_LITERAL : TOKEN_WORD;
        if (name && !is_number) {
            text_add(name, text, (size_t)(end - text));
        }
    } else if (*text) {
        *kind = TOKEN_SYMBOL;
    }
    return (Span){text, (size_t)(end - text)};
}
