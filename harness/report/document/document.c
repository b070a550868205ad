#include "harness/report/document/document.h"

#include <stdarg.h>
#include <stdlib.h>

static DocBlock *latest_block(Document *doc) {
    return &doc->blocks.items[doc->blocks.count - 1];
}

DocCell *doc_start_cell(Document *doc) {
    DocBlock *block = latest_block(doc);
    LIST_ADD_IN(&doc->region, &block->cells, (DocCell){0});
    return &block->cells.items[block->cells.count - 1];
}

DocBlock *doc_start(Document *doc, DocBlockKind kind) {
    LIST_ADD(&doc->blocks, (DocBlock){kind, .indent = "", .columns = doc->columns});
    if (kind != BLOCK_TITLES && kind != BLOCK_ROW) {
        doc_start_cell(doc);
    }
    return latest_block(doc);
}

static void add_run(Document *doc, DocRun run) {
    DocBlock *block = latest_block(doc);
    LIST_ADD_IN(&doc->region, &block->cells.items[block->cells.count - 1].runs, run);
}

void doc_styled(Document *doc, unsigned style, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    memory_vprintf(&text, format, arguments);
    va_end(arguments);
    add_run(doc, (DocRun){region_keep(&doc->region, text), .style = style});
}

void doc_gap(Document *doc) {
    doc_start(doc, BLOCK_GAP);
}

void doc_fold(Document *doc, bool is_open, const char *text) {
    doc_start(doc, BLOCK_FOLD)->is_open = is_open;
    doc_text(doc, "%s", text);
}

void doc_swatch(Document *doc, const char *colour) {
    add_run(doc, (DocRun){"", .colour = colour});
}

void doc_bar(Document *doc, const char *colour, double share) {
    add_run(doc, (DocRun){"", .colour = colour, .share = share});
}

void doc_column(Document *doc, Alignment alignment, int width, const char *title) {
    LIST_ADD_IN(&doc->region, &doc->columns, (DocColumn){alignment, doc->columns.count > 0, width});
    latest_block(doc)->columns = doc->columns;
    doc_cell(doc, "%s", title);
}

void doc_table(Document *doc, const char *columns) {
    doc->columns = (DocColumns){0};
    doc_start(doc, BLOCK_TITLES);
    for (char *rest = region_printf(&doc->region, "%s", columns), *title = NULL;
         (title = strsep(&rest, "|"));) {
        int gap = (int)strspn(title, " ");
        title += gap;
        Alignment alignment = *title == '<'   ? ALIGN_LEFT
                              : *title == '~' ? ALIGN_WRAPPED
                                              : ALIGN_RIGHT;
        char *width = title + (alignment != ALIGN_RIGHT);
        title = strsep(&width, ":");
        doc_column(doc, alignment, width ? (int)strtol(width, NULL, 10) : 0, title);
        doc->columns.items[doc->columns.count - 1].gap += gap;
    }
}

void doc_resume_table(Document *doc, const char *columns) {
    doc_table(doc, columns);
    doc->blocks.count--;
}

DocBlock *doc_row(Document *doc) {
    return doc_start(doc, BLOCK_ROW);
}

void doc_plot(Document *doc, Plot plot, const char *name) {
    DocBlock *figure = doc_start(doc, BLOCK_FIGURE);
    figure->plot = plot;
    figure->name = name;
}

void doc_drawing(Document *doc, char *svg, const char *name) {
    DocBlock *figure = doc_start(doc, BLOCK_FIGURE);
    figure->svg = region_keep(&doc->region, svg);
    figure->name = name;
}

void doc_free(Document *doc) {
    for (size_t i = 0; i < doc->blocks.count; i++) {
        plot_free(&doc->blocks.items[i].plot);
    }
    free(doc->blocks.items);
    region_free(&doc->region);
    *doc = (Document){0};
}
