"""ferrycc as a stand-in for cc. Usage: run.py FERRYCC gcc|clang GROUP"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

FERRYCC, FAMILY, GROUP = sys.argv[1:]
COMPILER = shutil.which("clang-19" if FAMILY == "clang" else FAMILY) or shutil.which(FAMILY)
ARITHMETIC = Path(__file__).resolve().with_name("arithmetic.c")
MAIN = "int main(void) { return 0; }\n"
REGION = """#include <stdio.h>
#define N 100
int main(void)
{
    int sum = 0;
#pragma acc parallel loop reduction(+:sum) \\
    num_gangs(N)
    for (int i = 0; i < N; i++)
        sum += i;
    printf("%d\\n", sum);
    return 0;
}
"""


class Case(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        os.chdir(scratch.name)
        os.mkdir("tmp")
        self.environment = os.environ | {
            "FERRY_CC": COMPILER,
            "TMPDIR": os.path.abspath("tmp"),
            "FERRY_DEVICES": "host",
        }

    def tearDown(self):
        self.assertEqual(os.listdir("tmp"), [])

    def execute(self, *command, status=0, stdin=None):
        done = subprocess.run(
            command, env=self.environment, input=stdin, capture_output=True, text=True, errors="replace", check=False
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def cc(self, *arguments, **options):
        return self.execute(FERRYCC, *arguments, **options)

    def write(self, name, text):
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    def script(self, body):
        """Makes a Python script the host compiler."""
        self.write("host", f"#!{sys.executable}\nimport json, os, sys, time\n{body}\n")
        os.chmod("host", 0o755)
        self.environment["FERRY_CC"] = os.path.abspath("host")

    def commands(self, *arguments):
        """The arguments of each run of the host compiler."""
        self.write("log", "")
        self.script(
            "print(json.dumps(sys.argv), file=open('log', 'a'), flush=True)\n"
            f"os.execv({COMPILER!r}, [{COMPILER!r}, *sys.argv[1:]])"
        )
        self.cc(*arguments)
        return [json.loads(line) for line in Path("log").read_text().splitlines()]


class Plain(Case):
    def test_questions(self):
        self.assertRegex(self.cc("--version").stdout, r"^ferrycc \d")
        self.assertIn("--emit", self.cc("--help").stdout)
        self.assertRegex(self.cc("-dumpversion").stdout, r"^\d")
        self.assertIn("no input files", self.cc(status=1).stderr)

    def test_flags_choose_the_standards(self):
        self.write("a.c", "__FERRY__ _OPENACC _OPENMP\n")
        both, openacc, openmp = "1 202211 201811", "1 202211 _OPENMP", "1 _OPENACC 201811"
        for flags, expected in {
            "": both,
            "-acc -mp=gpu": both,
            "-fopenacc": openacc,
            "-ta=tesla:cc80": openacc,
            "-fopenmp": openmp,
            "-acc=gpu -gpu=cc80,nomanaged -fast -c11 -Minfo=accel -Msafeptr -Mlarge_arrays -target=gpu": openacc,
            "-fopenmp -fopenmp-targets=nvptx64 -Xopenmp-target -march=sm_80 -foffload=-lm": openmp,
            "-Xopenmp-target=nvptx64 -march=sm_80 -fno-openmp": openacc,
        }.items():
            self.assertEqual(self.cc("-E", "-P", "a.c", *flags.split()).stdout.strip(), expected, flags)

    def test_other_compilers_flags(self):
        self.write("a.c", MAIN)
        for flags, expected in {
            "-tp=zen3 -tp px -Mvect=simd:256 -Munroll -gpu=cc80,nofma -cuda": "-ffp-contract=off",
            "-tp host -Mfcon -Mnoframe -KPIC": "-march=native -fsingle-precision-constant -fPIC",
            "-xCORE-AVX512 -ipo -qopt-zmm-usage=high -diag-disable 161,2423 -fp-model fast=2 -w3 -wd981": "",
            "-fp-model consistent -no-ansi-alias -xAVX -fopenmp-simd": "-ffp-contract=off -fno-strict-aliasing -mavx "
            "-fopenmp-simd",
            "--generate-code arch=compute_80,code=sm_80 --expt-extended-lambda -t 2 --fmad false": "-ffp-contract=off",
            "-Xcompiler -Wall,-g -use_fast_math --fmad=true --cuda-path=/x -Xoffload-linker-nvptx64 -v": "-Wall -g",
        }.items():
            link = self.commands("a.c", *flags.split())[-1]
            self.assertEqual(" ".join(link[1 : [word.endswith(".o") for word in link].index(True)]), expected, flags)
        for flag in ("-gpu=cc80,autocompare", "-Ktrap=fp", "-Munheard", "-qunheard"):
            self.assertRegex(self.cc("-c", "a.c", flag).stderr, "warning: '-.*' is ignored")

    def test_tentative_definitions_merge_as_under_icc(self):
        self.write(
            "a.c", "int n; _Cilk_shared int s; _Cilk_shared void set(void) { s = 5; }\nvoid f(void) { n = 2; }\n"
        )
        self.write(
            "b.c",
            "int n; _Cilk_shared int s; _Cilk_shared void set(void); void f(void);\n"
            "int main(void) { f(); _Cilk_offload set(); return n + s != 7; }\n",
        )
        self.cc("-qopenmp", "a.c", "b.c")
        subprocess.run(["./a.out"], env={**self.environment, "FERRY_DEVICES": "sim"}, check=True)

    def test_libraries_of_the_toolkit(self):
        os.makedirs("kit/lib64")
        os.mkdir("kit/include")
        self.environment["CUDA_HOME"] = os.path.abspath("kit")
        self.write("kit/include/answer.h", "int answer(void);\n")
        self.cc("-shared", "-fPIC", self.write("b.c", "int answer(void) { return 7; }\n"), "-okit/lib64/libcublas.so")
        self.cc(
            "-c", "-cudalib=cublas", self.write("a.c", "#include <answer.h>\nint main(void) { return answer(); }\n")
        )
        self.cc("-dlink", "a.o", "-o", "linked.o")
        self.assertRegex(self.cc("-V", "-cudalib=cublas", "a.o", "linked.o").stderr, r"^ferrycc [\d.]+\n$")
        self.execute("./a.out", status=7)

    def test_the_manual_lists_the_flags(self):
        manual = (ARITHMETIC.parents[2] / "docs/flags.md").read_text()
        self.assertTrue(manual.endswith(self.cc("--help=flags").stdout), "add the output of --help=flags to flags.md")

    def test_refusals(self):
        self.write("a.c", MAIN)
        self.assertIn("did you mean 'cuda'", self.cc("--emit=cdua", "a.c", status=1).stderr)
        self.assertIn("needs an argument", self.cc("a.c", "-o", status=1).stderr)
        self.assertIn("both an input and the output", self.cc("a.c", "-o", "./a.c", status=1).stderr)
        self.assertEqual(Path("a.c").read_text(), MAIN)
        for compiler, message in (("./absent", "cannot run the host compiler"), (FERRYCC, "ferrycc itself")):
            self.environment["FERRY_CC"] = compiler
            self.assertIn(message, self.cc("a.c", status=1).stderr)

    def test_objects_archives_libraries_and_response_files(self):
        self.write("one.c", "int one(void) { return 1; }\n")
        self.write("two.txt", "int two(void) { return 2; }\n")
        self.write(
            "my main.c",
            "#include <math.h>\n#include <stdio.h>\nint one(void), two(void);\n"
            'int main(void) { printf("%s %g", TEXT, cbrt(one() + two() + 5)); }\n',
        )
        self.cc("-S", "one.c")
        self.cc("-c", "one.s")
        self.execute("ar", "rc", "libone.a", "one.o")
        self.cc("-shared", "-fPIC", "-x", "c", "two.txt", "-o", "libtwo.so")
        self.write("inner", "'my main.c' -DTEXT=\\\"a\\ b\\\"\r\n" + "-Wall " * 20000)
        self.cc("@" + self.write("outer", "@inner libone.a -L . -ltwo"), "-Wl,-rpath,$ORIGIN")
        self.assertEqual(self.execute("./a.out").stdout, "a b 2")

    def test_the_original_is_compiled_with_the_flags_as_given(self):
        runs = self.commands("-acc", "-O2", "-c", self.write("a.c", MAIN))
        compilation, preprocess = sorted(runs, key=lambda run: "-E" in run)
        self.assertIn("a.c", compilation)
        self.assertFalse({"-fopenmp", "-fopenacc", "-fno-math-errno"} & {*preprocess, *compilation})

    def test_failure_leaves_nothing(self):
        self.write("good.c", MAIN)
        self.write("bad.c", "int f(void) { return missing; }\n")
        self.write("bad.o", "stale")
        self.cc("-c", "-MD", "bad.c", status=1)
        self.cc("good.c", "bad.c", status=1)
        self.assertEqual(sorted(os.listdir()), ["bad.c", "good.c", "tmp"])

    def test_signals_leave_nothing(self):
        self.write("a.c", "#pragma weak main\n" + MAIN)
        self.script(
            "if '-o' in sys.argv:\n open(sys.argv[sys.argv.index('-o') + 1], 'w').close()\n"
            " print(flush=True)\n time.sleep(60)"
        )
        for number, flags in ((signal.SIGTERM, ["-c"]), (signal.SIGINT, [])):
            with subprocess.Popen(
                [FERRYCC, "a.c", *flags],
                env=self.environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            ) as process:
                process.stdout.readline()
                process.send_signal(number)
                self.assertEqual(process.wait(), -number)
            self.assertEqual(sorted(os.listdir()), ["a.c", "host", "tmp"])


class Pragmas(Case):
    def pragmas(self, text, *flags):
        listing = self.cc("-E", self.write("a.c", text), *flags).stdout
        self.assertNotIn("#define", listing)
        return [line.replace(" ", "") for line in re.findall(r"^ *#pragma (.*)", listing, re.MULTILINE)]

    def test_macros_as_they_are_at_the_pragma(self):
        text = "#define N 1\n#pragma acc wait(N, M)\n#undef N\n#define N(x) x+2\n#pragma acc wait(N(__LINE__))\n"
        text += "#define DO(x) _Pragma(#x)\nDO(acc wait(N(M)))\n#pragma other M\n"
        self.assertEqual(self.pragmas(text, "-DM=7"), ["accwait(1,7)", "accwait(5+2)", "accwait(7+2)", "otherM"])

    def test_nothing_is_expanded_twice(self):
        text = "#define n (n+1)\n#pragma acc wait(n)\n#pragma omp target device(n)\n#pragma omp metadirective when(n)\n"
        self.assertEqual(
            self.pragmas(text), ["accwait((n+1))", "omptargetdevice((n+1))", "ompmetadirectivewhen((n+1))"]
        )

    def test_push_and_pop(self):
        self.write("pop.h", '#ifndef POP_H\n#define POP_H\n#pragma pop_macro("N")\n#endif\n')
        text = (
            '#define N 1\n#pragma push_macro("N")\n#undef N\n#define N 2\n#if N == 3\n#pragma pop_macro("N")\n#endif\n'
        )
        text += '#pragma acc wait(N)\n#include "pop.h"\n#pragma acc wait(N)\n'
        self.assertEqual(self.pragmas(text), ["accwait(2)", "accwait(1)"])

    def test_openmp_that_is_off_is_dropped(self):
        self.assertEqual(self.pragmas("#pragma omp barrier\n#pragma acc wait\n", "-acc"), ["accwait"])


class Translated(Case):
    def require_sum(self, *arguments, **options):
        self.assertEqual(self.cc(*arguments, **options).stderr, "")
        self.assertEqual(self.execute("./a.out").stdout, "4950\n")

    def test_offloading_turned_off(self):
        text = "int main(void)\n{\n    int x = 0;\n#pragma offload target(mic) in(x)\n    x = 5;\n    return x;\n}\n"
        self.environment["FERRY_DEVICES"] = "sim"
        self.cc("-qoffload=none", self.write("a.c", text))
        self.execute("./a.out", status=5)
        self.environment["FERRY_DEVICES"] = "host"
        self.cc("-qoffload=mandatory", "a.c")
        self.assertIn("mandatory", self.execute("./a.out", status=1).stderr)

    def test_unclean_files(self):
        text = b"\xef\xbb\xbf// caf\xe9\r\n" + REGION.replace("\n", "\r\n").encode()
        self.require_sum("-Wall", "-Wextra", "-O2", self.write('it\'s a "$file\\".c', text))

    def test_directives_in_a_header_alone(self):
        self.write("a.h", REGION)
        compilation = self.commands("-c", self.write("a.c", '#include "a.h"\n'))[-1]
        self.assertIn("cpp-output", compilation)
        self.require_sum("a.o")

    def test_standard_input(self):
        self.require_sum("-x", "c", "-", stdin=REGION)

    def test_preprocessed_input(self):
        self.cc("-E", self.write("a.c", REGION), "-o", "a.i")
        self.require_sum("a.i")

    def test_dependencies_and_debug_information_name_the_source(self):
        self.write("a.h", "")
        self.write("a.c", '#include "a.h"\n' + REGION)
        os.mkdir("out")
        self.cc("-g", "-MMD", "-c", "a.c", "-o", "out/b.o")
        self.assertRegex(Path("out/b.d").read_text(), r"^out/b.o: a.c a.h")
        self.assertNotIn(b"ferrycc-", Path("out/b.o").read_bytes())
        self.assertIn(b"a.c\0", Path("out/b.o").read_bytes())
        self.cc("-MMD", "-MF", "deps", "-MT", "goal", "-c", "a.c")
        self.assertRegex(Path("deps").read_text(), r"^goal: a.c a.h")
        self.assertRegex(self.cc("-MM", "a.c").stdout, r"^a.o: a.c a.h")

    def test_warnings_appear_once(self):
        for text in (MAIN, REGION):
            self.write("a.c", "#warning careful\nstatic int idle;\n" + text)
            messages = self.cc("-Wall", "-c", "a.c").stderr
            self.assertEqual(re.findall(r"^a.c:(\d+):\d+: warning", messages, re.MULTILINE), ["1", "2"], messages)

    def test_the_users_flags_come_last(self):
        compilation = self.commands("-O2", "-fwrapv", "-c", self.write("a.c", REGION))[-1]
        self.assertLess(compilation.index("-fopenmp"), compilation.index("-fwrapv"))
        self.assertEqual("-ftree-vectorize" in compilation, FAMILY == "gcc")

    def test_host_code_keeps_its_arithmetic(self):
        self.cc("-O2", ARITHMETIC)
        self.execute("./a.out")

    def test_a_region_that_reads_errno_sees_it_set(self):
        region = "#pragma acc serial copyout(e, r)\n{ errno = 0; r = log(-argc); e = errno; }\n"
        main = f"int main(int argc, char **argv) {{ double r; int e;\n{region}return e != EDOM; }}\n"
        self.write("a.c", f"#include <errno.h>\n#include <math.h>\n{main}")
        self.cc("-O2", "a.c")
        self.execute("./a.out")

    def test_a_kernels_square_root_is_one_instruction(self):
        if os.uname().machine != "x86_64":
            self.skipTest("it reads x86-64 assembly")
        loop = "for (int i = 0; i < n; i++) a[i] = a[i] > 1 ? sqrt(a[i]) / a[i] : 0;"
        self.write("a.c", f"#include <math.h>\nvoid f(int n, double *a) {{\n#pragma acc parallel loop\n{loop} }}\n")
        self.cc("-O2", "-S", "a.c")
        self.assertRegex(Path("a.s").read_text(), r"vsqrtpd\s.*ymm")
        self.assertNotRegex(Path("a.s").read_text(), r"call.*sqrt")
        self.cc("-O2", "-S", "-fmath-errno", "a.c")
        self.assertRegex(Path("a.s").read_text(), r"call.*sqrt")

    def test_directives_in_cplusplus_need_clang(self):
        self.environment["FERRY_CLANG"] = "none"
        self.write("shared.h", "#pragma acc routine seq\nint twice(int);\n")
        plain = '#include "shared.h"\nauto text = R"(it\'s)";\nvoid f(int *a) {\n%s\n'
        plain += "for (int i = 0; i < 1'0; i++) a[i] = 0; }\n"
        self.cc("-c", self.write("a.cpp", plain % "#pragma omp parallel for"))
        for pragma in (
            "#pragma acc kernels",
            '_Pragma("omp target")',
            "#pragma offload target(mic)",
            "#pragma xmp loop",
        ):
            messages = self.cc("-c", self.write("a.cc", plain % pragma), status=1).stderr
            self.assertRegex(messages, r"a.cc:4:\d+: error: directives in C\+\+ need clang")
        self.cc("-c", "-x", "c++", self.write("a.c", REGION), status=1)
        self.cc("-c", "-x", "c", self.write("a.cpp", REGION))

    def test_bound_threads_take_different_cores(self):
        if len(os.sched_getaffinity(0)) < 2:
            self.skipTest("one core")
        report = "#define _GNU_SOURCE\n#include <sched.h>\n" + REGION.replace(
            '    printf("%d\\n", sum);', '#pragma omp parallel num_threads(2)\n    printf("%d\\n", sched_getcpu());'
        )
        self.cc(self.write("a.c", report))
        self.environment["OMP_PROC_BIND"] = "true"
        self.assertEqual(len(set(self.execute("./a.out").stdout.split())), 2)

    def test_errors(self):
        self.write("a.c", REGION.replace("sum += i", "smu += i"))
        self.assertIn("a.c:9:9: error: 'smu' is not declared; did you mean 'sum'?", self.cc("a.c", status=1).stderr)
        self.assertIn("is not supported", self.cc("-fshort-enums", self.write("a.c", REGION), status=1).stderr)
        self.assertEqual(sorted(os.listdir()), ["a.c", "tmp"])


if not COMPILER:
    print(f"skipped: {FAMILY} is not installed")
    sys.exit(77)
unittest.main(argv=[sys.argv[0], GROUP])
