/* Figures as people read them. Each function returns its text by value, to be used within one
 * statement: printf("%s rows", format_count(rows).text). */
#pragma once

#include <stdint.h>

typedef struct {
    char text[128];
} Formatted;

/* As printf. What does not fit is cut off. */
Formatted format_text(const char *format, ...) __attribute__((format(printf, 1, 2)));

Formatted format_count(uint64_t count);   /* 1,234,567 */
Formatted format_bytes(uint64_t bytes);   /* 12.3 MiB */
Formatted format_seconds(double seconds); /* 12.3 ms */
Formatted format_rate(double per_second); /* 123 M */

Formatted format_seconds_range(double low, double high); /* [12.3 ms, 14.0 ms] */

/* Writes a number's digits at `out`, for bulk output, and returns their end. */
enum { LONGEST_INTEGER = 20 };
char *format_integer(char *out, int64_t number);

/* `width` characters, at most 100, of which the share value / full is filled. */
Formatted format_bar(double value, double full, int width);
