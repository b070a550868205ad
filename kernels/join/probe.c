#include "kernels/join/probe.h"

#include "kernels/base/heartbeat.h"
#include "kernels/simd/loops.h"

/* A row has matched if its entry has any of `bits`. */
static void report(const Verdicts *verdicts, Batch batch, const uint64_t *entries, uint64_t bits) {
    LINE_ALIGNED Row chosen[BATCH_ROOM];
    size_t count = loops->select(batch, entries, bits, verdicts->report == REPORT_MATCHED, chosen);
    if (count) {
        verdicts->consumer.take(verdicts->consumer.context, batch_of(chosen, count));
    }
}

static uint8_t *notes_of(const Verdicts *verdicts, const Partition *rows, size_t index) {
    return verdicts->notes
               ? verdicts->notes + (rows->extents + index - verdicts->first_extent) * BATCH_ROWS
               : NULL;
}

static void judge(const Verdicts *verdicts, Batch batch, uint8_t *notes, const uint64_t *entries,
                  uint64_t bits) {
    if (!notes) {
        report(verdicts, batch, entries, bits);
        return;
    }
    for (size_t i = 0; i < batch.count; i++) {
        notes[i] |= (entries[i] & bits) != 0;
    }
}

static void probe(const HashTable *table, const JoinOutput *output, Side side, Batch batch,
                  uint8_t *notes) {
    LINE_ALIGNED uint64_t entries[BATCH_ROOM];
    bool marks = output->verdicts[other_side(side)].report != REPORT_NONE;
    size_t found = loops->look_up(table, batch, marks, entries);
    if (output->pairs.take && found) {
        loops->emit_pairs(table, batch, entries, found, side, output->pairs);
    }
    const Verdicts *verdicts = &output->verdicts[side];
    bool none_to_report = found == (verdicts->report == REPORT_MATCHED ? 0 : batch.count);
    if (verdicts->report != REPORT_NONE && (notes || !none_to_report)) {
        judge(verdicts, batch, notes, entries, UINT64_MAX);
    }
    heartbeat();
}

void probe_batch(const HashTable *table, const JoinOutput *output, Side side, Batch batch) {
    probe(table, output, side, batch, NULL);
}

void probe_held(const HashTable *table, const JoinOutput *output, Side side, const Partition *rows,
                size_t index) {
    probe(table, output, side, partition_batch(rows, index),
          notes_of(&output->verdicts[side], rows, index));
}

void probe_judge_built(const HashTable *table, const Verdicts *verdicts, const Partition *rows,
                       size_t index) {
    LINE_ALIGNED uint64_t entries[BATCH_ROOM];
    Batch batch = partition_batch(rows, index);
    loops->look_up(table, batch, false, entries);
    judge(verdicts, batch, notes_of(verdicts, rows, index), entries, ENTRY_MATCHED);
    heartbeat();
}

void probe_report_noted(const Verdicts *verdicts, const Partition *rows, size_t index) {
    LINE_ALIGNED uint64_t entries[BATCH_ROOM];
    Batch batch = partition_batch(rows, index);
    const uint8_t *notes = notes_of(verdicts, rows, index);
    for (size_t i = 0; i < batch.count; i++) {
        entries[i] = notes[i];
    }
    report(verdicts, batch, entries, 1);
}
