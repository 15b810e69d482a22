"""Compiles one source with ferrycc and checks what it prints. Usage: compile.py BUILD SOURCE

  // flags: -Minfo           flags for ferrycc
  // clang: none             as Ferry is when it was built without clang
  // CHECK: TEXT             the output contains TEXT, after the previous CHECK's match
  // CHECK-NOT: TEXT         the output contains TEXT nowhere, but does under -DCONTRAST
  code // error: TEXT        an error on this line contains TEXT
  // error+1: TEXT           the same for the next line

A source with errors must give those and no others, show each line, exit 1 and leave no output file.
"""

import os
import re
import sys
import tempfile
from pathlib import Path

from testing import Outcome, execute, finish, header_words, headers


def expected_errors(source: Path) -> list[tuple[int, str]]:
    return [
        (number + int(found[1] or 0), found[2])
        for number, line in enumerate(source.read_text().splitlines(), 1)
        if (found := re.search(r"// error(\+\d+)?: (.*)", line))
    ]


def check_errors(source: Path, outcome: Outcome, expected: list[tuple[int, str]]) -> None:
    pattern = rf"^{re.escape(source.name)}:(\d+):\d+: error: (.*)$"
    reported = [(int(line), text) for line, text in re.findall(pattern, outcome.stderr, re.MULTILINE)]
    lines = source.read_text().splitlines()
    outcome.require(outcome.status == 1, "ferrycc should exit 1")
    for line, text in expected:
        found = any(at == line and text in message for at, message in reported)
        outcome.require(found, f"no error on line {line} contains {text!r}")
        outcome.require(lines[line - 1].strip() in outcome.stderr, f"line {line} is not shown")
    unexpected = {line for line, _ in reported} - {line for line, _ in expected}
    outcome.require(not unexpected, f"unexpected errors on lines {sorted(unexpected)}")


def check_text(source: Path, outcome: Outcome) -> None:
    output = outcome.stdout + outcome.stderr
    position = 0
    for text in headers(source, "CHECK"):
        position = output.find(text, position)
        outcome.require(position >= 0, f"CHECK: {text!r} was not found")
        position += len(text)
    for text in headers(source, "CHECK-NOT"):
        outcome.require(text not in output, f"CHECK-NOT: {text!r} was found")


def check_contrast(source: Path, outcome: Outcome) -> None:
    """A text that no output could hold would be absent whatever the compiler did."""
    for text in headers(source, "CHECK-NOT"):
        outcome.require(text in outcome.stdout + outcome.stderr, f"CHECK-NOT: {text!r} is absent under -DCONTRAST too")


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    build, source = (Path(argument).resolve() for argument in sys.argv[1:])
    flags = header_words(source, "flags")
    if clang := header_words(source, "clang"):
        os.environ["FERRY_CLANG"] = clang[0]
    errors = expected_errors(source)
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "output.o")
        if not any(flag.startswith("--emit") for flag in flags):
            flags += ["-c", "-o", str(output)]
        command = [build / "bin/ferrycc", *flags, source.name]
        outcome = execute(command, folder=source.parent)
        checks = errors or headers(source, "CHECK") or headers(source, "CHECK-NOT")
        outcome.require(checks, "the test expects nothing")
        if errors:
            check_errors(source, outcome, errors)
            outcome.require(not output.exists(), "an output file was left behind")
        else:
            outcome.require(outcome.status == 0, "ferrycc failed")
        if headers(source, "CHECK-NOT"):
            check_contrast(source, execute([*command, "-DCONTRAST"], folder=source.parent))
    check_text(source, outcome)


if __name__ == "__main__":
    finish(main)
