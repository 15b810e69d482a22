"""A program from nvcc runs on the stand-in, agrees with Ferry's, and has its known counts. usage: peers.py BUILD"""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench/runner"))
import counts
from gpu import CASES

BUILD = Path(sys.argv.pop(1)).resolve()
CASE = {case.name: case for case in CASES}


class Peers(unittest.TestCase):
    def test_a_dot_product_reads_each_sector_once(self) -> None:
        case = CASE["dot_small"]
        sectors = 2 * 8 * int(case.small[0]) / 32
        ours, theirs = counts.compare(BUILD, case)
        self.assertEqual(counts.excesses(ours, theirs), [])
        self.assertLessEqual(ours["Driver calls"], theirs["Driver calls"])
        for step in ours, theirs:
            self.assertEqual((step["Launches"], step["Local bytes"]), (1, 0))
            self.assertTrue(sectors <= step["Sectors"] < 1.01 * sectors, step)

    def test_himeno_has_the_same_residual(self) -> None:
        ours, theirs = counts.compare(BUILD, CASE["himeno"])
        self.assertEqual((ours["Launches"], theirs["Launches"]), (2, 2))
        self.assertLessEqual(ours["Driver calls"], theirs["Driver calls"])
        self.assertEqual(counts.excesses(ours, theirs), [])


if __name__ == "__main__":
    if not counts.is_possible(BUILD):
        print("skipped: this needs nvcc and the CUDA stand-in")
        sys.exit(77)
    unittest.main()
