"""Includes between folders point one way, as docs/architecture.md says, and so do the runtime's references."""

import re
import sys
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "src"
# A folder may include those on its left, but not one that shares its place.
LAYERS = {
    "compiler": "support target c ir analysis normalise transform vectorise check,plan schedule gpu cpu"
    " directives dialects,emit translate driver",
    "runtime": "base backends device data code launch services report check shared,spread api offload,cudart,cluster",
}
# Every folder of the runtime may call the hooks of its two observers.
HOOKS = {"check/checker.h", "report/events.h"}
NAME = re.compile(r"\bferry_\w+")
# A function or variable with external linkage, as clang-format lays it out.
DEFINITION = re.compile(
    r"^(?!static|extern|typedef|struct \w+;)\w[^\n=;{]*?\b(ferry_\w+)(?:\([^;{]*\)\n\{|(?:\[\w*\])?(?: =|;))",
    re.MULTILINE,
)


def layer_of(path: Path) -> str:
    return Path(path.parts[0]).stem


def heights(half: str) -> dict[str, int]:
    return {name: place for place, names in enumerate(LAYERS[half].split()) for name in names.split(",")}


def wrong_includes(half: str) -> list[str]:
    height = heights(half)
    root, wrong = SOURCES / half, []
    sources = sorted(root.rglob("*.[ch]"))
    assert sources, f"{root} has no sources"
    for source in sources:
        own = layer_of(source.relative_to(root))
        for header in re.findall(r'^#include "(.*)"', source.read_text(), re.MULTILINE):
            if ".." in header:
                wrong.append(f"{source} reaches out to {header}")
            elif (root / header).exists() and header not in HOOKS:
                other = layer_of(Path(header))
                if other != own and height[other] >= height[own]:
                    wrong.append(f"{source} includes {header}, but {other} is not below {own}")
    return wrong


def code_of(source: Path) -> str:
    return re.sub(r'/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"', "", source.read_text(), flags=re.DOTALL)


def wrong_references() -> list[str]:
    """A lower or a public header can declare what a higher folder defines, and no include shows that."""
    root, height = SOURCES / "runtime", heights("runtime")
    codes = {source.relative_to(root): code_of(source) for source in sorted(root.rglob("*.[ch]"))}
    homes = {name: path for path, code in codes.items() if path.suffix == ".c" for name in DEFINITION.findall(code)}
    assert {"ferry_launch", "ferry_backends", "ferry_segment_count"} <= homes.keys(), "definitions go unseen"
    hooks = {name for header in HOOKS for name in NAME.findall(codes[Path(header)])}
    return [
        f"{root / path} refers to {name} of {homes[name]}, which is not below it"
        for path, code in codes.items()
        for name in sorted(set(NAME.findall(code)) & homes.keys() - hooks)
        if layer_of(homes[name]) != layer_of(path) and height[layer_of(homes[name])] >= height[layer_of(path)]
    ]


sys.exit("\n".join([*(problem for half in LAYERS for problem in wrong_includes(half)), *wrong_references()]) or None)
