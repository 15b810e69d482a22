"""What the checker, the report and the trace cost."""

import json
import os
import re
import shlex
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from statistics import median

from measure import BENCH, RESIDUAL_TOLERANCE, BenchError, execute
from report import duration, table

HIMENO = BENCH.parent / "examples/himeno.c"
CHECKED_SIZE = ["M", "50"]
LAUNCHES = BENCH / "observe/launches.c"
RUNTIME = BENCH.parent / "src/runtime"
HOOK = re.compile(r"ferry_(events_at|span_start|emit|events_wanted|nvtx_wanted|checking)\b|FERRY_FINISH")
LAYOUTS = 24
LISTENERS = [RUNTIME / "report", RUNTIME / "check", RUNTIME / "device/events.c"]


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


def compile_program(build: Path, name: str, source: Path, *flags: str | Path) -> Path:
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
    unskipped = Run([checked.command[0], CHECKED_SIZE[0], "2"])  # it times the second sweep, which repeats none
    unskipped.measure()
    return table(
        [
            ["Himeno {}, {} sweeps, on `sim`".format(*CHECKED_SIZE), "Plain", "Checked", "Ratio"],
            ["The whole run", duration(plain.whole), duration(checked.whole), f"{checked.whole / plain.whole:.1f}×"],
            ["A sweep", duration(plain.step), duration(checked.step), f"{checked.step / plain.step:.1f}×"],
            ["A sweep checked in full", "", duration(unskipped.step), f"{unskipped.step / plain.step:.0f}×"],
            ["Peak memory", megabytes(plain), megabytes(checked), f"{checked.kilobytes / plain.kilobytes:.2f}×"],
        ]
    )


def listener_row(name: str, command: list[str | Path], step_constructs: int, turn_steps: int) -> list[str]:
    """Each figure is the median over many rounds of turns within a process; see bench/observe/turns.c."""
    settings = {"FERRY_DEVICES": "sim", "TURN_CONSTRUCTS": str(step_constructs * turn_steps)}
    costs, unobserved = [], []
    for listener in ("FERRY_REPORT", "FERRY_TRACE"):
        lines = re.findall(r"^round: (.*)$", execute(command, settings | {listener: os.devnull}), re.MULTILINE)
        rounds = [[1e6 * float(seconds) / turn_steps for seconds in line.split()] for line in lines]
        added, share = median(on - off for off, on, _ in rounds), median(on / off - 1 for off, on, _ in rounds)
        costs.append(f"{1000 * added:+,.0f} ns ({share:+.2%})")
        unobserved += [(off, control) for off, _, control in rounds]
    error = median(control / off - 1 for off, control in unobserved)
    return [name, duration(median(off for off, _ in unobserved)), *costs, f"{error:+.2%}"]


def listener_table(build: Path) -> str:
    turns: list[str | Path] = [BENCH / "observe/turns.c", "-Wl,--wrap=ferry_end"]
    himeno = compile_program(build, "himeno-turns", HIMENO, *turns)
    launches = compile_program(build, "launches-turns", LAUNCHES, *turns)
    return table(
        [
            ["On `sim`", "Unobserved", "The report adds", "The trace adds", "Control"],
            listener_row("A sweep of Himeno S", [himeno, "S", "3000"], step_constructs=2, turn_steps=1),
            listener_row("An empty kernel", [launches, "500000", "sync"], step_constructs=1, turn_steps=200),
        ]
    )


def object_of(entry: dict[str, str]) -> Path:
    words = shlex.split(entry["command"])
    return Path(entry["directory"], words[words.index("-o") + 1])


def hookless_object(entry: dict[str, str]) -> Path:
    """The object of one of the runtime's compile commands, compiled again if its source has hooks."""
    source, built = Path(entry["file"]), object_of(entry)
    if not HOOK.search(source.read_text()) or any(map(source.is_relative_to, LISTENERS)):
        return built
    output = built.with_suffix(".hookless.o")
    words = shlex.split(entry["command"])
    words[words.index("-o") + 1] = str(output)
    execute([*words, "-g0", "-w", "-include", BENCH / "observe/hookless.h"])
    return output


def link_runtime(build: Path, objects: list[Path], name: str) -> dict[str, str]:
    """Links the objects in an order that depends on the name. Returns the settings that make a program use them."""
    library = build / "bench/runtimes" / name / (build / "lib/libferry.so").readlink()
    library.parent.mkdir(parents=True, exist_ok=True)
    shuffled = Random(name).sample(objects, len(objects))
    execute(["cc", "-shared", "-s", "-fopenmp", *shuffled, "-ldl", "-o", library])
    return {"LD_LIBRARY_PATH": str(library.parent)}


def hook_table(build: Path, launches: Path, rounds: int) -> str:
    """Two runtimes need two processes, so many short runs take turns.

    Where the linker puts the code changes a launch's time by up to 5%, so each runtime is linked in many orders.
    The control is the runtime without hooks again, in other orders.
    """
    commands = json.loads((build / "compile_commands.json").read_text())
    entries = [entry for entry in commands if "/ferry_objects.dir/" in entry["command"]]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        hookless = list(pool.map(hookless_object, entries))
        sides = {"hookless": hookless, "hooked": list(map(object_of, entries)), "control": hookless}
        jobs = [[pool.submit(link_runtime, build, sides[side], f"{side}{i}") for side in sides] for i in range(LAYOUTS)]
    layouts = [[job.result() for job in layout] for layout in jobs]
    for settings, is_hooked in zip(layouts[0], (False, True, False), strict=True):
        report = execute([launches, "1", "sync"], settings | {"FERRY_DEVICES": "sim", "FERRY_REPORT": "/dev/stdout"})
        if ('"kernel"' in report) != is_hooked:
            raise BenchError(f"{launches} does not use the runtime that {settings} names")
    runs = [[Run([launches, "3000", "sync"], settings) for settings in layout] for layout in layouts * 4 * rounds]
    for number, turns in enumerate(runs):
        run_in_turn(Random(number).sample(turns, len(turns)), 1)
    added, error = (median(turns[side].step / turns[0].step - 1 for turns in runs) for side in (1, 2))
    return table(
        [
            ["On `sim`, unobserved", "With the hooks compiled out", "The hooks add", "Control"],
            ["An empty kernel", duration(median(turns[0].step for turns in runs)), f"{added:+.1%}", f"{error:+.1%}"],
        ]
    )


def trace_table(launches: Path) -> str:
    rows = [["Launches traced", "Peak memory"]]
    for count in (10_000, 10_000_000):
        traced = Run([launches, str(count), "sync"], {"FERRY_TRACE": os.devnull})
        traced.measure()
        rows.append([f"{count:,}", megabytes(traced)])
    return table(rows)


def section(build: Path, rounds: int) -> str:
    checker = checker_table(build, compile_program(build, "himeno", HIMENO), rounds)
    launches = compile_program(build, "launches", LAUNCHES)
    return "\n".join([checker, listener_table(build), hook_table(build, launches, rounds), trace_table(launches)])
