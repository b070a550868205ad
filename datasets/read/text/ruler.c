/* Tables that a client printed for the eye: psql, mysql, sqlcmd, Spark's show(), Markdown. */
#include "datasets/read/text/records.h"

#include "datasets/values/vocabulary.h"

#include <stdlib.h>
#include <utf8proc.h>

enum { MOST_LINES_ABOVE = 30 };

/* Moves past one character, and returns how many cells of a terminal it fills. */
static uint32_t advance(const char **at, const char *end) {
    utf8proc_int32_t character = 0;
    utf8proc_ssize_t length =
        utf8proc_iterate((const utf8proc_uint8_t *)*at, end - *at, &character);
    *at += length > 0 ? length : 1;
    return length > 1 ? (uint32_t)utf8proc_charwidth(character) : 1;
}

static size_t cut_at_bars(const Ruler *ruler, Span line, Span *cells) {
    const char *at = line.data + ruler->is_framed;
    const char *end = line.data + line.length - ruler->is_framed;
    for (size_t column = 0; column < ruler->columns; column++) {
        const char *bar = memchr(at, '|', (size_t)(end - at));
        if ((bar == NULL) != (column + 1 == ruler->columns)) {
            return 0;
        }
        cells[column] = span_trimmed((Span){at, (size_t)((bar ? bar : end) - at)});
        at = bar ? bar + 1 : end;
    }
    return ruler->columns;
}

static size_t cut_at_places(const Ruler *ruler, Span line, Span *cells) {
    const char *at = line.data + ruler->is_framed;
    const char *end = line.data + line.length - ruler->is_framed;
    uint32_t place = ruler->is_framed;
    for (size_t column = 0; column < ruler->columns; column++, place++) {
        const char *start = at;
        bool is_last = column + 1 == ruler->columns;
        while (at < end && (is_last || place < ruler->ends[column])) {
            place += advance(&at, end);
        }
        cells[column] = span_trimmed((Span){start, (size_t)(at - start)});
        if (!is_last && (at < end ? *at++ : ' ') != (ruler->has_bars ? '|' : ' ')) {
            return 0;
        }
    }
    return ruler->columns;
}

size_t ruler_cut(const Ruler *ruler, Span line, Span cells[MAX_RULER_COLUMNS]) {
    bool has_frame = line.length > 1 && line.data[0] == '|' && line.data[line.length - 1] == '|';
    size_t count = 0;
    if (ruler->is_framed ? has_frame : ruler->has_bars || !vocabulary_is_footer(line)) {
        /* Bars are surer than widths, unless a value holds one. */
        count = ruler->has_bars ? cut_at_bars(ruler, line, cells) : 0;
        count = count ? count : cut_at_places(ruler, line, cells);
    }
    if (count == 0) {
        cells[count++] = span_trimmed(line);
    }
    return count;
}

bool ruler_line_continues(const Ruler *ruler, Span line) {
    if (ruler->is_framed || line.length == 0 || line.data[0] != ' ' ||
        !memchr(line.data, '+', line.length)) {
        return false;
    }
    const char *end = line.data + line.length;
    uint32_t place = 0;
    size_t column = 0;
    for (const char *at = line.data; at < end && column < ruler->columns;) {
        bool is_plus = *at == '+';
        place += advance(&at, end);
        if (is_plus && place == ruler->ends[column] && (ruler->has_bars || ruler->columns == 1)) {
            return true;
        }
        column += place > ruler->ends[column];
    }
    return false;
}

static Ruler ruler_of(Span rule) {
    Ruler ruler = {.is_framed = rule.data[0] == '+' || rule.data[0] == '|'};
    ruler.has_bars = memchr(rule.data, '+', rule.length) || memchr(rule.data, '|', rule.length);
    for (size_t i = 1; i <= rule.length; i++) {
        bool ends_column =
            ruler.has_bars
                ? (i == rule.length ? !ruler.is_framed : strchr("+|", rule.data[i]) != NULL)
                : rule.data[i - 1] != ' ' && (i == rule.length || rule.data[i] == ' ');
        if (ends_column && ruler.columns == MAX_RULER_COLUMNS) {
            return (Ruler){0};
        }
        if (ends_column) {
            ruler.ends[ruler.columns++] = (uint32_t)i;
        }
    }
    return ruler;
}

static bool is_row_of(const Ruler *ruler, Span line) {
    Span cells[MAX_RULER_COLUMNS];
    return line.length && !vocabulary_is_rule(line) &&
           ruler_cut(ruler, line, cells) == ruler->columns &&
           (cells[ruler->columns - 1].length || ruler->has_bars);
}

/* A row of dashes further down is data, and a single run of them mostly underlines a title. */
static bool rules_header(const Ruler *ruler, Span above, Span header, Span rule) {
    if (ruler->columns == 0 || !is_row_of(ruler, header) || is_row_of(ruler, above)) {
        return false;
    }
    if (ruler->has_bars) {
        return true;
    }
    return ruler->columns == 1 ? header.data[0] == ' ' && header.length <= rule.length
                               : !memchr(header.data, '\t', header.length);
}

static Span take_line(Span *text) {
    const char *feed = memchr(text->data, '\n', text->length);
    Span line = {text->data, feed ? (size_t)(feed - text->data) : text->length};
    size_t taken = line.length + (feed != NULL);
    *text = (Span){text->data + taken, text->length - taken};
    while (line.length && line.data[line.length - 1] == '\r') {
        line.length--;
    }
    return line;
}

/* A frame whose second rule is its bottom. Even an empty table with a header has a third. */
static Ruler find_bare_frame(Span head) {
    Span line = take_line(&head);
    Ruler ruler = vocabulary_is_rule(line) && line.data[0] == '+' ? ruler_of(line) : (Ruler){0};
    if (!ruler.columns || !is_row_of(&ruler, take_line(&head))) {
        return (Ruler){0};
    }
    while (head.length && head.data[0] != '+') {
        take_line(&head);
    }
    take_line(&head);
    ruler.is_only_frame = !head.length || !strchr("+|", head.data[0]);
    return ruler.is_only_frame ? ruler : (Ruler){0};
}

Ruler ruler_find(Span head) {
    Text copies[MOST_LINES_ABOVE] = {0};
    Span above = {0};
    Span header = {0};
    Ruler found = find_bare_frame(head);
    for (size_t i = 0; i < MOST_LINES_ABOVE && head.length && !found.columns; i++) {
        Span written = take_line(&head);
        text_add(&copies[i], written.data, written.length);
        Span line = {copies[i].data, box_redraw(copies[i].data, written.length)};
        Ruler ruler = vocabulary_is_rule(line) && !box_ends(written) ? ruler_of(line) : (Ruler){0};
        ruler.is_boxed = line.length != written.length;
        found = rules_header(&ruler, above, header, line) ? ruler : found;
        above = header;
        header = line;
    }
    for (size_t i = 0; i < MOST_LINES_ABOVE; i++) {
        free(copies[i].data);
    }
    return found;
}
