"""The checker must find each planted bug, and nothing else.

In a planted program, `// error: TEXT` and `// note: TEXT` give a part of the message for their own line, and
`// fix: TEXT` a part of the fix for the error above it.
"""

import re
import shutil
from pathlib import Path

from testing import Outcome, Unavailable
from workshop import HERE, PROJECT, Workshop, main

CHECK = "-fsanitize=offload"
FOUND_ERRORS = 66


def require_findings(source: Path, outcome: Outcome, ranks: int = 1) -> None:
    reports = re.findall(r"^ferry: (\S+): error: .*\n(?:.* note: .*\n)?ferry: fix: (.*)", outcome.stderr, re.MULTILINE)
    expected: list[str] = []
    for number, line in enumerate(source.read_text().splitlines(), 1):
        place = f"{source.name}:{number}"
        for kind, text in re.findall(r"// (error|note|fix): (.*)", line):
            if kind == "fix":
                is_said = any(at == expected[-1] and text in fix for at, fix in reports)
            else:
                is_said = bool(re.search(f"{re.escape(place)}: {kind}: .*{re.escape(text)}", outcome.stderr))
            outcome.require(is_said, f"{place}: no {kind} says {text!r}")
            expected += [place] * (kind == "error")
    places = sorted(at for at, _ in reports)
    outcome.require((places if ranks == 1 else sorted(set(places))) == sorted(expected), f"errors at {places}")
    outcome.require(outcome.status == (FOUND_ERRORS if expected else 0), "the exit status is wrong")


def check_planted(shop: Workshop, names: list[str], *flags: str, compiler: str | None = None) -> None:
    for name in names:
        source = HERE / "planted" / name
        program = shop.compile(source, CHECK, *flags, compiler=compiler)
        require_findings(source, shop.run(program, **({"FERRY_DEVICES": "sim,sim"} if name == "openmp.c" else {})))


def directives(shop: Workshop) -> None:
    check_planted(shop, ["openacc.c", "openmp.c", "offload.c", "repeats.c", "correct.c"])
    outcome = shop.run(shop.folder / "correct", FERRY_CHECK_ACCESSES="many")
    outcome.require(outcome.status == 1 and "'many' is not a number" in outcome.stderr, "a bad setting passed")


def unoptimised(shop: Workshop) -> None:
    check_planted(shop, ["openacc.c", "correct.c"], "-O0")


def clang(shop: Workshop) -> None:
    (shop.folder / "empty.c").write_text("int main(void) {}")
    installed = filter(shutil.which, ("clang", *(f"clang-{version}" for version in range(14, 22))))
    compiler = next((name for name in installed if shop.run(name, "-fopenmp", "empty.c").status == 0), None)
    if not compiler:
        raise Unavailable("no clang with an OpenMP runtime is installed")
    check_planted(shop, ["openacc.c", "openmp.c", "repeats.c", "correct.c"], compiler=compiler)


def cuda(shop: Workshop) -> None:
    check_planted(shop, ["kernels.cu"])


def ranks(shop: Workshop) -> None:
    for name in ("shadows.c", "messages.c"):
        source = HERE / "planted" / name
        require_findings(source, shop.run_on_ranks(2, source, CHECK), ranks=2)


def examples(shop: Workshop) -> None:
    for source in (PROJECT / "examples/himeno.c", *sorted((HERE.parent / "programs/schedule").glob("*.c"))[:2]):
        outcome = shop.run(shop.compile(source, CHECK))
        outcome.require(outcome.status == 0 and "ferry:" not in outcome.stderr, f"{source.name} is accused")


if __name__ == "__main__":
    main(directives, unoptimised, clang, cuda, ranks, examples)
