/* Says how the circumstances of two launches differ. */
#include "harness/results/context.h"

#include "kernels/base/numbers.h"
#include "kernels/base/text.h"

#include <inttypes.h>
#include <stdlib.h>

typedef enum { OF_SETTING = 1, OF_COMMIT = 2, INCIDENTAL = 4 } Role;

typedef struct {
    Role role;
    const char *label;
    char *value;      /* NULL if the launch did not record it */
    const char *unit; /* optional: follows the value where it stands without the label */
    bool is_variable; /* its value means nothing without its label */
} Fact;

/* Every launch has the same ones, in the same order. */
typedef LIST(Fact) Facts;

static char *describe_caches(const Context *context) {
    Text text = {0};
    for (size_t i = 0; i < context->caches.count; i++) {
        const CacheRecord *cache = &context->caches.items[i];
        text_printf(&text, "%sL%" PRIu64 " %s %" PRIu64 " KiB for %" PRIu64, i ? ", " : "",
                    cache->level, cache->type, cache->size / 1024, cache->num_sharing);
    }
    return text.data;
}

static char *describe_topology(const TopologyRecord *topology) {
    return memory_printf("%" PRIu64 " package(s), %" PRIu64 " NUMA node(s), %" PRIu64
                         " core(s), %" PRIu64 " processor(s)",
                         topology->packages, topology->numa_nodes, topology->cores,
                         topology->processors);
}

/* Each model once, in the alphabet's order, so that the order of the hosts does not matter. */
static char *describe_cpus(const Context *context) {
    Text text = {0};
    for (const HostRecord *last = NULL, *next = NULL;; last = next, next = NULL) {
        for (size_t i = 0; i < context->hosts.count; i++) {
            const HostRecord *host = &context->hosts.items[i];
            if ((!last || strcmp(host->cpu, last->cpu) > 0) &&
                (!next || strcmp(host->cpu, next->cpu) < 0)) {
                next = host;
            }
        }
        if (!next) {
            return text.data;
        }
        text_printf(&text, "%s%s", last ? " and " : "", next->cpu);
    }
}

static void add_variables(Facts *facts, const Context *context, const char *const *names,
                          Role role) {
    for (; *names; names++) {
        const char *value = context_variable(context, *names);
        LIST_ADD(facts,
                 (Fact){role, *names, text_copy(value ? value : "unset"), .is_variable = true});
    }
}

static Facts facts_of(const Context *context) {
    const HostRecord *host = &context->hosts.items[0];
    const char *emulated = context->emulated_cluster;
    const Fact fixed[] = {
        {OF_SETTING, "The rank count", memory_printf("%" PRIu64, context->ranks),
         .unit = " rank(s)"},
        {OF_SETTING, "Hardware: the emulated cluster",
         .value = text_copy(emulated ? emulated : "no emulation")},
        {OF_SETTING, "Hardware: the CPU count",
         context->num_cpus ? memory_printf("%" PRIu64, context->num_cpus) : NULL,
         .unit = " CPU(s)"},
        {OF_SETTING, "Hardware: the cache", .value = describe_caches(context)},
        {OF_SETTING, "MPI", .value = text_copy(context->build.mpi)},
        {OF_SETTING, "The compiler", .value = text_copy(context->build.compiler)},
        {OF_SETTING, "The build's flags", .value = text_copy(context->build.flags)},
        {OF_COMMIT, "The commit", .value = text_copy(context->build.commit)},
        {OF_SETTING, "Hardware: the host count", memory_printf("%zu", context->hosts.count),
         .unit = " host(s)"},
        {INCIDENTAL, "The host", .value = text_copy(host->host)},
        {OF_SETTING, "Hardware: the CPU", .value = describe_cpus(context)},
        {OF_SETTING, "Hardware: the topology", .value = describe_topology(&host->topology)},
        {INCIDENTAL, "The kernel", .value = text_copy(host->kernel)},
        {INCIDENTAL, "The huge page setting", .value = text_copy(host->huge_pages)},
    };
    Facts facts = {0};
    for (size_t i = 0; i < LENGTH(fixed); i++) {
        LIST_ADD(&facts, fixed[i]);
    }
    add_variables(&facts, context, fabric_variables, OF_SETTING);
    add_variables(&facts, context, launch_variables, INCIDENTAL);
    return facts;
}

static void facts_free(Facts *facts) {
    for (size_t i = 0; i < facts->count; i++) {
        free(facts->items[i].value);
    }
    free(facts->items);
}

static bool differ(const Facts *a, const Facts *b, size_t fact, unsigned roles) {
    const char *values[] = {a->items[fact].value, b->items[fact].value};
    return (a->items[fact].role & roles) && values[0] && values[1] &&
           strcmp(values[0], values[1]) != 0;
}

static void add_sentences(Strings *sentences, const Context *old, const Context *new,
                          unsigned roles) {
    Facts before = facts_of(old);
    Facts after = facts_of(new);
    for (size_t i = 0; i < before.count; i++) {
        if (differ(&before, &after, i, roles)) {
            LIST_ADD(sentences, memory_printf("%s differs: %s -> %s", before.items[i].label,
                                              before.items[i].value, after.items[i].value));
        }
    }
    facts_free(&before);
    facts_free(&after);
}

Strings context_differences(const Context *old, const Context *new) {
    Strings sentences = {0};
    add_sentences(&sentences, old, new, OF_SETTING | OF_COMMIT | INCIDENTAL);
    return sentences;
}

void context_add_incidents(Strings *sentences, const Context *old, const Context *new) {
    add_sentences(sentences, old, new, INCIDENTAL);
}

bool context_same_setting(const Context *a, const Context *b) {
    Strings sentences = {0};
    add_sentences(&sentences, a, b, OF_SETTING);
    bool is_same = sentences.count == 0;
    strings_free(&sentences);
    return is_same;
}

char *context_setting_label(const Context *context, const Context *const *others, size_t count) {
    Facts own = facts_of(context);
    bool *is_telling = memory_new(own.count, sizeof *is_telling);
    for (size_t other = 0; other < count; other++) {
        Facts theirs = facts_of(others[other]);
        for (size_t i = 0; i < own.count; i++) {
            is_telling[i] |= differ(&own, &theirs, i, OF_SETTING);
        }
        facts_free(&theirs);
    }
    Text label = {0};
    text_add(&label, "", 0);
    for (size_t i = 0; i < own.count; i++) {
        if (is_telling[i]) {
            const Fact *fact = &own.items[i];
            text_printf(&label, "%s%s%s%s%s", label.length ? ", " : "",
                        fact->is_variable ? fact->label : "", fact->is_variable ? " " : "",
                        fact->value, fact->unit ? fact->unit : "");
        }
    }
    free(is_telling);
    facts_free(&own);
    return label.data;
}
