"""The messages, settings and reports of offload pragmas and shared memory. Usage: run.py BUILD"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().with_name("cases.c")
PAGE = 4096


def line_of(case: str) -> str:
    lines = SOURCE.read_text().splitlines()
    return f"cases.c:{next(n for n, line in enumerate(lines, 1) if line.endswith(f'// {case}'))}:"


class Offload(unittest.TestCase):
    build: Path
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        subprocess.run([cls.build / "bin/ferrycc", SOURCE, "-o", cls.folder / "cases"], check=True)

    def run_case(self, case: str, devices: str = "sim", **settings: str) -> subprocess.CompletedProcess[str]:
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("OFFLOAD", "MIC", "OMP"))}
        environment = kept | {"FERRY_DEVICES": devices} | settings
        command: list[Path | str] = [self.folder / "cases", case]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60, check=False)

    def output(self, case: str, devices: str = "sim", **settings: str) -> list[str]:
        done = self.run_case(case, devices, **settings)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.splitlines()

    def test_mistakes_name_the_line_and_the_variable(self) -> None:
        for case, devices, text in [
            ("missing_block", "sim", "'data' has no block on the device"),
            ("unlisted_pointer", "sim", "'neighbour' points neither to a block"),
            ("short_block", "sim", "'data' has 64 bytes, but its block on the device ends after 16"),
            ("second_wait", "sim", "the tag 'data' is unknown"),
            ("second_wait", "host", "the tag 'data' is unknown"),
            ("wrong_device", "sim,sim", "the tag 'data' is unknown"),
            ("mandatory", "host", "mandatory, but there is no device"),
            ("unshared", "sim", "'data + 1' does not point to shared memory"),
            ("crash", "sim", "device"),
            ("leave", "sim", "called exit(0)"),
        ]:
            with self.subTest(case):
                done = self.run_case(case, devices)
                self.assertNotEqual(done.returncode, 0)
                self.assertIn(line_of(case), done.stderr)
                self.assertIn(text, done.stderr)

    def test_freeing_other_memory_is_refused(self) -> None:
        self.assertIn("is not in shared memory", self.run_case("foreign_free").stderr)

    def test_status_takes_failures(self) -> None:
        self.assertEqual(self.output("statuses"), ["mandatory 0 1", "optional 0 11", "left 0"])
        self.assertEqual(self.output("statuses", "host"), ["mandatory 2 0", "optional 2 10", "left 0"])
        self.assertEqual(self.output("statuses", "sim:memory=1M"), ["mandatory 3 0", "optional 3 10", "left 0"])
        self.assertEqual(self.output("statuses", "sim:fail_after=0"), ["mandatory 4 0", "optional 4 10", "left 0"])

    def test_an_exhausted_heap_gives_null(self) -> None:
        self.assertEqual(self.output("exhaustion", "sim:memory=16M"), ["full, reused"])

    def test_only_changed_pages_count(self) -> None:
        report = self.folder / "report.json"
        self.output("changed_pages", FERRY_REPORT=str(report))
        sim = json.loads(report.read_text())["devices"][0]
        self.assertEqual((sim["bytes_to"] // PAGE, sim["bytes_from"] // PAGE), (2**20 // PAGE + 2, 3))

    def test_managed_memory_under_address_sanitizer(self) -> None:
        source, program = SOURCE.parents[1] / "programs/offload/managed.c", self.folder / "managed"
        flags = ["-fmanaged", "-fsanitize=address"]
        subprocess.run([self.build / "bin/ferrycc", *flags, source, "-o", program], check=True)
        settings = {"FERRY_DEVICES": "sim", "ASAN_OPTIONS": "detect_leaks=0"}
        subprocess.run([program], env=os.environ | settings, timeout=60, check=True)

    def test_offload_devices(self) -> None:
        three = ",".join(f"sim:threads={count}" for count in (1, 2, 3))
        chosen = self.output("surroundings", three, OFFLOAD_DEVICES="2,9,0", COLOUR="red")
        self.assertEqual(chosen, ["0 is 2: red, 3 threads", "1 is 0: red, 1 threads", "2 devices"])
        for nothing in ("none", ""):
            self.assertEqual(self.output("surroundings", three, OFFLOAD_DEVICES=nothing), ["0 devices"])
        self.assertIn("OFFLOAD_DEVICES: 'all'", self.run_case("surroundings", OFFLOAD_DEVICES="all").stderr)

    def test_environment_prefix(self) -> None:
        settings = {"MIC_ENV_PREFIX": "P", "COLOUR": "red", "P_1_ENV": "A=1|COLOUR=blue", "P_OMP_NUM_THREADS": "3"}
        seen = self.output("surroundings", "sim:threads=4,sim:threads=4", **settings)
        self.assertEqual(seen, ["0 is 0: none, 3 threads", "1 is 1: blue, 3 threads", "2 devices"])

    def test_offload_report(self) -> None:
        self.assertEqual(self.run_case("reported").stderr, "")
        self.assertNotIn("bytes", self.run_case("reported", OFFLOAD_REPORT="1").stderr)
        first, second = self.run_case("reported", OFFLOAD_REPORT="3").stderr.splitlines()
        self.assertRegex(first, rf"{line_of('reported')} device 0 \(sim\): done in .* s, 64 bytes sent, 0 received")
        self.assertEqual(second.strip(), "in data: 64 bytes, allocated, freed")


if __name__ == "__main__":
    Offload.build = Path(sys.argv[1]).resolve()
    unittest.main(argv=sys.argv[:1])
