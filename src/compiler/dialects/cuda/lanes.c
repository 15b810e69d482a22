/* lanes.c: gives each shuffle and vote on a CPU a second form, for code that runs whole warps in vector lanes.
 *
 *     __shfl_xor_sync(mask, v, 4)
 * becomes
 *     @warps_in_lanes ? @permute(v, @lane ^ 4) : __shfl_xor_sync(mask, v, 4)
 *
 * cpu/block/warps.c chooses between them. */
#include "dialects/cuda/kernel.h"

#include <string.h>

static bool starts_with(const char *name, const char *prefix)
{
    return !strncmp(name, prefix, strlen(prefix));
}

static struct expr *binary(enum operator op, struct expr *left, struct expr *right)
{
    return build_binary(op, clone_expr(left), clone_expr(right));
}

/* The rules are those of PTX's shfl.sync. */
static struct expr *source_lane(const char *name, struct expr *by, struct expr *width)
{
    struct expr *lane = build_intrinsic(INTRINSIC_LANE, by->first);
    struct expr *first = binary(OP_BIT_AND, lane, build_unary(OP_NEGATE, width)), *end = binary(OP_ADD, first, width);
    if (starts_with(name, "__shfl_up"))
        return build_choice(binary(OP_GREATER_EQUAL, binary(OP_SUBTRACT, lane, by), first),
                            binary(OP_SUBTRACT, lane, by), lane);
    if (starts_with(name, "__shfl_down") || starts_with(name, "__shfl_xor")) {
        struct expr *other = binary(starts_with(name, "__shfl_xor") ? OP_BIT_XOR : OP_ADD, lane, by);
        return build_choice(binary(OP_LESS, other, end), other, lane);
    }
    return binary(OP_ADD, first,
                  binary(OP_BIT_AND, by, binary(OP_SUBTRACT, width, build_integer(1, INT_TYPE, by->first))));
}

/* The arguments are the value, the amount and the width. Whatever those are, the source is a lane of the warp. */
static struct expr *shuffle(struct stmt *before, const char *name, struct expr **arguments)
{
    struct expr *last = build_integer(WARP_LANES - 1, INT_TYPE, before->first);
    struct expr *by = append_value(before, "by", binary(OP_BIT_AND, build_conversion(arguments[1], INT_TYPE), last));
    struct expr *source = source_lane(name, by, append_value(before, "width", arguments[2]));
    return build_intrinsic_call(INTRINSIC_PERMUTE, arguments[0]->type,
                                EXPRS(arguments[0], binary(OP_BIT_AND, source, last)));
}

/* `mask` may be null, for the lanes that are here together. */
static struct expr *vote(const char *name, struct expr *mask, struct expr *holds)
{
    bool is_all = starts_with(name, "__all");
    struct expr *votes = build_intrinsic_call(INTRINSIC_BALLOT, type_basic(TYPE_UINT),
                                              EXPRS(is_all ? build_unary(OP_NOT, holds) : holds));
    votes = mask ? build_binary(OP_BIT_AND, votes, mask) : votes;
    if (!is_all && !starts_with(name, "__any"))
        return votes;
    return build_binary(is_all ? OP_EQUAL : OP_NOT_EQUAL, votes, build_integer(0, INT_TYPE, holds->first));
}

/* Null unless it is a shuffle or a vote. Statements that must come first go to `before`. */
static struct expr *form_in_lanes(struct stmt *before, const char *name, struct expr *call)
{
    bool has_mask = strstr(name, "_sync");
    struct expr **arguments = call->operands.items + 1, *mask = has_mask ? arguments[0] : NULL;
    int count = call->operands.count - 1 - has_mask;
    if (starts_with(name, "__shfl") && count == 3 && type_is_arithmetic(call->type) && type_size(call->type) >= 4) {
        append(before, has_side_effects(mask) ? new_expression(mask) : NULL);
        return shuffle(before, name, arguments + has_mask);
    }
    if (count == 1 && (starts_with(name, "__ballot") || starts_with(name, "__any") || starts_with(name, "__all")))
        return vote(name, mask, arguments[has_mask]);
    return strcmp(name, "__activemask") ? NULL : vote(name, NULL, build_integer(1, INT_TYPE, call->first));
}

static bool add_form_in_lanes(struct expr *call, void *context)
{
    const struct symbol *callee = called_function(call);
    if (!callee || !is_header_function(callee))
        return true;
    LIST_EACH(operand, call->operands)
        visit_expr(*operand, &(struct visitor){.expr = add_form_in_lanes, .context = context});
    struct expr *block = arena_copy(call, sizeof *call);
    *block = (struct expr){.kind = EXPR_BLOCK,
                           .type = call->type,
                           .first = call->first,
                           .last = call->last,
                           .block = new_stmt(STMT_BLOCK, call->first)};
    struct expr *value = form_in_lanes(block->block, callee->name, clone_expr(call));
    if (!value)
        return false;
    append(block->block, new_expression(build_conversion(value, call->type)));
    rename_apart(block->block);
    struct expr *in_lanes = build_intrinsic(INTRINSIC_WARPS_IN_LANES, call->first);
    overwrite(call, build_choice(in_lanes, block, arena_copy(call, sizeof *call)));
    return false;
}

static bool find_yield(struct stmt *stmt, void *found)
{
    *(bool *)found |= is_construct(stmt, CONSTRUCT_BARRIER) && stmt->construct->levels == BARRIER_YIELD;
    return true;
}

/* Threads that wait for each other do not keep in step. */
void offer_warps_in_lanes(struct module *module)
{
    LIST_EACH(grid, module->grids) {
        bool waits = false;
        struct stmt *body = (*grid)->codes[GRID_ON_CPU].body;
        visit_stmt(body, &(struct visitor){.stmt = find_yield, .context = &waits});
        if (!waits)
            visit_stmt(body, &(struct visitor){.expr = add_form_in_lanes});
    }
}
