"""Times ferrycc against gcc on sources with and without regions."""

import time
from pathlib import Path

from measure import BENCH, execute
from report import table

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


def seconds(compiler: str | Path, flags: list[str], source: Path, folder: Path) -> float:
    start = time.perf_counter()
    execute([compiler, "-O3", *flags, "-c", source, "-o", folder / "timed.o"])
    return time.perf_counter() - start


def best_seconds(build: Path, flags: list[str], source: Path, rounds: int) -> tuple[float, float]:
    """Those of ferrycc and of gcc, which take turns."""
    compilers = build / "bin/ferrycc", Path("gcc")
    times = [[seconds(compiler, flags, source, build / "bench") for compiler in compilers] for _ in range(rounds)]
    return min(ferry for ferry, _ in times), min(gcc for _, gcc in times)


def section(build: Path, rounds: int) -> str:
    folder = build / "bench"
    folder.mkdir(exist_ok=True)
    sources = {
        "No regions": (generate(folder / "plain.c", 40, ""), "-fopenacc"),
        "Himeno": (BENCH.parent / "examples/himeno.c", "-fopenacc"),
        "Matrix product": (BENCH / "programs/matmul.c", "-fopenacc"),
        "Riemann solver": (BENCH / "applications/riemann.c", "-fopenmp"),
        "Spectral elements": (BENCH / "applications/spectral.c", "-fopenmp"),
        "4 regions": (generate(folder / "few.c", 4, DIRECTIVE), "-fopenacc"),
        "40 regions": (generate(folder / "many.c", 40, DIRECTIVE), "-fopenacc"),
    }
    rows, own = [["Source", "ferrycc -O3", "gcc -O3", "Ratio", "Ratio with -march=native"]], {}
    for name, (source, dialect) in sources.items():
        own[name], gcc = best_seconds(build, [dialect], source, min(rounds, 2))
        native, native_gcc = best_seconds(build, [dialect, "-march=native"], source, min(rounds, 2))
        rows.append(
            [name, f"{own[name]:.2f} s", f"{gcc:.2f} s", f"{own[name] / gcc:.1f}×", f"{native / native_gcc:.1f}×"]
        )
    growth = own["40 regions"] / own["4 regions"]
    note = f"\ngcc has -fopenacc or -fopenmp. Ten times the regions take {growth:.1f} times as long.\n"
    return table(rows) + note
