#include "harness/results/name_parts.h"

#include <math.h>
#include <stdlib.h>

bool name_next_option(const char **at, Span *label, Span *value) {
    while ((*at = strchr(*at, '/'))) {
        const char *part = ++*at;
        *label = (Span){part, strcspn(part, ":/")};
        if (part[label->length] == ':') {
            const char *start = part + label->length + 1;
            *value = (Span){start, strcspn(start, "/")};
            return true;
        }
    }
    return false;
}

double name_number(const char *name, const char *label) {
    for (Span own, value; name_next_option(&name, &own, &value);) {
        if (span_equals(own, label)) {
            return strtod(value.data, NULL);
        }
    }
    return NAN;
}
