/* A map of each strategy's traffic as SVG, with a sentence on its busiest receiver and sender. A
 * band of several ranks shows their mean, so that it can be compared with a single rank.
 *
 * The colours are relative to the mean pair of ranks, and the darkest takes at least four times
 * that. An even exchange is therefore pale, however much it moves.
 *
 * gnuplot would write an element for each of up to 16,384 cells. Here each shade is one path. */
#include "harness/report/page/page.h"

#include "harness/report/document/escape.h"
#include "harness/report/document/style.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>

typedef enum { SENDING, RECEIVING, DIRECTIONS } Direction;

typedef struct {
    Formatted name, first_name; /* "17", or "32 to 63"; and that of its first rank */
    double ranks;
    double each[DIRECTIONS]; /* a rank's bytes */
} Band;

/* Borrows from the record. */
typedef struct {
    const TrafficMap *traffic;
    Band *bands;
    size_t count;
    double ranks;
    double total, mean, pair_mean; /* all bytes; a rank's; and those from one rank to another */
} HeatMap;

/* In the SVG's units: the grid's corner and side, the bars beside it, and the whole. */
enum { LEFT_EDGE = 46, TOP = 58, SIDE = 224, BAR = 36, GAP = 3, WIDTH = 312, HEIGHT = 350 };

enum { MOST_WITH_FIGURES = 4, MOST_TICKS = 8 };

static const char *const SHADES[] = {"#fff6dc", "#feefc6", "#fee8b0", "#fdde9d", "#fdd58a",
                                     "#fcc77a", "#fbb96a", "#f8a75b", "#f6964d", "#f08243",
                                     "#ea6e3a", "#df5934", "#d4452e", "#bf332a", "#ab2227",
                                     "#8c1721", "#6e0d1c"};
enum { SHADE_COUNT = LENGTH(SHADES), NO_SHADE = -1 };

static HeatMap heat_map_of(const Benchmark *record) {
    const TrafficMap *traffic = &record->execution.traffic;
    size_t count = traffic->band_ranks.count;
    HeatMap map = {traffic, memory_new(count, sizeof(Band)), .count = count};
    size_t ranks = 0;
    for (size_t i = 0; i < count; i++) {
        Band *band = &map.bands[i];
        band->name = format_text("%s", node_shown(&record->nodes.node_names, ranks, 16).text);
        band->first_name = band->name;
        band->ranks = (double)traffic->band_ranks.items[i];
        ranks += traffic->band_ranks.items[i];
        if (band->ranks > 1) {
            band->name = format_text("%s to %s", band->first_name.text,
                                     node_shown(&record->nodes.node_names, ranks - 1, 16).text);
        }
        for (size_t other = 0; other < count; other++) {
            band->each[SENDING] += (double)traffic->bytes.items[i].items[other] / band->ranks;
            band->each[RECEIVING] += (double)traffic->bytes.items[other].items[i] / band->ranks;
        }
        map.total += band->each[SENDING] * band->ranks;
    }
    map.ranks = (double)ranks;
    map.mean = map.total / map.ranks;
    map.pair_mean = map.mean / fmax(map.ranks - 1, 1);
    return map;
}

static const Band *fullest(const HeatMap *map, Direction direction) {
    const Band *most = map->bands;
    for (const Band *band = map->bands; band < map->bands + map->count; band++) {
        most = band->each[direction] > most->each[direction] ? band : most;
    }
    return most;
}

/* NULL unless a band is well above the others. */
static const Band *heat_map_busiest(const HeatMap *map, Direction direction) {
    const double least_ratio = 1.25;
    const Band *band = fullest(map, direction);
    /* Of two nodes, the busiest sender is merely the other one. */
    bool is_telling = direction == RECEIVING || map->count > 2;
    double others = (map->total - band->each[direction]) / fmax(map->ranks - 1, 1);
    return is_telling && band->each[direction] > least_ratio * others ? band : NULL;
}

typedef struct {
    const HeatMap *map;
    Text svg;
    double cell;    /* its side */
    double darkest; /* a pair's bytes */
} MapDrawing;

/* From one rank to one other. */
static double pair_bytes(const HeatMap *map, size_t from, size_t to) {
    double pairs = map->bands[from].ranks * (map->bands[to].ranks - (from == to));
    return pairs > 0 ? (double)map->traffic->bytes.items[from].items[to] / pairs : 0;
}

static int shade_of(const MapDrawing *drawing, size_t from, size_t to) {
    double bytes = pair_bytes(drawing->map, from, to);
    return bytes > 0 ? (int)round(bytes / drawing->darkest * (SHADE_COUNT - 1)) : NO_SHADE;
}

/* Columns have longer runs of one shade than rows do. */
static void add_shade(MapDrawing *drawing, int shade) {
    size_t count = drawing->map->count;
    html_add(&drawing->svg, "<path fill=\"%s\" d=\"M0 0", SHADES[shade]);
    for (size_t to = 0; to < count; to++) {
        for (size_t from = 0, start = 0; from <= count; from++) {
            if (from < count && shade_of(drawing, from, to) == shade) {
                continue;
            }
            if (from > start) {
                html_add(&drawing->svg, "M%d %dh1V%dh-1", (int)to, (int)start, (int)from);
            }
            start = from + 1;
        }
    }
    html_add(&drawing->svg, "\"/>\n");
}

static void add_grid(MapDrawing *drawing) {
    html_add(&drawing->svg, "<g transform=\"translate(%d %d) scale(%g)\">\n", LEFT_EDGE, TOP,
             drawing->cell);
    for (int shade = 0; shade < SHADE_COUNT; shade++) {
        add_shade(drawing, shade);
    }
    html_add(
        &drawing->svg,
        "</g><rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"none\" stroke=\"#bbb\"/>\n",
        LEFT_EDGE, TOP, SIDE, SIDE);
}

static double middle_of(const MapDrawing *drawing, size_t band) {
    return ((double)band + 0.5) * drawing->cell;
}

static void add_text(MapDrawing *drawing, double x, double y, const char *anchor,
                     const char *colour, const char *text) {
    html_add(&drawing->svg,
             "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" fill=\"%s\">%s</text>\n", x, y + 4,
             anchor, colour, text);
}

static void add_figures(MapDrawing *drawing) {
    const HeatMap *map = drawing->map;
    for (size_t from = 0; from < map->count; from++) {
        for (size_t to = 0; to < map->count; to++) {
            if (from != to) {
                add_text(drawing, LEFT_EDGE + middle_of(drawing, to),
                         TOP + middle_of(drawing, from), "middle",
                         shade_of(drawing, from, to) > SHADE_COUNT / 2 ? "#fff" : "#222",
                         format_bytes((uint64_t)pair_bytes(map, from, to)).text);
            }
        }
    }
}

/* Received bytes stand above their column, and sent bytes lie beside their row, on one scale. */
static void add_bars(MapDrawing *drawing, Direction direction) {
    const HeatMap *map = drawing->map;
    double longest = fmax(
        fmax(fullest(map, SENDING)->each[SENDING], fullest(map, RECEIVING)->each[RECEIVING]), 1);
    double thickness = drawing->cell > 6 ? 0.8 * drawing->cell : drawing->cell;
    const Band *busiest = heat_map_busiest(map, direction);
    for (size_t i = 0; i < map->count; i++) {
        const Band *band = &map->bands[i];
        double length = BAR * band->each[direction] / longest;
        double start = middle_of(drawing, i) - thickness / 2;
        if (direction == RECEIVING) {
            html_add(&drawing->svg, "<path d=\"M%.1f %dh%.1fv%.1fh%.1f\"", LEFT_EDGE + start,
                     TOP - GAP, thickness, -length, -thickness);
        } else {
            html_add(&drawing->svg, "<path d=\"M%d %.1fv%.1fh%.1fv%.1f\"", LEFT_EDGE + SIDE + GAP,
                     TOP + start, thickness, length, -thickness);
        }
        html_add(&drawing->svg, " fill=\"%s\"><title>%s %s %s</title></path>\n",
                 band == busiest ? COLOUR_BAD : "#aab4bd", band->name.text,
                 direction == RECEIVING ? "receives" : "sends",
                 format_bytes((uint64_t)band->each[direction]).text);
    }
}

static void add_labels(MapDrawing *drawing) {
    const HeatMap *map = drawing->map;
    size_t letters = strlen(map->bands[map->count - 1].first_name.text);
    size_t step =
        (size_t)1 << bits_for(divide_up(map->count, letters > 3 ? MOST_TICKS / 2 : MOST_TICKS));
    for (size_t i = 0; i < map->count; i += step) {
        DisplayText name = span_shown(span_of(map->bands[i].first_name.text), 8);
        add_text(drawing, LEFT_EDGE + middle_of(drawing, i), TOP + SIDE + 10, "middle", "#222",
                 name.text);
        add_text(drawing, LEFT_EDGE - GAP, TOP + middle_of(drawing, i), "end", "#222", name.text);
    }
    add_text(drawing, LEFT_EDGE - GAP, TOP - 10, "end", COLOUR_MUTED, "sender");
    add_text(drawing, LEFT_EDGE + SIDE / 2.0, TOP + SIDE + 24, "middle", COLOUR_MUTED, "receiver");
    const Band *hot = heat_map_busiest(map, RECEIVING);
    if (hot) {
        add_text(drawing, LEFT_EDGE + middle_of(drawing, (size_t)(hot - map->bands)),
                 TOP - GAP - BAR - 9, "middle", COLOUR_BAD, hot->name.text);
    }
}

static void add_key(MapDrawing *drawing) {
    enum { SWATCH = 6, Y = HEIGHT - 22 };
    for (int shade = 0; shade < SHADE_COUNT; shade++) {
        html_add(&drawing->svg,
                 "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"10\" fill=\"%s\"/>\n",
                 LEFT_EDGE + shade * SWATCH, Y - 5, SWATCH, SHADES[shade]);
    }
    char *most = memory_printf("%s for each pair", format_bytes((uint64_t)drawing->darkest).text);
    add_text(drawing, LEFT_EDGE - GAP, Y, "end", "#222", "0");
    add_text(drawing, LEFT_EDGE + SHADE_COUNT * SWATCH + GAP, Y, "start", "#222", most);
    free(most);
}

/* The caller frees the SVG. */
static char *heat_map_draw(const HeatMap *map) {
    MapDrawing drawing = {map, .cell = SIDE / (double)map->count, .darkest = 4 * map->pair_mean};
    for (size_t cell = 0; cell < map->count * map->count; cell++) {
        drawing.darkest =
            fmax(drawing.darkest, pair_bytes(map, cell / map->count, cell % map->count));
    }
    html_add(
        &drawing.svg,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" "
        "shape-rendering=\"crispEdges\" font-family=\"sans-serif\" font-size=\"12\">\n"
        "<desc>skewbench map of traffic</desc><rect width=\"%d\" height=\"%d\" fill=\"#fff\"/>\n",
        WIDTH, HEIGHT, WIDTH, HEIGHT);
    add_grid(&drawing);
    if (map->count <= MOST_WITH_FIGURES) {
        add_figures(&drawing);
    }
    add_bars(&drawing, RECEIVING);
    add_bars(&drawing, SENDING);
    add_labels(&drawing);
    add_key(&drawing);
    html_add(&drawing.svg, "</svg>\n");
    return drawing.svg.data;
}

/* Returns whether any node stands out in this direction. */
static bool add_busiest(ReportPage *page, const HeatMap *map, Direction direction) {
    const Band *band = heat_map_busiest(map, direction);
    if (band) {
        doc_styled(page->doc, TEXT_SMALL | TEXT_BAD, "%s %s %s %s, %.1f times the mean.",
                   band->ranks > 1 ? "Each of nodes" : "Node", band->name.text,
                   direction == RECEIVING ? "receives" : "sends",
                   format_bytes((uint64_t)band->each[direction]).text,
                   band->each[direction] / map->mean);
    }
    return band != NULL;
}

static void add_map(ReportPage *page, const Benchmark *record) {
    HeatMap map = heat_map_of(record);
    const char *shown = doc_keep(page->doc, memory_printf("traffic under %s", record->strategy));
    doc_drawing(page->doc, heat_map_draw(&map), page_figure_name(page, shown, false));
    doc_text(page->doc, "%s", record->strategy);
    if (map.total > 0) {
        doc_styled(page->doc, TEXT_SMALL, "%s in all. ", format_bytes((uint64_t)map.total).text);
        bool has_hot_receiver = add_busiest(page, &map, RECEIVING);
        if (!add_busiest(page, &map, SENDING) && !has_hot_receiver) {
            doc_styled(page->doc, TEXT_SMALL, "No node stands out.");
        }
    } else {
        doc_styled(page->doc, TEXT_SMALL, "No rows leave their node.");
    }
    free(map.bands);
}

void page_add_traffic_maps(ReportPage *page, const Benchmarks *records) {
    bool has_any = false;
    for (size_t i = 0; i < records->count; i++) {
        const Benchmark *record = records->items[i];
        if (record->status != RUN_OK || !record->execution.traffic.bytes.count) {
            continue;
        }
        if (!has_any) {
            doc_block(page->doc, BLOCK_SUBHEADING, "Traffic from each node to each");
            doc_paragraph(
                page->doc, "",
                "Rows are senders and columns are receivers, so a hot node is a dark column. "
                "The bars are each node's totals.");
        }
        has_any = true;
        add_map(page, record);
    }
}
