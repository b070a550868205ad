/* Writes a join's output rows as CSV. */
#include "harness/run/join/join.h"

#include "harness/host/whole_file.h"
#include "kernels/base/format.h"

#include <string.h>

typedef struct {
    SharedFile *file; /* NULL while only measuring */
    atomic_uint_fast64_t offset;
} Output;

static void write_rows(void *context, Pairs ids) {
    Output *output = context;
    const uint64_t *left = ids.refs[LEFT];
    const uint64_t *right = ids.refs[RIGHT];
    char text[MOST_PAIRS * 2 * (LONGEST_INTEGER + 1)];
    char *end = text;
    for (size_t i = 0; i < ids.count; i++) {
        end = left[i] == NO_ROW ? end : format_integer(end, (int64_t)left[i]);
        *end++ = ',';
        end = right[i] == NO_ROW ? end : format_integer(end, (int64_t)right[i]);
        *end++ = '\n';
    }
    size_t length = (size_t)(end - text);
    uint64_t offset = atomic_fetch_add(&output->offset, length);
    if (output->file) {
        shared_file_write(output->file, offset, text, length);
    }
}

Status output_rows_write(const Cluster *cluster, const char *path, JoinRunner *run, void *context,
                         Error *error) {
    static const char HEADER[] = "left_row,right_row\n";
    SharedFile file;
    if (shared_file_open(cluster, &file, path, error) == STATUS_OK) {
        Output output = {0};
        JoinHooks hooks = {.writer = {write_rows, &output}};
        bool is_right = run(context, &hooks);
        uint64_t end = strlen(HEADER);
        shared_file_write(&file, 0, HEADER, cluster->rank == 0 ? end : 0);
        output.offset = cluster_take_range(cluster, output.offset, &end);
        output.file = &file;
        if (!is_right || !run(context, &hooks)) {
            error_set(error, STATUS_WRONG, "%s is not written: the run gave a wrong result", path);
        }
    }
    return shared_file_close(cluster, &file, error);
}
