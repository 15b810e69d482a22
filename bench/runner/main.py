"""Times Ferry at -O3 against the best of gcc and clang-19 on the host, and against hand-written CUDA on a GPU.

The host peers are the same loops at -O3 -march=native -fopenmp: sequential, and under `parallel for` with and
without `simd` and `collapse`. The peers take turns, and each keeps its best time; from the third round on, those
more than 30% behind sit out. The winner and Ferry then start afresh and take turns for twice as many rounds.
Every program checks its result.
"""

import argparse
import os
import re
import sys
from pathlib import Path

import cluster
import counts
import gpu
import kernels
import nvptx
import observe
import shared
import spread
from compile_time import measure_compile_times
from measure import BenchError, Program, Result, compare, gpu_name, programs
from report import chart, compile_table, speed_table

# The parts that compare something other than one loop, each with its heading.
PARTS = {
    "nvptx": ("GPU: gcc's nvptx offloading", nvptx.section),
    "cluster": ("Two ranks", cluster.section),
    "shared": ("Shared memory and offload regions", shared.section),
    "spread": ("Several devices", spread.section),
    "kernels": ("CUDA C kernels", kernels.section),
    "observe": ("The checker and the report", observe.section),
}


def host_name() -> str:
    model = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{model[1] if model else os.uname().machine}, {len(os.sched_getaffinity(0))} CPUs"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    known = sorted({*programs(), *(case.name for case in gpu.CASES)})
    parser.add_argument("names", nargs="*", metavar="PROGRAM", help=f"any of {', '.join(known)} (default: all)")
    parser.add_argument("--build", type=Path, required=True, help="Ferry's build folder")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each peer before the final (default: 5)")
    parser.add_argument("--only", choices=("host", "gpu", "counts", "compile", *PARTS), help="run one part")
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="write the tables to FILE too")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="write the host's speed-ups to FILE as SVG")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(known):
        parser.error(f"no program is named {min(unknown)}; choose from {', '.join(known)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.only == "gpu" and not gpu.is_possible():
        parser.error("--only gpu needs an NVIDIA GPU and nvcc")
    return arguments


def compare_all(build: Path, chosen: list[Program], rounds: int) -> list[Result]:
    results = []
    for program in chosen:
        print(f"{program.source.stem} on the host", file=sys.stderr)
        results += compare(build, program, rounds)
    return results


def main() -> None:
    arguments = parse_arguments()
    build = arguments.build.resolve()
    chosen = [program for name, program in programs().items() if not arguments.names or name in arguments.names]
    sections, all_ran = [], True
    if arguments.only in (None, "host"):
        results = compare_all(build, chosen, arguments.rounds)
        sections.append(f"### Host: {host_name()}\n\n{speed_table(results)}")
        if arguments.chart:
            arguments.chart.write_text(chart(results))
    if arguments.only in (None, "gpu"):
        if gpu.is_possible():
            text, all_ran = gpu.section(build, arguments.rounds, arguments.names)
            sections.append(f"### GPU: {gpu_name()}\n\n{text}")
        else:
            sections.append("### GPU\n\nNot measured: this needs an NVIDIA GPU and nvcc.\n")
    if arguments.only == "counts" or not (arguments.only or arguments.names):
        sections.append(f"### GPU code: counts\n\n{counts.section(build, arguments.names)}")
    if arguments.only == "compile" or not (arguments.only or arguments.names):
        sections.append(f"### Compile time\n\n{compile_table(measure_compile_times(build, min(arguments.rounds, 2)))}")
    for name, (heading, section) in PARTS.items():
        if arguments.only == name or not (arguments.only or arguments.names):
            print(name, file=sys.stderr)
            sections.append(f"### {heading}\n\n{section(build, arguments.rounds)}")
    print(text := "\n".join(sections), end="")
    if arguments.markdown:
        arguments.markdown.write_text(text)
    if not all_ran:
        raise BenchError("a GPU benchmark failed")


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as error:
        sys.exit(f"error: {error}")
