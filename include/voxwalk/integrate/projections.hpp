// integrate and backProject: what they take, and how they feed their lines to the lanes.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <type_traits>

#include "../geometry/grid.hpp"
#include "../support/failure.hpp"
#include "../support/joined.hpp"
#include "chord_lanes.hpp"

#ifndef VOXWALK_LINKS_KERNELS
#include "kernels.hpp"
#endif

namespace voxwalk {

/// A std::mdspan of rank 2 or 3, indexed [x, y, z], in any strided layout. Its elements are `float`, `double`, or
/// integers of 8 or 16 bits.
template <class I>
concept DenseImage = requires(const I& image) {
    requires I::rank() == 2 || I::rank() == 3;
    requires I::is_always_strided();
    requires std::same_as<typename I::data_handle_type, typename I::element_type*>;
    requires std::same_as<typename I::reference, typename I::element_type&>;
    requires detail::Real<typename I::value_type> ||
                 (std::integral<typename I::value_type> && sizeof(typename I::value_type) <= 2);
};

}  // namespace voxwalk

namespace voxwalk::detail::inline VOXWALK_BUILD {

template <class T>
inline constexpr Element elementOf = std::same_as<T, float>    ? Element::float32
                                     : std::same_as<T, double> ? Element::float64
                                     : sizeof(T) == 1 ? (std::is_signed_v<T> ? Element::int8 : Element::uint8)
                                                      : (std::is_signed_v<T> ? Element::int16 : Element::uint16);

/// Lines are in cell space already.
struct NoGrid {
    template <Line L>
    static L toCells(const L& line) noexcept {
        return line;
    }
};

/// `Number` is const for a back projection, whose numbers are weights, and otherwise they are sums.
template <class Tick, int N, class Number>
class Projector {
    using Lanes = ChordLanes<Tick, N>;

public:
    Projector(const ImageData& image, const ImageShape<N>& shape, std::span<Number> numbers) noexcept
        : image_(image), shape_(shape), numbers_(numbers) {
        for (int lane = 0; lane < Lanes::count; ++lane) lanes_.start(lane, idleChord(), 0);
    }

    template <Line L, class ToCells>
    void run(std::span<const L> lines, const ToCells& grid) noexcept {
        for (std::size_t index = 0; index < lines.size(); ++index) {
            if constexpr (!isBackward) numbers_[index] = 0;
            if (!isValid(lines[index])) continue;
            const L inCells = grid.toCells(lines[index]);
            if (!std::same_as<ToCells, NoGrid> && !isValid(inCells)) continue;
            const ScaledLine<N> line(inCells);
            Chord<Tick, N> chord;
            if (!findChord(line, shape_, chord)) continue;
            const ScaledLine<N> inWorld = std::same_as<ToCells, NoGrid> ? line : ScaledLine<N>(lines[index]);
            start(index, chord, times(times(chord.share, length(inWorld.direction)), line.scale / inWorld.scale));
        }
        walkUntilIdle(Lanes::count);
    }

private:
    static constexpr bool isBackward = std::is_const_v<Number>;

    static Chord<Tick, N> idleChord() noexcept {
        Chord<Tick, N> chord{};
        for (Tick& first : chord.first) first = 1;
        return chord;
    }

    void start(std::size_t index, const Chord<Tick, N>& chord, double chordLength) noexcept {
        // Lines that start together stay abreast, and share the image's cache lines if they are neighbours.
        if (busy_ == allBusy) walkUntilIdle(Lanes::count / 2);
        const int lane = lowestBit(~busy_);
        busy_ |= 1U << lane;
        indices_[lane] = index;
        lengths_[lane] = chordLength;
        lanes_.start(lane, chord,
                     static_cast<Lanes::Sum>(isBackward ? times<double>(numbers_[index], chordLength) : 0));
    }

    void walkUntilIdle(int wanted) noexcept {
        const unsigned finished = busy_ & walkChords(lanes_, image_, wanted);
        busy_ ^= finished;
        if constexpr (!isBackward) {
            for (const int lane : SetBits(finished))
                numbers_[indices_[lane]] = static_cast<Number>(times<double>(lanes_.amount[lane], lengths_[lane]));
        }
    }

    static constexpr unsigned allBusy = (1U << Lanes::count) - 1;

    Lanes lanes_;
    ImageData image_;
    ImageShape<N> shape_;
    std::span<Number> numbers_;
    unsigned busy_ = 0;
    std::size_t indices_[Lanes::count] = {};
    double lengths_[Lanes::count] = {};
};

template <class Image, class Lines, class Numbers>
consteval bool areProjectionArguments() {
    static_assert(
        DenseImage<Image>,
        "voxwalk: the image must be a strided mdspan of rank 2 or 3, of float, double or integers of 8 or 16 bits");
    constexpr bool areLines =
        std::ranges::contiguous_range<Lines> && requires { requires Line<std::ranges::range_value_t<Lines>>; };
    constexpr bool areNumbers =
        std::ranges::contiguous_range<Numbers> && requires { requires Real<std::ranges::range_value_t<Numbers>>; };
    static_assert(areLines, "voxwalk: the lines must be an array, vector or span of segments or rays");
    static_assert(areNumbers, "voxwalk: the sums or weights must be an array, vector or span of float or double");
    if constexpr (DenseImage<Image> && areLines) {
        static_assert(std::ranges::range_value_t<Lines>::dimensions == Image::rank(),
                      "voxwalk: the lines must have as many dimensions as the image");
    }
    return DenseImage<Image> && areLines && areNumbers;
}

template <DenseImage Image, class ToCells, Line L, class Number>
void project(const Image& image, const ToCells& grid, std::span<const L> lines, std::span<Number> numbers) {
    constexpr int n = L::dimensions;
    constexpr bool isBackward = std::is_const_v<Number>;
    if (numbers.size() != lines.size()) {
        fail(std::invalid_argument(
            joined("voxwalk: ", lines.size(), " lines have ", numbers.size(), isBackward ? " weights" : " sums")));
    }
    if (image.empty()) {
        if constexpr (!isBackward) {
            for (Number& sum : numbers) sum = 0;
        }
        return;
    }

    // Ticks of 32 bits need offsets that fit them, and would be too coarse for a wider image.
    constexpr std::int32_t widestInFloats = 4096;
    bool needsDoubles = std::same_as<typename Image::value_type, double>;
    ImageShape<n> shape;
    double farthest = 0;
    for (int i = 0; i < n; ++i) {
        const auto rank = static_cast<Image::rank_type>(i);
        if (static_cast<std::uint64_t>(image.extent(rank)) > std::uint64_t{indexLimit})
            fail(std::length_error("voxwalk: an image is more than 2^30 cells wide"));
        shape.size[i] = static_cast<std::int32_t>(image.extent(rank));
        shape.stride[i] = shape.size[i] > 1 ? static_cast<std::int64_t>(image.stride(rank)) : 0;
        farthest += magnitudeOf(static_cast<double>(shape.stride[i])) * shape.size[i];
        needsDoubles |= shape.size[i] > widestInFloats || farthest >= 0x1p31;
    }

    // The kernels write only if they are told to.
    auto* origin = const_cast<Image::value_type*>(image.data_handle());
    if constexpr (n == 2) {
        origin += image.mapping()(0, 0);
    } else {
        origin += image.mapping()(0, 0, 0);
    }
    const ImageData data{origin, elementOf<typename Image::value_type>, isBackward};
    if (needsDoubles) return Projector<double, n, Number>(data, shape, numbers).run(lines, grid);
    Projector<std::int32_t, n, Number>(data, shape, numbers).run(lines, grid);
}

template <class Range>
auto readOnlySpanOf(const Range& range) noexcept {
    return std::span<const std::ranges::range_value_t<Range>>(std::ranges::data(range), std::ranges::size(range));
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD

namespace voxwalk::inline VOXWALK_BUILD {

/// Sets each of `sums` to the integral of `image` along that one of `lines`: each cell's value times the line's length
/// in it. The cells lie at `grid`, which is a Grid of the lines' type, and lengths are in the world.
///
/// `image` is a DenseImage, `lines` are segments or rays, and `sums` are `float` or `double`. A line in a plane between
/// cells counts for the higher index. An invalid line gives zero. Throws std::invalid_argument, and sets none, unless
/// there are as many sums as lines. It runs on the calling thread, allocates nothing, and is fastest where lines that
/// follow each other are neighbours.
template <class Image, class Cells, class Lines, class Sums>
void integrate(const Image& image, const Cells& grid, const Lines& lines, Sums&& sums) {
    if constexpr (detail::areProjectionArguments<Image, const Lines, Sums&>()) {
        using Sum = std::ranges::range_value_t<Sums>;
        detail::project(image, grid, detail::readOnlySpanOf(lines),
                        std::span<Sum>(std::ranges::data(sums), std::ranges::size(sums)));
    }
}

/// The same in cell space.
template <class Image, class Lines, class Sums>
void integrate(const Image& image, const Lines& lines, Sums&& sums) {
    integrate(image, detail::NoGrid{}, lines, sums);
}

/// Adds to each cell of `image`, for each of `lines`, that line's weight times its length in the cell.
///
/// It is the adjoint of integrate, with the same lengths and otherwise the same terms. `image` is of `float` or
/// `double`.
template <class Image, class Cells, class Lines, class Weights>
void backProject(const Image& image, const Cells& grid, const Lines& lines, const Weights& weights) {
    if constexpr (detail::areProjectionArguments<Image, const Lines, const Weights>()) {
        static_assert(detail::Real<typename Image::element_type>,
                      "voxwalk: backProject needs an image of float or double that is not const");
        detail::project(image, grid, detail::readOnlySpanOf(lines), detail::readOnlySpanOf(weights));
    }
}

/// The same in cell space.
template <class Image, class Lines, class Weights>
void backProject(const Image& image, const Lines& lines, const Weights& weights) {
    backProject(image, detail::NoGrid{}, lines, weights);
}

}  // namespace voxwalk::inline VOXWALK_BUILD
