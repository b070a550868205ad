/* The three ways in which a join makes its rows. join.c chooses, and has the one for real runs. */
#pragma once

#include "mpi/query/operators/join_output.h"

/* On a single node: streams the other input past a table of `built`. NULL, with that input not yet
 * opened, if such a table would be slow or would not fit. */
VectorStream *join_in_stream(JoinColumns *columns, Relation *built, Side build_side);

typedef struct {
    VectorStream stream;
    JoinColumns *columns;
    Relation *inputs[SIDES];
    Table tables[SIDES];
    JoinSpec spec;
    const Plan *plan;
    Budget budget;
} JoinOperator;

/* NULL if the run has failed. Collective. */
JoinOperator *join_plan(JoinColumns *columns, Relation *const inputs[SIDES]);

void join_record_predicted(const JoinOperator *join, uint32_t node, Work work);

/* In a prediction: records every node's work, and makes its rows. */
VectorStream *join_predict(JoinOperator *join);

/* Gives back the inputs. */
void join_close(JoinOperator *join);

/* A semi or anti join on several keys must make its pairs too, for their keys to be checked. */
static inline Semantics join_checked_semantics(const Join *join, Semantics semantics) {
    semantics.emits_pairs |= join->key_count > 1 && !semantics_emit_nothing(&semantics);
    return semantics;
}
