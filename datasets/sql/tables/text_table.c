/* Copies a text file into DuckDB through our own reader, as text, and gives its columns the types
 * that the values have shown. */
#include "datasets/databases/stored_column.h"
#include "datasets/duckdb/duck.h"
#include "datasets/keys/column_type.h"
#include "datasets/read/scanner.h"
#include "datasets/sql/tables/tables.h"
#include "kernels/base/messages.h"

#include <stdlib.h>
#include <strings.h>

typedef struct {
    Session *session;
    const SqlRequest *request;
    SqlTable *table;
    Strings given; /* the names from --columns */
    TableFile file;
    Names names; /* these two are for each of the file's columns */
    Typing *typings;
    LIST(size_t) chosen;
    DuckWriter *writer;
    Text scratch;
} Copy;

static Status open_file(Copy *copy) {
    const TableRequest *request = copy->table->request;
    Strings positions = {0}; /* asking by position says that there may be no header */
    for (size_t i = 0; i < copy->given.count; i++) {
        strings_add(&positions, span_of(region_printf(&copy->session->region, "%zu", i + 1)));
    }
    table_file_open(&copy->file, copy->table->path, source_name(request->path), &request->options,
                    &positions, &copy->session->error);
    strings_free(&positions);
    return copy->session->error.status;
}

static void name_columns(Copy *copy) {
    Region *region = &copy->session->region;
    const Strings *own = &copy->file.columns;
    if (own->count ? copy->given.count > own->count : !copy->given.count) {
        error_set(&copy->session->error, STATUS_BAD_INPUT,
                  "%s has %zu columns; --columns %s=COLS must name %s", copy->file.name, own->count,
                  copy->table->request->name, own->count ? "no more" : "those of an empty table");
    }
    for (size_t i = 0; i < own->count || i < copy->given.count; i++) {
        Span name = span_trimmed(span_of((i < copy->given.count ? &copy->given : own)->items[i]));
        LIST_ADD_IN(region, &copy->names,
                    name.length && span_is_utf8(name)
                        ? region_printf(region, "%.*s", (int)name.length, name.data)
                        : region_printf(region, "column%zu", i + 1));
    }
}

/* DuckDB takes the first of two columns for their name, and makes up another for the second. */
static bool has_twins(Copy *copy, const Statement *statement) {
    bool found = false;
    for (size_t i = 0; i < copy->names.count; i++) {
        const char *name = copy->names.items[i];
        bool is_twin = names_have(&(Names){copy->names.items, .count = i}, name);
        if (is_twin && names_have(&statement->columns, name)) {
            error_set(&copy->session->error, STATUS_BAD_INPUT,
                      "%s has two columns named '%s'; rename them with --columns %s=COLS --header",
                      copy->file.name, span_shown(span_of(name), 60).text,
                      copy->table->request->name);
        }
        found |= is_twin;
    }
    return found;
}

static void choose_columns(Copy *copy, const Statement *statement) {
    bool takes_all = has_twins(copy, statement) || statement->has_star;
    for (size_t i = 0; i < copy->file.columns.count; i++) {
        if (takes_all || statement_may_name(statement, copy->names.items[i])) {
            LIST_ADD_IN(&copy->session->region, &copy->chosen, i);
        }
    }
}

static void mark_declared_text(Copy *copy) {
    for (size_t i = 0; i < copy->names.count; i++) {
        copy->typings[i].seen.is_text =
            stored_type_declared(copy->request->database, NULL, copy->table->request->name,
                                 copy->names.items[i], i + 1) == TYPE_TEXT;
    }
}

static Status take_row(void *context, const RowBatch *batch, size_t row, Error *error) {
    Copy *copy = context;
    for (size_t i = 0; i < copy->chosen.count; i++) {
        const Value *value = &row_batch_column(batch, i)[row];
        Span text = typing_observe(&copy->typings[copy->chosen.items[i]], value, &copy->scratch);
        if (value->is_null) {
            duck_put_null(copy->writer, i);
        } else {
            duck_put_text(copy->writer, i, text);
        }
    }
    duck_put_null(copy->writer, copy->chosen.count);
    return duck_end_row(copy->writer, error);
}

/* The last column is there because a table needs one. */
static void copy_rows(Copy *copy) {
    Session *session = copy->session;
    const char *name = region_printf(&session->region, "=%s", copy->table->request->name);
    copy->table->source =
        region_printf(&session->region, "memory.main.%s", sql_name(&session->region, name));
    Text sql = {0};
    text_printf(&sql, "CREATE TABLE %s (", copy->table->source);
    for (size_t i = 0; i < copy->chosen.count; i++) {
        text_printf(&sql, "c%zu VARCHAR, ", copy->chosen.items[i]);
    }
    text_printf(&sql, "unused BOOLEAN)");
    session_run(session, region_text(&session->region, &sql));
    if (!session_failed(session) &&
        (copy->writer = duck_writer_open(session->duck, name, &session->error))) {
        scanner_run_serially(&copy->file, copy->chosen.items, copy->chosen.count, take_row, copy,
                             &session->error);
        duck_writer_close(copy->writer, &session->error);
    }
}

static const char *question_about(Copy *copy, const SqlColumn *column, const char *lacks) {
    Region *region = &copy->session->region;
    DisplayText name = span_shown(span_of(column->name), 60);
    if (lacks && copy->request->key_type != KEY_TYPE_STRICT) {
        return region_printf(
            region,
            "%s: column %s can be read in two ways. Add --%s %s, or --key-type strict to take "
            "it as text",
            copy->file.name, name.text, lacks,
            strcmp(lacks, "date-order") == 0 ? "dmy or mdy" : "point or comma");
    }
    const ColumnType *seen = &column->typing->seen;
    NullWords words =
        reading_doubtful_words(&(ColumnPair){.types = {seen, seen}}, &column->reading, LEFT);
    if (!words || typing_is_empty(column->typing)) {
        return NULL;
    }
    return region_printf(
        region, "%s, column %s: %s", copy->file.name, name.text,
        (char *)region_keep(region, null_question(words, words, column_type_idly_quoted(seen))));
}

/* A column that only * reads can be passed on as it is written, so there is nothing to ask. */
static void add_column(Copy *copy, size_t place, bool is_asked_about, Strings *notes) {
    Session *session = copy->session;
    SqlTable *table = copy->table;
    SqlColumn column = {copy->names.items[place], region_printf(&session->region, "%zu", place + 1),
                        region_printf(&session->region, "c%zu", place),
                        .typing = &copy->typings[place]};
    if (place >= copy->file.own_columns && place < copy->file.columns.count) {
        column.in_file =
            table_column_in_file(&session->region, copy->file.columns.items[place], place);
    }
    const char *lacks = typing_choose(session, table->source, &column, table->options.notation,
                                      copy->request->key_type);
    if (is_asked_about) {
        column.question = question_about(copy, &column, lacks);
        column_type_explain(&column.typing->seen, &copy->file, column.name, notes);
    } else if (column.is_rounded) {
        typing_choose(session, table->source, &column, table->options.notation, KEY_TYPE_TEXT);
    }
    LIST_ADD_IN(&session->region, &table->stored, column);
}

static void add_columns(Copy *copy, const Statement *statement) {
    Strings notes = {0};
    LIST_ADD(&notes, table_file_describe(&copy->file));
    for (size_t place = 0; place < copy->names.count; place++) {
        add_column(copy, place, statement_may_name(statement, copy->names.items[place]), &notes);
    }
    for (size_t i = 0; i < notes.count && !session_failed(copy->session); i++) {
        warn_once("%s", notes.items[i]);
    }
    strings_free(&notes);
}

void text_table_load(Session *session, const SqlRequest *request, const Statement *statement,
                     SqlTable *table) {
    Region *region = &session->region;
    Copy copy = {session, request, .table = table};
    table->path = region_keep(region, source_make_rereadable(table->path, &session->error));
    csv_add_fields(&copy.given, table->request->columns);
    if (!session_failed(session) && open_file(&copy) == STATUS_OK) {
        table->options.header = copy.file.has_header;
        table->options.no_header = !copy.file.has_header;
        name_columns(&copy);
        choose_columns(&copy, statement);
        copy.typings = region_new(region, copy.names.count * sizeof(Typing));
        mark_declared_text(&copy);
        copy_rows(&copy);
    }
    if (!session_failed(session)) {
        add_columns(&copy, statement);
    }
    table_file_close(&copy.file);
    strings_free(&copy.given);
    free(copy.scratch.data);
}
