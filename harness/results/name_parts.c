/* Reads the options in a benchmark's name, which are its parts of the form "/label:value". */
#include "harness/results/benchmark.h"

#include <math.h>
#include <stdlib.h>

bool benchmark_name_next_option(const char **at, Span *label, Span *value) {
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

double benchmark_name_number(const char *name, const char *label) {
    for (Span own, value; benchmark_name_next_option(&name, &own, &value);) {
        if (span_equals(own, label)) {
            return strtod(value.data, NULL);
        }
    }
    return NAN;
}
