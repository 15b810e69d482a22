"""Builds a self-checking XcalableMP program, and runs it on each count of ranks and each device.

It passes if every rank exits 0, some rank launched a kernel on each device but the host, and no region fell back.
Comment lines in the program change that:

  // ranks: 1 2 4            the counts of ranks (default: 2); 0 starts it without a launcher
  // devices: host sim       values of FERRY_DEVICES (default: host). opencl and cuda get only the last count
  // mpi: openmpi mpich      the MPIs (default: the usual one). All but the first get only the last count
  // flags: -fopenacc        more flags for ferrycc
  // settings: NAME=VALUE    environment variables
  // with: other.c           more sources, from the support/ folder beside the program
  // launches: none          the program need not launch anything
  // output: TEXT            standard output contains TEXT
  // fails: TEXT             the job ends with exactly one error, which contains TEXT
"""

import argparse
from pathlib import Path

from launch import Job, compile_for, run_job, run_to_success
from testing import fell_back, finish, header_words, headers, kind_of, require_launches

SLOW_DEVICES = ("opencl", "cuda")


def check_job(build: Path, source: Path, program: Path, job: Job) -> None:
    errors = headers(source, "fails")
    outcome, reports = (run_job if errors else run_to_success)(build, program, job)
    for text in headers(source, "output"):
        outcome.require(text in outcome.stdout, f"{job}: the output lacks {text!r}")
    if errors:
        outcome.require(outcome.status > 0 and outcome.stderr.count("ferry: ") == 1, f"{job}: not one error")
        outcome.require(all(text in outcome.stderr for text in errors), f"{job}: the error lacks one of {errors}")
        return
    devices = [device for report in reports for device in report["devices"]]
    outcome.require(not fell_back(devices), f"{job}: a region fell back")
    if job.devices != "host" and headers(source, "launches") != ["none"]:
        require_launches(outcome, devices, job.devices)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="the build folder")
    parser.add_argument("source", type=Path)
    arguments = parser.parse_args()
    build, source = arguments.folder.resolve(), arguments.source.resolve()
    words = [source, *(source.parent / "support" / name for name in header_words(source, "with"))]
    counts = [int(count) for count in header_words(source, "ranks")] or [2]
    settings = dict(word.split("=") for word in header_words(source, "settings"))
    for place, mpi in enumerate(header_words(source, "mpi") or ["mpi"]):
        program = build / "programs/cluster" / f"{source.stem}-{mpi}"
        compile_for(build, mpi, [*words, *header_words(source, "flags")], program)
        for devices in header_words(source, "devices") or ["host"]:
            for ranks in counts[-1:] if place or kind_of(devices) in SLOW_DEVICES else counts:
                check_job(build, source, program, Job(ranks, devices, mpi, settings))


if __name__ == "__main__":
    finish(main)
