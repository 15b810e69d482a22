"""The ferry command. usage: tool_test.py FERRY"""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

FERRY = sys.argv.pop(1)


def ferry(*words, **settings):
    return subprocess.run([FERRY, *words], env=os.environ | settings, capture_output=True, text=True, check=False)


class Tool(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_source(self, text, *words):
        source = self.folder / "it's a $file.c"
        source.write_text(text)
        result = ferry("run", str(source), *words, TMPDIR=str(self.folder))
        self.assertEqual(list(self.folder.iterdir()), [source])
        return result

    def test_run_passes_flags_arguments_and_status(self):
        text = "#include <stdio.h>\nint main(int n, char **words) { puts(words[n - 1]); return STATUS; }\n"
        result = self.run_source(text, "-DSTATUS=7", "--", "--help", "a; b")
        self.assertEqual((result.returncode, result.stdout), (7, "a; b\n"), result.stderr)

    def test_run_takes_a_built_program_and_an_executable_source(self):
        source, program = self.folder / "words.c", self.folder / "words"
        source.write_text('#include <stdio.h>\nint main(int n, char **words) { printf("%d %s", n, words[n - 1]); }\n')
        source.chmod(0o755)
        subprocess.run([Path(FERRY).with_name("ferrycc"), source, "-o", program], check=True)
        for words in [
            (program, "a", "-b"),
            (program, "--", "a", "-b"),
            (source, "--", "a", "-b"),
            (source, "-I", "x", "a", "-b"),
        ]:
            self.assertEqual(ferry("run", *words).stdout, "3 -b", words)

    def test_run_stops_at_a_compile_error(self):
        result = self.run_source("int main(void) { return undeclared; }\n")
        self.assertEqual(result.returncode, 1)
        self.assertIn("undeclared", result.stderr)

    def test_a_trace_that_is_only_switched_on_gets_a_name(self):
        (self.folder / "a.c").write_text("int main(void) {\n#pragma acc serial\n;}")
        subprocess.run([FERRY, "run", "a.c"], cwd=self.folder, env=os.environ | {"FERRY_TRACE": "1"}, check=True)
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["a.c", "trace.json"])

    def test_devices_lists_those_chosen(self):
        self.assertRegex(ferry("devices", FERRY_DEVICES="sim,sim:memory=16M").stdout, r"device 1 \(sim\).* 16 MiB")

    def test_config_shows_values(self):
        self.assertIn("FERRY_DEVICES=sim\n", ferry("config", FERRY_DEVICES="sim").stdout)

    def test_cache_clear_keeps_other_files(self):
        (self.folder / "notes").touch()
        self.assertIn("removed 0 compiled", ferry("cache", "clear", FERRY_CACHE=str(self.folder)).stdout)
        self.assertTrue((self.folder / "notes").exists())

    def test_wrong_use(self):
        wrong_ranks = [("run", "-n"), ("run", "-n", "0", "a.c"), ("run", "a.c", "-n", "x")]
        for words in [(), ("fly",), ("run",), *wrong_ranks, ("cache", "purge"), ("devices", "all")]:
            result = ferry(*words)
            self.assertEqual((result.returncode, result.stdout), (2, ""), words)


if __name__ == "__main__":
    unittest.main()
