#include "harness/options/options.h"

#include "harness/options/plugins.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* getopt_long returns this plus an option's index, clear of the characters it returns itself. */
enum { FIRST_OPTION_CODE = 256 };

void options_add_prefixed(Options *options, OptionTopic topic, const char *prefix,
                          const Option *list, size_t count) {
    assert(options->count + count <= MAX_OPTIONS);
    for (size_t i = 0; i < count; i++) {
        char *name = options->names[options->count];
        snprintf(name, MAX_OPTION_NAME, "--%s%s", prefix, list[i].name);
        options->topics[options->count] = topic;
        Option *option = &options->options[options->count++];
        *option = list[i];
        option->name = name;
        option->help = *prefix ? NULL : option->help;
    }
}

void options_add(Options *options, OptionTopic topic, const Option *list, size_t count) {
    options_add_prefixed(options, topic, "", list, count);
}

static void read_count(const Option *option, const char *text, Error *error) {
    char *suffix = NULL;
    errno = 0;
    uint64_t count = strtoull(text, &suffix, 10);
    uint64_t scale = parse_suffix(suffix);
    if (!isdigit((unsigned char)*text) || !scale) {
        error_set(error, STATUS_BAD_INPUT,
                  "%s takes a whole number such as 8, 500K or 16Mi, not '%s'", option->name, text);
    } else if (errno || __builtin_mul_overflow(count, scale, &count) || count < option->min ||
               count > option->max) {
        error_set(error, STATUS_BAD_INPUT, "%s must be from %" PRIu64 " to %" PRIu64 ", not %s",
                  option->name, option->min, option->max, text);
    }
    *(uint64_t *)option->target = count;
}

static void read_number(const Option *option, const char *text, Error *error) {
    char *end = NULL;
    double number = strtod(text, &end);
    if (end == text || *end || !(number >= (double)option->min && number <= (double)option->max)) {
        error_set(error, STATUS_BAD_INPUT,
                  "%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'", option->name,
                  option->min, option->max, text);
    }
    *(double *)option->target = number;
}

void options_read_value(const Option *option, const char *text, Error *error) {
    switch (option->kind) {
    case OPTION_FLAG:
        *(bool *)option->target = true;
        break;
    case OPTION_TEXT:
        *(const char **)option->target = text;
        break;
    case OPTION_COUNT:
        read_count(option, text, error);
        break;
    case OPTION_NUMBER:
        read_number(option, text, error);
        break;
    default:
        assert(option->kind == OPTION_CHOICE);
        *(int *)option->target = parse_choice(option->name, text, option->choices, error);
        break;
    }
}

/* Which of two values was meant cannot be known, and the wrong guess may cost a file. */
static void read_again(const Option *option, const char *earlier, const char *text, Error *error) {
    union {
        uint64_t count;
        double number;
        int choice;
        const char *text;
    } value = {0};
    Option again = *option;
    again.target = &value;
    options_read_value(&again, text, error);
    bool same = option->kind == OPTION_TEXT     ? strcmp(earlier, text) == 0
                : option->kind == OPTION_COUNT  ? value.count == *(uint64_t *)option->target
                : option->kind == OPTION_NUMBER ? value.number == *(double *)option->target
                                                : value.choice == *(int *)option->target;
    if (!same) {
        error_set(error, STATUS_BAD_INPUT, "%s is given twice, as '%s' and as '%s'; give it once",
                  option->name, earlier, text);
    }
}

static void read_option(Options *options, size_t index, const char *text, Error *error) {
    const Option *option = &options->options[index];
    if (option->kind == OPTION_PLUGIN) {
        return;
    }
    if (option->kind == OPTION_LIST) {
        LIST_ADD_IN(options->region, (Names *)option->target, text);
    } else if (options->given[index]) {
        read_again(option, options->given[index], text, error);
    } else {
        options_read_value(option, text, error);
        options->given[index] = text;
    }
}

static Text with_choices(const char *help, const char *const *choices) {
    Text text = {0};
    const char *mark = choices ? strstr(help, "{}") : NULL;
    text_add(&text, help, mark ? (size_t)(mark - help) : strlen(help));
    for (size_t i = 0; mark && choices[i]; i++) {
        text_printf(&text, "%s%s%s", choices[i], choices[i + 1] ? ", " : "",
                    choices[i + 1] ? "" : mark + 2);
    }
    return text;
}

/* Goes on from column `used`, with the text's lines starting at `indent`. */
static void print_paragraph(const char *help, const char *const *choices, int used, int indent) {
    enum { WIDTH = 100 };
    Text text = with_choices(help, choices);
    for (const char *line = text.data; *line; line += strspn(line, " \n"), used = 0) {
        size_t length = strcspn(line, "\n");
        int start = used < indent || !used ? indent : used + 1;
        const char *blank = length > (size_t)(WIDTH - start)
                                ? memrchr(line, ' ', (size_t)(WIDTH - start) + 1)
                                : NULL;
        length = blank ? (size_t)(blank - line) : length;
        printf("%*s%.*s\n", start - used, "", (int)length, line);
        line += length;
    }
    free(text.data);
}

void options_print_entry(const char *name, const char *value, const char *help,
                         const char *const *choices) {
    enum { HELP_COLUMN = 26 };
    print_paragraph(help, choices, printf("  %s %s", name, value ? value : ""), HELP_COLUMN);
}

static void print_topic(const Options *options, OptionTopic topic) {
    static const char *const HEADINGS[TOPICS] = {
        [TOPIC_COMMON] = "Options",         [TOPIC_WORKLOAD] = "Generated tables",
        [TOPIC_TABLES] = "Your own tables", [TOPIC_DATABASE] = "Your database",
        [TOPIC_TUNING] = "Tuning",          [TOPIC_FILES] = "File options",
    };
    bool has_heading = false;
    for (size_t i = 0; i < options->count; i++) {
        const Option *option = &options->options[i];
        if (option->help && options->topics[i] == topic) {
            printf(has_heading ? "%.0s" : "\n%s:\n", HEADINGS[topic]);
            has_heading = true;
            options_print_entry(option->name, option->value, option->help, option->choices);
        }
    }
}

static void print_help(const Options *options) {
    printf("%s", options->usage);
    if (options->operand_help) {
        print_paragraph(options->operand_help, options->operand_choices, 0, 0);
    }
    for (OptionTopic topic = 0; topic < TOPICS; topic++) {
        print_topic(options, topic);
    }
    if (options->end_help) {
        options->end_help();
    }
}

static void report_misuse(const Options *options, int code, char **argv, Error *error) {
    if (optopt >= FIRST_OPTION_CODE) {
        error_set(error, STATUS_BAD_INPUT, "%s %s", options->names[optopt - FIRST_OPTION_CODE],
                  code == ':' ? "needs a value" : "takes no value");
        return;
    }
    if (optopt == 'n') {
        error_set(
            error, STATUS_BAD_INPUT,
            "the rank count goes to the launcher: ./run.sh -n 4 %s, or mpirun -n 4 skewbench %s",
            argv[0], argv[0]);
    }
    char short_option[] = {'-', (char)optopt, '\0'};
    error_set(error, STATUS_BAD_INPUT, "unknown option '%s'; 'skewbench %s --help' lists them",
              optopt ? short_option : argv[optind - 1], argv[0]);
}

bool options_is_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

/* A plug-in adds to the choices of other options. With the "-", getopt leaves argv as it is. */
static void load_plugins(const Options *options, const struct option *known, int argc, char **argv,
                         Error *error) {
    optind = 0;
    for (int code; error->status == STATUS_OK &&
                   (code = getopt_long(argc, argv, "-:h", known, NULL)) != -1;) {
        if (code >= FIRST_OPTION_CODE &&
            options->options[code - FIRST_OPTION_CODE].kind == OPTION_PLUGIN &&
            !options_is_help(optarg)) {
            plugins_load(optarg, error);
        }
    }
}

Status options_parse(Options *options, int argc, char **argv, bool prints, Error *error) {
    struct option known[MAX_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
    for (size_t i = 0; i < options->count; i++) {
        int argument = options->options[i].kind == OPTION_FLAG ? no_argument : required_argument;
        known[i + 1] =
            (struct option){options->names[i] + 2, argument, NULL, FIRST_OPTION_CODE + (int)i};
    }
    load_plugins(options, known, argc, argv, error);
    optind = 0; /* makes getopt start afresh, as a suite parses many command lines */
    int code = 0;
    while (error->status == STATUS_OK &&
           (code = getopt_long(argc, argv, ":h", known, NULL)) != -1) {
        if (code == 'h' ||
            (code >= FIRST_OPTION_CODE && optarg == argv[optind - 1] && options_is_help(optarg))) {
            options->help_wanted = true;
        } else if (code >= FIRST_OPTION_CODE) {
            read_option(options, (size_t)(code - FIRST_OPTION_CODE), optarg, error);
        } else {
            report_misuse(options, code, argv, error);
        }
    }
    options->operands = argv + optind;
    options->operand_count = argc - optind;
    if (options->help_wanted && prints && error->status == STATUS_OK) {
        print_help(options);
    }
    return error->status;
}
