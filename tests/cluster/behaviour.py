"""How whole jobs behave. usage: behaviour.py BUILD TOPIC"""

import array
import json
import os
import re
import sys
import tempfile
import time
from pathlib import Path

from launch import (
    TIME_LIMIT,
    TIMED_OUT,
    Job,
    compile_for,
    environment_of,
    launcher,
    own_folder,
    run_job,
    run_to_success,
)
from testing import SKIPPED, Failure, Outcome, Unavailable, execute, finish

BUILD = Path(sys.argv[1]).resolve()
SOURCES = Path(__file__).resolve().with_name("behaviour")
HIMENO = SOURCES.parents[2] / "examples/himeno_xacc.c"


def built(name: str, mpi: str = "mpi") -> Path:
    return compile_for(BUILD, mpi, [SOURCES / f"{name}.c"], BUILD / f"programs/cluster/{name}-{mpi}")


def each_mpi() -> list[str]:
    launcher(BUILD, "mpi")
    return [note.parent.name for note in BUILD.glob("lib/ferry/*/launcher") if not note.parent.is_symlink()]


def mistakes() -> None:
    lines = (SOURCES / "mistakes.c").read_text().splitlines()
    cases = [(n, *found.groups()) for n, line in enumerate(lines, 1) if (found := re.search(r". // (\w+): (.*)", line))]
    for mpi in each_mpi():
        program = built("mistakes", mpi)
        for line, name, text in cases:
            outcome, _ = run_job(BUILD, program, Job(3, "sim", mpi, arguments=(name,)))
            messages = re.findall(r"^ferry: .*mistakes\.c:(\d+): error: (.*)", outcome.stderr, re.MULTILINE)
            outcome.require(outcome.status > 0 and len(messages) == 1, f"{mpi}, {name}: not one message")
            outcome.require(int(messages[0][0]) == line and text in messages[0][1], f"{name}: not {line}: {text}")
    outcome, _ = run_job(BUILD, built("death"), Job(2, settings={"FERRY_HALO": "pigeon"}))
    outcome.require(outcome.stderr.count("'pigeon' is not direct, persistent or staged") == 1, "a wrong FERRY_HALO")
    outcome, _ = run_job(BUILD, built("stray"), Job(2, "sim"))
    is_named = re.search(r"stray\.c:15: .*a\[k\].*-fxmp-local-subscripts", outcome.stderr)
    outcome.require(outcome.status > 0 and is_named is not None, "a local subscript in a region")


def checker() -> None:
    launcher(BUILD, "mpi")
    checked = compile_for(BUILD, "mpi", ["-fsanitize=offload", SOURCES / "far.c"], BUILD / "programs/cluster/far")
    outcome, _ = run_job(BUILD, checked, Job(2, "sim"))
    outcome.require("far.c:22: error: rank 0 does not store a[N - 1]" in outcome.stderr, "an element of another rank")


def partial() -> None:
    launcher(BUILD, "mpi")
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "partial")
        outcome = execute([BUILD / "bin/ferrycc", SOURCES / "partial.c", "-o", program])
        outcome.require(re.findall(r"own part of '(\w+)'", outcome.stderr) == ["part"], "not just 'part' is named")
        outcome, _ = run_job(BUILD, program, Job(2))
    outcome.require(outcome.status == 0 and outcome.stdout.split() == ["4", "8", "8", "4", "4", "4"], "wrong sums")
    lines = re.findall(r"partial\.c:(\d+): warning: some iterations", outcome.stderr)
    outcome.require(lines == ["10"], "not one warning, for the loop that leaves its task")


def death() -> None:
    """Other jobs may use /dev/shm meanwhile, so the ranks say which files they have mapped."""
    for mpi in each_mpi():
        program = built("death", mpi)
        for devices, way in (("sim", "killed"), ("host", "exits")):
            with tempfile.NamedTemporaryFile("r") as notes:
                outcome, _ = run_job(BUILD, program, Job(3, devices, mpi, arguments=(way, notes.name)))
                mapped = notes.read()
            outcome.require(outcome.status != 0, f"{mpi}: the job survived a rank that {way}")
            outcome.require("memfd:ferry" in mapped, f"{mpi}: the ranks shared no memory")
            left = [name for name in re.findall(r"/dev/shm/\S+", mapped) if Path(name).exists()]
            outcome.require(not left, f"{mpi}: {left} stayed behind")


def memory() -> None:
    program = built("memory")
    sizes = {n: [int(word) for word in run_to_success(BUILD, program, Job(n))[0].stdout.split()] for n in (1, 2, 4)}
    print(f"KiB on each rank, for the arrays and with gmove: {sizes}")
    slack = 5000  # huge pages, and MPI's own buffers
    for ranks, (filled, moved) in sizes.items():
        if filled > sizes[1][0] / ranks + slack or moved > 4 * sizes[1][0] / ranks + slack:
            raise Failure(f"memory does not fall in proportion on {ranks} ranks")


def sharing() -> None:
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        raise Unavailable("there is only one CPU")
    os.environ.pop("OMP_NUM_THREADS", None)
    outcome, _ = run_to_success(BUILD, built("sharing"), Job(2, "sim,sim"))
    first, second = sorted([int(word) for word in line.split()] for line in outcome.stdout.splitlines())
    outcome.require((first[:3], second[:3]) == ([0, 0, 0], [1, 1, 1]), "the ranks do not have a device each")
    outcome.require(sorted(first[4:] + second[4:]) == cpus, "the ranks do not divide the CPUs")
    outcome.require(all(rank[3] == len(rank[4:]) for rank in (first, second)), "threads and CPUs differ in number")
    outcome.require(outcome.stderr.count("call xmp_init(MPI_COMM_WORLD)") == 1, "no word on MPI's level of threads")


def linking() -> None:
    """Objects and archives bring in the library, and programs without XcalableMP go without it."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        objects = [
            compile_for(BUILD, "mpi", ["-c", SOURCES / f"{n}.c"], folder / f"{n}.o") for n in ("caller", "library")
        ]
        execute(["ar", "rc", folder / "libnodes.a", objects[1]])
        program = compile_for(BUILD, "mpi", [objects[0], f"-L{folder}", "-lnodes"], folder / "program")
        outcome, _ = run_job(BUILD, program, Job(3, settings={"FERRY_REPORT": "1"}))
        outcome.require(outcome.status == 0 and "over 2 ranks" in outcome.stderr, "MPI_Finalize does not end the job")
        plain = compile_for(BUILD, "mpi", ["-O0", HIMENO.with_name("himeno.c")], folder / "plain")
        outcome = execute(["readelf", "--dynamic", plain])
        outcome.require("libferry" in outcome.stdout and "mpi" not in outcome.stdout, "a plain program needs MPI")


def launching() -> None:
    for mpi in each_mpi():
        command = ["timeout", TIME_LIMIT, BUILD / "bin/ferry", "run", "-n", "3", "-O0", HIMENO, "--", "32", "4", "3"]
        with own_folder() as scratch:
            outcome = execute(command, os.environ | {"FERRY_MPI": mpi, "FERRY_DEVICES": "host", "TMPDIR": scratch})
        outcome.require(outcome.status == 0 and "residual: 5.80" in outcome.stdout, f"ferry run -n fails with {mpi}")


def peers() -> None:
    """Between sim devices, three more sweeps add three faces to bytes_peer, and no face to what the host sees."""
    program = compile_for(BUILD, "mpi", ["-O1", HIMENO], BUILD / "programs/cluster/himeno-peers")
    face = 33 * 33 * 4
    short, long = (run_to_success(BUILD, program, Job(2, "sim", arguments=("32", n, "1", "2")))[1] for n in "25")
    for before, after in zip(short, long, strict=True):
        added = {
            key: after["devices"][0][key] - before["devices"][0][key]
            for key in ("bytes_peer", "bytes_to", "bytes_from")
        }
        if added["bytes_peer"] != 3 * face or added["bytes_to"] + added["bytes_from"] > 3 * 2 * 8:  # the residual
            raise Failure(f"three sweeps moved {added}")
    if len(os.sched_getaffinity(0)) < 2:
        raise Unavailable("with one CPU, no collective blocks")
    for report in run_to_success(BUILD, built("resident"), Job(2, "sim"))[1]:
        if report["devices"][0]["bytes_to"] + report["devices"][0]["bytes_from"] > 2 * 4:  # the verdict
            raise Failure(f"collectives passed through the host: {report['devices']}")


def vendors() -> None:
    """Device memory goes only to an MPI that can reach it, and only Debian's configuration is overridden."""
    words = [SOURCES / "impostor.c", "-rdynamic"]
    program = compile_for(BUILD, "openmpi", words, BUILD / "programs/cluster/impostor")
    cray, site = "MPI VERSION : CRAY MPICH version 8.1", "Open MPI v4.1.6, package: Open MPI"
    for settings, reaches in (
        ({"IMPOSTOR": cray}, False),
        ({"IMPOSTOR": cray, "MPICH_GPU_SUPPORT_ENABLED": "1"}, True),
        ({"IMPOSTOR": site}, True),
        ({"IMPOSTOR": site, "IMPOSTOR_UCX": "1"}, False),
    ):
        outcome, _ = run_job(BUILD, program, Job(2, "cuda", "openmpi", settings | {"FERRY_HALO": "persistent"}))
        if "there is no UCX" in outcome.stdout:
            raise Unavailable("UCX is not installed")
        expected = "MPI gets the halo" if reaches else "cannot reach cuda memory"
        outcome.require(expected in outcome.stdout + outcome.stderr, f"with {settings}, nothing says {expected!r}")
        outcome.require("windows: the site's" in outcome.stdout, "the site's configuration is overridden")


def heat(mpi: str) -> Path:
    return compile_for(BUILD, mpi, sorted(HIMENO.with_name("heat").glob("*.c")), BUILD / f"programs/cluster/heat-{mpi}")


def require_heat(file: Path, rows: int, columns: int, steps: int) -> None:
    now = [100.0] * columns + [0.0] * (rows - 1) * columns
    inside = [i * columns + j for i in range(1, rows - 1) for j in range(1, columns - 1)]
    for _ in range(steps):
        old = list(now)
        for at in inside:
            now[at] = (old[at - columns] + old[at + columns] + old[at - 1] + old[at + 1]) / 4
    if file.read_bytes() != array.array("d", now).tobytes():
        raise Failure(f"{file.name} is not the plate after {steps} steps")


def checkpoints() -> None:
    """The example goes on at another count of ranks."""
    for mpi in each_mpi():
        program = heat(mpi)
        with tempfile.TemporaryDirectory() as scratch:
            first, second, missing = (Path(scratch, name) for name in ("first", "second", "missing"))
            run_to_success(BUILD, program, Job(4, "sim", mpi, {"FERRY_MESSAGE_BYTES": "64"}, ("9", "7", "5", first)))
            run_to_success(BUILD, program, Job(3, "host", mpi, arguments=("9", "7", "6", second, first)))
            require_heat(second, 9, 7, 11)
            for files, text in (
                ((second, missing), f"cannot open '{missing}'"),
                ((second, first), f"'{first}' has 504 bytes, but 'now' needs 576"),
            ):
                outcome, _ = run_job(BUILD, program, Job(2, "host", mpi, arguments=("9", "8", "1", *files)))
                outcome.require(outcome.status > 0 and outcome.stderr.count(text) == 1, f"{mpi}: not once: {text}")


def on_two_hosts(scratch: str, *command: object) -> Outcome:
    environment = environment_of(BUILD, Job(2, "sim", "openmpi"), Path(scratch))
    script = SOURCES.with_name("two_hosts.sh")
    outcome = execute(["timeout", TIME_LIMIT, script, launcher(BUILD, "openmpi"), *command], environment)
    if outcome.status == SKIPPED:
        raise Unavailable(outcome.stderr.strip())
    outcome.require(outcome.status != TIMED_OUT, "the job hangs")
    return outcome


def processes_of(program: Path) -> list[str]:
    return execute(["pidof", program]).stdout.split()


def network() -> None:
    """Halos cross a cable by TCP, during the loop after them. A killed rank takes the other host's with it."""
    rows, columns, steps = 8, 3000, 12
    with own_folder() as scratch:
        file = Path(scratch, "plate")
        outcome = on_two_hosts(scratch, heat("openmpi"), str(rows), str(columns), str(steps), file)
        outcome.require(outcome.status == 0, "the solver fails")
        require_heat(file, rows, columns, steps)
        sent = int(re.findall(r"bytes on the cable: (\d+)", outcome.stdout)[0])
        outcome.require(sent > steps * columns * 8, "the halos went another way")
        report = json.dumps(json.loads(Path(scratch, "1.json").read_text()))
        outcome.require("persistent" in report and "end of reflect" in report, f"no overlap: {report}")

        program = compile_for(BUILD, "openmpi", [SOURCES / "death.c"], Path(scratch, "death"))
        outcome = on_two_hosts(scratch, program, "killed", Path(scratch, "notes"))
        outcome.require(outcome.status > 0 and "signal 9" in outcome.stderr + outcome.stdout, "the job survived")
        deadline = time.monotonic() + 10
        while processes_of(program) and time.monotonic() < deadline:
            time.sleep(0.1)
        outcome.require(not processes_of(program), "a rank outlived its job")


if __name__ == "__main__":
    tests = (
        mistakes,
        checker,
        partial,
        death,
        memory,
        sharing,
        linking,
        launching,
        peers,
        vendors,
        checkpoints,
        network,
    )
    finish({test.__name__: test for test in tests}[sys.argv[2]])
