#include "harness/suite/sweep.h"

#include "kernels/base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LINES = 10000 };

typedef struct {
    const char *name;
    size_t line;
    int ranks, threads;
    Sweep *sweep;
    Error *error;
} SweepReader;

static void fail(const SweepReader *reader, const char *problem) {
    error_set(reader->error, STATUS_BAD_INPUT, "%s, line %zu: %s", reader->name, reader->line,
              problem);
}

/* As a shell would: blanks separate words, quotes protect blanks, and # starts a comment. */
static void add_line(const SweepReader *reader, const char *text) {
    Strings words = {0};
    for (text += strspn(text, " \t"); *text && *text != '#'; text += strspn(text, " \t")) {
        Text word = {0};
        char quote = '\0';
        for (text_add(&word, "", 0); *text && (quote || !strchr(" \t", *text)); text++) {
            bool toggles = quote ? *text == quote : *text == '"' || *text == '\'';
            quote = (char)(toggles ? quote ^ *text : quote);
            text_add(&word, text, !toggles);
        }
        if (quote) {
            fail(reader, "a quote is opened and never closed");
        }
        strings_add(&words, span_of(word.data));
        free(word.data);
    }
    Sweep *sweep = reader->sweep;
    if (words.count) {
        LIST_ADD(sweep, (SweepLine){words, reader->line});
    }
    if (sweep->count > MOST_LINES) {
        fail(reader, "the sweep passes the limit of 10,000 benchmarks");
    }
}

static Strings choices_in(const SweepReader *reader, Span braces) {
    int most = span_equals(braces, "ranks")     ? reader->ranks
               : span_equals(braces, "threads") ? reader->threads
                                                : 0;
    Text list = {0};
    for (int count = 1; count < most; count *= 2) {
        text_printf(&list, "%d,", count);
    }
    if (most) {
        text_printf(&list, "%d", most);
    } else {
        text_add(&list, braces.data, braces.length);
    }
    Strings choices = csv_split(list.data);
    free(list.data);
    return choices;
}

/* NOLINTNEXTLINE(misc-no-recursion): each call removes a pair of braces from a bounded line. */
static void expand(const SweepReader *reader, const char *text) {
    const char *open = strchr(text, '{');
    const char *close = open ? strchr(open, '}') : NULL;
    const char *comment = strstr(text, " #");
    if (!open || (comment && comment < open) || text[strspn(text, " \t")] == '#') {
        add_line(reader, text);
        return;
    }
    if (!close || close == open + 1) {
        fail(reader, "a { must be followed by choices and a }");
        return;
    }
    Strings choices = choices_in(reader, (Span){open + 1, (size_t)(close - open - 1)});
    for (size_t i = 0; i < choices.count && reader->error->status == STATUS_OK; i++) {
        Span choice = span_trimmed(span_of(choices.items[i]));
        char *chosen = memory_printf("%.*s%.*s%s", (int)(open - text), text, (int)choice.length,
                                     choice.data, close + 1);
        expand(reader, chosen);
        free(chosen);
    }
    strings_free(&choices);
}

Status sweep_read(const char *name, const char *text, int ranks, int threads, Sweep *sweep,
                  Error *error) {
    enum { LONGEST_LINE = 8192 };
    SweepReader reader = {name, 1, ranks, threads, sweep, error};
    for (; *text && error->status == STATUS_OK; reader.line++) {
        char *line = memory_printf("%.*s", (int)strcspn(text, "\r\n"), text);
        if (strlen(line) > LONGEST_LINE) {
            fail(&reader, "the line is longer than the limit of 8,192 characters");
        } else {
            expand(&reader, line);
        }
        text += strlen(line);
        text += *text == '\r';
        text += *text == '\n';
        free(line);
    }
    return error->status;
}

void sweep_free(Sweep *sweep) {
    for (size_t i = 0; i < sweep->count; i++) {
        strings_free(&sweep->items[i].words);
    }
    free(sweep->items);
    *sweep = (Sweep){0};
}
