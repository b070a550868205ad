#include "datasets/statistics/catalog.h"

#include "datasets/read/scanner.h"
#include "datasets/values/vocabulary.h"
#include "kernels/base/numbers.h"
#include "mpi/relation/table.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

// clang-format off
typedef enum {
    TABLE, COLUMN, NULL_SHARE, DISTINCT, COMMON, SHARES, REQUIRED_FIELDS,
    SCHEMA = REQUIRED_FIELDS, INHERITED, WIDTH, BOUNDS, CORRELATION, PARTITION,
    ROWS, POSITION, TYPE, DISTRIBUTION, /* not in pg_stats; the export query adds them */
    FIELDS
} StatsField;

static const char *const field_names[FIELDS] = {
    "tablename", "attname", "null_frac", "n_distinct", "most_common_vals", "most_common_freqs",
    "schemaname", "inherited", "avg_width", "histogram_bounds", "correlation", "partitionname",
    "reltuples", "attnum", "column_type", "distributed_by"};
// clang-format on

static const char SYSTEM_SCHEMAS[] = "pg_*|information_schema|gp_toolkit|dbe_*|db4ai";

/* One row of the export: a column, and its table without the other columns. */
typedef struct {
    TableStatistics table;
    ColumnStatistics column;
    bool is_inherited;
    double position;
    size_t number;
} ExportRow;

typedef struct {
    Region *memory; /* the catalog's */
    TableFile file;
    size_t columns[FIELDS], column_count;
    size_t choices[FIELDS]; /* each field's place in `columns`, or FIELDS */
    const RowBatch *batch;  /* has the row in hand */
    size_t row;
    LIST(ExportRow) rows;
} ExportReader;

bool catalog_has_header(const Strings *columns) {
    bool has_all = true;
    for (StatsField field = 0; field <= DISTINCT; field++) {
        has_all &= dialect_find_name(columns, field_names[field]) < columns->count;
    }
    return has_all;
}

/* Empty for NULL, however a client has spelled that, and for a field that the file lacks. */
static Span field_of(const ExportReader *reader, StatsField field) {
    size_t choice = reader->choices[field];
    Span text =
        choice < FIELDS ? row_batch_column(reader->batch, choice)[reader->row].text : span_of("");
    bool is_name = field == TABLE || field == COLUMN || field == SCHEMA;
    return !text.length || (!is_name && span_matches_any(text, "null|\\n|[null]|(null)|<null>"))
               ? span_of("")
               : text;
}

static char *copy_of(const ExportReader *reader, StatsField field) {
    Span text = field_of(reader, field);
    return region_printf(reader->memory, "%.*s", (int)text.length, text.data);
}

static char *copy_if_given(const ExportReader *reader, StatsField field) {
    return field_of(reader, field).length ? copy_of(reader, field) : NULL;
}

static void refuse(const ExportReader *reader, StatsField field, Span text, const char *due,
                   Error *error) {
    row_batch_fail(reader->batch, reader->row, error, "%s must be %s, not '%s'", field_names[field],
                   due, span_shown(text, 40).text);
}

static bool parse_within(const char *text, double least, double most, double *number) {
    char *end = NULL;
    *number = strtod(text, &end);
    return end > text && !end[strspn(end, " ")] && *number >= least && *number <= most;
}

/* 0 if it is missing. */
static double read_number(const ExportReader *reader, StatsField field, double least, double most,
                          const char *due, Error *error) {
    Span text = field_of(reader, field);
    char *copy = memory_printf("%.*s", (int)text.length, text.data);
    double number = 0;
    if (text.length && !parse_within(copy, least, most, &number)) {
        refuse(reader, field, text, due, error);
        number = 0;
    }
    free(copy);
    return number;
}

static Strings read_array(const ExportReader *reader, StatsField field, Error *error) {
    Span text = field_of(reader, field);
    Strings elements = {0};
    if (text.length && !array_literal_parse(text, &elements)) {
        refuse(reader, field, text, "a whole array, such as {1,2}", error);
    }
    return elements;
}

static void read_common_values(const ExportReader *reader, ColumnStatistics *column, Error *error) {
    column->common = read_array(reader, COMMON, error);
    Strings shares = read_array(reader, SHARES, error);
    column->shares = region_new(reader->memory, shares.count * sizeof(double));
    double total = column->null_share;
    for (size_t i = 0; i < shares.count; i++) {
        if (!parse_within(shares.items[i], 0, 1, &column->shares[i])) {
            refuse(reader, SHARES, span_of(shares.items[i]), "numbers from 0 to 1", error);
        }
        total += column->shares[i];
    }
    if (shares.count != column->common.count) {
        row_batch_fail(reader->batch, reader->row, error, "%s has %zu values, and %s has %zu",
                       field_names[COMMON], column->common.count, field_names[SHARES],
                       shares.count);
    } else if (total > 1.05) { /* merged statistics of partitions may overshoot a little */
        row_batch_fail(reader->batch, reader->row, error,
                       "%s and %s add up to %.2f, which is more than 1", field_names[NULL_SHARE],
                       field_names[SHARES], total);
    }
    strings_free(&shares);
}

static ColumnStatistics read_column(const ExportReader *reader, Error *error) {
    ColumnStatistics column = {.name = copy_of(reader, COLUMN),
                               .type = copy_if_given(reader, TYPE)};
    column.null_share = read_number(reader, NULL_SHARE, 0, 1, "a number from 0 to 1", error);
    column.distinct = read_number(reader, DISTINCT, -1, 1e30, "a number from -1 up", error);
    column.width = read_number(reader, WIDTH, 0, INT32_MAX, "a number of bytes", error);
    read_common_values(reader, &column, error);
    column.bounds = read_array(reader, BOUNDS, error);
    region_keep_strings(reader->memory, &column.common);
    region_keep_strings(reader->memory, &column.bounds);
    return column;
}

static Status take_row(void *context, const RowBatch *batch, size_t row, Error *error) {
    ExportReader *reader = context;
    reader->batch = batch;
    reader->row = row;
    if (span_matches_any(field_of(reader, SCHEMA), SYSTEM_SCHEMAS) ||
        field_of(reader, PARTITION).length) {
        return STATUS_OK;
    }
    if (!field_of(reader, TABLE).length ||
        (!field_of(reader, COLUMN).length && field_of(reader, NULL_SHARE).length)) {
        return row_batch_fail(batch, row, error, "tablename or attname is empty");
    }
    /* A table with statistics had rows, so a count of 0 or -1 is one that was never taken. */
    double rows = read_number(reader, ROWS, -1, (double)MAX_ROWS, "a number of rows", error);
    char *stored_by = export_storage_rule(field_of(reader, DISTRIBUTION));
    ExportRow entry = {.table = {.schema = copy_of(reader, SCHEMA),
                                 .name = copy_of(reader, TABLE),
                                 .stored_by = region_keep(reader->memory, stored_by),
                                 .distributed_by = copy_if_given(reader, DISTRIBUTION),
                                 .rows = (uint64_t)round(fmax(rows, 0)),
                                 .has_rows = rows >= 1},
                       .column = read_column(reader, error),
                       .is_inherited = span_matches_any(field_of(reader, INHERITED), "t|true|1"),
                       .position =
                           read_number(reader, POSITION, INT16_MIN, INT16_MAX, "a number", error),
                       .number = reader->rows.count};
    LIST_ADD(&reader->rows, entry);
    return error->status;
}

/* For ranges, tsvector and some extensions' types, ANALYZE declares all values distinct without
 * counting them. It then lists no common values and no histogram, as it would for a column that it
 * has sorted. An export without any histogram may have been written by hand, and is believed. */
static void forget_uncounted_values(ExportReader *reader) {
    static const char SORTED_TYPES[] =
        "smallint|integer|bigint|int#|numeric*|text|character*|varchar*|uuid|date|time*";
    ExportRow *end = reader->rows.items + reader->rows.count;
    bool has_histograms = reader->choices[BOUNDS] < FIELDS &&
                          (reader->choices[CORRELATION] < FIELDS || reader->choices[TYPE] < FIELDS);
    for (const ExportRow *entry = reader->rows.items; entry < end; entry++) {
        has_histograms |= entry->column.bounds.count > 0;
    }
    for (ExportRow *entry = reader->rows.items; entry < end; entry++) {
        ColumnStatistics *column = &entry->column;
        Span type = span_of(column->type ? column->type : "");
        bool is_unsorted = has_histograms && !column->bounds.count && entry->table.rows != 1 &&
                           !span_matches_any(type, SORTED_TYPES);
        if (column->distinct < 0 && !column->common.count &&
            (is_unsorted || span_matches_any(type, "*range|tsvector"))) {
            column->distinct = 0;
        }
    }
}

static int compare_tables(const TableStatistics *a, const TableStatistics *b) {
    int order = strcmp(a->schema, b->schema);
    return order ? order : strcmp(a->name, b->name);
}

static int compare_entries(const void *first, const void *second) {
    const ExportRow *a = first, *b = second;
    int order = compare_tables(&a->table, &b->table);
    order = order ? order : b->is_inherited - a->is_inherited;
    order = order ? order : (a->position > b->position) - (a->position < b->position);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

static void add_column(Catalog *catalog, TableStatistics *table, ColumnStatistics column,
                       Error *error) {
    for (size_t i = 0; i < table->columns.count; i++) {
        if (strcmp(table->columns.items[i].name, column.name) == 0) {
            error_set(error, STATUS_BAD_INPUT,
                      "%s has column %s of %s twice; export one database, with schemaname and "
                      "inherited",
                      catalog->name, span_shown(span_of(column.name), 60).text,
                      span_shown(span_of(table->name), 60).text);
        }
    }
    LIST_ADD_IN(&catalog->memory, &table->columns, column);
}

/* A parent has two sets of statistics. The inherited one is of the rows that a query sees. */
static void group_entries(Catalog *catalog, ExportRow *entries, size_t count, Error *error) {
    qsort(entries, count, sizeof *entries, compare_entries);
    TableStatistics *table = NULL;
    bool is_inherited = false;
    for (ExportRow *entry = entries; entry < entries + count; entry++) {
        if (!table || compare_tables(table, &entry->table) != 0) {
            LIST_ADD_IN(&catalog->memory, &catalog->tables, entry->table);
            table = &catalog->tables.items[catalog->tables.count - 1];
            is_inherited = entry->is_inherited;
        }
        if (entry->is_inherited == is_inherited && *entry->column.name) {
            add_column(catalog, table, entry->column, error);
        }
    }
}

static void list_names(Catalog *catalog) {
    NamedTable *names = region_new(&catalog->memory, catalog->tables.count * sizeof *names);
    for (size_t i = 0; i < catalog->tables.count; i++) {
        const TableStatistics *table = &catalog->tables.items[i];
        names[i] = (NamedTable){.schema = table->schema, .name = table->name};
        for (size_t column = 0; column < table->columns.count; column++) {
            LIST_ADD_IN(&catalog->memory, &names[i].columns, table->columns.items[column].name);
        }
    }
    catalog->names = (NamedTables){names, catalog->tables.count, .source = catalog->name};
}

static Status choose_columns(ExportReader *reader, Error *error) {
    const Strings *columns = &reader->file.columns;
    for (StatsField field = 0; field < FIELDS; field++) {
        size_t place = dialect_find_name(columns, field_names[field]);
        reader->choices[field] = place < columns->count ? reader->column_count : FIELDS;
        if (place < columns->count) {
            reader->columns[reader->column_count++] = place;
        } else if (field < REQUIRED_FIELDS) {
            return error_set(error, STATUS_BAD_INPUT,
                             "%s has no column %s, so it is no export of pg_stats with a header; "
                             "`skewbench inspect --stats-query` prints the query that makes one",
                             reader->file.name, field_names[field]);
        }
    }
    return STATUS_OK;
}

Status catalog_read(Catalog *catalog, const char *path, const char *name,
                    const FileOptions *options, Error *error) {
    *catalog = (Catalog){.name = name};
    ExportReader reader = {.memory = &catalog->memory};
    Strings wanted = csv_split("tablename,attname");
    if (table_file_open(&reader.file, path, name, options, &wanted, error) == STATUS_OK &&
        choose_columns(&reader, error) == STATUS_OK) {
        scanner_run_serially(&reader.file, reader.columns, reader.column_count, take_row, &reader,
                             error);
    }
    if (reader.rows.count) {
        forget_uncounted_values(&reader);
        group_entries(catalog, reader.rows.items, reader.rows.count, error);
        list_names(catalog);
    } else {
        error_set(error, STATUS_BAD_INPUT,
                  "%s has no statistics of a user's table; run ANALYZE, and export them as a user "
                  "who may read the tables",
                  name);
    }
    table_file_close(&reader.file);
    strings_free(&wanted);
    free(reader.rows.items);
    return error->status;
}

void catalog_free(Catalog *catalog) {
    region_free(&catalog->memory);
}

/* ANALYZE samples 300 rows for each unit of the statistics target, which is 100 by default. */
double column_statistics_sample(const ColumnStatistics *column) {
    return 300 * (double)max_u64(max_u64(column->common.count + 1, column->bounds.count), 101) -
           300;
}

static void add_name(Text *text, const char *name) {
    bool is_plain = !isdigit((unsigned char)*name);
    for (const char *at = name; *at; at++) {
        is_plain &= isalnum((unsigned char)*at) || *at == '_';
    }
    if (is_plain) {
        text_printf(text, "%s", name);
    } else {
        text_add_quoted(text, name, '"');
    }
}

char *catalog_table_name(const Catalog *catalog, const TableStatistics *table) {
    bool needs_schema = strcmp(table->schema, "public") != 0;
    for (size_t i = 0; i < catalog->tables.count && !needs_schema; i++) {
        needs_schema = &catalog->tables.items[i] != table &&
                       strcmp(catalog->tables.items[i].name, table->name) == 0;
    }
    Text name = {0};
    if (needs_schema && *table->schema) {
        add_name(&name, table->schema);
        text_printf(&name, ".");
    }
    add_name(&name, table->name);
    return name.data;
}

Status column_statistics_need_values(const ColumnStatistics *column, Error *error) {
    return column->distinct != 0 || column->common.count || column->null_share == 1
               ? error->status
               : error_set(error, STATUS_BAD_INPUT,
                           "the statistics say nothing of the values of %s, so it cannot be a key",
                           span_shown(span_of(column->name), 64).text);
}

Status table_statistics_need_rows(const TableStatistics *table, Error *error) {
    DisplayText name = span_shown(span_of(table->name), 64);
    if (!table->columns.count) {
        return error_set(error, STATUS_BAD_INPUT,
                         "%s has no statistics: run ANALYZE on it, which autovacuum never does for "
                         "a partitioned table, and export them as a user who may read it",
                         name.text);
    }
    return table->has_rows
               ? error->status
               : error_set(error, STATUS_BAD_INPUT,
                           "pg_stats does not say how many rows a table has: give --rows %s=N, or "
                           "export with the query that `skewbench inspect --stats-query` prints",
                           name.text);
}
