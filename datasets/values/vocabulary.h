/* The words that exporters write in place of values, and around them. */
#pragma once

#include "kernels/base/text.h"

/* Whether the text is one of the patterns, which are in lower case and parted by |. ASCII letters
 * match in either case, # stands for a number, and * at either end for anything. */
bool span_matches_any(Span text, const char *patterns);

static inline bool span_is_ascii(Span text) {
    enum { WORD = sizeof(uint64_t) };
    size_t last = text.length < WORD ? text.length : WORD;
    uint64_t any = last ? bytes_load(text.data + text.length - last, last) : 0;
    for (size_t at = 0; at + WORD < text.length; at += WORD) {
        any |= bytes_load(text.data + at, WORD);
    }
    return !(any & 0x8080808080808080U);
}

/* Without the marks of ="007" or '007, which keep a spreadsheet from taking a code for a number. */
static inline Span span_without_text_mark(Span text) {
    if (text.length > 1 && text.data[0] == '\'' && text.data[1] >= '0' && text.data[1] <= '9' &&
        text.data[text.length - 1] != '\'') {
        return (Span){text.data + 1, text.length - 1};
    }
    bool is_formula = text.length > 2 && text.data[0] == '=' && text.data[1] == '"' &&
                      text.data[text.length - 1] == '"';
    return is_formula ? (Span){text.data + 2, text.length - 3} : text;
}

/* Without a byte-order mark at its start. */
Span span_without_mark(Span text);

/* Words that may mean NULL, numbered from 0. Those before FIRST_NULL_WORD mean it only among
 * numbers, dates or UUIDs. */
enum { NOT_A_NULL_WORD = -1, NULL_WORD_EMPTY, FIRST_NULL_WORD = 9, NULL_WORD_NA = 9 };

enum { NULL_WORD_COUNT = 32, LONGEST_NULL_WORD = 7 };

int null_word_find(Span text);
const char *null_word(int number);

/* Dashes, with whatever parts and frames them: ----+---- */
bool vocabulary_is_rule(Span text);

/* What a client prints after the rows: (3 rows) */
bool vocabulary_is_footer(Span text);

bool vocabulary_is_total_label(Span text);
bool vocabulary_is_statistic_label(Span text);
bool vocabulary_is_trailer_label(Span text); /* of a last record that counts the others */
bool vocabulary_is_type_name(Span text);
bool vocabulary_is_unit(Span text);
