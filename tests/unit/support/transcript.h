/* All that a scan of a table gives, as one text, so that two ways of reading can be compared. */
#pragma once

#include "datasets/read/scanner.h"

/* The values of the first columns, the count of rows and what was assumed; or only the error's
 * message. `how` needs no columns. The caller frees it. Collective. */
char *transcript_of(const Cluster *readers, const char *path, const FileOptions *options,
                    ScanRequest how);
