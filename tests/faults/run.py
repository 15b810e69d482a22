"""Faults at run time, and programs and sources of extreme sizes."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "harness"))
from project import BUILD, FERRYCC, ROOT, Project, main  # noqa: E402
from testing import execute, has_opencl  # noqa: E402

STANDIN = BUILD / "standin"


class Cases(Project):
    sources = ["cases.c"]
    device = "sim"

    @classmethod
    def setUpClass(cls):
        cls.programs = BUILD / "programs/faults" / cls.__name__
        cls.programs.mkdir(parents=True, exist_ok=True)
        sources = [ROOT / "tests/faults" / name for name in cls.sources]
        outcome = execute([FERRYCC, "-O2", "-pthread", *sources, "-ldl", "-o", cls.programs / "cases"])
        outcome.require(outcome.status == 0, f"{cls.sources} do not compile")

    def setUp(self):
        super().setUp()
        if self.device == "cuda" and not (STANDIN / "libcuda.so.1").exists():
            self.skipTest("the build has no CUDA stand-in")
        if self.device == "opencl" and not (has_opencl() and (STANDIN / "libOpenCL.so.1").exists()):
            self.skipTest("there is no OpenCL driver, or the build has no layer for it")
        self.environment |= {
            "FERRY_DEVICES": self.device,
            "FERRY_CACHE": str(BUILD / "kernel-cache"),
            "POCL_CACHE_DIR": str(BUILD / "pocl-cache"),
            "LD_LIBRARY_PATH": ":".join(filter(None, [str(STANDIN), self.environment.get("LD_LIBRARY_PATH")])),
        }

    def case(self, name, **settings):
        return self.attempt("timeout", "250", self.programs / "cases", name, **settings)

    def passes(self, *names, **settings):
        for name in names:
            outcome = self.case(name, **settings)
            self.assertEqual((outcome.status, outcome.stdout), (0, "ok\n"), f"{name}: {outcome.stderr}")
        return outcome


class Sim(Cases):
    """Its tests also run on the GPU back ends."""

    third_launch_fails = {"FERRY_DEVICES": "sim:fail_after=2"}
    loss = "lost"

    def test_device_memory_runs_out(self):
        outcome = self.case("too_large", **({"FERRY_DEVICES": "sim:memory=4M"} if self.device == "sim" else {}))
        self.assertEqual(outcome.status, 1)
        cause = "largest block" if self.device == "opencl" else "in use"
        self.assertRegex(outcome.stderr, rf"cases.c:\d+.*'large.*out of device memory.*{cause}")

    def test_a_device_is_lost(self):
        for name, printed in (("many_steps", "step 0\nstep 1\n"), ("failure_in_a_queue", "")):
            outcome = self.case(name, **self.third_launch_fails)
            self.assertEqual((outcome.status, outcome.stdout), (1, printed))
            self.assertRegex(outcome.stderr, rf"cases.c:\d+.*{self.loss}")

    def test_exit_and_fork_with_work_in_flight(self):
        self.passes("exit_while_busy", "fork_while_busy")

    def test_a_forked_child_cannot_use_its_parents_device(self):
        for name in ["offload_in_child"] + ["count_then_fork"] * (self.device != "sim"):
            self.assertIn("fork before", self.passes(name).stderr)

    def test_a_copy_onto_itself(self):
        self.passes("copy_onto_itself")


class OpenCL(Sim):
    device = "opencl"
    third_launch_fails = {"STANDIN_FAILING_KERNEL": "3"}
    loss = "CL_OUT_OF_RESOURCES"


class Cuda(Sim):
    device = "cuda"
    third_launch_fails = {"STANDIN_FAILING_KERNEL": "3"}
    loss = "CUDA_ERROR_LAUNCH_FAILED"

    def test_a_broken_driver_or_a_missing_nvrtc(self):
        # For a driver of CUDA 11, the stand-in's NVRTC is too new.
        for setting, cause in (
            ({"STANDIN_INIT_RESULT": "803"}, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"),
            ({"STANDIN_DRIVER_VERSION": "11020", "STANDIN_ARCHITECTURE": "30"}, "NVRTC"),
        ):
            named = self.case("many_steps", **setting)
            self.assertEqual((named.status, named.stdout), (1, ""))
            self.assertRegex(named.stderr, f"error: FERRY_DEVICES: 'cuda'.*{cause}")
            found = self.case("many_steps", FERRY_DEVICES="", **setting)
            self.assertEqual(found.status, 0)
            self.assertRegex(found.stderr, f"warning: the CUDA GPUs are left unused.*{cause}")
        self.assertEqual(self.case("many_steps", FERRY_DEVICES="", STANDIN_DEVICES="0").stderr, "")

    def test_one_of_many_processes_compiles(self):
        def compiles(number):
            self.passes("exit_while_busy", FERRY_CACHE="cache", FERRY_REPORT=f"{number}.json")
            return json.loads((self.folder / f"{number}.json").read_text())["devices"][0]["compiles"]

        with ThreadPoolExecutor(16) as pool:
            self.assertEqual(sum(pool.map(compiles, range(16))), 1)
        (self.folder / "cache").chmod(0o777)
        self.assertIn("cache is not used", self.passes("exit_while_busy", FERRY_CACHE="cache").stderr)

    def test_a_fallback_cannot_offload(self):
        outcome = self.case("offload_in_a_fallback")
        self.assertEqual(outcome.status, 1)
        self.assertRegex(outcome.stderr, r"cases.c:\d+: error.*fallen back to the host cannot itself use its device")

    def test_an_array_above_4_gb(self):
        self.passes("large_array")


class CudaDriver(Cases):
    sources = ["cuda_cases.c", "unfinished_copy.c"]
    device = "cuda"

    def test_beside_libraries(self):
        self.passes("libraries_get_the_chosen_device", STANDIN_DEVICES="2")
        self.passes("waits_include_libraries", "memory_outlasts_a_librarys_work")

    def test_data_that_another_thread_is_copying(self):
        self.passes("a_queue_waits_for_another_threads_copy")

    def test_a_launch_needs_memory_too(self):
        self.passes("idle_memory_makes_room_for_stacks")

    def test_without_concurrent_managed_access(self):
        self.passes("managed_memory_takes_turns", STANDIN_CONCURRENT="0")


class Races(Project):
    def test_threads_use_every_interface_at_once(self):
        library = BUILD / "tests/spread/libferry_raced.a"
        if not library.exists():
            self.skipTest("the build has no runtime under ThreadSanitizer")
        self.output_of(FERRYCC, "-O1", "-g", "-pthread", "-fsanitize=thread", ROOT / "tests/faults/threads.c", library)
        # For a report, sim counts changed pages by reading the shared heap while threads write it.
        known = self.write("known", "race:update_copy\n")
        self.environment |= {
            "FERRY_DEVICES": "sim,sim",
            "OMP_NUM_THREADS": "1",  # the OpenMP runtime is not instrumented
            "TSAN_OPTIONS": f"halt_on_error=1 atexit_sleep_ms=0 suppressions={known}",
        }
        for report in ("", "report.json"):
            outcome = self.attempt("timeout", "250", "./a.out", FERRY_REPORT=report)
            if "unexpected memory mapping" in outcome.stderr:
                self.skipTest("ThreadSanitizer does not support this kernel's address layout")
            self.assertEqual((outcome.status, outcome.stdout), (0, "ok\n"), outcome.stderr)


class Sizes(Cases):
    def test_a_million_launches(self):
        # On a loaded machine, waking a team a million times takes minutes.
        self.passes("million_launches", FERRY_DEVICES="sim:threads=1")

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
