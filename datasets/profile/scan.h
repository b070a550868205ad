/* One pass over a table that profiles many keys at once. */
#pragma once

#include "datasets/keys/reading.h"
#include "datasets/profile/combine.h"
#include "datasets/profile/key_profile.h"
#include "datasets/profile/periods.h"
#include "datasets/profile/placing.h"

#define NO_COLUMN SIZE_MAX

typedef struct {
    size_t column;
    const char *value;
} Predicate;

/* Columns are indexes into the file's. */
typedef struct {
    Layout layout;
    size_t memory; /* for all keys' counts together */
    size_t count_column, node_column, period_column;
    KeyProfile *keys;
    size_t key_count;
    const KeyReading *readings; /* per column */

    /* A query whose rows to count in `periods`; the key is the one that the table is stored by. */
    const Predicate *predicates;
    size_t predicate_count;
    const KeyProfile *stored_by;

    /* These are filled; the last two may be NULL. */
    ColumnType *types; /* per column */
    ProfilePlacing *placing;
    Periods *periods; /* without a period column, a single one */
    RowSample *sample;
} ProfileScan;

/* Starts, fills and finishes the keys. */
Status scan_table(TableFile *file, const ProfileScan *scan, Error *error);

/* Whether the predicates fix every column of the key, so that one partition holds their rows. */
bool scan_prunes_partitions(const ProfileScan *scan);

const Predicate *scan_predicate_on(const ProfileScan *scan, size_t column);
