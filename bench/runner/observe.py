"""What the checker, the report and the trace cost."""

import os
import re
import time
from dataclasses import dataclass, field
from pathlib import Path

from measure import BENCH, RESIDUAL_TOLERANCE, BenchError, execute
from report import duration, table

HIMENO = BENCH.parent / "examples/himeno.c"
CHECKED_SIZE = ["M", "50"]
REPORTED_SIZE = ["S", "100"]


@dataclass
class Run:
    """One way to run a program, and its best figures so far."""

    command: list[str | Path]
    settings: dict[str, str] = field(default_factory=dict)
    whole: float = float("inf")  # microseconds, from start to exit
    step: float = float("inf")
    kilobytes: int = 0
    residual: float = 0

    def measure(self) -> None:
        start = time.perf_counter()
        output = execute(self.command, {"FERRY_DEVICES": "sim"} | self.settings)
        self.whole = min(self.whole, 1e6 * (time.perf_counter() - start))
        self.step = min(self.step, float(re.findall(r"(\S+) us a step", output)[0]))
        self.kilobytes = int(re.findall(r"^peak: (\d+) kB$", output, re.MULTILINE)[0])
        self.residual = sum(map(float, re.findall(r"^residual: (\S+)$", output, re.MULTILINE)))


def compile_program(build: Path, name: str, source: Path, *flags: str) -> Path:
    executable = build / "bench" / f"observe-{name}"
    executable.parent.mkdir(exist_ok=True)
    execute([build / "bin/ferrycc", "-O3", *flags, source, BENCH / "observe/peak.c", "-o", executable])
    return executable


def run_in_turn(runs: list[Run], rounds: int) -> None:
    for _ in range(rounds):
        for each in runs:
            each.measure()
    if any(abs(each.residual - runs[0].residual) > RESIDUAL_TOLERANCE * runs[0].residual for each in runs):
        raise BenchError(f"{runs[0].command[0]}: the residuals differ: {[each.residual for each in runs]}")


def megabytes(run: Run) -> str:
    return f"{run.kilobytes / 1024:.1f} MB"


def checker_table(build: Path, himeno: Path, rounds: int) -> str:
    plain = Run([himeno, *CHECKED_SIZE])
    checked = Run([compile_program(build, "checked", HIMENO, "-fsanitize=offload"), *CHECKED_SIZE])
    run_in_turn([plain, checked], min(rounds, 2))
    return table(
        [
            ["Himeno {}, {} sweeps, on `sim`".format(*CHECKED_SIZE), "Plain", "Checked", "Ratio"],
            ["The whole run", duration(plain.whole), duration(checked.whole), f"{checked.whole / plain.whole:.1f}×"],
            ["A sweep", duration(plain.step), duration(checked.step), f"{checked.step / plain.step:.1f}×"],
            ["Peak memory", megabytes(plain), megabytes(checked), f"{checked.kilobytes / plain.kilobytes:.2f}×"],
        ]
    )


def listener_row(name: str, command: list[str | Path], rounds: int) -> list[str]:
    off, *listened = (Run(command, s) for s in ({}, {"FERRY_REPORT": os.devnull}, {"FERRY_TRACE": os.devnull}))
    run_in_turn([off, *listened], rounds)
    return [name, duration(off.step), *(f"{duration(on.step)} ({on.step / off.step - 1:+.1%})" for on in listened)]


def section(build: Path, rounds: int) -> str:
    himeno = compile_program(build, "himeno", HIMENO)
    launches = compile_program(build, "launches", BENCH / "observe/launches.c")
    costs = [
        ["On `sim`", "Unobserved", "With the report", "With the trace"],
        listener_row("A sweep of Himeno S", [himeno, *REPORTED_SIZE], 3 * rounds),
        listener_row("An empty kernel", [launches, "100000", "sync"], rounds),
    ]
    traces = [["Launches traced", "Peak memory"]]
    for count in (10_000, 10_000_000):
        traced = Run([launches, str(count), "sync"], {"FERRY_TRACE": os.devnull})
        traced.measure()
        traces.append([f"{count:,}", megabytes(traced)])
    return "\n".join([checker_table(build, himeno, rounds), table(costs), table(traces)])
