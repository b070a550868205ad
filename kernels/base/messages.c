#include "kernels/base/messages.h"

#include "kernels/base/heartbeat.h"
#include "kernels/base/key_index.h"
#include "kernels/base/text.h"

#include <omp.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static const double SECONDS_BETWEEN_LOG_LINES = 2;

static struct {
    bool speaks, on_terminal, line_open;
    double last_spoke;
    char stage[32];
    KeyIndex warnings; /* hashes of the texts */
} state;

void messages_start(bool speaks) {
    state.speaks = speaks;
    state.on_terminal = isatty(STDERR_FILENO);
    state.last_spoke = omp_get_wtime();
}

/* Goes past stderr, which would spell the codes out. */
static void clear_line(void) {
    dprintf(STDERR_FILENO, "\r\033[K");
}

void progress(const char *format, ...) {
    heartbeat();
    double now = omp_get_wtime();
    if (!state.speaks ||
        (!state.on_terminal && now - state.last_spoke < SECONDS_BETWEEN_LOG_LINES)) {
        return;
    }
    char text[72];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (state.on_terminal) {
        clear_line();
    }
    fprintf(stderr, "... %s%s%s", state.stage, text, state.on_terminal ? "" : "\n");
    fflush(stderr);
    state.line_open = state.on_terminal;
    state.last_spoke = now;
}

void progress_set_stage(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(state.stage, sizeof state.stage, format, arguments);
    va_end(arguments);
}

void progress_done(void) {
    if (state.line_open) {
        clear_line();
        state.line_open = false;
    }
}

void warn_once(const char *format, ...) {
    if (!state.speaks) {
        return;
    }
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    size_t known = state.warnings.count;
    if (key_index_add(&state.warnings, span_hash(span_of(text))) == known) {
        progress_done();
        fprintf(stderr, "skewbench: %s\n", text);
    }
}
