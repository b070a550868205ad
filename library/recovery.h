/* Turns a failure on one rank into a status on all, although the engine takes it that no allocation
 * fails (kernels/base/memory.h).
 *
 * A rank that fails jumps out of the engine, and announces its error in an all-reduce. The others
 * take part in such an all-reduce before each of their collective calls, and then jump out too.
 * The blocks that the engine had allocated are freed. Once rows move, the engine has its memory and
 * needs no such checks. */
#pragma once

#include "mpi/comm/cluster.h"

/* Calls `work` with a cluster that makes those checks, until `work` clears its checkpoint. `work`
 * may also fail by setting the error and returning. After a failure, `clean_up` releases whatever
 * else `work` has taken, and every block that must not simply be freed. Collective. */
Status recovery_run(const Cluster *cluster, void (*work)(Cluster *cluster, void *context),
                    void (*clean_up)(void *context), void *context, Error *error);

/* For memory_on_exhaustion. */
void recovery_exhausted(size_t bytes);
