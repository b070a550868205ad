#include "kernels/join/probe.h"

#include "kernels/base/heartbeat.h"
#include "kernels/simd/loops.h"

/* A row has matched if its entry has any of `bits`. */
static void report(const Verdicts *verdicts, Batch batch, const uint64_t *entries, uint64_t bits) {
    Row chosen[BATCH_ROOM];
    size_t count = loops->select(batch, entries, bits, verdicts->report == REPORT_MATCHED, chosen);
    if (count) {
        verdicts->consumer.take(verdicts->consumer.context, batch_of(chosen, count));
    }
}

static void judge(const Verdicts *verdicts, Batch batch, const uint64_t *entries, uint64_t bits) {
    if (!verdicts->notes) {
        report(verdicts, batch, entries, bits);
        return;
    }
    uint8_t *notes = verdicts->notes + (batch.rows - verdicts->noted_base);
    for (size_t i = 0; i < batch.count; i++) {
        notes[i] |= (entries[i] & bits) != 0;
    }
}

void probe_batch(const HashTable *table, const JoinOutput *output, Side side, Batch batch) {
    uint64_t entries[BATCH_ROOM];
    bool marks = output->verdicts[other_side(side)].report != REPORT_NONE;
    size_t found = loops->look_up(table, batch, marks, entries);
    if (output->pairs.take && found) {
        loops->emit_pairs(table, batch, entries, found, side, output->pairs);
    }
    const Verdicts *verdicts = &output->verdicts[side];
    bool none_to_report = found == (verdicts->report == REPORT_MATCHED ? 0 : batch.count);
    if (verdicts->report != REPORT_NONE && (verdicts->notes || !none_to_report)) {
        judge(verdicts, batch, entries, UINT64_MAX);
    }
    heartbeat();
}

void probe_judge_built(const HashTable *table, const Verdicts *verdicts, Batch batch) {
    uint64_t entries[BATCH_ROOM];
    loops->look_up(table, batch, false, entries);
    judge(verdicts, batch, entries, ENTRY_MATCHED);
    heartbeat();
}

void probe_report_noted(const Verdicts *verdicts, Batch batch) {
    uint64_t entries[BATCH_ROOM];
    const uint8_t *notes = verdicts->notes + (batch.rows - verdicts->noted_base);
    for (size_t i = 0; i < batch.count; i++) {
        entries[i] = notes[i];
    }
    report(verdicts, batch, entries, 1);
}
