/* A model knows neither the values of most keys, nor which of them a plan has named, nor the ids of
 * rows. It refuses a plan whose work depends on that. */
#include "mpi/predict/modelled/routing.h"

#include "kernels/base/bits.h"
#include "kernels/base/memory.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

/* The error that is accepted, as a fraction of a node's even share, and a few rows besides. */
static const double MOST_ERROR = 0.02, FEW_ROWS = 10;

/* Our own hash deals keys at random, and a table knows how its own function deals them. */
static bool knows_placement(const Table tables[SIDES], const Plan *plan) {
    const PlacementFunction *function = plan->placement.function;
    return function == &placement_hash ||
           function == tables[LEFT].distribution.placement.function ||
           function == tables[RIGHT].distribution.placement.function;
}

/* The mean rows of a key in the heaviest class. */
static double rows_of_unknown_key(const ModelledTable *model) {
    double most = 0;
    for (const KeyClass *class = model->classes; class < model->classes + model->class_count;
         class ++) {
        most = fmax(most, (double)class->rows[model->side] / (double)class->keys);
    }
    return most;
}

/* A hot key without an entry is in a class, which is routed as if it had no hot keys. This bounds
 * what the grids of all such keys would give to one node: each side's rows, and then pairs. */
static void bound_unrouted_rows(const Table tables[SIDES], const Plan *plan,
                                double rows[SIDES + 1]) {
    uint64_t *has_entry = memory_new(bits_words(plan_hot_count(plan)), sizeof *has_entry);
    double usual[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        const ModelledTable *model = modelled_table_of(&tables[side]);
        usual[side] = rows_of_unknown_key(model);
        for (size_t i = 0; i < model->count; i++) {
            const HotKey *hot = plan_hot_key(plan, model->items[i].key);
            if (hot) {
                bits_add(has_entry, (size_t)(hot - plan->hot_keys));
            }
        }
    }
    assert(plan->hot_keys);
    for (size_t i = 0; i < plan_hot_count(plan); i++) {
        const HotKey *hot = &plan->hot_keys[i];
        if (!bits_has(has_entry, i)) {
            double left = fmax(usual[LEFT], hot->rows[LEFT]) / hot->lines[LEFT];
            double right = fmax(usual[RIGHT], hot->rows[RIGHT]) / hot->lines[RIGHT];
            rows[LEFT] += left;
            rows[RIGHT] += right;
            rows[SIDES] += left * right;
        }
    }
    free(has_entry);
}

/* A row's id picks its line of a grid. If a key has fewer rows than lines on the other side, this
 * side's rows make pairs only on some of them. Returns the most pairs that one such row decides. */
static double most_pairs_by_chance(const Table *table, const Plan *plan) {
    const ModelledTable *model = modelled_table_of(table);
    Side side = model->side, other = other_side(side);
    double most = 0;
    for (const KeyEntry *entry = model->items; entry < model->items + model->count; entry++) {
        const HotKey *hot = plan_hot_key(plan, entry->key);
        if (hot && !hot->stays[other] && entry->partners > 0 &&
            entry->partners < min_u64(hot->lines[other], entry->rows)) {
            most = fmax(most, (double)entry->rows / hot->lines[side]);
        }
    }
    return most;
}

const char *modelled_objection(const Table tables[SIDES], const Plan *plan) {
    if (!knows_placement(tables, plan)) {
        return "it places keys by a function of its own";
    }
    const ModelledTable *left = modelled_table_of(&tables[LEFT]);
    if (!plan_hot_key_count(plan)) {
        return NULL;
    }
    double all[] = {(double)tables[LEFT].total_rows, (double)tables[RIGHT].total_rows, 0};
    all[SIDES] = all[LEFT] + all[RIGHT] + modelled_table_pairs(left);
    if (fmax(most_pairs_by_chance(&tables[LEFT], plan),
             most_pairs_by_chance(&tables[RIGHT], plan)) >
        MOST_ERROR * all[SIDES] / plan->nodes + FEW_ROWS) {
        return "a hot key's grid has more lines than the key has rows to put on them";
    }
    double unrouted[SIDES + 1] = {0};
    if (left->class_count) {
        bound_unrouted_rows(tables, plan, unrouted);
    }
    for (size_t i = 0; i <= SIDES; i++) {
        if (unrouted[i] > MOST_ERROR * all[i] / plan->nodes + FEW_ROWS) {
            return "it names too many keys that are too rare for the model to know";
        }
    }
    return NULL;
}
