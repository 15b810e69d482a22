"""Runs random mappings, shadows and gmoves against a sequential model, and checks which path the halos took.

usage: properties.py BUILD TOPIC
"""

import sys
from pathlib import Path

from launch import OVER_TCP, Job, compile_for, run_to_success
from testing import finish


def job(ranks: int, devices: str = "host", force: str = "", cases: int = 150, **more) -> Job:
    settings = more.pop("settings", {}) | ({"FERRY_HALO": force} if force else {})
    return Job(ranks, devices, settings=settings, arguments=(str(ranks), str(cases)), **more)


# So that modest data goes in pieces, as more than MPI can count does.
IN_PIECES = {"FERRY_MESSAGE_BYTES": "40"}
# MPICH then reports the ranks as lying on two nodes.
ON_TWO_NODES = {"MPIR_CVAR_NUM_CLIQUES": "2", "UCX_TLS": "self,sm"}

# Each job, with the paths that halos between its ranks must take.
TOPICS = {
    "host": [
        (job(1), ""),
        *((job(n), "direct") for n in range(2, 7)),
        (job(4, force="persistent", settings=IN_PIECES), "persistent"),
    ],
    "sim": [
        (job(6, "sim"), "direct"),
        *((job(3, "sim", path), path) for path in ("direct", "persistent")),
        (job(3, "sim", "staged", settings=IN_PIECES), "staged"),
    ],
    "opencl": [(job(2, "opencl", cases=40), "staged")],
    "cuda": [(job(2, "cuda", cases=40), "direct"), (job(2, "cuda", "staged", 40), "staged")],
    "tcp": [
        (job(4, "host", "persistent", 60, mpi="openmpi", settings=OVER_TCP), "persistent"),
        (job(3, "sim", "staged", 60, mpi="openmpi", settings=OVER_TCP), "staged"),
    ],
    "mpich": [
        (job(2, "sim", cases=60, mpi="mpich"), "direct"),
        (job(3, "host", "persistent", 12, mpi="mpich"), "persistent"),
        (job(3, cases=8, mpi="mpich", settings=ON_TWO_NODES), "direct persistent"),
    ],
}


def main() -> None:
    build, topic = Path(sys.argv[1]).resolve(), sys.argv[2]
    sources = sorted(Path(__file__).with_name("properties").glob("*.c"))
    program = compile_for(
        build, TOPICS[topic][0][0].mpi, ["-O1", *sources], build / f"programs/cluster/properties-{topic}"
    )
    for each, paths in TOPICS[topic]:
        outcome, reports = run_to_success(build, program, each)
        halos = [line for report in reports for line in report["lines"] if line["kind"] == "halo"]
        taken = {line["detail"] for line in halos if line["bytes"]} - {"local"}
        outcome.require(taken == set(paths.split()), f"{each}: the halos took {taken}, not {paths}")


if __name__ == "__main__":
    finish(main)
