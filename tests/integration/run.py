"""Ferry as an installed package, under build systems, in a debugger, and called from other languages."""

import re
import shutil
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "harness"))
from project import BUILD, FERRYCC, ROOT, Project, main  # noqa: E402

# Counts the iterations that an accelerator ran, under each standard.
LIBRARY = """#include <omp.h>
#include <openacc.h>
int offloaded(int n)
{
    int count = 0;
#pragma acc parallel loop reduction(+:count)
    for (int i = 0; i < n; i++)
        count += acc_on_device(acc_device_not_host);
#pragma omp target teams distribute parallel for reduction(+:count)
    for (int i = 0; i < n; i++)
        count += !omp_is_initial_device();
    return count;
}
"""
CALLER = """#include <stdio.h>
int offloaded(int n);
int main(void) { printf("%d\\n", offloaded(21)); }
"""
MPI_CALLER = """#include <mpi.h>
#include <stdio.h>
int offloaded(int n);
int main(void) { MPI_Init(NULL, NULL); printf("%d\\n", offloaded(21)); MPI_Finalize(); }
"""
CUDA_LIBRARY = """__global__ void twice(int *p) { *p *= 2; }
extern "C" void launch(int *p) { twice<<<1, 1>>>(p); }
"""
CUDA_CALLER = """#include <cuda_runtime.h>
#include <stdio.h>
extern "C" void launch(int *p);
int main() { int *p; cudaMallocManaged(&p, 4); *p = 21; launch(p); cudaDeviceSynchronize(); printf("%d\\n", *p); }
"""


class Sources(Project):
    def setUp(self):
        super().setUp()
        self.write("library.c", LIBRARY)
        self.write("main.c", CALLER)

    def check(self, *command, **settings):
        self.assertEqual(self.output_of(*command, **settings).strip(), "42")


class Packages(Sources):
    def check_prefix(self, prefix):
        for path in prefix.rglob("*"):
            if path.suffix in (".pc", ".cmake") or ".so" in path.name:
                self.assertNotIn(f"{BUILD}/lib".encode(), path.read_bytes(), path)
        text = self.output_of(prefix / "bin/ferry", "run", prefix / "share/doc/ferry/examples/himeno.c")
        self.assertRegex(text, r"device: .*sim(.|\n)*residual: 5\.80[0-9]+e-03")
        for command in ("ferry", "ferrycc"):
            self.assertRegex(self.output_of(prefix / "bin" / command, "--version"), rf"^{command} \d+\.\d+\.\d+\n")
            self.assertTrue((prefix / f"share/man/man1/{command}.1").exists())
        self.assertIn("Apache-2.0 WITH LLVM-exception", (prefix / "share/doc/ferry/LICENSE").read_text())
        self.output_of(prefix / "bin/ferrycc", "main.c", "library.c")
        self.assertIn(f"{prefix}/lib/libferry.so.0", self.output_of("ldd", "a.out"))

    def installed(self):
        self.output_of("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        return (self.folder / "first").rename(self.folder / "moved")

    def test_a_prefix_can_be_moved(self):
        self.check_prefix(self.installed())

    def test_the_tarball_and_the_deb(self):
        self.need("cpack", "dpkg-deb")
        self.output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder)
        (tarball,), (deb,) = self.folder.glob("*.tar.gz"), self.folder.glob("*.deb")
        shutil.unpack_archive(tarball, self.folder / "tar")
        self.check_prefix(next((self.folder / "tar").iterdir()))
        self.output_of("dpkg-deb", "--extract", deb, "deb")
        self.check_prefix(self.folder / "deb/usr")
        self.assertIn("gcc", self.output_of("dpkg-deb", "--field", deb, "Depends"))

    def test_a_clone_has_what_the_build_needs(self):
        self.need("git")
        git = ("git", "-C", ROOT)
        if not (ROOT / ".git").exists() or self.attempt(*git, "rev-parse", "--verify", "HEAD").status:
            self.skipTest("the sources are not a git checkout")
        needed = ("src", "include", "packaging", "docs")
        self.assertEqual(self.output_of(*git, "ls-files", "--others", "--ignored", "--exclude-standard", *needed), "")
        self.output_of("git", "clone", "--depth=1", ROOT.as_uri(), "clone")
        self.output_of("cmake", "-Sclone", "-Bbuild", "-DBUILD_TESTING=OFF")

    def test_the_host_compiler_may_have_a_launcher(self):
        self.output_of(FERRYCC, "main.c", "library.c", FERRY_CC="env  cc")
        self.check("./a.out")

    def test_a_static_link_says_why_not(self):
        self.assertIn("it is a shared library", self.attempt(FERRYCC, "-static", "main.c").stderr)

    def test_other_builds_find_the_runtime(self):
        self.need("pkg-config")
        prefix = self.installed()
        self.write("main.c", f"#include <ferry.h>\n{CALLER}")
        self.output_of(prefix / "bin/ferrycc", "-c", "library.c")
        flags = self.output_of("pkg-config", "--cflags", "--libs", "ferry", PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig")
        self.output_of("cc", "main.c", "library.o", *flags.split())
        self.check("./a.out")
        self.write(
            "CMakeLists.txt",
            """cmake_minimum_required(VERSION 3.18)
            project(User C)
            find_package(Ferry 0.1 REQUIRED)
            add_custom_command(OUTPUT kernels.o COMMAND Ferry::ferrycc -c ${PROJECT_SOURCE_DIR}/library.c -o kernels.o)
            add_executable(user main.c kernels.o)
            target_link_libraries(user Ferry::ferry)""",
        )
        self.output_of("cmake", "-S.", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.output_of("cmake", "--build", "build")
        self.check("build/user")

    def test_the_man_pages_name_what_help_does(self):
        page = (ROOT / "docs/man/ferrycc.1").read_text().replace("\\-", "-")
        for flag in re.findall(
            r"^  (--?[fM][\w=-]+|--(?:emit|dump-after|offload-arch))", self.output_of(FERRYCC, "--help"), re.M
        ):
            self.assertIn(flag, page)
        page = (ROOT / "docs/man/ferry.1").read_text()
        for command in re.findall(r"^  ([a-z]+)", self.output_of(BUILD / "bin/ferry", "--help"), re.M):
            self.assertIn(f".B {command}\n", page)

    def test_the_runtime_exports_only_its_interface(self):
        names = re.findall(r" (\S+)$", self.output_of("nm", "-D", "--defined-only", BUILD / "lib/libferry.so"), re.M)
        self.assertIn("ferry_launch", names)
        self.assertNotIn("ferry_present_find_whole", names)
        self.assertEqual(
            [name for name in names if not re.match(r"ferry|_Offload_|[ok]mp_\w+_target$|__odr_asan", name)], []
        )

    def test_a_program_refuses_a_runtime_of_another_interface(self):
        text, count = re.subn(
            r"FERRY_INTERFACE = \d+", "FERRY_INTERFACE = 999", self.output_of(FERRYCC, "--emit=c", "library.c")
        )
        self.assertEqual(count, 1)
        self.output_of("cc", "-fopenmp", "-c", self.write("newer.i", text))
        self.output_of(FERRYCC, "main.c", "newer.o")
        outcome = self.attempt("./a.out")
        self.assertEqual((outcome.status, outcome.stdout), (1, ""))
        self.assertIn("this program was built for interface 999", outcome.stderr)


class BuildSystems(Sources):
    def test_make(self):
        self.write("Makefile", "CFLAGS = -MMD\nmain: main.o library.o\n")
        self.output_of("make", f"CC={FERRYCC}")
        self.check("./main")
        self.assertEqual((self.folder / "library.d").read_text().split()[:2], ["library.o:", "library.c"])

    def test_cmake(self):
        self.need("mpicc")
        self.write("main.c", MPI_CALLER)
        self.write(
            "CMakeLists.txt",
            """cmake_minimum_required(VERSION 3.18)
            project(User C)
            find_package(OpenACC REQUIRED)
            find_package(OpenMP REQUIRED)
            find_package(MPI REQUIRED)
            add_library(library STATIC library.c)
            target_link_libraries(library PUBLIC OpenACC::OpenACC_C OpenMP::OpenMP_C)
            add_executable(user main.c)
            target_link_libraries(user library MPI::MPI_C)""",
        )
        self.output_of("cmake", "-S.", "-Bbuild", CC=FERRYCC)
        self.output_of("cmake", "--build", "build")
        self.check("build/user")

    def write_cuda_program(self):
        self.need("g++")
        self.write("kernel.cu", CUDA_LIBRARY)
        self.write("caller.cpp", CUDA_CALLER)

    def test_a_makefile_for_nvcc(self):
        self.write_cuda_program()
        steps = "nvcc --std c++17 -arch=sm_60 --expt-relaxed-constexpr -c kernel.cu; g++ caller.cpp kernel.o -lcudart"
        self.write("Makefile", f"a.out:\n\t{steps}\n")
        self.output_of(BUILD / "bin/ferry", "cuda", "make")
        self.check("./a.out")

    def test_the_cuda_language_of_cmake(self):
        self.write_cuda_program()
        self.write(
            "CMakeLists.txt",
            """cmake_minimum_required(VERSION 3.21)
            project(User CXX CUDA)
            find_package(CUDAToolkit REQUIRED)
            add_library(kernel STATIC kernel.cu)
            target_compile_features(kernel PRIVATE cuda_std_20)
            set_target_properties(kernel PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
            add_executable(user caller.cpp)
            target_link_libraries(user kernel CUDA::cudart)""",
        )
        self.output_of(BUILD / "bin/ferry", "cuda", "cmake", "-S.", "-Bbuild")
        self.output_of("cmake", "--build", "build")
        self.check("build/user")

    def test_meson(self):
        self.need("meson", "ninja")
        self.write("meson.build", "project('user', 'c')\nexecutable('user', 'main.c', 'library.c')\n")
        self.output_of("meson", "setup", "build", CC=FERRYCC)
        self.output_of("ninja", "-C", "build")
        self.check("build/user")

    def test_autoconf(self):
        self.need("autoconf")
        self.write("Makefile.in", "CC = @CC@\nCFLAGS = @CFLAGS@\nmain: main.o library.o\n")
        checks = "AC_PROG_CC\nAC_CHECK_HEADER([openacc.h], [], [exit 1])"
        self.write("configure.ac", f"AC_INIT([user], [1])\n{checks}\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n")
        self.output_of("autoconf")
        self.output_of("./configure", f"CC={FERRYCC}")
        self.output_of("make")
        self.check("./main")

    def test_under_mpicc(self):
        self.need("mpicc")
        self.write("main.c", MPI_CALLER)
        for wrapper in filter(shutil.which, ("mpicc", "mpicc.mpich")):
            self.output_of(wrapper, "main.c", "library.c", OMPI_CC=FERRYCC, MPICH_CC=FERRYCC)
            self.check("./a.out")

    def test_gdb_stops_inside_a_region(self):
        self.need("gdb")
        self.output_of(FERRYCC, "-g", "main.c", "library.c")
        steps = ("break library.c:8", "run", "print n", "continue", "print i")
        transcript = self.output_of(
            "gdb", "-nx", "-batch", *(f"-ex={step}" for step in steps), "a.out", FERRY_DEVICES="host"
        )
        self.assertRegex(transcript, r"(?s)at library.c:8\n8\s+count \+= acc_on_device.*\$1 = 21\n.*\$2 = 1\n")


class Languages(Sources):
    def setUp(self):
        super().setUp()
        self.output_of(FERRYCC, "-O2", "-shared", "-fPIC", "library.c", "-o", "liboffloaded.so")

    def test_cplusplus(self):
        self.need("g++")
        self.write("main.cpp", CALLER.replace("int offloaded", 'extern "C" int offloaded'))
        self.output_of("g++", "main.cpp", "./liboffloaded.so")
        self.check("./a.out")

    def test_fortran(self):
        self.need("gfortran")
        self.write(
            "main.f90",
            """interface
              integer(c_int) function offloaded(n) bind(c)
                use iso_c_binding
                integer(c_int), value :: n
              end function
            end interface
            print *, offloaded(21)
            end""",
        )
        self.output_of("gfortran", "main.f90", "./liboffloaded.so")
        self.check("./a.out")

    def test_ctypes(self):
        self.check(sys.executable, "-c", "import ctypes; print(ctypes.CDLL('./liboffloaded.so').offloaded(21))")


if __name__ == "__main__":
    main()
