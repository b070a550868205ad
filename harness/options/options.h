/* Command-line options. A command declares each option once, with its help and the variable it
 * sets; a variable keeps the value it had when its option is not given. Only a list takes two
 * different values. */
#pragma once

#include "kernels/base/parse.h"
#include "kernels/base/region.h"

typedef enum {
    OPTION_FLAG,   /* bool */
    OPTION_TEXT,   /* const char * */
    OPTION_LIST,   /* Names: the option may be repeated */
    OPTION_COUNT,  /* uint64_t within min..max; takes K M G T and Ki Mi Gi Ti, and a final B */
    OPTION_NUMBER, /* double within min..max */
    OPTION_CHOICE, /* int or an enum: an index into `choices` */
    OPTION_PLUGIN, /* no target: the file is loaded before any other option is read */
} OptionKind;

typedef struct {
    const char *name;  /* without the dashes */
    const char *value; /* what the help calls the value, such as "FILE" */
    const char *help;  /* NULL leaves the option out of the help; {} stands for `choices` */
    OptionKind kind;
    void *target;
    uint64_t min, max;
    const char *const *choices; /* ends with NULL */
} Option;

/* The headings of the help, in its order. */
typedef enum {
    TOPIC_COMMON,
    TOPIC_WORKLOAD,
    TOPIC_TABLES,
    TOPIC_DATABASE,
    TOPIC_TUNING,
    TOPIC_FILES,
    TOPICS
} OptionTopic;

enum { MAX_OPTIONS = 128, MAX_OPTION_NAME = 40 };

typedef struct {
    const char *usage;        /* opens the help */
    const char *operand_help; /* optional: follows it, with {} standing for: */
    const char *const *operand_choices;
    void (*end_help)(void); /* optional: prints what follows the options */
    Region *region;         /* owns the values of lists; only those options need it */
    Option options[MAX_OPTIONS];
    OptionTopic topics[MAX_OPTIONS];
    char names[MAX_OPTIONS][MAX_OPTION_NAME];
    const char *given[MAX_OPTIONS]; /* each option's first value, or NULL */
    size_t count;
    char **operands; /* set by options_parse: the arguments that are not options */
    int operand_count;
    bool help_wanted;
} Options;

void options_add(Options *options, OptionTopic topic, const Option *list, size_t count);

/* The same with `prefix` before each name. Unless it is empty, the options are variants of plain
 * ones, and stay out of the help. */
void options_add_prefixed(Options *options, OptionTopic topic, const char *prefix,
                          const Option *list, size_t count);

/* Reads argv[1..]. After --help it sets `help_wanted`, and prints the help if `prints`. */
Status options_parse(Options *options, int argc, char **argv, bool prints, Error *error);

/* Reads a value into the target of an option that is no list. Its name starts any message, and so
 * has its dashes. */
void options_read_value(const Option *option, const char *text, Error *error);

/* Prints one entry of the help. `value` and `choices` are optional. */
void options_print_entry(const char *name, const char *value, const char *help,
                         const char *const *choices);

/* Such a word asks for help even where a value is due, so that this is known before a command's
 * options are. As a value it is written --null=-h. */
bool options_is_help(const char *word);
