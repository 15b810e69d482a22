"""Writes a CUDA program of random kernels that have no race, and that prints a digest of each one's results.

They cut across barriers, warps and ranges of threads; give operators operands that C leaves undefined; pun types; and
have threads wait for each other.
"""

import random

KERNELS = 8
VARIABLES = ("a", "b", "c", "d")
OWN_CELL = "tile[threadIdx.z][threadIdx.y][threadIdx.x + 1]"
SHAPES = ("dim3(32)", "dim3(64)", "dim3(16, 4)", "dim3(8, 4, 3)", "dim3(96)", "dim3(32, 3)")

MAIN = """
int main()
{
    static unsigned values[2 * CELLS];
    unsigned *in, *out;
    cudaMalloc(&in, sizeof values);
    cudaMalloc(&out, sizeof values / 2);
    for (int k = 0; k < KERNELS; k++) {
        for (unsigned i = 0; i < 2 * CELLS; i++)
            values[i] = i * 2654435761U >> 20;
        unsigned *results = k % 5 ? out : in + CELLS;
        cudaMemcpy(in, values, sizeof values, cudaMemcpyHostToDevice);
        cudaMemcpy(results, values + CELLS, sizeof values / 2, cudaMemcpyHostToDevice);
        launch(k, in, results, 5 + k);
        if (cudaMemcpy(values, results, sizeof values / 2, cudaMemcpyDeviceToHost) != cudaSuccess)
            return 1;
        unsigned digest = 0;
        for (int i = 0; i < 2 * CELLS; i++)
            digest = digest * 31 + values[i];
        printf("kernel%d: %08x\\n", k, digest);
    }
}
"""

PRELUDE = """
__device__ unsigned pick(unsigned x, unsigned y)
{
    for (int i = 0; i < 3; i++)
        if ((x >> i & 3) == 0)
            return y + i;
    if (x & 8)
        return x;
    return x ^ y;
}

__device__ int mutex, guarded[3 * KERNELS];

/* A real number that is often outside the range of every integer. */
__device__ float wild(unsigned x)
{
    return (float)((int)(x % 7) - 3) * (x & 8 ? 1e9F : x & 16 ? 1e19F : 77.5F);
}

/* A quotient by 0 has no particular value, but must not trap. */
__device__ unsigned divided(int x, int y)
{
    volatile int quotient = x / y;
    return y ? quotient : 1;
}

__device__ unsigned punned(unsigned x, unsigned y)
{
    __align__(16) float reals[4] = {(float)(x & 255), 1, 2, 3};
    int4 words = *(int4 *)reals;
    words.y = words.x;
    *(int4 *)reals = words;
    return (unsigned)reals[y & 1] + words.x;
}

__device__ void add_under_lock(int *sum, unsigned x)
{
    while (atomicCAS(&mutex, 0, 1))
        ;
    __threadfence();
    int seen = *(volatile int *)sum;
    *(volatile int *)sum = seen + (x & 255);
    __threadfence();
    atomicExch(&mutex, 0);
}
"""


class Kernel:
    """`together` says that the whole block runs a statement; `agreed` are the values on which it then agrees."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.number = seed % KERNELS
        self.waits = self.number % 4 == 3  # the others keep to the faster schedule
        self.names = 0

    def fresh(self) -> str:
        self.names += 1
        return f"v{self.names}"

    def agreed(self, agreed: list[str]) -> str:
        return self.random.choice([*agreed, *agreed, "n", "(int)blockIdx.x", str(self.random.randrange(12))])

    def index(self, agreed: list[str]) -> str:
        start = self.random.choice(["threadIdx.x", "(int)threadIdx.x", "own", "threadIdx.y", "(long)threadIdx.x"])
        if self.random.randrange(5) == 0:
            whole = self.random.choice(["threadIdx.x", "threadIdx.x", "own", "(blockIdx.x * blockDim.x + threadIdx.x)"])
            start = f"({whole} {self.random.choice(['/ 8', '% 8', '>> 4', '& 15', '% 24', '/ 32'])})"
        return f"({start} {self.random.choice('+-')} {self.agreed(agreed)})"

    def value(self, agreed: list[str], depth: int = 2) -> str:
        pick = self.random.randrange(11 if depth else 4)
        if pick < 4:
            leaves = [self.random.choice(VARIABLES), self.agreed(agreed), self.index(agreed), "in[own + n]"]
            return f"(unsigned){leaves[pick]}"
        left, right = self.value(agreed, depth - 1), self.value(agreed, depth - 1)
        if pick == 4:
            return f"{self.random.choice(['pick', 'min'])}({left}, {right})"
        if pick == 5:
            return f"({self.test(agreed)} ? {left} : {right})"
        if pick > 8:
            return self.undefined_in_c(left, right)
        return f"({left} {self.random.choice('+*^-')} {right})"

    def undefined_in_c(self, left: str, right: str) -> str:
        integer = self.random.choice(["int", "unsigned", "long long", "unsigned long long"])
        return self.random.choice(
            [
                f"(unsigned)(({integer})wild({left} + in[own]) / 3)",
                f"(unsigned)(({integer}){left} {self.random.choice(['<<', '>>'])} ({right} + in[own]) % 80)",
                f"divided({left} & 0xffff, ({right} + in[own]) % 3)",
                f"punned({left}, {right})",
            ]
        )

    def test(self, agreed: list[str]) -> str:
        pick, relation = self.random.randrange(9), self.random.choice(["<", "<=", ">", ">=", "==", "!="])
        if pick < 3:
            sides = [self.index(agreed), self.agreed(agreed)]
            self.random.shuffle(sides)
            return f"({sides[0]} {relation} {sides[1]})"
        if pick == 3:
            return f"({self.agreed(agreed)} {relation} {self.agreed(agreed)})"
        if pick == 4:
            return f"!{self.test(agreed)}"
        if pick == 5:
            return f"({self.test(agreed)} {self.random.choice(['&&', '||'])} {self.test(agreed)})"
        if pick == 6:
            return self.multiple(agreed)
        return f"({self.random.choice(VARIABLES)} % 3 == 0)"

    def multiple(self, agreed: list[str]) -> str:
        start = self.random.choice(["threadIdx.x", "(int)threadIdx.x", "(threadIdx.x + 1)", "((int)threadIdx.x + 7)"])
        value = self.agreed(agreed)
        rest = self.random.choice([f"{start} % ({value} + 1)", f"{start} & {value}", f"{start} & ((2 << n % 5) - 1)"])
        return self.random.choice([f"(({rest}) == 0)", f"!({rest})"])

    def exchange(self, agreed: list[str]) -> str:
        target, value = self.random.choice(VARIABLES), self.value(agreed)
        if self.waits and self.random.randrange(2):
            return self.wait(target, value)
        return self.random.choice(
            [
                f"room[own] = {value}; __syncthreads(); {target} += room[(own + 5) % threads]; __syncthreads();",
                self.in_warp(agreed),
                self.in_warp(agreed),
                self.tree(agreed),
                f"{target} += __syncthreads_count({self.test(agreed)});",
            ]
        )

    def in_warp(self, agreed: list[str]) -> str:
        """A shuffle or a vote of a whole warp."""
        target, value = self.random.choice(VARIABLES), self.value(agreed, 1)
        if self.random.randrange(4) == 0:
            return f"{target} += __{self.random.choice(['ballot', 'any', 'all'])}_sync(~0U, {self.test(agreed)});"
        kind = self.random.choice(["xor_", "up_", "down_", ""])
        typed = self.random.choice([value, value, f"(float)({value} & 255)", f"(long long){value} * 3"])
        amount = self.random.choice([str(self.random.randrange(32)), "1", "4", "n", "own % 5"])
        return f"{target} ^= (unsigned)__shfl_{kind}sync(~0U, {typed}, {amount}, {self.random.choice([8, 32, 32])});"

    def tree(self, agreed: list[str]) -> str:
        """A reduction, of which only some threads' results are read."""
        total, gap, target = self.fresh(), self.fresh(), self.random.choice(VARIABLES)
        steps = self.random.choice([f"{gap} = 16; {gap} > 0; {gap} /= 2", f"{gap} = 1; {gap} < 32; {gap} <<= 1"])
        other = self.random.choice(["down", "down", "xor", "up", None])
        step = f"{total} += __shfl_{other}_sync(~0U, {total} * 3, {gap});"
        if not other:
            step = f"room[own] = {total}; __syncthreads(); if (own < {gap}) {total} += room[(own + {gap}) % 32]; "
            step += "__syncthreads();"
        chosen = self.random.choice(["threadIdx.x % 32 == 0", "threadIdx.x == 35", "!(own & 31)", "own % 32 == 31"])
        rest = self.random.choice(["", "", f"else {target} ^= {total} & n;"])
        return (
            f"{{ unsigned {total} = {self.value(agreed, 1)}; for (int {steps}) {{ {step} }} "
            f"if ({chosen}) {target} += in[{total} % 64] + {total}; {rest} }}"
        )

    def wait(self, target: str, value: str) -> str:
        """Each thread takes a lock, or waits for a value from a later thread."""
        total = f"guarded[3 * {self.number} + blockIdx.x]"
        if self.random.randrange(2):
            return f"add_under_lock(&{total}, {value}); __syncthreads(); {target} += {total}; __syncthreads();"
        return (
            f"flags[own] = 0; __syncthreads(); if (own + 20 < threads) {{ while (!flags[own + 20]); "
            f"{target} += flags[own + 20]; }} flags[own] = {value} | 1; __syncthreads();"
        )

    def pun(self) -> str:
        """Floats move as int4 around a barrier. Then one element is reached as both a float and an integer."""
        return (
            "{ __align__(16) float reals[4]; __shared__ int4 staged[96]; *(int4 *)reals = ((const int4 *)in)[own]; "
            f"__syncthreads(); for (int j = 0; j < 4; j++) reals[j] += {self.random.randint(1, 9)}; "
            "staged[own] = *(int4 *)reals; __syncthreads(); c += staged[own ^ 1].y; "
            "int place = blockIdx.x * threads + own; ((float *)out)[place] = 3; "
            "out[place + (in[own] >> 30)] = 0x40000000 + (in[own] << 12); d += ((float *)out)[place] * 999; }"
        )

    def in_some_warps(self, agreed: list[str]) -> str:
        """Whole warps shuffle in a loop. The test picks them where rows are whole warps."""
        rows = self.random.choice(["threadIdx.x < 32", "threadIdx.x / 32 == n % 3", "threadIdx.x >= 32 * blockIdx.x"])
        name, target = self.fresh(), self.random.choice(VARIABLES)
        step = f"{target} += __shfl_down_sync(~0U, {self.value(agreed)}, {name}); {self.in_warp(agreed)}"
        loop = f"for (int {name} = 4; {name}; {name} /= 2) {{ {step} }}"
        return f"if (blockDim.x % 32 == 0) {{ if ({rows}) {{ {loop} }} else {{ {self.block(agreed, False, 0)} }} }}"

    def loop(self, agreed: list[str], together: bool, depth: int) -> str:
        name, pick = self.fresh(), self.random.randrange(5)
        if pick == 0:
            start = self.random.choice(["int", "unsigned", "size_t"])
            body = f"{self.random.choice(VARIABLES)} += in[{name}] * {self.value(agreed)};"
            if self.random.randrange(2):
                body += f"atomicAdd(&out[CELLS - 1 - {self.random.choice(['0', f'in[{name}] % 8'])}], a);"
            step = self.random.choice([f"{name} += blockDim.x", f"{name} = {name} + blockDim.x"])
            return f"for ({start} {name} = threadIdx.x; {name} < 9 * n; {step}) {{ {body} }}"
        bound = [f"(int)({self.random.choice(VARIABLES)} % 4)", "3", "n % 4", "n % 3 + 1"][pick - 1]
        together &= pick > 1
        inner = [*agreed, name] if pick > 1 else agreed
        body = self.block(inner, together, depth - 1)
        if self.random.randrange(2):
            test = f"({name} == {self.agreed(agreed)})" if together else self.test(inner)
            body = f"{self.block(inner, together, 0)} if ({test}) {self.random.choice(['break', 'continue'])}; {body}"
        if self.random.randrange(2):
            return f"for (int {name} = 0; {name} < {bound}; {name}++) {{ {body} }}"
        return f"int {name}; for ({name} = 0; {name} < {bound}; {name}++) {{ {body} }} a += {name};"

    def statement(self, agreed: list[str], together: bool, depth: int) -> str:
        pick = self.random.randrange(10 if depth > 0 else 5)
        if pick == 0 and together:
            return self.exchange(agreed)
        if pick == 3 and together and self.random.randrange(2):
            return self.in_some_warps(agreed)
        if pick == 1:
            name = self.fresh()
            agreed.append(name)
            return f"int {name} = {self.agreed(agreed[:-1])} + 1;"
        if pick == 2 and agreed and together:
            back = self.agreed(agreed)
            behind = f"if (a & 1 && threadIdx.x >= {back}) c += in[threadIdx.x - {back}];"
            return f"b += in[{self.agreed(agreed)} + threadIdx.x]; {behind}"
        if pick == 4 and self.random.randrange(2):
            return f"if ({self.test(agreed)}) {OWN_CELL} {self.random.choice(['=', '+='])} {self.value(agreed, 1)};"
        if pick < 5:
            return f"{self.random.choice(VARIABLES)} {self.random.choice(['=', '+=', '^='])} {self.value(agreed)};"
        if pick < 7:
            return self.loop(agreed, together, depth)
        together &= pick == 7
        test = f"({self.agreed(agreed)} < {self.agreed(agreed)})" if together else self.test(agreed)
        otherwise = f" else {{ {self.block(agreed, together, depth - 1)} }}" if self.random.randrange(2) else ""
        return f"if ({test}) {{ {self.block(agreed, together, depth - 1)} }}{otherwise}"

    def block(self, agreed: list[str], together: bool, depth: int) -> str:
        scope = list(agreed)
        return "\n".join(self.statement(scope, together, depth) for _ in range(self.random.randint(1, 3)))

    def text(self, name: str) -> str:
        save = f"out[blockIdx.x * threads + own] = a + 3 * b + 5 * c + 7 * d + 9 * {OWN_CELL};"
        return f"""
__global__ void {name}(const unsigned *in, unsigned *out, int n)
{{
__shared__ unsigned room[96], tile[3][4][97];
__shared__ volatile unsigned flags[96];
int threads = blockDim.x * blockDim.y * blockDim.z;
int own = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
unsigned a = in[own], b = n, c = 1, d;
d = room[own] = threadIdx.x;
{OWN_CELL} = own;
__syncthreads();
if (a & 2) {OWN_CELL} += b;
{{ {self.block([], True, 3)} }}
{self.wait("b", "a") if self.waits else self.pun() if self.number % 4 == 1 else self.tree([])}
{{ {self.block([], True, 2)} }}
{save}
if ({self.test([])}) return;
{self.random.choice(["", "__syncthreads();", "b += __shfl_xor_sync(__activemask(), a, 0);"])}
{self.block([], False, 2)}
{save}
}}"""


def launch(number: int, shape: str) -> str:
    """Every other kernel gets its shape as a constant, for which a CPU has a version of its own."""
    block = shape if number % 2 else f"pass({shape})"
    return f"if (k == {number}) kernel{number}<<<3, {block}>>>(in, out, n);"


def generate(seed: int) -> str:
    shapes = random.Random(seed).choices(SHAPES, k=KERNELS)
    return "\n".join(
        [
            f"enum {{ CELLS = 512, KERNELS = {KERNELS} }};{PRELUDE}",
            *(Kernel(seed * KERNELS + number).text(f"kernel{number}") for number in range(KERNELS)),
            "dim3 pass(dim3 shape) { return shape; }",
            "void launch(int k, const unsigned *in, unsigned *out, int n) {",
            *(launch(number, shape) for number, shape in enumerate(shapes)),
            f"}}{MAIN}",
        ]
    )
