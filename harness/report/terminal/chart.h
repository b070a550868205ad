/* Pictures and paragraphs for a terminal of 100 columns, in plain ASCII. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A bar for each node: across for a few nodes, and upright for many. Past 96 nodes a bar stands for
 * the fullest of several. */
void chart_print_nodes(const uint64_t *rows, size_t nodes);

/* Breaks `text` at spaces, and puts `indent` before each line. */
void print_wrapped(const char *indent, const char *text);
