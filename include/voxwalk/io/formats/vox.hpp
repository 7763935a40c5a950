// MagicaVoxel .vox: placing the models of a scene in one volume.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "../../octree/builder.hpp"
#include "../../support/joined.hpp"
#include "../contents.hpp"
#include "vox_chunks.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD::vox {

inline bool isVisible(const Document& document, const Node& node) {
    return !node.isHidden && !(node.layer && document.hiddenLayers.contains(*node.layer));
}

/// Finds what is wrong with a scene graph, or too large in it, in time that follows the file and not the scene.
class Survey {
public:
    Survey(const Document& document, const LoadLimits& limits, Input& input)
        : document_(document), limits_(limits), input_(input) {}

    struct Cost {
        std::uint64_t instances = 1;
        std::uint64_t cells = 0;
        std::uint64_t bytes = 0;
        int nesting = 1;
    };

    /// The cost of a node with all below it. `depth` counts the nodes above, and `from` is where it was named.
    Cost ofNode(std::int32_t id, int depth, std::size_t from) {
        const auto found = document_.nodes.find(id);
        if (found == document_.nodes.end()) return refuse(joined("node ", id, " is missing"), from);
        const Node& node = found->second;
        const auto [known, isNew] = costs_.try_emplace(id);
        if (isNew && depth < limits_.nesting) known->second = measure(node, depth);
        if (!isNew && !known->second) return refuse(joined("the scene has a cycle through node ", id), from);
        if (!known->second || known->second->nesting > limits_.nesting - depth) {
            return refuse(pastLimit("nesting", std::uint64_t(limits_.nesting)), node.offset);
        }
        return *known->second;
    }

    /// The cost of a node that holds only that model. Each of its regions is taken to need a block of the pool.
    Cost ofModel(std::int32_t number, std::size_t from) {
        if (std::size_t(number) >= document_.models.size()) {
            return refuse(joined("model ", number, " is missing"), from);
        }
        const Model& model = document_.models[std::size_t(number)];
        if (!model.voxels) return refuse(joined("model ", number, " has no XYZI chunk"), model.offset);
        return with({}, {0, model.voxels->size() / 4, model.regions * bytesPerBlock, 0}, model.offset);
    }

private:
    Cost measure(const Node& node, int depth) {
        if (!isVisible(document_, node)) return {};
        Cost cost = node.model ? ofModel(*node.model, node.offset) : Cost{};
        for (std::size_t i = 0; i < node.children.size() && input_.ok(); ++i) {
            cost = with(cost, ofNode(node.children[i], depth + 1, node.offset), node.offset);
        }
        return cost;
    }

    Cost with(const Cost& parent, const Cost& child, std::size_t offset) {
        return {sum(parent.instances, child.instances, "instances", limits_.instances, offset),
                sum(parent.cells, child.cells, "instancedCells", limits_.instancedCells, offset),
                sum(parent.bytes, child.bytes, "memoryBytes", limits_.memoryBytes, offset),
                greater(parent.nesting, child.nesting + 1)};
    }

    std::uint64_t sum(std::uint64_t a, std::uint64_t b, const char* field, std::uint64_t limit, std::size_t offset) {
        if (a > limit || b > limit - a) refuse(pastLimit(field, limit), offset);
        return a + b;
    }

    Cost refuse(const std::string& cause, std::size_t offset) {
        input_.refuse(cause, offset);
        return {};
    }

    const Document& document_;
    const LoadLimits& limits_;
    Input& input_;
    std::map<std::int32_t, std::optional<Cost>> costs_;  // empty while a node is being measured
};

/// Puts what has passed the Survey into a volume.
template <class Allocator>
class Placer {
public:
    Placer(const Document& document, const LoadLimits& limits, Input& input, OctreeVolume<Voxel, Allocator>& volume)
        : document_(document), budget_(lesser(limits.memoryBytes, defaultMemoryLimit)), input_(input), volume_(volume) {
        volume_.setMemoryLimit(limitAbove(budget_));
    }

    void placeNode(std::int32_t id, const Transform& parent) {
        const Node& node = document_.nodes.find(id)->second;
        if (!isVisible(document_, node)) return;
        const Transform transform = parent.after(node.transform);
        if (node.model) {
            const Model& model = document_.models[std::size_t(*node.model)];
            placeModel(model, transform.after({.translation = -(model.size / 2)}));
        }
        // Where instances overlap, the last wins before version 200, and the first from then on.
        const std::size_t count = node.children.size();
        for (std::size_t i = 0; i < count && input_.ok(); ++i) {
            placeNode(node.children[document_.version < 200 ? i : count - 1 - i], transform);
        }
    }

    void placeModel(const Model& model, Transform transform) {
        // The transform moves a cell's low corner, and on a negated axis that becomes its high corner.
        for (int i = 0; i < 3; ++i) transform.translation[i] -= transform.sign[i] < 0 ? 1 : 0;
        const Box<std::int64_t, 3> range{indexRange().min, indexRange().max};
        const std::string_view voxels = *model.voxels;
        for (std::size_t at = 0; at < voxels.size(); at += 4) {
            const auto byte = [&](std::size_t i) { return static_cast<std::uint8_t>(voxels[at + i]); };
            if (byte(3) == 0) continue;
            const Point cell = transform({byte(0), byte(1), byte(2)});
            if (!range.contains(cell)) return input_.refuse("a model lies outside the index range", model.offset);
            volume_.putCell(cell.as<std::int32_t>(), document_.palette[byte(3)]);
            if (VolumeAccess::storageOf(volume_).arrays.used.bytes() > budget_)
                return input_.refuse(pastLimit("memoryBytes", budget_), model.offset);
        }
    }

private:
    const Document& document_;
    std::size_t budget_;
    Input& input_;
    OctreeVolume<Voxel, Allocator>& volume_;
};

template <class Allocator>
void read(Input& input, const LoadLimits& limits, FileContents<Voxel, Allocator>& contents) {
    const Document document = readDocument(input);
    Survey survey(document, limits, input);
    Placer placer(document, limits, input, contents.volume);
    if (!document.nodes.empty()) {
        survey.ofNode(0, 0, document.nodes.begin()->second.offset);
        if (input.ok()) placer.placeNode(0, {});
    } else if (!document.models.empty()) {
        // With no graph, further models are the frames of an animation.
        survey.ofModel(0, 0);
        if (input.ok()) placer.placeModel(document.models[0], {});
    }
    contents.volume.setMemoryLimit(defaultMemoryLimit);
    if (input.ok() && contents.volume.memoryBytes() > limits.memoryBytes) contents.volume.shrinkToFit();
    contents.up = Axis::z;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD::vox
