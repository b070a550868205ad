/* --plugin, and the registry that it adds to. A shared object is loaded for the whole process, so
 * the program has one registry. */
#pragma once

#include "harness/options/options.h"
#include "mpi/plan/registry.h"

const Registry *plugins_registry(void);

/* For a command's own options, and not for the lines of a suite. Loading may fail on some ranks
 * alone, so they must agree on the error after options_parse. */
void plugins_add_option(Options *options);

void plugins_load(const char *path, Error *error);
