/* Google Benchmark for C. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Does the work once, and returns the seconds that it took. */
typedef double BenchmarkBody(void *context);

/* Runs `repetitions` timed repetitions, and returns Google Benchmark's JSON report of them, which
 * the caller frees. */
char *benchmark_shim_run(const char *name, int repetitions, BenchmarkBody *body, void *context);

#ifdef __cplusplus
}
#endif
