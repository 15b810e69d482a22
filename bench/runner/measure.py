"""Builds and runs the programs that are timed, and reads what they print."""

import hashlib
import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
RESIDUAL_TOLERANCE = 0.005


class BenchError(Exception):
    """A build or a run failed, or gave a wrong result."""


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
    measurement: str = ""  # what to call the time on a "SECONDS CHECKSUM" line
    best: dict[str, Timing] = field(default_factory=dict)
    checksum: float | None = None  # from that line, or a solver's residual

    def require_device(self) -> str:
        """One run, whose report must show that the device did all the work. Returns its output."""
        report = Path(self.command[0]).with_suffix(".json")
        report.unlink(missing_ok=True)
        output = execute(self.command, {"FERRY_DEVICES": self.device or "host", "FERRY_REPORT": str(report)})
        devices = json.loads(report.read_text())["devices"]
        used = {entry["kind"] for entry in devices if entry["launches"] or entry["bytes_to"]}
        if any(entry["fallbacks"] for entry in devices):
            raise BenchError(f"a region of {self.command[0]} fell back to the host")
        if used != {self.device}:
            raise BenchError(f"{self.command[0]} ran on {sorted(used)}, not on {self.device} alone")
        return output

    def run(self) -> None:
        self.run_within(None)

    def run_within(self, seconds: float | None) -> bool:
        """Stops a run that takes longer, and then returns False."""
        try:
            self.read(execute(self.command, {"FERRY_DEVICES": self.device or "host"}, seconds))
        except subprocess.TimeoutExpired:
            return False
        return True

    def read(self, output: str) -> None:
        for name, time, bandwidth in re.findall(r"^(\w+): (\S+) us a step(?:, (\S+) GB/s)?$", output, re.MULTILINE):
            self.keep(name, Timing(float(time), float(bandwidth or 0)))
        if found := re.search(r"^residual: (\S+)$", output, re.MULTILINE):
            self.checksum = float(found[1])
        if found := re.fullmatch(r"(\d+\.\d+) (\S+)\n", output):
            self.keep(self.measurement, Timing(1e6 * float(found[1]), 0))
            self.checksum = float(found[2])

    def keep(self, name: str, timing: Timing) -> None:
        self.best[name] = min(timing, self.best.get(name, timing))


@dataclass(frozen=True)
class Program:
    """One program of the host's benchmark."""

    name: str
    source: Path
    bound: str  # "compute" (or cache), "memory" or "latency"; an application loop has "application"
    tolerance: float = 0  # of the checksum, relative
    arguments: tuple[str, ...] = ()

    def build(self, name: str, executable: Path, device: str | None = None) -> Build:
        return Build(name, [executable, *self.arguments], device, self.name)

    def require_checksum(self, build: Build, right: float | None) -> None:
        """Checks the last run. A program that prints no checksum has checked its own result."""
        if not build.best:
            raise BenchError(f"{build.name} printed no time")
        if right is not None and (build.checksum is None or not abs(build.checksum - right) <= self.tolerance * right):
            raise BenchError(f"{build.name} gives the checksum {build.checksum}, not {right}")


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


def execute(command: list[str | Path], settings: dict[str, str] | None = None, seconds: float | None = None) -> str:
    environment = os.environ | (settings or {})
    try:
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False, timeout=seconds)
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


@cache
def cpu_information(key: str) -> str:
    found = re.search(rf"^{key}\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else ""


@cache
def version_of(compiler: str) -> str:
    return execute([compiler, "--version"])


def digest(value: object) -> str:
    return hashlib.sha256(value if isinstance(value, bytes) else repr(value).encode()).hexdigest()[:16]


def with_headers(text: str, folder: Path) -> list[str]:
    """`text`, and that of each header that it includes in quotation marks."""
    headers = [folder / name for name in re.findall(r'^#include "(.*)"', text, re.MULTILINE)]
    return [text, *(each for header in headers for each in with_headers(header.read_text(), header.parent))]


def build_peer(folder: Path, source: Path, text: str, command: list[str], libraries: list[str]) -> Path:
    """Compiles `text` in place of `source`, unless the same compiler has built the same text for this CPU before."""
    cpu = cpu_information("model name"), cpu_information("flags")
    key = digest([with_headers(text, source.parent), command, libraries, version_of(command[0]), cpu])
    executable = folder / f"{source.stem}-{key}"
    if not executable.exists():
        # It is built aside, so that an interrupted build leaves nothing in the cache.
        with tempfile.TemporaryDirectory(dir=folder) as aside:
            copy, built = Path(aside, source.name), Path(aside, "built")
            copy.write_text(text)
            execute([*command, "-I", source.parent, copy, "-o", built, *libraries])
            built.rename(executable)
    return executable


def require_same_residual(source: Path, ferry: Build, peer: Build) -> None:
    if peer.checksum and not abs((ferry.checksum or 0) / peer.checksum - 1) < RESIDUAL_TOLERANCE:
        raise BenchError(f"{source.name}: the residual is {ferry.checksum}; {peer.name} gives {peer.checksum}")
