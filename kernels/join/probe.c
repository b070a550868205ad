#include "kernels/join/probe.h"

#include "kernels/base/heartbeat.h"
#include "kernels/simd/loops.h"

/* A row has matched if its entry has any of `bits`. */
static void report(const MatchReporting *reporting, Batch batch, const uint64_t *entries,
                   uint64_t bits) {
    LINE_ALIGNED Row chosen[BATCH_ROOM];
    size_t count = loops->select(batch, entries, bits, reporting->report == REPORT_MATCHED, chosen);
    if (count) {
        reporting->consumer.take(reporting->consumer.context, batch_of(chosen, count));
    }
}

static uint8_t *flags_of(const MatchReporting *reporting, const Partition *rows, size_t index) {
    size_t extent =
        reporting->flags ? (size_t)(rows->extents + index - reporting->first_extent) : 0;
    return reporting->flags ? reporting->flags + extent * reporting->page_rows : NULL;
}

static void report_or_flag(const MatchReporting *reporting, Batch batch, uint8_t *flags,
                           const uint64_t *entries, uint64_t bits) {
    if (!flags) {
        report(reporting, batch, entries, bits);
        return;
    }
    for (size_t i = 0; i < batch.count; i++) {
        flags[i] |= (entries[i] & bits) != 0;
    }
}

static void probe(const HashTable *table, const JoinOutput *output, Side side, Batch batch,
                  uint8_t *flags) {
    LINE_ALIGNED uint64_t entries[BATCH_ROOM];
    bool marks = output->reporting[other_side(side)].report != REPORT_NONE;
    size_t found = loops->look_up(table, batch, marks, entries);
    if (output->pairs.take && found) {
        loops->emit_pairs(table, batch, entries, found, side, output->pairs);
    }
    const MatchReporting *reporting = &output->reporting[side];
    bool none_to_report = found == (reporting->report == REPORT_MATCHED ? 0 : batch.count);
    if (reporting->report != REPORT_NONE && (flags || !none_to_report)) {
        report_or_flag(reporting, batch, flags, entries, UINT64_MAX);
    }
    heartbeat();
}

void probe_batch(const HashTable *table, const JoinOutput *output, Side side, Batch batch) {
    probe(table, output, side, batch, NULL);
}

void probe_held(const HashTable *table, const JoinOutput *output, Side side, const Partition *rows,
                size_t index) {
    LINE_ALIGNED Row space[BATCH_ROWS];
    probe(table, output, side, partition_read(rows, index, space),
          flags_of(&output->reporting[side], rows, index));
}

void probe_report_built(const HashTable *table, const MatchReporting *reporting,
                        const Partition *rows, size_t index) {
    LINE_ALIGNED uint64_t entries[BATCH_ROOM];
    LINE_ALIGNED Row space[BATCH_ROWS];
    Batch batch = partition_read(rows, index, space);
    loops->look_up(table, batch, false, entries);
    report_or_flag(reporting, batch, flags_of(reporting, rows, index), entries, ENTRY_MATCHED);
    heartbeat();
}

void probe_report_flagged(const MatchReporting *reporting, const Partition *rows, size_t index) {
    LINE_ALIGNED uint64_t entries[BATCH_ROOM];
    LINE_ALIGNED Row space[BATCH_ROWS];
    Batch batch = partition_read(rows, index, space);
    const uint8_t *flags = flags_of(reporting, rows, index);
    for (size_t i = 0; i < batch.count; i++) {
        entries[i] = flags[i];
    }
    report(reporting, batch, entries, 1);
}

void probe_report_matches(const MatchReporting *reporting, const Partition *rows,
                          const uint8_t *matched) {
    for (size_t index = 0; reporting->report != REPORT_NONE && index < rows->batches; index++) {
        LINE_ALIGNED uint64_t entries[BATCH_ROOM];
        LINE_ALIGNED Row space[BATCH_ROWS];
        Batch batch = partition_read(rows, index, space);
        for (size_t i = 0; i < batch.count; i++) {
            entries[i] = *matched++;
        }
        report_or_flag(reporting, batch, flags_of(reporting, rows, index), entries, 1);
    }
}
