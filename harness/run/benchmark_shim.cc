#include "harness/run/benchmark_shim.h"

#include <benchmark/benchmark.h>

#include <cstring>
#include <sstream>
#include <string_view>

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

// The library reads its flags from BENCHMARK_* and V while it is being loaded, and they can add
// warm-up runs, drop repetitions or skip the benchmark. Only .preinit_array runs early enough to
// hide them, and unsetenv does not work yet.
void hide_library_settings(int /*argc*/, char ** /*argv*/, char **environment) {
    static char hidden[] = "SKEWBENCH_HIDDEN=";
    for (; *environment != nullptr; environment++) {
        if (std::string_view entry = *environment;
            entry.substr(0, 10) == "BENCHMARK_" || entry.substr(0, 2) == "V=") {
            *environment = hidden;
        }
    }
}

[[gnu::used, gnu::section(".preinit_array")]] auto *const before_loading = hide_library_settings;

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
