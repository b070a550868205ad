#include "harness/report/terminal/chart.h"

#include "kernels/base/format.h"
#include "kernels/base/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE_WIDTH = 100, MOST_BARS_ACROSS = 8, MOST_BARS_UPRIGHT = 96, UPRIGHT_HEIGHT = 4 };

static void print_across(const uint64_t *rows, size_t nodes, const Strings *names, uint64_t most) {
    enum { MOST_NAME_WIDTH = 22 };
    size_t width = 0;
    for (size_t node = 0; node < nodes; node++) {
        width = max_u64(width, strlen(node_shown(names, node, MOST_NAME_WIDTH).text));
    }
    for (size_t node = 0; node < nodes; node++) {
        printf("    %-*s |%s| %s\n", (int)min_u64(width, MOST_NAME_WIDTH),
               node_shown(names, node, MOST_NAME_WIDTH).text,
               format_bar((double)rows[node], (double)most, 50).text,
               format_count(rows[node]).text);
    }
}

/* Names every eighth bar, or fewer where names are long. */
static void print_axis(const Strings *names, size_t bars, size_t group) {
    enum { STEP = 8, MOST_NAME_WIDTH = 23 };
    printf("   ");
    for (size_t bar = 0, used = 0; bar < bars; bar = round_up(used + 1, STEP)) {
        Shown name = node_shown(names, bar * group, MOST_NAME_WIDTH);
        if (bar + strlen(name.text) <= PAGE_WIDTH - 3) {
            printf("%*s%s", (int)(bar - used), "", name.text);
        }
        used = bar + strlen(name.text);
    }
}

static void print_upright(const uint64_t *rows, size_t nodes, const Strings *names, uint64_t most) {
    /* By thirds of a line, so that a bar has twelve steps. */
    static const char FILLS[] = " .:#";
    size_t group = divide_up(nodes, MOST_BARS_UPRIGHT);
    size_t bars = divide_up(nodes, group);
    uint64_t heights[MOST_BARS_UPRIGHT] = {0};
    for (size_t node = 0; node < nodes; node++) {
        uint64_t height =
            rows[node]
                ? max_u64(
                      (uint64_t)(3.0 * UPRIGHT_HEIGHT * (double)rows[node] / (double)most + 0.5), 1)
                : 0;
        heights[node / group] = max_u64(heights[node / group], height);
    }
    for (uint64_t line = UPRIGHT_HEIGHT; line-- > 0;) {
        printf("  |");
        for (size_t bar = 0; bar < bars; bar++) {
            putchar(FILLS[min_u64(heights[bar] - min_u64(heights[bar], 3 * line), 3)]);
        }
        printf("|\n");
    }
    print_axis(names, bars, group);
    printf(group > 1 ? "\n   each bar is the fullest of %zu nodes\n" : "\n", group);
}

void chart_print_nodes(const uint64_t *rows, size_t nodes, const Strings *names) {
    size_t fullest = 0;
    size_t emptiest = 0;
    for (size_t node = 0; node < nodes; node++) {
        fullest = rows[node] > rows[fullest] ? node : fullest;
        emptiest = rows[node] < rows[emptiest] ? node : emptiest;
    }
    if (nodes <= MOST_BARS_ACROSS) {
        print_across(rows, nodes, names, rows[fullest]);
        return;
    }
    print_upright(rows, nodes, names, rows[fullest]);
    char *ends =
        memory_printf("most: %s on node %s; least: %s on node %s", format_count(rows[fullest]).text,
                      node_shown(names, fullest, 60).text, format_count(rows[emptiest]).text,
                      node_shown(names, emptiest, 60).text);
    print_wrapped("   ", ends);
    free(ends);
}

void print_node_note(const char *indent, const NodesRecord *nodes) {
    if (nodes->node_note) {
        print_wrapped(indent, nodes->node_note);
    }
}

void print_wrapped(const char *indent, const char *text) {
    size_t room = PAGE_WIDTH - strlen(indent);
    while (*text) {
        size_t length = strlen(text);
        if (length > room) {
            const char *space = memrchr(text, ' ', room + 1);
            length = space && space > text ? (size_t)(space - text) : strcspn(text, " ");
        }
        printf("%s%.*s\n", indent, (int)length, text);
        text += length + strspn(text + length, " ");
    }
}
