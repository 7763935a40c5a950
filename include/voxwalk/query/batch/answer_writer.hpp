// What comes out of the vector kernels, and how it becomes the answers of a batch.
//
// The kernels report the cells that rays have found, in no fixed order. Where the hit is clear, the writer fills in
// what the lanes have not (see lane_hits.inl): it reads the voxel, and works out the time from the caller's own line.
// A ray that is in doubt gets a bit in a set, and is traced by itself once the stream is done. A ray that is never
// reported keeps the miss that it starts with.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "../interval.hpp"
#include "batch.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// A ray's number has 15 bits in the kernels.
inline constexpr int largestStream = 1 << 15;

/// A set of a packet's rays has 64 bits.
inline constexpr int largestPacket = 64;

/// Rays that have each come to the first occupied cell that they may cross.
struct RayResults {
    static constexpr int capacity = 128;

    // A result is the axis along which the ray enters the cell, or one of these:
    static constexpr std::int32_t crossed = 3;  ///< The ray hits the cell, but the face is in doubt.
    static constexpr std::int32_t inDoubt = 4;  ///< The ray hits nothing before the cell, and perhaps not that.

    int count = 0;
    std::int32_t ray[capacity];
    std::int32_t result[capacity];
    std::int32_t cell[3][capacity];
    std::uint32_t leaf[capacity];
};

/// Rays of one packet that clearly hit cells of one brick.
struct BrickResults {
    int first;  ///< The ray that bit 0 of `rays` stands for.
    std::uint64_t rays;
    std::uint32_t leaf;
    std::int32_t corner[3];
    std::int32_t entry[largestPacket];  ///< For each of those rays, its child plus 64 times its entry axis.
};

/// The bytes of a Hit<float, V> whose voxel fits in a link. The kernels can write these a vector at a time.
struct HitRecord {
    std::int32_t cell[3];
    std::int32_t normal[3];
    float t;
    std::uint32_t voxel;
};

inline char* answerAt(const Answers& answers, std::size_t index) noexcept {
    return static_cast<char*>(answers.data) + index * answers.stride;
}

/// memcpy, with no call for the usual sizes of a voxel or an answer.
VOXWALK_ALWAYS_INLINE void copyBytes(void* to, const void* from, std::size_t size) noexcept {
    if (size == 4) {
        std::memcpy(to, from, 4);
    } else if (size == 1) {
        std::memcpy(to, from, 1);
    } else if (size == 2) {
        std::memcpy(to, from, 2);
    } else {
        std::memcpy(to, from, size);
    }
}

/// Axis by axis: g++ would copy it through the stack, in pieces that cannot be forwarded.
VOXWALK_ALWAYS_INLINE void storeCell(char* to, const Vec3i& cell) noexcept {
    VOXWALK_UNROLL
    for (int i = 0; i < 3; ++i) storeAt(to, i, optBarrier(cell[i]));
}

/// Writes one whole answer: what a search has `found`, or a miss.
template <Line3 L>
void writeAnswer(const Answers& answers, std::size_t index, const Search<L>* found) noexcept {
    char* const answer = answerAt(answers, index);
    if (found == nullptr || answers.detail == Detail::existence) copyBytes(answer, answers.miss, answers.stride);
    if (found == nullptr) return;
    if (answers.detail == Detail::existence) {
        answer[answers.valueOffset] = 1;
        return;
    }
    storeCell(answer, found->visit.cell);
    copyBytes(answer + answers.valueOffset, found->voxel, found->tree.voxelSize);
    if (answers.detail == Detail::entry) {
        storeCell(answer + offsetof(HitRecord, normal), found->visit.normal);
        storeAt(answer + offsetof(HitRecord, t), 0, found->visit.tEnter);
    }
}

inline bool isMiss(const Answers& answers, std::size_t index) noexcept {
    const char* const answer = answerAt(answers, index);
    if (answers.detail == Detail::existence) return answer[answers.valueOffset] == 0;
    return loadAt<std::int32_t>(answer, 0) == loadAt<std::int32_t>(answers.miss, 0);
}

/// Writes the answers of one stream.
class AnswerWriter {
public:
    /// For `count` lines, which the kernels trace as `rays`: those with the given `numbers`, or if that is null the
    /// first ones.
    template <Line3 L>
    AnswerWriter(const Tree& tree, const L* lines, const std::uint16_t* numbers, int count, const Answers& answers,
                 const void* rays) noexcept
        : tree_(tree), answers_(answers), lines_(lines), numbers_(numbers), count_(count) {
        constexpr bool isFloat = std::same_as<ScalarOf<L>, float>;
        mode_ = RayLine<L> ? (isFloat ? Mode::floatRays : Mode::doubleRays)
                           : (isFloat ? Mode::floatSegments : Mode::doubleSegments);
        if (rays == lines && answers.stride == sizeof(HitRecord)) mode_ = Mode::voxels;
        if (answers.detail != Detail::entry) mode_ = answers.detail == Detail::cell ? Mode::cells : Mode::flags;
        std::memset(inDoubt_, 0, sizeof(std::uint64_t) * std::size_t((count + 63) / 64));
    }

    /// The answers, if the kernels are to write all but their voxels themselves.
    [[nodiscard]] HitRecord* hitRecords() const noexcept {
        return mode_ == Mode::voxels ? static_cast<HitRecord*>(answers_.data) : nullptr;
    }

    /// Makes misses of those answers. Comes before the rays can be reported.
    VOXWALK_NOINLINE void clear(int first, int end) const noexcept {
        const Answers& answers = answers_;
        char* const start = answerAt(answers, std::size_t(first));
        const std::size_t size = std::size_t(end - first) * answers.stride;
        if (numbers_ != nullptr) {
            for (int i = first; i < end; ++i) copyBytes(answerAt(answers, numbers_[i]), answers.miss, answers.stride);
        } else if (answers.detail == Detail::existence) {
            std::memset(start, 0, size);
        } else if (answers.stride == sizeof(HitRecord)) {
            const auto miss = loadAt<HitRecord>(answers.miss, 0);
            for (int i = 0; i < end - first; ++i) storeAt(start, i, miss);
        } else if (size > 0) {
            std::memcpy(start, answers.miss, answers.stride);
            for (std::size_t done = answers.stride; done < size; done *= 2) {
                std::memcpy(start + done, start, lesser(done, size - done));
            }
        }
    }

    void leaveInDoubt(int ray) noexcept { inDoubt_[ray / 64] |= bitAt(ray % 64); }

    [[nodiscard]] bool isInDoubt(int ray) const noexcept { return hasBit(inDoubt_[ray / 64], ray % 64); }

    VOXWALK_FLATTEN VOXWALK_NOINLINE void write(const RayResults& found) noexcept {
        const int firstDoubt = answers_.detail == Detail::entry ? RayResults::crossed : RayResults::inDoubt;
        inMode([&](const auto& target) {
            for (int f = 0, count = found.count; f < count; ++f) {
                if (found.result[f] >= firstDoubt) [[unlikely]] {
                    leaveInDoubt(found.ray[f]);
                    continue;
                }
                const Vec3i cell{found.cell[0][f], found.cell[1][f], found.cell[2][f]};
                target.write(found.ray[f], cell, found.result[f],
                             target.tree.voxelsOf(found.leaf[f])[childAt(cell, 0)]);
            }
        });
    }

    VOXWALK_FLATTEN VOXWALK_NOINLINE void write(const BrickResults& found) const noexcept {
        const int first = found.first;
        const Vec3i corner = found.corner;
        const Tree::Voxels voxels = tree_.voxelsOf(found.leaf);
        inMode([&](const auto& target) {
            for (const int k : SetBits(found.rays)) {
                const int child = found.entry[k] & (childCount - 1);
                target.write(first + k, corner + childPosition(child), found.entry[k] >> 6, voxels[child]);
            }
        });
    }

    template <class Visit>
    void forEachInDoubt(Visit visit) const {
        for (int first = 0; first < count_; first += 64) {
            for (const int k : SetBits(inDoubt_[first / 64])) visit(first + k);
        }
    }

private:
    /// What has to be written for a hit. The last four write whole Hits, with the times of such lines.
    enum class Mode : std::uint8_t { flags, cells, voxels, floatRays, doubleRays, floatSegments, doubleSegments };

    /// The loops work on this copy, which writing the answers cannot change.
    template <Mode Written, Line3 L = Ray3f>
    struct Target {
        Tree tree;
        Answers answers;
        const void* lines;
        const std::uint16_t* numbers;

        /// Fills in the answer, which is a miss so far, of a line that enters `cell` along `axis`.
        void write(int ray, const Vec3i& cell, int axis, const void* voxel) const noexcept {
            if (numbers != nullptr) ray = numbers[ray];
            char* const answer = answerAt(answers, std::size_t(ray));
            if constexpr (Written == Mode::flags) {
                answer[answers.valueOffset] = 1;
                return;
            }
            copyBytes(answer + answers.valueOffset, voxel, tree.voxelSize);
            if constexpr (Written != Mode::voxels) storeCell(answer, cell);
            if constexpr (Written > Mode::voxels) {
                // The line enters after its start, so neither of its numbers on that axis is denormal.
                const Interval entry(static_cast<const L*>(lines)[ray], axis, loadAt<std::int32_t>(answer, axis));
                storeAt(answer + offsetof(HitRecord, normal), axis, entry.facing());
                storeAt(answer + offsetof(HitRecord, t), 0, entry.enters());
            }
        }
    };

    /// Calls `loop` with the Target of the mode, so that it does not ask for each ray.
    template <class Loop>
    void inMode(Loop loop) const noexcept {
        switch (mode_) {
            case Mode::flags:
                return loop(Target<Mode::flags>{tree_, answers_, lines_, numbers_});
            case Mode::cells:
                return loop(Target<Mode::cells>{tree_, answers_, lines_, numbers_});
            case Mode::voxels:
                return loop(Target<Mode::voxels>{tree_, answers_, lines_, numbers_});
            case Mode::floatRays:
                return loop(Target<Mode::floatRays, Ray3f>{tree_, answers_, lines_, numbers_});
            case Mode::doubleRays:
                return loop(Target<Mode::doubleRays, Ray3d>{tree_, answers_, lines_, numbers_});
            case Mode::floatSegments:
                return loop(Target<Mode::floatSegments, Segment3f>{tree_, answers_, lines_, numbers_});
            case Mode::doubleSegments:
                return loop(Target<Mode::doubleSegments, Segment3d>{tree_, answers_, lines_, numbers_});
        }
    }

    const Tree& tree_;
    const Answers& answers_;
    const void* lines_;
    const std::uint16_t* numbers_;
    Mode mode_;
    int count_;
    std::uint64_t inDoubt_[largestStream / 64];
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
