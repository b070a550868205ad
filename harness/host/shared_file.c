/* A file that all ranks and threads write at once, so that no rank has to gather the rows. */
#include "harness/host/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

Status shared_file_open(const Cluster *cluster, SharedFile *file, const char *path, Error *error) {
    *file = (SharedFile){.path = path, .descriptor = -1};
    if (cluster->rank == 0 && whole_file_is_stream(path)) {
        error_set(error, STATUS_BAD_INPUT,
                  "cannot write %s: all ranks write it at once, so it must be a regular file",
                  path);
    } else if (cluster->rank == 0) {
        whole_file_open(&file->whole, path, error);
    }
    if (cluster_agree(cluster, error) != STATUS_OK) {
        return error->status;
    }
    const char *own = file->whole.temporary;
    Bytes name = cluster_gather_all(cluster, own, own ? strlen(own) + 1 : 0);
    file->descriptor = open(name.data, O_WRONLY);
    if (file->descriptor < 0) {
        char host[256] = "";
        gethostname(host, sizeof host - 1);
        error_set(
            error, STATUS_BAD_INPUT,
            "cannot write %s from host %s: %s. It must be on a file system that all hosts share",
            path, host, strerror(errno));
    }
    free(name.data);
    return cluster_agree(cluster, error);
}

void shared_file_write(SharedFile *file, uint64_t offset, const char *bytes, size_t length) {
    while (length > 0 && file->failure == 0) {
        ssize_t written = pwrite(file->descriptor, bytes, length, (off_t)offset);
        if (written < 0) {
            file->failure = errno;
            return;
        }
        bytes += written;
        offset += (uint64_t)written;
        length -= (size_t)written;
    }
}

Status shared_file_close(const Cluster *cluster, SharedFile *file, Error *error) {
    if (file->descriptor >= 0 && close(file->descriptor) != 0) {
        file->failure = errno;
    }
    if (file->failure) {
        error_set(error, STATUS_BAD_INPUT, "cannot write %s: %s", file->path,
                  strerror(file->failure));
    }
    cluster_agree(cluster, error);
    whole_file_close(&file->whole, error);
    return cluster_agree(cluster, error);
}
