"""FERRY_REPORT, FERRY_TRACE and NVTX ranges."""

import json
import os
import re
from collections import Counter
from decimal import Decimal
from itertools import pairwise

from testing import Failure, Outcome, Unavailable, execute, needs_standin
from workshop import HERE, PROJECT, Workshop, main

WASTEFUL = HERE / "programs/wasteful.c"


def require_nested(outcome: Outcome, spans: list[dict]) -> None:
    ends: list[Decimal] = []
    for span in sorted(spans, key=lambda span: (span["ts"], -span["dur"])):
        ends = [end for end in ends if end > span["ts"]] + [span["ts"] + span["dur"]]
        outcome.require(ends[-1] == min(ends), f"{span} overlaps an earlier span in part")


def require_trace(shop: Workshop, outcome: Outcome, name: str = "trace.json") -> list[dict]:
    """The spans, each with the names of its rank and its track. The ids and the nesting are as Perfetto needs them."""
    outcome.require(outcome.status == 0, "the program failed")
    events = json.loads((shop.folder / name).read_bytes(), parse_float=Decimal)["traceEvents"]
    ranks = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
    tracks = {(e["pid"], e["tid"]): e["args"]["name"] for e in events if e["name"] == "thread_name"}
    ids = [0, *ranks, *(tid for _, tid in tracks)]
    outcome.require(len(set(ids)) == len(ids), f"the ids are {ids[1:]}")
    spans = [e | {"rank": ranks[e["pid"]], "track": tracks[e["pid"], e["tid"]]} for e in events if e["ph"] == "X"]
    for _, tid in tracks:
        require_nested(outcome, [span for span in spans if span["tid"] == tid])
    return spans


def report(shop: Workshop) -> None:
    program = shop.compile(WASTEFUL)
    outcome = shop.run(program, "50", FERRY_DEVICES="sim", FERRY_REPORT="report.json")
    lines = json.loads((shop.folder / "report.json").read_text())["lines"]
    found = {(line["kind"], line["name"], line["line"], line["count"], line["bytes"]) for line in lines}
    wanted = {("kernel", "", 11, 50, 50 * 3 * 998 * 8), ("copy from", "out[0:N]", 11, 50, 400000)}
    wanted |= {("copy to", name, 11, 50, 400000) for name in ("in[0:N]", "out[0:N]")}
    outcome.require(found == wanted, f"the lines are {found}")
    times = [line["seconds"] for line in lines]
    outcome.require(times == sorted(times, reverse=True) and times[-1] > 0, f"the times are {times}")

    outcome = shop.run(program, "50", FERRY_DEVICES="sim", FERRY_REPORT="1")
    row = r"wasteful.c:11 .* 50 +1.2 MB .*B/s +device 0 \(sim\) +kernel: main"
    outcome.require(re.search(row, outcome.stderr), "the kernel's row is wrong")
    for text in ("the device 50 times", "before the loop at line 10", " copyin(in[0:N])", " copy(out[0:N])"):
        outcome.require(text in outcome.stderr, f"the advice lacks {text!r}")
    outcome = shop.run(program, "2", FERRY_DEVICES="sim", FERRY_REPORT="1")
    outcome.require("advice" not in outcome.stderr, "two copies are no waste")
    outcome = shop.run(program, "2", FERRY_TRACE="/dev/null/trace")
    outcome.require(outcome.status == 0 and "cannot write the trace" in outcome.stderr, "a bad path is not reported")


def dialects(shop: Workshop) -> None:
    """Advice is in the dialect of the line that wastes."""
    openmp = "omp target teams distribute parallel for map(to: in[0:N]) map(out[0:N])"
    offload = "offload target(mic) in(in) inout(out)"
    for directive, advice in ((openmp, "#pragma omp target data map("), (offload, "alloc_if, free_if and nocopy")):
        source = shop.folder / "dialect.c"
        source.write_text(re.sub("acc parallel.*", directive, WASTEFUL.read_text()))
        outcome = shop.run(shop.compile(source), "20", FERRY_DEVICES="sim", FERRY_REPORT="1")
        outcome.require(re.search(r"dialect.c:11 .* 20 .*kernel: main", outcome.stderr), "the kernel has no row")
        outcome.require(advice in outcome.stderr, f"the advice lacks {advice!r}")


def fallback(shop: Workshop) -> None:
    settings = {"LD_LIBRARY_PATH": str(shop.build / "standin")} if needs_standin(shop.build, "cuda") else {}
    source = shop.folder / "fallback.c"
    source.write_text(WASTEFUL.read_text().replace("static double", "static long double"))
    outcome = shop.run(shop.compile(source), "3", FERRY_DEVICES="cuda", FERRY_REPORT="1", **settings)
    for pattern in (
        r"fallback.c:11 +3 .*fallback \(.*long double",
        "fallback.c:11: advice: the region ran on the host",
    ):
        outcome.require(re.search(pattern, outcome.stderr), f"the summary lacks {pattern!r}")


def queues(shop: Workshop) -> None:
    program = shop.compile(WASTEFUL)
    for kind in ("sim", "opencl", "cuda"):
        try:
            settings = {"LD_LIBRARY_PATH": str(shop.build / "standin")} if needs_standin(shop.build, kind) else {}
        except Unavailable as reason:
            print(f"{kind} is left out: {reason}")
            continue
        outcome = shop.run(program, "6", FERRY_DEVICES=kind, FERRY_TRACE="trace.json", **settings)
        spans = require_trace(shop, outcome)
        for queue in (0, 1):
            own = [span for span in spans if span["track"] == f"device 0 ({kind}), queue {queue}"]
            kinds = [span["cat"] for span in own]
            outcome.require(kinds == 3 * ["copy to", "copy to", "kernel", "copy from"], f"{kind} has {kinds}")
            outcome.require(all(a["ts"] + a["dur"] <= b["ts"] for a, b in pairwise(own)), "spans overlap")
        builds = sum(span["cat"] in ("compile", "cache hit") for span in spans)
        outcome.require(builds == (kind != "sim"), f"{kind} shows {builds} builds")


def shares(shop: Workshop) -> None:
    program = shop.compile(PROJECT / "examples/tutorial/5_spread.c")
    outcome = shop.run(program, FERRY_DEVICES="sim,sim", FERRY_TRACE="trace.json")
    rows = sum(span["args"]["iterations"] for span in require_trace(shop, outcome) if span["cat"] == "share")
    outcome.require(rows == 2 * 200 * 510, f"the shares have {rows} rows")


def names(shop: Workshop) -> None:
    source = shop.folder / "names.c"
    line = rb'#line 1 "q\"uo\\te\t\n%s' + "é".encode() + rb'\xff\xed\xa0\x80.c"'
    source.write_bytes(line + b"\n" + WASTEFUL.read_bytes().replace(b"out[0:N]", b"out['\"' - 34:N]"))
    outcome = shop.run(shop.compile(source), "1", FERRY_DEVICES="sim", FERRY_TRACE="%r.json", FERRY_REPORT="r.json")
    spans = require_trace(shop, outcome, "0.json")
    files = {span["args"]["file"] for span in spans}
    files |= {line["file"] for line in json.loads((shop.folder / "r.json").read_bytes())["lines"]}
    outcome.require(files == {'q"uo\\te\t\n%sé' + 4 * "\ufffd" + ".c"}, f"the files are {files}")
    outcome.require("copy from: out['\"' - 34:N]" in {span["name"] for span in spans}, "a name is lost")


def memory(shop: Workshop) -> None:
    program = shop.compile(PROJECT / "bench/observe/launches.c", str(PROJECT / "bench/observe/peak.c"))
    for queue in ("sync", "async"):
        peaks = []
        for launches in ("10000", "300000"):
            outcome = shop.run(program, launches, queue, FERRY_DEVICES="sim", FERRY_TRACE=os.devnull)
            peaks += re.findall(r"peak: (\d+) kB", outcome.stdout)
        if len(peaks) != 2 or int(peaks[1]) > int(peaks[0]) + 1024:
            raise Failure(f"the peaks in kB are {peaks}")


def callers(shop: Workshop) -> None:
    for inlining in ("-fno-inline", "-finline-functions"):
        program = shop.compile(HERE / "programs/callers.c", "-g", inlining)
        outcome = shop.run(program, FERRY_DEVICES="sim", FERRY_REPORT="calls")
        rows = re.findall(r"s +(\d+) .* kernel: scale \(called at callers.c:(\d+)\)", outcome.stderr)
        outcome.require(sorted(rows) == [("100", "18"), ("300", "16")], f"the rows are {rows}")
        outcome.require(re.search(r"kernel: .*, [1-9]\d*% of the memory's", outcome.stderr), "no bandwidth is given")


def nvtx(shop: Workshop) -> None:
    library = shop.folder / "libnvtx3interop.so.1"
    execute(["cc", "-shared", "-fPIC", HERE / "programs/nvtx_library.c", "-o", library])
    program, settings = shop.compile(WASTEFUL), {"FERRY_DEVICES": "sim", "LD_LIBRARY_PATH": str(shop.folder)}
    outcome = shop.run(program, "1", NVTX_INJECTION64_PATH="a profiler", **settings)
    outcome.require(outcome.stdout == f"push main {WASTEFUL}:11\npop\npush main {WASTEFUL}:14\npop\n", "wrong ranges")
    outcome = shop.run(program, "1", **settings)
    outcome.require(not outcome.stdout, "there are ranges without a profiler")
    outcome = shop.run(shop.build / "bin/ferrycc", "--emit=cuda", WASTEFUL)
    outcome.require("ferry_kernel_main_11_" in outcome.stdout, "the kernel's name lacks its function and line")
    outcome.require(re.search(r'#line 13 ".*wasteful.c"\n.*\+=', outcome.stdout), "its statement lacks its line")


def ranks(shop: Workshop) -> None:
    source = PROJECT / "examples/tutorial/6_cluster.c"
    outcome = shop.run_on_ranks(3, source, FERRY_DEVICES="sim", FERRY_REPORT="1", FERRY_TRACE="trace.json")
    outcome.require(outcome.stderr.count("launches") == 1, "there is not exactly one summary")
    for pattern in (r"\(sim\) +1200 ", "sums over 3 ranks", r"imbalance \d+%", r" 600 +3.28 MB .* halo: grid \(direct"):
        outcome.require(re.search(pattern, outcome.stderr), f"the summary lacks {pattern!r}")
    kernels = Counter(span["rank"] for span in require_trace(shop, outcome) if span["cat"] == "kernel")
    outcome.require(kernels == {f"rank {i}": 400 for i in range(3)}, f"the ranks' kernels are {kernels}")
    outcome.require(not list(shop.folder.glob("trace.json.*")), "a rank's part of the trace is left")


if __name__ == "__main__":
    main(report, dialects, fallback, queues, shares, names, memory, callers, nvtx, ranks)
