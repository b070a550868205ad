/* The summaries of `compare` and `history` for a pull request. Names, commits and notes may be
 * anybody's text, so they are code. */
#include "harness/report/views/views.h"

#include "harness/host/whole_file.h"
#include "harness/regress/history/wording.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 20, MOST_NOTES = 10 };

/* The gravest rows come first, and among those the largest. */
typedef struct {
    int gravity;
    double size;
    size_t place;
    DocBlock row;
} RankedRow;

typedef struct {
    const char *label, *sentence;
} Note;

typedef struct {
    Document doc;
    LIST(RankedRow) rows;
    LIST(Note) notes;
} PullRequestSummary;

static void start_summary(PullRequestSummary *summary, const char *command, char *counts,
                          const char *columns) {
    doc_block(&summary->doc, BLOCK_HEADING, "skewbench %s", command);
    doc_paragraph(&summary->doc, "", "%s.", doc_keep(&summary->doc, counts));
    doc_table(&summary->doc, columns);
}

static void add_code_cell(Document *doc, const char *text) {
    doc_start_cell(doc);
    doc_styled(doc, TEXT_CODE, "%s", text);
}

static void start_row(Document *doc, const char *verdict, const char *name) {
    doc_row(doc);
    doc_start_cell(doc);
    doc_styled(doc, isupper((unsigned char)*verdict) ? TEXT_STRONG : TEXT_PLAIN, "%s", verdict);
    add_code_cell(doc, name);
}

/* Takes the latest row out of the document, until all are known. */
static void rank_row(PullRequestSummary *summary, int gravity, double size) {
    Document *doc = &summary->doc;
    LIST_ADD_IN(&doc->region, &summary->rows,
                (RankedRow){gravity, fabs(size), summary->rows.count,
                            doc->blocks.items[--doc->blocks.count]});
}

/* A note is shown once, however often it is added. Without a sentence it is the label alone. */
static void add_note(PullRequestSummary *summary, const char *label, const char *sentence) {
    for (size_t i = 0; sentence && i < summary->notes.count; i++) {
        const Note *note = &summary->notes.items[i];
        if (note->sentence && strcmp(note->label, label) == 0 &&
            strcmp(note->sentence, sentence) == 0) {
            return;
        }
    }
    LIST_ADD_IN(&summary->doc.region, &summary->notes, (Note){label, sentence});
}

static void add_notes(PullRequestSummary *summary, const char *label, const Strings *sentences) {
    for (size_t i = 0; i < sentences->count; i++) {
        add_note(summary, label, sentences->items[i]);
    }
}

static int compare_rows(const void *first, const void *second) {
    const RankedRow *a = first;
    const RankedRow *b = second;
    return a->gravity != b->gravity ? b->gravity - a->gravity
           : a->size != b->size     ? (a->size < b->size) - (a->size > b->size)
                                    : (a->place > b->place) - (a->place < b->place);
}

static Status write_summary(PullRequestSummary *summary, const char *path, Error *error) {
    Document *doc = &summary->doc;
    if (summary->rows.count) {
        qsort(summary->rows.items, summary->rows.count, sizeof(RankedRow), compare_rows);
    } else {
        doc->blocks.count--; /* the titles */
    }
    for (size_t i = 0; i < summary->rows.count && i < MOST_ROWS; i++) {
        LIST_ADD(&doc->blocks, summary->rows.items[i].row);
    }
    if (summary->rows.count > MOST_ROWS) {
        doc_paragraph(doc, "", "%zu more row(s) are not shown.", summary->rows.count - MOST_ROWS);
    }
    for (size_t i = 0; i < summary->notes.count && i < MOST_NOTES; i++) {
        doc_block(doc, BLOCK_ITEM, "%s", summary->notes.items[i].label);
        if (summary->notes.items[i].sentence) {
            doc_styled(doc, TEXT_CODE, "%s", summary->notes.items[i].sentence);
        }
    }
    if (summary->notes.count > MOST_NOTES) {
        doc_block(doc, BLOCK_ITEM, "and %zu more", summary->notes.count - MOST_NOTES);
    }
    WholeFile file;
    if (whole_file_open(&file, path, error) == STATUS_OK) {
        doc_write_markdown(doc, file.stream);
        whole_file_close(&file, error);
    }
    doc_free(doc);
    return error->status;
}

static void add_compared(PullRequestSummary *summary, const ComparedBenchmark *compared) {
    Document *doc = &summary->doc;
    const Judgement *judgement = &compared->judgement;
    double change = judgement->seconds[OLD] > 0 ? judgement_change(judgement) : 0;
    start_row(doc, outcome_verdicts[judgement->outcome], compared->name);
    doc_start_cell(doc);
    if (judgement->seconds[OLD] > 0) {
        doc_text(doc, "%+.1f%%: %s -> %s", 100 * change,
                 format_seconds(judgement->seconds[OLD]).text,
                 format_seconds(judgement->seconds[NEW]).text);
    }
    /* The reasons are our own words and figures. */
    doc_start_cell(doc);
    for (const char *line = judgement->reasons.data; line && *line; line = strchr(line, '\n') + 1) {
        doc_text(doc, "%s%.*s", line == judgement->reasons.data ? "" : "; ",
                 (int)strcspn(line, "\n"), line);
    }
    rank_row(summary, (int)judgement->outcome, change);
}

Status report_write_comparison(const Comparison *comparison, const char *path, Error *error) {
    PullRequestSummary summary = {0};
    start_summary(&summary, "compare", comparison_describe(comparison),
                  "Verdict|Benchmark|Time|Why");
    for (size_t i = 0; i < comparison->benchmarks.count; i++) {
        if (comparison->benchmarks.items[i].judgement.outcome != OUTCOME_SAME) {
            add_compared(&summary, &comparison->benchmarks.items[i]);
        }
    }
    add_notes(&summary, "**FAILED**: ", &comparison->unfinished);
    if (comparison->has_few_rounds) {
        add_note(&summary, FEW_ROUNDS_NOTE, NULL);
    }
    add_notes(&summary, "", &comparison->differences);
    return write_summary(&summary, path, error);
}

static void start_series_row(Document *doc, const History *history, const RunSeries *series,
                             SeriesVerdict standing) {
    start_row(doc, series_verdict_labels[standing], series->name);
    if (history->settings.count > 1) {
        doc_text(doc, " in setting %zu", series->setting + 1);
    }
}

static void add_series(PullRequestSummary *summary, const History *history,
                       const RunSeries *series) {
    Document *doc = &summary->doc;
    if (series_verdict(series) == SERIES_FAILED) {
        start_series_row(doc, history, series, SERIES_FAILED);
        doc_cell(doc, "%s", run_status_names[series->failure.record->status]);
        add_code_cell(doc, doc_keep(doc, run_describe(&series->failure)));
        doc_start_cell(doc);
        rank_row(summary, SERIES_FAILED, 0);
    }
    for (size_t i = 0; i < series->changes.count; i++) {
        const Change *change = &series->changes.items[i];
        start_series_row(doc, history, series, change->standing);
        doc_cell(doc, "%s", change_format(change).text);
        if (change->kind == CHANGE_DRIFT) {
            doc_text(doc, ", drifting over %zu runs", change->last + 1 - change->first);
        }
        add_code_cell(doc, doc_keep(doc, run_describe(&series->runs.items[change->first])));
        doc_cell(doc, "%s", change_format_phase(change).text);
        rank_row(summary, (int)change->standing, change_size(change));
        if (change->standing >= SERIES_UNCLEAR) {
            add_notes(summary, "", &change->notes);
        }
    }
}

Status report_write_history(const History *history, const Strings *left_out, const char *path,
                            Error *error) {
    PullRequestSummary summary = {0};
    start_summary(&summary, "history", history_describe(history),
                  "Verdict|Benchmark|Change|First commit|Phase");
    for (size_t i = 0; history->settings.count > 1 && i < history->settings.count; i++) {
        add_note(&summary, region_printf(&summary.doc.region, "Setting %zu: ", i + 1),
                 history->settings.items[i].label);
    }
    add_notes(&summary, "Left out: ", left_out);
    for (size_t i = 0; i < history->series.count; i++) {
        add_series(&summary, history, &history->series.items[i]);
    }
    return write_summary(&summary, path, error);
}
