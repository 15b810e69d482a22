"""Times Ferry against the best of icx, gcc and clang on the host, and against hand-written CUDA on a GPU.

The method on the host:

Ferry builds each program with -O3 and no -march, and runs it with FERRY_DEVICES=host.

The peers are the same loops in host OpenMP: under `parallel for` with and without `collapse`, with no `simd` or with
`simd` on the outer loop, on the last parallel loop, or on the innermost loops that look independent. A program that has
atomics or is bound by latency also runs sequentially.
Each compiler builds each form with -O3 -march=native, 512-bit vectors where the CPU has them, fused multiply-adds,
vector math functions, and neither errno nor traps. No build may reorder a sum that the source does not declare a
reduction. scripts/install-peers installs the compilers; without them, the peers are the system's gcc and clang-19.

Each peer runs once, and is stopped if it takes about twice as long as the shortest run so far. Up to three that are
within 20% of the best time run twice more. The fastest is the winner, and later runs find it in the cache.
Ferry and the winner then start afresh and take turns for --rounds rounds; a slow program stops sooner, but has at least
two. Each figure is the best time of those rounds.

An application loop prints a checksum, which must agree with that of a plain `gcc -O2` build to 1e-8, or to 1e-5 if the
program uses float. A textbook loop checks its own result. A wrong peer is out; a wrong Ferry is an error.
"""

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import cluster
import compile_time
import counts
import dense
import dialects
import gpu
import kernels
import nvptx
import observe
import shared
import spellings
import spread
from host import Host, applications, textbook
from measure import BenchError, Program, Result, gpu_name
from peers import find_compilers
from report import application_table, chart, textbook_table

HOST_PARTS = ("applications", "dialects", "textbook", "dense")
# The parts that compare something other than one loop, each with its heading.
PARTS = {
    "spellings": ("Equivalent spellings", spellings.section),
    "compile": ("Compile time", compile_time.section),
    "nvptx": ("GPU: gcc's nvptx offloading", nvptx.section),
    "cluster": ("Two ranks", cluster.section),
    "shared": ("Shared memory and offload regions", shared.section),
    "spread": ("Several devices", spread.section),
    "kernels": ("CUDA C kernels", kernels.section),
    "observe": ("The checker and the report", observe.section),
}
# The parts from which PROGRAM can choose.
NAMED_PARTS = ("applications", "textbook", "gpu")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("scripts/bench", None, __doc__, formatter_class=argparse.RawTextHelpFormatter)
    add, caches = parser.add_argument, Path.home() / ".cache"
    parts = ("host", *HOST_PARTS, "gpu", "counts", *PARTS)
    add("names", nargs="*", metavar="PROGRAM", help="run only these programs")
    add("--build", type=Path, required=True, metavar="DIR", help="Ferry's build folder")
    add("--only", action="append", choices=parts, metavar="PART", help=f"run this part, of:\n{' '.join(parts)}")
    add("--programs", action="append", type=Path, metavar="DIR", help="run DIR's programs, as application loops")
    add("--rounds", type=int, default=5, metavar="N", help="turns that each build takes (default: 5)")
    add("-O", dest="level", choices=("2", "3"), default="3", help="Ferry's level on the host (default: 3)")
    add("--host-compiler", metavar="CC", help="the compiler under Ferry, as FERRY_CC")
    add(
        "--peers", type=Path, default=caches / "ferry-peers", metavar="DIR", help="where scripts/install-peers put them"
    )
    add("--cache", type=Path, default=caches / "ferry-bench", metavar="DIR", help="for peers (default: %(default)s)")
    add("--afresh", action="store_true", help="choose the winning peers again")
    add("--build-only", action="store_true", help="only compile the host's peers into the cache")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), metavar="N", help="compilers to run at once")
    add("--markdown", type=Path, metavar="FILE", help="write the tables to FILE too")
    add("--chart", type=Path, metavar="FILE", help="write the host's speed-ups to FILE as SVG")
    return parser


def parse_arguments() -> argparse.Namespace:
    """Also sets `parts`, to the names of those that run."""
    parser = make_parser()
    arguments = parser.parse_args()
    arguments.programs = [folder.resolve() for folder in arguments.programs or []]
    known = {program.name for program in (*applications(), *textbook())} | {case.name for case in gpu.CASES}
    for folder in arguments.programs:
        if not applications(folder):
            parser.error(f"{folder} has no .c file")
        known |= {program.name for program in applications(folder)}
    if unknown := set(arguments.names) - known:
        parser.error(f"no program is named {min(unknown)}; choose from {', '.join(sorted(known))}")
    if min(arguments.rounds, arguments.jobs) < 1:
        parser.error("--rounds and --jobs must be at least 1")
    if "gpu" in (arguments.only or ()) and not gpu.is_possible():
        parser.error("--only gpu needs an NVIDIA GPU and nvcc")
    if arguments.only or arguments.programs:
        arguments.parts = {*(arguments.only or ()), *(HOST_PARTS if "host" in (arguments.only or ()) else ())}
    else:
        arguments.parts = {*NAMED_PARTS} if arguments.names else {*HOST_PARTS, "gpu", "counts", *PARTS}
    return arguments


def host_sections(arguments: argparse.Namespace, failures: list[str]) -> Iterator[tuple[str, str]]:
    def chosen(programs: list[Program]) -> list[Program]:
        return [program for program in programs if not arguments.names or program.name in arguments.names]

    def compare(programs: list[Program], tabulate: Callable[[list[Result]], str]) -> str:
        charted.extend(results := host.compare(programs))
        return tabulate(results) if results else ""

    compilers, installed = find_compilers(arguments.peers.resolve())
    lack = "" if installed else f" The newest are not in {arguments.peers}: `scripts/install-peers` installs them."
    build, cache, level = arguments.build.resolve(), arguments.cache.resolve(), f"-O{arguments.level}"
    host = Host(build, cache, compilers, level, arguments.rounds, arguments.jobs, arguments.afresh, failures)
    cache.mkdir(parents=True, exist_ok=True)
    yield "Host", f"{host.description()}{lack}\n"

    own = chosen(applications()) if "applications" in arguments.parts else []
    others = {folder: chosen(applications(folder)) for folder in arguments.programs}
    classic = chosen(textbook()) if "textbook" in arguments.parts else []
    if arguments.build_only:
        host.build_all(host.build_peers, [*own, *(each for group in others.values() for each in group), *classic])
        return

    (build / "bench").mkdir(exist_ok=True)
    charted: list[Result] = []
    yield "Application loops", compare(own, application_table)
    for folder, programs in others.items():
        yield f"Application loops in {folder.name}", compare(programs, application_table)
    if "dialects" in arguments.parts:
        yield "Application loops in three dialects", dialects.section(host, chosen(applications()))
    yield "Textbook loops", compare(classic, textbook_table)
    if "dense" in arguments.parts:
        yield "Dense algebra", dense.section(host)
    if arguments.chart and charted:
        arguments.chart.write_text(chart(charted))


def sections(arguments: argparse.Namespace, failures: list[str]) -> Iterator[tuple[str, str]]:
    """Each part's heading and text, as it is measured."""
    build = arguments.build.resolve()
    if arguments.programs or arguments.parts & {*HOST_PARTS}:
        yield from host_sections(arguments, failures)
    if arguments.build_only:
        return
    if "gpu" in arguments.parts and gpu.is_possible():
        text, all_ran = gpu.section(build, arguments.rounds, arguments.names)
        failures += [] if all_ran else ["a GPU benchmark"]
        yield f"GPU: {gpu_name()}", text
    elif "gpu" in arguments.parts:
        yield "GPU", "Not measured: this needs an NVIDIA GPU and nvcc.\n"
    if "counts" in arguments.parts:
        yield "GPU code: counts", counts.section(build, arguments.names)
    for name, (heading, section) in PARTS.items():
        if name in arguments.parts:
            yield heading, section(build, arguments.rounds)


def main() -> None:
    arguments = parse_arguments()
    if arguments.host_compiler:
        os.environ["FERRY_CC"] = arguments.host_compiler
    failures: list[str] = []
    texts, noted = [], 0
    for heading, text in sections(arguments, failures):
        text += "".join(f"\nFAILED: {failure}\n" for failure in failures[noted:])
        noted = len(failures)
        if text:
            texts.append(f"### {heading}\n\n{text}")
            print(texts[-1], flush=True)
    if arguments.markdown:
        arguments.markdown.write_text("\n".join(texts))
    if failures:
        raise BenchError(f"these failed: {'; '.join(failures)}")


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as error:
        sys.exit(f"error: {error}")
