#include "harness/advise/databases/dialect.h"

#include <stdlib.h>

const SqlDialect *sql_dialect(DatabaseId database, DatabaseId usual) {
#define LIST_DIALECT(name) [DATABASE_##name] = &dialect_##name,
    static const SqlDialect *const dialects[DATABASES] = {EACH_DATABASE(LIST_DIALECT)};
    return dialects[database ? database : usual];
}

/* A salt from random() would change if a plan read the table twice, and rows would be lost. */
const Salting *sql_dialect_salting(const SqlDialect *dialect) {
    static const Salting standard = {"substr(md5(CAST(whole_row AS text)), 1, 2)",
                                     "SELECT lower(lpad(to_hex(n), 2, '0')) AS salt\n            "
                                     "FROM generate_series(0, 255) AS numbers(n)",
                                     "'00'", "'01'"};
    return dialect->joins.salting ? dialect->joins.salting : &standard;
}

char *sql_for_design(const SqlDialect *dialect, const TableDesign *design) {
    const Statement *statement = &dialect->statements[design->storing];
    if (!statement->write) {
        return NULL;
    }
    Quoting quoting = dialect->quoting;
    DesignSql sql = {.design = design,
                     .table = sql_table(quoting, design->table, ""),
                     .fresh = sql_table(quoting, design->table, "_new"),
                     .retired = sql_table(quoting, design->table, "_old"),
                     .key = design->key ? sql_identifiers(quoting, NULL, design->key) : NULL,
                     .bare_table = sql_bare_table(quoting, design->table, ""),
                     .bare_retired = sql_bare_table(quoting, design->table, "_old")};
    char *text = statement->write(&sql);
    free(sql.table);
    free(sql.fresh);
    free(sql.retired);
    free(sql.key);
    free(sql.bare_table);
    free(sql.bare_retired);
    return text;
}
