#include "mpi/query/modelled/lineage.h"

#include <math.h>

typedef struct {
    const BaseTable *table;
    size_t place;
    const Join *join; /* that looks its table up, or NULL for the driving table */
    Side side;        /* of its table in that */
} Source;

static const Mix *stored_mix(Source source) {
    return &source.table->law->mixes[source.place];
}

static Source stored_in(const PreparedQuery *prepared, Column column) {
    const BaseTable *table = prepared->tables;
    while (!columns_have(&table->scan.columns, column)) {
        table++;
    }
    return (Source){table, .place = columns_find(&table->scan.columns, column)};
}

Side lineage_looked_up(const PreparedQuery *prepared, const Operator *join) {
    return stored_mix(stored_in(prepared, join->join.keys->columns[RIGHT]))->is_unique ? RIGHT
                                                                                       : LEFT;
}

static Source source_of(const PreparedQuery *prepared, Column column) {
    Source source = stored_in(prepared, column);
    size_t scan = (size_t)(source.table - prepared->tables);
    const Operator *reader = &prepared->query->operators[prepared->operators[scan].reader];
    if (reader->kind == OPERATOR_JOIN) {
        source.side = lineage_looked_up(prepared, reader);
        source.join = reader->inputs[source.side] == scan ? &reader->join : NULL;
    }
    return source;
}

static Column parent_of(Source source) {
    return source.join->keys->columns[other_side(source.side)];
}

Column lineage_origin(const PreparedQuery *prepared, Column column) {
    Source source = source_of(prepared, column);
    return source.join && stored_mix(source)->is_unique ? parent_of(source) : column;
}

Column lineage_root(const PreparedQuery *prepared, Column column) {
    for (Source source; (source = source_of(prepared, column)).join;) {
        column = parent_of(source);
    }
    return column;
}

static Word stored_word(Source source, uint64_t row) {
    Word words[MAX_QUERY_COLUMNS];
    source.table->law->make(source.table->law->context, row, words);
    return words[source.place];
}

/* The lookups that lead to a column: its own first, and its root's last. */
typedef struct {
    Source sources[MAX_OPERATORS];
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
        Source source = chain->sources[i];
        word = word >= 1 && (uint64_t)word <= source.table->total_rows
                   ? stored_word(source, (uint64_t)word - 1)
                   : join_padding(source.join, source.table->scan.columns.items[source.place]);
    }
    return word;
}

static Word word_of_row(const PreparedQuery *prepared, Column column, uint64_t row) {
    Chain chain;
    chain_open(&chain, prepared, column);
    return chain_follow(&chain, stored_word(chain.sources[chain.lookups], row));
}

static void add_every_row(const PreparedQuery *prepared, const Selection *selection, uint64_t rows,
                          Mix *mix) {
    KeyIndex arguments = {0};
    mix->is_counted = true;
    for (uint64_t row = 0; row < rows; row++) {
        Word words[MAX_GROUP_COLUMNS + 1];
        for (size_t i = 0; i < mix->width; i++) {
            Column column = selection->columns[i];
            words[i] = column ? word_of_row(prepared, column, row) : selection->constants[i];
        }
        MixPart *part = mix_add_value(mix, words, 1 / (double)rows);
        if (selection->argument) {
            size_t known = arguments.count;
            Word argument = word_of_row(prepared, selection->argument, row);
            part->arguments += key_index_add(&arguments, key_fold(part->key, argument, 0)) == known;
        }
    }
    key_index_free(&arguments);
}

/* Adds `from`, of one column, for rows that come from all these values of the root. */
static void add_scaled(Mix *mix, const Mix *from, MixPart roots) {
    for (size_t i = 0; roots.share > 0 && i < mix_parts(from); i++) {
        MixPart part = *mix_part(from, i);
        double parents = roots.values * part.share / part.values;
        if (i < mix_listed(from)) {
            mix_add_value(mix, mix_words(from, i), part.share * roots.share)->parents += parents;
        } else {
            mix_add_class(mix, (MixPart){0, part.values, part.share * roots.share, parents, 0});
        }
    }
}

/* The root's listed values are looked up. The others find rows like any of the column's table. */
static Mix mix_of_column(const PreparedQuery *prepared, Column column, Gathering gathering) {
    Chain chain;
    chain_open(&chain, prepared, lineage_origin(prepared, column));
    Mix mix = {.width = 1};
    if (chain.lookups == 0) {
        add_scaled(&mix, stored_mix(chain.sources[0]), (MixPart){.share = 1});
        return mix;
    }
    const Mix *root = stored_mix(chain.sources[chain.lookups]);
    bool is_gathered = gathering.plan && gathering.column == lineage_root(prepared, column);
    for (size_t i = 0; i < mix_listed(root); i++) {
        Word word = chain_follow(&chain, *mix_words(root, i));
        bool is_hot = is_gathered && plan_hot_key(gathering.plan, root->listed[i].key);
        mix_add_value(&mix, &word, root->listed[i].share)->parents += is_hot ? INFINITY : 1;
    }
    MixPart others = {0};
    for (size_t i = 0; i < root->class_count; i++) {
        others.values += root->classes[i].values;
        others.share += root->classes[i].share;
    }
    add_scaled(&mix, stored_mix(chain.sources[0]), others);
    return mix;
}

static double count_values(const PreparedQuery *prepared, Column column) {
    Mix mix = mix_of_column(prepared, column, (Gathering){0});
    double values = 0;
    for (size_t i = 0; i < mix_parts(&mix); i++) {
        values += mix_part(&mix, i)->values;
    }
    mix_free(&mix);
    return values;
}

/* Every combination of the two. Its parents are those of `more` if it has the deciding ones. */
static void add_product(Mix *mix, const Mix *some, const Mix *more, bool decides) {
    Word words[MAX_GROUP_COLUMNS + 1];
    for (size_t i = 0; i < mix_parts(some); i++) {
        for (size_t j = 0; j < mix_parts(more); j++) {
            const MixPart *a = mix_part(some, i);
            const MixPart *b = mix_part(more, j);
            MixPart part = {0, a->values * b->values, a->share * b->share,
                            decides ? b->parents : a->parents, a->arguments};
            if (i >= mix_listed(some) || j >= mix_listed(more)) {
                mix_add_class(mix, part);
                continue;
            }
            memcpy(words, mix_words(some, i), some->width * sizeof(Word));
            memcpy(words + some->width, mix_words(more, j), more->width * sizeof(Word));
            MixPart *listed = mix_add_value(mix, words, part.share);
            listed->parents = part.parents;
            listed->arguments = part.arguments;
        }
    }
}

static Mix mix_of_constants(const Word *words, size_t width) {
    Mix mix = {.width = width};
    mix_add_value(&mix, words, 1);
    return mix;
}

static void add_independent(const PreparedQuery *prepared, const Selection *selection, Mix *mix) {
    Mix none = mix_of_constants(selection->constants, 0);
    Mix so_far = mix_of_constants(selection->constants, 0);
    so_far.listed->arguments =
        selection->argument ? count_values(prepared, selection->argument) : 0;
    for (size_t i = 0; i < mix->width; i++) {
        Column column = selection->columns[i];
        Mix next = column ? mix_of_column(prepared, column, selection->gathering)
                          : mix_of_constants(&selection->constants[i], 1);
        Mix product = {.width = i + 1};
        add_product(&product, &so_far, &next,
                    column &&
                        (i == 0 || lineage_root(prepared, column) == selection->gathering.column));
        mix_free(&next);
        mix_free(&so_far);
        so_far = product;
    }
    add_product(mix, &so_far, &none, false);
    mix_free(&so_far);
    mix_free(&none);
}

void lineage_add_mix(const PreparedQuery *prepared, const Selection *selection, Mix *mix) {
    Column driving = lineage_root(prepared, prepared->tables[0].scan.columns.items[0]);
    uint64_t rows = stored_in(prepared, driving).table->total_rows;
    if (rows <= FEW_ROWS) {
        add_every_row(prepared, selection, rows, mix);
    } else {
        add_independent(prepared, selection, mix);
    }
}
