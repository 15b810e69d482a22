"""Each GPU schedule has its effect on the counts of the PTX executor. usage: schedules.py BUILD"""

import json
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "harness"))
from testing import Unavailable, execute, finish, needs_standin, run_on

ROWS, COLUMNS, BINS, WARP = 64, 256, 32, 32
N = ROWS * COLUMNS
SECTORS = N * 4 // 32


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    if not needs_standin(build, "cuda"):
        raise Unavailable("only the stand-in counts")
    with tempfile.TemporaryDirectory() as scratch:
        program, counts = Path(scratch, "program"), Path(scratch, "counts")
        built = execute([build / "bin/ferrycc", "-O2", Path(__file__).with_suffix(".c"), "-o", program])
        built.require(built.status == 0, "it does not compile")
        os.environ.update(STANDIN_COUNTS=str(counts), FERRY_SPECIALISE="always")
        outcome, _ = run_on(build, program, "cuda")
        outcome.require(outcome.status == 0, "it fails")
        launches = [json.loads(line) for line in counts.read_text().splitlines()]
    rows, cached, histogram, flags, critical, product, pairs, transposition, stencil, unmarked, twice = launches[:-3]
    behind_struct, scratch_struct, private = launches[-3:]
    expectations = {
        "lanes read each sector of a row once": rows["load_sectors"] == SECTORS,
        "lanes reduce with no barrier": rows["barriers"] == 0,
        "a cached section is read about once": cached["load_sectors"] < 1.3 * SECTORS,
        "it is read from shared memory": cached["shared_accesses"] >= 5 * N // WARP,
        "a block counts in shared memory": histogram["shared_atomics"] > 0,
        "and merges each bin once": histogram["global_atomics"] <= histogram["blocks"] * BINS,
        "an exclusive or is one instruction": flags["load_sectors"] == 0 and flags["global_atomics"] <= N,
        "a warp takes a lock once": critical["global_atomics"] < COLUMNS // 2,
        "a product reads each matrix once for a tile": product["load_sectors"] == 4 * SECTORS,
        "and stores each element once": product["store_sectors"] == SECTORS,
        "all pairs pass through shared memory": pairs["load_sectors"] <= 3 * 4 * COLUMNS // 8,
        "a transposition coalesces both ways": transposition["load_sectors"]
        == transposition["store_sectors"]
        == SECTORS,
        "a stencil behind a struct reuses its rows": stencil["load_sectors"] < 1.8 * SECTORS,
        "lanes share a row that has no directive": unmarked["load_sectors"] == SECTORS,
        "a row stays in registers": twice["load_sectors"] == SECTORS,
        "private arrays are interleaved": private["load_sectors"] + private["store_sectors"] < 5 * SECTORS,
        "a product whose sizes are members runs in tiles": behind_struct["shared_accesses"] > 0,
        "threads share a loop that has a scratch struct": scratch_struct["store_sectors"] < 1.1 * SECTORS,
        "nothing lives in local memory": not any(launch["local_bytes"] for launch in launches),
    }
    for expectation, holds in expectations.items():
        outcome.require(holds, f"expected that {expectation}: {launches}")


finish(main)
