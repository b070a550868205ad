
#include "harness/results/figures.h"
#include "harness/results/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// clang-format off
/* The benchmarks are stored beside these, in a section for each kind. */
static const Schema RESULT = {STRUCT_OF(Result,
    {FIELD(Result, file), UNSTORED},
    {FIELD_AS(Result, context, &context_schema)},
    {FIELD(Result, complete)},
    {FIELD_AS(Result, storage, LIST_OF(&storage_schema)), OPTIONAL},
    {FIELD_AS(Result, findings, LIST_OF(&finding_schema)), OPTIONAL})};
// clang-format on

static Benchmark *keep(Result *result, const Benchmark *benchmark) {
    Benchmark *kept = memory_new(1, sizeof *kept);
    *kept = *benchmark;
    LIST_ADD(&result->benchmarks, kept);
    return kept;
}

const Benchmark *result_add(Result *result, Benchmark *benchmark, char *report) {
    Benchmark *merged =
        result ? (Benchmark *)benchmarks_find(&result->benchmarks, benchmark->name) : NULL;
    if (merged) {
        rounds_add(merged, benchmark);
    } else if (result) {
        merged = keep(result, benchmark);
        rounds_start(merged);
    } else {
        benchmark_free(benchmark);
    }
    if (merged) {
        library_report_add(result, merged, report);
    }
    free(report);
    return merged;
}

Status result_write(const Result *result, const char *path, Error *error) {
    json_t *document = json_store(&RESULT, result);
    library_report_store(result, document);
    for (BenchmarkKind kind = 0; kind < BENCHMARK_KINDS; kind++) {
        json_t *section = json_array();
        for (size_t i = 0; i < result->benchmarks.count; i++) {
            const Benchmark *benchmark = result->benchmarks.items[i];
            if (benchmark->kind == kind) {
                json_array_append_new(section,
                                      json_store(benchmark_sections[kind].schema, benchmark));
            }
        }
        /* Even empty, `joins` is what marks the file as a result. */
        if (kind == BENCHMARK_JOIN || json_array_size(section)) {
            json_object_set(document, benchmark_sections[kind].name, section);
        }
        json_decref(section);
    }
    return json_write(document, path, error);
}

void result_free(Result *result) {
    for (size_t i = 0; i < result->benchmarks.count; i++) {
        benchmark_free((Benchmark *)result->benchmarks.items[i]);
        free((Benchmark *)result->benchmarks.items[i]);
    }
    free(result->benchmarks.items);
    json_decref(result->library_report);
    schema_free(&RESULT, result);
}

static bool load_section(Result *result, BenchmarkKind kind, const json_t *document,
                         JsonFault *fault) {
    typedef LIST(Benchmark) Loaded;
    const Section *section = &benchmark_sections[kind];
    const Member members[] = {{section->name, 0, LIST_OF(section->schema), .presence = OPTIONAL},
                              {0}};
    Loaded loaded = {0};
    bool is_whole = json_load(&(Schema){FORM_STRUCT, sizeof loaded, .members = members}, document,
                              &loaded, fault);
    for (size_t i = 0; i < loaded.count; i++) {
        keep(result, &loaded.items[i])->kind = kind;
    }
    free(loaded.items);
    return is_whole;
}

static Status load(Result *result, const json_t *document, Error *error) {
    double version = json_number_value(json_object_get(document, "format_version"));
    if (version < 1 || !json_is_array(json_object_get(document, "joins"))) {
        return error_set(error, STATUS_BAD_INPUT,
                         "%s is not a result of join, query, predict or suite: it has no '%s'",
                         result->file, version < 1 ? "format_version" : "joins");
    }
    JsonFault fault = {0};
    bool is_whole = json_load(&RESULT, document, result, &fault);
    for (BenchmarkKind kind = 0; kind < BENCHMARK_KINDS && is_whole; kind++) {
        is_whole = load_section(result, kind, document, &fault);
    }
    return is_whole ? STATUS_OK : json_report_fault(&fault, result->file, error);
}

static void number_run(Results *results, size_t run) {
    for (size_t i = 0; i < results->items[run].benchmarks.count; i++) {
        ((Benchmark *)results->items[run].benchmarks.items[i])->run = run;
    }
}

Status results_read(Results *results, const char *path, Error *error) {
    json_t *document = json_read(path, error);
    if (!document) {
        return error->status;
    }
    Result result = {.file = text_copy(path)};
    Status status = load(&result, document, error);
    json_decref(document);
    if (status != STATUS_OK) {
        result_free(&result);
        return status;
    }
    LIST_ADD(results, result);
    number_run(results, results->count - 1);
    return STATUS_OK;
}

Benchmarks results_named(const Results *results, const char *name) {
    Benchmarks named = {0};
    for (size_t i = 0; i < results->count; i++) {
        const Benchmark *own = benchmarks_find(&results->items[i].benchmarks, name);
        if (own) {
            LIST_ADD(&named, own);
        }
    }
    return named;
}

typedef struct {
    double when;
    size_t place;
    Result result;
} DatedResult;

static int compare_dated(const void *first, const void *second) {
    const DatedResult *a = first;
    const DatedResult *b = second;
    return a->when != b->when ? (a->when > b->when) - (a->when < b->when)
                              : (a->place > b->place) - (a->place < b->place);
}

void results_sort(Results *results) {
    DatedResult *dated = memory_new(results->count, sizeof *dated);
    for (size_t i = 0; i < results->count; i++) {
        /* One whose date cannot be read comes first. */
        dated[i] = (DatedResult){fmax(date_seconds(results->items[i].context.date), -INFINITY), i,
                                 results->items[i]};
    }
    qsort(dated, results->count, sizeof *dated, compare_dated);
    for (size_t run = 0; run < results->count; run++) {
        results->items[run] = dated[run].result;
        number_run(results, run);
    }
    free(dated);
}

void results_free(Results *results) {
    for (size_t i = 0; i < results->count; i++) {
        result_free(&results->items[i]);
    }
    free(results->items);
}
