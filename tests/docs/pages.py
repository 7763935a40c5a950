"""Finds the code in the manual's pages, and runs it."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[2]

# A check works in the empty folder that it is given, and fails by raising CalledProcessError.
Check = Callable[[Path], None]


@dataclass(frozen=True)
class Block:
    """A fenced block of a Markdown page."""

    page: Path
    line: int
    section: str  # the nearest "## " heading above it, or ""
    language: str
    code: str


def blocks_of(page: Path) -> list[Block]:
    text = page.read_text(encoding="utf-8")
    blocks = []
    for fence in re.finditer(r"^ *```(\w*)\n(.*?)^ *```$", text, re.MULTILINE | re.DOTALL):
        above = text[: fence.start(2)]
        headings = ["", *re.findall(r"^## (.*)", above, re.MULTILINE)]
        blocks.append(Block(page, above.count("\n") + 1, headings[-1], fence[1], fence[2]))
    return blocks


def for_single_header(source: str) -> str:
    return re.sub(r"#include <voxwalk/\w+\.hpp>", '#include "voxwalk.hpp"', source)


def shell(script: str, folder: Path) -> None:
    # `set -e` overlooks the left side of &&, so each such line becomes two.
    command = ["bash", "-euxc", script.replace(" && ", "\n")]
    subprocess.run(
        command, cwd=folder, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


def run_checks(checks: Mapping[str, Check]) -> None:
    """Runs the checks whose names hold a word of the command line, or all of them, and exits."""

    def passes(name: str) -> bool:
        with TemporaryDirectory(prefix="voxwalk-") as folder:
            try:
                checks[name](Path(folder))
            except subprocess.CalledProcessError as error:
                print(f"FAILED  {name}\n{error.output.decode(errors='replace')}", flush=True)
                return False
        print(f"ok      {name}", flush=True)
        return True

    chosen = [name for name in checks if any(word in name for word in sys.argv[1:] or [""])]
    if not chosen:
        sys.exit(f"Nothing matches. The names are: {', '.join(checks)}")
    with ThreadPoolExecutor(int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", os.cpu_count() or 1))) as pool:
        results = list(pool.map(passes, chosen))
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    sys.exit(not all(results))
