#include "ir/grid.h"

struct stmt *new_barrier(enum barrier_kind kind, const struct token *at)
{
    struct stmt *barrier = new_construct(CONSTRUCT_BARRIER, NULL, at);
    barrier->construct->levels = kind;
    return barrier;
}

struct stmt *new_label(struct symbol *label)
{
    struct stmt *stmt = new_stmt(STMT_LABEL, label->token);
    stmt->symbol = label;
    stmt->body = new_stmt(STMT_EMPTY, label->token);
    return stmt;
}

struct stmt *new_goto(struct symbol *label, const struct token *at)
{
    struct stmt *jump = new_stmt(STMT_GOTO, at);
    jump->symbol = label;
    return jump;
}

static bool redirect_break(struct stmt *stmt, void *label)
{
    if (stmt->kind == STMT_BREAK)
        *stmt = *new_goto(label, stmt->first);
    return jumps_from(stmt, STMT_BREAK);
}

void redirect_breaks(struct stmt *body, struct symbol *label)
{
    visit_stmt(body, &(struct visitor){.stmt = redirect_break, .context = label});
}

bool holds_barrier(struct stmt *stmt)
{
    return holds_construct(stmt, 1U << CONSTRUCT_BARRIER);
}

bool is_block_memory(struct expr *place)
{
    for (bool is_address = false; place->operands.count; place = place->operands.items[0]) {
        bool moves = place->kind == EXPR_CAST || (place->kind == EXPR_BINARY && place->op <= OP_SUBTRACT);
        if (is_address ? place->type->kind != TYPE_POINTER || !(moves || place->kind == EXPR_ADDRESS)
                       : !is_memory_place(place))
            return false;
        is_address = place->kind != EXPR_MEMBER && place->kind != EXPR_ADDRESS && !is_decay(place);
        if (is_address && place->operands.items[0]->kind == EXPR_NAME)
            return intrinsic_of(place->operands.items[0]) == INTRINSIC_GANG_SCRATCH;
    }
    return place->kind == EXPR_NAME && (place->symbol->spaces & FOR_BLOCK);
}

struct expr *grid_argument(const struct grid *grid, int number)
{
    return use(grid->kernel.captures.items[number].symbol);
}

void declare_indices(const struct grid *grid, struct stmt *block, struct expr *number, int extents,
                     struct symbol *const indices[AXES])
{
    for (int axis = 0; axis < AXES; axis++) {
        struct expr *extent = grid_argument(grid, extents + axis);
        struct expr *index = axis + 1 < AXES ? build_binary(OP_REMAINDER, clone_expr(number), extent) : number;
        append(block, new_declaration(indices[axis], index));
        number = build_binary(OP_DIVIDE, clone_expr(number), clone_expr(extent));
    }
}

thread_code_list unscheduled_codes(struct grid *grid)
{
    thread_code_list codes = {0};
    for (int target = 0; target < GRID_TARGETS; target++)
        if (grid->codes[target].body && !(target == GRID_ON_CPU ? grid->kernel.cpu.body : grid->gpu[target]))
            LIST_PUSH(codes, &grid->codes[target]);
    if (grid->usual.body && !grid->kernel.cpu.body)
        LIST_PUSH(codes, &grid->usual);
    return codes;
}
