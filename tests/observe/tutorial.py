"""Runs the tutorial's programs, and compares its text with their code and their output."""

import re
import sys
from xml.etree import ElementTree

from testing import Failure, Outcome
from workshop import PROJECT, Workshop, main

STEPS = PROJECT / "examples/tutorial"
TEXT = (PROJECT / "docs/tutorial.md").read_text()
CHECK = "-fsanitize=offload"


def require_quoted(outcome: Outcome, pattern: str) -> None:
    lines = re.findall(f"^.*(?:{pattern}).*$", outcome.stdout + outcome.stderr, re.MULTILINE)
    outcome.require(lines and all(line in TEXT for line in lines), f"the tutorial does not show {lines}")


def require_right(outcome: Outcome) -> None:
    outcome.require(outcome.status == 0, "the program failed")
    outcome.require(outcome.stdout == re.findall("mean temperature: .*\n", TEXT)[0], "the result is wrong")


def node(shop: Workshop) -> None:
    sources = [source.read_text() for source in STEPS.glob("*.c")]
    for code in re.findall(r"```c\n(.*?)```", TEXT, re.DOTALL):
        if not any(code in source for source in sources):
            raise Failure(f"no step has this code:\n{code}")
    require_right(shop.run(shop.compile(STEPS / "1_sequential.c")))

    program = shop.compile(STEPS / "2_bug.c")
    require_right(shop.run(program, FERRY_DEVICES="host"))
    outcome = shop.run(program, FERRY_DEVICES="sim")
    outcome.require(float(outcome.stdout.split(":")[1]) > 100, "the bug does not show")
    require_quoted(shop.run(shop.compile(STEPS / "2_bug.c", CHECK)), "ferry:")

    require_right(shop.run(shop.compile(STEPS / "3_mended.c", CHECK)))
    outcome = shop.run(shop.compile(STEPS / "3_mended.c"), FERRY_DEVICES="sim", FERRY_REPORT="1")
    require_right(outcome)
    require_quoted(outcome, r"ferry: device 0|a data region can")

    outcome = shop.run(shop.compile(STEPS / "4_resident.c"), FERRY_DEVICES="sim", FERRY_REPORT="1")
    require_right(outcome)
    require_quoted(outcome, "ferry: device 0")
    require_right(shop.run(shop.compile(STEPS / "4_resident.c", CHECK)))

    outcome = shop.run(shop.compile(STEPS / "5_spread.c"), FERRY_DEVICES="sim,sim", FERRY_REPORT="1")
    require_right(outcome)
    outcome.require(re.search(r"\(sim\) +share: \d+% of the", outcome.stderr), "no device has a share")


def cluster(shop: Workshop) -> None:
    require_right(shop.run_on_ranks(2, STEPS / "6_cluster.c", CHECK))
    broken = shop.folder / "broken.c"
    broken.write_text(re.sub(".*xmp reflect.*", "", (STEPS / "6_cluster.c").read_text()))
    outcome = shop.run_on_ranks(2, broken, CHECK)
    outcome.require("reads grid[256][1], a shadow that is stale" in outcome.stderr, "the missing reflect is not found")
    require_right(shop.run_on_ranks(2, STEPS / "6_cluster.c", FERRY_DEVICES="sim", FERRY_TRACE="trace.json"))
    outcome = shop.run(sys.executable, STEPS / "draw_trace.py", "trace.json")
    labels = [element.text or "" for element in ElementTree.fromstring(outcome.stdout)]
    outcome.require(any(label.startswith("rank 1") for label in labels), "the picture lacks the second rank")


if __name__ == "__main__":
    main(node, cluster)
