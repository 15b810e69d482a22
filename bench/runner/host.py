"""Times Ferry on the host against the best peer, on the application loops and the textbook loops."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from measure import BENCH, RESIDUAL_TOLERANCE, BenchError, Build, Program, Result, cpu_information, digest, execute
from peers import Compiler, Field, build_field, thread_settings, winners

SECONDS_FOR_A_ROUND = 0.3
Built = TypeVar("Built")


def application(source: Path) -> Program:
    """The tolerance leaves room for fused multiply-adds, vector math and the order of a declared reduction."""
    in_float = re.search(r"\bfloat\b", source.read_text())
    return Program(source.stem, source, "application", 1e-5 if in_float else 1e-8)


def applications(folder: Path = BENCH / "applications") -> list[Program]:
    return [application(source) for source in sorted(folder.glob("*.c"))]


def textbook() -> list[Program]:
    found = [Program("himeno", BENCH.parent / "examples/himeno.c", "memory", RESIDUAL_TOLERANCE, ("M", "8"))]
    for source in sorted(BENCH.glob("programs/*.c")):
        found.append(Program(source.stem, source, re.findall(r"^// bound: (\w+)$", source.read_text(), re.M)[0]))
    return found


@dataclass
class Host:
    """How to build and time. A program that fails is noted in `failures`, and does not stop the others."""

    build: Path
    cache: Path
    compilers: list[Compiler]
    level: str  # Ferry's -O flag
    rounds: int
    jobs: int
    afresh: bool  # whether to ignore the cached winners
    failures: list[str] = field(default_factory=list)

    def description(self) -> str:
        cpu = cpu_information("model name") or os.uname().machine
        peers = ", ".join(compiler.name for compiler in self.compilers)
        settings = "".join(f" `{setting}` is set." for setting in thread_settings())
        over = f" over `{os.environ['FERRY_CC']}`" if "FERRY_CC" in os.environ else ""
        cpus = len(os.sched_getaffinity(0))
        return f"{cpu}, {cpus} CPUs. Ferry builds with `{self.level}`{over}. The peers are {peers}.{settings}"

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        try:
            yield
        except BenchError as error:
            self.failures.append(f"{name}, because {' '.join(str(error).splitlines()[:3])}")
            print(f"FAILED: {self.failures[-1]}", file=sys.stderr)

    def build_all(self, builder: Callable[[Program], Built], programs: list[Program]) -> dict[Program, Built]:
        """Builds in parallel, and returns when all is quiet again."""
        with ThreadPoolExecutor(self.jobs) as pool:
            jobs = {program: pool.submit(builder, program) for program in programs}
        built = {}
        for program, job in jobs.items():
            with self.attempt(program.name):
                built[program] = job.result()
        return built

    def build_peers(self, program: Program) -> Field:
        return build_field(self.cache, self.compilers, program)

    def build_ferry(self, program: Program, *flags: str) -> Build:
        executable = self.build / "bench" / f"{program.name}-{digest(program.source)}-ferry"
        execute([self.build / "bin/ferrycc", self.level, *flags, program.source, "-o", executable, "-lm"])
        return program.build("Ferry", executable, "host")

    def take_turns(self, program: Program, builds: list[Build], checksum: float | None) -> None:
        """Every run's result is checked. Ferry's first also reports where its regions ran."""
        start = time.perf_counter()
        for done in range(self.rounds):
            if done >= 2 and time.perf_counter() - start > SECONDS_FOR_A_ROUND * self.rounds * len(builds) / 2:
                break
            for each in builds:
                if each.device and not done:
                    each.read(each.require_device())
                else:
                    each.run()
                program.require_checksum(each, checksum)

    def race(self, program: Program, peers: Field, entries: list[Build]) -> list[Result]:
        """The results of each of Ferry's `entries` against the best peer."""
        best, checksum = winners(self.cache, program, peers, afresh=self.afresh)
        self.take_turns(program, [*entries, *{peer.name: peer for peer in best.values()}.values()], checksum)
        return [
            Result(name, program.bound, entry.best[name], peer.best[name], peer.name)
            for entry in entries
            for name, peer in best.items()
        ]

    def compare(self, programs: list[Program]) -> list[Result]:
        results = []
        built = self.build_all(lambda program: (self.build_peers(program), self.build_ferry(program)), programs)
        for program, (peers, ferry) in built.items():
            with self.attempt(program.name):
                for result in self.race(program, peers, [ferry]):
                    print(f"{result.name}: {result.speedup:.2f}× ({result.peer_name})", file=sys.stderr)
                    results.append(result)
        return results
