/* Reads facts from the small text files of /proc and /sys. */
#pragma once

#include <stdint.h>

typedef struct {
    char text[256];
} SystemLine;

/* The rest of the first line that starts with `label`, without the blanks and colon before it.
 * Empty if there is no such file or line. */
SystemLine system_file_line(const char *path, const char *label);

/* The number that such a line has in folder/name, or `otherwise`, as for "max" or -1. */
uint64_t system_file_number(const char *folder, const char *name, const char *label,
                            uint64_t otherwise);
