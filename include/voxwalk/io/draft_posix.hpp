// The draft of a file, on POSIX systems. disk.hpp has the idea.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "../support/integers.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// A new file that takes another's place once it is whole, and is otherwise removed.
class Draft {
public:
    Draft() = default;
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;

    ~Draft() {
        if (file_ >= 0) ::close(file_);
        if (exists_) ::unlink(path_.c_str());
    }

    /// Creates it at `path`, where nothing may be yet, with the access rights of any file at `target`.
    std::error_code open(std::filesystem::path path, std::filesystem::path target) {
        path_ = std::move(path);
        target_ = std::move(target);
        struct stat old{};
        const bool replaces = ::stat(target_.c_str(), &old) == 0;
        if (replaces ? ::access(target_.c_str(), W_OK) != 0 : errno != ENOENT) return lastError();

        // Whoever opens a file can go on reading it, so it is closed to others until it has the old file's group.
        file_ = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? old.st_mode & 0600 : 0666);
        exists_ = file_ >= 0;
        if (!exists_) return lastError();
        return replaces ? takeRightsOf(old) : std::error_code();
    }

    /// Writes `bytes`, and puts it in the target's place.
    std::error_code publish(std::string_view bytes) {
        const std::filesystem::path folderPath = target_.parent_path() / ".";
        while (!bytes.empty()) {
            const ssize_t written = ::write(file_, bytes.data(), lesser<std::size_t>(bytes.size(), 1 << 30));
            if (written < 0 && errno != EINTR) return lastError();
            bytes.remove_prefix(static_cast<std::size_t>(greater<ssize_t>(written, 0)));
        }
        if (const std::error_code error = flushAndClose(std::exchange(file_, -1))) return error;
        if (::rename(path_.c_str(), target_.c_str()) != 0) return lastError();
        exists_ = false;

        // The new name is in the folder, which has to be flushed too. One that may not be read cannot be.
        const int folder = ::open(folderPath.c_str(), O_RDONLY | O_CLOEXEC);
        if (folder < 0) return errno == EACCES ? std::error_code() : lastError();
        return flushAndClose(folder);
    }

private:
    static std::error_code lastError() noexcept { return {errno, std::generic_category()}; }

    static std::error_code flushAndClose(int file) noexcept {
#ifdef __APPLE__
        ::fcntl(file, F_FULLFSYNC);  // there, fsync leaves the data in the drive's cache
#endif
        // EINVAL means that the file system has nothing to flush with.
        const std::error_code error = ::fsync(file) != 0 && errno != EINVAL ? lastError() : std::error_code();
        return ::close(file) != 0 && !error ? lastError() : error;
    }

    [[nodiscard]] std::error_code takeRightsOf(const struct stat& old) const {
        const bool keepsGroup =
            ::fchown(file_, old.st_uid, old.st_gid) == 0 || ::fchown(file_, static_cast<uid_t>(-1), old.st_gid) == 0;
        mode_t mode = old.st_mode & 0777;
        if (!keepsGroup) {
            // People move between the group and the others, so each gets only what both had.
            const mode_t common = mode >> 3 & mode & 7;
            mode = (mode & 0700) | common << 3 | common;
        }
#ifdef __linux__
        // An access control list can let in or shut out anyone, and the draft may have inherited one from its folder.
        constexpr const char* attribute = "system.posix_acl_access";
        std::string list(1 << 16, '\0');  // the most that an attribute holds
        const ssize_t size = ::getxattr(target_.c_str(), attribute, list.data(), list.size());
        ::fremovexattr(file_, attribute);
        if (size > 0 && (!keepsGroup || ::fsetxattr(file_, attribute, list.data(), std::size_t(size), 0) != 0)) {
            mode &= 0700;
        }
#endif
        // A file system with no permissions, such as FAT, refuses to change them.
        return ::fchmod(file_, mode) == 0 || errno == EPERM || errno == ENOTSUP ? std::error_code() : lastError();
    }

    std::filesystem::path path_;
    std::filesystem::path target_;
    int file_ = -1;
    bool exists_ = false;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
