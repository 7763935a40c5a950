// Making and changing leaves, each in the smallest form that holds its voxels.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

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
    explicit Leaves(Storage<Allocator>& storage) noexcept : storage_(storage) {}

    [[nodiscard]] V voxel(const PoolCell& leaf, int part = 0) const noexcept {
        return voxelOf<V>(storage_.records(), leaf, part);
    }

    /// Whether `leaf` holds something, and nothing but `value`.
    [[nodiscard]] bool holdsOnly(const PoolCell& leaf, const V& value) const noexcept {
        return (leaf.form == Form::solid || leaf.form == Form::uniform) &&
               soleVoxel<V>(storage_.records(), leaf.link) == value;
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
    [[nodiscard]] VOXWALK_NOINLINE PoolCell make(const Brick<V>& brick) {
        if (brick.occupancy == 0) return {};
        const Palette palette(brick);
        if (palette.size == 1) return make(brick.occupancy, palette.voxels[0]);

        const Form form = smallestForm(countBits(brick.occupancy), palette.size);
        const PoolCell leaf{brick.occupancy, allocate(form), form};
        Word* const slots = slotsOf(record(leaf), form);
        if (planeCount(form) > 0) {
            for (int plane = 0; plane < planeCount(form); ++plane) storeAt(record(leaf), plane, palette.planes[plane]);
            for (int slot = 0; slot < slotCount(form); ++slot) {
                storeAt(slots, slot, palette.voxels[slot < palette.size ? slot : 0]);
            }
        } else {
            int slot = 0;
            for (const int part : SetBits(brick.occupancy)) {
                storeAt(slots, form == Form::dense ? part : slot++, brick.voxels[part]);
            }
        }
        return leaf;
    }

    [[nodiscard]] Brick<V> expand(const PoolCell& leaf) const noexcept { return expand(storage_.records(), leaf); }

    [[nodiscard]] static Brick<V> expand(const Word* records, const PoolCell& leaf) noexcept {
        Brick<V> brick;
        brick.occupancy = leaf.occupancy;
        int slot = 0;
        for (const int part : SetBits(leaf.occupancy)) {
            brick.voxels[part] =
                isPacked(leaf.form) ? loadAt<V>(records + leaf.link, slot++) : voxelOf<V>(records, leaf, part);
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
        if (hasOneVoxel(leaf.form)) return make(kept, voxel(leaf));
        Brick<V> brick = expand(leaf);
        brick.occupancy = kept;
        return make(brick);
    }

    /// Puts `value` in one part by changing the leaf's record. False, with nothing changed, if it needs another form.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool putInPlace(const PoolCell& leaf, int part, const V& value) noexcept {
        if (hasOneVoxel(leaf.form)) return false;
        const bool isNew = !hasBit(leaf.occupancy, part);
        if (!isNew && allEqual(leaf, leaf.occupancy & ~bitAt(part), value)) return false;
        if (leaf.form == Form::dense) {
            storeAt(record(leaf), part, value);
            return true;
        }
        if (!isPacked(leaf.form)) return putInPalette(leaf, part, value);

        const int slot = packedSlot(leaf.occupancy, part);
        if (isNew) {
            const int count = countBits(leaf.occupancy);
            if (count == slotCount(leaf.form)) return false;
            moveSlots(leaf, slot, slot + 1, count - slot);
        }
        storeAt(record(leaf), slot, value);
        return true;
    }

    /// Empties an occupied part by changing the leaf's record. False, with nothing changed, if it needs another form.
    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool eraseInPlace(const PoolCell& leaf, int part) noexcept {
        if (hasOneVoxel(leaf.form)) return false;
        const std::uint64_t kept = leaf.occupancy & ~bitAt(part);
        if (allEqual(leaf, kept & (kept - 1), voxel(leaf, lowestBit(kept)))) return false;
        const int count = countBits(kept);
        if (!isPacked(leaf.form)) return count > slotCount(Form::packed4);

        const int slot = packedSlot(leaf.occupancy, part);
        moveSlots(leaf, slot + 1, slot, count - slot);
        return true;
    }

    static constexpr std::size_t recordWords(Form form) noexcept {
        const std::size_t bytes = 8 * std::size_t(planeCount(form)) + std::size_t(slotCount(form)) * sizeof(V);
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
    [[nodiscard]] Word* record(const PoolCell& leaf) noexcept { return storage_.records() + leaf.link; }

    [[nodiscard]] VOXWALK_NOINLINE PoolCell withMixed(const PoolCell& leaf, std::uint64_t parts, const V& value) {
        Brick<V> brick = expand(leaf);
        brick.occupancy |= parts;
        for (const int part : SetBits(parts)) brick.voxels[part] = value;
        return make(brick);
    }

    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool allEqual(const PoolCell& leaf, std::uint64_t parts,
                                                      const V& value) const noexcept {
        for (const int part : SetBits(parts)) {
            if (!(voxel(leaf, part) == value)) return false;
        }
        return true;
    }

    void moveSlots(const PoolCell& leaf, int from, int to, int count) noexcept {
        char* const slots = reinterpret_cast<char*>(record(leaf));
        std::memmove(slots + std::size_t(to) * sizeof(V), slots + std::size_t(from) * sizeof(V),
                     std::size_t(count) * sizeof(V));
    }

    [[nodiscard]] bool putInPalette(const PoolCell& leaf, int part, const V& value) noexcept {
        for (int slot = 0; slot < slotCount(leaf.form); ++slot) {
            if (!(loadAt<V>(slotsOf(record(leaf), leaf.form), slot) == value)) continue;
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
