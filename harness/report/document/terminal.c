/* Writes a document as plain text, within 100 columns. */
#include "harness/report/document/document.h"

#include "harness/report/document/text_plot.h"
#include "kernels/base/messages.h"

#include <stdlib.h>

static Text text_of(const DocCell *cell, bool is_verbatim) {
    Text text = {0};
    text_add(&text, "", 0);
    for (size_t i = 0; i < cell->runs.count; i++) {
        const DocRun *run = &cell->runs.items[i];
        text_printf(&text, "%s", (run->style == TEXT_VERBATIM) == is_verbatim ? run->text : "");
    }
    return text;
}

static void print_wrapped(const char *indent, const char *text) {
    size_t room = TERMINAL_WIDTH - strlen(indent);
    while (*text) {
        size_t length = strcspn(text, "\n");
        if (length > room) {
            const char *space = memrchr(text, ' ', room + 1);
            length = space && space > text ? (size_t)(space - text) : strcspn(text, " \n");
        }
        printf("%s%.*s\n", indent, (int)length, text);
        text += length + strspn(text + length, " \n");
    }
}

static void print_paragraph(const DocBlock *block) {
    Text words = text_of(block->cells.items, false);
    Text verbatim = text_of(block->cells.items, true);
    print_wrapped(block->indent, words.data);
    if (verbatim.length) {
        puts(verbatim.data);
    }
    free(words.data);
    free(verbatim.data);
}

static int count_characters(const char *text) {
    int count = 0;
    for (; *text; text++) {
        count += (*text & 0xc0) != 0x80;
    }
    return count;
}

static void print_row(const DocBlock *row) {
    Text line = {0};
    for (int i = 0, end = 0; i < (int)row->cells.count; i++) {
        const DocColumn *column = &row->columns.items[i];
        bool is_last = i + 1 == (int)row->cells.count;
        bool spans = is_last && row->cells.count < row->columns.count;
        Text cell = text_of(&row->cells.items[i], false);
        int room = column->width - count_characters(cell.data);
        int before = column->alignment == ALIGN_RIGHT && !spans && room > 0 ? room : 0;
        text_printf(&line, "%*s%s%*s", column->gap + before, "", cell.data,
                    room > before ? room : 0, "");
        end += column->gap + column->width;
        if (room < 0 && column->alignment == ALIGN_WRAPPED && !is_last) {
            text_printf(&line, "\n%*s", end, "");
        }
        free(cell.data);
    }
    text_print_line(&line);
    free(line.data);
}

void doc_print(Document *doc) {
    progress_done();
    for (DocBlock *block = doc->blocks.items;
         block && block < doc->blocks.items + doc->blocks.count; block++) {
        if (block->kind <= BLOCK_SUBHEADING || block->kind == BLOCK_GAP) {
            putchar('\n');
        }
        if (block->kind == BLOCK_TITLES || block->kind == BLOCK_ROW) {
            print_row(block);
        } else {
            print_paragraph(block);
        }
        if (block->plot.series.count) {
            text_plot_print(&block->plot);
        }
    }
    fflush(stdout);
    doc_free(doc);
}
