// OpenVDB and NanoVDB behind a small interface, as their headers take a minute to compile. Link bench-vdb.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "scenes.hpp"

namespace bench {

/// Writes the first occupied cell of each ray.
using CellFinder = std::function<void(std::span<const vw::Ray3f>, std::span<std::optional<vw::Vec3i>>)>;

/// An Int32Tree, used on one thread. Each member is a whole loop, so that the accessor is cached and inlined.
class VdbVolume {
public:
    VdbVolume();
    VdbVolume(const VdbVolume& other);
    VdbVolume& operator=(const VdbVolume& other);
    ~VdbVolume();

    /// Fills the boxes and prunes, which OpenVDB needs before its tree is minimal.
    void build(std::span<const FilledBox> boxes);

    void fillBox(const vw::Box3i& box, vw::Voxel voxel);
    void eraseBox(const vw::Box3i& box);
    void erase(std::span<const vw::Sphere> spheres);

    /// Gives cell i the voxel colour(i).
    void putCells(std::span<const vw::Vec3i> cells);
    void eraseCells(std::span<const vw::Vec3i> cells);

    /// The sum of the voxels' bits, read with the cached accessor or without it.
    [[nodiscard]] std::uint32_t sumCached(std::span<const vw::Vec3i> cells) const;
    [[nodiscard]] std::uint32_t sumUncached(std::span<const vw::Vec3i> cells) const;

    [[nodiscard]] std::uint64_t cellCount() const;
    [[nodiscard]] std::size_t memoryBytes() const;

    /// OpenVDB's DDA, nested through the levels of the tree as it is now.
    [[nodiscard]] CellFinder finder() const;

    /// NanoVDB's firstActive, which jumps a cell at a time and so cuts corners, and its DDA nested through the levels.
    /// None where NanoVDB is not installed.
    [[nodiscard]] std::vector<CellFinder> nanoFinders() const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

}  // namespace bench
