/* growth.c: the time of the normalising passes grows in step with a region, and with a tree or a chain of calls. */
#include "analysis/analysis.h"
#include "c/lexer.h"
#include "directives/directives.h"
#include "normalise/normalise.h"
#include "support/text.h"

#include <stdio.h>
#include <time.h>

/* Quadratic growth would give 100. The rest of the allowance is for caches, and for a busy machine. */
enum { SMALL = 50, FACTOR = 10, MOST_RATIO = 40, TRIES = 3 };

static void start_region(struct text *out)
{
    text_add(out, "void f(int n, float *a, float *b) {\n#pragma acc parallel loop present(a, b)\n"
                  "for (int i = 0; i < n; i++) { int j;\n");
}

static void write_region(struct text *out, int count)
{
    text_add(out, "typedef struct { float x, y; } vec;\n"
                  "static int at(int i, int j) { return i * 9 + j; }\n"
                  "static float clamp(float x, int n) { if (x < 0) return 0; if (x > n) return n; return x; }\n");
    start_region(out);
    for (int k = 0; k < count; k++) {
        text_format(out, "int k%d = at(i, %d); vec d%d = {a[k%d], 1}; float *p%d = b + k%d;\n", k, k, k, k, k, k);
        text_format(out, "j = 0; while (j < n) { *p%d++ += clamp(d%d.x, j); j++; }\n", k, k);
        text_format(out, "if (d%d.y > a[%d]) goto past%d; b[%d]++; past%d:;\n", k, k, k, k, k);
    }
    text_add(out, "}}\n");
}

static void write_calls(struct text *out, int count, int width)
{
    for (int k = count - 1; k >= 0; k--) {
        text_format(out, "static void g%d(float *a, int k) { if (k > %d) return; a[k] += 1; ", k, k);
        for (int callee = width * k + 1; callee <= width * k + width && callee < count; callee++)
            text_format(out, "g%d(a + 1, k + 1); ", callee);
        text_add(out, "}\n");
    }
    start_region(out);
    text_add(out, "g0(a + i, i); }}\n");
}

static void write_tree(struct text *out, int count)
{
    write_calls(out, count, 2);
}

static void write_chain(struct text *out, int count)
{
    write_calls(out, count, 1);
}

static __attribute__((noinline)) void normalise(struct module *module)
{
    void (*const passes[])(struct body *) = {
        structure_jumps, substitute_forward,   canonise_loops, replace_aggregates, substitute_induction_variables,
        unflatten_loops, hoist_invariant_loads};
    inline_routines(module);
    for (int i = 0; i < COUNT_OF(passes); i++)
        for_each_body(module, passes[i]);
}

static double seconds_for(void (*write)(struct text *out, int count), int count)
{
    double best = 0;
    for (int try = 0; try < TRIES; try++) {
        struct text text = {0};
        write(&text, count);
        struct module *module = read_module(lex("large.c", text_string(&text), text.length),
                                            NEW(struct options, .openacc = true, .optimization = 2));
        find_routines(module);
        clock_t start = clock();
        normalise(module);
        double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
        best = try && best < seconds ? best : seconds;
    }
    return best;
}

static bool is_linear(const char *name, void (*write)(struct text *out, int count))
{
    double small = seconds_for(write, SMALL), large = seconds_for(write, FACTOR * SMALL);
    printf("%s: %.4f s, then %.4f s\n", name, small, large);
    return large < MOST_RATIO * small;
}

int main(void)
{
    int linear = is_linear("region", write_region) + is_linear("tree", write_tree) + is_linear("chain", write_chain);
    return linear != 3;
}
