#!/usr/bin/env python3
"""Checks of CUDA C that need more than one build.

random: random kernels give the same results on the host, which splits them at barriers, as on CUDA, which does not.
grids: likewise kernels without barriers, which the host runs as loop nests.
nvcc: nvcc compiles the CUDA form, and its objects link beside Ferry's.
"""

import argparse
import shutil
import sys
from pathlib import Path

import random_grids
import random_kernels

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "harness"))
from testing import Outcome, Unavailable, execute, fell_back, finish, require_launches, run_on  # noqa: E402

HERE = Path(__file__).resolve().parent
GENERATORS = {"random": random_kernels.generate, "grids": random_grids.generate}


def succeed(*command: str | Path) -> None:
    outcome = execute(list(command))
    outcome.require(outcome.status == 0, f"{' '.join(map(str, command))} failed")


def results(build: Path, program: Path, device: str) -> Outcome:
    outcome, report = run_on(build, program, device)
    outcome.require(outcome.status == 0 and not fell_back(report), f"{program} failed or fell back on {device}")
    require_launches(outcome, report, device)
    return outcome


def check_random(build: Path, kind: str, seed: int, device: str) -> None:
    source = build / "cuda" / f"{kind}{seed}.cu"
    source.write_text(GENERATORS[kind](seed))
    succeed(build / "bin/ferrycc", source, "-o", source.with_suffix(""))
    expected, got = (results(build, source.with_suffix(""), each) for each in ("cuda", device))
    got.require(got.stdout == expected.stdout, f"{source} differs on {device} from\n{expected.stdout}")


def check_nvcc(build: Path) -> None:
    if not (nvcc := shutil.which("nvcc")):
        raise Unavailable("nvcc is not installed")
    form, theirs, program = (build / "cuda" / name for name in ("form.cu", "theirs.o", "linked"))
    succeed(build / "bin/ferrycc", "--emit=cuda", HERE.parent / "programs/cuda/warps.cu", "-o", form)
    succeed(nvcc, "-c", form, "-o", form.with_suffix(".o"))
    succeed(nvcc, "-c", HERE / "theirs.cu", "-o", theirs)
    libraries = ["-L", str(Path(nvcc).resolve().parent.parent / "lib64"), "-lcudart_static", "-lstdc++"]
    succeed(build / "bin/ferrycc", HERE / "ours.cu", theirs, *libraries, "-o", program)
    results(build, program, "host")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="BUILD", help="the build folder")
    parser.add_argument("check", choices=(*GENERATORS, "nvcc"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[1], help="of the random programs")
    parser.add_argument("--device", default="host", help="to compare with CUDA")
    arguments = parser.parse_args()
    build = arguments.folder.resolve()
    (build / "cuda").mkdir(exist_ok=True)
    if arguments.check == "nvcc":
        check_nvcc(build)
        return
    for seed in arguments.seeds:
        check_random(build, arguments.check, seed, arguments.device)


if __name__ == "__main__":
    finish(main)
