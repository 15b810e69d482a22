/* own_elements.c: if-conversion of stores to a tile. A store under a mask is slow on many CPUs, and is needless in
 * memory that one CPU thread has to itself.
 *
 *     if (c) tile[y][x] = v;
 * becomes
 *     own = tile[y][x]; if (c) own = v; tile[y][x] = own;
 *
 * Needs: the piece reaches no other element of the array, and this one is within bounds for every thread. */
#include "cpu/block/block.h"

struct search {
    const struct block_facts *facts;
    usage uses; /* of all the code */
    struct stmt *piece;
    expr_list elements;
    struct expr *counted;
    int count;
};

/* Whether the subscript is one axis's index plus a constant, and fits the array. */
static bool stays_within(const struct thread_code *code, struct expr *subscript, long length, int axis)
{
    no_wrap_list assumed = {0};
    long offset = -1, extent = 0;
    bool is_near = poly_gap(affine_form(NULL, subscript, &assumed), poly_atom(use(code->thread[axis])), &offset);
    LIST_EACH(assumption, assumed)
        is_near &= type_size(assumption->type) >= (long)sizeof(int);
    return is_near && offset >= 0 && constant_integer(code->extents[axis], &extent) && offset + extent <= length;
}

/* The shared array of which `place` is the thread's own element, or null. */
static struct symbol *tile_of(const struct thread_code *code, struct expr *place)
{
    int axis = 0;
    for (; axis < AXES && place->kind == EXPR_INDEX && is_decay(place->operands.items[0]); axis++) {
        struct expr *array = place->operands.items[0]->operands.items[0];
        if (!stays_within(code, place->operands.items[1], array->type->length, axis))
            return NULL;
        place = array;
    }
    return axis && place->kind == EXPR_NAME && symbols_include(code->shared, place->symbol) ? place->symbol : NULL;
}

static bool count_equal(struct expr *expr, void *context)
{
    struct search *s = context;
    s->count += expr_equal(expr, s->counted);
    return true;
}

static bool find_store(struct expr *expr, void *context)
{
    struct search *s = context;
    struct expr *place = is_store(expr) ? expr->operands.items[0] : NULL;
    const struct symbol *tile =
        place && type_is_arithmetic(place->type) && is_quiet(place) ? tile_of(s->facts->code, place) : NULL;
    if (!tile || usage_find(s->uses, tile).escapes)
        return true;
    s->counted = place;
    s->count = 0;
    visit_stmt(s->piece, &(struct visitor){.expr = count_equal, .context = s});
    bool is_new = s->count == count_mentions(s->piece, tile);
    LIST_EACH(known, s->elements)
        is_new &= !expr_equal(*known, place);
    if (is_new)
        LIST_PUSH(s->elements, clone_expr(place));
    return true;
}

/* Only a test that differs along x makes a mask. */
static bool search_branch(struct stmt *stmt, void *context)
{
    struct search *s = context;
    if (stmt->kind != STMT_IF || !varies_with(s->facts->in_run, stmt->expr))
        return true;
    visit_stmt(stmt, &(struct visitor){.expr = find_store, .context = s});
    return false;
}

void keep_own_elements(const struct block_facts *facts, usage uses, struct stmt *loop)
{
    struct search s = {.facts = facts, .uses = uses, .piece = loop->body};
    if (!jumps_from(loop->body, STMT_CONTINUE))
        visit_stmt(loop->body, &(struct visitor){.stmt = search_branch, .context = &s});
    LIST_EACH(element, s.elements) {
        struct stmt *body = new_stmt(STMT_BLOCK, loop->first);
        struct symbol *own = append_variable(body, "own", clone_expr(*element));
        replace_in_stmt(loop->body, *element, use(own));
        append(body, loop->body);
        append(body, new_expression(build_assign(*element, use(own))));
        loop->body = body;
    }
}
