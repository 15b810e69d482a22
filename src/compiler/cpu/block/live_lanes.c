/* live_lanes.c: liveness analysis, for each lane of a warp. Where only the first lane's sum is read, most of a shuffle
 * is dead. A dead lane takes its own value, so most registers need no permutation.
 *
 *     v += @permute(v, 2, 3, 2, 3); v += @permute(v, 1, 2, 3, 3); if (x == 0) *out = v;
 * becomes
 *     v += @permute(v, 2, 3, 2, 3); v += @permute(v, 1, 1, 2, 3); if (x == 0) *out = v;
 */
#include "cpu/block/block.h"

/* A set of lanes has a bit for each. */
static const unsigned all_lanes = ~0U;

struct liveness {
    const struct thread_code *code;
    symbol_list variables; /* that are followed */
    unsigned *live;        /* for each: the lanes whose value may be read later */
    unsigned active;       /* the lanes that may run the present statement */
};

static unsigned *lanes_of(const struct liveness *l, const struct symbol *variable)
{
    for (int i = 0; i < l->variables.count; i++)
        if (l->variables.items[i] == variable)
            return &l->live[i];
    return NULL;
}

static void note_reads(const struct liveness *l, struct stmt *code, unsigned lanes)
{
    LIST_EACH(used, usage_of(code))
        if (lanes_of(l, used->symbol))
            *lanes_of(l, used->symbol) |= lanes;
}

/* Only the result in the lanes `wanted` matters, but no lane may load or divide with a wrong value. */
static void note_value(const struct liveness *l, struct expr *value, unsigned wanted)
{
    struct expr **operands = value->operands.items;
    if (intrinsic_of(value) == INTRINSIC_PERMUTE && value->operands.count == 2 + WARP_LANES) {
        unsigned sources = 0;
        for (int lane = 0; lane < WARP_LANES; lane++) {
            if (wanted >> lane & 1)
                sources |= 1U << operands[2 + lane]->integer;
            else
                operands[2 + lane] = build_integer(lane, INT_TYPE, value->first);
        }
        note_value(l, operands[1], sources);
        return;
    }
    struct stmt *code = new_expression(value);
    note_reads(l, code,
               needs_warp(code)                                ? all_lanes
               : is_harmless(code) && !has_side_effects(value) ? wanted
                                                               : l->active);
}

static void note_store(const struct liveness *l, unsigned *live, struct expr *value, bool overwrites)
{
    unsigned wanted = *live & l->active;
    *live = overwrites ? 0 : *live;
    if (value)
        note_value(l, value, wanted);
}

/* One lane, if the test compares x with a constant, whole warps aside. */
static unsigned lanes_passing(const struct liveness *l, struct expr *test)
{
    struct expr **operands = test->operands.items;
    if (test->kind == EXPR_BINARY && test->op == OP_AND)
        return lanes_passing(l, operands[0]) & lanes_passing(l, operands[1]);
    bool is_equality = test->kind == EXPR_BINARY && test->op == OP_EQUAL;
    if (!is_equality && (test->kind != EXPR_UNARY || test->op != OP_NOT))
        return all_lanes;
    no_wrap_list assumed = {0};
    poly lane =
        poly_subtract(is_equality ? affine_form(NULL, operands[1], &assumed) : poly_constant(0),
                      poly_subtract(affine_form(NULL, operands[0], &assumed), poly_atom(use(l->code->thread[0]))));
    long constant = 0;
    for (int i = 0; lane && i < lane->terms.count; i++) {
        if (lane->terms.items[i].atoms.count && lane->terms.items[i].factor % WARP_LANES)
            return all_lanes;
        constant += lane->terms.items[i].atoms.count ? 0 : lane->terms.items[i].factor & (WARP_LANES - 1);
    }
    return lane ? 1U << constant : all_lanes;
}

static void walk_back(const struct liveness *l, struct stmt *stmt);

static void walk_branch(const struct liveness *l, struct stmt *stmt)
{
    struct liveness then = *l;
    then.live = arena_copy(l->live, sizeof *l->live * (size_t)l->variables.count);
    then.active &= lanes_passing(l, stmt->expr);
    walk_back(&then, stmt->body);
    if (stmt->otherwise)
        walk_back(l, stmt->otherwise);
    for (int i = 0; i < l->variables.count; i++)
        l->live[i] |= then.live[i];
    note_value(l, stmt->expr, l->active);
}

/* What outlives a turn counts as live throughout. */
static void walk_loop(const struct liveness *l, struct stmt *loop)
{
    usage inside = usage_of(loop->body);
    LIST_EACH(used, usage_of(loop))
        if (lanes_of(l, used->symbol) && !usage_find(inside, used->symbol).is_declared)
            *lanes_of(l, used->symbol) = all_lanes;
    if (!jumps_from(loop->body, STMT_BREAK) && !jumps_from(loop->body, STMT_CONTINUE))
        walk_back(l, loop->body);
    note_reads(l, loop, all_lanes);
}

static void walk_back(const struct liveness *l, struct stmt *stmt)
{
    struct expr *store = stmt->kind == STMT_EXPRESSION && assigned_variable(stmt->expr) ? stmt->expr : NULL;
    unsigned *live = lanes_of(l, store                            ? assigned_variable(store)
                                 : stmt->kind == STMT_DECLARATION ? stmt->symbol
                                                                  : NULL);
    if (stmt->kind == STMT_BLOCK) {
        for (int i = stmt->children.count - 1; i >= 0; i--)
            walk_back(l, stmt->children.items[i]);
    } else if (stmt->kind == STMT_IF) {
        walk_branch(l, stmt);
    } else if (is_plain_loop(stmt)) {
        walk_loop(l, stmt);
    } else if (live && store && store->kind != EXPR_STEP && !may_trap_in_division(store)) {
        note_store(l, live, store->operands.items[1], store->kind == EXPR_ASSIGN);
    } else if (live && !store && (!stmt->initializer || stmt->initializer->value)) {
        note_store(l, live, stmt->initializer ? stmt->initializer->value : NULL, true);
    } else {
        note_reads(l, stmt, needs_warp(stmt) ? all_lanes : l->active);
    }
}

void drop_dead_lanes(const struct thread_code *code)
{
    struct liveness l = {.code = code, .active = all_lanes};
    LIST_EACH(used, usage_of(code->body))
        if (used->is_declared && !used->escapes && !used->symbol->has_static_storage &&
            type_is_arithmetic(used->symbol->type))
            LIST_PUSH(l.variables, used->symbol);
    l.live = arena_allocate(sizeof *l.live * (size_t)(l.variables.count + 1));
    if (!holds_statement(code->body, STMT_LABEL))
        walk_back(&l, code->body);
}
