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
    uint64_t before = base_table_rows_before(cluster, count);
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

/* Returns the rows that the coordinator leaves. */
static uint64_t finish_into_file(const LoadedQuery *loaded, const Measurer *measurer,
                                 ResultRows rows, Error *error) {
    const char *path = measurer->output_path;
    uint64_t count = 0;
    WholeFile file;
    if (whole_file_open(&file, path, error) != STATUS_OK) {
        return 0;
    }
    ResultWriter writer = {error, .keeps_formulas = measurer->keeps_formulas};
    if (measurer->writes_parquet) {
        writer.parquet_path = file.temporary;
    } else {
        writer.csv = file.stream;
    }
    loaded->source->finish(loaded->context, rows, &writer, &count, error);
    result_writer_close(&writer);
    if (whole_file_close(&file, error) == STATUS_OK && !whole_file_is_stream(path)) {
        file_mark(path, &kind_query_rows);
    }
    if (writer.guarded && error->status == STATUS_OK) {
        warn_once("%s text(s) in the output got a ' in front, so that a spreadsheet does not run "
                  "them as formulas. "
                  "--formulas keep, or an output named *.parquet, has them as they are",
                  format_count(writer.guarded).text);
    }
    return count;
}

void query_result_finish(const Job *job, Measurer *measurer, const QueryRun *run, Error *error) {
    progress("finishing the result");
    const LoadedQuery *loaded = &job->loaded;
    size_t width = loaded->query->outputs.count;
    Word *words =
        gather_words(job->cluster, run->rows, run->row_count * width, run->answer.rows * width);
    ResultRows rows = {words, run->answer.rows};
    if (job->cluster->rank == 0 && measurer->output_path) {
        measurer->final_rows = finish_into_file(loaded, measurer, rows, error);
    } else if (job->cluster->rank == 0) {
        loaded->source->finish(loaded->context, rows, NULL, &measurer->final_rows, error);
    }
    measurer->has_finished = true;
    free(words);
    cluster_agree(job->cluster, error);
}
