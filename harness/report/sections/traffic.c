/* A map of each strategy's traffic, with a sentence on its busiest receiver and sender. */
#include "harness/report/sections/sections.h"

#include "harness/report/html/cells.h"
#include "harness/report/html/heat_map.h"
#include "harness/results/file_kinds.h"

#include <stdlib.h>

static void add_busiest(Page *page, const HeatMap *map, Direction direction) {
    const Band *band = heat_map_busiest(map, direction);
    const char *verb = direction == RECEIVING ? "receives" : "sends";
    if (band) {
        page_add(page, "<b class=bad>%s %s %s %s</b>, %.1f times the mean. ",
                 band->ranks > 1 ? "Each of nodes" : "Node", band->name.text, verb,
                 format_bytes((uint64_t)band->each[direction]).text,
                 band->each[direction] / map->mean);
    }
}

static void add_map(Page *page, const Benchmark *record) {
    HeatMap map = heat_map_of(record);
    page_add(page, "<figure><figcaption>%s<small>", record->strategy);
    if (map.total > 0) {
        page_add(page, "%s in all. ", format_bytes((uint64_t)map.total).text);
        add_busiest(page, &map, RECEIVING);
        add_busiest(page, &map, SENDING);
        page_add(page, "%s",
                 heat_map_busiest(&map, RECEIVING) || heat_map_busiest(&map, SENDING)
                     ? ""
                     : "No node stands out.");
    } else {
        page_add(page, "No rows leave their node.");
    }
    page_add(page, "</small></figcaption>\n");
    char *svg = heat_map_draw(&map);
    page_end_figure(page, svg, "map", &kind_map);
    free(svg);
    heat_map_free(&map);
}

void add_traffic_maps(Page *page, const Benchmarks *records) {
    bool has_any = false;
    for (size_t i = 0; i < records->count; i++) {
        const Benchmark *record = records->items[i];
        if (record->status != ENDING_OK || !record->execution.traffic.bytes.count) {
            continue;
        }
        if (!has_any) {
            page_add(
                page,
                "<h4>Traffic from each node to each</h4>\n<p>Rows are senders and columns are "
                "receivers, so a hot node is a dark column. The bars are each node's totals.</p>\n"
                "<div class=\"plots maps\">\n");
        }
        has_any = true;
        add_map(page, record);
    }
    if (has_any) {
        page_add(page, "</div>\n");
    }
}
