// The draft of a file, on Windows. disk.hpp has the idea.
#pragma once

#ifdef _WIN32
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "../support/integers.hpp"

#ifdef _MSC_VER
#pragma comment(lib, "advapi32")
#endif

// These agree with <windows.h>, which is not included, as its macros would reach the user's code.
struct _SECURITY_ATTRIBUTES;
struct _OVERLAPPED;
extern "C" {
__declspec(dllimport) int __stdcall CloseHandle(void*);
__declspec(dllimport) void* __stdcall CreateFileW(const wchar_t*, unsigned long, unsigned long, _SECURITY_ATTRIBUTES*,
                                                  unsigned long, unsigned long, void*);
__declspec(dllimport) int __stdcall DeleteFileW(const wchar_t*);
__declspec(dllimport) int __stdcall FlushFileBuffers(void*);
__declspec(dllimport) int __stdcall GetFileSecurityW(const wchar_t*, unsigned long, void*, unsigned long,
                                                     unsigned long*);
__declspec(dllimport) unsigned long __stdcall GetLastError();
__declspec(dllimport) int __stdcall MoveFileExW(const wchar_t*, const wchar_t*, unsigned long);
__declspec(dllimport) int __stdcall SetFileSecurityW(const wchar_t*, unsigned long, void*);
__declspec(dllimport) int __stdcall WriteFile(void*, const void*, unsigned long, unsigned long*, _OVERLAPPED*);
}

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// A new file that takes another's place once it is whole, and is otherwise removed.
class Draft {
public:
    Draft() = default;
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;

    ~Draft() {
        if (file_ != nullptr) ::CloseHandle(file_);
        if (exists_) ::DeleteFileW(path_.c_str());
    }

    /// Creates it at `path`, where nothing may be yet, with the access rights of any file at `target`.
    std::error_code open(std::filesystem::path path, std::filesystem::path target) {
        path_ = std::move(path);
        target_ = std::move(target);
        if (void* const old = openHandle(target_, genericWrite | readControl, shareAll, nullptr, openExisting)) {
            ::CloseHandle(old);
        } else if (::GetLastError() != fileNotFound) {
            return lastError();
        }

        std::vector<std::byte> rights = securityOfTarget(accessList);
        SecurityAttributes attributes{sizeof attributes, rights.empty() ? nullptr : rights.data(), 0};
        file_ = openHandle(path_, genericWrite, 0, &attributes, createNew);
        exists_ = file_ != nullptr;
        if (!exists_) return lastError();

        // Each of these is kept where that is allowed. Unlike on POSIX, the group gives no access.
        for (const unsigned long part : {owner, group}) {
            rights = securityOfTarget(part);
            if (!rights.empty()) ::SetFileSecurityW(path_.c_str(), part, rights.data());
        }
        return {};
    }

    /// Writes `bytes`, and puts it in the target's place.
    std::error_code publish(std::string_view bytes) {
        for (unsigned long written = 0; !bytes.empty(); bytes.remove_prefix(written)) {
            const auto count = static_cast<unsigned long>(lesser<std::size_t>(bytes.size(), 1 << 30));
            if (::WriteFile(file_, bytes.data(), count, &written, nullptr) == 0) return lastError();
        }
        if (::FlushFileBuffers(file_) == 0 || ::CloseHandle(std::exchange(file_, nullptr)) == 0) return lastError();
        if (::MoveFileExW(path_.c_str(), target_.c_str(), replaceExisting | writeThrough) == 0) return lastError();
        exists_ = false;
        return {};
    }

private:
    static constexpr unsigned long genericWrite = 0x40000000;
    static constexpr unsigned long readControl = 0x20000;
    static constexpr unsigned long shareAll = 7;
    static constexpr unsigned long createNew = 1;
    static constexpr unsigned long openExisting = 3;
    static constexpr unsigned long fileNotFound = 2;
    static constexpr unsigned long owner = 1;
    static constexpr unsigned long group = 2;
    static constexpr unsigned long accessList = 4;
    static constexpr unsigned long replaceExisting = 1;
    static constexpr unsigned long writeThrough = 8;

    struct SecurityAttributes {
        unsigned long size;
        void* descriptor;
        int isInherited;
    };

    static std::error_code lastError() noexcept { return {static_cast<int>(::GetLastError()), std::system_category()}; }

    /// Null on failure.
    static void* openHandle(const std::filesystem::path& path, unsigned long access, unsigned long sharing,
                            SecurityAttributes* attributes, unsigned long disposition) noexcept {
        void* const handle =
            ::CreateFileW(path.c_str(), access, sharing, reinterpret_cast<_SECURITY_ATTRIBUTES*>(attributes),
                          disposition, 0, nullptr);
        return reinterpret_cast<std::intptr_t>(handle) == -1 ? nullptr : handle;
    }

    /// That part of the target's security descriptor. Empty if there is no target, or its file system keeps none.
    [[nodiscard]] std::vector<std::byte> securityOfTarget(unsigned long part) const {
        unsigned long size = 0;
        ::GetFileSecurityW(target_.c_str(), part, nullptr, 0, &size);
        std::vector<std::byte> descriptor(size);
        if (::GetFileSecurityW(target_.c_str(), part, descriptor.data(), size, &size) == 0) descriptor.clear();
        return descriptor;
    }

    std::filesystem::path path_;
    std::filesystem::path target_;
    void* file_ = nullptr;
    bool exists_ = false;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
#endif
