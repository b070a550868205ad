#include "harness/results/recorder.h"

#include "harness/host/whole_file.h"
#include "harness/results/context.h"
#include "harness/results/result_file.h"

#include <string.h>

void recorder_add_option(Recorder *recorder, Options *options) {
    Option json = {"json", "FILE", "write the result file; with - it is all that is printed",
                   OPTION_TEXT, .target = &recorder->path};
    options_add(options, "", &json, 1);
}

Status recorder_open(Recorder *recorder, const Cluster *cluster, const Pinning *pinning,
                     const char *const *inputs, size_t input_count, Error *error) {
    json_t *context = context_describe(cluster, pinning);
    if (cluster->rank == 0) {
        recorder->result = result_new(context);
        recorder->prints = !recorder->path || strcmp(recorder->path, "-") != 0;
        if (recorder->path) {
            whole_file_check(recorder->path, inputs, input_count, error);
        }
    }
    return cluster_agree(cluster, error);
}

Status recorder_save(const Recorder *recorder, const Cluster *cluster, Error *error) {
    if (recorder->result && recorder->path && !whole_file_is_stream(recorder->path)) {
        result_write(recorder->result, recorder->path, error);
    }
    cluster_rest(cluster);
    return cluster_agree(cluster, error);
}

Status recorder_finish(const Recorder *recorder, const Cluster *cluster, Error *error) {
    if (recorder->result && recorder->path && error->status == STATUS_OK) {
        json_object_set_new(recorder->result, "complete", json_true());
        result_write(recorder->result, recorder->path, error);
    }
    return cluster_agree(cluster, error);
}
