"""Fails if the manual does not name some public function. Run `doxygen` first."""

import re
import sys
from collections.abc import Iterator
from xml.etree import ElementTree

from pages import ROOT

# What the standard library asks of any range or exception.
CONVENTIONAL = {"begin", "end", "what"}


def public_functions() -> Iterator[tuple[str, str]]:
    """The scope and the name of each, but for constructors and operators."""
    for compound in ElementTree.parse(ROOT / "build" / "xml" / "index.xml").iterfind("compound"):
        scope = compound.findtext("name", "")
        if not scope.startswith("voxwalk"):
            continue
        for member in ElementTree.parse(ROOT / "build" / "xml" / f"{compound.get('refid')}.xml").iter("memberdef"):
            name = member.findtext("name", "")
            if (member.get("kind"), member.get("prot")) == ("function", "public") and re.fullmatch(r"[a-z]\w*", name):
                yield scope, name


if __name__ == "__main__":
    manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    code = " ".join(re.findall(r"```.*?```|`.*?`", manual, re.DOTALL))
    named = set(re.findall(r"\w+", code)) | CONVENTIONAL
    functions = set(public_functions())
    missing = sorted(f"{scope}::{name}" for scope, name in functions if name not in named)
    print(f"The manual names {len(functions) - len(missing)} of {len(functions)} public functions.", *missing, sep="\n")
    sys.exit(bool(missing) or not functions)
