#include "datasets/sql/session.h"

#include "datasets/read/source.h"

#include <stdarg.h>
#include <stdio.h>

static void fail_as(Session *session, const char *opening, const char *format, va_list arguments) {
    char cause[sizeof session->error.message];
    vsnprintf(cause, sizeof cause, format, arguments);
    error_set(&session->error, STATUS_BAD_INPUT, "%s: %s%s", session->file, opening, cause);
}

void session_fail(Session *session, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fail_as(session, "", format, arguments);
    va_end(arguments);
}

void session_refuse(Session *session, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fail_as(session, "not supported: ", format, arguments);
    va_end(arguments);
}

static const char *read_sql(Session *session, const char *path) {
    Source source = {0};
    Span text = {0};
    if (source_open(&source, path, &session->error) == STATUS_OK) {
        text = source.block;
        if (!source.is_last || !span_is_utf8(text) ||
            (text.length && memchr(text.data, 0, text.length))) {
            session_fail(session, "it must be SQL in UTF-8, of less than 1 MiB");
        }
    }
    const char *sql =
        region_printf(&session->region, "%.*s", (int)text.length, text.length ? text.data : "");
    source_close(&source);
    return sql;
}

const char *session_open(Session *session, const char *path, int threads, uint64_t memory_bytes) {
    session->file = region_printf(&session->region, "%s", source_name(path));
    DuckSettings settings = {"--sql", threads, memory_bytes};
    if (duck_open(&settings, &session->duck, &session->error) != STATUS_OK) {
        return "";
    }
    /* The answer must not depend on TZ. A library that knows no zones refuses, and uses UTC. */
    duck_run(session->duck, "SET GLOBAL TimeZone = 'UTC'", &(Error){0});
    return read_sql(session, path);
}

void session_close(Session *session) {
    duck_close(session->duck);
    region_free(&session->region);
}

static void adopt(Session *session, const Error *error) {
    if (error->status != STATUS_OK) {
        error_set(&session->error, error->status, "%s: %s", session->file, error->message);
    }
}

DuckRows session_query(Session *session, const char *sql) {
    DuckRows rows = {0};
    Error error = {0};
    if (!session_failed(session)) {
        duck_query(session->duck, sql, &rows, &error);
        adopt(session, &error);
    }
    return rows;
}

bool session_next(Session *session, DuckRows *rows) {
    Error error = {0};
    bool has_more = !session_failed(session) && duck_rows_next(rows, &error);
    adopt(session, &error);
    return has_more;
}

void session_run(Session *session, const char *sql) {
    DuckRows rows = session_query(session, sql);
    while (session_next(session, &rows)) {
    }
    duck_rows_close(&rows);
}

static const char *keep_text(Session *session, const DuckColumn *column, size_t row) {
    if (duck_is_null(column, row)) {
        return NULL;
    }
    Span text = duck_text(column, row);
    return region_printf(&session->region, "%.*s", (int)text.length, text.data);
}

const char *session_text(Session *session, const char *sql) {
    DuckRows rows = session_query(session, sql);
    const char *text = session_next(session, &rows) ? keep_text(session, rows.columns, 0) : NULL;
    duck_rows_close(&rows);
    return text;
}

const char *session_define(Session *session, DuckTextFunction *function, const void *context) {
    const char *name =
        region_printf(&session->region, SESSION_FUNCTION "%zu", session->function_count++);
    if (!session_failed(session)) {
        duck_define_function(session->duck, name, DUCK_TEXT, function, context, &session->error);
    }
    return name;
}

bool session_binds(Session *session, const char *select) {
    return !session_failed(session) &&
           duck_run(session->duck, region_printf(&session->region, "DESCRIBE %s", select),
                    &(Error){0}) == STATUS_OK;
}

void session_begin_free_casts(Session *session, const char *select) {
    if (!session_binds(session, select)) {
        session_run(session, "SET old_implicit_casting = true");
    }
}

void session_end_free_casts(Session *session) {
    session_run(session, "RESET old_implicit_casting");
}

Headings session_describe(Session *session, const char *select) {
    Headings headings = {0};
    DuckRows rows = session_query(session, region_printf(&session->region, "DESCRIBE %s", select));
    while (session_next(session, &rows)) {
        for (size_t row = 0; row < rows.count; row++) {
            LIST_ADD_IN(&session->region, &headings,
                        (Heading){keep_text(session, &rows.columns[0], row),
                                  keep_text(session, &rows.columns[1], row)});
        }
    }
    duck_rows_close(&rows);
    return headings;
}
