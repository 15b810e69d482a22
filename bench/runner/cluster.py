"""XcalableMP against hand-written MPI, on two ranks with a core each.

Both Himenos are built by ferrycc, so they have the same kernels and differ in the mapping and the exchange.
So are the two programs that cross a network. The other stencils' peers are built by gcc.
"""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import BENCH, RESIDUAL_TOLERANCE, BenchError, execute
from report import duration, table

SETTINGS = {
    "FERRY_DEVICES": "host",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    # What Open MPI chooses on one node in the end. Probing for networks takes longer than a run.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}
# Himeno's N, and sweeps that take about a twentieth of a second.
SIZES = {"XS": ("32", "500"), "S": ("64", "60"), "M": ("128", "8")}
STENCILS = (16, 24, 32)
# Planes of 6 and of 36 KiB.
PLANES = (("48", "48", "32"), ("48", "96", "96"))
TWO_HOSTS = BENCH.parent / "tests/cluster/two_hosts.sh"
SPLITS = {"i": ("1", "1"), "j": ("2", "1"), "k": ("1", "2")}


def mpi_note(build: Path, name: str) -> list[str]:
    return (build / "lib/ferry" / os.environ.get("FERRY_MPI", "mpi") / name).read_text().splitlines()


def build_programs(build: Path) -> dict[str, Path]:
    ferrycc: list[str | Path] = [build / "bin/ferrycc", "-O3"]
    mpi = [*(f"-I{folder}" for folder in mpi_note(build, "headers")), *mpi_note(build, "libraries")[1:]]
    commands: dict[str, list[str | Path]] = {
        "himeno_xacc": [*ferrycc, BENCH.parent / "examples/himeno_xacc.c"],
        "himeno_mpi": [*ferrycc, BENCH / "cluster/himeno_mpi.c"],
    }
    native = ["-O3", "-march=native"]
    commands["slab_xacc"] = [*ferrycc, *native, BENCH / "cluster/slab_xacc.c"]
    commands["slab_constant"] = [*commands["slab_xacc"], "-DCONSTANT_SIZES"]
    commands["slab_mpi"] = ["gcc", *native, BENCH / "cluster/slab_mpi.c", *mpi, "-lm"]
    commands["planes_xacc"] = [*ferrycc, *native, BENCH / "cluster/planes_xacc.c"]
    commands["planes_mpi"] = [*ferrycc, *native, BENCH / "cluster/planes_mpi.c"]
    for n in STENCILS:
        flags = [*native, f"-DN={n}"]
        commands[f"stencil_xmp{n}"] = [*ferrycc, *flags, BENCH / "cluster/stencil_xmp.c"]
        commands[f"stencil_mpi{n}"] = ["gcc", *flags, BENCH / "cluster/stencil_mpi.c", *mpi, "-lm"]
    programs = {name: build / "bench" / name for name in commands}
    (build / "bench").mkdir(exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda name: execute([*commands[name], "-o", programs[name]]), commands))
    return programs


def median_round(start: list[str | Path], pair: list[Path], arguments: tuple[str, ...], rounds: int) -> list[float]:
    """The microseconds of each program in the round with the median ratio.

    A virtual machine's cores may move between runs, so that two best times would not be comparable.
    """
    times: list[list[float]] = [[] for _ in range(3 * rounds)]
    residuals: list[float] = []
    for turns in times:
        for program in pair:
            output = execute([*start, program, *arguments], SETTINGS)
            turns.append(float(re.findall(r"(\S+) us a step", output)[0]))
            residuals += map(float, re.findall(r"^residual: (\S+)$", output, re.MULTILINE))
    if not all(abs(residual / residuals[0] - 1) < RESIDUAL_TOLERANCE for residual in residuals):
        raise BenchError(f"{pair[0].name} and {pair[1].name} give different residuals: {residuals}")
    return sorted(times, key=lambda turns: turns[1] / turns[0])[len(times) // 2]


def code_lines(source: Path) -> int:
    return sum(1 for line in source.read_text().splitlines() if line.strip() and not line.lstrip().startswith("//"))


def section(build: Path, rounds: int) -> str:
    if not (build / "lib/ferry/mpi").exists():
        return "Ferry was built without MPI.\n"
    programs = build_programs(build)
    himenos = [programs["himeno_xacc"], programs["himeno_mpi"]]
    launcher = mpi_note(build, "launcher")[0]
    start: list[str | Path] = [launcher, "-n", "2"]
    results = {}
    for n in STENCILS:
        stencils = [programs[f"stencil_xmp{n}"], programs[f"stencil_mpi{n}"]]
        results[f"Stencil {n}³, split along k"] = median_round(start, stencils, (), rounds)
    slabs = [programs["slab_xacc"], programs["slab_mpi"]]
    results["Stencil 48 × 48 × 32, run-time sizes"] = median_round(start, slabs, (), rounds)
    for size, size_arguments in SIZES.items():
        for axis, split in SPLITS.items():
            arguments = (*size_arguments, *split)
            results[f"Himeno {size}, split along {axis}"] = median_round(start, himenos, arguments, rounds)
    variable, constant = median_round(start, [programs["slab_xacc"], programs["slab_constant"]], (), rounds)
    note = f"\nWith run-time sizes, the stencil takes {variable / constant:.2f}× the time of its form with constants.\n"
    try:
        execute([TWO_HOSTS, launcher, "true"])
    except BenchError as error:
        note += f"\nNothing ran over TCP: {error}\n"
    else:
        planes = [programs["planes_xacc"], programs["planes_mpi"]]
        for sizes in PLANES:
            name = f"Stencil {' × '.join(sizes)}, over TCP"
            results[name] = median_round([TWO_HOSTS, launcher], planes, sizes, 1)  # each run is long
    rows = [[name, duration(own), duration(peer), f"{peer / own:.2f}×"] for name, (own, peer) in results.items()]
    lines = [code_lines(BENCH.parent / "examples/himeno_xacc.c"), code_lines(BENCH / "cluster/himeno_mpi.c")]
    note += f"\nHimeno has {lines[0]} lines in XcalableACC and {lines[1]} in MPI, besides the header that they share.\n"
    return table([["Program", "XcalableMP", "MPI", "Speed-up"], *rows]) + note
