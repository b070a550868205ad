/* The sizes and frequent values of one join, of two files or within a query. */
#include "harness/advise/joins/joins.h"

#include "kernels/base/numbers.h"

double join_case_value_output(const JoinCase *join, const FrequentValue *value) {
    double output = join->semantics.emits_pairs * value->rows[LEFT] * value->rows[RIGHT];
    for (Side side = LEFT; side < SIDES; side++) {
        MatchReport verdict = value->rows[other_side(side)] > 0 ? REPORT_MATCHED : REPORT_UNMATCHED;
        output += join->semantics.reported_rows[side] == verdict ? value->rows[side] : 0;
    }
    return output;
}

/* As many rows are taken to have a partner as there are pairs. */
ColdKeys join_case_cold_keys(const JoinCase *join) {
    ColdKeys cold = {
        {join_input_keyed(&join->inputs[LEFT]), join_input_keyed(&join->inputs[RIGHT])},
        .pairs = join->pairs};
    for (const FrequentValue *value = join->values.items;
         value < join->values.items + join->values.count; value++) {
        cold.rows[LEFT] = fmax(cold.rows[LEFT] - value->rows[LEFT], 0);
        cold.rows[RIGHT] = fmax(cold.rows[RIGHT] - value->rows[RIGHT], 0);
        cold.pairs = fmax(cold.pairs - value->rows[LEFT] * value->rows[RIGHT], 0);
    }
    cold.output = join->semantics.emits_pairs * cold.pairs;
    for (Side side = LEFT; side < SIDES; side++) {
        double matched = fmin(cold.rows[side], cold.pairs);
        MatchReport report = join->semantics.reported_rows[side];
        cold.output += report == REPORT_MATCHED     ? matched
                       : report == REPORT_UNMATCHED ? cold.rows[side] - matched
                                                    : 0;
    }
    return cold;
}

double join_case_output(const JoinCase *join) {
    double output = join_case_cold_keys(join).output;
    for (size_t i = 0; i < join->values.count; i++) {
        output += join_case_value_output(join, &join->values.items[i]);
    }
    for (Side side = LEFT; side < SIDES; side++) {
        output += join->semantics.keeps_nulls[side] * join->inputs[side].size.nulls;
    }
    return output;
}

bool join_case_is_small(const JoinCase *join, Side side, double row_bytes) {
    enum { FEW_ROWS = 10000, FAR_LARGER = 10 };
    double rows = join->inputs[side].size.rows;
    double times = rows <= FEW_ROWS ? fmin(FAR_LARGER, join->nodes) : join->nodes;
    return side == join_case_smaller(join) && rows * row_bytes <= 64.0 * MIB &&
           rows * times <= join->inputs[other_side(side)].size.rows;
}
