/* Cells and names that several of the report's tables have. */
#pragma once

#include "harness/report/html/page.h"
#include "kernels/base/format.h"

/* What a row is about: the record's strategy, or a kernel's name and setting. */
void cell_subject(Page *page, const Benchmark *record);

/* A figure that is NAN leaves its cell empty. */
void cell_bytes(Page *page, double bytes);
void cell_seconds(Page *page, double seconds);
void cell_count(Page *page, double count);

/* The first of the `named` keys, and how many more there are of `count`. Pointing shows more. */
void cell_keys(Page *page, const Strings *named, uint64_t count);

Figure format_interval(const Benchmark *record);

/* "96 threads shared 2 processors", or that other work took them. Empty if each had its own. */
Figure format_crowding(const Page *page, const Benchmark *record);

/* A sentence, after a space, if its rows and bytes are not exact; else empty. */
const char *prediction_basis(const Benchmark *record);

/* The database's name for the node, or its number. */
Figure format_node(const Benchmark *record, size_t rank);
