/* The steps by which load.c turns two spooled files into tables. For this folder alone. */
#pragma once

#include "datasets/load/spool.h"

/* matching.c: decides how the keys of two spooled tables compare. The strict reading stands unless
 * a looser one would match more rows. A certain one is then taken, and a doubtful one is the user's
 * to choose.
 */

/* Sets the dataset's shape, and whether it has NULL keys. Collective. */
Status matching_choose(const Cluster *cluster, const FileSide files[SIDES], const LoadRules *rules,
                       const Spool spools[SIDES], Dataset *dataset, Error *error);

/* extra_match.c: finds out whether a looser reading of two spooled tables' keys would match more
 * rows. */

/* A left and a right key that only the looser reading takes for equal, as written. */
typedef struct {
    bool found;
    DisplayText keys[SIDES];
} ExtraMatch;

/* With `needs_loss`, a value counts only if the stricter reading matches none of its spellings.
 * Collective. */
ExtraMatch extra_match_find(const Cluster *cluster, const Spool spools[SIDES],
                            const KeyShape *stricter, const KeyShape *looser, bool needs_loss);

/* placing.c: decides how a join's rows find their nodes, once both files have been read: by which
 * types the database hashes them, and what their node columns mean. */

/* How one table's rows find the node that stores them. */
typedef struct {
    Storage storage;
    const NodeLabels *labels; /* if it has a node column */
    /* With STORED_BY_COLUMN and no labels: the values that are hashed, among the spooled ones. */
    size_t first, count;
    KeyReading readings[MAX_KEY_PARTS];
    StoredColumn columns[MAX_KEY_PARTS];
} TableStorage;

typedef struct {
    TableStorage tables[SIDES];
    NodeLabels labels;
} JoinStorage;

/* Also completes the dataset's shape and placement, and names its nodes. Free the labels even after
 * an error. Collective. */
Status placing_choose(const Cluster *cluster, const FileSide files[SIDES], const LoadRules *rules,
                      const Spool spools[SIDES], Dataset *dataset, JoinStorage *placing,
                      Error *error);

/* encode.c: turns a spooled file into a stored table. */

/* The memory that a stored row takes, on average. */
double encode_row_bytes(const SpoolFacts *facts, const KeyShape *shape);

/* Fills dataset->tables[side] by dataset->shape, and empties the spool as it goes. With
 * `weighs`, each line of a histogram becomes one weighted row. `held` is the bytes that a rank
 * needs for the tables so far, and grows by this one's. Collective. */
Status encode_table(const Cluster *cluster, const LoadRules *rules, const TableStorage *placing,
                    bool weighs, Spool *spool, Side side, Dataset *dataset, uint64_t *held,
                    Error *error);
