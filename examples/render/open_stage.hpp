// The stage that a command line asks for.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <voxwalk/io.hpp>

#include "built_in_scene.hpp"
#include "stage.hpp"

namespace example {

/// The model in `file`, or the built-in scene if there is no file. Throws an error that names the file and the cause.
inline Stage openStage(const std::optional<std::string>& file, double aspect, std::optional<vw::Axis> up = {}) {
    if (!file) return builtInScene(aspect);
    auto model = vw::tryLoad(*file);
    if (!model) throw std::runtime_error(model.error().message());
    return studio(std::move(model->volume), model->grid, up.value_or(model->up), aspect);
}

}  // namespace example
