/* Watches a column's values to learn what they are, and how they are written. */
#pragma once

#include "datasets/read/table_file.h"
#include "datasets/values/decimal.h"
#include "datasets/values/scanning.h"
#include "datasets/values/vocabulary.h"
#include "kernels/base/hash.h"

typedef enum {
    KIND_TEXT,
    KIND_NUMBER,
    KIND_MOMENT,
    KIND_TIME,
    KIND_UUID,
    KIND_TRUTH,
    KINDS
} ValueKind;

enum { MOST_STRAYS = 3 };

/* Zeroed, it holds nothing. */
typedef struct {
    uint32_t least_inverted, most;
} Range;

static inline bool range_is_one_value(Range a, Range b) {
    return ~a.least_inverted == a.most && ~b.least_inverted == b.most && a.most == b.most;
}

/* Bit i stands for null_word(i). */
typedef uint32_t NullWords;

/* Starts zeroed. It holds only sums, unions and ranges, so the order of the rows plays no part. */
typedef struct {
    uint64_t numbers, others; /* plain decimals, and other values but the words that may be NULL */
    uint64_t kinds[KINDS];    /* of the others; once the strays are many, all count as text */
    Quirks quirks;
    unsigned usual_forms;  /* of moments, that have been seen */
    Range lengths, styles; /* of the others, and of the moments, times and UUIDs among them */
    bool is_text;          /* its file declares so */
    bool exceeds_int64;    /* some number is no 64-bit integer */
    uint64_t zigzags;      /* the union of the numbers, each as its size and then its sign */
    bool has_fractions, has_clock_times, has_nulls;
    bool respells;                      /* some plain number is not in its shortest spelling */
    bool defies_mark[MARK_COMMA + 1];   /* some number cannot be read with this one */
    bool defies_order[MONTH_FIRST + 1]; /* likewise some date */

    NullWords bare_words, quoted_words; /* that may mean NULL */
    NullWords literal_words;            /* the same words, where the user has said what NULL is */
    bool has_idle_quotes;               /* around such a word, in a file that quotes every field */
    bool has_empty_nulls;               /* that may be empty texts */
    bool has_unquoted, has_non_codes;   /* codes are a few capitals, as NA is for Namibia */

    size_t stray_count;           /* distinct texts; one more than MOST_STRAYS means many */
    char strays[MOST_STRAYS][24]; /* each as --null would take it */
} ColumnType;

/* The number of the word that may make this value NULL, or NOT_A_NULL_WORD. */
static inline int value_null_word(const Value *value) {
    Span text = span_trimmed(value->text);
    return value->may_be_null && text.length <= LONGEST_NULL_WORD && !scan_is_at_digit(text)
               ? null_word_find(text)
               : NOT_A_NULL_WORD;
}

/* The words whose quotes do not show them to be texts, since everything else has quotes too. */
static inline NullWords column_type_idly_quoted(const ColumnType *type) {
    bool are_idle = type->has_idle_quotes && !type->has_unquoted && !type->bare_words;
    return are_idle ? type->quoted_words & ~0U << FIRST_NULL_WORD : 0;
}

static inline void range_add(Range *range, uint32_t value) {
    range->most = value > range->most ? value : range->most;
    range->least_inverted = ~value > range->least_inverted ? ~value : range->least_inverted;
}

static inline uint64_t zigzag(int64_t number) {
    return (uint64_t)number << 1 ^ -(uint64_t)(number < 0);
}

static inline bool column_type_exceeds_int32(const ColumnType *type) {
    return type->zigzags > UINT32_MAX;
}

static inline bool column_type_has_negatives(const ColumnType *type) {
    return type->zigzags & 1;
}

bool column_type_observe_other(ColumnType *type, const Value *value);

/* Observes the integers that the values start with, and returns how many. */
static inline size_t column_type_observe_integers(ColumnType *type, const Value *values,
                                                  size_t count) {
    Range lengths = type->lengths;
    bool has_unquoted = type->has_unquoted;
    uint64_t zigzags = 0;
    size_t integers = 0;
    for (; integers < count && values[integers].is_integer; integers++) {
        has_unquoted |= !values[integers].quoted;
        zigzags |= zigzag(values[integers].integer);
        range_add(&lengths, (uint32_t)values[integers].text.length);
    }
    if (integers) {
        type->numbers += integers;
        type->has_non_codes = true;
        type->has_unquoted = has_unquoted;
        type->lengths = lengths;
        type->zigzags |= zigzags;
    }
    return integers;
}

/* Returns whether the value is a plain decimal that has a shorter spelling. */
static inline bool column_type_observe(ColumnType *type, const Value *value) {
    return !column_type_observe_integers(type, value, 1) && column_type_observe_other(type, value);
}

/* Adds what other rows of the column have shown. */
void column_type_merge(ColumnType *type, const ColumnType *more);

/* If a few stray values are all that keep a column from being numeric, says which, and what to do.
 */
void column_type_explain(const ColumnType *type, const TableFile *file, const char *column,
                         Strings *notes);

/* Adds the options that make these words NULL, as " --null NA". Those among `quoted` get a second
 * one, in quotes. */
void null_words_add_options(Text *text, NullWords words, NullWords quoted);

/* null_question.c: what to ask of a column whose NULLs are in doubt. */

/* Asks about the first of `words`; the options that it offers settle all of `doubtful`, and those
 * among `quoted` in quotes too. Free the result. */
char *null_question(NullWords words, NullWords doubtful, NullWords quoted);

/* Asks about a rarer word for NULL, such as "undefined", that strays among the numbers or dates of
 * `type` and is in `other` too. Returns NULL if there is none, or if the user has said what NULL
 * is. */
char *null_question_about_strays(const ColumnType *type, const ColumnType *other,
                                 const FileOptions *options);
