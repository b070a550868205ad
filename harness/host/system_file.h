/* Reads facts from the small text files of /proc and /sys. */
#pragma once

typedef struct {
    char text[256];
} SystemLine;

/* The rest of the first line that starts with `label`, without the blanks and colon before it.
 * Empty if there is no such file or line. */
SystemLine system_file_line(const char *path, const char *label);
