/* streams.c: rows whose data is too large for the caches run a cache line at a time. An ordinary store first reads its
 * line from memory, so a loop that only overwrites an array does better with non-temporal stores. The CPU foresees the
 * loads from only a few arrays, so a loop that reads many asks for each one's lines ahead. */
#include "ir/loop.h"
#include "ir/tree.h"
#include "schedule/form.h"
#include "schedule/lanes/lanes.h"

#ifdef __x86_64__
enum { CAN_STREAM = true };
#else
enum { CAN_STREAM = false };
#endif

enum { LEAST_ROW_BYTES = 4096, BEYOND_CACHES = 32 << 20 };
enum { MANY_STREAMS = 6, NEIGHBOURHOOD = 8, PREFETCH_BYTES = 4 * LINE_BYTES };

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
    long size = type_size(element->type);
    if (element->kind != EXPR_INDEX || !type_is_arithmetic(element->type) || (size != 4 && size != 8) ||
        element->type->qualifiers || has_side_effects(element) || needs_variable_of(element, usage_of(body)))
        return NULL;
    bool is_dense = false;
    LIST_EACH(access, accesses_of(dimension_as_loop(row, body))) {
        if (access->expr == element)
            is_dense = access->base && access_is_dense(access, row->index);
        else if (access->is_write || root_variable(access->expr) == root_variable(element))
            return NULL;
    }
    return is_dense ? element : NULL;
}

/* Drops the constants that are added in subscripts, and sums them. */
static bool drop_shift(struct expr *expr, void *sum)
{
    long shift;
    while (expr->kind == EXPR_BINARY && (expr->op == OP_ADD || expr->op == OP_SUBTRACT) &&
           type_is_integer(expr->type) && constant_integer(expr->operands.items[1], &shift) && shift <= NEIGHBOURHOOD &&
           shift >= -NEIGHBOURHOOD) {
        *(long *)sum += expr->op == OP_ADD ? shift : -shift;
        *expr = *expr->operands.items[0];
    }
    return true;
}

/* The elements that come from memory. Of a stencil's neighbours that is the foremost; it leaves the others cached. */
static expr_list streams_read(const struct long_row *row)
{
    expr_list centres = {0}, foremost = {0};
    LIST(long) shifts = {0};
    LIST_EACH(read, dense_early_reads(dimension_as_loop(row->range, row->body), row->body, row->range->index)) {
        struct expr *centre = clone_expr(read->expr);
        long shift = 0;
        visit_expr(centre, &(struct visitor){.expr = drop_shift, .context = &shift});
        int known = 0;
        while (known < centres.count && !expr_equal(centres.items[known], centre))
            known++;
        if (known == centres.count) {
            LIST_PUSH(centres, centre);
            LIST_PUSH(foremost, read->expr);
            LIST_PUSH(shifts, shift);
        } else if (shift > shifts.items[known]) {
            foremost.items[known] = read->expr;
            shifts.items[known] = shift;
        }
    }
    return foremost.count < MANY_STREAMS ? (expr_list){0} : foremost;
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

/* Each turn runs `width` copies of `body` in vectors. */
static struct stmt *run_lines(const struct long_row *row, struct stmt *body, int width, expr_list streams)
{
    const struct token *at = body->first;
    struct symbol *lane = new_variable("lane", INT_TYPE, at);
    struct stmt *each = new_stmt(STMT_BLOCK, at), *loop = new_stmt(STMT_FOR, at);
    append(each, new_declaration(row->range->index, build_binary(OP_ADD, use(row->next), use(lane))));
    append(each, body);
    loop->expr = has_room(row->range, row->next, width);
    loop->step = build_update(OP_ADD, use(row->next), build_integer(width, INT_TYPE, at));
    loop->body = new_stmt(STMT_BLOCK, at);
    LIST_EACH(element, streams) {
        struct expr *ahead = fold(OP_ADD, address_at(row->range, *element, row->next), build_long(PREFETCH_BYTES, at));
        expr_list address = EXPRS(build_conversion(ahead, type_pointer(type_basic(TYPE_VOID))));
        append(loop->body, new_expression(build_intrinsic_call("__builtin_prefetch", type_basic(TYPE_VOID), address)));
    }
    append(loop->body, as_simd(lane_loop(lane, width, each), row->reductions));
    return loop;
}

static struct expr *outgrows_caches(const struct long_row *row, long iteration_bytes)
{
    return build_binary(OP_GREATER_EQUAL, clone_expr(row->iterations),
                        build_long(BEYOND_CACHES / iteration_bytes, row->body->first));
}

struct stmt *run_streaming(const struct long_row *row)
{
    const struct expr *element = CAN_STREAM && !row->reductions.count ? streamed_element(row->range, row->body) : NULL;
    if (!element)
        return NULL;
    const struct token *at = row->body->first;
    int size = (int)type_size(element->type), width = LINE_BYTES / size;
    struct symbol *line = new_variable("line", type_array(element->type, width), at);
    line->alignment = LINE_BYTES;
    struct stmt *body = clone_stmt(row->body), *block = new_stmt(STMT_BLOCK, at);
    last_statement(body)->expr->operands.items[0] =
        build_index(use(line), build_binary(OP_SUBTRACT, use(row->range->index), use(row->next)));
    struct stmt *lines = run_lines(row, body, width, streams_read(row));
    insert_before_last(lines->body, new_declaration(line, NULL));
    expr_list arguments = EXPRS(address_at(row->range, element, row->next), build_decay(use(line)));
    append(lines->body, new_expression(build_intrinsic_call("ferry_stream_line", type_basic(TYPE_VOID), arguments)));
    append(block, run_to_line(row->range, element, row->next, row->body));
    append(block, lines);
    append(block, new_expression(build_intrinsic("ferry_stream_end()", type_basic(TYPE_VOID), at)));
    struct expr *is_long = has_room(row->range, row->next, LEAST_ROW_BYTES / size);
    return new_if(build_both(outgrows_caches(row, size), is_long), block, NULL);
}

struct stmt *run_prefetching(const struct long_row *row)
{
    expr_list streams = streams_read(row);
    long bytes = 0, largest = 4;
    LIST_EACH(element, streams) {
        bytes += type_size((*element)->type);
        largest = type_size((*element)->type) > 4 ? 8 : largest;
    }
    if (!bytes)
        return NULL;
    return new_if(outgrows_caches(row, bytes),
                  run_lines(row, clone_stmt(row->body), (int)(LINE_BYTES / largest), streams), NULL);
}
