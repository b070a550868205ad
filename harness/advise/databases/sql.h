/* Names and values in SQL that the user will paste. The region owns every result. */
#pragma once

#include "datasets/read/text/records.h"
#include "kernels/base/region.h"

/* How names and strings are written: as in PostgreSQL, with backquotes and backslashes as in MySQL,
 * or with backslashes within backquotes too. */
typedef enum { QUOTING_STANDARD, QUOTING_BACKQUOTES, QUOTING_CLICKHOUSE } Quoting;

/* Quoted unless it is a plain lower-case name. */
const char *sql_identifier(Region *region, Quoting quoting, const char *name);

/* The same for each, with commas between them. */
const char *sql_identifiers(Region *region, Quoting quoting, const Strings *names);

/* The parts of a table's name: DW.Orders has two, and "a.b" and sales.2024 have one. */
Strings sql_table_parts(Region *region, const char *table);

/* The table's whole name, and its last part alone. `suffix` is added to that part. */
const char *sql_table(Region *region, Quoting quoting, const char *table, const char *suffix);
const char *sql_bare_table(Region *region, Quoting quoting, const char *table, const char *suffix);

const char *sql_literal(Region *region, Quoting quoting, const char *value);

/* PostgreSQL's DO statement, with dollar quotes that the body does not contain. */
const char *sql_do_block(Region *region, const char *body);

/* Whether the text could end or derail a comment, which is where a hint stands. */
bool sql_breaks_comment(const char *text);
