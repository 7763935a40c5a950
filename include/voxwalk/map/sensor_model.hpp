// How much a scan's word on a cell counts, as probabilities and as the log-odds that a map keeps.
#pragma once

#include <cmath>
#include <cstdint>

#include "../support/failure.hpp"
#include "../support/floats.hpp"
#include "../support/joined.hpp"

namespace voxwalk {

/// What a map knows of a cell.
enum class Occupancy : std::uint8_t {
    unknown,   ///< No beam has reached it.
    free,      ///< It is less likely to be occupied than SensorModel::threshold.
    occupied,  ///< It is at least that likely.
};

/// Probabilities that a cell is occupied. The defaults are OctoMap's. Each lies between 10^-6 and 1 - 10^-6.
struct SensorModel {
    double hit = 0.7;        ///< Given that a beam ended in it. At least a half.
    double miss = 0.4;       ///< Given that a beam went through it. At most a half.
    double lowest = 0.1192;  ///< No cell goes below this, so that it can change its mind.
    double highest = 0.971;  ///< Nor above this.
    double threshold = 0.5;  ///< From which a cell counts as occupied. Above `lowest`, and at most `highest`.
};

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Log-odds in fixed point, which reach almost to 16.
using LogOdds = std::int16_t;
inline constexpr double logOddsStep = 0x1p-11;
inline constexpr LogOdds unknownOdds = INT16_MIN;

inline LogOdds roundedOdds(double logOdds) noexcept {
    return static_cast<LogOdds>(floorOf(clamped<double>(logOdds / logOddsStep, -INT16_MAX, INT16_MAX) + 0.5));
}

struct OddsModel {
    LogOdds hit;
    LogOdds miss;
    LogOdds lowest;
    LogOdds highest;
    LogOdds threshold;

    explicit OddsModel(const SensorModel& model)
        : hit(oddsOf(model.hit, "hit")),
          miss(oddsOf(model.miss, "miss")),
          lowest(oddsOf(model.lowest, "lowest")),
          highest(oddsOf(model.highest, "highest")),
          threshold(oddsOf(model.threshold, "threshold")) {
        if (model.hit < 0.5) refuse("hit", "must be at least 0.5");
        if (model.miss > 0.5) refuse("miss", "must be at most 0.5");
        if (lowest >= threshold) refuse("lowest", "must be below the threshold");
        if (highest < threshold) refuse("highest", "must not be below the threshold");
    }

    [[nodiscard]] Occupancy stateOf(LogOdds odds) const noexcept {
        return odds >= threshold ? Occupancy::occupied : odds == unknownOdds ? Occupancy::unknown : Occupancy::free;
    }

private:
    [[noreturn]] static void refuse(const char* name, const char* rule) {
        fail(std::invalid_argument(joined("voxwalk: SensorModel::", name, " ", rule)));
    }

    static LogOdds oddsOf(const double& probability, const char* name) {
        if (isNan(probability) || probability < 1e-6 || probability > 1 - 1e-6)
            refuse(name, "must be between 0.000001 and 0.999999");
        return roundedOdds(std::log(probability / (1 - probability)));
    }
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
