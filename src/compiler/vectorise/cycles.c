/* cycles.c: prices each operation, and runs each loop's turn on the model of a core in pipeline.c. What a loop does not
 * change is charged outside it, and a vector that finds no register free costs a spill. The figures are rough means
 * over recent x86-64 cores; only their ratios matter. */
#include "vectorise/cycles.h"

#include "ir/library.h"
#include "ir/loop.h"
#include "ir/symbol_map.h"
#include "ir/tree.h"
#include "ir/usage.h"
#include "vectorise/pipeline.h"

#include <math.h>
#include <string.h>

enum { DEEPEST = 16, DEEPEST_CALL = 2 };
/* Turns of a loop whose count is not a constant. */
enum { USUAL_TURNS = 64, TURNS_UNCOUNTED = 10 };
static const double mispredicted_branch = 12, spill = 0.4, overlap_with_what_follows = 50;
/* Added to the latency of a load whose address comes from data, for it often misses the first cache. */
static const double indirect_latency = 15;

/* By a part of the name. The first that fits counts. */
static const struct {
    const char *name;
    double throughput, latency, per_lane;
} functions[] = {{"unaligned", 0, 0, 0},
                 {"ferry_opaque", 0, 0, 0},
                 {"ferry_peek", 0.5, 6, 0},
                 {"ferry_tally", 2, 0, 0},
                 {"lie_apart", 150, 0, 0},
                 {"_ZGV", 20, 45, 0},
                 {"gather", 3, 22, 1.1},
                 {"maskstore", 6, 0, 0},
                 {"maskload", 0.7, 8, 0},
                 {"storeu", 1.5, 0, 0},
                 {"loadu", 0.7, 8, 0},
                 {"sqrt", 7, 18, 0},
                 {"vfmadd", 0.45, 4, 0},
                 {"movmsk", 1, 3, 0},
                 {"cvt", 1, 4, 0},
                 {"pmov", 1, 3, 0},
                 {"shuffle", 0.6, 2, 0},
                 {"extract", 0.6, 3, 0},
                 {"insert", 0.5, 2, 0},
                 {"pd256_pd", 0, 0, 0},
                 {"pd512_", 0, 0, 0},
                 {"expect", 0, 0, 0},
                 {"ferry_either", 0.5, 2, 0},
                 {"fabs", 0.3, 1, 0},
                 {"fmax", 2, 4, 0},
                 {"fmin", 2, 4, 0},
                 {"abs", 0.5, 2, 0},
                 {"floor", 1, 4, 0},
                 {"ceil", 1, 4, 0},
                 {"popcount", 1, 2, 0},
                 {"prefetch", 0.5, 0, 0},
                 {"__builtin_ia32", 0.5, 2, 0}};

/* Where a value comes from. */
struct timing {
    int depth;           /* of the innermost loop in which it changes */
    int loop, operation; /* its place in the trace of that loop, or 0 */
    int data_depth;      /* one more than that of the innermost loop in which it follows from loaded data, or 0 */
    int last_use;
};

struct meter {
    struct cpu_target target;
    int calls; /* around this code */
    symbol_map timings;
    usage uses;
    operation_trace traces[DEEPEST]; /* of a turn at each depth */
    double share;                    /* of the innermost's turns that run this code */
    int depth, loop, loops;
    int position, live, *deaths; /* a linear scan over the vectors */
};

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
        return loop->expr && loop->step && loop->expr->kind == EXPR_BINARY && loop->expr->op == OP_AND
                   ? USUAL_TURNS / 2.0
                   : TURNS_UNCOUNTED;
    double turns = constant_integer(dimension_count(&range), &count) ? (double)count : USUAL_TURNS;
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
            return (struct price){functions[i].throughput + functions[i].per_lane * (double)result->length,
                                  functions[i].latency};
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

/* An operation while its inputs are gathered. */
struct pending {
    struct operation operation;
    struct timing timing;
};

/* Of many inputs, the latest count. */
static void add_input(const struct meter *m, struct pending *to, struct timing from)
{
    to->timing.depth = from.depth > to->timing.depth ? from.depth : to->timing.depth;
    to->timing.data_depth = from.data_depth > to->timing.data_depth ? from.data_depth : to->timing.data_depth;
    int *earliest = to->operation.inputs;
    for (int i = 0; i < MOST_INPUTS; i++)
        earliest = to->operation.inputs[i] < *earliest ? &to->operation.inputs[i] : earliest;
    if (from.loop == m->loop && from.operation > *earliest)
        *earliest = from.operation;
}

/* What does not change in the innermost loop goes to the trace of an outer one. Code that seldom runs delays little. */
static struct timing charge(struct meter *m, struct pending pending, struct price price)
{
    struct timing timing = pending.timing;
    bool is_inside = timing.depth >= m->depth;
    operation_trace *trace = &m->traces[is_inside ? m->depth : timing.depth];
    const int *inputs = pending.operation.inputs;
    timing.loop = m->loop;
    timing.operation = is_inside ? inputs[0] : 0;
    if (!price.throughput && !price.latency && !inputs[1])
        return timing;
    struct operation added = is_inside ? pending.operation : (struct operation){.inputs = {0}};
    added.price = (struct price){price.throughput * m->share, price.latency * fmin(1, 2 * m->share)};
    LIST_PUSH(*trace, added);
    timing.operation = is_inside ? trace->count : 0;
    return timing;
}

static struct timing charge_cycles(struct meter *m, double cycles)
{
    return charge(m, (struct pending){.timing.depth = m->depth}, (struct price){.throughput = cycles});
}

static void meter_stmt(struct meter *m, struct stmt *stmt);

static void note_written(struct meter *m, const struct symbol *variable, struct timing value, bool is_declared)
{
    struct timing *timing = timing_of(m, variable);
    value.last_use = timing->last_use;
    value.depth = is_declared && !usage_find(m->uses, variable).is_written ? value.depth : m->depth;
    *timing = value;
}

static enum core_unit unit_of(const struct expr *expr, const char *callee)
{
    bool is_vector = type_is_floating(expr->type) || expr->type->kind == TYPE_VECTOR ||
                     (expr->kind == EXPR_INDEX && expr->operands.items[0]->type->kind == TYPE_VECTOR);
    bool divides = (expr->kind == EXPR_BINARY || expr->kind == EXPR_UPDATE) && expr->op == OP_DIVIDE;
    return !is_vector ? UNIT_INTEGER : divides || strstr(callee, "sqrt") ? UNIT_DIVIDER : UNIT_VECTOR;
}

/* Sums in a subscript cost nothing, since addressing modes and induction variables absorb them. */
static struct timing meter_expr(struct meter *m, struct expr *expr, bool is_address)
{
    struct pending pending = {.timing.loop = m->loop};
    struct timing *timing = &pending.timing;
    if (!expr)
        return *timing;
    if (expr->kind == EXPR_NAME)
        add_input(m, &pending, *timing_of(m, expr->symbol));
    if (expr->kind == EXPR_BLOCK)
        meter_stmt(m, expr->block);
    bool is_load = is_memory_place(expr) && expr->operands.items[0]->type->kind != TYPE_VECTOR;
    bool sets_variable = is_store(expr) && expr->operands.items[0]->kind == EXPR_NAME;
    for (int i = sets_variable && expr->kind == EXPR_ASSIGN; i < expr->operands.count; i++)
        add_input(m, &pending, meter_expr(m, expr->operands.items[i], is_address || is_load));
    for (int i = 0; expr->kind == EXPR_COMPOUND && i < expr->initializer->parts.count; i++)
        add_input(m, &pending, meter_expr(m, expr->initializer->parts.items[i]->value, false));
    struct price price = price_of_node(m, expr);
    bool is_sum = expr->kind == EXPR_BINARY && expr->op <= OP_MULTIPLY &&
                  (expr->type->kind == TYPE_POINTER || (is_address && type_is_integer(expr->type)) ||
                   (expr->type->kind == TYPE_ULONG && timing->data_depth <= m->depth));
    const char *callee = expr->kind == EXPR_CALL && called_function(expr) ? called_function(expr)->name : "";
    bool gathers = is_load || strstr(callee, "gather"), reads_memory = gathers || strstr(callee, "load");
    if (reads_memory || is_store(expr))
        timing->depth = m->depth;
    price = is_sum ? (struct price){.throughput = 0.05, .latency = 0.5} : price;
    price.latency += gathers && timing->data_depth > m->depth ? indirect_latency : 0;
    price.throughput += is_store(expr) && !sets_variable ? 0.5 : 0;
    if (reads_memory || type_is_floating(expr->type))
        timing->data_depth = timing->depth + 1;
    pending.operation.unit = reads_memory || strstr(callee, "store") || (is_store(expr) && !sets_variable)
                                 ? UNIT_MEMORY
                                 : unit_of(expr, callee);
    struct timing result = charge(m, pending, price);
    if (sets_variable)
        note_written(m, expr->operands.items[0]->symbol, result, false);
    return result;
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
        charge_cycles(m, spill);
}

static void meter_branch(struct meter *m, struct stmt *stmt)
{
    struct timing test = meter_expr(m, stmt->expr, false);
    bool is_equality = stmt->expr->kind == EXPR_BINARY && stmt->expr->op == OP_EQUAL; /* which seldom holds */
    double taken = stmt->frequency ? stmt->frequency : is_equality ? 0.2 : 0.5;
    struct stmt sides = *stmt;
    sides.expr = build_long(0, stmt->first);
    bool is_select =
        !stmt->frequency && is_harmless(&sides) && tree_size(&sides) < 16 && !holds_statement(stmt, STMT_BREAK);
    charge_cycles(
        m, 0.5 + (test.data_depth > m->depth && !stmt->frequency && !is_select ? mispredicted_branch * taken : 0));
    double share = m->share;
    m->share = share * taken;
    meter_stmt(m, stmt->body);
    m->share = share * (1 - taken);
    meter_stmt(m, stmt->otherwise);
    m->share = share;
    LIST_EACH(used, is_select ? usage_of(&sides) : (usage){0})
        if (used->is_written) {
            struct pending select = {.timing.depth = m->depth};
            add_input(m, &select, test);
            add_input(m, &select, *timing_of(m, used->symbol));
            note_written(m, used->symbol, charge(m, select, (struct price){.latency = 1}), false);
        }
}

/* Starts the trace of a turn with an operation for each variable that comes from the turn before. */
static symbol_list carry_variables(struct meter *m, struct stmt *loop)
{
    symbol_list carried = {0};
    m->live = 0; /* only what the loop carries needs a register throughout */
    LIST_EACH(used, usage_of(loop)) {
        struct timing *timing = timing_of(m, used->symbol);
        if (!used->is_written || used->symbol->type->kind == TYPE_ARRAY)
            continue;
        *timing = (struct timing){m->depth, m->loop, 0, timing->data_depth, timing->last_use};
        if (used->is_declared)
            continue;
        m->live += used->symbol->type->kind == TYPE_VECTOR;
        timing->data_depth = timing->data_depth || used->symbol->type->kind == TYPE_VECTOR ? m->depth + 1 : 0;
        LIST_PUSH(carried, used->symbol);
        LIST_PUSH(m->traces[m->depth], (struct operation){.inputs = {0}});
        timing->operation = carried.count;
    }
    return carried;
}

static void meter_loop(struct meter *m, struct stmt *loop)
{
    LIST_EACH(start, loop->children)
        meter_stmt(m, *start);
    int outer_loop = m->loop, outer_live = m->live;
    double share = m->share, turns = expected_turns(loop);
    if (m->depth + 1 == DEEPEST)
        return;
    m->loop = ++m->loops;
    operation_trace *trace = &m->traces[++m->depth];
    trace->count = 0;
    m->share = 1;
    symbol_list carried = carry_variables(m, loop);
    meter_expr(m, loop->expr, false);
    meter_stmt(m, loop->body);
    meter_expr(m, loop->step, false);
    charge_cycles(m, 0.4);
    for (int i = 0; i < carried.count; i++) {
        const struct timing *last = timing_of(m, carried.items[i]);
        trace->items[i].inputs[0] = last->loop == m->loop ? last->operation : 0;
    }
    struct pace pace = pace_of_turns(*trace);
    m->depth--;
    m->loop = outer_loop;
    m->live = outer_live;
    m->share = share;
    charge_cycles(m, fmax(turns * pace.issue, turns * pace.steady - overlap_with_what_follows) + 2);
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
        charge_cycles(m, is_construct(stmt, CONSTRUCT_ATOMIC) ? 20 : 0);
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
    double cycles = 0;
    LIST_EACH(operation, m.traces[0])
        cycles += operation->price.throughput;
    return cycles;
}

double estimate_cycles(struct stmt *code, struct cpu_target target)
{
    return cycles_within_calls(code, target, 0);
}
