/* prefetch.c: software prefetching. The CPU foresees the lines of only a few arrays, and loses track where rows from
 * memory mix with rows that a stencil has left in the cache. Such loops ask for their lines ahead. */
#include "vectorise/long_rows.h"

#include "analysis/variance.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "transform/transform.h"

enum { MANY_STREAMS = 6, MOST_STREAMS = 48, NEIGHBOURHOOD = 8, ROW_APART_BYTES = 2 * CACHE_LINE_BYTES };
/* The streams share these lines: enough to cover memory's latency, and few enough to stay in the first cache. */
enum { LINES_AHEAD = 192, LEAST_LINES_AHEAD = 4 };

struct expr *outgrows(const struct row *row, long cache_bytes, long iteration_bytes)
{
    return build_binary(OP_GREATER_EQUAL, clone_expr(row->nest_iterations),
                        build_long(cache_bytes / iteration_bytes, row->body->first));
}

struct expr *address_at_next(const struct row *row, const struct expr *element)
{
    struct expr *address = build_address(clone_expr(element));
    replace_in_expr(address, use(row->range.index), build_conversion(use(row->next), row->range.index->type));
    return address;
}

bool is_foreseeable(const struct row *row, const struct access *access)
{
    usage uses = usage_of(row->body);
    struct expr *place = access->expr;
    for (; is_memory_place(place) && place->type->kind != TYPE_POINTER;
         place = without_conversions(place->operands.items[0]))
        if (place->kind == EXPR_INDEX &&
            !(is_invariant(place->operands.items[1], uses) && is_harmless(new_expression(place->operands.items[1]))))
            return false;
    return access->base && access_is_dense(access, row->range.index) && type_is_arithmetic(access->expr->type) &&
           (place->kind == EXPR_NAME || is_harmless(new_expression(place))) && is_steady(place, uses);
}

/* Drops the small constants that are added in subscripts. */
static bool drop_shift(struct expr *expr, void *context)
{
    (void)context;
    long shift;
    while (expr->kind == EXPR_BINARY && (expr->op == OP_ADD || expr->op == OP_SUBTRACT) &&
           type_is_integer(expr->type) && constant_integer(expr->operands.items[1], &shift) && shift <= NEIGHBOURHOOD &&
           shift >= -NEIGHBOURHOOD)
        *expr = *expr->operands.items[0];
    return true;
}

/* Of a stencil's neighbouring elements, only the foremost comes from memory. */
struct stream {
    struct expr *centre;
    const struct access *foremost;
};

struct streams {
    LIST(struct stream) all;
    bool has_stencil; /* some array is read in several rows */
};

static void add_to_streams(struct streams *streams, const struct access *access)
{
    struct stream added = {clone_expr(access->expr), access};
    visit_expr(added.centre, &(struct visitor){.expr = drop_shift});
    LIST_EACH(known, streams->all) {
        if (!expr_equal(known->foremost->base, access->base))
            continue;
        long bytes;
        poly lead = poly_subtract(access_offset(access), access_offset(known->foremost));
        streams->has_stencil |= !poly_is_constant(lead, &bytes) || bytes > ROW_APART_BYTES || bytes < -ROW_APART_BYTES;
        if (expr_equal(known->centre, added.centre)) {
            *known = poly_leading_sign(lead) > 0 ? added : *known;
            return;
        }
    }
    LIST_PUSH(streams->all, added);
}

static bool looks_back(const struct stream *stream)
{
    poly offset = access_offset(stream->foremost);
    LIST_EACH(term, offset->terms)
        if (term->factor < 0 && term->atoms.count)
            return true;
    return false;
}

/* Of three evenly spaced rows of a stencil, the foremost has brought the other two into the cache. */
static bool is_behind(const struct streams *streams, const struct stream *stream)
{
    LIST_EACH(rear, streams->all)
        LIST_EACH(middle,
                  (stream == rear || expr_equal(stream->foremost->base, rear->foremost->base)) && looks_back(rear)
                      ? streams->all
                      : (struct streams){0}.all)
            LIST_EACH(front, stream == rear || stream == middle ? streams->all : (struct streams){0}.all) {
                poly step = poly_subtract(access_offset(front->foremost), access_offset(middle->foremost));
                if (expr_equal(front->foremost->base, rear->foremost->base) &&
                    expr_equal(middle->foremost->base, rear->foremost->base) && poly_leading_sign(step) > 0 &&
                    poly_is_zero(poly_subtract(
                        step, poly_subtract(access_offset(middle->foremost), access_offset(rear->foremost)))))
                    return true;
            }
    return false;
}

/* None, if the CPU foresees them. Ferry's own arrays are in the cache already. */
static struct streams streams_of(const struct row *row, struct stmt *body)
{
    struct stmt *loop = dimension_as_loop(&row->range, body);
    struct streams streams = {0};
    LIST_EACH(read, dense_early_reads(loop, body, row->range.index))
        add_to_streams(&streams, read);
    LIST_EACH(access, accesses_of(loop))
        if (is_foreseeable(row, access) && !expr_mentions(access->expr, row->next))
            add_to_streams(&streams, access);
    struct streams leading = {.has_stencil = streams.has_stencil};
    LIST_EACH(stream, streams.all)
        if ((streams.all.count >= MANY_STREAMS || streams.has_stencil) && streams.all.count <= MOST_STREAMS &&
            !is_behind(&streams, stream))
            LIST_PUSH(leading.all, *stream);
    return leading;
}

int count_prefetches(const struct row *row)
{
    return streams_of(row, row->body).all.count;
}

static struct stmt *prefetches(const struct row *row, struct streams streams)
{
    const struct token *at = row->body->first;
    struct stmt *block = new_stmt(STMT_BLOCK, at);
    LIST_EACH(stream, streams.all) {
        long share = LINES_AHEAD / streams.all.count;
        long bytes = CACHE_LINE_BYTES * (share > LEAST_LINES_AHEAD ? share : LEAST_LINES_AHEAD);
        struct expr *element = stream->foremost->expr;
        expr_list address = EXPRS(
            build_binary(OP_ADD, build_address(clone_expr(element)), build_long(bytes / type_size(element->type), at)));
        append(block, new_expression(build_external_call("__builtin_prefetch", type_basic(TYPE_VOID), address)));
    }
    return block;
}

struct stmt *run_lines(const struct row *row, struct stmt *body, int width, struct stmt *after)
{
    struct row with_body = *row;
    struct stmt *ahead = prefetches(row, streams_of(row, body));
    with_body.body = new_stmt(STMT_BLOCK, body->first);
    append(with_body.body, clone_stmt(ahead));
    append(with_body.body, body);
    struct strips lines = run_strips(&with_body, (struct widths){.whole = width});
    if (!lines.code)
        return NULL;
    struct stmt *turn = new_stmt(STMT_BLOCK, body->first), *block = new_stmt(STMT_BLOCK, body->first);
    append(turn, lines.loop->body);
    append(turn, after);
    lines.loop->body = turn;
    append(block, lines.code);
    /* The rest of the row would leave a gap in what is asked for. */
    replace_in_stmt(ahead, use(row->range.index), build_conversion(use(row->next), row->range.index->type));
    append(block, ahead->children.count ? new_if(has_room(row, 1), ahead, NULL) : NULL);
    return block;
}

struct stmt *run_prefetching(const struct row *row)
{
    long bytes = 0, largest = 4;
    LIST_EACH(stream, streams_of(row, row->body).all) {
        bytes += type_size(stream->foremost->expr->type);
        largest = type_size(stream->foremost->expr->type) > 4 ? 8 : largest;
    }
    struct stmt *lines = bytes ? run_lines(row, row->body, (int)(CACHE_LINE_BYTES / largest), NULL) : NULL;
    return lines ? new_if(outgrows(row, 8L * SECOND_CACHE_BYTES, bytes), lines, NULL) : NULL;
}
