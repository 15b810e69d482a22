"""Random programs that move data: neighbouring arrays with and without clauses, bare pointers, and several sections.

All arrays are cut from one pool that lies between unreadable pages, and touches one of them. Each case runs twice on
fresh values at the same addresses, so that a mapping that is left over shows.
"""

import random

PRELUDE = """#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

struct holder { int n, *p; };
struct flexible { int n, data[]; };
static int *pool_begin, *pool_end;

static int *fresh(int count, int at_end, int turn)
{
    for (int *p = pool_begin; p < pool_end; p++)
        *p = (int)((p - pool_begin) * 7 + turn * 13) % 101;
    return at_end ? pool_end - count : pool_begin;
}

static void show(const char *name)
{
    unsigned long sum = 0;
    for (int *p = pool_begin; p < pool_end; p++)
        sum = sum * 31 + (unsigned)*p;
    printf("%s %lx\\n", name, sum);
}

static void make_pool(void)
{
    long page = getpagesize(), bytes = (16384 + page - 1) / page * page;
    char *pages = mmap(0, bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + page, bytes, PROT_READ | PROT_WRITE);
    pool_begin = (int *)(pages + page);
    pool_end = (int *)(pages + page + bytes);
}
"""
CASES = 24


class Case:
    """One function: directives before a loop, clauses on it, and directives after it."""

    def __init__(self, rng: random.Random, openacc: bool) -> None:
        self.rng, self.openacc = rng, openacc
        self.setup: list[str] = []
        self.entries: list[str] = []
        self.regions: list[str] = []
        self.clauses: list[str] = []
        self.exits: list[str] = []

    def clause(self, items: str, is_written: bool) -> str:
        if self.openacc:
            return f"{'copy' if is_written else 'copyin'}({items})"
        return f"map({'tofrom' if is_written else 'to'}: {items})"

    def enter(self, items: str, bare: str | None, is_written: bool) -> None:
        """Data that is entered leaves by its sections, or in OpenACC by its bare pointer."""
        if not self.openacc:
            self.entries.append(f"omp target enter data map(to: {items})")
            self.exits.append(f"omp target exit data map({'from' if is_written else 'release'}: {items})")
            return
        name = bare if bare and self.rng.random() < 0.7 else items
        if self.rng.random() < 0.3:
            self.entries += [f"acc enter data create({items})", f"acc update device({name})"]
        else:
            self.entries.append(f"acc enter data copyin({items})")
        if is_written and self.rng.random() < 0.5:
            self.exits.append(f"acc exit data copyout({name})")
        else:
            self.exits += [f"acc update self({name})"] * is_written + [f"acc exit data delete({name})"]

    def hold(self, items: str, is_written: bool, how: str, bare: str | None = None) -> None:
        if how == "loop":
            self.clauses.append(self.clause(items, is_written))
        elif how == "region":
            self.regions.append(f"{'acc' if self.openacc else 'omp target'} data {self.clause(items, is_written)}")
        elif how == "enter":
            self.enter(items, bare, is_written)

    def neighbours(self) -> tuple[str, str]:
        """Each array is reached from its start or from its end, which is the next one's start."""
        count = self.rng.randint(2, 5)
        target = self.rng.randrange(count)
        places = []
        for k in self.rng.sample(range(count), count):
            self.setup.append(f"int *a{k} = pool + {k} * n, *end{k} = a{k} + n;")
            how = self.rng.choice(["none", "none", "loop", "region", "enter"])
            self.hold(f"a{k}[0:n]", k == target, how, f"a{k}")
            forms = [f"a{k}[i]", f"a{k}[n - 1 - i]", f"end{k}[-1 - i]", f"end{k}[i - n]"]
            if k != target:
                forms += [f"(i > 0 ? a{k}[i - 1] : 0)", f"(i + 1 < n ? a{k}[i + 1] : 0)"]
            places.insert(0 if k == target else len(places), self.rng.choice(forms))
        return f"{count} * n", f"{places[0]} += {' + 2 * '.join(places[1:])};"

    def sections(self) -> tuple[str, str]:
        rows = self.rng.sample(range(8), self.rng.randint(2, 3))
        items = [f"u[{row} * n:n]" for row in rows]
        self.setup.append("int *u = pool;")
        how = self.rng.choice(["loop", "region", "enter", "apart"])
        if how == "apart":
            for item in items:
                self.hold(item, True, self.rng.choice(["region", "enter"]))
        else:
            self.hold(", ".join(items), True, how, "u")
        return "8 * n", f"u[{rows[0]} * n + i] += {' + '.join(f'u[{row} * n + i]' for row in rows[1:])};"

    def members(self) -> tuple[str, str]:
        self.setup.append("struct holder s = {n, pool + n}; int *before = pool;")
        self.hold("before[0:n]", False, self.rng.choice(["none", "region", "enter"]), "before")
        if not self.openacc:
            self.hold("s, s.p[0:n]", True, self.rng.choice(["loop", "region"]))
        elif self.rng.random() < 0.5:
            self.enter("s", None, False)
            self.enter("s.p[0:n]", "s.p", True)
            self.exits.insert(len(self.exits), self.exits.pop(self.exits.index("acc exit data delete(s)")))
        else:
            self.enter("s.p[0:n]", "s.p", True)
            self.enter("s.n", None, False)
            self.clauses.append("present(s.n, s.p)")
        return "2 * n", "s.p[i] += before[i] + s.n;"

    def flexible(self) -> tuple[str, str]:
        self.setup.append("struct flexible *v = (struct flexible *)pool;")
        parts = self.rng.sample(["v[0:1]", "v->data[0:n]"], 2)
        how = self.rng.choice(["loop", "region", "enter", "apart"])
        for items in parts if how == "apart" else [", ".join(parts)]:
            self.hold(items, True, "enter" if how == "apart" else how)
        return "n + 1", "v->data[i] += v->n + i;"

    def text(self, name: str) -> str:
        kind = self.rng.choice([self.neighbours] * 3 + [self.sections] * 2 + [self.members, self.flexible])
        count, body = kind()
        loop = "omp target teams distribute parallel for"
        if self.openacc:
            loop = self.rng.choice(["acc parallel loop", "acc kernels loop independent"])
        if "kernels" not in loop and self.rng.random() < 0.3:
            self.regions.append(f"ferry spread nohost chunk({self.rng.choice([7, 50])})")
        lines = [
            f"int *pool = fresh({count}, {self.rng.randint(0, 1)}, turn);",
            *self.setup,
            *(f"#pragma {line}" for line in [*self.entries, *self.regions, " ".join([loop, *self.clauses])]),
            "for (int i = 0; i < n; i++)",
            f"    {body}",
            *(f"#pragma {line}" for line in self.exits),
            f'show("{name}");',
        ]
        return f"static void {name}(int n, int turn)\n{{\n" + "".join(f"    {line}\n" for line in lines) + "}\n"


def generate_mappings(seed: int) -> str:
    """Odd seeds are OpenACC, and even ones OpenMP."""
    rng = random.Random(seed)
    cases = [Case(rng, seed % 2 == 1).text(f"case{k}") for k in range(CASES)]
    calls = [f"        case{k}({rng.choice([1, 2, 16, 64, 333])}, turn);\n" for k in range(CASES)]
    main = "int main(void)\n{\n    make_pool();\n    for (int turn = 0; turn < 2; turn++) {\n"
    return "\n".join([PRELUDE, *cases, main + "".join(calls) + "    }\n}\n"])
