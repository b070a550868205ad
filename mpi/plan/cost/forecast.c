#include "mpi/plan/cost/forecast.h"

#include "mpi/plan/cost/stage.h"

const char *const bound_names[BOUNDS] = {"link", "latency", "rows", "output", "planning"};

Forecast forecast_join(Works works, const Plan *plan, const Budget *budget, const Speeds *speeds) {
    JoinTerms terms = join_terms(plan, budget, &speeds->machine);
    Stage stage = stage_open(speeds, plan->nodes);
    for (const Work *work = works.items; work < works.items + works.count; work++) {
        Effort effort = {0};
        effort_of_join(&effort, work, &terms);
        effort_of_checksum(&effort, work, &terms);
        stage_add_node(&stage, &effort, work->traffic);
    }
    Talk talk = {0};
    talk_add_join(&talk, plan, budget);
    return stage_forecast(&stage, &talk);
}

void forecast_add(Forecast *total, const Forecast *part) {
    total->seconds += part->seconds;
    for (Phase phase = 0; phase < PHASES; phase++) {
        total->phase_seconds[phase] += part->phase_seconds[phase];
    }
    for (Bound bound = 0; bound < BOUNDS; bound++) {
        total->bound_seconds[bound] += part->bound_seconds[bound];
    }
}

Bound forecast_bound(const Forecast *forecast) {
    Bound most = 0;
    for (Bound bound = 1; bound < BOUNDS; bound++) {
        most = forecast->bound_seconds[bound] > forecast->bound_seconds[most] ? bound : most;
    }
    return most;
}
