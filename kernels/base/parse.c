#include "kernels/base/parse.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

int parse_choice(const char *what, const char *text, const char *const *choices, Error *error) {
    char known[512] = "";
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0) {
            return i;
        }
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "", choices[i]);
    }
    error_set(error, STATUS_BAD_INPUT, "unknown %s '%s': choose from %s", what, text, known);
    return -1;
}

uint64_t parse_suffix(const char *suffix) {
    static const char units[] = "KMGT";
    const char *unit = *suffix ? strchr(units, toupper((unsigned char)*suffix)) : NULL;
    uint64_t scale = 1;
    if (unit) {
        bool binary = suffix[1] == 'i';
        for (const char *step = units; step <= unit; step++) {
            scale *= binary ? 1024 : 1000;
        }
        suffix += binary ? 2 : 1;
    }
    return *suffix == '\0' || strcmp(suffix, "B") == 0 ? scale : 0;
}
