// The pool's flat arrays, which grow without a stall and within the memory limit.
//
// Rays want one flat array, and copying a large one takes many frames. So when the last 1/32 of an array comes into
// use, a larger one is allocated, and each edit copies 32 times as much as it added. The copy is thus complete before
// the old array is full. Until then all reads go to the old array, and a write to the part that has been copied goes to
// both.
//
//     in use:  |################################------|..|      # copied      . the last 1/32
//     larger:  |################################                           |
//
// The limit counts both arrays. Where it leaves no room to move early, an array moves all at once when it is full.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "buffer.hpp"
#include "heap.hpp"

namespace voxwalk::detail {

/// A number of nodes and of record words.
struct PoolSize {
    std::size_t nodes = 0;
    std::size_t words = 0;

    [[nodiscard]] VOXWALK_ALWAYS_INLINE std::size_t bytes() const noexcept {
        return nodes * bytesPerNode + words * sizeof(Word);
    }
};

/// How many times larger an array becomes.
inline constexpr double usualGrowth = 1.5;

/// Edits that copy whole subtrees fill the arrays as fast as a move does, so moving would be most of their time.
inline constexpr double streamingGrowth = 2;

template <class Allocator>
class Arrays {
public:
    static constexpr std::size_t count = PoolBuffers{}.size();

    /// The traversals keep a mark in the top bit of an index.
    static constexpr std::size_t indexCount = 0x7fffffff;

    Heap<Allocator> heap;
    PoolSize used;
    std::size_t clearedWords = 0;  ///< The records have been written as far as this, which may be past those in use.

    VOXWALK_ALWAYS_INLINE explicit Arrays(const Allocator& allocator) noexcept : heap(allocator) {}

    VOXWALK_ALWAYS_INLINE Arrays(Arrays&& other) noexcept
        : heap(std::move(other.heap)),
          used(std::exchange(other.used, {})),
          clearedWords(std::exchange(other.clearedWords, 0)),
          buffers_(std::exchange(other.buffers_, {})),
          moves_(std::exchange(other.moves_, {})) {
        refresh();
        other.refresh();
    }

    VOXWALK_ALWAYS_INLINE ~Arrays() { deallocateAll(); }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE const PoolBuffers& buffers() const noexcept { return buffers_; }

    /// What fits without growing.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE const PoolSize& capacity() const noexcept { return capacity_; }

    /// Whether keepMoving has work.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool isMoveDue() const noexcept {
        return used.nodes > movePoint_.nodes || used.words > movePoint_.words;
    }

    /// Follows each write to nodes.
    VOXWALK_ALWAYS_INLINE void wroteNodes(std::size_t first, std::size_t nodes) noexcept {
        if (isMoving_) [[unlikely]] {
            repeatWrite(0, PoolBuffers::records, first, nodes);
        }
    }

    /// Follows each write to records.
    VOXWALK_ALWAYS_INLINE void wroteWords(std::size_t first, std::size_t words) noexcept {
        if (isMoving_) [[unlikely]] {
            repeatWrite(PoolBuffers::records, count, first, words);
        }
    }

    /// Does the copying that is owed for an edit, before which `before` was in use.
    VOXWALK_PER_BUILD
    VOXWALK_NOINLINE void keepMoving(const PoolSize& before, double growth = usualGrowth) noexcept {
        for (std::size_t i = 0; i < count; ++i) {
            const std::size_t bytes = bytesOf(i, used);
            const std::size_t point = movePointOf(i);
            if (bytes <= point || (moves_[i].target.data == nullptr && !startMove(i, growth))) continue;
            const std::size_t owed = lesser(bytes - lesser(point, bytesOf(i, before)), bytes / pace + 1) * pace;
            moveUpTo(i, greater(owed, moves_[i].copied + smallestStep));
        }
        refresh();
    }

    /// Grows the arrays to hold `needed`. False, with the heap's shortage set, if they cannot.
    VOXWALK_PER_BUILD
    [[nodiscard]] VOXWALK_NOINLINE bool grow(const PoolSize& needed) noexcept {
        for (std::size_t i = 0; i < count && hasIndicesFor(needed); ++i) {
            const std::size_t bytes = bytesOf(i, needed);
            if (bytes > buffers_[i].capacity) finishMove(i);
            if (bytes <= buffers_[i].capacity) continue;
            if (bytes > heap.room()) trim(needed, Headroom::none);
            relocate(i, greater(bytes, lesser(grownCapacity(i, needed, usualGrowth), heap.room())));
        }
        refresh();
        return heap.shortage == Shortage::none;
    }

    /// Grows the arrays so that none moves until more than `size` is in use. Sets the heap's shortage if they cannot.
    VOXWALK_PER_BUILD
    VOXWALK_NOINLINE void reserve(const PoolSize& size) noexcept {
        if (!hasIndicesFor(size)) return;
        const double all = static_cast<double>(heap.bytes()) + totalBytesOf(size);
        const bool hasRoomToSpare = all + all / headroom < static_cast<double>(heap.limit);
        for (std::size_t i = 0; i < count; ++i) {
            const std::size_t bytes = greater(bytesOf(i, size), bytesOf(i, used));
            if (bytes > movePointOf(i)) finishMove(i);
            if (bytes > (hasRoomToSpare ? movePointOf(i) : buffers_[i].capacity))
                relocate(i, hasRoomToSpare ? withHeadroom(i, bytes) : bytes);
        }
        refresh();
    }

    /// Gives back the spare capacity, except for what lets a large array move in time.
    VOXWALK_PER_BUILD
    void shrinkToFit() noexcept { trim(used, Headroom::kept); }

    /// What each array can hold, or will when its move is complete.
    using Capacities = std::array<std::size_t, count>;

    [[nodiscard]] VOXWALK_ALWAYS_INLINE Capacities capacities() const noexcept {
        Capacities all;
        VOXWALK_UNROLL
        for (std::size_t i = 0; i < count; ++i) all[i] = greater(buffers_[i].capacity, moves_[i].target.capacity);
        return all;
    }

    /// Gives back what the arrays have grown by since they had `earlier`. What is in use must fit that.
    VOXWALK_PER_BUILD
    VOXWALK_NOINLINE void shrinkTo(const Capacities& earlier) noexcept {
        // The first round may have had no room for a copy until a later array shrank.
        for (int round = 0; round < 2; ++round) {
            for (std::size_t i = 0; i < count; ++i) shrink(i, earlier[i]);
        }
        refresh();
    }

    /// Copies all that is in use in `other`. Sets the heap's shortage if it cannot.
    VOXWALK_PER_BUILD
    void assign(const Arrays& other) noexcept {
        reserve(other.used);
        if (heap.shortage != Shortage::none) return;
        used = other.used;
        for (std::size_t i = 0; i < count; ++i) copyBytes(buffers_[i], other.buffers_[i], 0, bytesOf(i, used));
    }

    /// Forgets what is in use, and keeps the larger array of each move.
    VOXWALK_PER_BUILD
    void clear() noexcept {
        used = {};
        for (std::size_t i = 0; i < count; ++i) finishMove(i);
        refresh();
    }

private:
    static constexpr std::size_t pace = 32;

    /// A large array that is made to fit has this fraction to spare: half for edits, and half in which to move.
    static constexpr std::size_t headroom = pace / 2;

    /// Smaller arrays move all at once.
    static constexpr std::size_t largeBytes = 1 << 17;

    /// So that edits which add nothing finish a move too.
    static constexpr std::size_t smallestStep = 1 << 15;

    enum class Headroom : std::uint8_t { none, kept };

    struct Move {
        Buffer target;
        std::size_t copied = 0;
        bool isRefused = false;
    };

    VOXWALK_ALWAYS_INLINE static constexpr std::size_t elementBytes(std::size_t i) noexcept {
        return i == PoolBuffers::occupancies ? sizeof(std::uint64_t)
               : i == PoolBuffers::forms     ? sizeof(Form)
                                             : sizeof(Word);
    }

    VOXWALK_ALWAYS_INLINE static std::size_t bytesOf(std::size_t i, const PoolSize& size) noexcept {
        return (i == PoolBuffers::records ? size.words : size.nodes) * elementBytes(i);
    }

    VOXWALK_ALWAYS_INLINE static double totalBytesOf(const PoolSize& size) noexcept {
        return static_cast<double>(size.nodes) * bytesPerNode + static_cast<double>(size.words) * sizeof(Word);
    }

    /// The largest array, of those that indices can reach and a size can count with room to spare.
    VOXWALK_ALWAYS_INLINE static std::size_t largestBytes(std::size_t i) noexcept {
        return lesser(indexCount, SIZE_MAX / 2 / elementBytes(i)) * elementBytes(i);
    }

    VOXWALK_ALWAYS_INLINE static std::size_t withHeadroom(std::size_t i, std::size_t bytes) noexcept {
        return bytes < largeBytes ? bytes : lesser(bytes + bytes / headroom, largestBytes(i));
    }

    VOXWALK_ALWAYS_INLINE static void copyBytes(const Buffer& to, const Buffer& from, std::size_t first,
                                                std::size_t end) noexcept {
        if (first < end) std::memcpy(to.data + first, from.data + first, end - first);
    }

    VOXWALK_PER_BUILD
    bool hasIndicesFor(const PoolSize& size) noexcept {
        const bool fits = size.nodes <= largestBytes(PoolBuffers::occupancies) / sizeof(std::uint64_t) &&
                          size.words <= largestBytes(PoolBuffers::records) / sizeof(Word);
        if (heap.shortage == Shortage::none && !fits) heap.shortage = Shortage::indices;
        return heap.shortage == Shortage::none;
    }

    /// An array moves once more bytes than this are in use.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::size_t movePointOf(std::size_t i) const noexcept {
        const std::size_t bytes = buffers_[i].capacity;
        return bytes < largeBytes || moves_[i].isRefused ? bytes : bytes - bytes / pace;
    }

    VOXWALK_PER_BUILD
    void refresh() noexcept {
        capacity_ = movePoint_ = {indexCount, indexCount};
        isMoving_ = false;
        for (std::size_t i = 0; i < count; ++i) {
            const auto lower = [i](PoolSize& size, std::size_t bytes) {
                std::size_t& elements = i == PoolBuffers::records ? size.words : size.nodes;
                elements = lesser(elements, bytes / elementBytes(i));
            };
            lower(capacity_, buffers_[i].capacity);
            lower(movePoint_, movePointOf(i));
            isMoving_ = isMoving_ || moves_[i].target.data != nullptr;
        }
    }

    /// Each array has a share of the limit, in proportion to its use, and a move needs room in it for both copies. If
    /// the next move would not fit, this is the last, and takes all of the share that the old copy leaves.
    VOXWALK_PER_BUILD
    [[nodiscard]] std::size_t grownCapacity(std::size_t i, const PoolSize& needed, double growth) const noexcept {
        const auto held = static_cast<double>(buffers_[i].capacity);
        const auto bytes = static_cast<double>(bytesOf(i, needed));
        const double share = static_cast<double>(heap.limit) * bytes / totalBytesOf(needed);
        const double usual = greater(growth * held, bytes);
        const double wanted = (1 + growth) * usual > share ? greater(usual, share - held) : usual;
        return static_cast<std::size_t>(lesser(wanted, static_cast<double>(largestBytes(i))));
    }

    VOXWALK_PER_BUILD
    bool startMove(std::size_t i, double growth) noexcept {
        const std::size_t bytes = grownCapacity(i, used, growth);
        if (bytes > buffers_[i].capacity) heap.optionally([&] { moves_[i].target = heap.allocate(bytes); });
        moves_[i].isRefused = moves_[i].target.data == nullptr;
        return !moves_[i].isRefused;
    }

    /// Copies as far as `end`, and changes to the new array if that is all.
    VOXWALK_PER_BUILD
    void moveUpTo(std::size_t i, std::size_t end) noexcept {
        Move& move = moves_[i];
        end = lesser(end, bytesOf(i, used));
        copyBytes(move.target, buffers_[i], std::exchange(move.copied, end), end);
        if (end < bytesOf(i, used)) return;
        heap.retire(i, std::exchange(buffers_[i], move.target), move.target);
        move = {};
        clearedWords = 0;
    }

    VOXWALK_PER_BUILD
    void finishMove(std::size_t i) noexcept {
        if (moves_[i].target.data != nullptr) moveUpTo(i, SIZE_MAX);
    }

    /// Moves an array all at once, unless the heap refuses.
    VOXWALK_PER_BUILD
    void relocate(std::size_t i, std::size_t bytes) noexcept {
        moves_[i].target = heap.allocate(bytes);
        if (heap.shortage == Shortage::none) moveUpTo(i, SIZE_MAX);
    }

    /// Makes an array no larger than `bytes`, if there is room for the copy and the old one can then be freed.
    VOXWALK_PER_BUILD
    void shrink(std::size_t i, std::size_t bytes) noexcept {
        if (moves_[i].target.capacity > bytes) heap.deallocate(std::exchange(moves_[i], {}).target);
        if (buffers_[i].capacity <= bytes || (heap.history() != nullptr && heap.history()->isPinned(buffers_[i])))
            return;
        heap.optionally([&] { relocate(i, bytes); });
    }

    /// Shrinks the arrays to what `size` needs. The small ones go first, as their spare memory may let the others move.
    VOXWALK_PER_BUILD
    void trim(const PoolSize& size, Headroom spare) noexcept {
        for (const std::size_t i :
             {PoolBuffers::forms, PoolBuffers::links, PoolBuffers::occupancies, PoolBuffers::records}) {
            const std::size_t bytes = bytesOf(i, size);
            if (bytes > buffers_[i].capacity) finishMove(i);
            shrink(i, spare == Headroom::kept ? withHeadroom(i, bytes) : bytes);
        }
        refresh();
    }

    VOXWALK_PER_BUILD
    VOXWALK_NOINLINE void repeatWrite(std::size_t firstArray, std::size_t endArray, std::size_t first,
                                      std::size_t elements) noexcept {
        for (std::size_t i = firstArray; i < endArray; ++i) {
            const std::size_t end = lesser((first + elements) * elementBytes(i), moves_[i].copied);
            copyBytes(moves_[i].target, buffers_[i], first * elementBytes(i), end);
        }
    }

    VOXWALK_PER_BUILD
    void deallocateAll() noexcept {
        for (const Move& move : moves_) heap.deallocate(move.target);
        if (heap.leaveHistory()) return;
        for (const Buffer& buffer : buffers_) heap.deallocate(buffer);
    }

    PoolBuffers buffers_;
    bool isMoving_ = false;
    PoolSize capacity_;
    PoolSize movePoint_;
    std::array<Move, count> moves_;
};

}  // namespace voxwalk::detail
