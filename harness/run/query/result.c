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

static bool fits_first_rank(const Job *job, const Fragment *fragment, uint64_t rows) {
    /* As they were kept, with room to grow; as they are gathered; and as they are finished. */
    enum { COPIES = 4 };
    return (double)rows * (double)((fragment->query->outputs.count + 1) * sizeof(Word)) * COPIES <=
           (double)host_memory_share(job->cluster) * job->cluster->host_size;
}

/* Every strategy gives one fragment the same rows, so its result is finished only once. */
bool query_result_is_wanted(const Job *job, Measurer *measurer, const Fragment *fragment,
                            QueryAnswer answer, Error *error) {
    if (measurer->has_finished && job->loaded.fragment_count == 1) {
        return false;
    }
    measurer->final = answer;
    if (!measurer->output_path && !job->loaded.must_finish) {
        return false;
    }
    if (!fits_first_rank(job, fragment, answer.rows)) {
        const Query *query = fragment->query;
        error_set(error, STATUS_NO_MEMORY,
                  "the %s rows of operator %zu do not fit in the first rank's memory, where the "
                  "result is made",
                  format_count(answer.rows).text,
                  loaded_query_shown_number(&job->loaded, fragment, query_root(query)));
    }
    return error->status == STATUS_OK;
}

/* In slices, as one message has under 2 GiB. */
static Word *gather_words(const Cluster *cluster, const Word *own, size_t count, size_t total) {
    Word *all = memory_resize(NULL, cluster->rank == 0 ? total : 0, sizeof(Word));
    size_t *counts = memory_new(2 * (size_t)cluster->size, sizeof *counts);
    size_t *arriving = counts + cluster->size;
    uint64_t before = cluster_take_range(cluster, count, &(uint64_t){0});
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

static void finish_into_file(const LoadedQuery *loaded, Measurer *measurer, ResultRows rows,
                             Error *error) {
    const char *path = measurer->output_path;
    WholeFile file;
    if (whole_file_open(&file, path, error) != STATUS_OK) {
        return;
    }
    ResultWriter writer = {error, .keeps_formulas = measurer->keeps_formulas};
    if (measurer->writes_parquet) {
        writer.parquet_path = file.temporary;
    } else {
        writer.csv = file.stream;
    }
    loaded->source->finish(loaded_query_last(loaded)->context, rows, &writer, &measurer->final,
                           error);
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
}

static void take_rows(const LoadedQuery *loaded, Measurer *measurer, const Fragment *fragment,
                      ResultRows rows, Error *error) {
    if (fragment < loaded_query_last(loaded)) {
        loaded->source->take(fragment->context, rows, error);
    } else if (measurer->output_path && !measurer->has_finished) {
        finish_into_file(loaded, measurer, rows, error);
    } else {
        loaded->source->finish(fragment->context, rows, NULL, &measurer->final, error);
    }
}

void query_result_hand_over(const Job *job, Measurer *measurer, const Fragment *fragment,
                            QueryRun *run, Error *error) {
    progress("gathering %s rows", format_count(run->answer.rows).text);
    size_t width = fragment->query->outputs.count;
    Word *words =
        gather_words(job->cluster, run->rows, run->row_count * width, run->answer.rows * width);
    Word *nodes = gather_words(job->cluster, run->row_nodes, run->row_count, run->answer.rows);
    query_run_drop_rows(run);
    if (job->cluster->rank == 0) {
        take_rows(&job->loaded, measurer, fragment,
                  (ResultRows){words, nodes, run->answer.rows, &run->layout}, error);
    }
    measurer->has_finished |= fragment == loaded_query_last(&job->loaded);
    free(words);
    free(nodes);
    cluster_sleeping_barrier(job->cluster);
    cluster_agree(job->cluster, error);
}
