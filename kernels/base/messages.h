/* Progress and warnings, on standard error. Only the first rank speaks, so every rank may call. */
#pragma once

#include <stdbool.h>

void messages_start(bool speaks);

/* Says what is being done. Work that is over within a second or so passes in silence. On a terminal
 * each line replaces the last; a log gets plain lines. */
void progress(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Sets what goes before each later line of progress. */
void progress_set_stage(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Clears the progress line. Call it before printing results. */
void progress_done(void);

/* Prints "skewbench: ..." unless the same text was printed before. */
void warn_once(const char *format, ...) __attribute__((format(printf, 1, 2)));
