/* A map of each strategy's traffic, with a sentence on its busiest receiver and sender. */
#include "harness/report/page/page.h"

#include "harness/report/page/heat_map.h"

#include <stdlib.h>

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
    heat_map_free(&map);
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
