/* nest.c: a kernel whose threads never meet is a parallel loop nest over its grid, and gets the schedule of any other.
 * A guard around its body becomes the bounds of the loops.
 *
 *     i = block_x * extent + x; if (i >= n) return; y[i] += a * x[i];
 * becomes
 *     loop gang vector (i = 0; < min(blocks * extent, n)) y[i] += a * x[i];
 *
 * A launch that breaks what this assumes runs block by block. */
#include "analysis/effects.h"
#include "cpu/block/block.h"
#include "ir/loop.h"
#include "normalise/body.h"
#include "normalise/normalise.h"
#include "transform/transform.h"

struct nester {
    const struct grid *grid;
    struct thread_code *code;
    dimension_list nest;
};

/* ---- Guards ---- */

static bool is_steady_value(const struct nester *n, struct expr *value)
{
    return is_known_on_entry(n->grid, n->code, value) && is_harmless(new_expression(value));
}

/* What `value` adds to the index, if that is the same everywhere and nothing can wrap; else null. */
static struct expr *offset_from(const struct nester *n, struct expr *value, struct symbol *index)
{
    no_wrap_list assumed = {0};
    poly form = affine_form(NULL, value, &assumed), own = poly_atom(use(index)), offset = poly_subtract(form, own);
    if (type_size(value->type) == sizeof(long))
        LIST_PUSH(assumed, (struct no_wrap){form, value->type});
    long gap = 0;
    LIST_EACH(assumption, assumed)
        if (type_size(assumption->type) < (long)sizeof(int) || !poly_gap(assumption->value, own, &gap) || gap < 0 ||
            gap > INDEX_MARGIN)
            return NULL;
    return offset && is_steady_value(n, poly_expr(offset, value->first)) ? poly_expr(offset, value->first) : NULL;
}

/* value `op` limit */
static bool bound_by_comparison(const struct nester *n, enum operator op, struct expr *value, struct expr *limit)
{
    if (op == OP_NOT_EQUAL || !type_is_integer(value->type) || type_size(value->type) > (long)sizeof(long) ||
        !is_steady_value(n, limit))
        return false;
    LIST_EACH(dimension, n->nest) {
        struct expr *offset = offset_from(n, value, dimension->index);
        if (!offset)
            continue;
        struct expr *equal = fold(OP_SUBTRACT, bound_as_long(limit), offset);
        struct expr *above = fold(OP_ADD, clone_expr(equal), build_long(1, limit->first));
        bool is_upper = op == OP_LESS || op == OP_LESS_EQUAL;
        if (is_upper || op == OP_EQUAL)
            dimension->bound = fold(OP_MIN, dimension->bound, op == OP_LESS ? equal : above);
        if (!is_upper)
            dimension->first = fold(OP_MAX, dimension->first, op == OP_GREATER ? above : equal);
        return true;
    }
    return false;
}

/* Returns what is left of the test, or null. */
static struct expr *bound_by(const struct nester *n, struct expr *test, bool is_negated)
{
    struct expr **operands = test->operands.items;
    if (test->kind == EXPR_UNARY && test->op == OP_NOT)
        return bound_by(n, operands[0], !is_negated);
    if (test->kind == EXPR_BINARY && test->op == (is_negated ? OP_OR : OP_AND))
        return build_both(bound_by(n, operands[0], is_negated), bound_by(n, operands[1], is_negated));
    if (test->kind == EXPR_BINARY && test->op >= OP_LESS && test->op <= OP_NOT_EQUAL) {
        enum operator op = is_negated ? opposite_comparison(test->op) : test->op;
        if (bound_by_comparison(n, op, operands[0], operands[1]) ||
            bound_by_comparison(n, mirrored_comparison(op), operands[1], operands[0]))
            return NULL;
    }
    return is_negated ? build_unary(OP_NOT, test) : test;
}

struct effect_search {
    usage uses;
    bool found;
};

static bool find_lasting_effect(struct expr *expr, void *context)
{
    struct effect_search *search = context;
    const struct symbol *holder = is_store(expr) ? holder_of(expr->operands.items[0]) : NULL;
    search->found |=
        expr_synchronises(expr) ||
        (is_store(expr) && (!holder || holder->has_static_storage || !usage_find(search->uses, holder).is_declared));
    return !search->found;
}

/* Whether it does more than set the thread's own variables. */
static bool has_lasting_effect(const struct nester *n, struct stmt *stmt)
{
    struct effect_search search = {usage_of(n->code->body), holds_construct(stmt, ~0U)};
    visit_stmt(stmt, &(struct visitor){.expr = find_lasting_effect, .context = &search});
    return search.found;
}

/* A thread that fails the test at the end of the block, and has done nothing before it, need not run. */
static void take_guards(const struct nester *n, struct stmt *block)
{
    if (!block->children.count)
        return;
    struct stmt *last = block->children.items[block->children.count - 1];
    for (int i = 0; i + 1 < block->children.count; i++)
        if (has_lasting_effect(n, block->children.items[i]))
            return;
    if (last->kind != STMT_IF || last->otherwise || !is_quiet(last->expr))
        return;
    last->expr = bound_by(n, last->expr, false);
    take_guards(n, last->body);
    if (!last->expr)
        *last = *last->body;
}

/* ---- The nest ---- */

static bool find_need_of_block(struct expr *expr, void *found)
{
    unsigned effects = expr->kind == EXPR_CALL ? effects_of_call(expr).kinds : 0;
    bool prints = (effects & EFFECT_OTHER) && (effects & EFFECT_READS);
    *(bool *)found |= prints || (effects & EFFECT_UNSEEN) || intrinsic_of(expr) == INTRINSIC_GANG_SCRATCH;
    return true;
}

/* What threads print keeps the order of the blocks. */
static bool has_lone_threads(const struct thread_code *code)
{
    bool needs_block = code->shared.count || code->waits || code->has_whole_warps || has_grid_stride(code) ||
                       holds_barrier(code->body) || holds_statement(code->body, STMT_LABEL);
    visit_stmt(code->body, &(struct visitor){.expr = find_need_of_block, .context = &needs_block});
    return !needs_block;
}

struct kernel *kernel_around(const struct grid *grid, const struct thread_code *code, struct stmt *body)
{
    struct kernel *kernel = NEW(struct kernel, .name = grid->kernel.name, .token = body->first, .body = body,
                                .region = NEW(struct region, .has_teams = true));
    LIST_EACH(capture, grid->kernel.captures)
        LIST_PUSH(kernel->captures, *capture);
    LIST_EACH(declaration, code->entry->children)
        LIST_PUSH(kernel->captures, (struct capture){.symbol = (*declaration)->symbol, .kind = CAPTURE_VALUE});
    return kernel;
}

static struct kernel *nest_of(const struct options *options, const struct grid *grid, struct thread_code *code)
{
    const struct token *at = grid->function->token;
    code->body = flattened(code->body);
    remove_returns(code->body, NULL);
    assume_usual_operands(grid, code);
    struct nester n = {grid, code, indices_of_grid(grid, code)};
    if (!n.nest.count || holds_statement(code->body, STMT_LABEL))
        return NULL;
    propagate_values(&(struct body){.tree = code->body, .options = options});
    code->body = flattened(code->body);
    take_guards(&n, code->body);
    LIST_EACH(dimension, n.nest) {
        struct expr *zero = build_long(0, at), *most = build_long(MOST_INDICES, at);
        dimension->first = append_value(code->entry, "first", clamped(dimension->first, zero, most));
        dimension->bound =
            append_value(code->entry, "end", clamped(dimension->bound, clone_expr(zero), clone_expr(most)));
    }
    struct stmt *loop = new_construct(CONSTRUCT_LOOP, code->body, at);
    loop->construct->nest = n.nest;
    loop->construct->levels = LEVEL_GANG | LEVEL_VECTOR;
    struct kernel *kernel = kernel_around(grid, code, loop);
    hoist_invariant_loads(&(struct body){.tree = loop, .options = options, .kernel = kernel});
    return kernel;
}

void nest_grids(struct module *module)
{
    LIST_EACH(entry, module->grids) {
        struct grid *grid = *entry;
        struct thread_code code = grid->usual;
        if (!code.body || !has_lone_threads(&code))
            continue;
        code.body = clone_apart(code.body);
        code.entry = clone_stmt(code.entry);
        code.assumed = clone_expr(code.assumed);
        grid->nest = nest_of(module->options, grid, &code);
        if (grid->nest)
            grid->usual = code;
    }
}
