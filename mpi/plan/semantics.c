#include "mpi/plan/semantics.h"

const char *const join_type_names[JOIN_TYPES + 1] = {"inner", "left", "right",  "full",
                                                     "semi",  "anti", "not-in", NULL};

Semantics semantics_of(JoinType type, const TableFacts *right) {
    static const Semantics by_type[JOIN_TYPES] = {
        [JOIN_INNER] = {true, {REPORT_NONE, REPORT_NONE}, {false, false}},
        [JOIN_LEFT] = {true, {REPORT_UNMATCHED, REPORT_NONE}, {true, false}},
        [JOIN_RIGHT] = {true, {REPORT_NONE, REPORT_UNMATCHED}, {false, true}},
        [JOIN_FULL] = {true, {REPORT_UNMATCHED, REPORT_UNMATCHED}, {true, true}},
        [JOIN_SEMI] = {false, {REPORT_MATCHED, REPORT_NONE}, {false, false}},
        [JOIN_ANTI] = {false, {REPORT_UNMATCHED, REPORT_NONE}, {true, false}},
    };
    if (type != JOIN_NOT_IN) {
        return by_type[type];
    }
    /* A comparison with NULL is unknown, and NOT IN needs every comparison to be false. */
    Semantics semantics = {0};
    if (right->null_rows == 0) {
        semantics.reported_rows[LEFT] = REPORT_UNMATCHED;
        semantics.keeps_nulls[LEFT] = right->keyed_rows == 0;
    }
    return semantics;
}

bool semantics_emit_nothing(const Semantics *semantics) {
    return !semantics->emits_pairs && semantics->reported_rows[LEFT] == REPORT_NONE;
}
