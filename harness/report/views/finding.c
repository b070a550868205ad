/* A finding, with its predicted gain, its cost and its SQL. */
#include "harness/report/views/views.h"

#include "datasets/databases/database.h"

#include <math.h>
#include <stdlib.h>

static const char *title_of(const char *database) {
    for (DatabaseId id = NO_DATABASE + 1; id < DATABASES; id++) {
        if (strcmp(database, database_names[id]) == 0) {
            return databases[id]->title;
        }
    }
    return database;
}

/* Rows and bytes come first, because they hold on any machine. Earlier files lack them. */
static void add_counts(Document *doc, CostEstimate before, CostEstimate after) {
    if (before.busiest_rows) {
        doc_text(doc, "rows on the busiest node %s -> %s, ", format_count(before.busiest_rows).text,
                 format_count(after.busiest_rows).text);
    }
    if (before.bytes_read) {
        doc_text(doc, "read %s -> %s, ", format_bytes(before.bytes_read).text,
                 format_bytes(after.bytes_read).text);
    }
    doc_text(doc, "sent %s -> %s", format_bytes(before.bytes_sent).text,
             format_bytes(after.bytes_sent).text);
}

/* The times are totals, as those of the strategies are. Earlier files have only the variable part.
 */
static void add_estimates(Document *doc, CostEstimate before, CostEstimate after) {
    double was = fmax(before.total_seconds, before.seconds);
    double becomes = fmax(after.total_seconds, after.seconds);
    doc_text(doc, "\nPredicted: ");
    add_counts(doc, before, after);
    doc_text(doc, "; load ratio %.2f -> %.2f, time %s -> %s%s.", before.load_ratio,
             after.load_ratio, format_seconds(was).text, format_seconds(becomes).text,
             before.is_nominal ? " at nominal rates" : "");
    if (after.seconds < 0.95 * before.seconds && becomes >= 0.95 * was) {
        doc_text(doc, " Latency and planning hide the gain, which grows with the tables.");
    }
}

void view_finding(Document *doc, const Finding *finding) {
    doc_text(doc, "%s", finding->text);
    if (finding->has_estimates && finding->remedy && strcmp(finding->remedy, "none") == 0) {
        doc_text(doc, "\nPredicted: %s rows on the busiest node, %s sent.",
                 format_count(finding->before.busiest_rows).text,
                 format_bytes(finding->before.bytes_sent).text);
    } else if (finding->has_estimates) {
        add_estimates(doc, finding->before, finding->after);
    }
    if (finding->database) {
        doc_text(doc, "\nFor %s. %s", title_of(finding->database),
                 finding->cost ? finding->cost : "");
    }
    if (finding->sql) {
        doc_styled(doc, TEXT_VERBATIM, "%s", finding->sql);
    }
}

/* SQL comes last, where it is easiest to copy. */
void view_diagnosis(Document *doc, const Findings *findings) {
    if (findings->count) {
        doc_block(doc, BLOCK_HEADING, "Diagnosis");
    }
    for (int has_sql = 0; has_sql < 2; has_sql++) {
        for (size_t i = 0; i < findings->count; i++) {
            if ((findings->items[i].sql != NULL) == has_sql) {
                doc_start(doc, BLOCK_PARAGRAPH)->indent = "  ";
                view_finding(doc, &findings->items[i]);
            }
        }
    }
}
