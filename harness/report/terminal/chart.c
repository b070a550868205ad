#include "harness/report/terminal/chart.h"

#include "harness/report/terminal/format.h"
#include "kernels/base/numbers.h"

#include <stdio.h>
#include <string.h>

enum { PAGE_WIDTH = 100, MOST_BARS_ACROSS = 8, MOST_BARS_UPRIGHT = 96, UPRIGHT_HEIGHT = 4 };

static void print_across(const uint64_t *rows, size_t nodes, uint64_t most) {
    for (size_t node = 0; node < nodes; node++) {
        printf("    %zu |%s| %s\n", node, format_bar((double)rows[node], (double)most, 50).text,
               format_count(rows[node]).text);
    }
}

static void print_upright(const uint64_t *rows, size_t nodes, uint64_t most) {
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
    printf("   ");
    for (size_t bar = 0; bar < bars; bar += 8) {
        printf(bar + 8 < bars ? "%-8zu" : "%zu", bar * group);
    }
    printf(group > 1 ? "\n   each bar is the fullest of %zu nodes\n" : "\n", group);
}

void chart_print_nodes(const uint64_t *rows, size_t nodes) {
    size_t fullest = 0;
    size_t emptiest = 0;
    for (size_t node = 0; node < nodes; node++) {
        fullest = rows[node] > rows[fullest] ? node : fullest;
        emptiest = rows[node] < rows[emptiest] ? node : emptiest;
    }
    if (nodes <= MOST_BARS_ACROSS) {
        print_across(rows, nodes, rows[fullest]);
        return;
    }
    print_upright(rows, nodes, rows[fullest]);
    printf("   most: %s on node %zu; least: %s on node %zu\n", format_count(rows[fullest]).text,
           fullest, format_count(rows[emptiest]).text, emptiest);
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
