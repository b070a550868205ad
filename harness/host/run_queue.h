/* Detects whether other processes disturbed a measurement. */
#pragma once

/* The longest that one of this rank's OpenMP threads has, since the last call, been ready to run
 * while its core ran something else. Zero if the kernel keeps no such account. */
double run_queue_longest_wait(void);
