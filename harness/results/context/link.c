/* What lay between a launch's ranks. */
#include "harness/results/context.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Open MPI's `btl` lists the transports to use, or after ^ those to avoid. */
static bool avoids_shared_memory(const Context *context) {
    const char *btl = context_variable(context, "OMPI_MCA_btl");
    return context->ranks > 1 && btl && *btl &&
           (*btl == '^') == (strstr(btl, "vader") || strstr(btl, "sm"));
}

const char *link_name(const Context *context) {
    static const char BEFORE_RATE[] = " at "; /* as in "4 hosts at 1gbit" */
    const char *emulated = context->emulated_cluster;
    if (!emulated) {
        return context->hosts.count > 1 || avoids_shared_memory(context) ? "network"
                                                                         : "shared memory";
    }
    const char *rate = strstr(emulated, BEFORE_RATE);
    return rate ? rate + strlen(BEFORE_RATE) : emulated;
}

double link_rate(const Context *context) {
    char *unit = NULL;
    double number = strtod(link_name(context), &unit);
    return strcmp(unit, "gbit") == 0 ? number : strcmp(unit, "mbit") == 0 ? number / 1000 : NAN;
}
