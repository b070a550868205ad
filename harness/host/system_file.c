#include "harness/host/system_file.h"

#include <stdio.h>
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
