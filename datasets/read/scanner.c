/* The ranks take a window of splits at a time, and read each as if nothing came before it. Then
 * they compare tallies. A split that did not start where the one before it ended is read again from
 * there. So is one that failed, once all before it are done: only then can it name the line, or
 * know that it is the first. A long split that cannot be cut, such as a compressed file, takes many
 * rounds. Every rank works through the same tallies, so all decide alike. */
#include "datasets/read/split.h"

#include "kernels/base/hash.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"

#include <inttypes.h>
#include <omp.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TURN_BITS = 32 };

/* The state of one split of the window. */
typedef struct {
    bool must_read, has_piece;
    bool is_trusted;  /* it starts where it should */
    bool is_informed; /* its tally takes in all that comes before */
    bool must_fail;
    uint64_t turn;
} SplitState;

typedef struct {
    const Cluster *readers;
    TableFile *file;
    const ScanRequest *request;
    const RowSink *sink;
    const SplitFormat *format;
    void *table;
    Splits splits;
    size_t tally_bytes, job_count;
    SplitJob *jobs;
    SplitTotals *history; /* of the splits that are closed */

    size_t first, count, per_rank; /* the window; each rank has consecutive splits of it */
    size_t closed;                 /* of those */
    SplitState *states;
    char *tallies;
} TableScanner;

static SplitTotals *tally_at(const TableScanner *scanner, size_t index) {
    return (SplitTotals *)(scanner->tallies + index * scanner->tally_bytes);
}

static size_t first_own(const TableScanner *scanner) {
    return min_u64((size_t)scanner->readers->rank * scanner->per_rank, scanner->count);
}

static size_t own_count(const TableScanner *scanner) {
    return min_u64(scanner->per_rank, scanner->count - first_own(scanner));
}

static SplitJob *own_job(const TableScanner *scanner, size_t index) {
    size_t job = index - first_own(scanner);
    return job < own_count(scanner) ? &scanner->jobs[job] : NULL;
}

static Split split_at(const TableScanner *scanner, size_t index) {
    return scanner->splits.items[scanner->first + index];
}

static void start_split(TableScanner *scanner, size_t index, uint64_t start, bool is_informed) {
    Split split = split_at(scanner, index);
    SplitTotals *tally = tally_at(scanner, index);
    if (is_informed) {
        memcpy(tally, scanner->history, scanner->tally_bytes);
    } else {
        memset(tally, 0, scanner->tally_bytes);
    }
    tally->start = split.begin && scanner->format->guesses_starts ? start : split.begin;
    tally->lines = split.begin ? tally->lines : 0;
    tally->is_done = false;
    scanner->states[index] = (SplitState){
        .must_read = true, .is_trusted = tally->start != START_UNKNOWN, .is_informed = is_informed};
    SplitJob *job = own_job(scanner, index);
    if (job) {
        scanner->format->finish(scanner->table, job, split_at(scanner, 0).part);
        job->split = split;
        job->tally = tally;
        job->error.status = STATUS_OK;
        if (!job->piece && scanner->sink->open) {
            job->piece = scanner->sink->open(scanner->sink->context);
        }
    }
}

static void read_round(TableScanner *scanner) {
    size_t first = first_own(scanner);
    size_t count = own_count(scanner);
#pragma omp parallel for schedule(dynamic) if (count > 1)
    for (size_t i = 0; i < count; i++) {
        SplitJob *job = &scanner->jobs[i];
        if (scanner->states[first + i].must_read) {
            if (scanner->sink->clear) {
                scanner->sink->clear(scanner->sink->context, job->piece);
            }
            scanner->format->read(scanner->table, job);
            job->tally->has_failed = job->error.status != STATUS_OK;
        }
    }
    Bytes all = cluster_gather_all(scanner->readers, tally_at(scanner, first),
                                   count * scanner->tally_bytes);
    memcpy(scanner->tallies, all.data, all.size);
    free(all.data);
    for (size_t index = 0; index < scanner->count; index++) {
        SplitState *state = &scanner->states[index];
        state->has_piece |= state->must_read;
        state->turn += state->must_read;
        state->must_read = false;
    }
}

static void check_starts(TableScanner *scanner) {
    for (size_t index = 0; index < scanner->count; index++) {
        SplitState *state = &scanner->states[index];
        const SplitTotals *before = state->is_trusted ? NULL : tally_at(scanner, index - 1);
        if (before && state[-1].is_trusted && before->is_done && !before->has_failed) {
            state->is_trusted = true;
            if (tally_at(scanner, index)->start != before->end) {
                start_split(scanner, index, before->end, false);
            }
        }
        const SplitTotals *tally = tally_at(scanner, index);
        state->must_read = state->is_trusted && !tally->is_done && !tally->has_failed;
    }
}

static bool nulls_conflict(const TableScanner *scanner, const SplitTotals *tally) {
    bool any = false;
    for (size_t choice = 0; choice < scanner->request->count; choice++) {
        const uint64_t *earlier = scanner->history->null_lines[choice];
        const uint64_t *own = tally->null_lines[choice];
        any |= (earlier[0] || own[0]) && (earlier[1] || own[1]);
    }
    return any;
}

static void add_to_history(const TableScanner *scanner, const SplitTotals *tally,
                           bool starts_part) {
    SplitTotals *history = scanner->history;
    history->lines = starts_part ? 0 : history->lines;
    for (size_t i = 0; i < 2 * scanner->request->count; i++) {
        uint64_t *line = &history->null_lines[i / 2][i % 2];
        uint64_t own = tally->null_lines[i / 2][i % 2];
        *line = *line || !own ? *line : history->lines + own;
    }
    history->end = tally->end;
    history->lines += tally->lines;
    history->rows += tally->rows;
    history->skipped_rows += tally->skipped_rows;
    history->skipped_non_rows += tally->skipped_non_rows;
}

/* Closes the splits that are done, in order, up to the first that fails. */
static Status close_splits(TableScanner *scanner, Error *error) {
    for (; scanner->closed < scanner->count; scanner->closed++) {
        size_t index = scanner->closed;
        SplitState *state = &scanner->states[index];
        const SplitTotals *tally = tally_at(scanner, index);
        if (tally->has_failed && state->is_informed) {
            *error = own_job(scanner, index) ? own_job(scanner, index)->error : *error;
            return cluster_agree(scanner->readers, error);
        }
        if (tally->has_failed || (tally->is_done && nulls_conflict(scanner, tally))) {
            start_split(scanner, index, scanner->history->end, true);
            state->must_fail = true;
        }
        if (!tally->is_done) {
            return STATUS_OK;
        }
        if (state->must_fail) {
            return error_set(error, STATUS_BAD_INPUT, "%s changed while it was being read",
                             scanner->file->name);
        }
        if (state->is_informed) {
            memcpy(scanner->history, tally, scanner->tally_bytes);
        } else {
            add_to_history(scanner, tally, split_at(scanner, index).begin == 0);
        }
    }
    return STATUS_OK;
}

static Status keep_pieces(const TableScanner *scanner, Error *error) {
    Piece *pieces = memory_new(own_count(scanner), sizeof *pieces);
    size_t count = 0;
    for (size_t index = 0; index < scanner->count; index++) {
        SplitState *state = &scanner->states[index];
        if (state->has_piece && state->is_trusted && !state->must_fail &&
            !tally_at(scanner, index)->has_failed && own_job(scanner, index)) {
            pieces[count++] = (Piece){(scanner->first + index) << TURN_BITS | state->turn,
                                      own_job(scanner, index)->piece};
        }
        state->has_piece &= !state->is_trusted;
    }
    scanner->sink->keep(scanner->sink->context, pieces, count, error);
    free(pieces);
    return cluster_agree(scanner->readers, error);
}

static void count_rows(const TableScanner *scanner) {
    uint64_t rows = scanner->history->rows;
    for (size_t index = scanner->closed; index < scanner->count; index++) {
        rows = tally_at(scanner, index)->rows + (scanner->states[index].is_informed ? 0 : rows);
    }
    scanner->file->rows = rows;
}

static void show_progress(const TableScanner *scanner) {
    progress(scanner->splits.count > 1 ? "reading %s: %" PRIu64 " rows, %zu%%"
                                       : "reading %s: %" PRIu64 " rows",
             span_shown(span_of(scanner->file->name), 36).text, scanner->file->rows,
             100 * (scanner->first + scanner->closed) / scanner->splits.count);
}

static void read_window(TableScanner *scanner, Error *error) {
    size_t ranks = (size_t)scanner->readers->size;
    scanner->count = min_u64(scanner->splits.count - scanner->first, scanner->job_count * ranks);
    scanner->per_rank = divide_up(scanner->count, ranks);
    scanner->closed = 0;
    for (size_t index = 0; index < scanner->count; index++) {
        start_split(scanner, index, index ? START_UNKNOWN : scanner->history->end, index == 0);
    }
    while (scanner->closed < scanner->count && error->status == STATUS_OK) {
        read_round(scanner);
        check_starts(scanner);
        if (close_splits(scanner, error) == STATUS_OK) {
            count_rows(scanner);
            if (scanner->sink->keep) {
                keep_pieces(scanner, error);
            }
            show_progress(scanner);
        }
    }
}

static void scanner_close(TableScanner *scanner) {
    TableFile *file = scanner->file;
    file->skipped_rows = scanner->history->skipped_rows;
    file->skipped_non_rows = scanner->history->skipped_non_rows;
    for (size_t i = 0; i < 2 * scanner->request->count; i++) {
        file->null_spellings_seen[i % 2] |= scanner->history->null_lines[i / 2][i % 2] > 0;
    }
    for (SplitJob *job = scanner->jobs; job < scanner->jobs + scanner->job_count; job++) {
        scanner->format->finish(scanner->table, job, 0);
        if (job->piece) {
            scanner->sink->close(scanner->sink->context, job->piece);
        }
    }
    scanner->format->close(scanner->table);
    free(scanner->splits.items);
    free(scanner->jobs);
    free(scanner->history);
    free(scanner->states);
    free(scanner->tallies);
}

Status scanner_run(const Cluster *readers, TableFile *file, const ScanRequest *request,
                   const RowSink *sink, Error *error) {
    TableScanner scanner = {readers,
                            file,
                            request,
                            sink,
                            file->parquet ? &parquet_format : &text_format,
                            .tally_bytes =
                                sizeof(SplitTotals) + 2 * request->count * sizeof(uint64_t)};
    scanner.table = scanner.format->open(readers, file, request, &scanner.splits);
    uint64_t threads = (uint64_t)omp_get_max_threads();
    cluster_max(readers, &threads, 1);
    scanner.job_count = request->is_serial ? 1 : threads * scanner.format->splits_per_thread;
    scanner.job_count = min_u64(scanner.job_count, scanner.splits.count);
    scanner.jobs = memory_new(scanner.job_count, sizeof(SplitJob));
    for (size_t i = 0; i < scanner.job_count; i++) {
        scanner.jobs[i].sink = sink;
    }
    scanner.history = memory_new(1, scanner.tally_bytes);
    scanner.states = memory_new(scanner.job_count * (size_t)readers->size, sizeof(SplitState));
    scanner.tallies = memory_new(scanner.job_count * (size_t)readers->size, scanner.tally_bytes);
    for (; scanner.first < scanner.splits.count && error->status == STATUS_OK;
         scanner.first += scanner.count) {
        read_window(&scanner, error);
    }
    scanner_close(&scanner);
    return error->status;
}

typedef struct {
    RowHandler *handle;
    void *context;
} SerialSink;

static Status take_each_row(void *context, void *state, const RowBatch *batch, Error *error) {
    (void)state;
    const SerialSink *sink = context;
    for (size_t row = 0; row < batch->rows && error->status == STATUS_OK; row++) {
        sink->handle(sink->context, batch, row, error);
    }
    return error->status;
}

Status scanner_run_serially(TableFile *file, const size_t *columns, size_t count,
                            RowHandler *handle, void *context, Error *error) {
    Cluster alone = cluster_alone();
    return scanner_run(&alone, file, &(ScanRequest){columns, count, .is_serial = true},
                       &(RowSink){&(SerialSink){handle, context}, .take = take_each_row}, error);
}

/* Zero unless all parts are ordinary files. Nothing is opened, as a pipe would lose its bytes. */
static uint64_t fingerprint(const char *path, uint64_t *bytes) {
    Strings paths = {0};
    bool is_sound =
        strcmp(path, "-") != 0 && source_list(path, NULL, &paths, &(Error){0}) == STATUS_OK;
    uint64_t print = 0;
    for (size_t i = 0; is_sound && i < paths.count; i++) {
        struct stat status = {0};
        is_sound = stat(paths.items[i], &status) == 0 && S_ISREG(status.st_mode) &&
                   access(paths.items[i], R_OK) == 0;
        const uint64_t traits[] = {span_hash(span_of(paths.items[i])), status.st_ino,
                                   (uint64_t)status.st_size, (uint64_t)status.st_mtim.tv_sec,
                                   (uint64_t)status.st_mtim.tv_nsec};
        print = hash_seeded(print, span_hash((Span){(const char *)traits, sizeof traits}));
        *bytes += (uint64_t)status.st_size;
    }
    strings_free(&paths);
    return is_sound ? print | 1 : 0;
}

bool scanner_can_share(const Cluster *cluster, const char *path, size_t split_bytes) {
    uint64_t bytes = 0;
    uint64_t first = cluster->rank == 0 ? fingerprint(path, &bytes) : 0;
    first = bytes > (split_bytes ? split_bytes : SPLIT_BYTES) ? first : 0;
    cluster_broadcast(cluster, &first, sizeof first, 0);
    uint64_t agrees = first && (cluster->rank == 0 || fingerprint(path, &bytes) == first);
    cluster_min(cluster, &agrees, 1);
    return agrees;
}
