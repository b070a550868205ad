#include "harness/report/terminal/print_finding.h"

#include "datasets/databases/database.h"
#include "harness/report/terminal/chart.h"
#include "kernels/base/format.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char *title_of(const char *database) {
    for (DatabaseId id = NO_DATABASE + 1; id < DATABASES; id++) {
        if (strcmp(database, database_names[id]) == 0) {
            return databases[id]->title;
        }
    }
    return database;
}

/* The times are whole prices, as those of the strategies are. Earlier files have only a part. */
static void add_estimates(Text *words, CostEstimate before, CostEstimate after) {
    double was = fmax(before.total_seconds, before.seconds);
    double becomes = fmax(after.total_seconds, after.seconds);
    text_printf(words, "\nPredicted: load ratio %.2f -> %.2f, traffic %s -> %s, time %s -> %s%s.",
                before.load_ratio, after.load_ratio, format_bytes(before.bytes_sent).text,
                format_bytes(after.bytes_sent).text, format_seconds(was).text,
                format_seconds(becomes).text, before.is_nominal ? " at nominal rates" : "");
    if (after.seconds < 0.95 * before.seconds && becomes >= 0.95 * was) {
        text_printf(words, " Latency and planning hide the gain, which grows with the tables.");
    }
}

char *finding_in_words(const Finding *finding) {
    Text words = {0};
    text_printf(&words, "%s", finding->text);
    if (finding->has_estimates) {
        add_estimates(&words, finding->before, finding->after);
    }
    if (finding->database) {
        text_printf(&words, "\nFor %s. %s", title_of(finding->database),
                    finding->cost ? finding->cost : "");
    }
    return words.data;
}

void print_finding(const Finding *finding, const char *indent, const char *subject) {
    char *words = finding_in_words(finding);
    char *all = memory_printf("%s%s%s", subject ? span_shown(span_of(subject), 60).text : "",
                              subject ? ": " : "", words);
    for (char *rest = all; rest;) {
        print_wrapped(indent, strsep(&rest, "\n"));
    }
    if (finding->sql) {
        printf("%s\n", finding->sql);
    }
    free(all);
    free(words);
}

/* SQL comes last, where it is easiest to copy. */
void print_diagnosis(const Findings *findings) {
    printf(findings->count ? "\nDiagnosis\n" : "");
    for (int has_sql = 0; has_sql < 2; has_sql++) {
        for (size_t i = 0; i < findings->count; i++) {
            if ((findings->items[i].sql != NULL) == has_sql) {
                print_finding(&findings->items[i], "  ", NULL);
            }
        }
    }
}
