#include "harness/advise/databases/dialect.h"

const SqlDialect *sql_dialect(DatabaseId database, DatabaseId usual) {
#define LIST_DIALECT(name) [DATABASE_##name] = &dialect_##name,
    static const SqlDialect *const dialects[DATABASES] = {EACH_DATABASE(LIST_DIALECT)};
    return dialects[database ? database : usual];
}

/* A name may hold a line break, which would end the comment. */
static void add_comment(Text *text, const char *lines) {
    for (const char *line = lines; *line;) {
        int length = (int)strcspn(line, "\r\n");
        text_printf(text, "-- %.*s\n", length, line);
        line += length + (line[length] != 0);
    }
}

const char *sql_manual_copy(const DesignSql *sql, const char *instructions, const char *insert,
                            const char *settings) {
    Text text = {0};
    add_comment(&text, instructions);
    text_printf(&text,
                "%s\n"
                "-- Switch to the new table yourself, once these counts are equal.\n"
                "SELECT (SELECT count(*) FROM %s) AS old_rows,\n"
                "    (SELECT count(*) FROM %s) AS new_rows%s;",
                insert, sql->table, sql->copy, settings);
    return region_text(sql->region, &text);
}

char *sql_for_design(const SqlDialect *dialect, const TableDesign *design) {
    const StorageStatement *statement = &dialect->statements[design->storage_kind];
    if (!statement->write) {
        return NULL;
    }
    Quoting quoting = dialect->quoting;
    Region region = {0};
    DesignSql sql = {design, &region, .table = sql_table(&region, quoting, design->table, ""),
                     .copy = sql_table(&region, quoting, design->table, "_new"),
                     .key = design->key ? sql_identifiers(&region, quoting, design->key) : NULL};
    char *text = text_copy(statement->write(&sql));
    region_free(&region);
    return text;
}
