#include "datasets/keys/null_question.h"

#include "kernels/base/memory.h"

char *null_question(WordSet words, WordSet doubtful) {
    if (words >> NULL_WORD_EMPTY & 1) {
        return memory_printf(
            "an empty key may be NULL or an empty text, as this file has no quotes "
            "to tell them apart; add --null '' if it is NULL, or --null '\\N' if "
            "it is text, as from ClickHouse, PostgreSQL, MySQL or Hive");
    }
    Text text = {0};
    text_printf(&text, "the key '%s' may mean NULL, which matches nothing; add",
                null_word(__builtin_ctz(words)));
    add_null_options(&text, "", doubtful | 1U << NULL_WORD_EMPTY);
    text_printf(&text, " if it does, or only --null '' if it is a value");
    return text.data;
}
