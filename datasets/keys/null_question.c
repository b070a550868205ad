/* What to ask of a column whose NULLs are in doubt. */
#include "datasets/keys/column_type.h"

#include "kernels/base/memory.h"

char *null_question(NullWords words, NullWords doubtful, NullWords quoted) {
    if (words >> NULL_WORD_EMPTY & 1) {
        return memory_printf(
            "an empty key may be NULL or an empty text, as this file has no quotes "
            "to tell them apart; add --null '' if it is NULL, or --null '\\N' if "
            "it is text, as from ClickHouse, PostgreSQL, MySQL or Hive");
    }
    Text text = {0};
    text_printf(&text, "the key '%s' may mean NULL, which matches nothing; add",
                null_word(__builtin_ctz(words)));
    null_words_add_options(&text, doubtful | 1U << NULL_WORD_EMPTY, quoted);
    text_printf(&text, " if it does, or only --null '' if it is a value");
    return text.data;
}

static bool has_stray(const ColumnType *type, const char *word) {
    bool any = false;
    for (size_t i = 0; type->stray_count <= MOST_STRAYS && i < type->stray_count; i++) {
        any |= strcmp(type->strays[i], word) == 0;
    }
    return any;
}

char *null_question_about_strays(const ColumnType *type, const ColumnType *other,
                                 const FileOptions *options) {
    if (options->null_count || options->format || type->is_text ||
        type->stray_count > MOST_STRAYS || type->kinds[KIND_TEXT] == type->numbers + type->others) {
        return NULL;
    }
    for (size_t i = 0; i < type->stray_count; i++) {
        const char *word = type->strays[i];
        if (has_stray(other, word) &&
            span_matches_any(
                span_of(word),
                "null|none|nil|nan|na|n/a|n.a.|undefined|missing|unknown|null_value|--|∅|ᴺᵁᴸᴸ")) {
            Text text = {0};
            text_printf(&text, "the key '%s' may mean NULL, which matches nothing; add", word);
            null_words_add_options(&text,
                                   type->bare_words | other->bare_words | 1U << NULL_WORD_EMPTY, 0);
            text_printf(&text, " --null %s if it does, or only --null '' if it is a value", word);
            return text.data;
        }
    }
    return NULL;
}
