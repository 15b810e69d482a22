"""Every fix that the checker offers must work, and so must the profile's advice.

Each program in mendable/ fails as it stands. The fixes are applied to its text as a user would, word for word. Then the
checker must be silent, and the program must pass its own checks.
"""

import re
from pathlib import Path

from testing import Failure, Outcome
from workshop import HERE, Workshop, main

CHECK = "-fsanitize=offload"
FIX = re.compile(r"^ferry: \S+:(\d+): error: .*\n(?:.* note: .*\n)?ferry: fix: (.*)", re.MULTILINE)


def end_of_directive(lines: list[str], number: int) -> int:
    """The last line of the statement that it governs."""
    indent = len(lines[number + 1]) - len(lines[number + 1].lstrip())
    number += 1
    while lines[number + 1].startswith((" " * (indent + 1), " " * indent + "}", "#pragma omp parallel")):
        number += 1
    return number


def apply(lines: list[str], at: int, fix: str, additions: list[tuple[int, str]]) -> None:
    """`lines` counts from 1. New lines go to `additions`, with the line that each precedes."""
    if found := re.match(r"put '(.*)' before this line", fix):
        additions.append((at, found[1]))
    elif found := re.fullmatch(r"put '(.*)' before the directive at \S+:(\d+)", fix):
        additions.append((int(found[2]), found[1]))
    elif found := re.fullmatch(r"put '(.*)' after the directive at \S+:(\d+)", fix):
        number = int(found[2])
        number += lines[number + 1].startswith("#pragma")
        additions.append((end_of_directive(lines, number) + 1, found[1]))
    elif found := re.fullmatch(r"use '(\w+\((?:\w+: )?(.*)\))' at \S+:(\d+)", fix):
        number = int(found[3])
        lines[number] = re.sub(rf"\w+\((\w+ : )?{re.escape(found[2])}\)", found[1], lines[number])
    elif found := re.fullmatch(r"add '(.*)' to the parallel loop around this line", fix):
        lines[max(number for number in range(at) if lines[number].startswith("#pragma"))] += f" {found[1]}"
    elif found := re.fullmatch(r"add '(.*)' to the directive at \S+:(\d+)", fix):
        lines[int(found[2])] += f" {found[1]}"
    elif found := re.fullmatch(r"write this line as '(.*)'", fix):
        lines[at] = found[1]
    else:
        raise Failure(f"this test cannot apply the fix {fix!r}")


def rewritten(source: Path, target: Path, lines: list[str], additions: list[tuple[int, str]]) -> Path:
    for number, text in sorted(set(additions), reverse=True):
        lines.insert(number, text)
    target = target / source.name
    target.write_text("\n".join(lines[1:]) + "\n")
    return target


def require_mended(shop: Workshop, name: str) -> None:
    source = HERE / "mendable" / name
    flags = (CHECK, "-O1" if source.suffix == ".cu" else "-O0", f"-I{source.parent}")
    lines, additions = ["", *source.read_text().splitlines()], []
    outcome = shop.run(shop.compile(source, *flags))
    fixes = FIX.findall(outcome.stderr)
    wanted = [number for number, line in enumerate(lines) if line.endswith("// mend")]
    outcome.require(sorted(int(at) for at, _ in fixes) == wanted, f"the fixes should be for lines {wanted}")
    for at, fix in fixes:
        apply(lines, int(at), fix, additions)
    outcome = shop.run(shop.compile(rewritten(source, shop.folder, lines, additions), *flags))
    outcome.require(outcome.status == 0 and "error" not in outcome.stderr, "the fixes have not mended the program")


def openacc(shop: Workshop) -> None:
    require_mended(shop, "openacc.c")


def openmp(shop: Workshop) -> None:
    require_mended(shop, "openmp.c")


def offload(shop: Workshop) -> None:
    require_mended(shop, "offload.c")


def cuda(shop: Workshop) -> None:
    require_mended(shop, "kernels.cu")


def advice(shop: Workshop) -> None:
    source = HERE / "mendable/copies.c"

    def profile(path: Path) -> Outcome:
        outcome = shop.run(shop.compile(path, "-O0", f"-I{source.parent}"), FERRY_DEVICES="sim", FERRY_REPORT="1")
        outcome.require(outcome.status == 0, "the result is wrong")
        return outcome

    outcome = profile(source)
    found = re.findall(r"put this before the loop at line (\d+):\nferry: +(.*)", outcome.stderr)
    outcome.require(outcome.stderr.count("advice") == 4 and len(found) == 1, "only one loop can have a data region")
    additions = [(int(line), text) for line, text in found]
    outcome = profile(rewritten(source, shop.folder, ["", *source.read_text().splitlines()], additions))
    outcome.require(outcome.stderr.count("advice") == 3, "the advice has not saved the copies")


if __name__ == "__main__":
    main(openacc, openmp, offload, cuda, advice)
