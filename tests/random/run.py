#!/usr/bin/env python3
"""Compares random programs, built by ferrycc and run on devices, with their sequential builds.

With neither --build nor --run, it builds and then runs on every device. The sources stay in BUILD/random.
"""

import argparse
import sys
from pathlib import Path

from generate import Region, generate
from hazards import generate_hazards
from lanes import LaneRegion
from mappings import generate_mappings
from spellings import generate_spellings
from tiles import generate_tiles

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "harness"))
from testing import Failure, execute, fell_back, finish, require_launches, run_on  # noqa: E402

GENERATORS = {
    "seed": lambda seed: generate(seed, Region),
    "lanes": lambda seed: generate(seed, LaneRegion),
    "hazards": generate_hazards,
    "mappings": generate_mappings,
    "spellings": generate_spellings,
    "tiles": generate_tiles,
}


def cpu_flags(seed: int) -> list[str]:
    """One seed in six also builds the versions for other CPUs, which this one does not run."""
    return [] if seed % 6 == 1 else ["-march=native"]


def vector_flags(seed: int) -> list[str]:
    """Vector code whatever it costs: in the CPU's own instructions, and in portable ones at each width."""
    portable = [[f"--portable-vectors={size}"] for size in (64, 32, 16)]
    portable[0].append("-fno-tree-forwprop")  # In gcc 12 it may crash on vectors that are wider than the machine's.
    return ["--force-vectors", *cpu_flags(seed + 2), *[*portable, [], [], []][seed % 6]]


def build_both(build: Path, seed: int, text: str, stem: Path, flags: list[str]) -> None:
    source, sequential = stem.with_suffix(".c"), stem.with_suffix(".sequential")
    source.parent.mkdir(exist_ok=True)
    source.write_text(text)
    # The sanitizers catch a generator that strays into undefined behaviour.
    checked = ["-fsanitize=undefined,float-cast-overflow", "-fsanitize-undefined-trap-on-error"]
    for command in (
        ["cc", *checked, source, "-o", sequential, "-lm"],
        [build / "bin/ferrycc", "-O3" if seed // 2 % 2 else "-O2", "--verify-ir", *flags, source, "-o", stem],
        [sequential],
    ):
        outcome = execute(command)
        outcome.require(outcome.status == 0, f"{source}: {command[0]} failed")
    stem.with_suffix(".expected").write_text(outcome.stdout)


def compare(build: Path, stem: Path, devices: str) -> None:
    outcome, report = run_on(build, stem, devices)
    outcome.require(outcome.status == 0 and not fell_back(report), f"{stem}.c failed or fell back on {devices}")
    require_launches(outcome, report, devices)
    pairs = zip(stem.with_suffix(".expected").read_text().splitlines(), outcome.stdout.splitlines(), strict=True)
    if wrong := [f"  expected {expected}\n       got {got}" for expected, got in pairs if expected != got]:
        raise Failure("\n".join([f"{stem}.c differs on {devices}", *wrong]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="BUILD", help="the build folder")
    parser.add_argument("--seed", type=int, default=1, help="the first seed")
    parser.add_argument("--count", type=int, default=1, help="how many seeds")
    parser.add_argument("--lanes", action="store_true", help="programs for the CPU's vectoriser; they run on host only")
    parser.add_argument("--hazards", action="store_true", help="programs that tempt the analyses into false proofs")
    parser.add_argument("--mappings", action="store_true", help="programs that map neighbouring arrays and sections")
    parser.add_argument("--spellings", action="store_true", help="programs for the normalising passes")
    parser.add_argument("--tiles", action="store_true", help="programs for the variants of a GPU kernel")
    parser.add_argument("--build", action="store_true", help="generate and compile")
    parser.add_argument("--run", nargs="+", default=[], metavar="DEVICES", help="run and compare")
    arguments = parser.parse_args()
    build = arguments.folder.resolve()
    if not arguments.build and not arguments.run:
        arguments.build, arguments.run = True, ["host"] if arguments.lanes else ["host", "sim", "opencl", "cuda"]
    for seed in range(arguments.seed, arguments.seed + arguments.count):
        name = next((name for name in GENERATORS if name != "seed" and getattr(arguments, name)), "seed")
        stem = build / "random" / f"{name}{seed}"
        if arguments.build:
            build_both(
                build, seed, GENERATORS[name](seed), stem, vector_flags(seed) if arguments.lanes else cpu_flags(seed)
            )
        for devices in arguments.run:
            compare(build, stem, devices)
        print(f"seed {seed}: {'passed' if arguments.run else 'built'}", flush=True)


if __name__ == "__main__":
    finish(main)
