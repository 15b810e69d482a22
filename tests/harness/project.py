"""A base for tests that write a few files in a scratch folder and run commands there. Usage: TEST.py BUILD [CASE...]"""

import os
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

from testing import DEVICE_SETTINGS, SKIPPED, Outcome, execute

BUILD = Path(sys.argv[1]).resolve()
ROOT = Path(__file__).resolve().parent.parent.parent
FERRYCC = BUILD / "bin/ferrycc"


class Project(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.environment = {name: value for name, value in os.environ.items() if name not in DEVICE_SETTINGS}
        self.environment["FERRY_DEVICES"] = "sim"

    def need(self, *tools):
        for tool in tools:
            if not shutil.which(tool):
                self.skipTest(f"{tool} is not installed")

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def attempt(self, *command, **settings) -> Outcome:
        return execute(list(command), self.environment | settings, self.folder)

    def output_of(self, *command, **settings) -> str:
        outcome = self.attempt(*command, **settings)
        self.assertEqual(outcome.status, 0, f"{command}\n{outcome.stdout}{outcome.stderr}")
        return outcome.stdout


def main():
    result = unittest.main(argv=[sys.argv[0], "-v", *sys.argv[2:]], exit=False).result
    sys.exit(1 if not result.wasSuccessful() else SKIPPED if len(result.skipped) == result.testsRun else 0)
