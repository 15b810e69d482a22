"""Times programs with directives against hand-written CUDA, on an NVIDIA GPU."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from measure import BENCH, BenchError, Build, Result, execute, gpu_name, require_same_residual
from report import speed_table


@dataclass(frozen=True)
class Case:
    name: str
    bound: str  # "compute", "memory" or "latency"
    twin: Path  # with directives
    peer: Path  # by hand
    large: tuple[str, ...]  # arguments that suit an H100
    small: tuple[str, ...]  # arguments that suit the tests' stand-in, and still get a variant
    fast_math: bool = False


def pair(name: str, bound: str, program: str, large: str, small: str, *, peer: str = "", fast: bool = False) -> Case:
    sources = BENCH / f"gpu/{program}.c", BENCH / f"cuda/{peer or program}.cu"
    return Case(name, bound, *sources, tuple(large.split()), tuple(small.split()), fast)


CASES = (
    pair("triad", "memory", "triad", "67108864", "524288"),
    pair("dot", "memory", "dot", "67108864", "524288"),
    pair("dot_small", "latency", "dot", "262144", "262144"),
    pair("jacobi", "memory", "jacobi", "8192", "512"),
    pair("jacobi_small", "latency", "jacobi", "512", "256"),
    Case("himeno", "memory", BENCH.parent / "examples/himeno.c", BENCH / "cuda/himeno.cu", ("L", "50"), ("XS", "3")),
    pair("matmul", "compute", "matmul", "4096", "256"),
    pair("transpose", "memory", "transpose", "8192", "768"),
    pair("nbody", "compute", "nbody", "135168", "1024", fast=True),
    pair("spmv_short", "memory", "spmv", "4194304 16", "16384 16"),
    pair("spmv_long", "memory", "spmv", "131072 512", "1024 512"),
    pair("softmax", "memory", "softmax", "16384 4096", "64 4096", fast=True),
    pair("histogram_atomic", "memory", "histogram_atomic", "268435456", "1048576", peer="histogram"),
    pair("histogram_reduction", "memory", "histogram_reduction", "268435456", "1048576", peer="histogram"),
    pair("particles", "memory", "particles", "16777216", "65536"),
    pair("upload", "memory", "transfer", "67108864 0", "4000000 0"),
    pair("download", "memory", "transfer", "67108864 1", "4000000 1"),
    Case("launch", "latency", BENCH / "programs/launch.c", BENCH / "cuda/launch.cu", (), ()),
)


def is_possible() -> bool:
    return bool(gpu_name() and shutil.which("nvcc"))


def executable_for(build: Path, case: Case, builder: str) -> Path:
    (build / "bench").mkdir(exist_ok=True)
    return build / "bench" / f"{case.name}-{builder}"


def build_twin(build: Path, case: Case) -> Path:
    executable = executable_for(build, case, "gpu")
    execute([build / "bin/ferrycc", "-O3", *["-ffast-math"] * case.fast_math, case.twin, "-o", executable])
    return executable


def build_peer(build: Path, case: Case, *flags: str) -> Path:
    """`flags` choose the architecture and the libraries."""
    executable = executable_for(build, case, "nvcc")
    execute(["nvcc", "-O3", *["--use_fast_math"] * case.fast_math, case.peer, "-o", executable, *flags])
    return executable


def race(build: Path, case: Case, peer: Build, rounds: int) -> Result:
    ferry = Build("Ferry", [build_twin(build, case), *case.large], "cuda")
    ferry.require_device()
    for _ in range(rounds):
        ferry.run()
        peer.run()
    require_same_residual(case.twin, ferry, peer)
    (ours,), (theirs,) = ferry.best.values(), peer.best.values()
    return Result(case.name, case.bound, ours, theirs, peer.name)


def section(build: Path, rounds: int, names: list[str]) -> tuple[str, bool]:
    """The table, and whether every case ran. One that fails is named below it, and does not stop the others."""
    chosen = [case for case in CASES if not names or case.name in names]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        peers = [pool.submit(build_peer, build, case, "-arch=native", "-lcuda") for case in chosen]
    results, notes = [], ""
    for case, peer in zip(chosen, peers, strict=True):
        try:
            results.append(race(build, case, Build("hand-written CUDA", [peer.result(), *case.large]), rounds))
            print(f"{case.name}: {results[-1].speedup:.2f} of the peer's speed", file=sys.stderr, flush=True)
        except BenchError as error:
            notes += f"\nFAILED: {case.name}, because {' '.join(str(error).splitlines()[:3])}\n"
    mean = f"\nThe geometric mean of all is {geometric_mean(r.speedup for r in results):.2f}×.\n" if results else ""
    return speed_table(results) + mean + notes, not notes
