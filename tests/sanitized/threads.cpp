// Readers of snapshots beside a writer. ThreadSanitizer does most of the checking.
#include <doctest/doctest.h>
#include <voxwalk/io.hpp>
#include <voxwalk/octree.hpp>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <sstream>
#include <thread>
#include <vector>

#include "support/random.hpp"

namespace {

namespace vw = voxwalk;
using Volume = vw::OctreeVolume<std::uint32_t>;
using Snapshot = vw::Snapshot<std::uint32_t>;
using Hit = vw::Hit<float, std::uint32_t>;

/// A snapshot, and what the writer's rays met in it.
struct Frame {
    Snapshot cells;
    std::vector<Hit> hits;
};

class Mailbox {
public:
    void post(const Frame& frame) {
        const std::scoped_lock lock(mutex_);
        latest_ = frame;
    }

    Frame latest() {
        const std::scoped_lock lock(mutex_);
        return latest_;
    }

private:
    std::mutex mutex_;
    Frame latest_;
};

/// A fan, which goes as packets, and then scattered rays.
std::vector<vw::Ray3f> makeRays() {
    std::vector<vw::Ray3f> rays;
    rays.reserve(256);
    testing::Random random(1);
    const auto any = [&](double reach) { return static_cast<float>(random.real(-reach, reach)); };
    for (int i = 0; i < 128; ++i) rays.push_back({{0, 90, 0}, {static_cast<float>(i) / 256, -1, 0.1F}});
    for (int i = 0; i < 128; ++i) rays.push_back({{any(90), 40, any(90)}, {any(2), any(1), any(2)}});
    return rays;
}

bool readsRight(const Frame& frame, const Snapshot& earlier, const std::vector<vw::Ray3f>& rays) {
    std::vector<Hit> hits(rays.size());
    vw::traceCells(frame.cells, rays, hits);
    Volume copy;
    copy.restore(earlier);
    vw::forEachChange(earlier, frame.cells, [&](const vw::Box3i& box) { copy.replace(box, frame.cells); });
    std::stringstream file;
    vw::save(file, frame.cells);
    return hits == frame.hits && vw::traceCell(frame.cells, rays.back()) == hits.back() && copy == frame.cells;
}

}  // namespace

TEST_CASE(
    "snapshots are read, copied and dropped on other threads while their volume is edited, and after it is gone") {
    const std::vector<vw::Ray3f> rays = makeRays();
    Mailbox mailbox;
    mailbox.post({{}, std::vector<Hit>(rays.size())});
    std::atomic<int> reads = 0;
    std::atomic<int> wrong = 0;
    const auto read = [&](const std::stop_token& stop) {
        Snapshot earlier;
        for (bool isLast = false; !isLast; ++reads) {
            isLast = stop.stop_requested();
            const Frame frame = mailbox.latest();
            wrong += int{!readsRight(frame, earlier, rays)};
            earlier = frame.cells;
        }
    };
    {
        const std::jthread readers[] = {std::jthread(read), std::jthread(read)};
        testing::Random random(2);
        Volume world;
        Snapshot kept;
        for (int step = 0; step < 400; ++step) {
            const vw::Box3i box = random.boxIn(vw::Box3i{{-100, 0, -100}, {100, 30, 100}}, 14);
            world.generate(box, [&](const vw::Vec3i&) { return random.whole(0, step % 7); });
            world.erase(vw::Sphere{box.min.as<double>(), 5});
            for (int i = 0; i < 20; ++i) world.putCell(random.cellIn(box), 9);
            if (step % 90 == 20) kept = world.snapshot();
            if (step % 90 == 30) world.restore(kept);
            if (step == 50) world.clear();
            if (step == 300) world.shrinkToFit();

            Frame frame{world.snapshot(), std::vector<Hit>(rays.size())};
            vw::traceCells(world, rays, frame.hits);
            mailbox.post(frame);
            while (reads < step / 8) std::this_thread::yield();
        }
    }
    CHECK(wrong == 0);
}

TEST_CASE("several threads may take snapshots of a volume that no one is editing") {
    Volume world;
    for (std::int32_t round = 1; round <= 50; ++round) {
        world.putCell({round, 0, 0}, 1);
        std::atomic<int> wrong = 0;
        const auto take = [&] {
            wrong += int{world.snapshot().cellCount() != std::uint64_t(round) || world.memoryBytes() == 0};
        };
        { const std::jthread takers[] = {std::jthread(take), std::jthread(take)}; }
        CHECK(wrong == 0);
    }
}
