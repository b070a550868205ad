/* Gathers a query's rows on the first rank, which finishes them as a database's coordinator does.
 */
#include "harness/run/query/query.h"

#include "harness/host/host_memory.h"
#include "harness/host/whole_file.h"
#include "harness/results/file_kinds.h"
#include "kernels/base/format.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>

static bool fits_first_rank(const Job *job, uint64_t rows) {
    /* As they were kept, with room to grow; as they are gathered; and as they are finished. */
    enum { COPIES = 4 };
    return (double)rows * (double)(job->loaded.query->outputs.count * sizeof(Word)) * COPIES <=
           (double)host_memory_share(job->cluster) * job->cluster->host_size;
}

bool query_result_is_wanted(const Job *job, Measurer *measurer, uint64_t rows, Error *error) {
    if (measurer->has_finished) {
        return false;
    }
    measurer->final_rows = rows;
    if (!measurer->output_path && !job->loaded.must_finish) {
        return false;
    }
    bool can_gather = fits_first_rank(job, rows);
    if (!can_gather && measurer->output_path) {
        error_set(
            error, STATUS_NO_MEMORY,
            "the result's %s rows do not fit in the first rank's memory, so %s is not written",
            format_count(rows).text, measurer->output_path);
    } else if (!can_gather) {
        warn_once("the result is too large to gather, so its rows are counted before any HAVING or "
                  "LIMIT");
    }
    return can_gather;
}

/* In slices, as one message has under 2 GiB. */
static Word *gather_words(const Cluster *cluster, const Word *own, size_t count, size_t total) {
    Word *all = memory_resize(NULL, cluster->rank == 0 ? total : 0, sizeof(Word));
    size_t *counts = memory_new(2 * (size_t)cluster->size, sizeof *counts);
    size_t *arriving = counts + cluster->size;
    uint64_t before = rows_before_rank(cluster, count);
    uint64_t *places = cluster_gather_all(cluster, &before, sizeof before).data;
    size_t slice = divide_up(32 * MIB, (uint64_t)cluster->size);
    uint64_t most = count;
    cluster_max(cluster, &most, 1);
    for (size_t done = 0; done < most; done += slice) {
        counts[0] = min_u64(count - min_u64(done, count), slice);
        Bytes arrived =
            cluster_shuffle(cluster, counts[0] ? own + done : all, sizeof(Word), counts, arriving);
        const Word *next = arrived.data;
        for (int rank = 0; arrived.size && rank < cluster->size; next += arriving[rank++]) {
            memcpy(all + places[rank], next, arriving[rank] * sizeof(Word));
            places[rank] += arriving[rank];
        }
        free(arrived.data);
    }
    free(places);
    free(counts);
    return all;
}

void query_result_finish(const Job *job, Measurer *measurer, const QueryRun *run, Error *error) {
    progress("finishing the result");
    const char *path = measurer->output_path;
    const LoadedQuery *loaded = &job->loaded;
    size_t width = loaded->query->outputs.count;
    Word *words =
        gather_words(job->cluster, run->rows, run->row_count * width, run->answer.rows * width);
    uint64_t rows = 0;
    WholeFile file = {0};
    if (job->cluster->rank == 0 && (!path || whole_file_open(&file, path, error) == STATUS_OK)) {
        loaded->source->finish(loaded->context, (ResultRows){words, run->answer.rows}, file.stream,
                               &rows, error);
        if (path && whole_file_close(&file, error) == STATUS_OK && !whole_file_is_stream(path)) {
            file_mark(path, &kind_query_rows);
        }
    }
    free(words);
    cluster_agree(job->cluster, error);
    measurer->final_rows = rows;
    measurer->has_finished = true;
}
