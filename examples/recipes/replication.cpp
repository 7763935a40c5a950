// Keeps a second copy of a world up to date, by sending only what changed since the last message.
#include <cstddef>
#include <cstdint>
#include <print>
#include <sstream>
#include <string>
#include <utility>
#include <vector>
#include <voxwalk/io.hpp>
#include <voxwalk/octree.hpp>

#include "expect.hpp"

namespace vw = voxwalk;

namespace {

enum class Block : std::uint8_t { stone, brick };
using Blocks = vw::OctreeVolume<Block>;

struct Message {
    std::vector<vw::Box3i> boxes;  // where cells changed
    std::string cells;             // what those boxes hold now, as a .vxw file

    [[nodiscard]] std::size_t bytes() const { return boxes.size() * sizeof(vw::Box3i) + cells.size(); }
};

Message describeChanges(const vw::Snapshot<Block>& before, const vw::Snapshot<Block>& after) {
    Message message;
    Blocks changed;
    vw::forEachChange(before, after, [&](const vw::Box3i& box) {
        message.boxes.push_back(box);
        changed.replace(box, after);
    });
    std::ostringstream file;
    vw::save(file, changed);
    message.cells = std::move(file).str();
    return message;
}

void receive(const Message& message, Blocks& copy) {
    std::istringstream file(message.cells);
    const Blocks changed = vw::load<Block>(file);
    for (const vw::Box3i& box : message.boxes) copy.replace(box, changed);
}

}  // namespace

int main() try {
    Blocks server;
    Blocks client;
    vw::Snapshot<Block> sent;  // empty, so the first message has the whole world
    const auto synchronise = [&] {
        const vw::Snapshot<Block> now = server.snapshot();
        const Message message = describeChanges(std::exchange(sent, now), now);
        receive(message, client);
        std::println("sent {} boxes in {} bytes", message.boxes.size(), message.bytes());
        return message.bytes();
    };

    server.fill(vw::Sphere{{0, 0, 0}, 100}, Block::stone);
    const std::size_t whole = synchronise();
    const vw::Snapshot<Block> untouched = server.snapshot();

    server.erase(vw::Sphere{{0, 100, 0}, 9});
    server.fillBox({{97, 0, 0}, {110, 3, 3}}, Block::brick);
    expect(synchronise() < whole / 50, "a crater and a wall take a small part of what the world took");
    expect(client == server, "the copy has them");

    server.restore(untouched);
    synchronise();
    expect(client == untouched, "undoing is a change like any other");
} catch (const std::exception& error) {
    expect(false, error.what());
}
