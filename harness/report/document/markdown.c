/* Writes a document as GitHub's Markdown, without its figures. */
#include "harness/report/document/document.h"

/* Only in a code span is text safe from becoming a link, a mention or HTML. Renderers disagree on
 * how to escape the two characters that could end a span or its cell, so they are spelled out. */
static void write_code(FILE *out, const char *text) {
    enum { MOST_CHARACTERS = 300 };
    DisplayText shown = span_shown(span_of(*text ? text : " "), MOST_CHARACTERS);
    fputc('`', out);
    for (const char *at = shown.text; *at; at++) {
        fprintf(out, strchr("`|", *at) ? "\\x%02x" : "%c", *at);
    }
    fputc('`', out);
}

static void write_cell(FILE *out, const DocCell *cell) {
    for (size_t i = 0; i < cell->runs.count; i++) {
        const DocRun *run = &cell->runs.items[i];
        if (run->style & (TEXT_CODE | TEXT_VERBATIM)) {
            write_code(out, run->text);
        } else {
            fprintf(out, run->style & TEXT_STRONG ? "**%s**" : "%s", run->text);
        }
    }
}

static void write_row(FILE *out, const DocBlock *row) {
    for (size_t i = 0; i < row->cells.count; i++) {
        fputs(i ? " | " : "| ", out);
        write_cell(out, &row->cells.items[i]);
    }
    fputs(" |", out);
    for (size_t i = 0; row->kind == BLOCK_TITLES && i < row->cells.count; i++) {
        fputs(i ? " --- |" : "\n| --- |", out);
    }
}

void doc_write_markdown(Document *doc, FILE *out) {
    for (size_t i = 0; i < doc->blocks.count; i++) {
        const DocBlock *block = &doc->blocks.items[i];
        bool goes_on = i == 0 || block->kind == BLOCK_ROW ||
                       (block->kind == BLOCK_ITEM && block[-1].kind == BLOCK_ITEM);
        fputs(goes_on ? "" : "\n", out);
        if (block->kind == BLOCK_TITLES || block->kind == BLOCK_ROW) {
            write_row(out, block);
        } else {
            fputs(block->kind == BLOCK_ITEM         ? "- "
                  : block->kind <= BLOCK_SUBHEADING ? "### "
                                                    : "",
                  out);
            write_cell(out, block->cells.items);
        }
        fputc('\n', out);
    }
    doc_free(doc);
}
