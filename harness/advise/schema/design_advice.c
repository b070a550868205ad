/* Turns the design of a schema into records: of its joins, and of what each table should do. */
#include "harness/advise/schema/design.h"

#include "harness/advise/findings.h"
#include "kernels/base/format.h"
#include "mpi/plan/semantics.h"

#include <math.h>
#include <stdlib.h>

StorageOption design_present_storage(const GivenTable *given) {
    const TableSummary *summary = &given->inspection.summary;
    const KeyProfile *now = summary->keys.items, *key = NULL;
    if (given->storage_kind == STORE_BY_KEY) {
        const KeyColumns *said = given->is_storage_known ? given->keys.items : NULL;
        key = said ? summary_find_key(summary, said->items, said->count)
                   : key_advice_present(summary);
    }
    StorageKind storage_kind =
        given->storage_kind == STORE_BY_KEY && !key ? STORE_WITHOUT_KEY : given->storage_kind;
    return (StorageOption){summary, storage_kind, key, now};
}

static SchemaJoinRecord join_record(const Design *design, const CountedJoin *counted) {
    const TableJoin *join = &counted->join;
    const TableSummary *left = design->tables[join->tables[LEFT]].present.table;
    const TableSummary *right = design->tables[join->tables[RIGHT]].present.table;
    SchemaJoinRecord record = {text_copy(left->table),
                               text_copy(right->table),
                               text_copy(join_type_names[join->type]),
                               .times = counted->times,
                               .before = design_join_plan(design, join, false),
                               .after = design_join_plan(design, join, true)};
    for (size_t part = 0; part < join->column_count; part++) {
        LIST_ADD(&record.left_columns, text_copy(left->names.items[join->columns[LEFT][part]]));
        LIST_ADD(&record.right_columns, text_copy(right->names.items[join->columns[RIGHT][part]]));
    }
    return record;
}

/* What a local join needs, of the joins that are local because both tables are stored by keys. */
typedef struct {
    bool has_any, has_guessed_type;
} KeyedJoins;

static void note_keyed_join(KeyedJoins *keyed, const Design *design, const TableJoin *join) {
    const StorageOption *sides[] = {&design->tables[join->tables[LEFT]].advised,
                                    &design->tables[join->tables[RIGHT]].advised};
    for (Side side = LEFT; side < SIDES && sides[LEFT]->key && sides[RIGHT]->key; side++) {
        keyed->has_any = true;
        for (size_t part = 0; part < sides[side]->key->column_count; part++) {
            size_t column = sides[side]->key->columns[part];
            keyed->has_guessed_type |= sides[side]->table->columns[column].stored.is_guessed;
        }
    }
}

static void add_needs(Finding *finding, const Design *design, KeyedJoins keyed) {
    if (keyed.has_any) {
        const TableSummary *any =
            design->tables[design->joins->items->join.tables[LEFT]].present.table;
        key_advice_add_needs(finding, summary_dialect(any), keyed.has_guessed_type);
    }
}

static DisplayText shown(const char *name) {
    return span_shown(span_of(name), 64);
}

static void add_type_mismatch(Finding *finding, const Design *design, const TableJoin *join) {
    const TableSummary *tables[] = {design->tables[join->tables[LEFT]].present.table,
                                    design->tables[join->tables[RIGHT]].present.table};
    for (size_t part = 0; part < join->column_count; part++) {
        if (!join_plan_types_match(join, tables, part)) {
            finding_add_words(
                finding, "%s.%s and %s.%s differ in type or are cast, so no key co-locates them.",
                shown(tables[LEFT]->table).text,
                shown(tables[LEFT]->names.items[join->columns[LEFT][part]]).text,
                shown(tables[RIGHT]->table).text,
                shown(tables[RIGHT]->names.items[join->columns[RIGHT][part]]).text);
        }
    }
}

DesignRecord design_record(const Design *design) {
    DesignRecord record = {.is_best = design->is_best, .finding.has_estimates = true};
    Finding *finding = &record.finding;
    size_t were_local = 0, are_local = 0, changes = 0, unknown = 0;
    for (size_t i = 0; i < design->joins->count; i++) {
        SchemaJoinRecord join = join_record(design, &design->joins->items[i]);
        LIST_ADD(&record.joins, join);
        cost_add(&finding->before, join.before.estimate, (double)join.times);
        cost_add(&finding->after, join.after.estimate, (double)join.times);
        were_local += join.before.local;
        are_local += join.after.local;
    }
    for (size_t table = 0; table < design->table_count; table++) {
        const TableSummary *summary = design->tables[table].present.table;
        changes += design_changes(&design->tables[table]);
        unknown += summary && summary->partitioning == PARTITIONING_UNKNOWN;
    }
    finding->kind = text_copy(changes ? "design" : "keep");
    if (changes) {
        finding_add_words(
            finding, "Changing %zu table%s makes %zu of the %zu joins local, where %zu %s now.",
            changes, changes > 1 ? "s together" : "", are_local, record.joins.count, were_local,
            were_local == 1 ? "is" : "are");
    } else {
        finding_add_words(finding,
                          "%zu of the %zu joins %s local, and no change is predicted to gain.",
                          were_local, record.joins.count, were_local == 1 ? "is" : "are");
    }
    KeyedJoins keyed = {0};
    for (size_t i = 0; i < design->joins->count; i++) {
        if (record.joins.items[i].after.local) {
            note_keyed_join(&keyed, design, &design->joins->items[i].join);
        } else {
            add_type_mismatch(finding, design, &design->joins->items[i].join);
        }
    }
    add_needs(finding, design, keyed);
    if (unknown) {
        finding_add_words(finding,
                          "A table is taken to have no hash key unless --stored-by names one.");
    }
    if (!design->is_best) {
        finding_add_words(finding,
                          "The joins are too tangled to try every design; a better may exist.");
    }
    return record;
}

/* The tables whose joins with this one become local. */
typedef struct {
    Strings names;
    const char *anchor; /* one of them whose key does not change, to co-locate with */
    KeyedJoins keyed;
} Partners;

static Partners partners_of(const Design *design, size_t table) {
    Partners partners = {0};
    for (size_t i = 0; i < design->joins->count; i++) {
        const TableJoin *join = &design->joins->items[i].join;
        const DesignedTable *other = &design->tables[join->tables[join->tables[LEFT] == table]];
        if ((join->tables[LEFT] != table && join->tables[RIGHT] != table) ||
            !design_join_plan(design, join, true).local) {
            continue;
        }
        note_keyed_join(&partners.keyed, design, join);
        const char *name = other->present.table->table;
        bool is_listed = false;
        for (size_t at = 0; at < partners.names.count; at++) {
            is_listed |= strcmp(partners.names.items[at], name) == 0;
        }
        if (!is_listed) {
            strings_add(&partners.names, span_of(name));
        }
        partners.anchor = other->advised.key && !design_changes(other) ? name : partners.anchor;
    }
    return partners;
}

static void add_partners(Text *text, const Strings *names) {
    enum { MOST_NAMED = 8 };
    for (size_t i = 0; i < names->count && i < MOST_NAMED; i++) {
        text_printf(text, "%s%s",
                    !i                      ? " It joins "
                    : i + 1 == names->count ? " and "
                                            : ", ",
                    shown(names->items[i]).text);
    }
    if (names->count) {
        text_printf(text, "%s locally.", names->count > MOST_NAMED ? " and more" : "");
    }
}

static void add_storage(Text *text, const StorageOption *storage) {
    if (storage->key) {
        text_printf(text, "by (%s)", key_advice_shown(storage->table, storage->key).text);
    } else {
        text_printf(text, storage->storage_kind == STORE_REPLICATED           ? "on every node"
                          : storage->table->partitioning != PARTITIONING_HASH ? "as it is"
                                                                              : "without a key");
    }
}

static Text describe(const DesignedTable *table) {
    const StorageOption *advised = &table->advised;
    const KeyProfile *now = table->present.spread;
    Text text = {0};
    text_printf(&text, design_changes(table) ? "Store it " : "Keep it ");
    add_storage(&text, advised);
    if (advised->storage_kind == STORE_REPLICATED) {
        text_printf(&text, ": it has %s rows%s%s", format_count(now->rows).text,
                    now->bytes ? " in " : "", now->bytes ? format_bytes(now->bytes).text : "");
    } else if (advised->spread) {
        text_printf(&text, ", which leaves %.1f%% idle", key_advice_idle(advised->spread));
    }
    if (!storage_option_is_even(&table->present)) {
        text_printf(&text,
                    design_changes(table) ? ". It is skewed now, with %.1f%% idle"
                                          : ". That is skewed, but even storage is predicted to "
                                            "gain nothing; 'skewbench predict' has advice for a "
                                            "skewed join",
                    key_advice_idle(now));
    }
    text_printf(&text, ".");
    return text;
}

void design_advise(TableRecord *record, const Design *design, size_t table, const Finding *whole,
                   uint32_t partitions) {
    const DesignedTable *designed = &design->tables[table];
    const StorageOption *advised = &designed->advised;
    const TableSummary *summary = advised->table;
    bool changes = design_changes(designed);
    record->replicate = advised->storage_kind == STORE_REPLICATED;
    record->needs_new_key =
        changes ? !summary->keys.items->is_good : !storage_option_is_even(advised);
    if (advised->key) {
        record->has_best = true;
        record->best = key_record_in_summary(summary, advised->key);
    }
    Partners partners = partners_of(design, table);
    Text text = describe(designed);
    add_partners(&text, &partners.names);
    Finding *finding = findings_add(&record->advice,
                                    !changes            ? "keep"
                                    : record->replicate ? "replicate"
                                                        : "new-key",
                                    "%s", text.data);
    add_needs(finding, design, partners.keyed);
    if (changes) {
        finding_set_estimates(finding, whole->before, whole->after);
        /* Joins are local only among tables with as many partitions, so their count stays. */
        TableDesign storage = {advised->storage_kind, .partitions = partitions,
                               .is_replicated_now =
                                   designed->present.storage_kind == STORE_REPLICATED,
                               .joined_to = partners.anchor};
        key_advice_set_sql(finding, summary, advised->key, storage);
    }
    strings_free(&partners.names);
    free(text.data);
}
