#include "race.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace bench {
namespace {

class BestTimes : public benchmark::ConsoleReporter {
public:
    BestTimes(std::size_t contenders, bool verbose)
        : ConsoleReporter(OO_None), seconds(contenders, HUGE_VAL), verbose_(verbose) {}

    bool ReportContext(const Context& context) override {
        name_field_width_ = context.name_field_width;
        return true;
    }

    void ReportRuns(const std::vector<Run>& runs) override {
        for (const Run& run : runs) {
            if (run.run_type != Run::RT_Iteration) continue;
            double& best = seconds.at(static_cast<std::size_t>(run.family_index));
            best = std::min(best, 1 / run.counters.at("items_per_second").value);
            if (verbose_) PrintRunData(run);
        }
    }

    std::vector<double> seconds;

private:
    bool verbose_;
};

void timeRuns(benchmark::State& state, const Contender& contender) {
    while (state.KeepRunning()) {
        if (contender.prepare) {
            state.PauseTiming();
            contender.prepare();
            state.ResumeTiming();
        }
        contender.run();
    }
    state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(contender.items));
}

void shuffleRounds() {
    // Google Benchmark takes this setting only as a flag.
    static char program[] = "bench";
    static char flag[] = "--benchmark_enable_random_interleaving=true";
    char* arguments[] = {program, flag};
    int count = 2;
    benchmark::Initialize(&count, arguments);
}

}  // namespace

std::vector<double> race(const std::string& job, const std::vector<Contender>& contenders, const Options& options) {
    shuffleRounds();
    for (const Contender& contender : contenders) {
        auto* const entry = benchmark::RegisterBenchmark((job + "/" + contender.name).c_str(), timeRuns, contender);
        entry->Repetitions(options.rounds);
        if (contender.usesThreads) entry->UseRealTime();
        // Preparing may take far longer than running, and the search for a count of iterations does not see that.
        if (contender.prepare) {
            entry->Iterations(1);
        } else {
            entry->MinTime(options.minSeconds);
        }
    }
    BestTimes best(contenders.size(), options.verbose);
    benchmark::RunSpecifiedBenchmarks(&best, "all");
    benchmark::ClearRegisteredBenchmarks();
    return best.seconds;
}

}  // namespace bench
