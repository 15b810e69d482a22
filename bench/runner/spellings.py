"""One kernel in several spellings: the slowest should take at most 1.5 times as long as the fastest."""

from pathlib import Path

from measure import BENCH, Build, execute
from report import duration, table

DIRECTIVES = {"`parallel loop`": "-DPARALLEL", "`kernels`": "-DKERNELS", "OpenMP": "-DOPENMP"}


def section(build: Path, rounds: int) -> str:
    (build / "bench").mkdir(exist_ok=True)
    rows = [["Directives", "Kernel", "Fastest", "Slowest", "Ratio"]]
    for label, flag in DIRECTIVES.items():
        executable = build / "bench" / f"spellings{flag}"
        execute([build / "bin/ferrycc", "-O3", flag, BENCH / "spellings/spellings.c", "-o", executable])
        program = Build(label, [executable], "host")
        program.require_device()
        for _ in range(rounds):
            program.run()
        kernels: dict[str, list[tuple[float, str]]] = {}
        for name, timing in program.best.items():
            kernel, spelling = name.split("_", 1)
            kernels.setdefault(kernel, []).append((timing.microseconds, spelling))
        for kernel, times in kernels.items():
            ends = [f"{duration(time)} ({spelling})" for time, spelling in (min(times), max(times))]
            rows.append([label, kernel, *ends, f"{max(times)[0] / min(times)[0]:.2f}×"])
    return table(rows)
