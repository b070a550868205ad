/* The result file of a running command. */
#include "harness/run/run.h"

#include "harness/host/whole_file.h"
#include "harness/results/file_kinds.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void recorder_add_option(Recorder *recorder, Options *options) {
    const Option list[] = {{"json", "FILE",
                            "write the result file; with - it is all that is printed", OPTION_TEXT,
                            .target = &recorder->path},
                           FORCE_OPTION(&recorder->claims)};
    options_add(options, TOPIC_COMMON, list, LENGTH(list));
}

static bool holds_data(const char *path) {
    struct stat status;
    return path && !whole_file_is_stream(path) && stat(path, &status) == 0 && status.st_size > 0;
}

Status recorder_open(Recorder *recorder, const Cluster *cluster, const Pinning *pinning,
                     Error *error) {
    Context context = context_describe(cluster, pinning);
    if (cluster->rank == 0) {
        recorder->result = memory_new(1, sizeof(Result));
        recorder->result->context = context;
        recorder->prints = !recorder->path || strcmp(recorder->path, "-") != 0;
        if (holds_data(recorder->path)) {
            char *target = whole_file_target(recorder->path);
            recorder->unfinished = memory_printf("%s" UNFINISHED_ENDING, target);
            free(target);
        }
        const FileKind *kind = recorder->predicts ? &kind_prediction : &kind_result;
        claim_output(&recorder->claims, recorder->path, kind, error);
        claim_output(&recorder->claims, recorder->unfinished, kind, error);
    }
    return cluster_agree(cluster, error);
}

Status recorder_save(const Recorder *recorder, const Cluster *cluster, Error *error) {
    if (recorder->result && recorder->path && !whole_file_is_stream(recorder->path)) {
        result_write(recorder->result, recorder->unfinished ? recorder->unfinished : recorder->path,
                     error);
    }
    cluster_sleeping_barrier(cluster);
    return cluster_agree(cluster, error);
}

static bool all_were_refused(const Result *result) {
    bool refused = result->benchmarks.count > 0;
    for (size_t i = 0; i < result->benchmarks.count; i++) {
        refused &= benchmark_was_refused(result->benchmarks.items[i]);
    }
    return refused;
}

Status recorder_finish(const Recorder *recorder, const Cluster *cluster, Error *error) {
    if (recorder->result && recorder->path && error->status == STATUS_OK &&
        !(recorder->unfinished && all_were_refused(recorder->result))) {
        recorder->result->complete = true;
        if (result_write(recorder->result, recorder->path, error) == STATUS_OK &&
            recorder->unfinished) {
            unlink(recorder->unfinished);
        }
    }
    return cluster_agree(cluster, error);
}

void recorder_close(Recorder *recorder) {
    if (recorder->result) {
        result_free(recorder->result);
    }
    free(recorder->result);
    claims_free(&recorder->claims);
    free(recorder->unfinished);
}
