// CRC-32, as zlib and PNG have it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "../../support/compiler.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// Entry [k][b] is the remainder of the byte b followed by k zero bytes, so that eight bytes can be taken at once.
inline constexpr auto crcTables = [] {
    std::array<std::array<std::uint32_t, 256>, 8> tables{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
        std::uint32_t remainder = byte;
        for (auto& table : tables) {
            for (int bit = 0; bit < 8; ++bit) remainder = remainder >> 1 ^ (remainder & 1) * 0xedb88320;
            table[byte] = remainder;
        }
    }
    return tables;
}();

inline std::uint32_t checksumOf(std::string_view bytes) noexcept {
    std::uint32_t crc = 0xffffffff;
    for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
        std::uint64_t word = 0;
        std::memcpy(&word, bytes.data(), 8);
        word ^= crc;
        crc = 0;
        VOXWALK_UNROLL
        for (std::size_t i = 0; i < 8; ++i) crc ^= crcTables[7 - i][word >> 8 * i & 0xff];
    }
    for (const char byte : bytes) crc = crc >> 8 ^ crcTables[0][(crc ^ static_cast<std::uint8_t>(byte)) & 0xff];
    return ~crc;
}

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
