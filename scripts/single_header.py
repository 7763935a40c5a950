#!/usr/bin/env python3
"""Writes single_include/voxwalk.hpp: every top-level header but cuda.hpp, with what they include.

The kernels come last, so that one condition can leave them out of all files but one.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HEADERS = ROOT / "include" / "voxwalk"
OUTPUT = ROOT / "single_include" / "voxwalk.hpp"

# Blocks that the single header has no use for: what an editor needs to open a file, and where the kernels come in.
LEFT_OUT = re.compile(r"(?ms)^#ifndef (\w+  // opened by itself|VOXWALK_LINKS_KERNELS)\n.*?^#endif\n")


class Expander:
    """Replaces each #include "..." by the file's text."""

    def __init__(self) -> None:
        self.expanded: set[Path] = set()
        self.kernels = ""  # the file that VOXWALK_KERNELS names
        # The files that the compiler is sure to have read: one set for the top level, and one for each open #if.
        self.certain: list[set[Path]] = [set()]

    def include(self, path: Path) -> Iterator[str]:
        lines = LEFT_OUT.sub("", path.read_text(encoding="utf-8")).splitlines()
        name = path.relative_to(HEADERS).as_posix()
        guard = None
        if "#pragma once" in lines:
            if any(path in files for files in self.certain):
                return
            # A file first met under an #if may have to be written out again, so each copy of it gets a guard.
            if len(self.certain) > 1 or path in self.expanded:
                guard = "VOXWALK_READ_" + re.sub(r"\W", "_", name).upper()
            self.certain[-1].add(path)
            self.expanded.add(path)
            lines.remove("#pragma once")
        yield f"\n// ==== {name} ===="
        yield from [f"#ifndef {guard}", f"#define {guard}"] if guard else []
        for line in lines:
            yield from self.expand(line, path)
        yield from ["#endif"] if guard else []

    def expand(self, line: str, path: Path) -> Iterator[str]:
        if named := re.match(r'#define VOXWALK_KERNELS "(.+?)"', line):
            self.kernels = named[1]
        line = line.replace("#include VOXWALK_KERNELS", f'#include "{self.kernels}"')
        if quoted := re.match(r'\s*#\s*include\s*"(.+?)"', line):
            yield from self.include((path.parent / quoted[1]).resolve())
            return
        if re.match(r"\s*#\s*include\s+\w", line):
            sys.exit(f"{path}: an #include of a macro cannot be expanded: {line}")
        if re.match(r"\s*#\s*(elif|else|endif)", line):
            self.certain.pop()
        if re.match(r"\s*#\s*(if|elif|else)", line):
            self.certain.append(set())
        yield line


def single_header() -> str:
    version = re.findall(r"project\(voxwalk VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text(encoding="utf-8"))[0]
    banner = [
        f"voxwalk {version} in one file: the whole library but CUDA.",
        "Generated from include/voxwalk/ by scripts/single_header.py. Do not edit.",
        "",
        *(ROOT / "LICENSE").read_text(encoding="utf-8").splitlines(),
    ]
    lines = [f"// {line}".rstrip() for line in banner]
    lines += ["", "#ifndef VOXWALK_SINGLE_HEADER", "#define VOXWALK_SINGLE_HEADER"]
    expander = Expander()
    for header in sorted(set(HEADERS.glob("*.hpp")) - {HEADERS / "cuda.hpp", HEADERS / "kernels.hpp"}):
        lines += expander.include(header)
    lines += ["", "#if !defined(VOXWALK_LINKS_KERNELS) || defined(VOXWALK_COMPILE_KERNELS)"]
    lines += expander.include(HEADERS / "kernels.hpp")
    lines += ["#endif"]
    lines += ["", "#endif  // VOXWALK_SINGLE_HEADER", ""]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if the file is out of date")
    check = parser.parse_args().check
    text = single_header().encode()
    if not check:
        OUTPUT.parent.mkdir(exist_ok=True)
        OUTPUT.write_bytes(text)
    elif not OUTPUT.exists() or OUTPUT.read_bytes() != text:
        sys.exit("single_include/voxwalk.hpp is out of date: run scripts/single_header.py")


if __name__ == "__main__":
    main()
