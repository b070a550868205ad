#include "kernels/base/format.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

Formatted format_text(const char *format, ...) {
    Formatted figure;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(figure.text, sizeof figure.text, format, arguments);
    va_end(arguments);
    return figure;
}

Formatted format_count(uint64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    Formatted figure = {0};
    char *out = figure.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0) {
            *out++ = ',';
        }
        *out++ = digits[i];
    }
    return figure;
}

/* Three significant digits in the largest of `units` that the value reaches; the first unit is too
 * fine to have decimals. */
static Formatted scaled(double value, double step, const char *const *units) {
    const char *const *unit = units;
    for (; value >= 999.5 && unit[1]; unit++) {
        value /= step;
    }
    int decimals = unit == units ? 0 : (value < 99.95) + (value < 9.995);
    return format_text("%.*f%s", decimals, value, *unit);
}

Formatted format_bytes(uint64_t bytes) {
    static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", NULL};
    return scaled((double)bytes, 1024, units);
}

Formatted format_seconds(double seconds) {
    static const char *const units[] = {" us", " ms", " s", NULL};
    Formatted figure = scaled(seconds * 1e6, 1000, units);
    if (seconds > 0 && seconds < 9.95e-6) {
        figure = format_text("%.2g us", seconds * 1e6);
    }
    return figure;
}

Formatted format_seconds_range(double low, double high) {
    return format_text("[%s, %s]", format_seconds(low).text, format_seconds(high).text);
}

char *format_integer(char *out, int64_t number) {
    char reversed[LONGEST_INTEGER];
    size_t count = 0;
    for (uint64_t rest = number < 0 ? 0 - (uint64_t)number : (uint64_t)number; rest || !count;
         rest /= 10) {
        reversed[count++] = (char)('0' + rest % 10);
    }
    *out = '-';
    out += number < 0;
    while (count) {
        *out++ = reversed[--count];
    }
    return out;
}

Formatted format_rate(double per_second) {
    static const char *const units[] = {"", " K", " M", " G", " T", NULL};
    return scaled(per_second, 1000, units);
}

Formatted format_bar(double value, double full, int width) {
    /* Anything above nothing shows, so that a light node differs from an empty one. */
    double filled = value > 0 ? fmax(1, round(value / full * width)) : 0;
    Formatted figure = {0};
    for (int i = 0; i < width; i++) {
        figure.text[i] = i < filled ? '#' : ' ';
    }
    return figure;
}
