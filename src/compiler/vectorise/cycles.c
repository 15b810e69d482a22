/* cycles.c: a turn of a loop takes as long as the greater of two bounds: the sum of its operations' reciprocal
 * throughputs, and the longest chain of latencies from one turn to the next. What a loop does not change is charged
 * outside it, and a vector that finds no register free costs a spill. The figures are rough means over recent x86-64
 * cores; only their ratios matter. */
#include "vectorise/cycles.h"

#include "ir/library.h"
#include "ir/loop.h"
#include "ir/symbol_map.h"
#include "ir/tree.h"
#include "ir/usage.h"

#include <math.h>
#include <string.h>

enum { MOST_CHAINS = 8, DEEPEST = 16, DEEPEST_CALL = 2 };
/* Turns of a loop whose count is not a constant. */
enum { USUAL_TURNS = 64, TURNS_BY_DATA = 20, TURNS_UNCOUNTED = 10 };
static const double mispredicted_branch = 12, spill = 0.8, overlap_with_what_follows = 40;
/* Added to the latency of a load whose address comes from data, for it often misses the first cache. */
static const double indirect_latency = 15;

struct price {
    double throughput, latency;
};

/* By a part of the name. The first that fits counts. */
static const struct {
    const char *name;
    struct price price;
    double per_lane;
} functions[] = {
    {"unaligned", {0, 0}, 0}, {"lie_apart", {150, 0}, 0}, {"_ZGV", {26, 50}, 0},       {"gather", {3, 22}, 1.3},
    {"maskstore", {6, 0}, 0}, {"maskload", {0.7, 8}, 0},  {"storeu", {1.5, 0}, 0},     {"loadu", {0.7, 8}, 0},
    {"sqrt", {7, 18}, 0},     {"movmsk", {1, 3}, 0},      {"cvt", {1, 4}, 0},          {"pmov", {1, 3}, 0},
    {"shuffle", {0.6, 2}, 0}, {"extract", {0.6, 3}, 0},   {"insert", {0.5, 2}, 0},     {"pd256_pd", {0, 0}, 0},
    {"pd512_", {0, 0}, 0},    {"expect", {0, 0}, 0},      {"ferry_either", {1, 3}, 0}, {"fabs", {0.3, 1}, 0},
    {"fmax", {2, 4}, 0},      {"fmin", {2, 4}, 0},        {"abs", {0.5, 2}, 0},        {"floor", {1, 4}, 0},
    {"ceil", {1, 4}, 0},      {"popcount", {0.5, 2}, 0},  {"prefetch", {0.5, 0}, 0},   {"__builtin_ia32", {0.5, 2}, 0}};

/* When a value is ready, counted from the start of the turn, along the chain of each variable that the loop carries. */
struct timing {
    int depth; /* of the innermost loop in which it changes */
    int loop;  /* the one that `ready` is about */
    float ready[MOST_CHAINS];
    bool comes_from_data;
    int last_use;
};

struct meter {
    struct cpu_target target;
    int calls; /* around this code */
    symbol_map timings;
    usage uses;
    double cycles[DEEPEST], share; /* of a turn at each depth; the share of the innermost's turns that run this code */
    int depth, loop, loops;
    int position, live, *deaths; /* a linear scan over the vectors */
};

static bool find_load(struct expr *expr, void *found)
{
    *(bool *)found |= expr->kind == EXPR_INDEX || expr->kind == EXPR_DEREFERENCE;
    return true;
}

double expected_turns(struct stmt *loop)
{
    struct dimension range;
    long count;
    if (loop->frequency)
        return loop->frequency;
    if (loop->kind == STMT_DO && constant_integer(loop->expr, &count) && !count)
        return 1;
    struct stmt header = *loop;
    header.body = new_stmt(STMT_EMPTY, loop->first);
    if (loop->kind != STMT_FOR || loop_read_marked_header(&header, &range))
        return TURNS_UNCOUNTED;
    bool reads_data = false;
    visit_expr(dimension_count(&range), &(struct visitor){.expr = find_load, .context = &reads_data});
    double turns = constant_integer(dimension_count(&range), &count) ? (double)count
                   : reads_data                                      ? TURNS_BY_DATA
                                                                     : USUAL_TURNS;
    return jumps_from(loop->body, STMT_BREAK) ? (turns + 1) / 2 : turns;
}

/* ---- Operations ---- */

static struct price price_of_arithmetic(const struct expr *expr)
{
    const struct type *type = expr->operands.items[0]->type, *lane = type->kind == TYPE_VECTOR ? type->base : type;
    double lanes = type->kind == TYPE_VECTOR ? (double)type->length : 0;
    bool is_long = type_size(lane) == 8, divides = expr->op == OP_DIVIDE || expr->op == OP_REMAINDER;
    if (lane->kind == TYPE_COMPLEX)
        return divides                   ? (struct price){30, 40}
               : expr->op == OP_MULTIPLY ? (struct price){3, 8}
                                         : (struct price){0.7, 3};
    if (type_is_floating(lane))
        return divides ? (struct price){is_long ? 5 : 4, 13} : (struct price){0.35, expr->op <= OP_MULTIPLY ? 3.5 : 2};
    if (divides && may_trap_in_division(expr))
        return (struct price){7, 14};
    if (divides)
        return (struct price){!lanes ? 1.5 : is_long ? 2.5 * lanes : 3, 6};
    if (expr->op == OP_MULTIPLY)
        return lanes ? (struct price){is_long ? 2.5 : 0.7, is_long ? 7 : 5} : (struct price){0.4, 3};
    return (struct price){lanes ? 0.35 : 0.22, 1};
}

static double cycles_within_calls(struct stmt *code, struct cpu_target target, int calls);

static struct price price_of_call(const struct meter *m, const struct expr *call)
{
    const struct symbol *callee = called_function(call);
    const struct routine *routine = callee && callee->facts ? callee->facts->code : NULL;
    if (routine && routine->body && m->calls < DEEPEST_CALL) {
        double cycles = 2 + cycles_within_calls(routine->body, m->target, m->calls + 1);
        return (struct price){cycles, cycles};
    }
    const struct type *result = call->type, *first = call->operands.count > 1 ? call->operands.items[1]->type : result;
    if (callee && !strcmp(callee->name, "__builtin_convertvector")) {
        bool is_slow = (type_is_integer(first->base) && type_size(first->base) == 8) !=
                           (type_is_integer(result->base) && type_size(result->base) == 8) &&
                       (type_is_floating(first->base) || type_is_floating(result->base)) && m->target.vector_bytes < 64;
        return (struct price){is_slow ? 2.0 * (double)result->length : 1.2, 4};
    }
    for (int i = 0; callee && i < COUNT_OF(functions); i++)
        if (strstr(callee->name, functions[i].name))
            return (struct price){functions[i].price.throughput + functions[i].per_lane * (double)result->length,
                                  functions[i].price.latency};
    struct library_function known;
    bool is_query =
        callee && library_lookup(callee, &known) && (known.kind == LIBRARY_QUERY || known.kind == LIBRARY_WHO);
    return is_query || intrinsic_of(call) ? (struct price){1, 2} : (struct price){20, 40};
}

static struct price price_of_node(const struct meter *m, const struct expr *expr)
{
    const struct type *from = expr->operands.count ? expr->operands.items[0]->type : expr->type;
    switch (expr->kind) {
    case EXPR_BINARY:
        return expr->op == OP_COMMA ? (struct price){0, 0} : price_of_arithmetic(expr);
    case EXPR_UPDATE:
    case EXPR_STEP:
        return price_of_arithmetic(expr);
    case EXPR_UNARY:
        return (struct price){0.25, 1};
    case EXPR_CHOICE:
        return (struct price){0.7, 2};
    case EXPR_CALL:
        return price_of_call(m, expr);
    case EXPR_CAST:
        return type_is_floating(from) || type_is_floating(expr->type) ? (struct price){0.8, 4} : (struct price){0, 0};
    case EXPR_COMPOUND: {
        const struct initializer *all = expr->initializer;
        bool is_splat = all->parts.count > 1 && expr_equal(all->parts.items[0]->value, all->parts.items[1]->value);
        return is_splat ? (struct price){0.3, 3} : (struct price){0.5 * all->parts.count, 6};
    }
    case EXPR_INDEX:
    case EXPR_DEREFERENCE:
    case EXPR_MEMBER:
        if (from->kind == TYPE_VECTOR)
            return (struct price){0.8, 4};
        return expr->type->kind == TYPE_ARRAY || expr->type->kind == TYPE_RECORD ? (struct price){0, 0}
                                                                                 : (struct price){0.45, 5};
    default:
        return (struct price){0, 0};
    }
}

/* ---- Code ---- */

static struct timing *timing_of(struct meter *m, const struct symbol *variable)
{
    struct timing *timing = symbol_map_find(&m->timings, variable);
    if (!timing)
        symbol_map_set(&m->timings, variable, timing = NEW(struct timing, .loop = -1));
    return timing;
}

static void merge_timing(const struct meter *m, struct timing *into, const struct timing *from)
{
    into->depth = from->depth > into->depth ? from->depth : into->depth;
    into->comes_from_data |= from->comes_from_data;
    for (int i = 0; i < MOST_CHAINS && from->loop == m->loop; i++)
        into->ready[i] = fmaxf(into->ready[i], from->ready[i]);
}

static void charge(struct meter *m, int depth, double cycles)
{
    m->cycles[depth < m->depth ? depth : m->depth] += cycles * m->share;
}

static void meter_stmt(struct meter *m, struct stmt *stmt);

static void note_written(struct meter *m, const struct symbol *variable, struct timing value, bool is_declared)
{
    struct timing *timing = timing_of(m, variable);
    value.last_use = timing->last_use;
    value.depth = is_declared && !usage_find(m->uses, variable).is_written ? value.depth : m->depth;
    *timing = value;
}

/* Sums in a subscript cost nothing, since addressing modes and induction variables absorb them. */
static struct timing meter_expr(struct meter *m, struct expr *expr, bool is_address)
{
    struct timing timing = {.loop = m->loop};
    if (!expr)
        return timing;
    if (expr->kind == EXPR_NAME)
        merge_timing(m, &timing, timing_of(m, expr->symbol));
    if (expr->kind == EXPR_BLOCK)
        meter_stmt(m, expr->block);
    bool is_load = is_memory_place(expr) && expr->operands.items[0]->type->kind != TYPE_VECTOR;
    bool sets_variable = is_store(expr) && expr->operands.items[0]->kind == EXPR_NAME;
    for (int i = sets_variable && expr->kind == EXPR_ASSIGN; i < expr->operands.count; i++) {
        struct timing part = meter_expr(m, expr->operands.items[i], is_address || is_load);
        merge_timing(m, &timing, &part);
    }
    for (int i = 0; expr->kind == EXPR_COMPOUND && i < expr->initializer->parts.count; i++) {
        struct timing part = meter_expr(m, expr->initializer->parts.items[i]->value, false);
        merge_timing(m, &timing, &part);
    }
    struct price price = price_of_node(m, expr);
    bool is_sum = expr->kind == EXPR_BINARY && expr->op <= OP_MULTIPLY &&
                  (expr->type->kind == TYPE_POINTER || (is_address && type_is_integer(expr->type)) ||
                   (expr->type->kind == TYPE_ULONG && !timing.comes_from_data));
    bool reads_memory = is_load || (expr->kind == EXPR_CALL && price.latency >= 8 && called_function(expr) &&
                                    !strstr(called_function(expr)->name, "sqrt"));
    if (reads_memory || is_store(expr))
        timing.depth = m->depth;
    price.latency +=
        reads_memory && timing.comes_from_data && (is_load || strstr(called_function(expr)->name, "gather"))
            ? indirect_latency
            : 0;
    timing.comes_from_data |= reads_memory || type_is_floating(expr->type);
    charge(m, timing.depth, (is_sum ? 0.05 : price.throughput) + (is_store(expr) && !sets_variable ? 0.5 : 0));
    for (int i = 0; i < MOST_CHAINS; i++)
        timing.ready[i] += timing.ready[i] > 0 ? (float)price.latency : 0;
    if (sets_variable)
        note_written(m, expr->operands.items[0]->symbol, timing, false);
    return timing;
}

static void meter_declaration(struct meter *m, const struct stmt *stmt)
{
    struct timing value = meter_expr(m, stmt->initializer ? stmt->initializer->value : NULL, false);
    note_written(m, stmt->symbol, value, true);
    const struct timing *timing = timing_of(m, stmt->symbol);
    const struct expr *initial = stmt->initializer ? stmt->initializer->value : NULL;
    bool is_copy = initial && (initial->kind == EXPR_NAME || initial->kind == EXPR_CAST);
    if (stmt->symbol->type->kind != TYPE_VECTOR || timing->last_use <= m->position || timing->depth < m->depth)
        return;
    m->deaths[timing->last_use]++;
    if (++m->live > m->target.registers && !is_copy)
        charge(m, m->depth, spill);
}

static void meter_branch(struct meter *m, struct stmt *stmt)
{
    struct timing test = meter_expr(m, stmt->expr, false);
    struct stmt sides = *stmt;
    sides.expr = build_long(0, stmt->first);
    bool is_select =
        !stmt->frequency && is_harmless(&sides) && tree_size(&sides) < 16 && !holds_statement(stmt, STMT_BREAK);
    charge(m, m->depth, 0.5 + (test.comes_from_data && !stmt->frequency && !is_select ? mispredicted_branch / 5 : 0));
    double share = m->share, taken = stmt->frequency ? stmt->frequency : 0.5;
    m->share = share * taken;
    meter_stmt(m, stmt->body);
    m->share = share * (1 - taken);
    meter_stmt(m, stmt->otherwise);
    m->share = share;
    LIST_EACH(used, is_select ? usage_of(&sides) : (usage){0})
        if (used->is_written)
            merge_timing(m, timing_of(m, used->symbol), &test);
}

static void meter_loop(struct meter *m, struct stmt *loop)
{
    LIST_EACH(start, loop->children)
        meter_stmt(m, *start);
    int outer_loop = m->loop, outer_live = m->live, depth = m->depth;
    double share = m->share, turns = expected_turns(loop);
    m->loop = ++m->loops;
    m->depth += depth + 1 < DEEPEST;
    m->cycles[m->depth] = 0;
    m->share = 1;
    symbol_list carried = {0};
    int carried_vectors = 0;
    LIST_EACH(used, usage_of(loop)) {
        struct timing *timing = timing_of(m, used->symbol);
        if (!used->is_written || used->symbol->type->kind == TYPE_ARRAY)
            continue;
        *timing = (struct timing){m->depth, m->loop, .comes_from_data = timing->comes_from_data,
                                  .last_use = timing->last_use};
        carried_vectors += !used->is_declared && used->symbol->type->kind == TYPE_VECTOR;
        if (!used->is_declared && carried.count < MOST_CHAINS) {
            timing->ready[carried.count] = 1;
            LIST_PUSH(carried, used->symbol);
        }
    }
    /* Only what the loop carries needs a register throughout. */
    m->live = carried_vectors;
    meter_expr(m, loop->expr, false);
    meter_stmt(m, loop->body);
    meter_expr(m, loop->step, false);
    double each = m->cycles[m->depth] + 0.4;
    for (int i = 0; i < carried.count; i++)
        if (timing_of(m, carried.items[i])->loop == m->loop)
            each = fmax(each, timing_of(m, carried.items[i])->ready[i] - 1 - overlap_with_what_follows / turns);
    m->depth = depth;
    m->loop = outer_loop;
    m->live = outer_live;
    m->share = share;
    charge(m, depth, turns * each + (loop->frequency ? 2 : mispredicted_branch / 4));
}

static void meter_stmt(struct meter *m, struct stmt *stmt)
{
    if (!stmt)
        return;
    m->live -= m->deaths[m->position++];
    if (is_plain_loop(stmt)) {
        meter_loop(m, stmt);
    } else if (stmt->kind == STMT_IF) {
        meter_branch(m, stmt);
    } else if (stmt->kind == STMT_DECLARATION) {
        meter_declaration(m, stmt);
    } else {
        charge(m, m->depth, is_construct(stmt, CONSTRUCT_ATOMIC) ? 20 : 0);
        meter_expr(m, stmt->expr, false);
        LIST_EACH(child, stmt->children)
            meter_stmt(m, *child);
        meter_stmt(m, stmt->body);
    }
}

static bool count_stmt(struct stmt *stmt, void *context)
{
    (void)stmt;
    ((struct meter *)context)->position++;
    return true;
}

static bool note_use(struct expr *expr, void *context)
{
    struct meter *m = context;
    if (expr->kind == EXPR_NAME && expr->type->kind == TYPE_VECTOR)
        timing_of(m, expr->symbol)->last_use = m->position;
    return true;
}

static double cycles_within_calls(struct stmt *code, struct cpu_target target, int calls)
{
    struct meter m = {.target = target, .calls = calls, .uses = usage_of(code), .share = 1};
    visit_stmt(code, &(struct visitor){count_stmt, note_use, &m});
    m.deaths = arena_allocate(sizeof *m.deaths * (size_t)(m.position + 1));
    m.position = 0;
    meter_stmt(&m, code);
    return m.cycles[0];
}

double estimate_cycles(struct stmt *code, struct cpu_target target)
{
    return cycles_within_calls(code, target, 0);
}
