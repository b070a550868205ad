/* Standard input and pipes have their rows only once, which is too few for some commands. */
#pragma once

#include "harness/host/whole_file.h"
#include "harness/options/request.h"
#include "harness/options/sql_options.h"

static inline bool request_reads_stream(const Request *request) {
    return request->on_files && (whole_file_is_stream(request->files[LEFT].path) ||
                                 whole_file_is_stream(request->files[RIGHT].path));
}

static inline bool sql_reads_stream(const SqlOptions *sql) {
    bool reads = sql->path && whole_file_is_stream(sql->path);
    for (size_t i = 0; i < sql->tables.count; i++) {
        reads |= whole_file_is_stream(strchr(sql->tables.items[i], '=') + 1);
    }
    return reads;
}
