#include "mpi/query/modelled/lineage.h"

#include <math.h>

typedef struct {
    const BaseTable *table;
    size_t place;
    const Join *join; /* the join that looks up its table, or NULL for the driving table */
    Side side;        /* its table's side in that join */
} LineageStep;

static const ColumnDistribution *stored_column(LineageStep source) {
    return &source.table->distribution->columns[source.place];
}

static const Frequencies *stored_frequencies(LineageStep source) {
    return &stored_column(source)->frequencies;
}

static LineageStep stored_in(const PreparedQuery *prepared, Column column) {
    const BaseTable *table = prepared->tables;
    while (!columns_have(&table->scan.columns, column)) {
        table++;
    }
    return (LineageStep){table, .place = columns_find(&table->scan.columns, column)};
}

Side lineage_looked_up(const PreparedQuery *prepared, const Operator *join) {
    return stored_column(stored_in(prepared, join->join.keys->columns[RIGHT]))->is_unique ? RIGHT
                                                                                          : LEFT;
}

static LineageStep source_of(const PreparedQuery *prepared, Column column) {
    LineageStep source = stored_in(prepared, column);
    size_t scan = (size_t)(source.table - prepared->tables);
    const Operator *reader = &prepared->query->operators[prepared->operators[scan].reader];
    if (reader->kind == OPERATOR_JOIN) {
        source.side = lineage_looked_up(prepared, reader);
        source.join = reader->inputs[source.side] == scan ? &reader->join : NULL;
    }
    return source;
}

static Column parent_of(LineageStep source) {
    return source.join->keys->columns[other_side(source.side)];
}

Column lineage_origin(const PreparedQuery *prepared, Column column) {
    LineageStep source = source_of(prepared, column);
    return source.join && stored_column(source)->is_unique ? parent_of(source) : column;
}

Column lineage_root(const PreparedQuery *prepared, Column column) {
    for (LineageStep source; (source = source_of(prepared, column)).join;) {
        column = parent_of(source);
    }
    return column;
}

uint64_t lineage_find(const BaseTable *table, Column unique, Word word) {
    return table->distribution->find(table->distribution->context,
                                     columns_find(&table->scan.columns, unique), word);
}

static Word stored_word(LineageStep source, uint64_t row) {
    Word words[MAX_QUERY_COLUMNS];
    source.table->distribution->make(source.table->distribution->context, row, words);
    return words[source.place];
}

/* The lookups that lead to a column: its own first, and its root's last. */
typedef struct {
    LineageStep sources[MAX_OPERATORS];
    size_t lookups;
} Chain;

static void chain_open(Chain *chain, const PreparedQuery *prepared, Column column) {
    chain->lookups = 0;
    while ((chain->sources[chain->lookups] = source_of(prepared, column)).join) {
        column = parent_of(chain->sources[chain->lookups++]);
    }
}

static Word chain_follow(const Chain *chain, Word word) {
    for (size_t i = chain->lookups; i-- > 0;) {
        LineageStep source = chain->sources[i];
        uint64_t id = lineage_find(source.table, source.join->keys->columns[source.side], word);
        word = id ? stored_word(source, id - 1)
                  : join_padding(source.join, source.table->scan.columns.items[source.place]);
    }
    return word;
}

static Word word_of_row(const PreparedQuery *prepared, Column column, uint64_t row) {
    Chain chain;
    chain_open(&chain, prepared, column);
    return chain_follow(&chain, stored_word(chain.sources[chain.lookups], row));
}

static void add_every_row(const PreparedQuery *prepared, const ColumnSelection *selection,
                          uint64_t rows, Frequencies *frequencies) {
    KeyIndex arguments = {0};
    for (uint64_t row = 0; row < rows; row++) {
        Word words[MAX_GROUP_COLUMNS + 1];
        for (size_t i = 0; i < frequencies->width; i++) {
            Column column = selection->columns[i];
            words[i] = column ? word_of_row(prepared, column, row) : selection->constants[i];
        }
        FrequencyEntry *part = frequencies_add_value(frequencies, words, 1 / (double)rows);
        if (selection->argument) {
            size_t known = arguments.count;
            Word argument = word_of_row(prepared, selection->argument, row);
            part->arguments += key_index_add(&arguments, key_fold(part->key, argument, 0)) == known;
        }
    }
    key_index_free(&arguments);
}

/* Adds `from`, of one column, for rows that come from all these values of the root. */
static void add_scaled(Frequencies *frequencies, const Frequencies *from, FrequencyEntry roots) {
    for (size_t i = 0; roots.share > 0 && i < frequencies_count(from); i++) {
        FrequencyEntry part = *frequencies_entry(from, i);
        double parents = roots.values * part.share / part.values;
        if (i < frequencies_listed(from)) {
            frequencies_add_value(frequencies, frequencies_words(from, i), part.share * roots.share)
                ->parents += parents;
        } else {
            frequencies_add_class(
                frequencies,
                (FrequencyEntry){0, part.values, part.share * roots.share, .parents = parents});
        }
    }
}

/* The root's listed values are looked up exactly. The others are assumed to match typical rows
 * of the column's table. */
static Frequencies frequencies_of_column(const PreparedQuery *prepared, Column column,
                                         Colocation colocation) {
    Chain chain;
    chain_open(&chain, prepared, lineage_origin(prepared, column));
    Frequencies frequencies = {.width = 1};
    if (chain.lookups == 0) {
        add_scaled(&frequencies, stored_frequencies(chain.sources[0]),
                   (FrequencyEntry){.share = 1});
        return frequencies;
    }
    const Frequencies *root = stored_frequencies(chain.sources[chain.lookups]);
    bool is_colocated = colocation.plan && colocation.column == lineage_root(prepared, column);
    for (size_t i = 0; i < frequencies_listed(root); i++) {
        Word word = chain_follow(&chain, *frequencies_words(root, i));
        bool is_hot = is_colocated && plan_hot_key(colocation.plan, root->listed[i].key);
        frequencies_add_value(&frequencies, &word, root->listed[i].share)->parents +=
            is_hot ? INFINITY : 1;
    }
    FrequencyEntry others = {0};
    for (size_t i = 0; i < root->classes.count; i++) {
        others.values += root->classes.items[i].values;
        others.share += root->classes.items[i].share;
    }
    add_scaled(&frequencies, stored_frequencies(chain.sources[0]), others);
    return frequencies;
}

static double count_values(const PreparedQuery *prepared, Column column) {
    Frequencies frequencies = frequencies_of_column(prepared, column, (Colocation){0});
    double values = 0;
    for (size_t i = 0; i < frequencies_count(&frequencies); i++) {
        values += frequencies_entry(&frequencies, i)->values;
    }
    frequencies_free(&frequencies);
    return values;
}

/* The product of two independent distributions. Its parent counts are those of `more` if that
 * has the deciding ones. */
static void add_product(Frequencies *frequencies, const Frequencies *some, const Frequencies *more,
                        bool decides) {
    Word words[MAX_GROUP_COLUMNS + 1];
    for (size_t i = 0; i < frequencies_count(some); i++) {
        for (size_t j = 0; j < frequencies_count(more); j++) {
            const FrequencyEntry *a = frequencies_entry(some, i);
            const FrequencyEntry *b = frequencies_entry(more, j);
            FrequencyEntry part = {0, a->values * b->values, a->share * b->share,
                                   decides ? b->parents : a->parents, .arguments = a->arguments};
            if (i >= frequencies_listed(some) || j >= frequencies_listed(more)) {
                frequencies_add_class(frequencies, part);
                continue;
            }
            memcpy(words, frequencies_words(some, i), some->width * sizeof(Word));
            memcpy(words + some->width, frequencies_words(more, j), more->width * sizeof(Word));
            FrequencyEntry *listed = frequencies_add_value(frequencies, words, part.share);
            listed->parents = part.parents;
            listed->arguments = part.arguments;
        }
    }
}

static Frequencies frequencies_of_constants(const Word *words, size_t width) {
    Frequencies frequencies = {.width = width};
    frequencies_add_value(&frequencies, words, 1);
    return frequencies;
}

static void add_independent(const PreparedQuery *prepared, const ColumnSelection *selection,
                            Frequencies *frequencies) {
    Frequencies none = frequencies_of_constants(selection->constants, 0);
    Frequencies so_far = frequencies_of_constants(selection->constants, 0);
    so_far.listed->arguments =
        selection->argument ? count_values(prepared, selection->argument) : 0;
    for (size_t i = 0; i < frequencies->width; i++) {
        Column column = selection->columns[i];
        Frequencies next = column ? frequencies_of_column(prepared, column, selection->colocation)
                                  : frequencies_of_constants(&selection->constants[i], 1);
        Frequencies product = {.width = i + 1};
        add_product(&product, &so_far, &next,
                    column &&
                        (i == 0 || lineage_root(prepared, column) == selection->colocation.column));
        frequencies_free(&next);
        frequencies_free(&so_far);
        so_far = product;
    }
    add_product(frequencies, &so_far, &none, false);
    frequencies_free(&so_far);
    frequencies_free(&none);
}

void lineage_add_frequencies(const PreparedQuery *prepared, const ColumnSelection *selection,
                             Frequencies *frequencies) {
    Column driving = lineage_root(prepared, prepared->tables[0].scan.columns.items[0]);
    uint64_t rows = stored_in(prepared, driving).table->total_rows;
    frequencies->is_drawn = rows > FEW_ROWS;
    if (rows <= FEW_ROWS) {
        add_every_row(prepared, selection, rows, frequencies);
    } else {
        add_independent(prepared, selection, frequencies);
    }
}
