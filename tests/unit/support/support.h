/* What the unit tests share. */
#pragma once

#include "kernels/base/hash.h"
#include "kernels/base/numbers.h"
#include "mpi/comm/cluster.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Seeded, and the same on every rank. */
typedef struct {
    uint64_t state;
} Random;

static inline uint64_t random_next(Random *random) {
    return hash_seeded(7, random->state++);
}

static inline uint64_t random_below(Random *random, uint64_t count) {
    return random_next(random) % count;
}

static inline bool one_in(Random *random, uint64_t count) {
    return random_below(random, count) == 0;
}

/* How many random cases to try: PROPERTY_FACTOR times the usual. */
uint64_t case_count(uint64_t usual);

/* Starts MPI. Only the first rank's report is shown, so tests assert on what all ranks agree on. */
Cluster support_start_ranks(int *argc, char ***argv);

/* A new folder, and a file in it whose folders are made as needed. Free both paths. */
char *support_make_folder(void);
char *support_write_file(const char *folder, const char *name, const char *bytes, size_t length);
void support_remove_folder(char *folder);
