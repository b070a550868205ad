#include "harness/host/system_file.h"

#include "kernels/base/memory.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

SystemLine system_file_line(const char *path, const char *label) {
    SystemLine found = {0};
    FILE *file = fopen(path, "r");
    if (!file) {
        return found;
    }
    char line[sizeof found.text];
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, label, strlen(label)) == 0) {
            const char *rest = line + strlen(label);
            rest += strspn(rest, " \t:");
            memcpy(found.text, rest, strcspn(rest, "\n"));
            break;
        }
    }
    fclose(file);
    return found;
}

uint64_t system_file_number(const char *folder, const char *name, const char *label,
                            uint64_t otherwise) {
    char *path = memory_printf("%s/%s", folder, name);
    SystemLine line = system_file_line(path, label);
    free(path);
    return isdigit((unsigned char)*line.text) ? strtoull(line.text, NULL, 10) : otherwise;
}
