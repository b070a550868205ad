/* Ends the job when a rank has waited too long for the others. A cut link or a hung host would
 * otherwise leave MPI waiting for ever. */
#pragma once

/* `on_stall` is called on another thread, where MPI is forbidden, and must end the process. */
void watchdog_start(unsigned seconds, void (*on_stall)(unsigned seconds));

/* Marks the start of a wait for other ranks, and then its end. */
void watchdog_mark(void);

#define WATCHED(call) (watchdog_mark(), (void)(call), watchdog_mark())
