// What a .vxw file records of its voxel type, so that its bytes are not read as something else.
//
// A type's name would differ between compilers, and change when it is renamed. So the record lists the numbers that the
// type is made of. They are found by initialising one from objects that convert to any number, and note which they
// became. Braces may be left out, so this reaches into arrays and nested structs, but not into a class with
// constructors.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include "../../geometry/vec.hpp"
#include "../../octree/voxel.hpp"
#include "../../support/joined.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD::native {

enum class TypeKind : std::uint8_t { unknown, voxel, number, structure };
enum class NumberKind : std::uint8_t { boolean = 1, unsignedInteger, signedInteger, floatingPoint };

inline constexpr std::size_t recordedFields = 15;

struct TypeRecord {
    TypeKind kind;

    /// For each of the first numbers, 16 times its NumberKind plus the log2 of its size. Zero where none is known.
    std::array<std::uint8_t, recordedFields> fields;

    /// Only what both know counts, so a file still opens after its struct has gained a constructor.
    [[nodiscard]] bool agreesWith(const TypeRecord& other) const noexcept {
        const auto agree = [](std::uint8_t a, std::uint8_t b) { return a == b || a == 0 || b == 0; };
        return kind == other.kind && std::ranges::equal(fields, other.fields, agree);
    }

    /// Such as "float32", or "struct {uint8, int16}".
    [[nodiscard]] std::string name() const {
        if (kind == TypeKind::voxel) return "Voxel";
        constexpr std::array kinds{"unknown", "bool", "uint", "int", "float"};
        std::string list;
        for (const std::size_t field : fields) {
            if (field == 0) break;
            list += list.empty() ? "" : ", ";
            list += joined(kinds[field / 16 < kinds.size() ? field / 16 : 0], 8 << field % 16);
        }
        return kind == TypeKind::number ? list : joined("struct {", list, "}");
    }
};

template <class T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <Number T>
constexpr std::uint8_t fieldCodeOf() noexcept {
    if constexpr (std::is_enum_v<T>) {
        return fieldCodeOf<std::underlying_type_t<T>>();
    } else {
        // The sign of a character differs between platforms.
        constexpr bool isSigned = std::is_signed_v<T> && !std::same_as<T, char> && !std::same_as<T, wchar_t>;
        const NumberKind kind = std::same_as<T, bool>         ? NumberKind::boolean
                                : std::is_floating_point_v<T> ? NumberKind::floatingPoint
                                : isSigned                    ? NumberKind::signedInteger
                                                              : NumberKind::unsignedInteger;
        return static_cast<std::uint8_t>(16 * std::to_underlying(kind) + std::bit_width(sizeof(T)) - 1);
    }
}

struct AnyNumber {
    std::uint8_t* code;

    template <Number T>
    operator T() const noexcept {
        *code = fieldCodeOf<T>();
        return T{};
    }
};

#if defined(__GNUC__) || defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#endif

/// Notes as many of the first fields of `V` as can be initialised in one list.
template <class V, std::size_t... Field>
void noteFields(TypeRecord& record, std::index_sequence<Field...>) {
    if constexpr (requires { V{AnyNumber{&record.fields[Field]}...}; }) {
        static_cast<void>(V{AnyNumber{&record.fields[Field]}...});
    } else if constexpr (sizeof...(Field) > 1) {
        noteFields<V>(record, std::make_index_sequence<sizeof...(Field) - 1>());
    }
}

#if defined(__GNUC__) || defined(__clang__)
#pragma GCC diagnostic pop
#endif

/// The type whose fields are those of `V`.
template <class V>
struct FieldsOf : std::type_identity<V> {};

template <class T, int N>
struct FieldsOf<Vec<T, N>> : std::type_identity<Components<T, N>> {};

template <VoxelType V>
TypeRecord typeRecordOf() {
    if constexpr (std::same_as<V, Voxel>) {
        return {TypeKind::voxel, {}};
    } else if constexpr (Number<V>) {
        return {TypeKind::number, {fieldCodeOf<V>()}};
    } else {
        using Fields = FieldsOf<V>::type;
        TypeRecord record{TypeKind::structure, {}};
        if constexpr (std::is_aggregate_v<Fields>)
            noteFields<Fields>(record, std::make_index_sequence<recordedFields>());
        return record;
    }
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD::native
