#include "harness/advise/findings.h"

#include <stdarg.h>
#include <stdlib.h>

static void add_words(Finding *finding, const char *format, va_list arguments) {
    char *words = NULL;
    memory_vprintf(&words, format, arguments);
    char *earlier = finding->text;
    finding->text = earlier ? memory_printf("%s %s", earlier, words) : text_copy(words);
    free(earlier);
    free(words);
}

Finding *findings_add(Findings *findings, const char *kind, const char *format, ...) {
    LIST_ADD(findings, (Finding){.kind = text_copy(kind)});
    Finding *finding = &findings->items[findings->count - 1];
    va_list arguments;
    va_start(arguments, format);
    add_words(finding, format, arguments);
    va_end(arguments);
    return finding;
}

void finding_add_words(Finding *finding, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_words(finding, format, arguments);
    va_end(arguments);
}

void finding_set_estimates(Finding *finding, CostEstimate before, CostEstimate after) {
    finding->has_estimates = true;
    finding->before = before;
    finding->after = after;
}

void finding_set_remedy(Finding *finding, const char *remedy, CostEstimate before,
                        CostEstimate after) {
    finding->remedy = text_copy(remedy);
    finding_set_estimates(finding, before, after);
}

static void set_sql(Finding *finding, const SqlDialect *dialect, char *sql, const char *cost,
                    const char *caveat) {
    finding->database = text_copy(database_names[dialect->database]);
    finding->sql = sql;
    finding->cost = memory_printf(
        "%s%s%s%s", cost, caveat ? " " : "", caveat ? caveat : "",
        dialect->joins.is_tested ? ""
                                 : " This follows the manual, and is untested on that system.");
}

void finding_set_rewrite(Finding *finding, const SqlDialect *dialect, const char *sql,
                         const char *cost) {
    set_sql(finding, dialect, text_copy(sql), cost, dialect->joins.caveat);
}

void finding_set_design(Finding *finding, const SqlDialect *dialect, const TableDesign *design) {
    set_sql(finding, dialect, sql_for_design(dialect, design),
            dialect->statements[design->storage_kind].cost, NULL);
}
