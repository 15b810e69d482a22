"""--offload-arch embeds finished kernels, and the program then needs no NVRTC. usage: finished.py BUILD"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = Path(sys.argv.pop(1)).resolve()
STANDIN = BUILD / "standin"
SOURCES = sorted(Path(__file__).with_name("finished").glob("*.c"))
WITHOUT_NVRTC = {"STANDIN_DRIVER_VERSION": "11020"}  # for such a driver, the stand-in's NVRTC is too new
Outcome = subprocess.CompletedProcess[str]


class Finished(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.program = self.folder / "program"

    def compile(self, *arguments: str | Path, real_nvcc: bool = False) -> Outcome:
        path = os.environ["PATH"] if real_nvcc else f"{STANDIN}:{os.environ['PATH']}"
        command = [BUILD / "bin/ferrycc", *arguments, "-o", self.program]
        return subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True, check=False)

    def start(self, settings: dict[str, str]) -> Outcome:
        common = {
            "PATH": os.environ["PATH"],
            "LD_LIBRARY_PATH": str(STANDIN),
            "FERRY_DEVICES": "cuda",
            "FERRY_SPECIALISE": "always",
            "FERRY_CACHE": str(self.folder / "cache"),
            "FERRY_REPORT": str(self.folder / "report.json"),
        }
        return subprocess.run([self.program], env=common | settings, capture_output=True, text=True, check=False)

    def assert_right(self, outcome: Outcome) -> None:
        self.assertEqual((outcome.stdout, outcome.stderr), ("1045 315\n", ""))
        devices = json.loads((self.folder / "report.json").read_text())["devices"]
        self.assertEqual([device["kind"] for device in devices if device["launches"]], ["cuda"])

    def test_needs_only_the_driver(self) -> None:
        self.assertEqual(self.compile("--offload-arch=sm_80", *SOURCES).stderr, "")
        self.assert_right(self.start(WITHOUT_NVRTC))
        self.assertFalse(list(self.folder.glob("cache/*.bin")))

        older = {"STANDIN_ARCHITECTURE": "75", "FERRY_SPECIALISE": "never"}
        self.assert_right(self.start(older))
        self.assertRegex(self.start(older | WITHOUT_NVRTC).stderr, "NVRTC is missing.*embedded kernels.*NO_BINARY")

    def test_warns_of_a_call_to_another_file(self) -> None:
        source = self.folder / "calls.c"
        source.write_text("int f(int);\nvoid g(int *a) {\n#pragma acc serial copy(a[:1])\n*a = f(1);\n}\n")
        outcome = self.compile("--offload-arch=sm_80", "-c", source)
        self.assertEqual(outcome.returncode, 0)
        self.assertRegex(outcome.stderr, "calls.c:3.*'f' of another file")

    def test_refuses_a_wrong_architecture(self) -> None:
        for name, message in (("sm_9x;", "not an architecture"), ("sm_11", "could not compile the kernels for sm_11")):
            outcome = self.compile(f"--offload-arch={name}", "-c", SOURCES[0])
            self.assertIn(message, outcome.stderr)
            self.assertTrue(outcome.returncode != 0 and not self.program.exists())

    @unittest.skipUnless(shutil.which("nvcc") or Path("/usr/local/cuda/bin/nvcc").exists(), "there is no nvcc")
    def test_embeds_what_the_real_nvcc_makes(self) -> None:
        self.assertEqual(self.compile("--offload-arch=sm_80,sm_90", "-c", SOURCES[0], real_nvcc=True).stderr, "")
        fatbin_magic = (0xBA55ED50).to_bytes(4, "little")
        self.assertTrue(fatbin_magic in self.program.read_bytes())


if __name__ == "__main__":
    if not (STANDIN / "nvcc").exists():
        print("skipped: the build has no CUDA stand-in")
        sys.exit(77)
    unittest.main()
