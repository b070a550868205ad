/* The ways in which a database can be made to run a join otherwise, and the choice among them. */
#pragma once

#include "harness/advise/joins/join_case.h"
#include "harness/results/storage.h"

/* The simplest first. */
typedef enum {
    REMEDY_NONE,
    REMEDY_BROADCAST, /* `side` goes to every node */
    REMEDY_REPLICATE, /* it is stored there */
    REMEDY_SKEW_HINT, /* hot rows go round robin, and their partners to every node */
    REMEDY_FILTER,    /* `side` is cut down to the other's keys before it moves */
    REMEDY_LONE_ROWS, /* `side` is broadcast, and a key filter finds its unmatched rows */
    REMEDY_SPLIT,     /* hot rows are joined apart, where they lie */
    REMEDY_SALT, /* the hot rows of `side` get a salt, and each partner a copy for every salt */
    REMEDY_KINDS,
} RemedyKind;

extern const char *const remedy_names[REMEDY_KINDS];

typedef struct {
    RemedyKind kind;
    Side side;
    /* By the join's values: whether this side's rows are spread, and the other's copied. */
    bool spreads[SIDES][MAX_LISTED_VALUES];
    bool spreads_nulls[SIDES];
    CostEstimate estimate;
} Remedy;

/* A bit for each kind. */
typedef unsigned RemedyKinds;
static const RemedyKinds ALL_REMEDIES = (1U << REMEDY_KINDS) - 1;

/* Under REMEDY_NONE both sides are hashed, unless the database never does that. */
CostEstimate remedy_cost(const JoinCase *join, const Remedy *remedy);

/* The simplest of those that the database has and that gain on `before`, unless another is far
 * better. REMEDY_NONE if none gains. */
Remedy remedy_choose(const JoinCase *join, CostEstimate before, RemedyKinds kinds);

size_t remedy_value_count(const Remedy *remedy, Side side);

/* What it does, as a sentence without its full stop; and what that costs. */
const char *remedy_in_words(const JoinCase *join, const Remedy *remedy);
const char *remedy_caveat(const JoinCase *join, const Remedy *remedy);
