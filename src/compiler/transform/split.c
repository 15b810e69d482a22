/* split.c: strip mining and interchange, from which tilings are made.
 *
 *     for (i = 0; i < n; i++)    becomes    for (tile = 0; tile < n; tile += size)
 *                                               for (i = tile; i < min(tile + size, n); i++)
 */
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "transform/transform.h"

struct dimension split_dimension(struct dimension *dimension, struct expr *size, struct stmt *block)
{
    const struct token *at = dimension->first->first;
    struct symbol *tile = new_variable("tile", LONG_TYPE, at);
    struct expr *count = dimension_count(dimension);
    struct expr *end = fold(OP_MIN, fold(OP_ADD, use(tile), clone_expr(size)), clone_expr(count));
    struct dimension inner = {dimension->index, append_value(block, "first", dimension_value(dimension, use(tile))),
                              append_value(block, "end", dimension_value(dimension, end)), build_long(1, at), OP_LESS};
    *dimension = (struct dimension){tile, build_long(0, at), count, size, OP_LESS};
    return inner;
}

void move_innermost(dimension_list nest, int position)
{
    struct dimension moving = nest.items[position];
    for (int i = position; i < nest.count - 1; i++)
        nest.items[i] = nest.items[i + 1];
    nest.items[nest.count - 1] = moving;
}

bool rises_by_one(const struct dimension *dimension, usage changed)
{
    return dimension->step->kind == EXPR_INTEGER && dimension->step->integer == 1 &&
           (type_is_signed(dimension->index->type) ||
            (type_is_integer(dimension->index->type) && dimension->test == OP_LESS)) &&
           is_invariant(dimension_count(dimension), changed);
}

struct stmt *new_parallel_loop(struct dimension dimension, unsigned levels, private_list reductions, struct stmt *body)
{
    struct stmt *loop = new_construct(CONSTRUCT_LOOP, body, body->first);
    loop->construct->levels = levels;
    loop->construct->forks = levels & LEVEL_THREAD;
    loop->construct->privates = clone_privates(reductions);
    LIST_PUSH(loop->construct->nest, dimension);
    return loop;
}
