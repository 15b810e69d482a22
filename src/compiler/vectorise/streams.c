/* streams.c: non-temporal stores. An ordinary store first reads its cache line from memory. A row that only overwrites
 * arrays too large for the caches gathers a line of each, and stores it past them. */
#include "ir/loop.h"
#include "ir/tree.h"
#include "transform/transform.h"
#include "vectorise/long_rows.h"

enum { LEAST_ROW_BYTES = 768, MOST_OUTPUTS = 4, MOST_STREAMS = 9, MOST_TESTS = 12 };

struct output {
    struct expr *element;
    struct symbol *line;
};

struct streamer {
    const struct row *row;
    LIST(struct output) outputs;
    long size;       /* of their elements */
    expr_list tests; /* that no store is read under another name before it leaves its line */
    symbol_list read;
};

static struct expr *in_line(const struct streamer *s, const struct output *output)
{
    return build_index(use(output->line), build_binary(OP_SUBTRACT, use(s->row->range.index), use(s->row->next)));
}

static struct expr *distance(const struct streamer *s, const struct expr *from, const struct expr *to)
{
    return fold(OP_SUBTRACT, address_at_next(s->row, to), address_at_next(s->row, from));
}

/* No iteration reads what another writes, so only the same iteration's earlier stores matter. */
static bool take_read(struct streamer *s, const struct access *read)
{
    const struct output *last = s->outputs.count ? &s->outputs.items[s->outputs.count - 1] : NULL;
    if (last && expr_equal(read->expr, last->element)) {
        *read->expr = *in_line(s, last);
        return true;
    }
    symbols_add(&s->read, root_variable(read->expr));
    if (last && (!is_foreseeable(s->row, read) || type_size(read->expr->type) != s->size))
        return false;
    LIST_EACH(output, s->outputs)
        LIST_PUSH(s->tests, distance(s, output->element, read->expr));
    return true;
}

/* Takes only a store that is all of `stmt`, and so is made in every iteration. */
static bool take_write(struct streamer *s, const struct access *write, const struct stmt *stmt)
{
    struct expr *element = write->expr;
    long size = type_size(element->type);
    if (stmt->kind != STMT_EXPRESSION || stmt->expr->kind != EXPR_ASSIGN || stmt->expr->operands.items[0] != element ||
        element->kind != EXPR_INDEX || !type_is_arithmetic(element->type) || (size != 4 && size != 8) ||
        (s->size && size != s->size) || !write->base || !access_is_dense(write, s->row->range.index) ||
        has_side_effects(element) || needs_variable_of(element, usage_of(s->row->body)))
        return false;
    s->size = size;
    struct output output = {clone_expr(element),
                            new_variable("line", type_array(element->type, CACHE_LINE_BYTES / size), stmt->first)};
    output.line->alignment = CACHE_LINE_BYTES;
    LIST_PUSH(s->outputs, output);
    *element = *in_line(s, &output);
    return true;
}

/* Has `body`, a copy of the row's, store to lines. A line that has just been read is better stored as usual. */
static bool redirect_stores(struct streamer *s, struct stmt *body)
{
    LIST_EACH(stmt, body->children) {
        access_list accesses = accesses_of(dimension_as_loop(&s->row->range, *stmt));
        LIST_EACH(access, accesses)
            if (!access->is_write && !take_read(s, access))
                return false;
        LIST_EACH(access, accesses)
            if (access->is_write && !take_write(s, access, *stmt))
                return false;
    }
    LIST_EACH(output, s->outputs)
        if (symbols_include(s->read, root_variable(output->element)))
            return false;
    return s->outputs.count && s->outputs.count <= MOST_OUTPUTS && s->tests.count <= MOST_TESTS;
}

static struct expr *offset_in_line(struct expr *bytes)
{
    return fold(OP_BIT_AND, bytes, build_long(CACHE_LINE_BYTES - 1, bytes->first));
}

/* Runs the iterations before the start of a line. */
static struct stmt *run_to_line(const struct streamer *s)
{
    const struct token *at = s->row->at;
    struct stmt *block = new_stmt(STMT_BLOCK, at);
    struct expr *bytes =
        offset_in_line(fold(OP_SUBTRACT, build_long(0, at), address_at_next(s->row, s->outputs.items[0].element)));
    struct row head = *s->row;
    head.range.bound =
        append_value(block, "aligned", fold(OP_ADD, use(head.next), fold(OP_DIVIDE, bytes, build_long(s->size, at))));
    append(block, run_strips(&head, (struct widths){.masked = head.target.vector_bytes / 8}).code);
    append(block, new_expression(build_assign(use(head.next), clone_expr(head.range.bound))));
    return block;
}

/* The lines of all outputs must start in the same iteration. */
static struct expr *is_worth_streaming(const struct streamer *s)
{
    const struct row *row = s->row;
    struct expr *test = build_both(has_room(row, LEAST_ROW_BYTES / (int)s->size),
                                   outgrows(row, LAST_CACHE_BYTES, s->size * s->outputs.count));
    struct expr *skew_of_first =
        fold(OP_REMAINDER, address_at_next(row, s->outputs.items[0].element), build_long(s->size, row->at));
    test = build_both(test, build_unary(OP_NOT, skew_of_first));
    for (int i = 1; i < s->outputs.count; i++) {
        struct expr *skew = offset_in_line(distance(s, s->outputs.items[0].element, s->outputs.items[i].element));
        test = build_both(test, build_unary(OP_NOT, skew));
    }
    LIST_EACH(is_apart, s->tests)
        test = build_both(test, *is_apart);
    return test;
}

struct stmt *run_streaming(const struct row *row, struct symbol *has_streamed)
{
    const struct token *at = row->body->first;
    struct streamer s = {.row = row};
    struct stmt *body = clone_stmt(row->body), *block = new_stmt(STMT_BLOCK, at), *stores = new_stmt(STMT_BLOCK, at);
    if (!row->target.is_x86 || count_prefetches(row) > MOST_STREAMS || jumps_from(body, STMT_CONTINUE) ||
        !redirect_stores(&s, body))
        return NULL;
    LIST_EACH(output, s.outputs) {
        expr_list arguments = EXPRS(address_at_next(row, output->element), build_decay(use(output->line)));
        append(stores, new_expression(build_external_call("ferry_stream_line", type_basic(TYPE_VOID), arguments)));
        append(block, new_declaration(output->line, NULL));
    }
    struct stmt *lines = run_lines(row, body, (int)(CACHE_LINE_BYTES / s.size), stores);
    append(block, run_to_line(&s));
    append(block, lines);
    append(block, new_expression(build_assign(use(has_streamed), build_long(1, at))));
    return lines ? new_if(is_worth_streaming(&s), block, NULL) : NULL;
}
