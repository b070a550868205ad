/* How a column's values become keys. Two columns that are joined can be read in three ways, each
 * looser than the one before:
 *
 *   strict    plain numbers by value if both hold nothing else, and otherwise byte for byte
 *   certain   every spelling that leaves no doubt about the value: 1e+05, a date's midnight
 *   doubtful  also those that may be part of a code: 007, padding, $5 */
#pragma once

#include "datasets/keys/column_type.h"
#include "kernels/rows/row.h"

typedef enum {
    KEY_TYPE_DETECT,
    KEY_TYPE_NUMBER,
    KEY_TYPE_TEXT,
    KEY_TYPE_LOOSE,
    KEY_TYPE_STRICT,
} KeyType;

typedef enum { NORMALIZE_NOTHING, NORMALIZE_ACCENTS, NORMALIZE_SPACES } TextNormalization;

/* A value that is not of the reading's kind is read as text. */
typedef struct {
    ValueKind kind;
    Notation notation; /* unknown for numbers that are all plain */
    TextNormalization normalization;
    bool only_plain;    /* other numbers than plain decimals are read as text */
    bool drops_affix;   /* a currency, a unit, %, or the mark of a zone */
    bool takes_at_face; /* 5% is 5, and 06:00+01 is 06:00 */
    NullWords bare_nulls, quoted_nulls;
} KeyReading;

/* Two columns that are joined, or one column twice. */
typedef struct {
    const ColumnType *types[2];
    Notation said[2];
    KeyType key_type;
} ColumnPair;

/* Two columns that are both declared to be text compare so, unless the user says otherwise. */
static inline ColumnPair column_pair(const ColumnType *left, const ColumnType *right,
                                     const Notation said[2], KeyType key_type) {
    bool are_text = key_type == KEY_TYPE_DETECT && left->is_text && right->is_text;
    return (ColumnPair){{left, right}, {said[0], said[1]}, are_text ? KEY_TYPE_TEXT : key_type};
}

void readings_strict(const ColumnPair *pair, KeyReading readings[2]);

/* These loosen strict readings, and return false if that cannot make any more values equal. */
bool readings_certain(const ColumnPair *pair, KeyReading readings[2]);

/* Where a column can be read in two ways, the variants take each in turn. */
enum { DOUBTFUL_VARIANTS = 8 };
bool readings_doubtful(const ColumnPair *pair, unsigned variant, KeyReading readings[2]);

/* How a column is read by itself, as for storing its table: as a join with itself would read it. */
KeyReading reading_alone(const ColumnType *type, Notation said, KeyType key_type);

/* The type that a column has in SQL. It is text unless every value is of one kind and keeps its
 * meaning as that: 007 and $5 stay text, unless the key type is loose. `reading` is set to spell
 * the values for that type, and `lacks` to the option without which that would be a guess, or to
 * NULL. */
ValueKind reading_typed(const ColumnType *type, Notation said, KeyType key_type,
                        KeyReading *reading, const char **lacks);

/* Whether every value is of this kind. Of no values it is true as well. */
bool reading_is_all(const ColumnType *type, ValueKind kind);

/* How a column by itself is written, as far as it shows. */
Notation reading_notation(const ColumnType *type, Notation said);

/* The option, such as "date-order", that a side lacks to be read at all certainly; or NULL. */
const char *reading_lacks(const ColumnPair *pair, Side side);

/* Whether a doubtful habit is likely part of the values: both columns show it, or one holds codes.
 */
bool readings_share_doubt(const ColumnPair *pair);

/* The words that a side's reading takes for values although they may be NULL. The empty word stands
 * for the reverse: NULLs that may be empty texts. */
NullWords reading_doubtful_words(const ColumnPair *pair, const KeyReading *reading, Side side);

/* Whether every value that is not NULL is spelled as a plain number. */
bool readings_give_numbers(const ColumnPair *pair, const KeyReading readings[2]);

static inline bool reading_makes_null(const KeyReading *reading, int word, bool quoted) {
    return word != NOT_A_NULL_WORD &&
           ((quoted ? reading->quoted_nulls : reading->bare_nulls) >> word & 1);
}

/* Whether the column has a word that the reading takes for NULL. */
static inline bool reading_finds_nulls(const KeyReading *reading, const ColumnType *type) {
    return (type->bare_words & reading->bare_nulls) || (type->quoted_words & reading->quoted_nulls);
}

/* Whether values can be compared as they are, or through decimal.h. */
static inline bool reading_is_plain(const KeyReading *reading) {
    return !reading->normalization && (reading->kind == KIND_TEXT ||
                                       (reading->kind == KIND_NUMBER && !reading->notation.mark));
}

/* The spelling that all values share which the reading takes for equal. It lies in the value or in
 * `scratch`. */
Span reading_spell(const KeyReading *reading, Span value, Text *scratch);
