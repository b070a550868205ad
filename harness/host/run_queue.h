/* Shows whether other work got in the way of a measurement. */
#pragma once

/* How long this rank's OpenMP threads have so far been ready to run while their cores ran something
 * else, summed over the threads. Zero if the kernel keeps no such account. */
double run_queue_seconds(void);
