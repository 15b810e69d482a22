/* questions.c: asks each analysis directly about small pieces of C. In a piece, ask(value, expected...) marks a place.
 */
#include "analysis/alias.h"
#include "analysis/analysis.h"
#include "analysis/dependence.h"
#include "analysis/effects.h"
#include "analysis/launch.h"
#include "analysis/variance.h"
#include "c/diagnostic.h"
#include "c/lexer.h"
#include "c/parse.h"
#include "ir/tree.h"

#include <stdio.h>
#include <string.h>

static const char declarations[] =
    "int ask(); int outside(int); double sqrt(double); int global; const int table[2]; int grid[8][8];"
    "struct pair { int first, second; int *data; };"
    "int pure(int x) { return x * table[0]; } int reads(int *p) { return *p; } void writes(int *p) { *p = 1; }"
    "int counts(void) { return global++; } int calls(int *p) { writes(p); return 0; }"
    "int recurses(int x) { return x ? recurses(x - 1) : 0; }"
    "void piece(int i, int n, int m, unsigned u, unsigned v, unsigned long z, int *a, int *b, int *restrict r,"
    "           float *f, struct pair *s)";

static const struct options options;
static int failures;

struct piece_of_c {
    const char *text;
    struct unit *unit;
    struct function *function;
    struct stmt *body;
    expr_list asked; /* the arguments of ask */
};

static bool find_question(struct expr *expr, void *context)
{
    struct piece_of_c *piece = context;
    for (int i = 1; called_function(expr) && !strcmp(called_function(expr)->name, "ask") && i < expr->operands.count;
         i++)
        LIST_PUSH(piece->asked, expr->operands.items[i]);
    return true;
}

static struct piece_of_c parsed(const char *text)
{
    const char *source = arena_format("%s { %s }", declarations, text);
    struct piece_of_c piece = {.text = text};
    piece.unit = parse_unit(lex("piece.c", source, strlen(source)), &(struct parser_hooks){0});
    piece.function = unit_lookup(piece.unit, "piece")->function;
    piece.body = parse_function_body(piece.unit, piece.function);
    note_steady_parameters(piece.function, usage_of(piece.body));
    visit_stmt(piece.body, &(struct visitor){.expr = find_question, .context = &piece});
    return piece;
}

static void expect(bool holds, const struct piece_of_c *piece)
{
    if (!holds)
        printf("wrong answer for: %s\n", piece->text);
    failures += !holds;
}

static struct symbol *parameter(const struct piece_of_c *piece, const char *name)
{
    LIST_EACH(each, piece->function->parameters)
        if (!strcmp((*each)->name, name))
            return *each;
    return NULL;
}

/* Whether `p` is this argument of ask, or is unknown where there is no such argument. */
static bool is_as_asked(poly p, const struct piece_of_c *piece, int position)
{
    if (position >= piece->asked.count)
        return !p;
    return poly_equal(p, affine_form(NULL, piece->asked.items[position], &(no_wrap_list){0}));
}

static void check_form(const char *text, int assumptions)
{
    struct piece_of_c piece = parsed(text);
    no_wrap_list assumed = {0};
    poly form = affine_form(definitions_of(piece.body), piece.asked.items[0], &assumed);
    expect(is_as_asked(form, &piece, 1) && assumed.count == assumptions, &piece);
}

static void check_forms(void)
{
    check_form("ask((i + 1) * n - (m << 2), i * n + n - 4 * m);", 0);
    check_form("int row = i * n, at = row + 2; ask(at, i * n + 2);", 0);
    check_form("int at; at = i + 1; ask(at, i + 1);", 0);
    check_form("int at; for (int j = 0; j < n; j++) { if (!j) at = j; ask(at, at); }", 0);
    check_form("int at = i; i++; ask(at, at);", 0);
    check_form("int at; if (n) goto skip; at = i; skip: ask(at, at);", 0);
    check_form("for (unsigned j = 0; j < u; j++) ask(j + v, (long)j + v);", 1);
    check_form("for (unsigned j = 0; j < u; j++) ask(j + -1, (long)j - 1);", 1);
    check_form("for (unsigned j = 0; j < u; j++) ask(j + v - v, j);", 0);
    check_form("for (unsigned long j = 0; j < z; j++) ask(j - 1, (long)j - 1);", 0);
    check_form("for (long j = 0; j < n; j++) ask((short)j, j);", 1);
    check_form("ask(i++);", 0);
}

static void check_step(const char *text, int assumptions)
{
    struct piece_of_c piece = parsed(text);
    struct symbol *index = parameter(&piece, "i");
    struct expr *asked = piece.asked.items[0];
    const struct variance *variance = variance_of(piece.body, (symbol_list){&index, 1, 1});
    no_wrap_list assumed = {0};
    poly step = asked->kind == EXPR_ADDRESS
                    ? address_step(definitions_of(piece.body), variance, asked->operands.items[0], index, &assumed)
                    : value_step(definitions_of(piece.body), variance, asked, index, &assumed);
    expect(is_as_asked(step, &piece, 1) && assumed.count == assumptions, &piece);
}

static void check_steps(void)
{
    check_step("ask(i * n + a[m], n);", 0);
    check_step("ask(a[i]);", 0);
    check_step("ask(i * i);", 0);
    check_step("ask(i + u, 1);", 1);
    check_step("int k = 0; while (k < n) ask(&a[k++ * 0 + i]);", 0);
    check_step("for (int k = 0; k < n; k++) ask(&a[k * n + 2 * i], 8);", 0);
    check_step("int *row = a + i * n; ask(&row[m], 4 * n);", 0);
    check_step("ask(&s[i].second, sizeof *s);", 0);
    check_step("ask(&s[i].data[0]);", 0);
    check_step("ask(&grid[i][m / 2], 32);", 0);
}

static void check_variance(const char *text, bool varies)
{
    struct piece_of_c piece = parsed(text);
    struct symbol *index = parameter(&piece, "i");
    expect(varies_with(variance_of(piece.body, (symbol_list){&index, 1, 1}), piece.asked.items[0]) == varies, &piece);
}

static void check_variances(void)
{
    check_variance("int x = n + a[m]; ask(x);", false);
    check_variance("int x = 0, y = 0; for (int k = 0; k < n; k++) { y = x; x = i; } ask(y);", true);
    check_variance("int x = 0; if (i) x = 1; ask(x);", true);
    check_variance("int x = 0; i && (x = 1); ask(x);", true);
    check_variance("if (i) { int x = n; x++; ask(x); }", false);
    check_variance("for (int k = 0; k < i; k++) ask(k);", false);
    check_variance("int k; for (k = 0; k < i; k++) {} ask(k);", true);
    check_variance("int x = 0; for (;;) { x++; if (a[i]) break; } ask(x);", true);
    check_variance("int x = 0; for (;;) { x++; if (a[n]) break; } ask(x);", false);
    check_variance("int x = 0; for (int k = 0; k < n; k++) { if (i) continue; x++; } ask(x);", true);
    check_variance("int x = 0; switch (n) { case 0: if (i) break; x = 1; } ask(x);", true);
    check_variance("int x = 0; if (i) goto end; x = 1; end: ask(x);", true);
    check_variance("int x = 0; if (i) goto end; a[i] = 1; end: x = 1; ask(x);", false);
    check_variance("int x = 0; again: x++; if (a[x] < i) goto again; ask(x);", true);
    check_variance("int t[2] = {0}; t[i] = 1; ask(t[0]);", true);
    check_variance("int x = 0, *p = &x; *p = i; ask(x);", true);
    check_variance("ask(outside(n));", true);
}

/* The first access is the one in question. */
static void check_footprint(const char *text, bool is_tight, int assumptions)
{
    struct piece_of_c piece = parsed(text);
    const struct access *access = accesses_of(piece.body).items;
    while (access->base && named_variable(access->base) != parameter(&piece, "a"))
        access++;
    struct footprint footprint = footprint_of(access, access->subscripts.items[0], NULL, 0);
    expect(is_as_asked(footprint.low, &piece, 0) && is_as_asked(footprint.high, &piece, 1) &&
               footprint.is_tight == is_tight && footprint.assumptions.count == assumptions,
           &piece);
}

#define OVER_J "for (int j = 0; j < n; j++) "

static void check_footprints(void)
{
    check_footprint(OVER_J "a[2 * j + 1] = 0; ask(1, 2 * n - 1);", true, 0);
    check_footprint(OVER_J "for (int k = 0; k < m; k++) a[j * m + k] = 0; ask(0, n * m - 1);", true, 1);
    check_footprint(OVER_J "if (j > 0) a[j - 1] = 0; ask(0, n - 2);", true, 0);
    check_footprint(OVER_J "{ if (j == n - 1) continue; a[j + 1] = 0; } ask(1, n - 1);", true, 0);
    check_footprint(OVER_J "for (int k = 0; k < j; k++) a[j + k - 1] = 0; ask(0, 2 * n - 4);", true, 0);
    check_footprint(OVER_J "if (b[j]) a[j - 1] = 0; ask(-1, n - 2);", false, 0);
    check_footprint(OVER_J "{ a[j] = 0; if (b[j]) break; } ask(0, n - 1);", false, 0);
    check_footprint(OVER_J "{ if (b[j]) goto in; if (j > 0) { in: a[j] = 0; } } ask(0, n - 1);", false, 0);
    check_footprint("for (unsigned j = 0; j < u; j++) a[j + v] = 0; ask(v, (long)u + v - 1);", true, 1);
    check_footprint(OVER_J "a[b[j]] = 0;", false, 0);
}

enum { FORWARD = DEPENDENCE_FORWARD, BACKWARD = DEPENDENCE_BACKWARD, ANY = FORWARD | BACKWARD };

/* The last statement is the loop. */
static void check_dependence(const char *text, unsigned directions, long distance, bool has_guard)
{
    struct piece_of_c piece = parsed(text);
    struct stmt *loop = piece.body->children.items[piece.body->children.count - 1];
    struct dependence found = loop_dependence(loop, loop, &options);
    expect(found.directions == directions && found.distance == distance && !found.guard == !has_guard, &piece);
}

static void check_dependences(void)
{
    check_dependence(OVER_J "a[j] += a[j] * f[0];", 0, 0, false);
    check_dependence(OVER_J "a[j] = a[j - 3];", BACKWARD, 3, false);
    check_dependence(OVER_J "a[j] = a[j + 2];", FORWARD, 2, false);
    check_dependence("for (int j = n; j > 0; j -= 2) a[j] = a[j + 4];", BACKWARD, 2, false);
    check_dependence(OVER_J "a[2 * j] = a[2 * j + 1];", 0, 0, false);
    check_dependence(OVER_J "a[j] = a[j + n];", 0, 0, false);
    check_dependence(OVER_J "a[j] = a[0];", ANY, 1, false);
    check_dependence(OVER_J "grid[m][j] = grid[m + 1][0];", 0, 0, false);
    check_dependence(OVER_J "s[j].first = s[0].second;", 0, 0, false);
    check_dependence(OVER_J "for (int k = 0; k < m; k++) a[j * m + k] = 1;", 0, 0, false);
    check_dependence(OVER_J "for (int k = 0; k < m; k++) a[j * i + k] = 1;", 0, 0, true);
    check_dependence(OVER_J "for (int k = 0; k < 8; k++) a[j * 8 + k] = 1;", 0, 0, false);
    check_dependence(OVER_J "for (int k = 0; k < 9; k++) a[j * 8 + k] = 1;", ANY, 1, false);
    check_dependence(OVER_J "for (int k = 0; k < m; k++) a[j * m + k] = a[(j - 1) * m + k];", BACKWARD, 1, false);
    check_dependence(OVER_J "for (int k = 0; k < m; k++) a[k * n + j] = 1;", 0, 0, false);
    check_dependence(OVER_J "for (int k = j; k < j + 2; k++) a[2 * j - k] = 1;", ANY, 1, false);
    check_dependence(OVER_J "for (int k = j; k < j + 2; k++) a[j + k] = 1;", 0, 0, false);
    check_dependence(OVER_J "for (int k = j; k < n; k++) a[j * n + k] = 1;", 0, 0, false);
    check_dependence(OVER_J "a[(unsigned char)j] = 1;", 0, 0, true);
    check_dependence(OVER_J "a[j] = b[j];", 0, 0, true);
    check_dependence(OVER_J "a[j] = r[j];", 0, 0, false);
    check_dependence("a = r; " OVER_J "a[j] = r[j];", 0, 0, true);
    check_dependence(OVER_J "{ static int t[1]; f[j] = t[0]++; }", ANY, 1, false);
    check_dependence(OVER_J "for (int k = 0; k <= 8; k++) grid[j][k]++;", ANY, 1, false);
    check_dependence(OVER_J "{ int *p = &m; *p = j; }", ANY, 1, false);
    check_dependence(OVER_J "{ int *p = &grid[0][0]; grid[1][j + 1] = p[8 + j]; }", BACKWARD, 1, false);
}

static void check_pair(const char *text, unsigned directions, long distance)
{
    struct piece_of_c piece = parsed(text);
    access_list accesses = accesses_of(piece.body);
    struct dependence found =
        dependence_between(&accesses.items[0], &accesses.items[1], accesses.items[0].spans->index, &options);
    expect(found.directions == directions && found.distance == distance, &piece);
}

static struct stmt *body_of(struct module *module, struct function *function)
{
    return parse_function_body(module->unit, function);
}

static void check_effects(const char *text, unsigned kinds)
{
    struct piece_of_c piece = parsed(text);
    struct module module = {.unit = piece.unit, .options = &options, .lower_function = body_of};
    LIST_PUSH(module.regions, NEW(struct action, .region = NEW(struct region, .body = piece.body)));
    find_routines(&module);
    expect(effects_of_calls(piece.body).kinds == kinds, &piece);
}

static void check_known(const char *text, bool is_known)
{
    struct piece_of_c piece = parsed(text);
    capture_list captures = {0};
    LIST_EACH(each, piece.function->parameters)
        LIST_PUSH(
            captures,
            (struct capture){.symbol = *each,
                             .kind = (*each)->type->kind == TYPE_POINTER ? CAPTURE_POINTER : CAPTURE_VALUE,
                             .rule = *each == parameter(&piece, "b") ? FERRY_ADDRESS_DEVICE : FERRY_ADDRESS_POINTER});
    expect(known_at_launch(launch_of(captures, piece.body), piece.asked.items[0]) == is_known, &piece);
}

int main(void)
{
    check_forms();
    check_steps();
    check_variances();
    check_footprints();
    check_dependences();
    check_pair(OVER_J "m = a[j] + a[j - 4];", FORWARD, 4);
    check_pair(OVER_J "m = a[j] + f[j];", 0, 0);

    check_effects("pure(n) + sqrt(n);", 0);
    check_effects("reads(a);", EFFECT_READS);
    check_effects("calls(a);", EFFECT_READS | EFFECT_WRITES);
    check_effects("counts();", EFFECT_READS | EFFECT_WRITES | EFFECT_UNSEEN);
    check_effects("outside(n);", EFFECT_READS | EFFECT_WRITES | EFFECT_UNSEEN);
    check_effects("recurses(n);", EFFECT_RECURSES);

    check_known("ask(n * s->first + a[m]);", true);
    check_known("s->second = 1; ask(s->first);", true);
    check_known("s->first = 1; ask(s->first);", false);
    check_known("n++; ask(n);", false);
    check_known("int x = 1; ask(x);", false);
    check_known("ask(b[0]);", false);
    check_known("ask(global);", false);
    return failures || error_count();
}
