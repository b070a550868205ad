#include "harness/calibrate/machine_file.h"

Status machine_file_read(const Cluster *cluster, const char *path, Calibration *calibration,
                         Error *error) {
    (void)cluster, (void)calibration;
    return error_set(error, STATUS_BAD_INPUT, "%s is not a file that calibrate wrote", path);
}
