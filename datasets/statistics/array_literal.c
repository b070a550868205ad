/* An array as PostgreSQL writes it: {1,"a b","say \"hi\""}. */
#include "datasets/statistics/catalog.h"

#include <stdlib.h>

/* Each of these two returns where the element ends, or NULL. */
static const char *read_quoted(const char *at, const char *end, Text *scratch, Strings *elements) {
    scratch->length = 0;
    text_add(scratch, "", 0);
    for (at++; at < end && *at != '"'; at++) {
        at += *at == '\\' && at + 1 < end;
        text_add(scratch, at, 1);
    }
    strings_add(elements, (Span){scratch->data, scratch->length});
    return at < end ? at + 1 : NULL;
}

static const char *read_bare(const char *start, const char *end, Strings *elements) {
    const char *at = start;
    while (at < end && !strchr(",{}\"\\", *at)) {
        at++;
    }
    Span element = span_trimmed((Span){start, (size_t)(at - start)});
    if (!span_equals(element, "NULL")) {
        strings_add(elements, element);
    }
    return element.length ? at : NULL;
}

bool array_literal_parse(Span text, Strings *elements) {
    text = span_trimmed(text);
    if (text.length < 2 || text.data[0] != '{' || text.data[text.length - 1] != '}') {
        return false;
    }
    const char *end = text.data + text.length - 1;
    const char *at = text.data + 1;
    Text scratch = {0};
    for (bool has_more = at < end; has_more; at += has_more) {
        at += strspn(at, " ");
        at = *at == '"' ? read_quoted(at, end, &scratch, elements) : read_bare(at, end, elements);
        if (!at) {
            break;
        }
        has_more = *at == ',';
    }
    free(scratch.data);
    return at == end;
}
