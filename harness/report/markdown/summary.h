/* The form that both summaries share. For this folder alone. */
#pragma once

#include "kernels/base/list.h"
#include "kernels/base/status.h"
#include "kernels/base/text.h"

typedef struct {
    int gravity; /* the gravest rows come first, and among those the largest */
    double size;
    size_t place;
    Text cells;
} SummaryRow;

typedef struct {
    const char *command;
    char *counts;
    const char *titles; /* "A | B | C", for the cells after the verdict and the name */
    LIST(SummaryRow) rows;
    Strings notes;
} Summary;

/* Starts a row with its verdict and name, and returns it for further cells. */
Text *summary_add_row(Summary *summary, int gravity, double size, const char *verdict,
                      const char *name);

/* Adds a cell of text that may be anybody's. */
void summary_add_code_cell(Text *cells, const char *text);

/* The sentence may be anybody's. It is shown once, however often it is added. */
void summary_add_note(Summary *summary, const char *label, const char *sentence);

/* Also frees the summary. */
Status summary_write(Summary *summary, const char *path, Error *error);
