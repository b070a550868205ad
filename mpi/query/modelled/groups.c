#include "mpi/query/modelled/groups.h"

#include "kernels/base/memory.h"
#include "mpi/predict/modelled/rng.h"

#include <math.h>
#include <stdlib.h>

static ColumnSelection selection_of(const States *states, size_t set, Colocation colocation) {
    const Columns *columns = &states->aggregation->groups;
    size_t first = states->set_count > 1;
    ColumnSelection selection = {.constants = {(Word)set},
                                 .argument =
                                     states->distinct_count ? states->distincts->low : NO_COLUMN,
                                 .colocation = colocation};
    for (size_t i = 0; i < columns->count; i++) {
        selection.columns[first + i] = states->sets[set] >> i & 1 ? columns->items[i] : NO_COLUMN;
        selection.constants[first + i] = NULL_WORD;
    }
    return selection;
}

/* A database's hash decides the node of a key of several words. */
static void mark_keys(Frequencies *frequencies, const ColumnHash *hash, uint32_t nodes) {
    for (size_t i = 0;
         column_hash_marks_keys(hash, frequencies->width) && i < frequencies_listed(frequencies);
         i++) {
        uint64_t *key = &frequencies->listed[i].key;
        *key = column_hash_mark(hash, frequencies_words(frequencies, i), *key, nodes);
    }
}

ModelledGroups groups_open(const States *states, size_t number, const ModelledRows *input) {
    const PreparedQuery *prepared = states->run->prepared;
    const Columns *columns = &states->aggregation->groups;
    Column colocated = input->colocation.column;
    ModelledGroups groups = {states->run, number, input, .frequencies.width = states->group_keys,
                             .merges_first = true};
    for (size_t set = 0; set < states->set_count; set++) {
        ColumnSelection selection = selection_of(states, set, input->colocation);
        lineage_add_frequencies(prepared, &selection, &groups.frequencies);
    }
    mark_keys(&groups.frequencies, prepared->operators[number].hash, prepared->nodes);
    for (size_t i = 0; i < columns->count; i++) {
        groups.by_group |=
            states->group_keys == 1 && lineage_origin(prepared, columns->items[i]) == colocated;
        groups.by_parent |= lineage_root(prepared, columns->items[i]) == colocated;
    }
    return groups;
}

bool groups_are_colocated(const ModelledGroups *groups, size_t part) {
    return groups->by_group &&
           (part >= frequencies_listed(&groups->frequencies) ||
            !plan_hot_key(groups->input->colocation.plan, groups->frequencies.listed[part].key));
}

/* The expected number of `cells` equally frequent cells that have a row in this fraction of the
 * input. Rows with the same parent key fall in the same cell, so they reach fewer cells than
 * independent rows would. */
static double cells_met(const ModelledGroups *groups, const FrequencyEntry *part, double cells,
                        double fraction) {
    double rows = part->share * groups->input->rows / cells;
    if (!groups->frequencies.is_drawn) {
        return cells * (1 - pow(1 - fraction, rows));
    }
    double together = part->parents > 0 ? rows / part->parents : 0;
    together *= groups->by_parent ? 1 : fraction;
    double draws = rows * fraction * (together > 0 ? -expm1(-together) / together : 1);
    return cells * -expm1(-draws);
}

static double cells_of(const FrequencyEntry *part) {
    return part->values * fmax(part->arguments, 1);
}

double groups_present(const ModelledGroups *groups, size_t number) {
    FrequencyEntry part = *frequencies_entry(&groups->frequencies, number);
    part.parents =
        number < frequencies_listed(&groups->frequencies) ? 0 : part.parents; /* those were found */
    return cells_met(groups, &part, part.values, 1);
}

double groups_equal_pairs(const ModelledGroups *groups) {
    double pairs = 0;
    double nodes = groups->run->nodes;
    for (size_t i = 0; i < frequencies_count(&groups->frequencies); i++) {
        const FrequencyEntry *part = frequencies_entry(&groups->frequencies, i);
        double rows = part->share * groups->input->rows;
        pairs += rows * rows / cells_of(part) / 2 /
                 (groups_are_colocated(groups, i) ? nodes : nodes * nodes);
    }
    return pairs;
}

/* Nodes whose sizes are within 2% of each other merge alike. */
enum { LEVELS = 2000 };
static const double LEVELS_PER_E = 50;

typedef struct {
    double nodes, rows, cells;
} Level;

static size_t level_of(double rows) {
    return (size_t)fmin(LEVELS_PER_E * log1p(rows), LEVELS - 1);
}

void groups_merge_scattered(const ModelledGroups *groups, double *part_cells, double *node_cells) {
    const double *node_rows = groups->input->node_rows;
    Level *levels = memory_new(LEVELS, sizeof *levels);
    for (uint32_t node = 0; node < groups->run->nodes; node++) {
        levels[level_of(node_rows[node])].nodes++;
        levels[level_of(node_rows[node])].rows += node_rows[node];
    }
    for (Level *level = levels; level < levels + LEVELS; level++) {
        for (size_t i = 0; level->rows > 0 && i < frequencies_count(&groups->frequencies); i++) {
            const FrequencyEntry *part = frequencies_entry(&groups->frequencies, i);
            double fraction = level->rows / level->nodes / groups->input->rows;
            double cells = groups_are_colocated(groups, i) ? 0
                           : !groups->merges_first
                               ? part->share * level->rows
                               : level->nodes * cells_met(groups, part, cells_of(part), fraction);
            part_cells[i] += cells;
            level->cells += cells;
        }
    }
    for (uint32_t node = 0; node < groups->run->nodes; node++) {
        const Level *level = &levels[level_of(node_rows[node])];
        node_cells[node] = node_rows[node] > 0 ? level->cells * node_rows[node] / level->rows : 0;
    }
    free(levels);
}

static void assign_to(const GroupAssignment *assignment, const uint32_t nodes[2], double groups) {
    assignment->groups[0][nodes[0]] += groups;
    assignment->groups[1][nodes[1]] += groups;
    assignment->stayed[nodes[0]] += nodes[0] == nodes[1] ? groups : 0;
}

static uint32_t node_of_bucket(const Placement *placement, uint32_t bucket) {
    return placement->bucket_nodes ? placement->bucket_nodes[bucket] : bucket / BUCKETS_PER_NODE;
}

void groups_assign(const ModelledGroups *groups, bool only_colocated,
                   const GroupAssignment *assignment) {
    const Placement *const *placements = assignment->placements;
    double unlisted = 0;
    for (size_t i = 0; i < frequencies_count(&groups->frequencies); i++) {
        double present =
            !only_colocated || groups_are_colocated(groups, i) ? groups_present(groups, i) : 0;
        if (i < frequencies_listed(&groups->frequencies)) {
            uint64_t key = groups->frequencies.listed[i].key;
            assign_to(assignment,
                      (uint32_t[]){placement_node(placements[0], key),
                                   placement_node(placements[1], key)},
                      present);
        } else {
            unlisted += present;
        }
    }
    uint32_t count = groups->run->nodes * BUCKETS_PER_NODE;
    uint64_t *buckets = memory_new(count, sizeof *buckets);
    Rng rng = rng_open(groups->run->spec.seed, RNG_FOR_CLASSES);
    rng_multinomial(&rng, (uint64_t)llround(unlisted), (BinSizes){NULL, count}, buckets);
    for (uint32_t bucket = 0; bucket < count; bucket++) {
        assign_to(assignment,
                  (uint32_t[]){node_of_bucket(placements[0], bucket),
                               node_of_bucket(placements[1], bucket)},
                  (double)buckets[bucket]);
    }
    free(buckets);
}

double groups_cached_share(const ModelledGroups *groups, double cells) {
    double cached = 0;
    double all = 0;
    for (size_t i = 0; i < frequencies_count(&groups->frequencies); i++) {
        const FrequencyEntry *part = frequencies_entry(&groups->frequencies, i);
        cached += part->share * -expm1(-cells * part->share / cells_of(part));
        all += part->share;
    }
    return cached / all;
}
