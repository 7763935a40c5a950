// Asking queries.comp and queries.hlsl, on the system's Vulkan device.
#pragma once

#include <voxwalk/shader.hpp>

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "vulkan.hpp"

namespace testing {

struct Question {
    voxwalk::Vec3f origin;
    float tMin = 0;
    voxwalk::Vec3f direction;
    float tMax = 0;
    alignas(16) voxwalk::Vec3i cell;
};

struct Answer {
    voxwalk::Vec3i cell;
    std::uint32_t voxel;
    voxwalk::Vec3i normal;
    float t;
    std::uint32_t found;
    std::uint32_t gaveUp;
    std::uint32_t occluded;
    std::uint32_t isCellOccupied;
    alignas(16) std::uint32_t voxelOfCell;
};

inline std::vector<Answer> ask(const std::string& shader, std::span<const std::uint32_t> words,
                               std::vector<Question> questions) {
    static const example::Device device;
    static std::map<std::string, example::Owned<VkPipeline>> shaders;
    if (!shaders.contains(shader)) shaders[shader] = device.loadShader(SHADER_FOLDER "/" + shader + ".spv");

    const std::size_t count = questions.size();
    const std::size_t groups = (count + 63) / 64;
    questions.resize(groups * 64);
    const example::Buffer volume = device.upload(words);
    const example::Buffer asked = device.upload<Question>(questions);
    const example::Buffer answered = device.makeBuffer(questions.size() * sizeof(Answer));
    device.run(shaders[shader], {&volume, &asked, &answered}, static_cast<std::uint32_t>(groups));
    return {std::from_range, answered.as<Answer>().first(count)};
}

}  // namespace testing
