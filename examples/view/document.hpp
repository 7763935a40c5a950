// The stage that is being edited, its history, and where it is saved.
#pragma once

#include <CLI/CLI.hpp>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <format>
#include <optional>
#include <string>
#include <utility>
#include <vector>
#include <voxwalk/io.hpp>

#include "../render/stage.hpp"

namespace example {

class Document {
public:
    Stage stage;

    /// `opened` came from `source`, or is the built-in scene.
    Document(Stage opened, const std::optional<std::string>& source, const std::optional<std::string>& output)
        : stage(std::move(opened)), source_(source.value_or("scene")), path_(output) {
        // Other formats hold more than a volume does, such as a scene graph or free space, so they are never replaced.
        if (!path_ && CLI::detail::to_lower(source_.extension().string()) == ".vxw") path_ = source_;
    }

    /// Sets the cell, or empties it.
    void edit(const vw::Vec3i& cell, const std::optional<vw::Voxel>& voxel) {
        const std::optional<vw::Voxel> old = stage.volume.getCell(cell);
        if (old == voxel) return;
        undone_.clear();
        done_.push_back(present());
        if (voxel) {
            stage.volume.putCell(cell, *voxel);
        } else {
            stage.volume.eraseCell(cell);
        }
        cellCount_ = cellCount_ + (voxel ? 1 : 0) - (old ? 1 : 0);
    }

    void undo() { step(done_, undone_); }
    void redo() { step(undone_, done_); }

    [[nodiscard]] bool isModified() const { return stage.volume != saved_; }
    [[nodiscard]] std::uint64_t cellCount() const { return cellCount_; }

    /// Where `save` will write.
    [[nodiscard]] std::filesystem::path path() const { return path_ ? *path_ : unusedPath(source_); }

    /// Returns the file's path.
    vw::FileResult<std::filesystem::path> save() { return saveAs(path()); }

    /// Saves to a new file, as nobody has asked for the old one to be replaced.
    vw::FileResult<std::filesystem::path> saveCopy() { return saveAs(unusedPath(path())); }

private:
    struct State {
        vw::Snapshot<> cells;
        std::uint64_t cellCount;
    };

    [[nodiscard]] State present() const { return {stage.volume.snapshot(), cellCount_}; }

    /// Goes to the last state of `from`, and keeps the present one in `to`.
    void step(std::vector<State>& from, std::vector<State>& to) {
        if (from.empty()) return;
        to.push_back(present());
        stage.volume.restore(from.back().cells);
        cellCount_ = from.back().cellCount;
        from.pop_back();
    }

    /// NAME.vxw beside `model`, or else the first of NAME-2.vxw, NAME-3.vxw and so on that is free.
    static std::filesystem::path unusedPath(const std::filesystem::path& model) {
        for (int number = 1;; ++number) {
            std::filesystem::path path = model.parent_path() / model.stem();
            path += number == 1 ? ".vxw" : std::format("-{}.vxw", number);
            if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return path;
        }
    }

    vw::FileResult<std::filesystem::path> saveAs(const std::filesystem::path& path) {
        return vw::trySave(path, stage.volume, {stage.settings.grid, stage.up}).transform([&](std::size_t) {
            saved_ = stage.volume.snapshot();
            path_ = path;
            return path;
        });
    }

    std::filesystem::path source_;
    std::optional<std::filesystem::path> path_;
    std::uint64_t cellCount_ = stage.volume.cellCount();
    vw::Snapshot<> saved_ = stage.volume.snapshot();
    std::vector<State> done_;
    std::vector<State> undone_;
};

}  // namespace example
