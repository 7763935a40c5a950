// Copies of a volume that are sent only its changes: a ShaderVolume's words, and the pool that CUDA keeps.
#include <doctest/doctest.h>
#include <voxwalk/cuda/pool_patch.hpp>

#include <array>
#include <cstring>

#include "device.hpp"
#include "support/printing.hpp"
#include "support/random.hpp"

using namespace testing;

namespace {

using Triple = std::array<std::uint16_t, 3>;

constexpr vw::Box3i editedCells{{-20, -12, -20}, {20, 12, 20}};

template <class V>
V anyVoxel(Random& random, int kinds) {
    const int number = random.whole(1, kinds);
    if constexpr (std::same_as<V, Triple>) {
        return {7, std::uint16_t(number), std::uint16_t(3 * number)};
    } else {
        return static_cast<V>(number);
    }
}

/// Some of these move the root, and some go back.
template <class V>
void editAtRandom(vw::OctreeVolume<V>& volume, vw::Snapshot<V>& kept, Random& random) {
    const vw::Box3i box = random.boxIn(editedCells, random.among({3, 10, 40}));
    const vw::Vec3i stray{random.among({-300, 5000, 1 << 29}), 0, 0};
    const int kinds = random.among({1, 3, 200});
    switch (random.whole(0, 9)) {
        case 0:
            return volume.fillBox(box, anyVoxel<V>(random, 2));
        case 1:
            return volume.eraseBox(box);
        case 2:
            return volume.putCell(stray, anyVoxel<V>(random, 2));
        case 3:
            return volume.replace(vw::indexRange(), volume.extract(random.oneIn(3) ? box : editedCells));
        case 4:
            return void(kept = volume.snapshot());
        case 5:
            return volume.restore(kept);
        case 6:
            return volume.fillBox({{0, 0, 0}, vw::Vec3i::all(random.among({16, 64}))}, anyVoxel<V>(random, 2));
        case 7:
            return volume.putCell(random.cellIn(box), anyVoxel<V>(random, kinds));
        default:
            return volume.generate(random.boxIn(box, 9), [&](const vw::Vec3i&) {
                return random.oneIn(4) ? std::nullopt : std::optional(anyVoxel<V>(random, kinds));
            });
    }
}

template <class V>
void checkCells(const vw::OctreeVolume<V>& volume, const std::vector<std::uint32_t>& words, Random& random,
                const std::string& shader) {
    std::vector<Question> questions(2000);
    for (Question& question : questions) question.cell = random.cellIn(editedCells);
    questions[0].cell = {5000, 0, 0};
    questions[1].cell = {INT32_MIN, INT32_MAX, 0};
    const std::vector<Answer> answers = ask(shader, words, questions);
    for (std::size_t i = 0; i < questions.size(); ++i) {
        std::optional<V> voxel;
        if (answers[i].isCellOccupied != 0)
            std::memcpy(&voxel.emplace(), sizeof(V) <= 4 ? &answers[i].voxelOfCell : &words.at(answers[i].voxelOfCell),
                        sizeof(V));
        if (voxel != volume.getCell(questions[i].cell)) FAIL("the voxel is wrong at ", questions[i].cell);
    }
}

std::size_t sendChanges(std::span<const std::uint32_t> words, const std::vector<vw::WordRange>& ranges,
                        std::vector<std::uint32_t>& copy) {
    copy.resize(words.size(), 0xdeadbeef);
    std::size_t sent = 0;
    for (const auto& [first, count] : ranges) {
        std::ranges::copy(words.subspan(first, count), copy.begin() + first);
        sent += count;
    }
    return sent;
}

}  // namespace

TEST_CASE_TEMPLATE("a buffer that is sent the ranges of each update holds the volume", V, std::uint8_t, Triple) {
    Random random(1);
    vw::OctreeVolume<V> volume;
    vw::Snapshot<V> kept;
    vw::ShaderVolume packed(volume);
    std::vector<std::uint32_t> copy(std::from_range, packed.words());
    for (int step = 0; step < 600; ++step) {
        CAPTURE(step);
        for (int count = random.whole(1, 3); count > 0; --count) editAtRandom(volume, kept, random);
        const auto ranges = step % 50 == 7   ? packed.update(volume.view())
                            : step % 50 == 9 ? packed.update(vw::OctreeVolume<V>(volume))
                                             : packed.update(volume);
        sendChanges(packed.words(), ranges, copy);
        REQUIRE(std::ranges::equal(copy, packed.words()));
        if (step % 4 == 0) checkCells(volume, copy, random, step % 8 == 0 ? "glsl" : "hlsl");
    }
}

TEST_CASE("an update sends about what changed, and edits that come back take no more words") {
    vw::OctreeVolume<std::uint8_t> volume;
    volume.fill(vw::Sphere{{0, 0, 0}, 150}, 1);
    const auto whole = volume.snapshot();
    vw::ShaderVolume packed(whole);
    std::vector<std::uint32_t> copy;
    CHECK(packed.update(volume).empty());

    const auto blastAndMend = [&] {
        volume.erase(vw::Sphere{{0, 150, 0}, 9});
        volume.putCell({9000, 0, 0}, 2);
        const auto ranges = packed.update(volume);
        CHECK(sendChanges(packed.words(), ranges, copy) < packed.words().size() / 30);
        volume.restore(whole);
        CHECK_FALSE(packed.update(volume).empty());
        return packed.words().size();
    };
    const std::size_t size = blastAndMend();
    for (int round = 0; round < 5; ++round) CHECK(blastAndMend() == size);
}

TEST_CASE("a world too large for the buffer is refused, and the next update starts again") {
    vw::OctreeVolume<std::uint8_t> volume;
    volume.fill(vw::Sphere{{0, 0, 0}, 9}, 1);
    const auto small = volume.snapshot();
    vw::ShaderVolume packed(volume, 10'000);
    std::vector<std::uint32_t> copy(std::from_range, packed.words());
    volume.fill(vw::Sphere{{0, 0, 0}, 60}, 2);
    CHECK_THROWS_WITH_AS(std::ignore = packed.update(volume),
                         "voxwalk: the volume does not fit in a shader buffer of 10000 bytes", std::length_error);
    volume.restore(small);
    const auto ranges = packed.update(volume);
    CHECK(sendChanges(packed.words(), ranges, copy) == copy.size());
    Random random(2);
    checkCells(volume, copy, random, "glsl");
}

TEST_CASE_TEMPLATE("a pool that is sent each patch holds the volume", V, std::uint8_t, Triple) {
    namespace detail = vw::detail;
    Random random(3);
    vw::OctreeVolume<V> volume;
    vw::Snapshot<V> kept;
    vw::Snapshot<V> sent;
    std::vector<std::uint64_t> occupancy(100'000);
    std::vector<std::uint32_t> links(occupancy.size());
    std::vector<detail::Form> forms(occupancy.size());
    std::vector<detail::Word> records(1'000'000);
    for (int step = 0; step < 600; ++step) {
        editAtRandom(volume, kept, random);
        if (step % 50 == 0) volume = vw::OctreeVolume<V>(volume);
        const detail::Borrowed<V> before(std::exchange(sent, volume.snapshot()));
        const detail::Borrowed<V> after(sent);
        const bool sharePool = before.sharesPool(after.tree.pool, after.history);
        const detail::Patch patch = detail::PatchMaker<V>::between({before.tree, after.tree, sharePool});
        REQUIRE((patch.needed.nodes <= occupancy.size() && patch.needed.words <= records.size()));
        CHECK(detail::PatchMaker<V>::between({after.tree, after.tree}).pieces == 0);
        for (std::size_t piece = 0; piece < patch.pieces; ++piece) {
            for (const std::uint32_t worker : {0U, 1U, 2U})
                detail::applyPiece(patch.words.data(), &patch.words[patch.words.size() - 2 * patch.pieces], piece,
                                   {occupancy.data(), links.data(), forms.data(), records.data()}, worker, 3);
        }
        const detail::PoolView copy{occupancy.data(), links.data(), forms.data(), after.tree.pool.root,
                                    after.tree.pool.rootIndex};
        REQUIRE(detail::Access::viewOf<V>({copy, records.data()}) == volume);
        REQUIRE((copy.empty() || copy.bounds() == after.tree.pool.bounds()));
    }
}
