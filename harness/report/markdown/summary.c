#include "harness/report/markdown/summary.h"

#include "harness/host/whole_file.h"
#include "harness/results/schema.h"
#include "kernels/base/numbers.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 20, MOST_NOTES = 10, MOST_CHARACTERS = 300 };

/* Only in a code span is text safe from becoming a link, a mention or HTML. Renderers disagree on
 * how to escape the two characters that could end a span or its cell, so they are spelled out. */
static void add_code(Text *markdown, const char *text) {
    Shown shown = span_shown(span_of(*text ? text : " "), MOST_CHARACTERS);
    text_add(markdown, "`", 1);
    for (const char *at = shown.text; *at; at++) {
        text_printf(markdown, strchr("`|", *at) ? "\\x%02x" : "%c", *at);
    }
    text_add(markdown, "`", 1);
}

void summary_add_code_cell(Text *cells, const char *text) {
    text_printf(cells, " | ");
    add_code(cells, text);
}

Text *summary_add_row(Summary *summary, int gravity, double size, const char *verdict,
                      const char *name) {
    LIST_ADD(&summary->rows, (SummaryRow){gravity, fabs(size), .place = summary->rows.count});
    Text *cells = &summary->rows.items[summary->rows.count - 1].cells;
    text_printf(cells, isupper((unsigned char)*verdict) ? "**%s**" : "%s", verdict);
    summary_add_code_cell(cells, name);
    return cells;
}

void summary_add_note(Summary *summary, const char *label, const char *sentence) {
    Text note = {0};
    text_printf(&note, "%s", label);
    add_code(&note, sentence);
    for (size_t i = 0; i < summary->notes.count; i++) {
        if (strcmp(summary->notes.items[i], note.data) == 0) {
            free(note.data);
            return;
        }
    }
    LIST_ADD(&summary->notes, note.data);
}

static int compare_rows(const void *first, const void *second) {
    const SummaryRow *a = first;
    const SummaryRow *b = second;
    return a->gravity != b->gravity ? b->gravity - a->gravity
           : a->size != b->size     ? (a->size < b->size) - (a->size > b->size)
                                    : (a->place > b->place) - (a->place < b->place);
}

static void write_table(FILE *out, Summary *summary) {
    qsort(summary->rows.items, summary->rows.count, sizeof(SummaryRow), compare_rows);
    fprintf(out, "\n| Verdict | Benchmark | %s |\n| --- | --- | --- |", summary->titles);
    for (const char *bar = summary->titles; (bar = strchr(bar, '|')); bar++) {
        fputs(" --- |", out);
    }
    for (size_t i = 0; i < min_u64(summary->rows.count, MOST_ROWS); i++) {
        fprintf(out, "\n| %s |", summary->rows.items[i].cells.data);
    }
    fputs("\n", out);
    if (summary->rows.count > MOST_ROWS) {
        fprintf(out, "\n%zu more row(s) are not shown.\n", summary->rows.count - MOST_ROWS);
    }
}

static void write_notes(FILE *out, const Strings *notes) {
    for (size_t i = 0; i < min_u64(notes->count, MOST_NOTES); i++) {
        fprintf(out, "%s- %s\n", i ? "" : "\n", notes->items[i]);
    }
    if (notes->count > MOST_NOTES) {
        fprintf(out, "- and %zu more\n", notes->count - MOST_NOTES);
    }
}

Status summary_write(Summary *summary, const char *path, Error *error) {
    WholeFile file;
    if (whole_file_open(&file, path, error) == STATUS_OK) {
        fprintf(file.stream, "### skewbench %s\n\n%s.\n", summary->command, summary->counts);
        if (summary->rows.count) {
            write_table(file.stream, summary);
        }
        write_notes(file.stream, &summary->notes);
        whole_file_close(&file, error);
    }
    for (size_t i = 0; i < summary->rows.count; i++) {
        free(summary->rows.items[i].cells.data);
    }
    free(summary->rows.items);
    free(summary->counts);
    schema_free(&schema_texts, &summary->notes);
    return error->status;
}
