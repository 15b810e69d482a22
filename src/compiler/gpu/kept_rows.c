/* kept_rows.c: a row that the lanes read in several loops stays in their registers.
 *
 *     for (turn) most = max(most, a[k]);                   for (turn) sum += exp(a[k] - most);
 * becomes
 *     for (turn) { kept[turn] = a[k]; most = max(...); }   for (turn) sum += exp(kept[turn] - most);
 *
 * Registers have no subscripts, so the loops must unroll fully. That takes a variant that fixes the sizes, and a row of
 * a few turns. The variant must also know that no store reaches the row. */
#include "analysis/analysis.h"
#include "analysis/launch.h"
#include "gpu/lane_groups.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "transform/transform.h"

enum { MOST_TURNS = 16, MOST_BYTES = 8 /* for each turn */, MOST_NODES = 80 };

struct row {
    struct lane_loop first;
    struct expr *load;
    struct symbol *kept; /* null until a later loop reads it */
};

struct rows {
    const struct kernel *kernel;
    struct stmt *loop;
    usage uses, own;
    const struct definitions *definitions;
    symbol_list written;
    LIST(struct row) read;
    stmt_list unrolled;
    long bytes;
};

struct rows *start_rows(const struct kernel *kernel, struct stmt *loop)
{
    struct rows *rows =
        NEW(struct rows, kernel, loop, usage_of(loop), usage_of(loop->body), .definitions = definitions_of(loop));
    LIST_EACH(access, accesses_of(loop)) {
        if (access->is_write && !(access->base && named_variable(access->base)))
            return NULL;
        if (access->is_write)
            symbols_add(&rows->written, named_variable(access->base));
    }
    return has_only_pure_calls(loop) ? rows : NULL;
}

static struct expr *keepable_load(const struct rows *rows, const struct lane_loop *loop, const struct access *access)
{
    struct expr *load = written_out(rows->definitions, access->expr), *steady = clone_expr(load);
    struct symbol *array = root_variable(load);
    const struct capture *capture = array ? find_capture(rows->kernel->captures, array) : NULL;
    if (!capture || capture->kind == CAPTURE_VALUE || symbols_include(rows->written, array) ||
        may_change(rows->uses, array) || find_private(rows->kernel->privates, array) || !is_quiet(load) ||
        !type_is_arithmetic(load->type) || !access_is_dense(access, loop->range.index))
        return NULL;
    replace_in_expr(steady, use(loop->range.index), build_integer(0, loop->range.index->type, load->first));
    return needs_variable_of(steady, rows->own) || accesses_of(new_expression(steady)).count > 1 ? NULL : load;
}

static struct expr *keeps(const struct lane_loop *loop)
{
    const struct token *at = loop->turn->token;
    struct expr *room = fold(OP_MULTIPLY, use(loop->lanes), build_long(MOST_TURNS, at));
    return build_both(build_external("ferry_keeps_rows", INT_TYPE, at),
                      build_binary(OP_LESS_EQUAL, dimension_count(&loop->range), room));
}

static void unroll_once(struct rows *rows, struct stmt *loop)
{
    LIST_EACH(done, rows->unrolled)
        if (*done == loop)
            return;
    LIST_PUSH(rows->unrolled, loop);
    *loop = *new_hint("FERRY_UNROLL_ROW", moved(loop), loop->first);
}

static bool keep(struct rows *rows, struct row *row, struct stmt *declarations)
{
    const struct type *type = type_unqualified(row->load->type);
    if (row->kept || rows->bytes + type_size(type) > MOST_BYTES)
        return row->kept;
    rows->bytes += type_size(type);
    row->kept = new_variable("kept", type_array(type, MOST_TURNS), row->load->first);
    append(declarations, new_declaration(row->kept, NULL));
    struct stmt *body = row->first.body, *rest = moved(body);
    struct expr *store = build_assign(build_index(use(row->kept), use(row->first.turn)), clone_expr(row->load));
    *body = *new_stmt(STMT_BLOCK, rest->first);
    append(body, new_if(keeps(&row->first), new_expression(store), NULL));
    append(body, rest);
    unroll_once(rows, row->first.code);
    return true;
}

static struct row *earlier_read(const struct rows *rows, const struct lane_loop *loop, const struct expr *load)
{
    LIST_EACH(row, rows->read) {
        const struct dimension *range = &row->first.range;
        struct expr *theirs = clone_expr(row->load);
        replace_in_expr(theirs, use(range->index), use(loop->range.index));
        if (row->first.code != loop->code && range->index->type->kind == loop->range.index->type->kind &&
            range->test == loop->range.test && expr_equal(range->first, loop->range.first) &&
            expr_equal(range->bound, loop->range.bound) && expr_equal(range->step, loop->range.step) &&
            expr_equal(theirs, load))
            return row;
    }
    return NULL;
}

void keep_rows(struct rows *rows, struct lane_loop loop, bool always_runs, struct stmt *declarations)
{
    if (!is_argument_value(rows->kernel, dimension_count(&loop.range)) || holds_loop(loop.body) ||
        tree_size(loop.body) > MOST_NODES)
        return;
    LIST_EACH(access, accesses_of(dimension_as_loop(&loop.range, loop.body))) {
        struct expr *load = keepable_load(rows, &loop, access);
        struct row *row = load ? earlier_read(rows, &loop, load) : NULL;
        if (row && keep(rows, row, declarations)) {
            struct expr *kept = build_index(use(row->kept), use(loop.turn));
            overwrite(access->expr, build_choice(keeps(&loop), kept, clone_expr(access->expr)));
            unroll_once(rows, loop.code);
        } else if (load && !row && always_runs && !access->conditions) {
            LIST_PUSH(rows->read, (struct row){loop, .load = load});
        }
    }
}
