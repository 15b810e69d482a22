"""The executor runs the kernels of kernels.cu as a GPU would, catches their mistakes, and counts what they do."""

import unittest
from pathlib import Path

import device

PTX = device.compile_cuda(Path(__file__).with_suffix(".cu").read_text())
JUNK = 0xA5A5A5A5A5A5A5A5


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


class Results(unittest.TestCase):
    def gives(self, expected: list[int], name: str, words: list[int], blocks: int = 1, threads: int = 1) -> None:
        """Both with lanes apart and in lock step."""
        for counted in (False, True):
            outcome = device.run(PTX, name, words, blocks, threads, counted=counted)
            self.assertEqual((outcome.result, outcome.printed, outcome.words), (0, "", expected))

    def test_calls(self) -> None:
        values = [((t // 2) ** 2 + 60 if t % 2 else fibonacci(t // 2) + 40) for t in range(36)]
        self.gives([value + (1000 if t % 3 else 2000) for t, value in enumerate(values)], "calls", [0] * 36, threads=36)

    def test_table_of_branches(self) -> None:
        self.gives([7, 8, 9, 7, 8], "switches", [0] * 5, threads=5)

    def test_carries(self) -> None:
        pairs = [(3**80 >> shift, 7**power) for shift in (0, 30, 70) for power in (1, 12, 23, 24, 35, 45)]
        words, expected = (
            [number >> shift & 2**64 - 1 for pair in numbers for number in pair for shift in (0, 64)]
            for numbers in (pairs, [divmod(a, b) for a, b in pairs])
        )
        self.gives(expected, "divides_widely", words, threads=len(pairs))

    def test_printf(self) -> None:
        self.assertEqual(device.run(PTX, "prints", [1 << 40]).printed, "-3% of  2.50 10000000000\n")

    def test_warp_functions(self) -> None:
        expected = []
        for t in range(32):
            expected += [t // 8 * 8 + 5, t - 3 if t % 16 >= 3 else t, t + 2 if t < 30 else t, t ^ 9, 0x11111111]
            expected += [0xFF << t // 8 * 8, 5, 28 if t < 8 else 92, 0xAAAAAAAA * (t % 2)]
        self.gives(expected, "shuffles", [0] * len(expected), threads=32)

    def test_named_and_counting_barriers(self) -> None:
        self.gives([32 * 33 // 2, 1032], "hands_over", [0, 0], threads=96)

    def test_spinning_threads_let_others_run(self) -> None:
        self.gives([0, 300], "locks", [0, 0], blocks=3, threads=100)
        self.gives([120], "waits_in_line", [0], blocks=3, threads=40)

    def test_asynchronous_copy(self) -> None:
        self.gives([7, 0, 7, 8], "copies_asynchronously", [1, 1, 7, 8])

    def test_a_local_address_means_the_readers_memory(self) -> None:
        self.gives(list(range(40)), "lends_its_variable", [0] * 40, threads=40)


class Mistakes(unittest.TestCase):
    def faults(self, result: int, message: str, name: str, words: list[int]) -> None:
        outcome = device.run(PTX, name, words)
        self.assertEqual(outcome.result, result)
        self.assertRegex(outcome.printed, message)

    def test_a_missing_barrier_shows_either_way(self) -> None:
        for threads, distance in ((32, 1), (32, 31), (64, 32)):
            words = device.run(PTX, "lacks_a_barrier", [0] * 128 + [distance], 2, threads).words
            self.assertEqual(words[: 2 * threads].count(JUNK), threads)

    def test_atomic_on_local_memory(self) -> None:
        self.assertEqual(device.run(PTX, "adds_to_its_variable", [1]).words, [2])
        self.faults(device.INVALID_ADDRESS_SPACE, r"local memory\n.*atom\.add", "adds_to_its_variable", [0])

    def test_beyond_local_memory(self) -> None:
        self.faults(device.ILLEGAL_ADDRESS, "outside its local memory", "overruns_its_array", [100])

    def test_read_only_load_of_a_written_byte(self) -> None:
        self.assertEqual(device.run(PTX, "reads_what_it_wrote", [12, 5, 0]).words[2], 5)
        self.faults(device.LAUNCH_FAILED, "which this launch wrote", "reads_what_it_wrote", [11, 5, 0])

    def test_recursion_beyond_the_stack_limit(self) -> None:
        self.faults(device.ILLEGAL_ADDRESS, "stack overflow", "recurses", [100])
        self.assertEqual(device.run(PTX, "recurses", [100], stack=16 << 10).words, [5050])

    def test_assertion(self) -> None:
        self.faults(device.ASSERT, r"kernels.cu:\d+: .*words == 1", "asserts", [0])

    def test_unknown_instruction(self) -> None:
        self.faults(device.INVALID_PTX, "does not know this instruction: pmevent", "uses_the_unknown", [0])


# Lane n goes round the loop n times. The text has the loop last, yet the lanes must meet again behind it.
DIVERGENT = """
.version 7.8
.target sm_80
.address_size 64
.visible .entry divergent(.param .u64 words) {
    .reg .b32 n; .reg .pred p;
    mov.u32 n, %laneid;
head:
    setp.ne.u32 p, n, 0;
    @p bra body;
    add.u32 n, n, 1;
    ret;
body:
    sub.u32 n, n, 1;
    bra head;
}"""


class Counts(unittest.TestCase):
    def counts(self, name: str, words: list[int], blocks: int, threads: int, **expected: int) -> None:
        counts = device.run(PTX, name, words, blocks, threads, counted=True).counts
        self.assertEqual({key: counts[key] for key in expected}, expected)
        self.assertEqual((counts["kernel"], counts["blocks"], counts["threads"]), (name, blocks, threads))

    def test_instructions(self) -> None:
        counts = device.run(DIVERGENT, "divergent", blocks=3, threads=64, counted=True).counts
        self.assertEqual(counts["instructions"], 6 * (1 + 2 * 32 + 2 * 31 + 2))

    def test_sectors(self) -> None:
        """The stride takes one sector to load, and the words start 8 bytes into that."""
        for stride, sectors in ((0, 1), (1, 9), (2, 16), (4, 32), (9, 32)):
            self.counts("strides", [stride] + [0] * 300, 1, 32, load_sectors=1 + sectors, store_sectors=sectors)

    def test_atomics_and_barriers(self) -> None:
        self.counts("tallies", [0, 0], 3, 64, shared_atomics=192, global_atomics=6, barriers=6, shared_accesses=9)

    def test_local_memory(self) -> None:
        self.counts("spills", [3, 0], 1, 40, local_bytes=40 * 8, global_atomics=0, barriers=0)


if __name__ == "__main__":
    unittest.main()
