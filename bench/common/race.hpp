// Times several ways of doing one job, side by side, with Google Benchmark.
#pragma once

#include <benchmark/benchmark.h>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "options.hpp"

namespace bench {

struct Contender {
    std::string name;
    std::function<void()> run;
    std::size_t items = 1;            // the rays, cells or edits in one run
    std::function<void()> prepare{};  // untimed, before each run
    bool usesThreads = false;         // if so it is timed by the wall clock, and otherwise by its thread's
};

/// Each contender's seconds an item, in its best round. Rounds are shuffled, so that noise falls on all alike.
std::vector<double> race(const std::string& job, const std::vector<Contender>& contenders, const Options& options);

/// Keeps the work that made `value` from being optimised away.
template <class T>
void keep(T value) {
    benchmark::DoNotOptimize(value);
}

}  // namespace bench
