"""Follows each route of docs/install.md as it is written, outside the checkout, and runs the program that results.

A route is a section with an sh block. Its cmake blocks are added to the one at the top of the page.
"""

import shlex
import shutil
from functools import partial
from pathlib import Path

from pages import ROOT, blocks_of, for_single_header, run_checks, shell

BLOCKS = blocks_of(ROOT / "docs" / "install.md")
PROJECT = ROOT / "tests" / "packaging"

# A repository of the working tree as it stands, so that edits are checked before they are committed.
COPY_CHECKOUT = f"""
git init -q -b main voxwalk
git -C voxwalk --work-tree={shlex.quote(str(ROOT))} add --all
git -C voxwalk -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -qm snapshot
git -C voxwalk reset -q --hard
"""

# The package managers work in the scratch folder, and leave the user's caches alone.
ISOLATE = """
export CONAN_HOME="$PWD/../conan" VCPKG_DISABLE_METRICS=1 VCPKG_FORCE_SYSTEM_BINARIES=1
mkdir ../vcpkg && touch ../vcpkg/.vcpkg-root && cp -r "$VCPKG_ROOT"/{LICENSE.txt,scripts,triplets} ../vcpkg
mkdir ../vcpkg/ports && cp -r "$VCPKG_ROOT"/ports/vcpkg-cmake* ../vcpkg/ports
export VCPKG_ROOT="$PWD/../vcpkg"
"""

# A route proves that the files arrive. The vector kernels would take most of its time, and the tests cover those.
PORTABLE = "export CXXFLAGS=-DVOXWALK_NO_SIMD\n"


def code_of(section: str, language: str) -> str:
    return "".join(block.code for block in BLOCKS if (block.section, block.language) == (section, language))


def follow(route: str, folder: Path) -> None:
    shell(COPY_CHECKOUT, folder)
    app = folder / "app"
    shutil.copytree(PROJECT, app)
    commands = code_of(route, "sh")
    if "single_include" in commands:
        (app / "main.cpp").write_text(for_single_header((app / "main.cpp").read_text()))
    program = "./app"
    if lines := code_of(route, "cmake"):
        (app / "CMakeLists.txt").write_text(code_of("", "cmake") + lines + "include(expectations.cmake)\n")
        program = "build/app"
    shell(ISOLATE + PORTABLE + commands + program, app)


if __name__ == "__main__":
    run_checks({block.section: partial(follow, block.section) for block in BLOCKS if block.language == "sh"})
