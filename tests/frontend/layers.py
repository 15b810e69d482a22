"""Includes between folders point one way, as docs/architecture.md says."""

import re
import sys
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "src"
# A folder may include those on its left, but not one that shares its place.
LAYERS = {
    "compiler": "support c ir analysis normalise check,spread schedule gpu cpu directives dialects,emit translate driver",
    "runtime": "base backends device data code launch services report check shared,spread api offload,cudart,cluster",
}
# The lower folders call their two observers.
EXCEPTIONS = {
    *((folder, "check/checker.h") for folder in ("device", "data", "code", "launch", "report")),
    ("device", "report/report.h"),
    ("base", "device/device.h"),
    ("device", "data/present.h"),
    ("device", "data/sharing.h"),
    ("device", "code/module.h"),
}


def layer_of(path: Path) -> str:
    return Path(path.parts[0]).stem


def wrong_includes(half: str) -> list[str]:
    height = {name: place for place, names in enumerate(LAYERS[half].split()) for name in names.split(",")}
    root, wrong = SOURCES / half, []
    sources = sorted(root.rglob("*.[ch]"))
    assert sources, f"{root} has no sources"
    for source in sources:
        own = layer_of(source.relative_to(root))
        for header in re.findall(r'^#include "(.*)"', source.read_text(), re.MULTILINE):
            if ".." in header:
                wrong.append(f"{source} reaches out to {header}")
            elif (root / header).exists() and (own, header) not in EXCEPTIONS:
                other = layer_of(Path(header))
                if other != own and height[other] >= height[own]:
                    wrong.append(f"{source} includes {header}, but {other} is not below {own}")
    return wrong


sys.exit("\n".join(problem for half in LAYERS for problem in wrong_includes(half)) or None)
