/* What `inspect` finds in each table, and what it advises. */
#include "harness/report/views/views.h"

#include "kernels/base/numbers.h"

#include <stdlib.h>

DisplayText key_record_name(const KeyRecord *key, size_t width) {
    Text name = {0};
    text_add_joined(&name, &key->columns, ",");
    bool is_replicated = key->node_rows.count > 1 && key->rows &&
                         key->node_rows.items[0] == key->rows &&
                         key->node_rows.items[1] == key->rows;
    const char *placement = key->columns.count ? "(real placement)"
                            : is_replicated    ? "(replicated)"
                                               : "(no key)";
    DisplayText shown = span_shown(
        key->real_placement ? span_of(placement) : (Span){name.data, name.length}, width);
    free(name.data);
    return shown;
}

static void add_key_row(Document *doc, const KeyRecord *key) {
    doc_row(doc);
    doc_cell(doc, "%s", key_record_name(key, 21).text);
    doc_cell(doc, "%s", key->key_type);
    doc_cell(doc, "%1s%12s", key->counts_are_exact && !key->estimated ? "" : "~",
             format_count(key->distinct).text);
    doc_cell(doc, "%s", format_count(key->nulls).text);
    doc_cell(doc, "%s", format_count(key->empty_nodes).text);
    doc_cell(doc, "%s", format_count(key->nodes_off_mean).text);
    doc_cell(doc, "%.1f", key->skew_coefficient);
    doc_cell(doc, "%.1f%%", 100 * key->idle_fraction);
    doc_cell(doc, "%s", verdict_names[key->verdict]);
    if (key->verdict == VERDICT_SUITABLE && (key->uneven || key->uneven_bytes)) {
        doc_text(doc, key->uneven ? ", lumpy" : ", heavy");
    }
}

static void add_picture(Document *doc, const KeyRecord *key) {
    doc_block(doc, BLOCK_HEADING, "Rows per node by %s", key_record_name(key, 80).text);
    view_node_chart(doc, &key->node_rows, &key->nodes.node_names);
    view_node_note(doc, "  ", &key->nodes);
    if (key->real_placement || key->rows <= 1) {
        return;
    }
    doc_paragraph(doc, "  ", key->top_rows == 1 ? "No value repeats." : "Top values:");
    for (size_t i = 0; key->top_rows > 1 && i < key->top_values.count; i++) {
        const TopValueRecord *top = &key->top_values.items[i];
        doc_text(doc, top->value ? "%s '%s'" : "%s NULL", i ? "," : "",
                 span_shown(span_of(top->value ? top->value : ""), 30).text);
        doc_text(doc, " x %s", format_count(top->rows).text);
    }
    uint64_t partitions = max_u64(key->partitions, 1);
    doc_paragraph(doc, "  ", "A suitable key has at least %s values, none with over %s rows.",
                  format_count(partitions).text, format_count(key->rows / partitions).text);
}

static void add_subpartitions(Document *doc, const SubpartitionsRecord *periods) {
    doc_block(doc, BLOCK_HEADING, "Second-level partitions by %s",
              span_shown(span_of(periods->column), 60).text);
    if (periods->kept) {
        doc_paragraph(doc, "  ", "kept: %s, from %s to %s, with %s rows",
                      format_count(periods->kept).text, periods->oldest_kept, periods->newest,
                      format_count(periods->kept_rows).text);
        doc_paragraph(doc, "  ", "rows in each: least %s, median %s, most %s",
                      format_count((uint64_t)periods->least_rows).text,
                      format_count((uint64_t)periods->median_rows).text,
                      format_count((uint64_t)periods->most_rows).text);
    }
    doc_paragraph(doc, "  ", "retention drops: %s, with %s rows",
                  format_count(periods->dropped).text, format_count(periods->dropped_rows).text);
    if (periods->null_rows) {
        doc_paragraph(doc, "  ", "besides: %s rows where it is NULL",
                      format_count(periods->null_rows).text);
    }
}

static void add_pruning(Document *doc, const PruningRecord *pruning) {
    doc_block(doc, BLOCK_HEADING, "The query matches %s rows. It scans",
              format_count(pruning->matching_rows).text);
    doc_paragraph(doc, "  ", "without pruning: %s partitions, %s rows",
                  format_count(pruning->partitions_without).text,
                  format_count(pruning->rows_without).text);
    doc_paragraph(doc, "  ", "with pruning:    %s partition(s), %s rows",
                  format_count(pruning->partitions_with).text,
                  format_count(pruning->rows_with).text);
}

static bool is_same_key(const KeyRecord *a, const KeyRecord *b) {
    bool same = a->real_placement == b->real_placement && a->columns.count == b->columns.count;
    for (size_t i = 0; same && i < a->columns.count; i++) {
        same = strcmp(a->columns.items[i], b->columns.items[i]) == 0;
    }
    return same;
}

void print_table_findings(const TableRecord *table, const KeyRecord *keys, size_t key_count,
                          bool brief) {
    enum { MOST_PICTURES = 4 };
    const KeyRecord *current = &table->current;
    Document doc = {0};
    doc_paragraph(&doc, "", "%s%s: %s rows on %zu nodes",
                  span_shown(span_of(table->table), 40).text,
                  current->estimated ? " (estimated)" : "", format_count(table->rows).text,
                  current->node_rows.count);
    if (table->has_partitions) {
        doc_text(&doc, ", in %s partitions", format_count(table->partitions.count).text);
    }
    doc_gap(&doc);
    doc_table(&doc, "<key, best first:21|<type:6|distinct:13|NULLs:11|empty:6|off "
                    "10%:7|skew:7|idle:6|<verdict");
    for (size_t i = 0; i < key_count; i++) {
        add_key_row(&doc, &keys[i]);
    }
    for (size_t i = 0; !brief && i < key_count; i++) {
        if (i == 0 || key_count <= MOST_PICTURES || is_same_key(&keys[i], current)) {
            add_picture(&doc, &keys[i]);
        }
    }
    if (brief) {
        view_node_note(&doc, "", &current->nodes);
    }
    if (table->has_subpartitions) {
        add_subpartitions(&doc, &table->subpartitions);
    }
    if (table->has_pruning) {
        add_pruning(&doc, &table->pruning);
    }
    doc_gap(&doc);
    doc_print(&doc);
}

static void add_assumptions(Document *doc, const InspectResult *result, bool has_database) {
    const TableRecord *tables = result->tables.items;
    if (!has_database) {
        doc_paragraph(
            doc, "",
            tables[0].current.real_placement
                ? "Node numbers of candidate keys come from skewbench's hash, not the database's."
                : "Node numbers come from skewbench's hash, not the database's: the spread carries "
                  "over, the numbers do not. --database gives its numbers, and --node-column takes "
                  "the real placement.");
    }
    if (tables[0].current.estimated) {
        doc_paragraph(doc, "",
                      "All figures are estimates from statistics, in which the columns of a key "
                      "count as independent.");
    }
    bool assumes_key = false;
    for (size_t i = 0; i < result->tables.count; i++) {
        assumes_key |= tables[i].current_is_assumed;
    }
    if (assumes_key) {
        doc_paragraph(doc, "",
                      result->tables.count > 1
                          ? "The first column is taken as the present key where none is "
                            "known; --stored-by TABLE=COLS names another."
                          : "The first column is taken as the present key; --key names another.");
    }
    doc_gap(doc);
}

static void add_tables_needing_keys(Document *doc, const InspectResult *result) {
    const TableRecord *tables = result->tables.items;
    doc_paragraph(doc, "",
                  tables[0].needs_new_key ? "Tables that need a new key, worst first"
                                          : "No table needs a new key.");
    doc_resume_table(doc, "  <:28|:21|<");
    for (size_t i = 0; i < result->tables.count && tables[i].needs_new_key; i++) {
        doc_row(doc);
        doc_cell(doc, "%s", span_shown(span_of(tables[i].table), 28).text);
        doc_cell(doc, "%s rows,", format_count(tables[i].rows).text);
        doc_cell(doc, "%5.1f%% idle, by %s", 100 * tables[i].current.idle_fraction,
                 key_record_name(&tables[i].current, 28).text);
    }
    doc_gap(doc);
}

/* The words are SQL comments, so that all the advice can be pasted at once. */
void view_advice(Document *doc, const Finding *finding, const char *table) {
    doc_paragraph(doc, "-- ", "%s%s", table ? span_shown(span_of(table), 60).text : "",
                  table ? ": " : "");
    view_finding(doc, finding);
}

void print_inspection(const InspectResult *result, bool has_database) {
    Document doc = {0};
    bool are_many = result->tables.count > 1;
    add_assumptions(&doc, result, has_database);
    if (result->has_design) {
        view_design(&doc, result);
    } else if (are_many) {
        add_tables_needing_keys(&doc, result);
    }
    for (size_t t = 0; !result->has_design && t < result->tables.count; t++) {
        const TableRecord *table = &result->tables.items[t];
        for (size_t i = 0; i < table->advice.count; i++) {
            view_advice(&doc, &table->advice.items[i], are_many ? table->table : NULL);
        }
    }
    doc_print(&doc);
}
