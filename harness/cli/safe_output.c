#include "harness/cli/safe_output.h"

#include "kernels/base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    int descriptor;
    unsigned char held[4]; /* the start of a character, which may end in the next write */
    size_t count;
} OutputFilter;

/* Delete, the 8-bit controls, and the marks that reverse the direction of what follows. */
static bool is_control(unsigned code) {
    return (code >= 0x7f && code < 0xa0) || (code >= 0x202a && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static void release(OutputFilter *filter, Text *out) {
    const unsigned char *bytes = filter->held;
    unsigned code = filter->count == 1 ? bytes[0] : bytes[0] & (0x7fU >> filter->count);
    for (size_t i = 1; i < filter->count; i++) {
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    if (!span_is_utf8((Span){(const char *)bytes, filter->count}) ||
        (code < ' ' && code != '\n' && code != '\t')) {
        for (size_t i = 0; i < filter->count; i++) {
            text_printf(out, "\\x%02x", bytes[i]);
        }
    } else if (is_control(code)) {
        text_printf(out, "\\u%04x", code); /* JSON leaves these raw, and reads this as the same */
    } else {
        text_add(out, bytes, filter->count);
    }
    filter->count = 0;
}

static void take(OutputFilter *filter, unsigned char byte, Text *out) {
    if (filter->count && (byte & 0xc0) != 0x80) {
        release(filter, out);
    }
    filter->held[filter->count++] = byte;
    unsigned char first = filter->held[0];
    if (filter->count == 1U + (first >= 0xc0) + (first >= 0xe0) + (first >= 0xf0)) {
        release(filter, out);
    }
}

static ssize_t write_filtered(void *cookie, const char *bytes, size_t length) {
    OutputFilter *filter = cookie;
    Text out = {0};
    for (size_t i = 0; i < length; i++) {
        take(filter, (unsigned char)bytes[i], &out);
    }
    size_t done = 0;
    while (done < out.length) {
        ssize_t written = write(filter->descriptor, out.data + done, out.length - done);
        if (written < 0 && errno != EINTR) {
            break;
        }
        done += written > 0 ? (size_t)written : 0;
    }
    free(out.data);
    return done == out.length ? (ssize_t)length : 0;
}

static int close_filter(void *cookie) {
    free(cookie);
    return 0;
}

static FILE *open_filter(OutputFilter *filter, cookie_close_function_t *on_close) {
    FILE *stream = fopencookie(filter, "w",
                               (cookie_io_functions_t){.write = write_filtered, .close = on_close});
    if (!stream) {
        memory_exhausted(sizeof *filter);
    }
    bool by_line = filter->descriptor == STDERR_FILENO || isatty(filter->descriptor);
    setvbuf(stream, NULL, by_line ? _IOLBF : _IOFBF, 0);
    return stream;
}

FILE *safe_output_open(int descriptor) {
    OutputFilter *filter = memory_new(1, sizeof *filter);
    filter->descriptor = descriptor;
    return open_filter(filter, close_filter);
}

/* These are never closed, so their filters are not allocated. */
void safe_output_start(void) {
    static OutputFilter output = {.descriptor = STDOUT_FILENO};
    static OutputFilter errors = {.descriptor = STDERR_FILENO};
    stdout = open_filter(&output, NULL);
    stderr = open_filter(&errors, NULL);
}
