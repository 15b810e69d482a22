"""Times ferrycc against gcc on sources with and without regions."""

import time
from pathlib import Path

from measure import BENCH, execute

HEADERS = "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
FUNCTION = """
double step{number}(int n, double *a, const double *b)
{{
    double sum = 0;
{directive}
    for (int i = 1; i < n - 1; i++) {{
        a[i] = {number} * b[i - 1] + b[i + 1];
        sum += a[i];
    }}
    return sum;
}}
"""
DIRECTIVE = "#pragma acc parallel loop copy(a[:n]) copyin(b[:n]) reduction(+ : sum)"


def generate(path: Path, functions: int, directive: str) -> Path:
    path.write_text(HEADERS + "".join(FUNCTION.format(number=k + 2, directive=directive) for k in range(functions)))
    return path


def seconds(compiler: str | Path, source: Path, folder: Path) -> float:
    start = time.perf_counter()
    execute([compiler, "-O3", "-fopenacc", "-c", source, "-o", folder / "timed.o"])
    return time.perf_counter() - start


def measure_compile_times(build: Path, rounds: int) -> dict[str, tuple[float, float]]:
    """The best seconds of ferrycc and of gcc, by source."""
    folder = build / "bench"
    folder.mkdir(exist_ok=True)
    sources = {
        "No regions": generate(folder / "plain.c", 40, ""),
        "Himeno": BENCH.parent / "examples/himeno.c",
        "Matrix product": BENCH / "programs/matmul.c",
        "4 regions": generate(folder / "few.c", 4, DIRECTIVE),
        "40 regions": generate(folder / "many.c", 40, DIRECTIVE),
    }
    best = {}
    for name, source in sources.items():
        times = [
            (seconds(build / "bin/ferrycc", source, folder), seconds("gcc", source, folder)) for _ in range(rounds)
        ]
        best[name] = (min(ferry for ferry, _ in times), min(gcc for _, gcc in times))
    return best
