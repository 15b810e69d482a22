/* lines.c: the CPU foresees the lines of only a few arrays, so a row that uses many asks for them ahead. */
#include "schedule/lanes/lines.h"

#include "ir/loop.h"
#include "ir/tree.h"
#include "schedule/form.h"
#include "schedule/lanes/tidy.h"

enum { BEYOND_CACHES = 32 << 20, MANY_STREAMS = 6, NEIGHBOURHOOD = 8, PREFETCH_BYTES = 4 * LINE_BYTES };

struct expr *outgrows_caches(const struct long_row *row, long iteration_bytes)
{
    return build_binary(OP_GREATER_EQUAL, clone_expr(row->iterations),
                        build_long(BEYOND_CACHES / iteration_bytes, row->body->first));
}

struct expr *address_at_next(const struct long_row *row, const struct expr *element)
{
    struct expr *address = build_address(clone_expr(element));
    replace_in_expr(address, use(row->range->index), use(row->next));
    return address;
}

static bool find_division(struct expr *expr, void *found)
{
    *(bool *)found |= may_trap_in_division(expr);
    return true;
}

bool is_foreseeable(const struct long_row *row, const struct access *access)
{
    bool divides = false;
    visit_expr(access->expr, &(struct visitor){.expr = find_division, .context = &divides});
    return access->base && access_is_dense(access, row->range->index) && type_is_arithmetic(access->expr->type) &&
           !divides && has_steady_address(access->expr, usage_of(row->body));
}

/* Drops the small constants that are added in subscripts, and sums them. */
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

/* Of a stencil's neighbouring elements, only the foremost comes from memory. */
struct stream {
    struct expr *centre, *foremost;
    long shift;
};
typedef LIST(struct stream) stream_list;

static void add_to_streams(stream_list *streams, struct expr *element)
{
    struct stream added = {clone_expr(element), element, 0};
    visit_expr(added.centre, &(struct visitor){.expr = drop_shift, .context = &added.shift});
    LIST_EACH(known, *streams)
        if (expr_equal(known->centre, added.centre)) {
            *known = added.shift > known->shift ? added : *known;
            return;
        }
    LIST_PUSH(*streams, added);
}

/* None, unless they are many. Ferry's own arrays are in the cache already. */
static stream_list streams_of(const struct long_row *row, struct stmt *body)
{
    struct stmt *loop = dimension_as_loop(row->range, body);
    stream_list streams = {0};
    LIST_EACH(read, dense_early_reads(loop, body, row->range->index))
        add_to_streams(&streams, read->expr);
    LIST_EACH(access, accesses_of(loop))
        if (is_foreseeable(row, access) && !expr_mentions(access->expr, row->next))
            add_to_streams(&streams, access->expr);
    return streams.count < MANY_STREAMS ? (stream_list){0} : streams;
}

int count_many_streams(const struct long_row *row)
{
    return streams_of(row, row->body).count;
}

static struct strips run_as_simd(const struct long_row *row, struct stmt *body, int width)
{
    const struct token *at = body->first;
    struct symbol *lane = new_variable("lane", INT_TYPE, at);
    struct stmt *each = new_stmt(STMT_BLOCK, at), *loop = new_stmt(STMT_FOR, at);
    append(each, new_declaration(row->range->index, build_binary(OP_ADD, use(row->next), use(lane))));
    append(each, clone_stmt(body));
    loop->expr = has_room(row->range, row->next, width);
    loop->step = build_update(OP_ADD, use(row->next), build_integer(width, INT_TYPE, at));
    loop->body = as_simd(lane_loop(lane, width, each), row->reductions);
    return (struct strips){.code = loop, .loop = loop};
}

struct stmt *run_lines(const struct long_row *row, struct stmt *body, int width, struct stmt *after)
{
    const struct token *at = body->first;
    struct strips lines = row->needs_strips ? run_strips(row->options, row->range, row->next, body, row->reductions,
                                                         (struct strip_size){.width = width})
                                            : run_as_simd(row, body, width);
    if (lines.traits.obstacle)
        return NULL;
    struct stmt *turn = new_stmt(STMT_BLOCK, at);
    LIST_EACH(stream, streams_of(row, body)) {
        struct expr *ahead = fold(OP_ADD, address_at_next(row, stream->foremost), build_long(PREFETCH_BYTES, at));
        expr_list address = EXPRS(build_conversion(ahead, type_pointer(type_basic(TYPE_VOID))));
        append(turn, new_expression(build_intrinsic_call("__builtin_prefetch", type_basic(TYPE_VOID), address)));
    }
    append(turn, lines.loop->body);
    append(turn, after);
    lines.loop->body = turn;
    return lines.code;
}

struct stmt *run_prefetching(const struct long_row *row)
{
    long bytes = 0, largest = 4;
    LIST_EACH(stream, streams_of(row, row->body)) {
        bytes += type_size(stream->foremost->type);
        largest = type_size(stream->foremost->type) > 4 ? 8 : largest;
    }
    struct stmt *lines = bytes ? run_lines(row, row->body, (int)(LINE_BYTES / largest), NULL) : NULL;
    return lines ? new_if(outgrows_caches(row, bytes), lines, NULL) : NULL;
}
