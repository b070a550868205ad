#include "harness/measure/benchmark_shim.h"

#include <benchmark/benchmark.h>

#include <cstring>
#include <sstream>

namespace {

// The library appends iteration and repetition counts to a name, which would break its history.
class StableNameReporter : public benchmark::JSONReporter {
  public:
    void ReportRuns(const std::vector<Run> &runs) override {
        std::vector<Run> renamed = runs;
        for (Run &run : renamed) {
            run.run_name.iterations.clear();
            run.run_name.repetitions.clear();
            run.run_name.time_type.clear();
        }
        JSONReporter::ReportRuns(renamed);
    }
};

} // namespace

char *benchmark_shim_run(const char *name, int repetitions, BenchmarkBody *body, void *context) {
    auto timed = [=](benchmark::State &state) {
        while (state.KeepRunning()) {
            state.SetIterationTime(body(context));
        }
    };
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library's registry owns it.
    auto *registered = benchmark::RegisterBenchmark(name, timed);
    registered->UseManualTime()
        ->Iterations(1)
        ->Repetitions(repetitions)
        ->Unit(benchmark::kMillisecond);
    std::ostringstream report;
    StableNameReporter reporter;
    reporter.SetOutputStream(&report);
    benchmark::RunSpecifiedBenchmarks(&reporter, ".");
    benchmark::ClearRegisteredBenchmarks();
    return strdup(report.str().c_str());
}
