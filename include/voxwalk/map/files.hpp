// Loading and saving occupancy maps, as the files that rviz and MoveIt use.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "../io/save.hpp"
#include "../io/source.hpp"
#include "occupancy_map.hpp"
#include "octomap_writer.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

struct MapFormats {
    const LoadLimits& limits;
    const SensorModel& model;

    static bool knows(std::string_view start) noexcept {
        return bt::startsFile(start) || withoutByteOrderMark(start).starts_with(octomap::fullSignature);
    }

    static const char* whyUnknown(std::string_view /*start*/) noexcept {
        return "it is not an OctoMap .bt or .ot file";
    }

    [[nodiscard]] FileResult<OccupancyMap> read(std::string_view file) const {
        std::optional<FileError> fault;
        Input input(file, fault);
        Odds odds{OddsModel(model)};
        const double resolution = octomap::Reader(input, limits, odds).read();
        if (fault) return std::unexpected(*fault);
        return MapAccess::mapOf({{}, resolution}, model, std::move(odds));
    }
};

template <class Target>
FileResult<std::size_t> writeMap(Target& target, const OccupancyMap& map, octomap::Format format) {
    return writeTo(target, [&](std::string& bytes) {
        return octomap::Writer(MapAccess::oddsOf(map), format).write(map.grid(), bytes);
    });
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// The map in an OctoMap .bt or .ot file, with its free space, or an error with the cause and the offset.
///
/// `source` is a path, a binary stream or a span of bytes. Neither format holds a sensor model, so the map gets
/// `model`. The cells of a .bt file are at its lowest or its highest odds.
template <class Source>
[[nodiscard]] FileResult<OccupancyMap> tryLoadMap(Source&& source, const LoadLimits& limits = {},
                                                  const SensorModel& model = {}) {
    return detail::readSource(source, detail::MapFormats{limits, model});
}

/// As tryLoadMap, but throws FileError.
template <class Source>
[[nodiscard]] OccupancyMap loadMap(Source&& source, const LoadLimits& limits = {}, const SensorModel& model = {}) {
    return detail::valueOrThrow(tryLoadMap(source, limits, model));
}

/// Saves each cell's state as an OctoMap .bt file, to a path or a binary stream. Returns the bytes written, or an
/// error.
///
/// The map's grid must have its origin at zero and one positive cell size, and its known cells must lie from -32768 to
/// 32767. If it fails, a file that was at the path is as it was.
template <class Target>
[[nodiscard]] FileResult<std::size_t> trySaveBt(Target&& target, const OccupancyMap& map) {
    return detail::writeMap(target, map, detail::octomap::Format::binary);
}

/// The same for an .ot file, which has each cell's log-odds.
template <class Target>
[[nodiscard]] FileResult<std::size_t> trySaveOt(Target&& target, const OccupancyMap& map) {
    return detail::writeMap(target, map, detail::octomap::Format::full);
}

/// As trySaveBt, but throws FileError.
template <class Target>
void saveBt(Target&& target, const OccupancyMap& map) {
    detail::valueOrThrow(trySaveBt(target, map));
}

/// As trySaveOt, but throws FileError.
template <class Target>
void saveOt(Target&& target, const OccupancyMap& map) {
    detail::valueOrThrow(trySaveOt(target, map));
}

}  // namespace voxwalk::inline VOXWALK_BUILD
