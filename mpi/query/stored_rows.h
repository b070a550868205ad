/* Rows that are kept at the end of a pipeline, to be the source of others: an aggregate's groups,
 * or a build side before it moves. A prediction also keeps here what each node receives. */
#pragma once

#include "mpi/query/execution.h"

typedef struct StoredRows StoredRows;

/* They count towards a node's memory unless only a prediction needs them. */
StoredRows *stored_rows_open(QueryExecution *run, size_t width, bool is_for_prediction);

/* Adds the listed rows to these of the rank's nodes. Called by many threads at once. Rows are lost
 * if the pool refuses. */
void stored_rows_add(StoredRows *stored, Vectors vectors, const uint32_t *listed,
                     const uint32_t *nodes, size_t count);

/* Adds rows to the node that is being pushed. */
VectorConsumer stored_rows_consumer(StoredRows *stored);

/* Makes every node read the rows of all. */
void stored_rows_replicate(StoredRows *stored);

/* Ends the adding. Closing the stream frees the rows. Its counts over all nodes are not set. */
VectorStream *stored_rows_stream(StoredRows *stored);

/* Drains and closes the input. Collective. */
VectorStream *stream_stored(VectorStream *input);

/* The same, unless some node has over `most_rows`. Then it returns a stream that makes the input's
 * rows again, and whose `expected_rows` are exact. Either way it counts the rows of the rank's
 * nodes. */
VectorStream *stream_stored_if_few(VectorStream *input, uint64_t most_rows, uint64_t *node_rows);

/* Replaces the ids of a stream from stream_stored with 1, 2, 3, ... over all nodes, in a way that
 * repeats. Collective. */
void stream_number_rows(VectorStream *stream, uint16_t id_place);

/* In a prediction, an operator may be unable to make one node's rows without making all nodes'.
 * `fill` makes and adds them all, and the stream hands them out node by node. */
typedef void AllNodesFiller(VectorStream *input, Push push, StoredRows *stored);
VectorStream *stream_node_by_node(VectorStream *input, AllNodesFiller *fill);

/* Whether a row is in a push's sample, by a hash of the row. */
static inline bool push_samples(const Push *push, uint64_t hash) {
    return hash_mix(hash + push->salt) <= UINT64_MAX / push->stride;
}
