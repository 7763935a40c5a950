// Making and changing leaves, each in the smallest form that holds its voxels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "storage.hpp"
#include "voxel_records.hpp"

namespace voxwalk::inline VOXWALK_ISA::detail {

/// A brick written out in full.
template <class V>
struct Brick {
    std::uint64_t occupancy = 0;
    V voxels[partCount];  ///< Only those of occupied parts have a meaning.
};

/// The leaves of voxel type `V` in a Storage. Each leaf owns its record.
template <class V, class Allocator>
class Leaves {
public:
    VOXWALK_ALWAYS_INLINE explicit Leaves(Storage<Allocator>& storage) noexcept : storage_(storage) {}

    [[nodiscard]] V voxel(const PoolCell& leaf, int part = 0) const noexcept {
        return voxelOf<V>(storage_.records(), leaf, part);
    }

    /// Whether `leaf` holds something, and nothing but `value`.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool holdsOnly(const PoolCell& leaf, const V& value) const noexcept {
        return (leaf.form == Form::solid || leaf.form == Form::uniform) &&
               soleVoxel<V>(storage_.records(), leaf.link) == value;
    }

    /// Whether a branch could be one solid cell.
    [[nodiscard]] bool hasEqualSolidParts(const PoolCell& branch) const noexcept {
        if (branch.occupancy != allParts) return false;
        const PoolView pool = storage_.view();
        std::uint8_t others = 0;  // with no early exit, this is four vector comparisons
        for (const Form form : std::span<const Form, partCount>(pool.form + branch.link, partCount))
            others |= std::uint8_t{form != Form::solid};
        if (others != 0) return false;
        const V first = voxel(pool[branch.link]);
        for (std::uint32_t part = 1; part < partCount; ++part) {
            if (!holdsOnly(pool[branch.link + part], first)) return false;
        }
        return true;
    }

    /// A new leaf with `value` in each of `parts`.
    [[nodiscard]] PoolCell make(std::uint64_t parts, const V& value) {
        if (parts == 0) return {};
        PoolCell leaf{parts, 0, parts == allParts ? Form::solid : Form::uniform};
        if constexpr (!fitsInLink<V>) leaf.link = allocate(Form::uniform);
        storeAt(fitsInLink<V> ? &leaf.link : record(leaf), 0, value);
        return leaf;
    }

    /// A new leaf with the contents of `brick`.
    [[nodiscard]] VOXWALK_FLATTEN VOXWALK_NOINLINE PoolCell make(const Brick<V>& brick) {
        if (brick.occupancy == 0) return {};
        const Palette palette(brick);
        if (palette.size == 1) return make(brick.occupancy, palette.voxels[0]);

        const Form form = smallestForm(countBits(brick.occupancy), palette.size);
        const PoolCell leaf{brick.occupancy, allocate(form), form};

        if (planeCount(form) > 0) {
            for (int plane = 0; plane < planeCount(form); ++plane) storeAt(record(leaf), plane, palette.planes[plane]);
            for (int slot = 0; slot < slotCount(form); ++slot) {
                storeAt(slots(leaf), slot, palette.voxels[slot < palette.size ? slot : 0]);
            }
        } else {
            if (isPacked(form)) storeAt(record(leaf), 0, brick.occupancy);
            int slot = 0;
            for (const int part : SetBits(brick.occupancy)) {
                storeAt(slots(leaf), form == Form::dense ? part : slot++, brick.voxels[part]);
            }
        }
        return leaf;
    }

    [[nodiscard]] Brick<V> expand(const PoolCell& leaf) const noexcept { return expand(storage_.records(), leaf); }

    [[nodiscard]] static Brick<V> expand(const Word* records, const PoolCell& leaf) noexcept {
        Brick<V> brick;
        brick.occupancy = leaf.occupancy;
        if (isPacked(leaf.form)) {
            const Word* const packed = records + leaf.link;
            int slot = 0;
            for (const int part : SetBits(packedParts(packed)))
                brick.voxels[part] = loadAt<V>(slotsOf(packed, leaf.form), slot++);
        } else {
            for (const int part : SetBits(leaf.occupancy)) brick.voxels[part] = voxelOf<V>(records, leaf, part);
        }
        return brick;
    }

    void release(const PoolCell& leaf) noexcept {
        if (!hasOneVoxel(leaf.form)) {
            storage_.freeRecord(leaf.form, leaf.link);
        } else if (!fitsInLink<V> && leaf.form != Form::empty) {
            storage_.freeRecord(Form::uniform, leaf.link);
        }
    }

    /// A leaf like `leaf` with `value` in `parts`. It is `leaf` itself or a new one: no record is changed.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE PoolCell with(const PoolCell& leaf, std::uint64_t parts, const V& value) {
        if (parts == 0) return leaf;
        if (holdsOnly(leaf, value)) return (parts & ~leaf.occupancy) == 0 ? leaf : make(leaf.occupancy | parts, value);
        if ((leaf.occupancy & ~parts) == 0) return make(parts, value);
        return withMixed(leaf, parts, value);
    }

    /// A leaf like `leaf` with nothing in `parts`. It is `leaf` itself or a new one: no record is changed.
    [[nodiscard]] PoolCell without(const PoolCell& leaf, std::uint64_t parts) {
        const std::uint64_t kept = leaf.occupancy & ~parts;
        if (kept == leaf.occupancy) return leaf;
        if (kept == 0) return {};
        if (hasOneVoxel(leaf.form)) return make(kept, voxel(leaf));
        return keepingOnly(leaf, kept);
    }

    /// As `with`, for one part that putInPlace refused. It takes short cuts where sparse cells outgrow their form.
    /// Two different cells take the form that `formForPair()` returns.
    template <class FormForPair>
    [[nodiscard]] PoolCell withOne(const PoolCell& leaf, int part, const V& value, FormForPair formForPair) {
        const bool isNew = !hasBit(leaf.occupancy, part);
        if (isNew && isPacked(leaf.form) && packedParts(record(leaf)) == leaf.occupancy) {
            if (leaf.form == Form::packed4 && !hasRepeats<4>(leaf, value))
                return grown<4>(leaf, Form::packed16, part, value);
            if (leaf.form == Form::packed16 && !hasRepeats<16>(leaf, value))
                return grown<16>(leaf, Form::dense, part, value);
        } else if (isNew && leaf.form == Form::uniform && (leaf.occupancy & (leaf.occupancy - 1)) == 0 &&
                   !holdsOnly(leaf, value)) {
            return grown<1>(leaf, formForPair(), part, value);
        }
        return with(leaf, bitAt(part), value);
    }

    /// Puts `value` in one part of a leaf that has several voxels, by changing its record. False, with nothing changed,
    /// if it has no room, or if it becomes solid.
    [[nodiscard]] bool putInPlace(const PoolCell& leaf, int part, const V& value) noexcept {
        if (isPacked(leaf.form)) {
            const std::uint64_t parts = packedParts(record(leaf));
            if (countBits(parts | bitAt(part)) > slotCount(leaf.form)) return false;
            const int slot = packedSlot(parts, part);
            const bool isNew = !hasBit(parts, part);
            if (leaf.form == Form::packed4) {
                putInSlot<V, 4>(slots(leaf), slot, isNew, value);
            } else {
                putInSlot<V, 16>(slots(leaf), slot, isNew, value);
            }
            storeAt(record(leaf), 0, parts | bitAt(part));
            return true;
        }
        if ((leaf.occupancy | bitAt(part)) == allParts && allEqual(leaf, ~bitAt(part), value)) return false;
        if (leaf.form != Form::dense) return putInPalette(leaf, part, value);
        storeAt(record(leaf), part, value);
        return true;
    }

    static constexpr std::size_t recordWords(Form form) noexcept {
        const std::size_t bytes = 8 * std::size_t(maskCount(form)) + std::size_t(slotCount(form)) * sizeof(V);
        return (bytes + sizeof(Word) - 1) / sizeof(Word);
    }

private:
    /// The different voxels of a brick, up to one more than the largest palette holds, and each part's index in them.
    struct Palette {
        V voxels[16];
        std::uint64_t planes[4] = {};
        int size = 0;

        explicit Palette(const Brick<V>& brick) noexcept {
            for (std::uint64_t left = brick.occupancy; left != 0;) {
                if (size++ == 16) return;
                const V& value = voxels[size - 1] = brick.voxels[lowestBit(left)];
                std::uint64_t same = bitAt(lowestBit(left));  // even a NaN
                for (const int part : SetBits(left)) same |= std::uint64_t{brick.voxels[part] == value} << part;
                for (int plane = 0; plane < 4; ++plane) planes[plane] |= ((size - 1) >> plane & 1) != 0 ? same : 0;
                left &= ~same;
            }
        }
    };

    static Form smallestForm(int occupied, int different) noexcept {
        Form best = Form::dense;
        for (const Form form : {Form::packed4, Form::packed16, Form::palette4, Form::palette16}) {
            const bool fits = (isPacked(form) ? occupied : different) <= slotCount(form);
            if (fits && recordWords(form) < recordWords(best)) best = form;
        }
        return best;
    }

    [[nodiscard]] std::uint32_t allocate(Form form) { return storage_.allocateRecord(form, recordWords(form)); }
    [[nodiscard]] VOXWALK_ALWAYS_INLINE Word* record(const PoolCell& leaf) noexcept {
        return storage_.records() + leaf.link;
    }
    [[nodiscard]] Word* slots(const PoolCell& leaf) noexcept { return slotsOf(record(leaf), leaf.form); }

    [[nodiscard]] VOXWALK_FLATTEN VOXWALK_NOINLINE PoolCell keepingOnly(const PoolCell& leaf, std::uint64_t parts) {
        Brick<V> brick;
        brick.occupancy = parts;
        for (const int part : SetBits(parts)) brick.voxels[part] = voxel(leaf, part);
        return make(brick);
    }

    [[nodiscard]] VOXWALK_FLATTEN VOXWALK_NOINLINE PoolCell withMixed(const PoolCell& leaf, std::uint64_t parts,
                                                                      const V& value) {
        Brick<V> brick = expand(leaf);
        brick.occupancy |= parts;
        for (const int part : SetBits(parts)) brick.voxels[part] = value;
        return make(brick);
    }

    [[nodiscard]] bool allEqual(const PoolCell& leaf, std::uint64_t parts, const V& value) const noexcept {
        for (const int part : SetBits(parts)) {
            if (!(voxel(leaf, part) == value)) return false;
        }
        return true;
    }

    /// A new packed or dense leaf with the `Count` cells of `leaf`, and one more.
    template <int Count>
    [[nodiscard]] PoolCell grown(const PoolCell& leaf, Form form, int part, const V& value) {
        const PoolCell larger{leaf.occupancy | bitAt(part), allocate(form), form};
        const int slot = form == Form::dense ? part : packedSlot(leaf.occupancy, part);
        std::uint64_t parts = leaf.occupancy;
        for (int i = 0; i < Count; ++i, parts &= parts - 1) {
            storeAt(slots(larger), form == Form::dense ? lowestBit(parts) : i + int{i >= slot},
                    Count == 1 ? voxel(leaf) : loadAt<V>(slots(leaf), i));
        }
        storeAt(slots(larger), slot, value);
        if (isPacked(form)) storeAt(record(larger), 0, larger.occupancy);
        return larger;
    }

    /// Whether any two are equal, of `value` and the voxels of a packed leaf that is full. If not, no palette can help.
    template <int Count>
    [[nodiscard]] bool hasRepeats(const PoolCell& leaf, const V& value) noexcept {
        // Twice over, so that every pair is some fixed distance apart, and the loops have no branch.
        V twice[2 * Count];
        std::memcpy(static_cast<void*>(twice), slots(leaf), Count * sizeof(V));
        std::memcpy(static_cast<void*>(twice + Count), slots(leaf), Count * sizeof(V));
        int repeats[Count];
        for (int i = 0; i < Count; ++i) repeats[i] = int{twice[i] == value};
        for (int distance = 1; distance <= Count / 2; ++distance) {
            for (int i = 0; i < Count; ++i) repeats[i] |= int{twice[i] == twice[i + distance]};
        }
        int any = 0;
        for (const int repeat : repeats) any |= repeat;
        return any != 0;
    }

    [[nodiscard]] bool putInPalette(const PoolCell& leaf, int part, const V& value) noexcept {
        for (int slot = 0; slot < slotCount(leaf.form); ++slot) {
            if (!(loadAt<V>(slots(leaf), slot) == value)) continue;
            for (int plane = 0; plane < planeCount(leaf.form); ++plane) {
                const std::uint64_t others = loadAt<std::uint64_t>(record(leaf), plane) & ~bitAt(part);
                storeAt(record(leaf), plane, others | std::uint64_t(slot >> plane & 1) << part);
            }
            return true;
        }
        return false;
    }

    Storage<Allocator>& storage_;
};

}  // namespace voxwalk::inline VOXWALK_ISA::detail
