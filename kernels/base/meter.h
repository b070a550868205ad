/* Charges a join's time to its phases. */
#pragma once

typedef enum {
    PHASE_DETECT,
    PHASE_PLAN,
    PHASE_FILTER,
    PHASE_PARTITION,
    PHASE_EXCHANGE,
    PHASE_BUILD,
    PHASE_PROBE,
    PHASE_SETTLE, /* emitting rows without a partner: NULL keys and copied rows */
    PHASE_WAIT,   /* for slower ranks */
    PHASES,
    PHASE_NONE = PHASES,
} Phase;

extern const char *const phase_names[PHASES];

/* Called on a thread when it enters `phase`. */
typedef void PhaseHook(void *context, int thread, Phase phase);

/* The times are those of the rank's first thread, so they add up to the rank's wall time. */
typedef struct {
    double seconds[PHASES];
    Phase phase;
    double since;
    PhaseHook *hook; /* optional */
    void *context;
} Meter;

Meter meter_start(PhaseHook *hook, void *context);

/* The calling thread enters `phase`. */
void meter_enter(Meter *meter, Phase phase);

/* Every thread enters `phase`. Call it outside parallel regions. */
void meter_enter_all(Meter *meter, Phase phase);
