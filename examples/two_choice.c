/* A strategy that gives each hot key two nodes: the one that it hashes to, and a second choice.
 * Its larger side is split between the two, and its smaller side is copied to both.
 *
 *     mpicc -O2 -shared -fPIC two_choice.c -o two_choice.so $(pkg-config --cflags --libs skewbench)
 *     skewbench predict --nodes 16 zipf --plugin two_choice.so */
#include <skewbench.h>

static void plan_two_choice(skewbench_plan *plan, const skewbench_statistics *statistics,
                            const skewbench_spec *spec) {
    skewbench_summary tables = skewbench_summarize(statistics);
    double rows = (double)(tables.rows[SKEWBENCH_LEFT] + tables.rows[SKEWBENCH_RIGHT]);
    double hot_rows = skewbench_parameter_value(spec, "threshold") * rows;
    for (size_t i = 0; i < tables.keys && tables.nodes > 1; i++) {
        skewbench_key key = skewbench_frequent_key(statistics, i);
        if (key.rows[SKEWBENCH_LEFT] + key.rows[SKEWBENCH_RIGHT] > hot_rows) {
            uint32_t step = 1 + (uint32_t)(key.key % (tables.nodes - 1));
            uint32_t nodes[] = {key.node, (key.node + step) % tables.nodes};
            bool splits_left = key.rows[SKEWBENCH_LEFT] >= key.rows[SKEWBENCH_RIGHT];
            skewbench_plan_grid(plan, statistics, i, splits_left ? 2 : 1, splits_left ? 1 : 2,
                                nodes);
        }
    }
}

static const skewbench_strategy two_choice = {
    .name = "two-choice",
    .detection = SKEWBENCH_SAMPLE,
    .plan = plan_two_choice,
    .parameters = {{"threshold", "a hot key's least share of all rows", 0.001, 0, 1, false}},
};

SKEWBENCH_PLUGIN(registry) {
    skewbench_register_strategy(registry, &two_choice);
}
