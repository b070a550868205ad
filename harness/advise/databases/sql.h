/* Names and values in SQL that the user will paste. */
#pragma once

#include "kernels/base/text.h"

/* Quoted unless it is a plain lower-case name. */
void sql_add_name(Text *sql, const char *name);

/* As sql_add_name, but schema.table stays two names; a hint wants it without the schema. */
void sql_add_table(Text *sql, const char *name, bool with_schema);

/* A number as it is, and anything else as a string. */
void sql_add_value(Text *sql, const char *value, bool is_number);

/* Whether the text could end or derail a comment, which is where a hint stands. */
bool sql_breaks_comment(const char *text);
