// Making and changing leaves, each in the smallest form that holds its voxels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

#include "../storage.hpp"
#include "../voxel_records.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// A brick written out in full.
template <class V>
struct Brick {
    std::uint64_t occupancy = 0;
    V voxels[childCount];  ///< Only those of occupied children have a meaning.
};

/// A brick that is being changed cell by cell.
template <class V>
struct BrickEdit {
    Brick<V> brick;
    bool hasChanged = false;

    void set(int child, const std::optional<V>& voxel) noexcept {
        const bool wasOccupied = hasBit(brick.occupancy, child);
        hasChanged =
            hasChanged || wasOccupied != voxel.has_value() || (wasOccupied && !(brick.voxels[child] == *voxel));
        brick.occupancy = (brick.occupancy & ~bitAt(child)) | std::uint64_t{voxel.has_value()} << child;
        brick.voxels[child] = voxel.value_or(V{});
    }
};

/// The leaves of voxel type `V` in a Storage. Each leaf owns its record. If memory is short, a new leaf is empty.
template <class V, class Allocator>
class Leaves {
public:
    explicit Leaves(Storage<Allocator>& storage) noexcept : storage_(storage) {}

    [[nodiscard]] const Word* records() const noexcept { return storage_.records(); }

    [[nodiscard]] V voxel(const Node& leaf, int child = 0) const noexcept {
        return voxelOf<V>(storage_.records(), leaf, child);
    }

    /// Whether `leaf` holds something, and nothing but `value`.
    [[nodiscard]] bool holdsOnly(const Node& leaf, const V& value) const noexcept {
        return (leaf.form == Form::solid || leaf.form == Form::uniform) &&
               soleVoxel<V>(storage_.records(), leaf.link) == value;
    }

    /// Whether a branch could be one solid cell.
    [[nodiscard]] bool hasEqualSolidChildren(const Node& branch) const noexcept {
        if (branch.occupancy != allChildren) return false;
        const PoolView pool = storage_.view();
        std::uint8_t others = 0;  // with no early exit, this is four vector comparisons
        for (const Form form : std::span<const Form, childCount>(pool.form + branch.link, childCount))
            others |= std::uint8_t{form != Form::solid};
        if (others != 0) return false;
        const V first = voxel(pool[branch.link]);
        for (std::uint32_t child = 1; child < childCount; ++child) {
            if (!holdsOnly(pool[branch.link + child], first)) return false;
        }
        return true;
    }

    /// A new leaf with `value` in each of `children`.
    [[nodiscard]] Node make(std::uint64_t children, const V& value) {
        if (children == 0) return {};
        Node leaf{children, 0, children == allChildren ? Form::solid : Form::uniform};
        if constexpr (fitsInLink<V>) {
            storeAt(&leaf.link, 0, value);
            return leaf;
        } else {
            return withRecord(leaf.occupancy, leaf.form, [&](const Node& made) { storeAt(record(made), 0, value); });
        }
    }

    /// A new leaf with the contents of `brick`.
    [[nodiscard]] VOXWALK_FLATTEN VOXWALK_NOINLINE Node make(const Brick<V>& brick) {
        if (brick.occupancy == 0) return {};
        const Palette palette(brick);
        if (palette.size == 1) return make(brick.occupancy, palette.voxels[0]);

        const Form form = smallestForm(countBits(brick.occupancy), palette.size);
        return withRecord(brick.occupancy, form, [&](const Node& leaf) {
            if (planeCount(form) > 0) {
                for (int plane = 0; plane < planeCount(form); ++plane)
                    storeAt(record(leaf), plane, palette.planes[plane]);
                for (int slot = 0; slot < slotCount(form); ++slot) {
                    storeAt(slots(leaf), slot, palette.voxels[slot < palette.size ? slot : 0]);
                }
            } else {
                if (isPacked(form)) storeAt(record(leaf), 0, brick.occupancy);
                int slot = 0;
                for (const int child : SetBits(brick.occupancy)) {
                    storeAt(slots(leaf), form == Form::dense ? child : slot++, brick.voxels[child]);
                }
            }
        });
    }

    /// `leaf` itself, or a new one, with the contents of `edit`.
    [[nodiscard]] Node edited(const Node& leaf, const BrickEdit<V>& edit) {
        return edit.hasChanged ? make(edit.brick) : leaf;
    }

    /// A new leaf like one of another pool.
    [[nodiscard]] Node copy(const Word* records, const Node& leaf) {
        if (!ownsMemory<V>(leaf)) return leaf;
        return withRecord(leaf.occupancy, leaf.form, [&](const Node& made) {
            std::memcpy(record(made), records + leaf.link, recordWords<V>(leaf.form) * sizeof(Word));
        });
    }

    [[nodiscard]] Brick<V> expand(const Node& leaf) const noexcept { return expand(storage_.records(), leaf); }

    [[nodiscard]] static Brick<V> expand(const Word* records, const Node& leaf) noexcept {
        Brick<V> brick;
        brick.occupancy = leaf.occupancy;
        if (isPacked(leaf.form)) {
            const Word* const packed = records + leaf.link;
            int slot = 0;
            for (const int child : SetBits(packedChildren(packed)))
                brick.voxels[child] = loadAt<V>(slotsOf(packed, leaf.form), slot++);
        } else {
            for (const int child : SetBits(leaf.occupancy)) brick.voxels[child] = voxelOf<V>(records, leaf, child);
        }
        return brick;
    }

    void release(const Node& leaf) noexcept {
        if (ownsMemory<V>(leaf)) storage_.freeRecord(recordForm(leaf.form), leaf.link);
    }

    /// A leaf like `leaf` with `value` in `children`. It is `leaf` itself or a new one: no record is changed.
    [[nodiscard]] Node with(const Node& leaf, std::uint64_t children, const V& value) {
        if (children == 0) return leaf;
        if (holdsOnly(leaf, value))
            return (children & ~leaf.occupancy) == 0 ? leaf : make(leaf.occupancy | children, value);
        if ((leaf.occupancy & ~children) == 0) return make(children, value);
        return withMixed(leaf, children, value);
    }

    /// A leaf like `leaf` with nothing in `children`. It is `leaf` itself or a new one: no record is changed.
    [[nodiscard]] Node without(const Node& leaf, std::uint64_t children) {
        const std::uint64_t kept = leaf.occupancy & ~children;
        if (kept == leaf.occupancy) return leaf;
        if (kept == 0) return {};
        if (hasOneVoxel(leaf.form)) return make(kept, voxel(leaf));
        return keepingOnly(leaf, kept);
    }

    /// As `with`, for one child that putInPlace refused. It takes short cuts where sparse cells outgrow their form.
    /// Two different cells take the form that `formForPair()` returns.
    template <class FormForPair>
    [[nodiscard]] Node withOne(const Node& leaf, int child, const V& value, FormForPair formForPair) {
        const bool isNew = !hasBit(leaf.occupancy, child);
        if (isNew && isPacked(leaf.form) && packedChildren(record(leaf)) == leaf.occupancy) {
            if (leaf.form == Form::packed4 && !hasRepeats<4>(leaf, value))
                return grown<4>(leaf, Form::packed16, child, value);
            if (leaf.form == Form::packed16 && !hasRepeats<16>(leaf, value))
                return grown<16>(leaf, Form::dense, child, value);
        } else if (isNew && leaf.form == Form::uniform && (leaf.occupancy & (leaf.occupancy - 1)) == 0 &&
                   !holdsOnly(leaf, value)) {
            return grown<1>(leaf, formForPair(), child, value);
        }
        return with(leaf, bitAt(child), value);
    }

    /// Puts `value` in one child of a leaf that has several voxels, by changing its record. False, with nothing
    /// changed, if it has no room, or if it becomes solid. No move may be due, and the record must not be shared.
    [[nodiscard]] bool putInPlace(const Node& leaf, int child, const V& value) noexcept {
        if (isPacked(leaf.form)) {
            const std::uint64_t children = packedChildren(record(leaf));
            if (countBits(children | bitAt(child)) > slotCount(leaf.form)) return false;
            const int slot = packedSlot(children, child);
            const bool isNew = !hasBit(children, child);
            if (leaf.form == Form::packed4) {
                putInSlot<V, 4>(slots(leaf), slot, isNew, value);
            } else {
                putInSlot<V, 16>(slots(leaf), slot, isNew, value);
            }
            storeAt(record(leaf), 0, children | bitAt(child));
            return true;
        }
        if ((leaf.occupancy | bitAt(child)) == allChildren && allEqual(leaf, ~bitAt(child), value)) return false;
        if (leaf.form != Form::dense) return putInPalette(leaf, child, value);
        storeAt(record(leaf), child, value);
        return true;
    }

private:
    /// The different voxels of a brick, up to one more than the largest palette holds, and each child's index in them.
    struct Palette {
        V voxels[16];
        std::uint64_t planes[4] = {};
        int size = 0;

        explicit Palette(const Brick<V>& brick) noexcept {
            for (std::uint64_t left = brick.occupancy; left != 0;) {
                if (size++ == 16) return;
                const V& value = voxels[size - 1] = brick.voxels[lowestBit(left)];
                std::uint64_t same = bitAt(lowestBit(left));  // even a NaN
                for (const int child : SetBits(left)) same |= std::uint64_t{brick.voxels[child] == value} << child;
                for (int plane = 0; plane < 4; ++plane) planes[plane] |= ((size - 1) >> plane & 1) != 0 ? same : 0;
                left &= ~same;
            }
        }
    };

    static Form smallestForm(int occupied, int different) noexcept {
        Form best = Form::dense;
        for (const Form form : {Form::packed4, Form::packed16, Form::palette4, Form::palette16}) {
            const bool fits = (isPacked(form) ? occupied : different) <= slotCount(form);
            if (fits && recordWords<V>(form) < recordWords<V>(best)) best = form;
        }
        return best;
    }

    /// A solid leaf's record is like a uniform one's.
    static Form recordForm(Form form) noexcept { return greater(form, Form::uniform); }

    /// A leaf with a new record, which `write(leaf)` fills.
    template <class Write>
    [[nodiscard]] Node withRecord(std::uint64_t occupancy, Form form, Write write) {
        const Node leaf{occupancy, storage_.allocateRecord(recordForm(form), recordWords<V>(form)), form};
        if (leaf.link == noLink) return {};
        write(leaf);
        storage_.arrays.wroteWords(leaf.link, recordWords<V>(form));
        return leaf;
    }

    [[nodiscard]] Word* record(const Node& leaf) noexcept { return storage_.records() + leaf.link; }
    [[nodiscard]] Word* slots(const Node& leaf) noexcept { return slotsOf(record(leaf), leaf.form); }

    [[nodiscard]] VOXWALK_FLATTEN VOXWALK_NOINLINE Node keepingOnly(const Node& leaf, std::uint64_t children) {
        Brick<V> brick;
        brick.occupancy = children;
        for (const int child : SetBits(children)) brick.voxels[child] = voxel(leaf, child);
        return make(brick);
    }

    [[nodiscard]] VOXWALK_FLATTEN VOXWALK_NOINLINE Node withMixed(const Node& leaf, std::uint64_t children,
                                                                  const V& value) {
        if ((children & ~leaf.occupancy) == 0 && allEqual(leaf, children, value)) return leaf;
        Brick<V> brick = expand(leaf);
        brick.occupancy |= children;
        for (const int child : SetBits(children)) brick.voxels[child] = value;
        return make(brick);
    }

    [[nodiscard]] bool allEqual(const Node& leaf, std::uint64_t children, const V& value) const noexcept {
        for (const int child : SetBits(children)) {
            if (!(voxel(leaf, child) == value)) return false;
        }
        return true;
    }

    /// A new packed or dense leaf with the `Count` cells of `leaf`, and one more.
    template <int Count>
    [[nodiscard]] Node grown(const Node& leaf, Form form, int child, const V& value) {
        return withRecord(leaf.occupancy | bitAt(child), form, [&](const Node& larger) {
            const int slot = form == Form::dense ? child : packedSlot(leaf.occupancy, child);
            std::uint64_t children = leaf.occupancy;
            for (int i = 0; i < Count; ++i, children &= children - 1) {
                storeAt(slots(larger), form == Form::dense ? lowestBit(children) : i + int{i >= slot},
                        Count == 1 ? voxel(leaf) : loadAt<V>(slots(leaf), i));
            }
            storeAt(slots(larger), slot, value);
            if (isPacked(form)) storeAt(record(larger), 0, larger.occupancy);
        });
    }

    /// Whether any two are equal, of `value` and the voxels of a packed leaf that is full. If not, no palette can help.
    template <int Count>
    [[nodiscard]] bool hasRepeats(const Node& leaf, const V& value) noexcept {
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

    [[nodiscard]] bool putInPalette(const Node& leaf, int child, const V& value) noexcept {
        for (int slot = 0; slot < slotCount(leaf.form); ++slot) {
            if (!(loadAt<V>(slots(leaf), slot) == value)) continue;
            for (int plane = 0; plane < planeCount(leaf.form); ++plane) {
                const std::uint64_t others = loadAt<std::uint64_t>(record(leaf), plane) & ~bitAt(child);
                storeAt(record(leaf), plane, others | std::uint64_t(slot >> plane & 1) << child);
            }
            return true;
        }
        return false;
    }

    Storage<Allocator>& storage_;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
