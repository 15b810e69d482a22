"""Writes FOLDER/seeds and the dictionary FOLDER/words for the fuzzer. Usage: seeds.py FOLDER

Each seed is one function of a test program, after the declarations that precede it. Most are valid, so that mutations
reach the late passes. They go without system headers, which would make each run a hundred times slower.
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MOST_BYTES, SMALL_CALLEE_BYTES = 4096, 300
DIALECTS = re.compile(r"#pragma|ferry_space|_Cilk|<<<")
PRELUDE = """typedef unsigned long size_t;
#define NULL 0
#define CHECK(...)
#define CHECK_EACH(...)
#define __global__ __attribute__((ferry_space(1)))
#define __device__ __attribute__((ferry_space(2)))
#define __host__ __attribute__((ferry_space(4)))
#define __shared__ __attribute__((ferry_space(8)))
"""


def preprocessed(source: Path) -> str:
    text = re.sub(r"^#include.*", "", source.read_text(errors="replace"), flags=re.MULTILINE)
    # The preprocessor expands macros only outside pragmas.
    text = PRELUDE + re.sub(r"^ *#pragma(.*)", r"PRAGMA\1 AMGARP", text.replace("\\\n", ""), flags=re.MULTILINE)
    command = ["cpp", "-P", "-w", "-undef", "-nostdinc"]
    text = subprocess.run(command, input=text, capture_output=True, text=True, check=False).stdout
    return (
        re.sub(r"^ +", "", text.replace("\n}\n", "\n}\f\n"), flags=re.MULTILINE)
        .replace("PRAGMA", "#pragma")
        .replace("AMGARP", "")
    )


def seeds_of(source: Path) -> list[str]:
    seeds, head = [], ""
    for part in preprocessed(source).split("\f"):
        function = re.search(r"^.*\)\n\{\n", part, re.MULTILINE)
        if DIALECTS.search(part) and len(head + part) <= MOST_BYTES:
            seeds.append(head + part + "\n")
        head += part[: function.start()] if function and len(part) - function.start() > SMALL_CALLEE_BYTES else part
    return seeds


def main() -> None:
    folder = Path(sys.argv[1])
    for top in ("tests", "examples", "bench"):
        for source in (*(ROOT / top).rglob("*.c"), *(ROOT / top).rglob("*.cu")):
            for number, seed in enumerate(seeds_of(source)):
                (folder / "seeds" / f"{source.parent.name}-{source.name}-{number}").write_text(seed)
    compiler = "".join(path.read_text() for path in (ROOT / "src/compiler").rglob("*.c"))
    words = set(re.findall(r'"[A-Za-z_][\w ]{1,24}"', compiler))
    (folder / "words").write_text("\n".join(sorted(words)) + "\n")


if __name__ == "__main__":
    main()
