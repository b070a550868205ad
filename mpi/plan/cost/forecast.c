#include "mpi/plan/cost/forecast.h"

#include "mpi/plan/cost/stage.h"

const char *const bottleneck_names[BOTTLENECKS] = {"link",   "latency", "rows",
                                                   "output", "memory",  "planning"};

Forecast forecast_join(Works works, const Plan *plan, const Budget *budget, const Speeds *speeds) {
    JoinCostInput input = join_cost_input(plan, budget, &speeds->machine);
    Stage stage = stage_open(speeds, plan->nodes);
    for (const Work *work = works.items; work < works.items + works.count; work++) {
        StepCounts counts = {0};
        step_counts_add_join(&counts, work, &input);
        if (!budget->is_pipelined) {
            step_counts_add_checksum(&counts, work, &input);
        }
        stage_add_node(&stage, &counts, work->traffic);
    }
    stage.mean_bytes = works.mean_bytes > 0 ? works.mean_bytes : stage.mean_bytes;
    CommCost comm = {0};
    comm_cost_add_join(&comm, plan, budget);
    return stage_forecast(&stage, &comm);
}

void forecast_add(Forecast *total, const Forecast *part) {
    total->seconds += part->seconds;
    total->low_seconds += part->low_seconds;
    total->high_seconds += part->high_seconds;
    for (Phase phase = 0; phase < PHASES; phase++) {
        total->phase_seconds[phase] += part->phase_seconds[phase];
    }
    for (Bottleneck resource = 0; resource < BOTTLENECKS; resource++) {
        total->bound_seconds[resource] += part->bound_seconds[resource];
    }
}

Bottleneck forecast_bottleneck(const Forecast *forecast) {
    Bottleneck most = 0;
    for (Bottleneck resource = 1; resource < BOTTLENECKS; resource++) {
        most = forecast->bound_seconds[resource] > forecast->bound_seconds[most] ? resource : most;
    }
    return most;
}
