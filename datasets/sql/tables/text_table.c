/* Copies a text file into DuckDB through our own reader, as text, and gives the view the types that
 * the values have shown. Only a file with spellings that DuckDB would not understand, such as
 * 1.234,5 or NA, is read a second time. */
#include "datasets/databases/typing.h"
#include "datasets/duckdb/writer.h"
#include "datasets/sql/tables/tables.h"

#include <stdlib.h>
#include <strings.h>

typedef struct {
    Session *session;
    const SqlRequest *request;
    SqlTable *table;
    const char *path;
    Strings given; /* the names from --columns */
    TableFile file;

    Names names; /* these three are for each of the file's columns */
    Typing *typings;
    KeyReading *readings;
    LIST(size_t) chosen;

    bool respells;
    DuckWriter *writer;
    Text scratch;
} Copy;

static Status open_file(Copy *copy) {
    const TableRequest *request = copy->table->request;
    Strings positions = {0}; /* asking by position says that there may be no header */
    for (size_t i = 0; i < copy->given.count; i++) {
        strings_add(&positions, span_of(region_printf(&copy->session->region, "%zu", i + 1)));
    }
    table_file_open(&copy->file, copy->path, source_name(request->path), &request->options,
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

static bool is_named(const Copy *copy, const Statement *statement, size_t column) {
    return statement->hides_names || names_have(&statement->columns, copy->names.items[column]);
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
        if (takes_all || is_named(copy, statement, i)) {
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

static Status take_row(void *context, const Value *values, Error *error) {
    Copy *copy = context;
    for (size_t i = 0; i < copy->chosen.count; i++) {
        Typing *typing = &copy->typings[copy->chosen.items[i]];
        const KeyReading *reading = &copy->readings[copy->chosen.items[i]];
        const Value *value = &values[i];
        if (!copy->respells) {
            typing_observe(typing, value);
        }
        if (value->is_null || (copy->respells && reading_makes_null(reading, value_null_word(value),
                                                                    value->quoted))) {
            duck_put_null(copy->writer, i);
            continue;
        }
        Span text = value->text;
        if (copy->respells) {
            text = typing_spell(typing, reading, text, &copy->scratch);
        } else {
            typing_measure(typing, text);
        }
        duck_put_text(copy->writer, i, text);
    }
    duck_put_null(copy->writer, copy->chosen.count);
    return duck_end_row(copy->writer, error);
}

/* The last column is there because a table needs one. */
static void copy_rows(Copy *copy) {
    Session *session = copy->session;
    const char *name = region_printf(&session->region, "=%s", copy->table->request->name);
    copy->table->copy = sql_name(&session->region, name);
    Text sql = {0};
    text_printf(&sql, "CREATE OR REPLACE TABLE %s (", copy->table->copy);
    for (size_t i = 0; i < copy->chosen.count; i++) {
        text_printf(&sql, "c%zu VARCHAR, ", copy->chosen.items[i]);
    }
    text_printf(&sql, "unused BOOLEAN)");
    session_run(session, region_text(&session->region, &sql));
    if (!session_failed(session) &&
        (copy->writer = duck_writer_open(session->duck, name, &session->error))) {
        table_file_read(&copy->file, copy->chosen.items, copy->chosen.count, take_row, copy,
                        &session->error);
        duck_writer_close(copy->writer, &session->error);
    }
}

static void ask_about_nulls(Copy *copy, size_t column) {
    const ColumnType *seen = &copy->typings[column].seen;
    WordSet words =
        reading_doubtful_words(&(ColumnPair){.types = {seen, seen}}, &copy->readings[column], 0);
    Shown name = span_shown(span_of(copy->names.items[column]), 60);
    if (words >> NULL_WORD_EMPTY & 1 && !typing_is_empty(&copy->typings[column])) {
        error_set(
            &copy->session->error, STATUS_BAD_INPUT,
            "%s: an empty %s may be NULL or an empty text, as this file has no quotes to tell "
            "them apart; add --null '' if it is NULL, or --null '\\N' if it is text",
            copy->file.name, name.text);
    } else if (words >> FIRST_NULL_WORD) {
        Text options = {0};
        add_null_options(&options, words | 1U << NULL_WORD_EMPTY, column_type_idly_quoted(seen));
        error_set(
            &copy->session->error, STATUS_BAD_INPUT,
            "%s: '%s' in column %s may mean NULL; add%s if it does, or only --null '' if it is "
            "a value",
            copy->file.name, null_word(__builtin_ctz(words)), name.text, options.data);
        free(options.data);
    }
}

/* A column that only * reads is passed on as it is written, so there is nothing to ask. */
static void choose_reading(Copy *copy, size_t column, bool asks, Strings *notes) {
    const Typing *typing = &copy->typings[column];
    const char *name = copy->names.items[column], *lacks = NULL;
    copy->readings[column] = typing_reading(typing, copy->table->request->options.notation,
                                            copy->request->key_type, &lacks);
    copy->respells |= !typing_keeps_spelling(typing, &copy->readings[column]);
    if (!asks) {
        return;
    }
    if (lacks && copy->request->key_type != KEY_TYPE_STRICT) {
        error_set(
            &copy->session->error, STATUS_BAD_INPUT,
            "%s: column %s can be read in two ways. Add --%s %s, or --key-type strict to take "
            "it as text",
            copy->file.name, span_shown(span_of(name), 60).text, lacks,
            strcmp(lacks, "date-order") == 0 ? "dmy or mdy" : "point or comma");
    }
    ask_about_nulls(copy, column);
    column_type_explain(&typing->seen, &copy->file, name, notes);
}

static void choose_readings(Copy *copy, const Statement *statement) {
    Strings notes = {0};
    Text description = {0};
    table_file_describe(&copy->file, &description);
    strings_add(&notes, span_of(region_text(&copy->session->region, &description)));
    for (size_t i = 0; i < copy->chosen.count; i++) {
        size_t column = copy->chosen.items[i];
        choose_reading(copy, column, is_named(copy, statement, column), &notes);
    }
    for (size_t i = 0; i < notes.count && copy->request->note && !session_failed(copy->session);
         i++) {
        copy->request->note("%s", notes.items[i]);
    }
    strings_free(&notes);
}

static void copy_again(Copy *copy) {
    for (size_t i = 0; i < copy->names.count; i++) {
        copy->typings[i].whole_digits = copy->typings[i].fraction_digits = 0;
    }
    table_file_close(&copy->file);
    if (open_file(copy) == STATUS_OK) {
        copy_rows(copy);
    }
}

static const char *select_typed(const Copy *copy) {
    Region *region = &copy->session->region;
    Text sql = {0};
    for (size_t i = 0; i < copy->names.count; i++) {
        text_printf(&sql, "%s %s AS %s", i ? "," : "SELECT",
                    typing_cast(region, &copy->typings[i], &copy->readings[i],
                                region_printf(region, "c%zu", i)),
                    sql_name(region, copy->names.items[i]));
    }
    text_printf(&sql, " FROM %s", copy->table->copy);
    return region_text(region, &sql);
}

const char *text_table_load(Session *session, const SqlRequest *request, const Statement *statement,
                            SqlTable *table) {
    Region *region = &session->region;
    Copy copy = {session, request, .table = table};
    copy.path = region_keep(region, source_make_rereadable(table->request->path, &session->error));
    csv_add_fields(&copy.given, table->request->columns);
    if (!session_failed(session) && open_file(&copy) == STATUS_OK) {
        name_columns(&copy);
        choose_columns(&copy, statement);
        table->typings = copy.typings = region_new(region, copy.names.count * sizeof(Typing));
        copy.readings = region_new(region, copy.names.count * sizeof(KeyReading));
        mark_declared_text(&copy);
        copy_rows(&copy);
    }
    if (!session_failed(session)) {
        choose_readings(&copy, statement);
    }
    if (!session_failed(session) && copy.respells) {
        copy_again(&copy);
    }
    table_file_close(&copy.file);
    strings_free(&copy.given);
    free(copy.scratch.data);
    return session_failed(session) ? "" : select_typed(&copy);
}
