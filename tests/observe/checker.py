"""The checker must find each planted bug, and nothing else.

In a planted program, `// error: TEXT`, `// warning: TEXT` and `// note: TEXT` give a part of the message for their own
line, and `// fix: TEXT` a part of the fix for the error above it. fixes.py tries the fixes out.
"""

import re
import shutil
import sys
from pathlib import Path

from testing import Outcome, Unavailable, header_words, headers
from workshop import HERE, PROJECT, Workshop, main

CHECK = "-fsanitize=offload"
FOUND_ERRORS = 66


def require_findings(source: Path, outcome: Outcome, ranks: int = 1) -> None:
    reports = re.findall(
        r"^ferry: (\S+): error: .*\n(?:.* note: .*\n)?(?:ferry: fix: (.*))?", outcome.stderr, re.MULTILINE
    )
    expected: list[str] = []
    for number, line in enumerate(source.read_text().splitlines(), 1):
        place = f"{source.name}:{number}"
        for kind, text in re.findall(r"// (error|warning|note|fix): (.*)", line):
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
    check_planted(shop, ["managed.c"], "-fmanaged")
    require_findings(HERE / "planted/repeats.c", shop.run(shop.folder / "repeats", FERRY_CHECK_ACCESSES="0.1"))
    outcome = shop.run(shop.folder / "correct", FERRY_CHECK_ACCESSES="many")
    outcome.require(outcome.status == 1 and "'many' is not a number" in outcome.stderr, "a bad setting passed")


def clauses(shop: Workshop) -> None:
    source = HERE / "planted/clauses.c"
    program = shop.compile(source, CHECK)
    for number, line in enumerate(source.read_text().splitlines(), 1):
        for case, text in re.findall(r"// stops (.): (.*)", line):
            outcome = shop.run(program, case)
            is_said = re.search(f"clauses.c:{number}: error: .*{re.escape(text)}", outcome.stderr)
            outcome.require(outcome.status == FOUND_ERRORS and is_said, f"no error says {text!r}")
    outcome = shop.run(shop.compile(source), "h", FERRY_DEVICES="sim")
    is_said = re.search(r"clauses.c:\d+: error: .*'a\[0 : n \* n\]' has 1440000 bytes", outcome.stderr)
    outcome.require(outcome.status == 1 and is_said, "a plain run does not name the clause")


def library(shop: Workshop) -> None:
    """A checked library is loaded by a program that knows nothing of Ferry."""
    (shop.folder / "twice.c").write_text(
        "int twice(int *a, int n) {\n#pragma acc parallel loop copyin(a[0:n])\n"
        "for (int i = 0; i < n; i++) a[i] *= 2;\nreturn a[1]; }\n"
    )
    path = shop.compile(shop.folder / "twice.c", CHECK, "-shared", "-fPIC")
    outcome = shop.run(sys.executable, "-c", f"import ctypes as c; c.CDLL('{path}').twice((c.c_int * 2)(1, 2), 2)")
    outcome.require("twice.c:4: error: the host reads a[1], which is stale" in outcome.stderr, "nothing was found")


def lookups(shop: Workshop) -> None:
    """Errors that recur, at more places than a thread remembers, start addr2line once for each address."""
    stores = "".join(f"s->a[{k}] = i;" for k in range(70))
    (shop.folder / "many.c").write_text(
        "#include <stdlib.h>\nint main(void) { struct { volatile int *a; } t = {calloc(70, 4)}, *s = &t;\n"
        f"#pragma acc serial loop copyin(s[0:1])\nfor (int i = 0; i < 3; i++) {{ {stores} }} }}\n"
    )
    program = shop.compile(shop.folder / "many.c", CHECK, "-O0")
    counter, log = shop.folder / "addr2line", shop.folder / "addr2line.log"
    counter.write_text('#!/bin/sh\necho "$*" >>"$0.log"\necho many.c:4\n')
    counter.chmod(0o755)
    log.write_text("")
    outcome = shop.run(program, PATH=str(shop.folder))
    asked = log.read_text().splitlines()
    outcome.require(len(asked) == len(set(asked)) > 70, f"{len(asked)} lookups of {len(set(asked))} addresses")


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


def require_unaccused(shop: Workshop, *patterns: str) -> None:
    """Self-checking programs, except those that must stop with an error, or that are not for sim.

    `// accused: TEXT` gives an error that is due, where a program relies on more than the standards promise.
    """
    for source in sorted(source for pattern in patterns for source in PROJECT.glob(pattern)):
        devices = [name for name in header_words(source, "devices") or ["sim"] if name.startswith("sim")]
        if devices and not headers(source, "fails"):
            others = [str(source.parent / "support" / name) for name in header_words(source, "with")]
            program = shop.compile(source, CHECK, "-O0", *others, *header_words(source, "flags"))
            outcome = shop.run(
                program, *header_words(source, "arguments"), FERRY_DEVICES=devices[0], FERRY_CHECK_ACCESSES="1"
            )
            errors = re.findall(r": error: (.*)", outcome.stderr)
            outcome.require(errors == headers(source, "accused"), f"{source} is wrongly accused")
            outcome.require(outcome.status == 0 or bool(errors), f"{source} fails")


def programs(shop: Workshop) -> None:
    require_unaccused(shop, "tests/programs/*/*.c", "tests/programs/*/*.cu", "tests/spread/programs/*.c")


def examples(shop: Workshop) -> None:
    require_unaccused(shop, "examples/himeno.c", "examples/quadrature.c", "examples/tutorial/[15]_*.c")
    if (shop.build / "lib/ferry/mpi").exists():
        outcome = shop.run_on_ranks(2, PROJECT / "examples/himeno_xacc.c", CHECK)
        outcome.require(outcome.status == 0, "himeno_xacc.c is accused")


if __name__ == "__main__":
    main(directives, clauses, library, lookups, unoptimised, clang, cuda, ranks, programs, examples)
