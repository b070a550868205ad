/* Aligned tables whose lines are drawn with Unicode's box characters, as by psql's `\pset linestyle
 * unicode`. */
#include "datasets/read/text/records.h"

#include "datasets/values/scanning.h"

enum { BOX_BYTES = 3 };

/* What stands for the box character (U+2500 to U+257F) at the start of the text; 0 if none is. */
static char plain_form(Span text) {
    if (text.length < BOX_BYTES ||
        !scan_one_of(&(Span){text.data, 2}, "\xe2\x94|\xe2\x95").length) {
        return '\0';
    }
    return (char)(scan_one_of(&text, "│|┃|║").length   ? '|'
                  : scan_one_of(&text, "─|━|═").length ? '-'
                                                       : '+');
}

static bool is_all_drawing(Span line) {
    while (plain_form(line)) {
        scan_bytes(&line, BOX_BYTES);
    }
    return line.length == 0;
}

size_t box_redraw(char *line, size_t length) {
    bool is_rule = is_all_drawing((Span){line, length});
    size_t kept = 0;
    for (size_t at = 0; at < length;) {
        char plain = plain_form((Span){line + at, length - at});
        bool changes = plain == '|' || (plain && is_rule);
        line[kept++] = (char)(changes ? plain : line[at]);
        at += changes ? BOX_BYTES : 1;
    }
    return kept;
}

bool box_starts(Span text) {
    while (scan_byte(&text, ' ') || scan_byte(&text, '\n')) {
    }
    return scan_one_of(&text, "┌|┏|╭|╔|+--").length;
}

bool box_ends(Span text) {
    return scan_one_of(&text, "└|┗|╰|╚").length;
}
