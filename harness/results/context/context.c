#include "harness/results/context.h"

#include "build_info.h"
#include "harness/host/system_file.h"
#include "kernels/base/text.h"
#include "mpi/comm/launcher.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

// clang-format off
const Schema build_schema = {STRUCT_OF(BuildRecord,
    {FIELD(BuildRecord, version)},
    {FIELD(BuildRecord, commit)},
    {FIELD(BuildRecord, compiler)},
    {FIELD(BuildRecord, flags)},
    {FIELD(BuildRecord, mpi)})};

static const Schema TOPOLOGY = {STRUCT_OF(TopologyRecord,
    {FIELD(TopologyRecord, packages)},
    {FIELD(TopologyRecord, numa_nodes)},
    {FIELD(TopologyRecord, cores)},
    {FIELD(TopologyRecord, processors)})};

static const Schema BINDING = {STRUCT_OF(BindingRecord,
    {FIELD(BindingRecord, rank)},
    {FIELD(BindingRecord, allowed_cpus)})};

static const Schema HOST = {STRUCT_OF(HostRecord,
    {FIELD(HostRecord, host)},
    {FIELD(HostRecord, cpu)},
    {FIELD_AS(HostRecord, topology, &TOPOLOGY)},
    {FIELD(HostRecord, kernel)},
    {FIELD(HostRecord, huge_pages)},
    {FIELD_AS(HostRecord, ranks, LIST_OF(&BINDING))})};

static const Schema CACHE = {STRUCT_OF(CacheRecord,
    {FIELD(CacheRecord, type)},
    {FIELD(CacheRecord, level)},
    {FIELD(CacheRecord, size)},
    {FIELD(CacheRecord, num_sharing)})};

static const Schema VARIABLE = {STRUCT_OF(VariableRecord,
    {FIELD(VariableRecord, name)},
    {FIELD(VariableRecord, value)})};

static const char *damage_in(const void *context) {
    return ((const Context *)context)->hosts.count ? NULL : "hosts";
}

const Schema context_schema = {.fault = damage_in, STRUCT_OF(Context,
    {FLATTENED(Context, build, &build_schema)},
    {FIELD(Context, date)},
    {FIELD(Context, command)},
    {FIELD(Context, ranks)},
    {FIELD_AS(Context, hosts, LIST_OF(&HOST))},
    {FIELD_AS(Context, emulated_cluster, &schema_text_or_false)},
    {FIELD_AS(Context, environment, MAP_OF(&VARIABLE)), ADDED},
    {FIELD(Context, suite), OPTIONAL},
    {FIELD(Context, num_cpus), OPTIONAL},
    {FIELD_AS(Context, caches, LIST_OF(&CACHE)), OPTIONAL})};
// clang-format on

static struct {
    int count;
    char *words[256];
    Variables environment;
} command;

void context_remember_command(int argc, char **argv) {
    command.environment = context_read_variables();
    /* A copy, because getopt reorders argv. */
    for (; command.count < argc && (size_t)command.count < sizeof command.words / sizeof(char *);
         command.count++) {
        command.words[command.count] = argv[command.count];
    }
}

BuildRecord context_of_build(void) {
    return (BuildRecord){text_copy(BUILD_VERSION), text_copy(BUILD_COMMIT),
                         text_copy(BUILD_COMPILER), text_copy(BUILD_FLAGS),
                         text_copy(launcher_library().text)};
}

double date_seconds(const char *date) {
    struct tm parts = {0};
    const char *rest = strptime(date, "%Y-%m-%d", &parts);
    if (rest && *rest) {
        rest = *rest == 'T' || *rest == ' ' ? strptime(rest + 1, "%H:%M:%S", &parts) : NULL;
    }
    double fraction = rest && *rest == '.' ? strtod(rest, (char **)&rest) : 0;
    rest = rest && *rest ? strptime(rest, "%z", &parts) : rest;
    long zone = parts.tm_gmtoff; /* timegm clears it */
    return rest && !*rest ? (double)(timegm(&parts) - zone) + fraction : NAN;
}

static TopologyRecord describe_topology(hwloc_topology_t topology) {
    return (TopologyRecord){(uint64_t)hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE),
                            (uint64_t)hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE),
                            (uint64_t)hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE),
                            (uint64_t)hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU)};
}

/* This rank's host, as if it had no other ranks. */
static HostRecord describe_host(const Pinning *pinning, int rank) {
    struct utsname system;
    uname(&system);
    char allowed[1024];
    hwloc_bitmap_list_snprintf(allowed, sizeof allowed, pinning->allowed);
    hwloc_obj_t package = hwloc_get_obj_by_type(pinning->topology, HWLOC_OBJ_PACKAGE, 0);
    const char *model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
    const char *family = package ? hwloc_obj_get_info_by_name(package, "CPUFamilyNumber") : NULL;
    const char *number = package ? hwloc_obj_get_info_by_name(package, "CPUModelNumber") : NULL;
    model = model ? model : system.machine;
    SystemLine huge_pages = system_file_line("/sys/kernel/mm/transparent_hugepage/enabled", "");
    const char *chosen = strchr(huge_pages.text, '[');
    HostRecord host = {
        .host = text_copy(system.nodename),
        .cpu = family && number ? memory_printf("%s (family %s, model %s)", model, family, number)
                                : text_copy(model),
        .kernel = text_copy(system.release),
        .huge_pages = chosen ? memory_printf("%.*s", (int)strcspn(chosen + 1, "]"), chosen + 1)
                             : text_copy("none"),
        .topology = describe_topology(pinning->topology)};
    LIST_ADD(&host.ranks, (BindingRecord){(uint64_t)rank, text_copy(allowed)});
    return host;
}

/* Folds the ranks' descriptions into one for each host, which lists its ranks' bindings. */
static void group_by_host(Context *context) {
    HostRecord *hosts = context->hosts.items;
    size_t count = 0;
    for (size_t rank = 0; rank < context->hosts.count; rank++) {
        size_t at = 0;
        while (at < count && strcmp(hosts[at].host, hosts[rank].host) != 0) {
            at++;
        }
        if (at == count) {
            hosts[count++] = hosts[rank];
        } else {
            LIST_ADD(&hosts[at].ranks, hosts[rank].ranks.items[0]);
            hosts[rank].ranks.count = 0;
            schema_free(&HOST, &hosts[rank]);
        }
    }
    context->hosts.count = count;
}

Context context_describe(const Cluster *cluster, const Pinning *pinning) {
    Context context = {0};
    HostRecord own = describe_host(pinning, cluster->rank);
    schema_gather(cluster, &HOST, &own, &context.hosts);
    if (cluster->rank > 0) {
        return context;
    }
    group_by_host(&context);
    char date[32];
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S+00:00", gmtime(&(time_t){time(NULL)}));
    context.build = context_of_build();
    context.date = text_copy(date);
    for (int i = 0; i < command.count; i++) {
        LIST_ADD(&context.command, text_copy(command.words[i]));
    }
    context.ranks = (uint64_t)cluster->size;
    context.emulated_cluster = text_copy(getenv(EMULATION_VARIABLE));
    for (size_t i = 0; i < command.environment.count; i++) {
        const VariableRecord *variable = &command.environment.items[i];
        LIST_ADD(&context.environment,
                 (VariableRecord){text_copy(variable->name), text_copy(variable->value)});
    }
    return context;
}
