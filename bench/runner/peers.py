"""Builds a program in every form with every peer compiler, and finds the fastest. Both results are cached."""

import json
import os
import shutil
import sys
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from forms import distinct_forms
from measure import BenchError, Build, Program, build_peer, cpu_information, digest, execute, version_of

FLAGS = ("-O3", "-march=native", "-fopenmp", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=fast")
PLAIN = ["gcc", "-O2", "-fopenmp"]

# glibc declares its vector functions to gcc only under -ffast-math, which would also reorder arithmetic.
LIBMVEC_UNARY = "acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 log log10 log1p log2 sin sinh"
LIBMVEC = dict.fromkeys([*LIBMVEC_UNARY.split(), "tan", "tanh"], 1) | {"atan2": 2, "hypot": 2, "pow": 2}
LIBMVEC_DECLARATIONS = "".join(
    f'__attribute__((simd("notinbranch"))) {real} {name}{suffix}({", ".join([real] * arguments)});\n'
    for name, arguments in LIBMVEC.items()
    for real, suffix in (("double", ""), ("float", "f"))
)

STOP_FACTOR = 2  # a first run is stopped at this multiple of the shortest so far,
STOP_MARGIN = 0.05  # and these seconds more
CONTENDERS, CONTENDER_FACTOR = 3, 1.2  # at most so many, so near to the best, run twice more


@dataclass(frozen=True)
class Compiler:
    name: str
    command: list[str]
    prelude: str = ""


@dataclass(frozen=True)
class Field:
    """A program's peers, and the plain build that gives the right checksum."""

    peers: list[Build]
    plain: Build


def find_compilers(prefix: Path) -> tuple[list[Compiler], bool]:
    """The peer compilers, and whether they are those that scripts/install-peers puts in `prefix`."""
    flags = [*FLAGS, *["-mprefer-vector-width=512"] * ("avx512f" in cpu_information("flags").split())]
    icx, gcc, clang = (str(prefix / "bin" / f"peer-{name}") for name in ("icx", "gcc", "clang"))
    installed = all(map(shutil.which, (icx, gcc, clang)))
    if not installed:
        gcc, clang = "gcc", "clang-19"

    def named(name: str, command: str) -> str:
        return f"{name} {execute([command, '-dumpversion']).strip().partition('.')[0]}"

    compilers = [
        Compiler(named("clang", clang), [clang, *flags, "-fveclib=libmvec"]),
        Compiler(named("gcc", gcc), [gcc, *flags], LIBMVEC_DECLARATIONS),
    ]
    if installed:
        compilers.insert(0, Compiler("icx", [icx, *flags, "-fimf-use-svml=true", "-fimf-precision=medium"]))
    return compilers, installed


@cache
def math_libraries() -> list[str]:
    """The system's libmvec, which has more functions than the older one that comes with the peers."""
    return [execute(["gcc", "-print-file-name=libmvec.so"]).strip(), "-Wl,--allow-shlib-undefined", "-lm"]


def build_field(folder: Path, compilers: list[Compiler], program: Program) -> Field:
    """Of equal executables only the first stays. A form that does not compile is out."""
    source = program.source.read_text()
    threads_may_lose = program.bound == "latency" or " atomic" in source
    try:
        forms = distinct_forms(source, sequential=threads_may_lose)
    except ValueError as error:
        raise BenchError(f"{program.source}: {error}") from error
    peers: dict[str, Build] = {}
    for form, text in forms.items():
        for compiler in compilers:
            name = f"{compiler.name}, {form}"
            try:
                executable = build_peer(
                    folder, program.source, compiler.prelude + text, compiler.command, math_libraries()
                )
            except BenchError as error:
                print(f"{program.name}: {name} is out, because it does not compile: {error}", file=sys.stderr)
                continue
            peers.setdefault(digest(executable.read_bytes()), program.build(name, executable))
    plain = build_peer(folder, program.source, forms["for"], PLAIN, ["-lm"])
    return Field(list(peers.values()), program.build("plain gcc", plain))


def first_round(program: Program, peers: list[Build], checksum: float | None) -> list[Build]:
    """Runs each peer once, and returns those that were right and not far behind."""
    finished, shortest = [], None
    for peer in peers:
        start = time.perf_counter()
        try:
            if not peer.run_within(shortest and STOP_FACTOR * shortest + STOP_MARGIN):
                continue
            program.require_checksum(peer, checksum)
        except BenchError as error:
            print(f"{program.name}: a peer is out: {' '.join(str(error).split())}", file=sys.stderr)
            continue
        seconds = time.perf_counter() - start
        shortest = min(seconds, shortest or seconds)
        finished.append(peer)
    if not finished:
        raise BenchError(f"no peer gives the right result for {program.name}")
    return finished


def contenders(peers: list[Build], measurement: str) -> list[Build]:
    """The fastest, and then those so near to it that noise may have hidden a win."""
    ranked = sorted(peers, key=lambda peer: peer.best[measurement])
    limit = CONTENDER_FACTOR * ranked[0].best[measurement].microseconds
    return [peer for peer in ranked[:CONTENDERS] if peer.best[measurement].microseconds <= limit]


def hold_heats(program: Program, field: Field) -> dict[str, str]:
    """The name of the fastest peer for each measurement."""
    peers = first_round(program, field.peers, field.plain.checksum)
    measurements = list(peers[0].best)
    for _ in range(2):
        close = [group for name in measurements if len(group := contenders(peers, name)) > 1]
        for peer in {peer.name: peer for group in close for peer in group}.values():
            peer.run()
    return {name: contenders(peers, name)[0].name for name in measurements}


def thread_settings() -> list[str]:
    return sorted(f"{name}={value}" for name, value in os.environ.items() if name.startswith(("OMP_", "GOMP_", "KMP_")))


def winners(folder: Path, program: Program, field: Field, *, afresh: bool) -> tuple[dict[str, Build], float | None]:
    """The fastest peer for each measurement, with no times yet, and the right checksum."""
    # An executable's name holds a digest of its text, its flags, its compiler's version and the CPU.
    commands = [(Path(peer.command[0]).name, peer.command[1:]) for peer in field.peers]
    key = digest([commands, version_of(PLAIN[0]), len(os.sched_getaffinity(0)), thread_settings()])
    record = folder / f"{program.name}-{key}.json"
    if afresh or not record.exists():
        field.plain.run()
        record.write_text(json.dumps([hold_heats(program, field), field.plain.checksum]))
    names, checksum = json.loads(record.read_text())
    fresh = {peer.name: program.build(peer.name, Path(peer.command[0])) for peer in field.peers}
    return {measurement: fresh[name] for measurement, name in names.items()}, checksum
