/* storage.c: scalar expansion. A variable on which all threads agree exists once; one that only one piece uses is that
 * loop's own; any other becomes an array with an element for each thread.
 *
 *     for (x) v = in[x];  for (x) out[x] = v;
 * becomes
 *     for (x) v[rank + x] = in[x];  for (x) out[x] = v[rank + x];
 */
#include "c/typing.h"
#include "cpu/block/cutter.h"

enum { ARRAY_PADDING = 16 };    /* keeps the arrays' elements from sharing cache sets */
enum { VECTOR_ALIGNMENT = 16 }; /* of float4 and its kin */

struct expr *own_element(const struct cutter *c, struct expr *array)
{
    return build_index(array, fold(OP_ADD, use(c->rank), use(c->code->thread[0])));
}

static bool use_arrays(struct expr *expr, void *context)
{
    const struct cutter *c = context;
    const struct outer_variable *notes = expr->kind == EXPR_NAME ? symbol_map_find(&c->variables, expr->symbol) : NULL;
    if (!notes || !notes->array)
        return true;
    struct expr *element = own_element(c, use(notes->array));
    *expr = type_compatible(element->type, expr->type)
                ? *element
                : *build_dereference(build_conversion(element, type_pointer(expr->type)));
    return false;
}

/* A thread may read its own array through such a type as float4, so each one's starts where that can. A narrow
 * integer is kept as an int, which vectors load whole. */
static struct symbol *array_for_threads(const struct symbol *variable, bool is_copied)
{
    const struct type *each =
        is_copied && type_is_integer(variable->type) ? type_promoted(variable->type) : variable->type;
    long alignment = variable->alignment, size = type_size(each);
    if (each->kind == TYPE_ARRAY && size > VECTOR_ALIGNMENT && alignment < VECTOR_ALIGNMENT && size % 8 == 0)
        alignment = VECTOR_ALIGNMENT;
    if (alignment && size % alignment)
        each = type_array(type_basic(TYPE_CHAR), (size / alignment + 1) * alignment);
    struct symbol *array =
        new_variable(variable->name, type_array(each, MOST_BLOCK_THREADS + ARRAY_PADDING), variable->token);
    array->alignment = alignment > VECTOR_ALIGNMENT ? alignment : 0;
    return array;
}

static void declare_outer(struct cutter *c, struct symbol *variable, bool escapes)
{
    struct outer_variable *notes = symbol_map_find(&c->variables, variable);
    notes->is_copied = !escapes && type_is_scalar(variable->type);
    if (!variable_varies(c->facts.in_block, variable)) {
        append(c->gang, new_declaration(variable, NULL));
    } else if (notes->crosses || (escapes && c->pieces > 1)) {
        append(c->gang, new_declaration(notes->array = array_for_threads(variable, notes->is_copied), NULL));
    } else {
        LIST_EACH(loop, c->loops) {
            if (!stmt_mentions((*loop)->body, variable))
                continue;
            struct stmt *body = new_stmt(STMT_BLOCK, (*loop)->first);
            append(body, new_declaration(variable, NULL));
            append(body, (*loop)->body);
            (*loop)->body = body;
        }
    }
}

/* Scalar replacement: within a piece, a thread's number stays in a variable, and not in its element of the array. */
static void work_on_copies(const struct cutter *c, struct stmt *loop)
{
    struct stmt *body = new_stmt(STMT_BLOCK, loop->first), *stores = new_stmt(STMT_BLOCK, loop->first);
    LIST_EACH(used, usage_of(loop->body)) {
        const struct outer_variable *notes = symbol_map_find(&c->variables, used->symbol);
        if (!notes || !notes->array || !notes->is_copied)
            continue;
        struct symbol *copy = twin_of(used->symbol);
        rename_variable(loop->body, used->symbol, copy);
        append(body, new_declaration(copy, own_element(c, use(notes->array))));
        append(stores,
               used->is_written ? new_expression(build_assign(own_element(c, use(notes->array)), use(copy))) : NULL);
    }
    append(body, loop->body);
    append(body, stores);
    loop->body = body;
}

void give_storage(struct cutter *c)
{
    LIST_EACH(variable, c->outer)
        declare_outer(c, *variable, usage_find(c->uses, *variable).escapes);
    LIST_EACH(loop, c->loops)
        work_on_copies(c, *loop);
    visit_stmt(c->out, &(struct visitor){.expr = use_arrays, .context = c});
}
