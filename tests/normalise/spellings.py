"""Equivalent spellings are analysed and scheduled alike, and are right. Usage: spellings.py BUILD [DIRECTIVES]

The program is the benchmark's. Whatever -Minfo says of a kernel's plain spelling, it must say of each other one: which
loops are parallel and spread, how they are shared out and tiled, and that they are vectorised. The shape of the vector
code and of a GPU's strips may differ, as where an unsigned subscript may wrap; the benchmark times the first.
"""

import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "harness"))
from project import BUILD, FERRYCC, ROOT, Project, main  # noqa: E402
from testing import fell_back, require_launches, run_on  # noqa: E402

SOURCE = ROOT / "bench/spellings/spellings.c"
SETBACKS = ("stays sequential", "on one device", "one gang")


def notes_by_function(messages: str) -> dict[tuple[str, str], set[str]]:
    """Keyed by kernel and spelling. A flat loop over a whole array is as good as a nest, and indices have any name."""
    starts = {
        number: (found[1], found[2] or "matrices")
        for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
        if (found := re.match(r"(?:SPELLING|MATRICES)\((\w+)(?:, (\w+))?", line))
    }
    notes = {function: set() for function in starts.values()}
    for line, text in re.findall(rf"{SOURCE.name}:(\d+): (?:note|warning): (.*)", messages):
        if earlier := [start for start in starts if start <= int(line)]:
            text = re.sub(
                r"'[^abc']'|'\w\w+'", "it", re.sub(r" \(line \d+\)|\bs, |, s\b|(?<=vectorised) along [^;.]*", "", text)
            )
            for part in text.split(". "):
                label = part[:5] if part.startswith(("CPU: ", "GPU: ")) else ""
                notes[starts[max(earlier)]] |= {label + note for note in part.removeprefix(label).split("; ")}
    return notes


class Parallel(Project):
    flag, devices = "-DPARALLEL", ("host", "sim")
    expected = (
        "CPU: shared among gangs",
        "GPU: shared among gangs and their threads",
    )

    def test_alike_and_right(self):
        program = self.folder / "spellings"
        outcome = self.attempt(
            FERRYCC, "-O2", "-march=native", "-Minfo", "--verify-ir", self.flag, SOURCE, "-o", program
        )
        self.assertEqual(outcome.status, 0, outcome.stderr)
        notes = notes_by_function(outcome.stderr)
        self.assertGreaterEqual(len(notes), 5 * 7)
        for (kernel, spelling), found in notes.items():
            with self.subTest(kernel=kernel, spelling=spelling):
                # A routine's loops are sequential; `kernels` finds the same loop parallel, and runs it in each thread.
                wanted = {
                    note
                    for note in notes[kernel, "plain"]
                    if not re.search("in each thread|reduction|nest of|strips of", note)
                }
                self.assertLessEqual(wanted | set(self.expected), found)
                self.assertFalse([note for note in found if any(setback in note for setback in SETBACKS)])
        for devices in self.devices:
            outcome, report = run_on(BUILD, program, devices, ["67"])
            self.assertEqual(outcome.status, 0, outcome.stderr)
            self.assertFalse(fell_back(report))
            require_launches(outcome, report, devices)


class Kernels(Parallel):
    flag = "-DKERNELS"


class Spread(Parallel):
    flag, devices = "-DSPREAD", ("sim,sim",)
    expected = (*Parallel.expected, "spread over the devices and the host")


class OpenMP(Parallel):
    flag = "-DOPENMP"


if __name__ == "__main__":
    main()
