/* The hints, rewrites and storage changes that can speed up a join, and the choice among them. */
#pragma once

#include "harness/advise/joins/join_case.h"
#include "harness/results/storage.h"

/* In order of simplicity, which breaks near ties. */
typedef enum {
    REMEDY_NONE,
    REMEDY_BROADCAST, /* `side` goes to every node */
    REMEDY_REPLICATE, /* it is stored there */
    REMEDY_SKEW_HINT, /* hot rows go round robin, and their partners to every node */
    REMEDY_FILTER,    /* `side` is cut down to the other's keys before it moves */
    REMEDY_UNMATCHED, /* `side` is broadcast, and a key filter finds its unmatched rows */
    REMEDY_SPLIT,     /* hot rows are joined apart, where they lie */
    REMEDY_SALT, /* the hot rows of `side` get a salt, and each partner a copy for every salt */
    REMEDY_KINDS,
} RemedyKind;

extern const char *const remedy_names[REMEDY_KINDS];

typedef struct {
    RemedyKind kind;
    Side side;
    /* For each of the join's frequent values: whether this side's rows are spread over the nodes,
     * and the other side's are broadcast. */
    bool spreads[SIDES][MAX_LISTED_VALUES];
    bool spreads_nulls[SIDES];
    CostEstimate estimate;
} Remedy;

/* A bit for each kind. */
typedef unsigned RemedyKinds;
static const RemedyKinds ALL_REMEDIES = (1U << REMEDY_KINDS) - 1;

/* Under REMEDY_NONE both sides are hashed, unless the database never does that. */
CostEstimate remedy_cost(const JoinCase *join, const Remedy *remedy);

/* Returns the simplest remedy that the database supports and that gains on `before`, unless another
 * halves the time and is far more even. Returns REMEDY_NONE if none gains. */
Remedy remedy_choose(const JoinCase *join, CostEstimate before, RemedyKinds kinds);

size_t remedy_value_count(const Remedy *remedy, Side side);

/* What the remedy does, as a sentence without its full stop, and the drawbacks to tell the user. */
const char *remedy_in_words(const JoinCase *join, const Remedy *remedy);
const char *remedy_caveat(const JoinCase *join, const Remedy *remedy);
