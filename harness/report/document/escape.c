#include "harness/report/document/escape.h"

#include <stdarg.h>

static void add_escaped(Text *html, const char *text) {
    for (; *text; text++) {
        if (strchr("<>&\"'", *text)) {
            text_printf(html, "&#%d;", *text);
        } else {
            text_add(html, text, 1);
        }
    }
}

void html_add(Text *html, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    while (*format) {
        size_t length = *format == '%' ? 2 + strcspn(format + 1, "sdgf%") : strcspn(format, "%");
        char kind = (char)(*format == '%' ? format[length - 1] : '\0');
        if (kind == 's') {
            add_escaped(html, va_arg(arguments, const char *));
        } else if (kind == 'd') {
            text_printf(html, "%d", va_arg(arguments, int));
        } else if (kind == 'g') {
            text_printf(html, "%g", va_arg(arguments, double));
        } else if (kind == 'f') {
            text_printf(html, format[1] == '+' ? "%+.*f" : "%.*f", format[length - 2] - '0',
                        va_arg(arguments, double));
        } else {
            text_add(html, format, kind ? 1 : length);
        }
        format += length;
    }
    va_end(arguments);
}
