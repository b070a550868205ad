#include "datasets/queries/builtin.h"

#include "datasets/values/moment.h"
#include "kernels/base/numbers.h"
#include "mpi/query/modelled/key_distribution.h"

#include <math.h>
#include <stdlib.h>

static const BuiltinQuery *const BUILTINS[] = {&builtin_gaussdb_count, &builtin_clickhouse_cube,
                                               &builtin_star, &builtin_chain, &builtin_groups};

const char *const *builtin_query_names(void) {
    static const char *names[LENGTH(BUILTINS) + 1];
    for (size_t i = 0; i < LENGTH(BUILTINS); i++) {
        names[i] = BUILTINS[i]->name;
    }
    return names;
}

const BuiltinQuery *builtin_query(int number) {
    return number < 0 ? NULL : BUILTINS[number];
}

static ColumnDomain domain_of(const BuiltinData *data, size_t table, const BuiltinColumn *column,
                              uint64_t seed) {
    uint64_t count = column->per ? divide_up(data->rows[column->of], column->per) : column->count;
    return (ColumnDomain){seed,  column->draw,      column->first,
                          count, data->rows[table], zipf_open(max_u64(count, 1), 1)};
}

BuiltinData builtin_data(const BuiltinQuery *builtin, double scale, uint64_t seed) {
    enum { LEAST_SCALED_ROWS = 1000 };
    BuiltinData data = {.builtin = builtin};
    for (const BuiltinTable *table = builtin->tables; table->name; table++) {
        data.rows[data.table_count++] = table->rows < LEAST_SCALED_ROWS
                                            ? table->rows
                                            : (uint64_t)fmax(round((double)table->rows * scale), 1);
    }
    for (size_t table = 0; table < data.table_count; table++) {
        const BuiltinColumn *columns = builtin->tables[table].columns;
        for (size_t place = 0; columns[place].name; place++) {
            data.domains[table][place] = domain_of(&data, table, &columns[place], seed);
        }
    }
    return data;
}

void builtin_make_row(const BuiltinData *data, const BuiltinTable *table, uint64_t number,
                      Word *words) {
    const ColumnDomain *domain = data->domains[table - data->builtin->tables];
    for (const BuiltinColumn *column = table->columns; column->name; column++) {
        *words++ =
            column_spread(column->rule->word(domain++, number), data->is_sparse && column->is_key);
    }
}

static size_t width_of(const BuiltinTable *table) {
    size_t width = 0;
    while (table->columns[width].name) {
        width++;
    }
    return width;
}

uint64_t builtin_bytes(const BuiltinData *data) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < data->table_count; i++) {
        bytes += data->rows[i] * width_of(&data->builtin->tables[i]) * sizeof(Word);
    }
    return bytes;
}

static void builder_scan(QueryBuilder *builder, const BuiltinTable *table) {
    Operator op = {.kind = OPERATOR_SCAN};
    snprintf(op.scan.name, sizeof op.scan.name, "%s", table->name);
    for (const BuiltinColumn *stored = table->columns; stored->name; stored++) {
        const BuiltinColumn *read =
            table->expression && !stored[1].name ? &table->expression_column : stored;
        char *name = memory_printf("%s.%s", table->name, read->name);
        Column column = query_add_column(builder->query, name);
        builder->spellings[column] = read->spell;
        builder->stored_names[column] = read == stored ? read->name : NULL;
        columns_add(&op.scan.columns, column);
        free(name);
    }
    query_add(builder->query, &op);
}

static Column builder_column(const QueryBuilder *builder, const char *name) {
    Column column = (Column)builder->query->column_count;
    while (column && strcmp(builder->query->column_names[column], name) != 0) {
        column--;
    }
    return column;
}

size_t builder_join(QueryBuilder *builder, JoinType type, size_t left, const char *left_key,
                    size_t right, const char *right_key) {
    JoinKey key = {
        .columns = {builder_column(builder, left_key), builder_column(builder, right_key)}};
    return query_add(
        builder->query,
        &(Operator){OPERATOR_JOIN, {left, right}, .join = {type, {key}, .key_count = 1}});
}

static void builder_output(QueryBuilder *builder, ValueColumns value) {
    columns_add_value(&builder->query->outputs, value);
    builder->results[builder->result_count++] = value;
}

size_t builder_aggregate(QueryBuilder *builder, size_t input, const char *const *groups) {
    Operator op = {OPERATOR_AGGREGATE, {input}, .aggregation.set_count = 0};
    for (; *groups; groups++) {
        columns_add(&op.aggregation.groups, builder_column(builder, *groups));
        builder_output(builder, (ValueColumns){builder_column(builder, *groups), NO_COLUMN});
    }
    return query_add(builder->query, &op);
}

void builder_pad(QueryBuilder *builder, const char *column, Word word) {
    Join *join = &builder->query->operators[query_root(builder->query)].join;
    join->paddings[join->padding_count].column = builder_column(builder, column);
    join->paddings[join->padding_count++].word = word;
}

void builder_result(QueryBuilder *builder, const char *name, Function function,
                    const char *argument) {
    Query *query = builder->query;
    Aggregation *aggregation = &query->operators[query_root(query)].aggregation;
    Aggregate aggregate = {function,
                           {argument ? builder_column(builder, argument) : NO_COLUMN, NO_COLUMN},
                           {query_add_column(query, name), NO_COLUMN}};
    aggregate.result.high = function == FUNCTION_SUM ? query_add_column(query, name) : NO_COLUMN;
    aggregation->aggregates[aggregation->aggregate_count++] = aggregate;
    builder_output(builder, aggregate.result);
}

static char *spell_number(char *out, Wide number) {
    char digits[LONGEST_SPELLING];
    size_t count = 0;
    *out = '-';
    out += number < 0;
    do {
        digits[count++] = (char)('0' + abs((int)(number % 10)));
    } while (number /= 10);
    while (count) {
        *out++ = digits[--count];
    }
    return out;
}

static char *spell(const QueryBuilder *builder, ValueColumns value, const Word *words, char *out) {
    if (words[0] == NULL_WORD) {
        return out;
    }
    Spelling *spelling = builder->spellings[value.low];
    return spelling ? spelling(out, words[0])
                    : spell_number(out, value.high ? wide_of(words[1], words[0]) : words[0]);
}

static char *describe(void *builder, Column column, Word word) {
    char text[LONGEST_SPELLING];
    char *end = spell(builder, (ValueColumns){column, NO_COLUMN}, &word, text);
    return memory_printf("%.*s", (int)(end - text), text);
}

static ColumnOrigin origin(void *context, Column column) {
    const QueryBuilder *builder = context;
    return (ColumnOrigin){builder->stored_names[column], !builder->spellings[column]};
}

static StoredType type_of(Spelling *spelling) {
    if (!spelling) {
        return TYPE_INT8;
    }
    char text[LONGEST_SPELLING];
    Span first = {text, (size_t)(spelling(text, 1) - text)};
    return moment_parse(first, DAY_FIRST, &(Moment){0}) ? TYPE_DATE : TYPE_TEXT;
}

static Status finish(void *context, ResultRows rows, ResultWriter *writer, QueryAnswer *answer,
                     Error *error) {
    const QueryBuilder *builder = context;
    for (size_t i = 0; writer && i < builder->result_count; i++) {
        ValueColumns value = builder->results[i];
        const char *name = builder->query->column_names[value.low];
        StoredType type = type_of(builder->spellings[value.low]);
        result_writer_add_column(writer, strchr(name, '.') ? strchr(name, '.') + 1 : name,
                                 type == TYPE_TEXT   ? "VARCHAR"
                                 : type == TYPE_DATE ? "DATE"
                                 : value.high        ? "HUGEINT"
                                                     : "BIGINT");
    }
    const Word *words = rows.words;
    for (uint64_t cell = 0; writer && cell < rows.count * builder->result_count; cell++) {
        ValueColumns value = builder->results[cell % builder->result_count];
        char text[LONGEST_SPELLING];
        char *end = spell(builder, value, words, text);
        result_writer_put(writer,
                          (Span){words[0] == NULL_WORD ? NULL : text, (size_t)(end - text)});
        words += value.high ? 2 : 1;
    }
    answer->rows = rows.count;
    return error->status;
}

typedef struct {
    BuiltinData data;
    const BuiltinTable *table;
    size_t width;
} TableGenerator;

static void make_row(const void *context, uint64_t number, Word *words) {
    const TableGenerator *maker = context;
    builtin_make_row(&maker->data, maker->table, number, words);
    if (maker->table->expression) {
        words[maker->width - 1] = maker->table->expression(words[maker->width - 1]);
    }
}

static void place(const QueryBuilder *builder, const DatabaseChoice *database, uint32_t nodes,
                  QueryPlacing *placing) {
    StoredColumn columns[MAX_QUERY_COLUMNS] = {0};
    WordForm forms[MAX_QUERY_COLUMNS] = {0};
    for (size_t column = 1; column <= builder->query->column_count; column++) {
        Spelling *spelling = forms[column].spell = builder->spellings[column];
        forms[column].type = columns[column].type = type_of(spelling);
    }
    placing->note = query_node_note(database, builder->query, columns, forms);
    query_placing_choose(placing, database, builder->query, forms, nodes);
}

static uint64_t find_row(const void *context, size_t place, Word word) {
    const TableGenerator *maker = context;
    bool is_sparse = maker->data.is_sparse && maker->table->columns[place].is_key;
    uint64_t id = is_sparse ? hash_unmix((uint64_t)word) : (uint64_t)word;
    return id <= maker->data.rows[maker->table - maker->data.builtin->tables] ? id : 0;
}

static ColumnDistribution distribution_of(const BuiltinColumn *column, const ColumnDomain *domain,
                                          bool is_sparse) {
    const ColumnRule *rule = column->rule;
    Word first = rule->is_unique || rule->uneven_places ? 1 : domain->first;
    uint64_t count = rule->is_unique ? domain->table_rows : domain->count;
    return (ColumnDistribution){
        is_sparse || count == 0 ? ANY_WORD : (WordRange){first, first + (Word)count - 1},
        rule->is_unique, column_frequencies(rule, domain, is_sparse)};
}

static void fill_table(BaseTable *table, TableGenerator maker) {
    if (!maker.data.is_modelled) {
        base_table_make(table, maker.data.rows[table->number], make_row, &maker);
        return;
    }
    table->total_rows = maker.data.rows[table->number];
    table->distribution = memory_new(1, sizeof(KeyDistribution));
    table->distribution->make = make_row;
    table->distribution->find = find_row;
    table->distribution->context = memcpy(memory_new(1, sizeof maker), &maker, sizeof maker);
    for (size_t place = 0; place < maker.width; place++) {
        const BuiltinColumn *column = &maker.table->columns[place];
        table->distribution->columns[place] =
            distribution_of(column, &maker.data.domains[table->number][place],
                            maker.data.is_sparse && column->is_key);
    }
}

void builtin_load(const Cluster *cluster, const BuiltinData *data, uint32_t nodes,
                  LoadedQuery *loaded) {
    static const QuerySource SOURCE = {describe, origin, finish, .close = free};
    const BuiltinQuery *builtin = data->builtin;
    Fragment *fragment = memory_new(1, sizeof *fragment);
    QueryBuilder *builder = fragment->context = memory_new(1, sizeof *builder);
    *loaded = (LoadedQuery){fragment, 1, .source = &SOURCE, builder, .sql = builtin->sql};
    fragment->named_scans = UINT64_MAX;
    builder->query = fragment->query = memory_new(1, sizeof(Query));
    for (size_t scan = 0; scan < data->table_count; scan++) {
        builder_scan(builder, &builtin->tables[scan]);
    }
    builtin->build(builder);
    if (database_is_named(data->database)) {
        place(builder, data->database, nodes, &fragment->placing);
    }
    for (size_t scan = 0; scan < data->table_count; scan++) {
        const BuiltinTable *table = &builtin->tables[scan];
        fragment->tables[scan] = base_table_open(cluster, fragment->query, scan, nodes);
        fragment->tables[scan].hashes = fragment->placing.hashes;
        fill_table(&fragment->tables[scan], (TableGenerator){*data, table, width_of(table)});
        loaded->input_rows += fragment->tables[scan].total_rows;
        if (table->expression) {
            loaded->untimed =
                memory_printf("The expression that gives %s.%s is stored with its table.",
                              table->name, table->expression_column.name);
        }
    }
}
