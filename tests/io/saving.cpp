// Saving to a path: what is left on the disk, and who may read it.
#include <doctest/doctest.h>

#include <csignal>
#include <fstream>
#include <string>
#include <voxwalk/io.hpp>

#ifdef __linux__
#include <grp.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>
#endif

#include "helpers.hpp"
#include "samples.hpp"

namespace vw = voxwalk;
using samples::saved;

TEST_CASE("a path may have spaces and any letters, and a file may be long") {
    const ScratchFolder folder;
    const fs::path path = folder.path / u8"my w\u00f6rld \u57ce.vxw";
    vw::OctreeVolume<> volume;
    vw::save(path, volume);
    volume.generate({{}, {40, 40, 40}}, [](vw::Vec3i cell) { return samples::colour(dot(cell, {1, 4, 16})); });
    vw::save(path, volume);
    CHECK(vw::load(path) == volume);
    CHECK(folder.fileCount() == 1);
    std::ifstream stream(path, std::ios::binary);
    CHECK(vw::load(stream) == volume);
}

TEST_CASE("a save that cannot be done says why") {
    const ScratchFolder folder;
    const vw::OctreeVolume<> volume;
    CHECK_MENTIONS(vw::trySave(folder.path / "no" / "a.vxw", volume).error().message(), "a.vxw: it cannot be written");
    CHECK_MENTIONS(vw::trySave(folder.path / "a.vox", volume).error().message(), "saveVox");
    CHECK_FALSE(vw::trySave(folder.path / "A.VOX", volume));
    CHECK_FALSE(vw::trySave(folder.path, volume));
    CHECK_FALSE(vw::trySave(std::ofstream(), volume));
    CHECK(folder.fileCount() == 0);
}

#ifdef __linux__
TEST_CASE("a save that runs out of room leaves the old file, and nothing else") {
    const ScratchFolder folder;
    const fs::path path = folder.path / "world.vxw";
    std::ofstream(path) << "the old world";

    rlimit usual{};
    REQUIRE(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    const rlimit tight{100, usual.rlim_max};
    const auto usualHandler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &tight);
    const auto result = vw::trySave(path, samples::version1Volume());
    setrlimit(RLIMIT_FSIZE, &usual);
    std::signal(SIGXFSZ, usualHandler);

    CHECK_FALSE(result);
    CHECK(contentsOf(path) == "the old world");
    CHECK(folder.fileCount() == 1);
}

TEST_CASE("saving through a link replaces what it points to, and keeps its permissions") {
    const ScratchFolder folder;
    const fs::path path = folder.path / "world.vxw";
    const fs::perms ownerOnly = fs::perms::owner_read | fs::perms::owner_write;
    std::ofstream(path) << "the old world";
    fs::permissions(path, ownerOnly);
    fs::create_symlink(path, folder.path / "link.vxw");

    vw::save(folder.path / "link.vxw", samples::version1Volume());

    CHECK(contentsOf(path) == saved(samples::version1Volume()));
    CHECK(fs::status(path).permissions() == ownerOnly);
}

TEST_CASE("saving through a link to nothing makes that file, and a loop of links is refused") {
    const ScratchFolder folder;
    fs::create_symlink("world.vxw", folder.path / "link.vxw");
    vw::save(folder.path / "link.vxw", samples::version1Volume());
    CHECK(fs::is_symlink(folder.path / "link.vxw"));
    CHECK(contentsOf(folder.path / "world.vxw") == saved(samples::version1Volume()));

    fs::create_symlink("loop.vxw", folder.path / "loop.vxw");
    CHECK_FALSE(vw::trySave(folder.path / "loop.vxw", samples::version1Volume()));
}

TEST_CASE("a new file has the rights that the umask leaves") {
    const ScratchFolder folder;
    const mode_t usual = umask(027);
    vw::save(folder.path / "world.vxw", vw::OctreeVolume<>());
    umask(usual);
    CHECK(fs::status(folder.path / "world.vxw").permissions() == fs::perms{0640});
}

TEST_CASE("a device is written to, and not replaced") {
    CHECK(vw::trySave("/dev/null", vw::OctreeVolume<>()));
    CHECK_FALSE(vw::trySave("/dev/full", vw::OctreeVolume<>()));
    CHECK(fs::is_character_file("/dev/null"));
}

TEST_CASE("saving keeps the owner and the group where it may, and otherwise lets nobody new in" *
          doctest::skip(geteuid() != 0)) {
    constexpr uid_t owner = 60001;
    constexpr uid_t colleague = 60002;
    constexpr gid_t team = 60003;
    const ScratchFolder folder;
    const fs::path path = folder.path / "world.vxw";
    fs::permissions(folder.path, fs::perms::all);
    std::ofstream(path) << "the old world";
    REQUIRE(chown(path.c_str(), owner, team) == 0);
    fs::permissions(path, fs::perms{0660});

    // Each user's own group has the same number as the user.
    const auto savesAs = [&](uid_t user, gid_t otherGroup) {
        if (fork() == 0) {
            const bool isUser = setgroups(1, &otherGroup) == 0 && setgid(user) == 0 && setuid(user) == 0;
            _exit(isUser && vw::trySave(path, vw::OctreeVolume<>()) ? 0 : 1);
        }
        int status = 1;
        wait(&status);
        return status == 0;
    };
    const auto rights = [&] {
        struct stat file{};
        stat(path.c_str(), &file);
        return std::array{file.st_uid, file.st_gid, file.st_mode & 0777};
    };
    SUBCASE("as root") {
        CHECK(savesAs(0, 0));
        CHECK(rights() == std::array{owner, team, 0660U});
    }
    SUBCASE("as another member of the group") {
        CHECK(savesAs(colleague, team));
        CHECK(rights() == std::array{colleague, team, 0660U});
    }
    SUBCASE("as an owner who is not in the group") {
        CHECK(savesAs(owner, owner));
        CHECK(rights() == std::array{owner, owner, 0600U});
    }
    SUBCASE("as someone who may not write it") {
        CHECK_FALSE(savesAs(colleague, colleague));
        CHECK(contentsOf(path) == "the old world");
    }
}

TEST_CASE("saving keeps a file's access control list, and takes none from its folder") {
    const ScratchFolder folder;
    const fs::path plain = folder.path / "plain.vxw";
    const fs::path shared = folder.path / "shared.vxw";
    std::ofstream(plain) << "the old world";
    std::ofstream(shared) << "the old world";
    // Version 2, and then a tag, rights and an id for the owner, one more reader, the group, the mask and the others.
    const auto listFor = [](int reader) {
        return samples::ints({2, 0x60001, -1, 0x40002, reader, 0x4, -1, 0x40010, -1, 0x20, -1});
    };
    const auto setList = [](const fs::path& path, const char* name, const std::string& list) {
        return setxattr(path.c_str(), name, list.data(), list.size(), 0) == 0;
    };
    const auto listOf = [](const fs::path& path) {
        std::string list(256, '\0');
        const ssize_t size = getxattr(path.c_str(), "system.posix_acl_access", list.data(), list.size());
        return list.substr(0, size < 0 ? 0 : static_cast<std::size_t>(size));
    };
    if (!setList(shared, "system.posix_acl_access", listFor(60001))) {
        MESSAGE("skipped: this file system has no access control lists");
        return;
    }
    REQUIRE(setList(folder.path, "system.posix_acl_default", listFor(60002)));

    vw::save(plain, vw::OctreeVolume<>());
    vw::save(shared, vw::OctreeVolume<>());

    CHECK(listOf(plain).empty());
    CHECK(listOf(shared) == listFor(60001));
}
#endif

TEST_CASE("any bytes can be written the same way, and a path can be checked first with no trace") {
    const ScratchFolder folder;
    const fs::path path = folder.path / "notes.txt";
    CHECK(vw::checkWritable(path));
    CHECK(folder.fileCount() == 0);
    CHECK_MENTIONS(vw::checkWritable(folder.path / "no" / "a.png").error().message(), "a.png: it cannot be written");
    CHECK_FALSE(vw::checkWritable(folder.path));
    CHECK_FALSE(vw::checkWritable(""));

    CHECK(vw::tryWriteFile(path, samples::bytesOf("one\ntwo")));
    CHECK(vw::checkWritable(path));
    CHECK(contentsOf(path) == "one\ntwo");
}
