/* Ends the job when no rank makes progress. A cut link or a hung host would otherwise leave MPI
 * waiting for ever. */
#pragma once

/* Collective over all ranks; cluster_stop ends it. `on_stall` is called on another thread, where
 * MPI is forbidden, and must end the process. */
void watchdog_start(unsigned seconds, void (*on_stall)(unsigned seconds));
