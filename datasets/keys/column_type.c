#include "datasets/keys/column_type.h"

#include "datasets/values/moment.h"
#include "datasets/values/number.h"
#include "datasets/values/uuid.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_known_stray(const ColumnType *type, Value value) {
    size_t quotes = value.quoted ? 2 : 0;
    for (size_t i = 0; i < type->stray_count; i++) {
        const char *stray = type->strays[i];
        if (strlen(stray) == value.text.length + quotes && (!quotes || stray[0] == '"') &&
            memcmp(stray + quotes / 2, value.text.data, value.text.length) == 0) {
            return true;
        }
    }
    return false;
}

static void add_stray(ColumnType *type, Value value) {
    if (type->stray_count == MOST_STRAYS || value.text.length + 3 > sizeof type->strays[0]) {
        type->stray_count = MOST_STRAYS + 1;
        return;
    }
    const char *quote = value.quoted ? "\"" : "";
    snprintf(type->strays[type->stray_count++], sizeof type->strays[0], "%s%.*s%s", quote,
             (int)value.text.length, value.text.data, quote);
}

/* Right as far as its sign and its fitting 32 bits go. */
static uint64_t zigzag_roughly(const Number *number) {
    enum { DIGITS_THAT_FIT = 9 };
    bool is_small = (int64_t)number->whole.length + number->exponent <= DIGITS_THAT_FIT;
    return is_small ? number->negative
                    : zigzag((int64_t)fmax(fmin(number_roughly(number), 0x1p62), -0x1p62));
}

static bool observe_number(ColumnType *type, Span text) {
    Number numbers[MARK_COMMA + 1];
    bool with_point = number_parse(text, MARK_POINT, &numbers[MARK_POINT]);
    bool with_comma = number_parse(text, MARK_COMMA, &numbers[MARK_COMMA]);
    if (with_point || with_comma) {
        const Number *number = &numbers[with_point ? MARK_POINT : MARK_COMMA];
        type->defies_mark[MARK_POINT] |= !with_point;
        type->defies_mark[MARK_COMMA] |= !with_comma;
        type->quirks |= number->quirks;
        type->has_fractions |= number->fraction.length > 0;
        type->zigzags |= zigzag_roughly(number);
    }
    return with_point || with_comma;
}

static bool observe_moment(ColumnType *type, Span text) {
    Moment moment;
    Moment other;
    bool day_first = moment_parse(text, DAY_FIRST, &moment);
    bool may_differ = moment.quirks & QUIRK_YEAR_LAST;
    bool month_first =
        may_differ ? moment_parse(text, MONTH_FIRST, day_first ? &other : &moment) : day_first;
    if (day_first || month_first) {
        type->defies_order[DAY_FIRST] |= !day_first;
        type->defies_order[MONTH_FIRST] |= !month_first;
        type->quirks |= moment.quirks;
        type->has_clock_times |= memchr(text.data, ':', text.length) != NULL;
        range_add(&type->styles, moment.style);
    }
    return day_first || month_first;
}

/* No text is of two kinds, but for a digest without letters, so the order of trying is for speed.
 */
static ValueKind observe_kind(ColumnType *type, Value value, bool is_decimal) {
    uint32_t style = is_decimal ? 0 : uuid_style(value.text);
    if (style) {
        range_add(&type->styles, style);
        return KIND_UUID;
    }
    if (!is_decimal && observe_moment(type, value.text)) {
        return KIND_MOMENT;
    }
    Moment time;
    if (!is_decimal && moment_parse_time(value.text, &time)) {
        type->quirks |= time.quirks;
        range_add(&type->styles, time.style);
        return KIND_TIME;
    }
    if (observe_number(type, value.text)) {
        return KIND_NUMBER;
    }
    if (span_matches_any(value.text, "t|f|true|false")) {
        return KIND_TRUTH;
    }
    add_stray(type, value);
    return KIND_TEXT;
}

/* The first bytes of the characters that Unicode's normal forms change most often. */
static Quirks unicode_quirks(Span text) {
    Quirks quirks = 0;
    for (; text.length; scan_bytes(&text, 1)) {
        Span rest = text;
        if ((unsigned char)text.data[0] >= 0xc2) {
            quirks |= scan_one_of(&rest, "\xcc|\xcd|\xe1\x85|\xe3\x82\x99|\xe3\x82\x9a").length
                          ? QUIRK_DECOMPOSED
                      : scan_one_of(&rest, "\xc2\xa0|\xe2\x80\xaf|\xe2\x80\x8b|\xe3\x80\x80|"
                                           "\xef\xbb\xbf|\xef\xbc|\xef\xbd")
                              .length
                          ? QUIRK_LOOKALIKE
                          : 0;
        }
    }
    return quirks;
}

static inline bool is_padding(char byte) {
    return byte == ' ' || byte == '\t';
}

static inline void observe_text(ColumnType *type, const Value *value) {
    enum { LONGEST_CODE = 5 };
    Span text = value->text;
    bool is_padded =
        text.length && (is_padding(text.data[0]) || is_padding(text.data[text.length - 1]) ||
                        span_without_text_mark(text).length != text.length);
    type->quirks |= (is_padded ? QUIRK_PADDED : 0) | (value->is_ascii ? 0 : unicode_quirks(text));
    range_add(&type->lengths, (uint32_t)text.length);
    for (size_t i = 0; i < text.length && !type->has_non_codes; i++) {
        type->has_non_codes =
            text.length > LONGEST_CODE || text.data[i] < 'A' || text.data[i] > 'Z';
    }
}

/* Returns whether it has a shorter spelling. */
static bool observe_plain(ColumnType *type, const Value *value, const Decimal *decimal) {
    bool respells = decimal->digits.length + decimal->negative != value->text.length;
    type->numbers++;
    type->has_unquoted |= !value->quoted;
    type->has_non_codes = true;
    type->has_fractions |= !decimal->whole;
    type->respells |= respells;
    int64_t whole = 0;
    type->zigzags |= decimal->whole && decimal_to_int64(*decimal, &whole) ? zigzag(whole) : 0;
    observe_text(type, value);
    /* 1.250 may be a thousand and more, but 1.25 may not. */
    if (!type->defies_mark[MARK_COMMA] && memchr(value->text.data, '.', value->text.length)) {
        observe_number(type, value->text);
    }
    return respells;
}

static inline void observe_as(ColumnType *type, const Value *value, ValueKind kind) {
    type->others++;
    type->kinds[kind]++;
    type->has_unquoted |= !value->quoted;
    observe_text(type, value);
}

static bool observe_closely(ColumnType *type, const Value *value) {
    Decimal decimal = decimal_parse(value->text);
    bool is_surely_small = decimal.whole && decimal.digits.length < INTEGER_DIGITS;
    if (decimal.kind != DECIMAL_NONE && !is_surely_small && !type->exceeds_int64) {
        type->exceeds_int64 |= !decimal_to_int64(decimal, &(int64_t){0});
    }
    int word =
        scan_is_at_digit(value->text) ? NOT_A_NULL_WORD : null_word_find(span_trimmed(value->text));
    if (word != NOT_A_NULL_WORD && value->may_be_null) {
        *(value->quoted ? &type->quoted_words : &type->bare_words) |= 1U << word;
        type->has_idle_quotes |= value->is_always_quoted;
        type->quirks |= value->text.length > strlen(null_word(word)) ? QUIRK_PADDED : 0;
    } else if (decimal.kind == DECIMAL_PLAIN) {
        return observe_plain(type, value, &decimal);
    } else {
        type->literal_words |= word == NOT_A_NULL_WORD ? 0 : 1U << word;
        observe_as(type, value,
                   type->stray_count > MOST_STRAYS || is_known_stray(type, *value)
                       ? KIND_TEXT
                       : observe_kind(type, *value, decimal.kind != DECIMAL_NONE));
    }
    return false;
}

/* Most values of a long column tell nothing new, and are only counted. */
bool column_type_observe_other(ColumnType *type, const Value *value) {
    Span text = value->text;
    bool has_many_strays = type->stray_count > MOST_STRAYS;
    if (value->is_null) {
        type->has_nulls = true;
        type->has_empty_nulls |= value->may_be_text;
        return false;
    }
    if (has_many_strays && text.length && (unsigned char)text.data[0] > '9' &&
        ((text.length > LONGEST_NULL_WORD && text.data[text.length - 1] != ' ') ||
         null_word_find(span_trimmed(text)) == NOT_A_NULL_WORD)) {
        observe_as(type, value, KIND_TEXT);
        return false;
    }
    unsigned form = has_many_strays ? 0 : moment_usual_form(text);
    if (form & type->usual_forms) {
        observe_as(type, value, form == USUAL_TIME_ALONE ? KIND_TIME : KIND_MOMENT);
        return false;
    }
    type->usual_forms |= form;
    return observe_closely(type, value);
}

static void range_merge(Range *range, Range more) {
    range->most = more.most > range->most ? more.most : range->most;
    range->least_inverted =
        more.least_inverted > range->least_inverted ? more.least_inverted : range->least_inverted;
}

static int compare_strays(const void *a, const void *b) {
    return strcmp(a, b);
}

/* They are kept sorted, so that it does not matter who met one first. */
static void merge_strays(ColumnType *type, const ColumnType *more) {
    type->stray_count = more->stray_count > MOST_STRAYS ? more->stray_count : type->stray_count;
    for (size_t i = 0; i < more->stray_count && type->stray_count <= MOST_STRAYS; i++) {
        Value stray = {.text = span_of(more->strays[i])};
        if (is_known_stray(type, stray)) {
            continue;
        }
        if (type->stray_count++ < MOST_STRAYS) {
            memcpy(type->strays[type->stray_count - 1], more->strays[i], sizeof more->strays[i]);
            qsort(type->strays, type->stray_count, sizeof type->strays[0], compare_strays);
        }
    }
}

void column_type_merge(ColumnType *type, const ColumnType *more) {
    type->numbers += more->numbers;
    type->others += more->others;
    for (ValueKind kind = KIND_TEXT; kind < KINDS; kind++) {
        type->kinds[kind] += more->kinds[kind];
    }
    type->quirks |= more->quirks;
    range_merge(&type->lengths, more->lengths);
    range_merge(&type->styles, more->styles);
    type->exceeds_int64 |= more->exceeds_int64;
    type->has_fractions |= more->has_fractions;
    type->has_clock_times |= more->has_clock_times;
    type->has_nulls |= more->has_nulls;
    type->zigzags |= more->zigzags;
    type->respells |= more->respells;
    type->defies_mark[MARK_POINT] |= more->defies_mark[MARK_POINT];
    type->defies_mark[MARK_COMMA] |= more->defies_mark[MARK_COMMA];
    type->defies_order[DAY_FIRST] |= more->defies_order[DAY_FIRST];
    type->defies_order[MONTH_FIRST] |= more->defies_order[MONTH_FIRST];
    type->bare_words |= more->bare_words;
    type->quoted_words |= more->quoted_words;
    type->literal_words |= more->literal_words;
    type->has_idle_quotes |= more->has_idle_quotes;
    type->has_empty_nulls |= more->has_empty_nulls;
    type->has_unquoted |= more->has_unquoted;
    type->has_non_codes |= more->has_non_codes;
    merge_strays(type, more);
}

/* As one word for a shell. */
static void add_shell_word(Text *text, const char *word) {
    bool is_plain =
        *word &&
        strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/.-") ==
            strlen(word);
    DisplayText shown = span_shown(span_of(word), 100);
    text_add(text, "'", !is_plain);
    for (const char *at = shown.text; *at; at++) {
        text_add(text, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
    }
    text_add(text, "'", !is_plain);
}

void null_words_add_options(Text *text, NullWords words, NullWords quoted) {
    for (int word = 0; word < NULL_WORD_COUNT; word++) {
        if (words >> word & 1) {
            text_printf(text, " --null ");
            add_shell_word(text, null_word(word));
        }
        if ((words & quoted) >> word & 1) {
            text_printf(text, " --null '\"%s\"'", null_word(word));
        }
    }
}

void column_type_explain(const ColumnType *type, const TableFile *file, const char *column,
                         Strings *notes) {
    if (file->parquet || type->numbers == 0 || type->stray_count == 0 ||
        type->stray_count > MOST_STRAYS) {
        return;
    }
    Text note = {0};
    text_printf(&note,
                "%s: column %s is taken as text because %" PRIu64 " value(s) are not numbers:",
                file->name, span_shown(span_of(column), 40).text, type->kinds[KIND_TEXT]);
    for (size_t i = 0; i < type->stray_count; i++) {
        text_printf(&note, " '%s'", span_shown(span_of(type->strays[i]), 40).text);
    }
    text_printf(&note, ". If they mean NULL, add");
    for (size_t i = 0; i < type->stray_count; i++) {
        text_printf(&note, " --%snull ", file->side);
        add_shell_word(&note, type->strays[i]);
    }
    LIST_ADD(notes, note.data);
}
