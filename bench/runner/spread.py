"""How well a spread loop and a farm use unequal devices, and what `spread` costs on one."""

import os
from pathlib import Path
from unittest.mock import patch

from measure import BENCH, BenchError, Build, execute
from report import duration, table

FAST, SLOW = "sim:threads=1", "sim:threads=1:slowdown=3"
GPU_ROWS = str(1 << 20)


def compile_program(build: Path, name: str) -> Path:
    executable = build / "bench" / f"spread-{name}"
    executable.parent.mkdir(exist_ok=True)
    execute([build / "bin/ferrycc", "-O3", BENCH / "spread" / f"{name}.c", "-o", executable])
    return executable


def run_in_turn(builds: list[Build], rounds: int) -> None:
    with patch.dict(os.environ, FERRY_FARM_WORKERS="0"):
        for _ in range(rounds):
            for each in builds:
                each.run()


def time_of(build: Build, name: str = "again") -> float:
    return build.best[name].microseconds


def cost_row(name: str, plain: float, spread: float) -> list[str]:
    return [name, duration(plain), duration(spread), f"{spread / plain - 1:+.1%}"]


def gpu_rows(uneven: Path, rounds: int) -> list[list[str]]:
    """Asks the real driver's tool, so that the tests' stand-in is never timed."""
    try:
        execute(["nvidia-smi", "--list-gpus"])
    except BenchError:
        return []
    alone, helped = (Build(way, [uneven, way, GPU_ROWS], "cuda:0") for way in ("plain", "everywhere"))
    run_in_turn([alone, helped], rounds)
    return [cost_row("Uneven loop, GPU alone and with the host", time_of(alone), time_of(helped))]


def section(build: Path, rounds: int) -> str:
    uneven = compile_program(build, "uneven")
    alone = [Build("plain", [uneven, "plain"], devices) for devices in (FAST, SLOW)]
    ways = {"Even static split": "halves", "`spread nohost`": "devices", "`ferry_farm`": "farm"}
    shared = [Build(name, [uneven, way], f"{FAST},{SLOW}") for name, way in ways.items()]
    single = [Build(way, [uneven, way, "256"], FAST) for way in ("plain", "devices")]
    triad = Build("triad", [compile_program(build, "triad")], FAST)
    run_in_turn([*alone, *shared, triad], rounds)
    run_in_turn(single, 6 * rounds)  # a small difference shows only in the best of many short runs

    ideal = 1 / sum(1 / time_of(each) for each in alone)
    rows = [["Uneven work on two `sim` devices, one 3× slower", "Time", "Of their summed rates", "On the first run"]]
    for each in shared:
        shares = [f"{ideal / time_of(each, name):.1%}" for name in ("again", "first")]
        rows.append([each.name, duration(time_of(each)), *shares])
    on_gpu = gpu_rows(uneven, min(rounds, 3))
    costs = [
        ["Loop", "Plain", "With `spread`", "Cost"],
        cost_row("Uneven loop, one `sim`", time_of(single[0]), time_of(single[1])),
        cost_row("Resident triad, one `sim`", time_of(triad, "plain"), time_of(triad, "spread")),
        *on_gpu,
    ]
    note = "" if on_gpu else "\nGPU plus host is not measured: this needs an NVIDIA GPU.\n"
    return f"{table(rows)}\n{table(costs)}{note}"
