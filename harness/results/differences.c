#include "harness/results/differences.h"

#include "kernels/base/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum { FACTS = 14 };

typedef struct {
    struct {
        const char *label;
        char *value; /* NULL if the launch did not record it */
    } of[FACTS];
} Facts;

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

static Facts facts_of(const Context *context) {
    const HostRecord *host = &context->hosts.items[0];
    return (Facts){{
        {"The rank count", memory_printf("%" PRIu64, context->ranks)},
        {"Hardware: the emulated cluster",
         text_copy(context->emulated_cluster ? context->emulated_cluster : "none")},
        {"Hardware: the CPU count",
         context->num_cpus ? memory_printf("%" PRIu64, context->num_cpus) : NULL},
        {"Hardware: the cache", describe_caches(context)},
        {"MPI", text_copy(context->build.mpi)},
        {"The compiler", text_copy(context->build.compiler)},
        {"The build's flags", text_copy(context->build.flags)},
        {"The commit", text_copy(context->build.commit)},
        {"Hardware: the host count", memory_printf("%zu", context->hosts.count)},
        {"The host", text_copy(host->host)},
        {"Hardware: the CPU", text_copy(host->cpu)},
        {"Hardware: the topology", describe_topology(&host->topology)},
        {"The kernel", text_copy(host->kernel)},
        {"The huge page setting", text_copy(host->huge_pages)},
    }};
}

Texts context_differences(const Context *old, const Context *new) {
    Texts sentences = {0};
    Facts before = facts_of(old);
    Facts after = facts_of(new);
    for (size_t i = 0; i < FACTS; i++) {
        char *values[] = {before.of[i].value, after.of[i].value};
        if (values[0] && values[1] && strcmp(values[0], values[1]) != 0) {
            LIST_ADD(&sentences, memory_printf("%s differs: %s -> %s", before.of[i].label,
                                               values[0], values[1]));
        }
        free(values[0]);
        free(values[1]);
    }
    return sentences;
}
