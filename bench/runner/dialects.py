"""Rewrites some application loops into OpenACC and CUDA, and times all three spellings against the same best peer."""

import re
from dataclasses import replace
from statistics import geometric_mean

from forms import REGION, collapse_depth
from host import Host
from loops import after, nest_at
from measure import Build, Program
from peers import Field
from report import table

# In these, each region is the last statement of a function that otherwise only declares, and none has a reduction.
NAMES = ("blackscholes", "convlayer", "editdist", "grayscott", "lbm", "riemann", "softmax", "tridiag")
DATA_CLAUSES = {"to": "copyin", "from": "copyout", "tofrom": "copy", "alloc": "create"}
FUNCTION = re.compile(r"^static void (\w+)\(([^)]*)\)\s*\{", re.MULTILINE)
DEVICE_CODE = re.compile(r"#pragma omp declare target\n(.*?)#pragma omp end declare target\n", re.DOTALL)
BLOCKS = {1: (256,), 2: (32, 8), 3: (32, 8, 1)}
MANAGED_MEMORY = """
static void *allocate_managed(size_t count, size_t size)
{
    void *memory = NULL;
    expect("cudaMallocManaged's status", cudaMallocManaged(&memory, count * size), cudaSuccess, 0);
    cudaMemset(memory, 0, count * size);
    cudaDeviceSynchronize();
    return memory;
}
#ifdef __cplusplus
struct any_pointer {
    void *memory;
    template <class T> operator T *() const { return (T *)memory; }
};
#define allocate(count, size) any_pointer{allocate_managed(count, size)}
#else
#define allocate allocate_managed
#endif
#define free cudaFree
"""


def mark_device_functions(source: str, mark: str) -> str:
    return DEVICE_CODE.sub(lambda found: re.sub(r"^(?=static )", mark, found[1], flags=re.MULTILINE), source)


def openacc(source: str) -> str:
    source = REGION.sub(r"#pragma acc parallel loop\1", source)
    source = re.sub(r"map\((\w+) : ", lambda found: DATA_CLAUSES[found[1]] + "(", source)
    return mark_device_functions(source.replace("omp target data", "acc data"), "#pragma acc routine seq\n")


def cuda_region(source: str, region: re.Match[str]) -> str:
    """Turns the function around a region into a kernel with a thread for each iteration, and a launch of it."""
    function = list(FUNCTION.finditer(source, 0, region.start()))[-1]
    name, parameters, declarations = function[1], function[2], source[function.end() : region.start()]
    loops = nest_at(source, region.end())[: collapse_depth(region[1])]
    indices, grid = "", []
    for loop, axis, width in zip(reversed(loops), "xyz", BLOCKS[len(loops)], strict=False):
        ((index, first, limit),) = re.findall(r"int (\w+) = (.*); \1 < (.*); \1\+\+", source[loop.start : loop.body])
        indices += f"int {index} = {first} + blockIdx.{axis} * blockDim.{axis} + threadIdx.{axis};\n"
        indices += f"if ({index} >= {limit}) return;\n"
        grid.append(f"({limit} - ({first}) + {width - 1}) / {width}")
    arguments = ", ".join(re.findall(r"(\w+)\s*(?:,|$)", parameters))
    shape = f"dim3({', '.join(grid)}), dim3({', '.join(map(str, BLOCKS[len(loops)]))})"
    return (
        f"{source[: function.start()]}__global__ void {name}_kernel({parameters})\n"
        f"{{{declarations}{indices}{source[loops[-1].body : loops[-1].end]}\n}}\n\n"
        f"{function[0]}{declarations}{name}_kernel<<<{shape}>>>({arguments});\ncudaDeviceSynchronize();\n}}"
        f"{source[after(source, function.end() - 1, '}') :]}"
    )


def cuda(source: str) -> str:
    source = re.sub(r"#pragma omp target data.*\n", "", mark_device_functions(source, "__device__ "))
    while region := REGION.search(source):
        source = cuda_region(source, region)
    return source.replace('#include "timing.h"\n', '#include "timing.h"\n' + MANAGED_MEMORY)


def section(host: Host, programs: list[Program]) -> str:
    def rewritten(program: Program, file: str, text: str) -> Build:
        source = host.build / "bench" / file
        source.write_text(text)
        return host.build_ferry(replace(program, source=source), f"-I{program.source.parent}")

    def build(program: Program) -> tuple[Field, list[Build]]:
        text = program.source.read_text()
        return host.build_peers(program), [
            host.build_ferry(program),
            rewritten(program, f"{program.name}_openacc.c", openacc(text)),
            rewritten(program, f"{program.name}_cuda.cu", cuda(text)),
        ]

    speedups = {}
    for program, (peers, entries) in host.build_all(build, [each for each in programs if each.name in NAMES]).items():
        with host.attempt(program.name):
            speedups[program.name] = [result.speedup for result in host.race(program, peers, entries)]
    if not speedups:
        return ""
    rows = [[name, *(f"{speedup:.2f}×" for speedup in row)] for name, row in speedups.items()]
    means = [f"**{geometric_mean(column):.2f}×**" for column in zip(*speedups.values(), strict=True)]
    return table([["Speed-up", "OpenMP", "OpenACC", "CUDA"], *rows, ["**Geometric mean**", *means]])
