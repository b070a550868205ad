#include "harness/options/plugins.h"

#include <dlfcn.h>
#include <stdlib.h>

static Registry registry;

const Registry *plugins_registry(void) {
    if (!registry.strategies.count) {
        registry_open(&registry);
    }
    return &registry;
}

void plugins_add_option(Options *options) {
    options_add(options, TOPIC_COMMON,
                &(Option){"plugin", "FILE",
                          "load a shared object's strategies, exchanges and local joins;\nmay be "
                          "repeated",
                          OPTION_PLUGIN, .target = NULL},
                1);
}

/* Without a slash, dlopen would search the system's folders and not this one. */
static void *open_file(const char *path, int mode, Error *error) {
    char *file = memory_printf("%s%s", strchr(path, '/') ? "" : "./", path);
    void *library = dlopen(file, mode);
    free(file);
    if (!library) {
        error_set(error, STATUS_BAD_INPUT, "cannot load the plug-in %s: %s", path, dlerror());
    }
    return library;
}

/* Binding is lazy here, since another version's plug-in may call functions that this one lacks. */
static Status check_version(const char *path, Error *error) {
    void *library = open_file(path, RTLD_LAZY, error);
    if (!library) {
        return error->status;
    }
    const char *version = dlsym(library, "skewbench_plugin_version");
    if (!version || !dlsym(library, "skewbench_plugin")) {
        error_set(error, STATUS_BAD_INPUT, "%s is no plug-in: it lacks SKEWBENCH_PLUGIN", path);
    } else if (strcmp(version, SKEWBENCH_VERSION) != 0) {
        error_set(error, STATUS_BAD_INPUT,
                  "%s was built for skewbench %.40s; build it again for " SKEWBENCH_VERSION, path,
                  version);
    }
    dlclose(library);
    return error->status;
}

static size_t registered_count(void) {
    const Registry *all = plugins_registry();
    return all->strategies.count + all->exchanges.count + all->local_joins.count;
}

void plugins_load(const char *path, Error *error) {
    void *library =
        check_version(path, error) == STATUS_OK ? open_file(path, RTLD_NOW, error) : NULL;
    if (!library) {
        return;
    }
    size_t before = registered_count();
    void (*enter)(Registry * registry) = (void (*)(Registry *))dlsym(library, "skewbench_plugin");
    enter(&registry);
    if (registry.error.status != STATUS_OK || registered_count() == before) {
        error_set(error, STATUS_BAD_INPUT, "%s: %s", path,
                  registry.error.status ? registry.error.message : "it registers nothing");
    }
}
