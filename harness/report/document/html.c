/* Writes a document as one HTML page that needs no other file and runs no script. */
#include "harness/report/document/document.h"

#include "harness/host/whole_file.h"
#include "harness/report/document/escape.h"
#include "harness/report/document/gnuplot.h"
#include "harness/report/document/style.h"
#include "harness/results/file_kinds.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    Text body, links; /* the latter to the sections */
    int sections;
    const char *closing; /* of the list, table or gallery that is open */
    bool lacks_gnuplot;

    const char *plot_folder;
    Names saved; /* a name for each figure that is in that folder */
    Claims *claims;
    Error *error;
} HtmlWriter;

static void add_markup(Text *html, const char *markup) {
    text_add(html, markup, strlen(markup));
}

static void add_run(Text *html, const DocRun *run) {
    static const char *const TAGS[][2] = {{"<b>", "</b>"},
                                          {"<em>", "</em>"},
                                          {"<small>", "</small>"},
                                          {"<span class=bad>", "</span>"},
                                          {"<span class=good>", "</span>"},
                                          {"<code>", "</code>"},
                                          {"<pre>", "</pre>"}};
    if (run->colour && run->share > 0) {
        html_add(html, "<span class=bar style=\"width:%.1fem;background:%s\"></span>",
                 fmax(6 * run->share, 0.1), run->colour);
    } else if (run->colour) {
        html_add(html, "<i style=\"background:%s\"></i>", run->colour);
    }
    for (size_t flag = 0; flag < LENGTH(TAGS); flag++) {
        add_markup(html, run->style >> flag & 1 ? TAGS[flag][0] : "");
    }
    html_add(html, "%s", run->text);
    for (size_t flag = LENGTH(TAGS); flag-- > 0;) {
        add_markup(html, run->style >> flag & 1 ? TAGS[flag][1] : "");
    }
}

static void add_runs(Text *html, const DocCell *cell) {
    for (size_t i = 0; i < cell->runs.count; i++) {
        add_run(html, &cell->runs.items[i]);
    }
}

static void add_element(Text *html, const char *tag, const DocBlock *block) {
    html_add(html, block->style & TEXT_BAD ? "<%s class=bad>" : "<%s>", tag);
    add_runs(html, block->cells.items);
    html_add(html, "</%s>\n", tag);
}

static void add_row(Text *html, const DocBlock *row) {
    static const char *const CLASSES[] = {
        [ALIGN_RIGHT] = "", [ALIGN_LEFT] = " class=key", [ALIGN_WRAPPED] = " class=words"};
    add_markup(html, row->starts_group ? "\n<tr class=first>" : "\n<tr>");
    for (size_t i = 0; i < row->cells.count; i++) {
        const DocCell *cell = &row->cells.items[i];
        size_t span = i + 1 == row->cells.count ? row->columns.count - i : 1;
        html_add(html, "<%s%s", row->kind == BLOCK_TITLES ? "th" : "td",
                 CLASSES[span > 1 ? ALIGN_LEFT : row->columns.items[i].alignment]);
        if (span > 1) {
            html_add(html, " colspan=%d", (int)span);
        }
        if (cell->hint) {
            html_add(html, " title=\"%s\"", cell->hint);
        }
        add_markup(html, ">");
        add_runs(html, cell);
    }
}

static void save_figure(HtmlWriter *writer, const DocBlock *figure, const char *svg) {
    LIST_ADD(&writer->saved, figure->name);
    int number = 0;
    for (size_t i = 0; i < writer->saved.count; i++) {
        number += strcmp(writer->saved.items[i], figure->name) == 0;
    }
    char *path = memory_printf(number > 1 ? "%s/%s.%d.svg" : "%s/%s.svg", writer->plot_folder,
                               figure->name, number);
    WholeFile file;
    if (claim_output(writer->claims, path, figure->svg ? &kind_map : &kind_plot, writer->error) ==
            STATUS_OK &&
        whole_file_open(&file, path, writer->error) == STATUS_OK) {
        fputs(svg, file.stream);
        whole_file_close(&file, writer->error);
    }
    free(path);
}

/* An empty plot is left out. */
static void add_figure(HtmlWriter *writer, DocBlock *figure) {
    plot_fit_axes(&figure->plot);
    plot_alternate_shared_lines(&figure->plot);
    char *drawn = figure->plot.series.count ? gnuplot_draw(&figure->plot) : NULL;
    const char *svg = figure->svg ? figure->svg : drawn;
    writer->lacks_gnuplot |= !svg && figure->plot.series.count > 0;
    if (svg) {
        add_markup(&writer->body, "<figure>");
        add_element(&writer->body, "figcaption", figure);
        add_markup(&writer->body, svg);
        add_markup(&writer->body, "</figure>\n");
    }
    if (svg && writer->plot_folder) {
        save_figure(writer, figure, svg);
    }
    free(drawn);
}

/* The summary comes first, and needs no link. */
static void add_section(HtmlWriter *writer, const DocBlock *block) {
    html_add(&writer->body, writer->sections ? "</section>\n<section id=s%d>" : "<section id=s%d>",
             writer->sections);
    add_element(&writer->body, "h2", block);
    if (writer->sections) {
        html_add(&writer->links, "<a href=#s%d>%s</a>\n", writer->sections,
                 block->cells.items[0].runs.items[0].text);
    }
    writer->sections++;
}

/* Items, rows and figures that follow each other share an element. */
static void enclose(HtmlWriter *writer, const DocBlock *block, DocBlockKind previous) {
    if (block->kind == BLOCK_ROW || (block->kind == previous && block->kind != BLOCK_TITLES)) {
        return;
    }
    add_markup(&writer->body, writer->closing);
    writer->closing = "";
    if (block->kind == BLOCK_ITEM) {
        add_markup(&writer->body, "<ul>\n");
        writer->closing = "</ul>\n";
    } else if (block->kind == BLOCK_TITLES) {
        add_markup(&writer->body, "<div class=table><table>");
        writer->closing = "\n</table></div>\n";
    } else if (block->kind == BLOCK_FIGURE) {
        html_add(&writer->body, "<div class=\"plots%s\">\n",
                 block->svg             ? " maps"
                 : block->plot.is_small ? ""
                                        : " wide");
        writer->closing = "</div>\n";
    }
}

static void add_block(HtmlWriter *writer, DocBlock *block) {
    static const char *const TAGS[] = {[BLOCK_HEADING] = "h3",
                                       [BLOCK_SUBHEADING] = "h4",
                                       [BLOCK_PARAGRAPH] = "p",
                                       [BLOCK_ITEM] = "li"};
    switch (block->kind) {
    case BLOCK_SECTION:
        add_section(writer, block);
        break;
    case BLOCK_TITLES:
    case BLOCK_ROW:
        add_row(&writer->body, block);
        break;
    case BLOCK_FIGURE:
        add_figure(writer, block);
        break;
    case BLOCK_FOLD:
        add_markup(&writer->body, block->is_open ? "<details open>" : "<details>");
        add_element(&writer->body, "summary", block);
        break;
    case BLOCK_FOLD_END:
        add_markup(&writer->body, "</details>\n");
        break;
    case BLOCK_GAP:
        break;
    default:
        add_element(&writer->body, TAGS[block->kind], block);
    }
}

void doc_write_html(Document *doc, FILE *out, const char *plot_folder, Claims *claims,
                    Error *error) {
    HtmlWriter writer = {
        .closing = "", .plot_folder = plot_folder, .claims = claims, .error = error};
    add_markup(&writer.links, "");
    for (size_t i = 0; i < doc->blocks.count; i++) {
        enclose(&writer, &doc->blocks.items[i], i ? doc->blocks.items[i - 1].kind : BLOCK_GAP);
        add_block(&writer, &doc->blocks.items[i]);
    }
    add_markup(&writer.body, writer.closing);
    fprintf(out,
            "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
            "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
            "<title>skewbench report</title>\n<style>\n%s</style>\n<h1>skewbench "
            "report</h1>\n<nav>%s</nav>\n",
            PAGE_STYLE, writer.links.data);
    if (writer.lacks_gnuplot) {
        fputs("<p class=bad>The plots are missing, because gnuplot could not be run. Install it "
              "and make the report again.</p>\n",
              out);
        warn_once("gnuplot could not be run, so the report has its tables but no plots");
    }
    fprintf(out, "%s</section>\n</html>\n", writer.body.data);
    free(writer.body.data);
    free(writer.links.data);
    free(writer.saved.items);
    doc_free(doc);
}
