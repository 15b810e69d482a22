"""Shared memory and offload regions on sim: pages moved, the allocator against malloc, loops against OpenMP target."""

import json
from pathlib import Path

from measure import BENCH, Build, execute
from report import duration, table

SHARED_BYTES = 64 << 20
ROWS = {
    "fresh": ("A million 32-byte allocations, fresh memory", "malloc"),
    "reused": ("The same, reused memory", "malloc"),
    "freeing": ("Freeing them", "free"),
    "loop": ("`omp parallel for` in an offload region", "OpenMP target"),
    "callee": ("The same with a reduction, in a callee", "OpenMP target"),
}


def compiled(build: Path, name: str, *flags: str) -> Build:
    executable = build / "bench" / f"shared-{name}{''.join(flags)}"
    execute([build / "bin/ferrycc", "-O3", *flags, BENCH / "shared" / f"{name}.c", "-o", executable])
    return Build(name, [executable], "sim")


def bytes_moved(program: Build, offloads: int) -> int:
    report = Path(program.command[0]).with_suffix(".json")
    execute([*program.command, str(offloads)], {"FERRY_DEVICES": "sim", "FERRY_REPORT": str(report)})
    sim = json.loads(report.read_text())["devices"][0]
    return int(sim["bytes_to"] + sim["bytes_from"])


def traffic(build: Path) -> str:
    program = compiled(build, "changes")
    first = bytes_moved(program, 1)
    second = bytes_moved(program, 2) - first
    return (
        f"Over 64 MiB of shared data, the first offload moves {first / SHARED_BYTES:.1%}. After eight scattered bytes "
        f"change, the next moves {second} bytes, or {second / SHARED_BYTES:.3%}.\n"
    )


def section(build: Path, rounds: int) -> str:
    (build / "bench").mkdir(exist_ok=True)
    loops = (compiled(build, "loops"), compiled(build, "loops", "-DTARGET"))
    for program in loops:
        program.require_device()
    rows = [["On sim", "Ferry", "Compared with", "Ratio of times"]]
    for own, peer in [(compiled(build, "allocation", "-DSHARED"), compiled(build, "allocation")), loops]:
        for _ in range(2 * rounds):
            own.run()
            peer.run()
        for name, (label, peer_name) in ROWS.items():
            if name in own.best:
                time, other = own.best[name].microseconds, peer.best[name].microseconds
                rows.append([label, duration(time), f"{duration(other)} ({peer_name})", f"{time / other:.2f}×"])
    return f"{table(rows)}\n{traffic(build)}"
