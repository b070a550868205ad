/* The one binding to DuckDB: a database in memory that stays off the network and writes no file.
 * Nothing here is collective. A Duck is for one thread at a time; duck_connect gives more. */
#pragma once

#include "kernels/base/status.h"
#include "kernels/base/text.h"

typedef struct Duck Duck;

typedef struct {
    const char *needed_by; /* for the message when the library is missing: "--sql" */
    int threads;           /* counting the caller; with 1, each connection works on its caller's */
    uint64_t memory_bytes; /* beyond them a statement fails with STATUS_NO_MEMORY; 0 for no limit */
} DuckSettings;

/* Loads the library on first use. `*duck` is NULL after a failure. */
Status duck_open(const DuckSettings *settings, Duck **duck, Error *error);

/* Another connection to the same database. Close it before `duck`. */
Duck *duck_connect(const Duck *duck);
void duck_close(Duck *duck);

/* From now on no connection can read any file but these, or change a setting. */
Status duck_confine(Duck *duck, const char *const *paths, size_t count, Error *error);

/* Opens the message for a sound file with a codec, an encoding or encryption that DuckDB lacks. */
#define DUCK_UNSUPPORTED "not supported: "

/* Runs one statement for its effect. */
Status duck_run(Duck *duck, const char *sql, Error *error);

/* Adds the SQL string that names this one local file to read_parquet() and its like, which would
 * take "a[1]" for a pattern, "~" for the home folder and "s3://b" for an address. */
void duck_add_path(Text *sql, const char *path);

/* The same for a list of files, which is not empty. */
void duck_add_paths(Text *sql, const Names *paths);
