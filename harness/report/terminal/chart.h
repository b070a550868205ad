/* Pictures and paragraphs for a terminal of 100 columns, in plain ASCII. */
#pragma once

#include "harness/results/nodes.h"

/* A bar for each node: across for a few nodes, and upright for many. Past 96 nodes a bar stands for
 * the fullest of several. Without `names`, nodes are numbered from 0. */
void chart_print_nodes(const uint64_t *rows, size_t nodes, const Strings *names);

/* Says whether the nodes are the database's own, if one was named. */
void print_node_note(const char *indent, const NodesRecord *nodes);

/* Breaks `text` at spaces, and puts `indent` before each line. */
void print_wrapped(const char *indent, const char *text);
