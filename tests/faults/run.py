"""Faults at run time, and programs and sources of extreme sizes."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "harness"))
from project import FERRYCC, ROOT, Project, main  # noqa: E402


class Cases(Project):
    def case(self, name, devices="sim"):
        self.output_of(FERRYCC, "-O2", ROOT / "tests/faults/cases.c")
        return self.attempt("timeout", "100", "./a.out", name, FERRY_DEVICES=devices)

    def passes(self, *names):
        for name in names:
            outcome = self.case(name)
            self.assertEqual((outcome.status, outcome.stdout), (0, "ok\n"), f"{name}: {outcome.stderr}")
        return outcome


class Faults(Cases):
    def test_device_memory_runs_out(self):
        outcome = self.case("too_large", "sim:memory=4M")
        self.assertEqual(outcome.status, 1)
        self.assertRegex(outcome.stderr, r"cases.c:\d+.*'large.*memory|cases.c:\d+.*memory.*'large")

    def test_a_device_is_lost(self):
        outcome = self.case("many_steps", "sim:fail_after=2")
        self.assertEqual((outcome.status, outcome.stdout), (1, "step 0\nstep 1\n"))
        self.assertRegex(outcome.stderr, r"cases.c:\d+.*lost")

    def test_exit_and_fork_with_work_in_flight(self):
        self.passes("exit_while_busy", "fork_while_busy")

    def test_a_forked_child_cannot_use_its_parents_device(self):
        self.assertIn("fork", self.passes("offload_in_child").stderr)


class Sizes(Cases):
    def test_a_million_launches_and_many_mappings(self):
        self.passes("million_launches", "many_mappings")

    def test_beyond_32_bits(self):
        self.passes("long_loop", "large_array")

    def test_deep_nesting_is_an_error(self):
        depth = 100_000
        for body in (
            "x = " + "(" * depth + "1" + ")" * depth + ";",
            "{" * depth + "}" * depth,
            "x = " + "x + " * depth + "1;",
        ):
            self.write("deep.c", f"void f(int x)\n{{\n#pragma acc serial\n{body}\n}}\n")
            outcome = self.attempt(FERRYCC, "--emit=c", "deep.c")
            self.assertEqual(outcome.status, 1)
            self.assertRegex(outcome.stderr[:300], r"deep.c:4.*nested more than 2000")


if __name__ == "__main__":
    main()
