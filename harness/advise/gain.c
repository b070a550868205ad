#include "harness/advise/gain.h"

#include <stdarg.h>
#include <stdio.h>

Finding *findings_add(Findings *findings, const char *kind, const char *format, ...) {
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    LIST_ADD(findings, (Finding){.kind = text_copy(kind), .text = text_copy(text)});
    return &findings->items[findings->count - 1];
}

void finding_set_outlooks(Finding *finding, Outlook before, Outlook after) {
    finding->has_outlooks = true;
    finding->before = before;
    finding->after = after;
}

void finding_set_sql(Finding *finding, const SqlDialect *dialect, char *sql, const char *cost) {
    finding->database = text_copy(database_names[dialect->database]);
    finding->sql = sql;
    finding->cost = text_copy(cost);
}

void finding_set_design(Finding *finding, const SqlDialect *dialect, const TableDesign *design) {
    finding_set_sql(finding, dialect, sql_for_design(dialect, design),
                    dialect->statements[design->storing].cost);
}
