// A world that streams chunks in and out around a player, and saves itself on another thread while the game goes on.
#include <cstdint>
#include <filesystem>
#include <future>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <voxwalk/io.hpp>
#include <voxwalk/octree.hpp>

#include "expect.hpp"

namespace vw = voxwalk;

namespace {

enum class Block : std::uint8_t { stone, torch };
using Blocks = vw::OctreeVolume<Block>;

// A multiple of 16, so that chunks move as whole nodes.
constexpr int chunkEdge = 32;

vw::Box3i boxOf(const vw::Vec3i& chunk) { return {chunk * chunkEdge, (chunk + vw::Vec3i::all(1)) * chunkEdge}; }

class World {
public:
    Blocks blocks;

    /// Keeps the 3 x 3 chunks around `centre` in the volume, and no others.
    void streamAround(const vw::Vec3i& centre) {
        std::unordered_set<vw::Vec3i> wanted;
        for (int i = 0; i < 9; ++i) wanted.insert(centre + vw::Vec3i{i % 3 - 1, 0, i / 3 - 1});
        for (const vw::Vec3i& chunk : loaded_) {
            if (!wanted.contains(chunk)) unload(chunk);
        }
        for (const vw::Vec3i& chunk : wanted) {
            if (!loaded_.contains(chunk)) load(chunk);
        }
        loaded_ = std::move(wanted);
    }

private:
    void unload(const vw::Vec3i& chunk) {
        stored_[chunk] = blocks.extract(boxOf(chunk));
        blocks.eraseBox(boxOf(chunk));
    }

    void load(const vw::Vec3i& chunk) {
        if (const auto stored = stored_.extract(chunk)) return blocks.replace(boxOf(chunk), stored.mapped());
        blocks.generate(boxOf(chunk), [](const vw::Vec3i& cell) {
            return cell.y < 8 + ((cell.x + cell.z) >> 3 & 7) ? std::optional(Block::stone) : std::nullopt;
        });
    }

    std::unordered_set<vw::Vec3i> loaded_;
    std::unordered_map<vw::Vec3i, Blocks> stored_;  // a game would keep these in files
};

}  // namespace

int main() try {
    const std::filesystem::path file = "autosave.vxw";
    World world;
    vw::Snapshot<Block> saved;
    std::future<void> saving;

    // The player walks out, leaving a torch in each chunk, and back again.
    for (int step = 0; step <= 16; ++step) {
        const vw::Vec3i chunk{step <= 8 ? step : 16 - step, 0, 0};
        world.streamAround(chunk);
        if (step < 8) world.blocks.putCell(boxOf(chunk).min + vw::Vec3i{0, 20, 0}, Block::torch);
        if (step != 4) continue;
        saved = world.blocks.snapshot();
        saving = std::async(std::launch::async, [=] { vw::save(file, saved); });
    }
    saving.get();

    expect(world.blocks.bounds().extent().x == 3 * chunkEdge, "only the chunks near the player are in the volume");
    expect(world.blocks.getCell({0, 20, 0}) == Block::torch, "a chunk comes back with its edits");
    const Blocks loaded = vw::load<Block>(file);
    expect(loaded == saved && loaded.getCell({4 * chunkEdge, 20, 0}),
           "the file has the world as it was when saving began");
    std::filesystem::remove(file);
} catch (const std::exception& error) {
    expect(false, error.what());
}
