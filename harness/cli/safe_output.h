/* File names and values are other people's text, and a terminal obeys the control characters in
 * what it is sent. So standard output and standard error pass through a filter that spells them
 * out, and no caller has to remember to. */
#pragma once

#include <stdio.h>

/* A stream that writes to `descriptor` only printable UTF-8, tabs and line feeds. JSON keeps its
 * meaning. Closing it leaves the descriptor open. */
FILE *safe_output_open(int descriptor);

/* Puts such streams in place of stdout and stderr. */
void safe_output_start(void);
