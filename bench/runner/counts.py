"""Counts what the GPU benchmark's programs do on the tests' CUDA stand-in, beside their hand-written peers."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from gpu import CASES, Case, build_peer, build_twin
from measure import BenchError, Build, require_same_residual
from report import table

# Each heading, with the stand-in's counts that it adds up.
COLUMNS = {
    "Launches": ("launches",),
    "Instructions": ("instructions",),
    "Sectors": ("load_sectors", "store_sectors"),
    "Shared accesses": ("shared_accesses",),
    "Local bytes": ("local_bytes",),
    "Global atomics": ("global_atomics",),
    "Barriers": ("barriers",),
}
CALLS = "Driver calls"
# The most that Ferry's count may be, as a multiple of the peer's.
LIMITS = {"Instructions": 1.5, "Sectors": 1.25, "Local bytes": 0, "Global atomics": 2, "Barriers": 2}
UNCOUNTED = ("upload", "download", "launch")  # these measure the host and the driver
NOTE = """
Each cell has Ferry's count for one step, and then that of hand-written CUDA. They come from interpreting the PTX on a
CPU, at small sizes. They are not speeds: a sector counts each time that it is touched, though a cache may hold it.
"""


def calls_in_last_step(log: str, launches: int) -> int:
    """From the last launch of one step to that of the next. The stand-in names each call that works in a context."""
    calls = log.split()
    starts = [place for place, call in enumerate(calls) if call == "cuLaunchKernel"]
    return starts[-1] - starts[-1 - launches]


def count(build: Path, program: Build, case: Case) -> dict[str, float]:
    """One step's counts. The program checks its result, or leaves a residual to compare."""
    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "counts")
        settings = {
            "LD_LIBRARY_PATH": str(build / "standin"),
            "STANDIN_COUNTS": str(path),
            "STANDIN_LOG": "1",
            "FERRY_DEVICES": "cuda",
            "FERRY_SPECIALISE": "always",  # as at full size
            "FERRY_CACHE": str(build / "kernel-cache"),
        }
        run = subprocess.run(program.command, env=os.environ | settings, capture_output=True, text=True, check=False)
        if run.returncode or not path.exists():
            raise BenchError(f"{program.command[0]} failed, or launched nothing, on the stand-in\n{run.stderr[-999:]}")
        for launch in map(json.loads, path.read_text().splitlines()):
            del launch["kernel"]
            totals.update(launch, launches=1)
    program.read(run.stdout)
    found = re.search(r"^steps: (\d+)$", run.stdout, re.MULTILINE)
    steps = int(found[1] if found else case.small[-1])
    counts = {heading: sum(totals[name] for name in names) / steps for heading, names in COLUMNS.items()}
    return counts | {CALLS: calls_in_last_step(run.stderr, totals["launches"] // steps)}


def compare(build: Path, case: Case) -> tuple[dict[str, float], dict[str, float]]:
    """Ferry's counts and the peer's."""
    flags = ["-arch=compute_80", "--no-compress", "-cudart=none", f"-L{build}/standin", "-lstandin_cudart", "-lcuda"]
    ferry = Build("Ferry", [build_twin(build, case), *case.small])
    peer = Build("hand-written CUDA", [build_peer(build, case, *flags), *case.small])
    counts = count(build, ferry, case), count(build, peer, case)
    require_same_residual(case.twin, ferry, peer)
    return counts


def excesses(ours: dict[str, float], theirs: dict[str, float]) -> list[str]:
    return [heading for heading, limit in LIMITS.items() if ours[heading] > limit * theirs[heading]]


def brief(number: float) -> str:
    for suffix, scale in (("M", 1e6), ("k", 1e3)):
        if number >= 0.9995 * scale:
            return f"{number / scale:.3g}{suffix}"
    return f"{number:.3g}"


def is_possible(build: Path) -> bool:
    return bool(shutil.which("nvcc")) and (build / "standin/libstandin_cudart.so").exists()


def section(build: Path, names: list[str]) -> str:
    if not is_possible(build):
        return "Not counted: this needs nvcc, and a build with the tests' CUDA stand-in.\n"
    rows, over = [["Program", *COLUMNS, CALLS]], []
    for case in CASES:
        if case.name not in UNCOUNTED and (not names or case.name in names):
            print(f"{case.name} on the stand-in", file=sys.stderr)
            ours, theirs = compare(build, case)
            rows.append([case.name, *(f"{brief(ours[column])} / {brief(theirs[column])}" for column in ours)])
            over += [f"{case.name} ({heading.lower()})" for heading in excesses(ours, theirs)]
    return table(rows) + NOTE + f"\nOver their limits: {', '.join(over) or 'none'}.\n"
