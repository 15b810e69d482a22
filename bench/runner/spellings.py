"""One kernel in several spellings: the slowest should take at most 1.5 times as long as the fastest."""

import json
from pathlib import Path

from measure import BENCH, BenchError, Build, execute
from report import duration, table

# The label, the source, its flags and the devices.
PROGRAMS: tuple[tuple[str, str, list[str], str], ...] = (
    ("`parallel loop`", "spellings.c", ["-DPARALLEL"], "host"),
    ("`kernels`", "spellings.c", ["-DKERNELS"], "host"),
    ("OpenMP", "spellings.c", ["-DOPENMP"], "host"),
    ("`spread`", "spellings.c", ["-DSPREAD"], "sim:threads=1,sim:threads=1"),
    ("OpenACC", "callees.c", [], "host"),
    ("CUDA", "strides.cu", [], "host"),
)


def require_sharing(program: Build, devices: str) -> None:
    report = Path(program.command[0]).with_suffix(".json")
    execute(program.command, {"FERRY_DEVICES": devices, "FERRY_REPORT": str(report)})
    if sum(bool(device["launches"]) for device in json.loads(report.read_text())["devices"]) < 2:
        raise BenchError(f"{program.command[0]} ran on one device")


def section(build: Path, rounds: int) -> str:
    (build / "bench").mkdir(exist_ok=True)
    rows = [["Directives", "Kernel", "Fastest", "Slowest", "Ratio"]]
    for label, source, flags, devices in PROGRAMS:
        executable = build / "bench" / (Path(source).stem + "".join(flags))
        execute([build / "bin/ferrycc", "-O3", *flags, BENCH / "spellings" / source, "-o", executable])
        program = Build(label, [executable], devices)
        if devices == "host":
            program.require_device()
        else:
            require_sharing(program, devices)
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
