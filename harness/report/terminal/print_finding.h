/* A finding, with its predicted gain, its cost and its SQL. */
#pragma once

#include "harness/results/storage.h"

/* All but the SQL, in sentences, with a line feed between paragraphs. The caller frees it. */
char *finding_in_words(const Finding *finding);

/* `indent` comes before each line of words; the SQL has none, so that it can be pasted. `subject`
 * may be NULL. */
void print_finding(const Finding *finding, const char *indent, const char *subject);

/* Those of a join or a query, under a heading; nothing if there are none. */
void print_diagnosis(const Findings *findings);
