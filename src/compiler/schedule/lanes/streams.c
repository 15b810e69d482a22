/* streams.c: an ordinary store first reads its cache line from memory. A loop that only overwrites an array too large
 * for the caches does better with non-temporal stores of whole lines. */
#include "analysis/access.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "schedule/lanes/lanes.h"

#ifdef __x86_64__
enum { CAN_STREAM = true };
#else
enum { CAN_STREAM = false };
#endif

enum { LINE_BYTES = 64, LEAST_ROW_BYTES = 4096, BEYOND_CACHES = 32 << 20 };

static struct stmt *last_statement(struct stmt *stmt)
{
    while (stmt->kind == STMT_BLOCK && stmt->children.count)
        stmt = stmt->children.items[stmt->children.count - 1];
    return stmt;
}

/* The element that each iteration ends by assigning, if that is all it writes, and it reads nothing of that array. */
static struct expr *streamed_element(const struct dimension *row, struct stmt *body)
{
    const struct stmt *last = last_statement(body);
    if (last->kind != STMT_EXPRESSION || last->expr->kind != EXPR_ASSIGN || jumps_from(body, STMT_CONTINUE))
        return NULL;
    struct expr *element = last->expr->operands.items[0];
    long size = type_size(element->type), bytes;
    if (element->kind != EXPR_INDEX || !type_is_arithmetic(element->type) || (size != 4 && size != 8) ||
        element->type->qualifiers || has_side_effects(element))
        return NULL;
    usage own = usage_of(body), needed = {0};
    usage_add_expr(&needed, element);
    LIST_EACH(used, needed)
        if (usage_find(own, used->symbol).is_declared)
            return NULL;
    bool is_dense = false;
    LIST_EACH(access, accesses_of(dimension_as_loop(row, body))) {
        poly stride, rest;
        if (access->expr == element)
            is_dense = access->base && poly_split(access_offset(access), use(row->index), &stride, &rest) &&
                       poly_is_constant(stride, &bytes) && bytes == size;
        else if (access->is_write || root_variable(access->expr) == root_variable(element))
            return NULL;
    }
    return is_dense ? element : NULL;
}

static struct expr *address_at(const struct dimension *row, const struct expr *element, struct symbol *next)
{
    struct expr *address = build_address(clone_expr(element));
    replace_in_expr(address, use(row->index), use(next));
    return address;
}

/* Runs single iterations up to the start of a line. */
static struct stmt *run_to_line(const struct dimension *row, const struct expr *element, struct symbol *next,
                                struct stmt *body)
{
    const struct token *at = body->first;
    struct stmt *loop = new_stmt(STMT_FOR, at);
    struct expr *offset = fold(OP_BIT_AND, address_at(row, element, next), build_long(LINE_BYTES - 1, at));
    loop->expr = build_both(build_binary(OP_LESS, use(next), clone_expr(row->bound)), offset);
    loop->step = build_update(OP_ADD, use(next), build_integer(1, INT_TYPE, at));
    loop->body = new_stmt(STMT_BLOCK, at);
    append(loop->body, new_declaration(row->index, use(next)));
    append(loop->body, clone_stmt(body));
    return loop;
}

static struct stmt *run_lines(const struct dimension *row, const struct expr *element, struct symbol *next,
                              struct stmt *body)
{
    const struct token *at = body->first;
    int width = LINE_BYTES / (int)type_size(element->type);
    struct symbol *line = new_variable("line", type_array(element->type, width), at),
                  *lane = new_variable("lane", INT_TYPE, at);
    line->alignment = LINE_BYTES;
    struct stmt *each = new_stmt(STMT_BLOCK, at), *loop = new_stmt(STMT_FOR, at);
    append(each, new_declaration(row->index, build_binary(OP_ADD, use(next), use(lane))));
    append(each, clone_stmt(body));
    last_statement(each)->expr->operands.items[0] = build_index(use(line), use(lane));
    loop->expr = has_room(row, next, width);
    loop->step = build_update(OP_ADD, use(next), build_integer(width, INT_TYPE, at));
    loop->body = new_stmt(STMT_BLOCK, at);
    append(loop->body, new_declaration(line, NULL));
    append(loop->body, new_hint("omp simd", lane_loop(lane, width, each), at));
    expr_list arguments = EXPRS(address_at(row, element, next), build_decay(use(line)));
    append(loop->body, new_expression(build_intrinsic_call("ferry_stream_line", type_basic(TYPE_VOID), arguments)));
    return loop;
}

struct stmt *run_streaming(const struct dimension *row, struct symbol *next, struct stmt *body, struct expr *iterations)
{
    const struct expr *element = CAN_STREAM ? streamed_element(row, body) : NULL;
    if (!element)
        return NULL;
    const struct token *at = body->first;
    struct stmt *block = new_stmt(STMT_BLOCK, at);
    append(block, run_to_line(row, element, next, body));
    append(block, run_lines(row, element, next, body));
    append(block, new_expression(build_intrinsic("ferry_stream_end()", type_basic(TYPE_VOID), at)));
    long size = type_size(element->type);
    struct expr *is_large = build_binary(OP_GREATER_EQUAL, iterations, build_long(BEYOND_CACHES / size, at));
    return new_if(build_both(is_large, has_room(row, next, LEAST_ROW_BYTES / (int)size)), block, NULL);
}
