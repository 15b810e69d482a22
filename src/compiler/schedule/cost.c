/* cost.c: rough counts of operations, for choosing how many threads a launch deserves. */
#include "analysis/launch.h"
#include "ir/library.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "schedule/form.h"

#include <string.h>

enum { CALL_COST = 20, DIVISION_COST = 8, MEMORY_BOUND_OPERATIONS = 20, OPERATIONS_PER_ACCESS = 4 };

struct tally {
    usage changed;
    long operations;
    struct expr *loops;
    bool is_unknown;
    bool skips_addresses; /* an access is one operation, whatever its subscripts */
};

static bool is_one_instruction(const struct library_function *function)
{
    return function->kind == LIBRARY_QUERY || !strncmp(function->name, "fabs", 4) ||
           !strncmp(function->name, "fmax", 4) || !strncmp(function->name, "fmin", 4);
}

static bool tally_expr(struct expr *expr, void *context)
{
    struct tally *tally = context;
    struct library_function known;
    if (expr->kind == EXPR_CALL) {
        const struct symbol *callee = called_function(expr);
        const struct routine *routine = callee && callee->facts ? callee->facts->code : NULL;
        bool is_short = routine && routine->is_pure && !holds_loop(routine->body);
        bool is_known =
            callee && library_lookup(callee, &known) && (known.kind == LIBRARY_PURE || known.kind == LIBRARY_QUERY);
        tally->is_unknown |= !is_short && !is_known;
        tally->operations += is_known && is_one_instruction(&known) ? 0 : CALL_COST;
    }
    if ((expr->kind == EXPR_BINARY || expr->kind == EXPR_UPDATE) &&
        (expr->op == OP_DIVIDE || expr->op == OP_REMAINDER) &&
        (type_is_floating(expr->type) || may_trap_in_division(expr)))
        tally->operations += DIVISION_COST;
    tally->operations +=
        expr->kind != EXPR_NAME && expr->kind != EXPR_INTEGER && expr->kind != EXPR_REAL && expr->kind != EXPR_CAST;
    return !tally->skips_addresses || !is_memory_place(expr);
}

static bool tally_stmt(struct stmt *stmt, void *context)
{
    struct tally *tally = context;
    struct dimension header;
    struct expr *count = NULL;
    if (is_construct(stmt, CONSTRUCT_LOOP))
        count = nest_count(stmt->construct->nest);
    else if (stmt->kind == STMT_FOR && !loop_read_header(stmt, &header))
        count = dimension_count(&header);
    else if (stmt->kind != STMT_FOR && stmt->kind != STMT_WHILE && stmt->kind != STMT_DO)
        return true;
    struct expr *each = count && is_invariant(count, tally->changed) ? estimate_work(stmt->body, tally->changed) : NULL;
    tally->is_unknown |= !each;
    if (each)
        tally->loops = fold(OP_ADD, tally->loops, fold(OP_MULTIPLY, value_or_zero(count), each));
    return false;
}

struct expr *estimate_work(struct stmt *body, usage changed)
{
    struct tally tally = {.changed = changed, .operations = 1, .loops = build_long(0, body->first)};
    visit_stmt(body, &(struct visitor){tally_stmt, tally_expr, &tally});
    return tally.is_unknown ? NULL : fold(OP_ADD, tally.loops, build_long(tally.operations, body->first));
}

bool has_uneven_iterations(struct stmt *loop)
{
    return loop->construct->is_dynamic || !estimate_work(loop->body, usage_of(loop));
}

/* A loop with a straight body that is short, or is mostly loads, waits for memory, however wide its vectors. */
static bool find_arithmetic_bound(struct stmt *stmt, void *found)
{
    if (!is_construct(stmt, CONSTRUCT_LOOP))
        return true;
    struct tally tally = {.skips_addresses = true, .is_unknown = holds_loop(stmt->body)};
    visit_stmt(stmt->body, &(struct visitor){.expr = tally_expr, .context = &tally});
    *(bool *)found |= tally.is_unknown || (tally.operations > MEMORY_BOUND_OPERATIONS &&
                                           tally.operations > (long)OPERATIONS_PER_ACCESS * accesses_of(stmt).count);
    return false;
}

int widest_useful_cpu(struct stmt *body)
{
    enum { MOST_NODES_TO_COMPILE_TWICE = 2500 };
    bool is_arithmetic_bound = false;
    visit_stmt(body, &(struct visitor){.stmt = find_arithmetic_bound, .context = &is_arithmetic_bound});
    if (is_arithmetic_bound && tree_size(body) <= MOST_NODES_TO_COMPILE_TWICE)
        return FERRY_CPU_AVX512;
    return holds_construct(body, 1U << CONSTRUCT_LOOP) ? FERRY_CPU_AVX2 : FERRY_CPU_BASELINE;
}
