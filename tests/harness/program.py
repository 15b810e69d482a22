"""Builds a self-checking program with ferrycc and runs it on devices.

It passes if it exits 0, the report shows launches on the device, and no region fell back.
Comment lines in the program change that:

  // devices: host sim,sim   values of FERRY_DEVICES, one run each (default: host sim opencl cuda);
                             CTest adds opencl-gpu, the GPU form of the OpenCL text, to opencl
  // flags: -fopenacc        more flags for ferrycc
  // with: other.c           more sources, from the support/ folder beside the program
  // launches: none          the program need not launch anything
  // fallback: opencl cuda   on these devices a region must fall back, with a warning
  // output: TEXT            standard output contains TEXT
  // warns: TEXT             on opencl and cuda, standard error contains TEXT
  // fails: TEXT             the program stops with an error that contains TEXT

With neither --build nor --run, it builds and then runs on each of the program's devices.
"""

import argparse
import os
from pathlib import Path

from testing import execute, fell_back, finish, header_words, headers, kind_of, require_launches, run_on


def executable(build: Path, source: Path) -> Path:
    compilers = "".join(Path(os.environ.get(name, "")).name for name in ("FERRY_CC", "FERRY_CLANG"))
    return build / "programs" / source.parent.name / f"{source.stem}{compilers}"


def compile_program(build: Path, source: Path) -> None:
    program = executable(build, source)
    program.parent.mkdir(parents=True, exist_ok=True)
    program.unlink(missing_ok=True)
    others = [source.parent / "support" / name for name in header_words(source, "with")]
    flags = ["-O2", "-Wall", "-Wextra", "-Werror", "--verify-ir", *header_words(source, "flags")]
    outcome = execute([build / "bin/ferrycc", source, *others, *flags, "-o", program])
    outcome.require(outcome.status == 0, f"{source.name} does not compile")


def check_run(build: Path, source: Path, devices: str) -> None:
    outcome, report = run_on(build, executable(build, source), devices)
    for text in headers(source, "output"):
        outcome.require(text in outcome.stdout, f"on {devices}, the output lacks {text!r}")
    if errors := headers(source, "fails"):
        outcome.require(outcome.status > 0, f"on {devices}, the program should exit with an error")
        for text in errors:
            outcome.require(text in outcome.stderr, f"on {devices}, the error lacks {text!r}")
        return
    outcome.require(outcome.status == 0, f"the program failed on {devices}")
    for text in headers(source, "warns") if kind_of(devices) in ("opencl", "cuda") else []:
        outcome.require(text in outcome.stderr, f"on {devices}, no warning says {text!r}")
    if kind_of(devices) in header_words(source, "fallback"):
        outcome.require(fell_back(report), f"on {devices}, no region fell back")
        outcome.require("warning" in outcome.stderr, f"on {devices}, the fallback was silent")
        return
    outcome.require(not fell_back(report), f"on {devices}, a region fell back")
    if headers(source, "launches") != ["none"]:
        require_launches(outcome, report, devices)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="the build folder")
    parser.add_argument("source", type=Path)
    parser.add_argument("--build", action="store_true", help="compile the program")
    parser.add_argument("--run", nargs="+", default=[], metavar="DEVICES", help="run the compiled program")
    arguments = parser.parse_args()
    build, source = arguments.folder.resolve(), arguments.source.resolve()
    if not arguments.build and not arguments.run:
        arguments.build = True
        arguments.run = header_words(source, "devices") or ["host", "sim", "opencl", "cuda"]
    if arguments.build:
        compile_program(build, source)
    for devices in arguments.run:
        check_run(build, source, devices)


if __name__ == "__main__":
    finish(main)
