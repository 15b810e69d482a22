"""Builds one program with Ferry and with its peers, and times them in turn."""

import hashlib
import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from peers import distinct_forms

BENCH = Path(__file__).resolve().parent.parent
PEER_COMPILERS = ("gcc", "clang-19")
PEER_FLAGS = ("-O3", "-march=native", "-fopenmp")
RESIDUAL_TOLERANCE = 0.005


class BenchError(Exception):
    """A build or a run failed, or gave a wrong result."""


@dataclass(frozen=True)
class Program:
    source: Path
    bound: str  # "compute" (or cache), "memory" or "latency"
    arguments: tuple[str, ...] = ()


@dataclass(frozen=True, order=True)
class Timing:
    microseconds: float
    bandwidth: float  # GB/s, or 0


@dataclass
class Build:
    """One executable, and the best time so far of each measurement that it prints."""

    name: str
    command: list[str | Path]
    device: str | None = None  # where Ferry must run the regions
    best: dict[str, Timing] = field(default_factory=dict)
    residual: float | None = None

    def require_device(self) -> None:
        """One untimed run, whose report must show that the device did all the work."""
        report = Path(self.command[0]).with_suffix(".json")
        report.unlink(missing_ok=True)
        execute(self.command, {"FERRY_DEVICES": self.device or "host", "FERRY_REPORT": str(report)})
        devices = json.loads(report.read_text())["devices"]
        used = {entry["kind"] for entry in devices if entry["launches"] or entry["bytes_to"]}
        if any(entry["fallbacks"] for entry in devices):
            raise BenchError(f"a region of {self.command[0]} fell back to the host")
        if used != {self.device}:
            raise BenchError(f"{self.command[0]} ran on {sorted(used)}, not on {self.device} alone")

    def run(self) -> None:
        self.read(execute(self.command, {"FERRY_DEVICES": self.device or "host"}))

    def read(self, output: str) -> None:
        for name, time, bandwidth in re.findall(r"^(\w+): (\S+) us a step(?:, (\S+) GB/s)?$", output, re.MULTILINE):
            timing = Timing(float(time), float(bandwidth or 0))
            self.best[name] = min(timing, self.best.get(name, timing))
        if found := re.search(r"^residual: (\S+)$", output, re.MULTILINE):
            self.residual = float(found[1])


@dataclass(frozen=True)
class Result:
    name: str
    bound: str
    ferry: Timing
    peer: Timing
    peer_name: str

    @property
    def speedup(self) -> float:
        return self.peer.microseconds / self.ferry.microseconds


def programs() -> dict[str, Program]:
    found = {"himeno": Program(BENCH.parent / "examples/himeno.c", "memory", ("M", "8"))}
    for source in sorted(BENCH.glob("programs/*.c")):
        found[source.stem] = Program(source, re.findall(r"^// bound: (\w+)$", source.read_text(), re.MULTILINE)[0])
    return found


def execute(command: list[str | Path], settings: dict[str, str] | None = None) -> str:
    try:
        done = subprocess.run(command, env=os.environ | (settings or {}), capture_output=True, text=True, check=False)
    except OSError as error:
        raise BenchError(str(error)) from error
    if done.returncode:
        raise BenchError(f"{' '.join(map(str, command))} exited with {done.returncode}\n{done.stderr}")
    return done.stdout


def gpu_name() -> str | None:
    """Asks the real driver's tool, so that the tests' stand-in is never timed."""
    try:
        return execute(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]).partition("\n")[0] or None
    except BenchError:
        return None


def build_peer(folder: Path, source: Path, text: str, command: list[str], libraries: list[str]) -> Path:
    """Compiles `text` in place of `source`, unless the same compiler has built the same text before."""
    inputs = [text, *command, execute([command[0], "--version"]), *(h.read_text() for h in sorted(BENCH.rglob("*.h")))]
    executable = folder / f"{source.stem}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]}"
    if not executable.exists():
        copy = executable.with_suffix(source.suffix)
        copy.write_text(text)
        execute([*command, "-I", source.parent, copy, "-o", executable, *libraries])
    return executable


def host_peers(folder: Path, program: Program) -> list[Build]:
    def build(compiler: str, form: str, text: str) -> Build:
        executable = build_peer(folder, program.source, text, [compiler, *PEER_FLAGS], ["-lm"])
        return Build(f"{compiler}, {form}", [executable, *program.arguments])

    forms = distinct_forms(program.source.read_text())
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [pool.submit(build, compiler, *form) for form in forms.items() for compiler in PEER_COMPILERS]
    return [job.result() for job in jobs]


def contenders(peers: list[Build]) -> list[Build]:
    """The peers near enough to the best, on some measurement, that noise may have hidden a win."""
    least = {name: min(peer.best[name].microseconds for peer in peers) for name in peers[0].best}
    return [peer for peer in peers if any(peer.best[name].microseconds <= 1.3 * least[name] for name in least)]


def fastest(peers: list[Build], name: str) -> Build:
    return min(peers, key=lambda peer: peer.best[name])


def require_same_residual(source: Path, ferry: Build, peer: Build) -> None:
    if peer.residual and not abs((ferry.residual or 0) / peer.residual - 1) < RESIDUAL_TOLERANCE:
        raise BenchError(f"{source.name}: the residual is {ferry.residual}; {peer.name} gives {peer.residual}")


def compare(build: Path, program: Program, rounds: int) -> list[Result]:
    """Times Ferry on the host against the best peer there."""
    folder = build / "bench"
    folder.mkdir(exist_ok=True)
    executable = folder / f"{program.source.stem}-ferry"
    execute([build / "bin/ferrycc", "-O3", program.source, "-o", executable])
    ferry = Build("Ferry", [executable, *program.arguments], "host")
    ferry.require_device()
    peers = host_peers(folder, program)

    running = peers
    for done in range(1, rounds + 1):
        for each in running:
            each.run()
        if done >= 2:
            running = contenders(peers)

    # The best of many builds' runs is partly luck, so the winners start afresh, with as many runs as Ferry.
    winners = {name: fastest(peers, name) for name in peers[0].best}
    finalists = [peer for peer in peers if any(peer is winner for winner in winners.values())]
    for finalist in finalists:
        finalist.best.clear()
    for _ in range(2 * rounds):
        for each in [ferry, *finalists]:
            each.run()

    require_same_residual(program.source, ferry, peers[0])
    return [
        Result(name, program.bound, timing, winners[name].best[name], winners[name].name)
        for name, timing in ferry.best.items()
    ]
