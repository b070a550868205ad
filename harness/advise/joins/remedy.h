/* The ways in which a database can be made to run a join otherwise, and the choice among them. */
#pragma once

#include "harness/advise/joins/join_case.h"
#include "harness/results/storage.h"

/* The simplest first. */
typedef enum {
    TACTIC_NONE,
    TACTIC_BROADCAST, /* `side` goes to every node */
    TACTIC_REPLICATE, /* it is stored there */
    TACTIC_SKEW_HINT, /* hot rows go round robin, and their partners to every node */
    TACTIC_FILTER,    /* `side` is cut down to the other's keys before it moves */
    TACTIC_LONE_ROWS, /* `side` is broadcast, and a key filter finds its unmatched rows */
    TACTIC_SPLIT,     /* hot rows are joined apart, where they lie */
    TACTIC_SALT, /* the hot rows of `side` get a salt, and each partner a copy for every salt */
    TACTICS,
} Tactic;

extern const char *const tactic_names[TACTICS];

typedef struct {
    Tactic tactic;
    Side side;
    /* By the join's values: whether this side's rows are spread, and the other's copied. */
    bool spreads[SIDES][MOST_SPELLED];
    bool spreads_nulls[SIDES];
    Outlook outlook;
} Remedy;

/* A bit for each tactic. */
typedef unsigned Tactics;
static const Tactics ALL_TACTICS = (1U << TACTICS) - 1;

/* The simplest of those that the database has and that gain on `before`, unless another is far
 * better. TACTIC_NONE if none gains. */
Remedy remedy_choose(const JoinCase *join, Outlook before, Tactics tactics);

size_t remedy_value_count(const Remedy *remedy, Side side);

/* What it does, as a sentence without its full stop; and what that costs. */
const char *remedy_in_words(const JoinCase *join, const Remedy *remedy);
const char *remedy_cost(const JoinCase *join, const Remedy *remedy);
