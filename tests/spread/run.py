"""Runs the programs of this folder on several devices, and checks their reports. Usage: run.py BUILD CASE [LIBRARY]

The case `races` links them with LIBRARY, a build of the runtime under ThreadSanitizer.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "harness"))
from testing import Outcome, Unavailable, execute, finish, run_on

BUILD = Path(sys.argv[1]).resolve()
CASE = sys.argv[2]
PROGRAMS = Path(__file__).resolve().parent / "programs"
SIM = "sim:threads=1"
Report = list[dict]


def build(name: str, *flags: str | Path, splits: bool = True, folder: Path = PROGRAMS) -> Path:
    program = BUILD / "programs/spread" / f"{CASE}-{name}"
    program.parent.mkdir(parents=True, exist_ok=True)
    warnings = ["-Wall", "-Wextra", "-Werror", "-Minfo"]
    outcome = execute([BUILD / "bin/ferrycc", "-O1", *warnings, folder / f"{name}.c", *flags, "-o", program])
    outcome.require(outcome.status == 0, f"{name}.c does not compile")
    outcome.require(splits == ("runs on one device" not in outcome.stderr), "-Minfo says that a loop is not split")
    return program


def attempt(program: Path, devices: str, *arguments: str) -> tuple[Outcome, Report]:
    return run_on(BUILD, program, devices, arguments)


def run(program: Path, devices: str, *arguments: str, warning: str = "", times: int = 1) -> tuple[Outcome, Report]:
    outcome, report = attempt(program, devices, *arguments)
    outcome.require(outcome.status == 0, f"{program.name} failed on {devices}")
    expected = times if warning else 0
    outcome.require(outcome.stderr.count("warning") == expected, f"on {devices}, expected {expected} warnings")
    outcome.require(warning in outcome.stderr, f"on {devices}, nothing says {warning!r}")
    return outcome, report


def run_everywhere(program: Path, devices: str, least_launches: int = 1) -> None:
    outcome, report = run(program, devices)
    outcome.require(all(d["launches"] >= least_launches for d in report), f"one of {devices} did too little: {report}")


def fail(program: Path, devices: str, error: str, *arguments: str) -> None:
    outcome, _ = attempt(program, devices, *arguments)
    outcome.require(outcome.status == 1 and error in outcome.stderr, f"on {devices}, no error says {error!r}")


def total(report: Report, field: str) -> int:
    return sum(device[field] for device in report)


def shapes() -> None:
    program = build("shapes")
    run(program, "host")
    for devices in ("sim", "sim,sim", f"{SIM},{SIM}:slowdown=20,sim:threads=3"):
        run_everywhere(program, devices, least_launches=8)


def spellings() -> None:
    program = build("spellings")
    for loop in range(12):
        outcome, report = run(program, "sim,sim", str(loop))
        outcome.require(total(report, "launches") >= 4, f"loop {loop} was not split: {report}")


def resident() -> None:
    program = build("resident")
    for devices in ("sim", "sim,sim", f"{SIM},{SIM},{SIM}"):
        run_everywhere(program, devices, least_launches=6)


def halos() -> None:
    program = build("stencil")
    _, short = run(program, "sim,sim", "4")
    outcome, long = run(program, "sim,sim", "14")
    moved = {field: total(long, field) - total(short, field) for field in ("bytes_to", "bytes_from", "bytes_peer")}
    row = 48 * 8
    outcome.require(moved == {"bytes_to": 0, "bytes_from": 0, "bytes_peer": 10 * 2 * row}, f"ten steps moved {moved}")
    outcome.require(long[-1]["launches"] == 0, "the host took part")
    run(program, "sim", "4")
    fail(program, "sim,sim:fail_after=20", "lost with the only copy of part of", "40")
    fail(program, "sim:fail_after=0,sim", "lost with the only copy of part of")
    fail(program, "sim:fail_after=2", "lost with the only copy of '", "40")
    run(program, "sim,sim:fail_after=0", warning="run elsewhere")
    run(program, "sim,sim:memory=16K", warning="does not fit its memory")


def large() -> None:
    """The two grids have 1.6 times the memory of one device."""
    program = build("large")
    rows, row, small = 512, 256 * 8, "sim:memory=1280K"
    _, short = run(program, f"{small},{small}", "4")
    outcome, long = run(program, f"{small},{small}", "14")
    moved = {field: total(long, field) - total(short, field) for field in ("bytes_to", "bytes_from", "bytes_peer")}
    halos = 10 * 2 * (row - 16)
    outcome.require(moved == {"bytes_to": 0, "bytes_from": 0, "bytes_peer": halos}, f"ten steps moved {moved}")
    outcome.require(long[-1]["launches"] == 0, "the host took part")
    outcome.require(total(short, "bytes_to") < 2.1 * rows * row, f"more than the grids went in: {short}")
    for habit in ("members", "ordinary"):
        run(program, f"{small},{small},sim:memory=400K", "4", habit)
    run(program, small, "4", warning="the host runs part of this loop")
    fail(program, f"{small},{small}", "only a spread loop can use 'u", "4", "whole")


def streaming() -> None:
    program = build("streamed")
    array, table, runs = 4 << 20, 4096, 3
    for devices in ("sim:memory=512K", "sim:memory=1M,sim:memory=256K"):
        outcome, report = run(program, devices)
        partials = 8 * total(report, "launches")
        outcome.require(total(report, "bytes_from") == runs * array + partials, f"more than slices came back: {report}")
        tables = (total(report, "bytes_to") - runs * array - partials) / table
        outcome.require(tables in range(runs, runs * (len(report) - 1) + 1), f"the table went {tables} times")
        outcome.require(report[-1]["launches"] == 0, "the host took part")
    outcome, report = run(program, "sim,sim", "100000")
    outcome.require(total(report, "launches") == runs * 11, f"the chunks are not of the given size: {report}")
    fail(program, "host", "streamed.c:13: error: the 'chunk' of 'spread' must be at least 1, but is 0", "0")


def loss() -> None:
    program = build("streamed")
    for devices in ("sim:fail_after=0,sim", "sim:slowdown=9,sim:fail_after=2", "sim:fail_after=5"):
        run(program, devices, "20000", warning="its unfinished iterations run elsewhere")
    run(program, "sim:fail_after=1", warning="run elsewhere")
    run(program, "sim:fail_after=1,sim:fail_after=3", "20000", warning="run elsewhere", times=2)


def unsplit() -> None:
    program = build("unsplit", splits=False)
    outcome, report = run(program, "sim,sim", warning="because the parts of 'a' that its iterations write", times=2)
    outcome.require("a pointer in 'pair' has changed on the device" in outcome.stderr, "the swap went unnoticed")
    outcome.require([device["launches"] for device in report] == [6, 0, 0], f"a loop was split: {report}")


def farm() -> None:
    program = build("farm", "-pthread")
    for devices in ("host", "sim", f"{SIM},{SIM}:slowdown=3"):
        run_everywhere(program, devices)
    run_everywhere(build("quadrature", folder=PROGRAMS.parents[2] / "examples"), "sim,sim")


def layout() -> None:
    program = build("layout")
    run(program, "host")
    outcome, report = run(program, "sim,sim,sim")
    outcome.require([device["launches"] for device in report] == [0, 2, 2, 0], f"the wrong devices ran: {report}")


def gpus(kind: str) -> None:
    """With `nohost` a loop waits for the first kernel; without, the kernel that nobody waited for is still built."""
    os.environ["STANDIN_DEVICES"] = "2"
    outcome, report = run(build("shapes"), kind)
    outcome.require(sum(d["launches"] for d in report[:-1]) >= 8, f"{kind} did too little: {report}")
    run_everywhere(build("resident"), f"{kind},sim")
    outcome, report = run(build("brief"), kind)
    outcome.require(report[0]["compiles"] + report[0]["cache_hits"] == 1, f"the kernel was not built: {report}")


def races() -> None:
    """The OpenMP runtime is not instrumented, so every team has one thread."""
    os.environ |= {"OMP_NUM_THREADS": "1", "FERRY_FARM_WORKERS": "1"}
    os.environ["TSAN_OPTIONS"] = "halt_on_error=1 atexit_sleep_ms=0"
    flags = ("-fsanitize=thread", "-g", "-pthread", Path(sys.argv[3]))
    programs = {name: build(name, *flags) for name in ("shapes", "resident", "stencil", "streamed", "farm")}
    outcome, _ = attempt(programs["stencil"], "host")
    if "unexpected memory mapping" in outcome.stderr:
        raise Unavailable("ThreadSanitizer does not support this kernel's address layout")
    for name in ("shapes", "resident", "farm"):
        run(programs[name], "sim,sim")
    run(programs["stencil"], "sim,sim,sim", "8")
    run(programs["streamed"], "sim:memory=1M,sim:fail_after=3", "50000", warning="run elsewhere")


CASES: dict[str, Callable[[], None]] = {
    case.__name__: case
    for case in (shapes, spellings, resident, halos, large, streaming, loss, unsplit, farm, layout, races)
}
finish(CASES.get(CASE) or (lambda: gpus(CASE)))
