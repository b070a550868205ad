/* Finds the separators of plain lines, 64 bytes at a time. This is only a short cut: records.h says
 * what a record is, and gets every line that has anything unusual about it.
 *
 * A line is plain if it has the table's width and ends in LF or CRLF, each quote in it opens a
 * field, closes one or is doubled within one, no quoted field holds a line end, and no backslash
 * protects a byte that means anything. */
#pragma once

#include "datasets/read/text/records.h"

typedef struct {
    char *text;
    size_t width, count, bytes;
    uint32_t *ends; /* of each field in `text`, from ends[1]; ends[0] is just before the first */
    bool has_returns, has_quotes, has_doubled_quotes, has_backslashes, is_ascii;
} PlainLines;

static inline bool plain_lines_suit(const Syntax *syntax) {
    return syntax->delimiter && syntax->delimiter != '\\' && !syntax->space_follows_delimiter;
}

/* The items that `ends` must have. */
static inline size_t plain_lines_room(size_t width, size_t most_lines) {
    enum { OVERSHOOT = 128 };
    return most_lines * width + OVERSHOOT;
}

/* Finds up to `most_lines` at the start of `text`, where a record starts; `width` and `ends` are
 * set already. What it says of quotes and the like may also stem from the bytes after them. */
void plain_lines_find(const Syntax *syntax, char *text, size_t length, size_t most_lines,
                      PlainLines *lines);

/* Doubled quotes are still doubled. */
static inline Field plain_lines_field(const PlainLines *lines, size_t line, size_t column) {
    const uint32_t *ends = lines->ends + line * lines->width + column;
    uint32_t start = ends[0] + 1;
    uint32_t end = ends[1];
    end -= lines->has_returns && end > start && lines->text[end - 1] == '\r';
    bool quoted = lines->has_quotes && lines->text[start] == '"';
    return (Field){start + quoted, end - start - 2 * quoted, quoted};
}

/* The line as records.h would give it, but that a blank line has one empty field. It changes the
 * line's text, so ask once. */
Record plain_lines_record(const PlainLines *lines, size_t line, Field *fields);
