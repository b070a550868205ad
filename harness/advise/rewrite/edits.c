#include "harness/advise/rewrite/edits.h"

#include "harness/advise/databases/sql.h"

#include <ctype.h>

bool change_add_hint(Region *region, SqlChange *change, size_t select, const char *hint) {
    LIST_ADD_IN(region, &change->hints, (TextEdit){{select, select}, hint});
    return select && *hint && !sql_breaks_comment(hint);
}

static bool is_known(const TextEdits *edits, const TextEdit *edit, bool *overlaps) {
    for (size_t i = 0; i < edits->count; i++) {
        const TextEdit *known = &edits->items[i];
        if (known->range.first == edit->range.first && strcmp(known->text, edit->text) == 0) {
            return true;
        }
        *overlaps |= known->range.first < edit->range.end && edit->range.first < known->range.end;
    }
    return false;
}

static bool merge_edits(Region *region, TextEdits *edits, const TextEdits *more) {
    size_t count = edits->count;
    bool overlaps = false;
    for (size_t i = 0; i < more->count; i++) {
        if (!is_known(edits, &more->items[i], &overlaps)) {
            LIST_ADD_IN(region, edits, more->items[i]);
        }
    }
    edits->count = overlaps ? count : edits->count;
    return !overlaps;
}

bool change_merge(Region *region, SqlChange *change, const SqlChange *more) {
    return merge_edits(region, &change->edits, &more->edits) &&
           merge_edits(region, &change->hints, &more->hints);
}

/* The databases read only the first comment after a SELECT. */
static void add_hints(Text *text, const TextEdits *hints, size_t at) {
    size_t count = 0;
    for (size_t i = 0; i < hints->count; i++) {
        if (hints->items[i].range.first == at) {
            text_printf(text, "%s%s", count++ ? "\n           " : " /*+ ", hints->items[i].text);
        }
    }
    text_printf(text, "%s", count ? " */\n      " : "");
}

/* A quote or a parenthesis needs no space before it, but what takes its place may. */
static void add_apart(Text *text, const char *sql) {
    bool would_merge = text->length && isalnum((unsigned char)text->data[text->length - 1]) &&
                       isalpha((unsigned char)*sql);
    text_printf(text, "%s%s", would_merge ? " " : "", sql);
}

const char *change_apply(Region *region, const SqlChange *change, const char *sql) {
    Text text = {0};
    for (size_t at = 0, length = strlen(sql); at <= length;) {
        add_hints(&text, &change->hints, at);
        const TextEdit *replacement = NULL;
        for (size_t i = 0; i < change->edits.count; i++) {
            const TextEdit *edit = &change->edits.items[i];
            if (edit->range.first == at && edit->range.end == at) {
                add_apart(&text, edit->text);
            } else if (edit->range.first == at) {
                replacement = edit;
            }
        }
        if (replacement) {
            add_apart(&text, replacement->text);
        } else {
            text_add(&text, sql + at, at < length);
        }
        at = replacement ? replacement->range.end : at + 1;
    }
    return region_text(region, &text);
}
