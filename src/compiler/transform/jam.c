/* jam.c: unroll-and-jam (register tiling). Neighbouring iterations of an independent loop share its inner loops, so
 * that each load serves several accumulators. Every accumulator keeps its order of additions.
 *
 *     for (i) { s = 0; for (k) s += a[i][k] * b[k]; }
 * becomes
 *     for (i += 2) { s0 = s1 = 0; for (k) { s0 += a[i][k] * b[k]; s1 += a[i + 1][k] * b[k]; } }
 *     for (the rest of i) as before
 *
 * An inner loop or a branch is shared if its header does not vary with i. */
#include "analysis/variance.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "normalise/normalise.h"
#include "transform/transform.h"

struct jammer {
    const struct variance *variance;
    bool has_shared_loop;
};

static struct stmt *part_of(struct stmt *stmt, int which)
{
    return which == -1 ? stmt->body : which == -2 ? stmt->otherwise : stmt->children.items[which];
}

static stmt_list parts_of(stmt_list copies, int which)
{
    stmt_list parts = {0};
    LIST_EACH(copy, copies)
        LIST_PUSH(parts, part_of(*copy, which));
    return parts;
}

static void jam(struct jammer *j, struct stmt *original, stmt_list copies, struct stmt *block);

static struct stmt *jammed_part(struct jammer *j, struct stmt *original, stmt_list copies, int which)
{
    struct stmt *block = part_of(original, which) ? new_stmt(STMT_BLOCK, original->first) : NULL;
    if (block)
        jam(j, part_of(original, which), parts_of(copies, which), block);
    return block;
}

static bool can_share_loop(const struct jammer *j, struct stmt *loop)
{
    struct dimension range;
    return is_counted_loop(loop, &range) && !jumps_from(loop->body, STMT_CONTINUE) &&
           !varies_with(j->variance, range.first) && !varies_with(j->variance, range.bound) &&
           !varies_with(j->variance, range.step) && !has_side_effects(range.first);
}

static void jam(struct jammer *j, struct stmt *original, stmt_list copies, struct stmt *block)
{
    struct stmt *first = copies.count ? copies.items[0] : original;
    if (original->kind == STMT_BLOCK) {
        for (int i = 0; i < original->children.count; i++)
            jam(j, part_of(original, i), parts_of(copies, i), block);
    } else if (original->kind == STMT_IF && !varies_with(j->variance, original->expr) &&
               !has_side_effects(original->expr)) {
        struct stmt *branch =
            new_if(first->expr, jammed_part(j, original, copies, -1), jammed_part(j, original, copies, -2));
        branch->frequency = original->frequency;
        append(block, branch);
    } else if (can_share_loop(j, original)) {
        for (int i = 1; i < copies.count; i++)
            rename_variable(copies.items[i]->body, part_of(copies.items[i], 0)->symbol, part_of(first, 0)->symbol);
        first->body = jammed_part(j, original, copies, -1);
        append(block, first);
        j->has_shared_loop = true;
    } else if (original->kind == STMT_IF && !original->otherwise && original->expr->kind == EXPR_BINARY &&
               original->expr->op == OP_AND && !varies_with(j->variance, original->expr->operands.items[0])) {
        LIST_PUSH(copies, original);
        LIST_EACH(copy, copies) {
            (*copy)->body = new_if((*copy)->expr->operands.items[1], (*copy)->body, NULL);
            (*copy)->expr = (*copy)->expr->operands.items[0];
        }
        copies.count--;
        jam(j, original, copies, block);
    } else {
        LIST_EACH(copy, copies)
            append(block, *copy);
    }
}

static struct stmt *unrolled_by(struct stmt *loop, int factor, bool jams)
{
    const struct token *at = loop->first;
    struct dimension range;
    if (!is_counted_loop(loop, &range) || jumps_from(loop->body, STMT_CONTINUE))
        return NULL;
    struct stmt *block = new_stmt(STMT_BLOCK, at), *turn = new_stmt(STMT_BLOCK, at), *original = clone_stmt(loop->body);
    struct expr *count = append_value(block, "count", dimension_count(&range));
    struct expr *whole = append_value(
        block, "whole",
        fold(OP_SUBTRACT, clone_expr(count), fold(OP_REMAINDER, clone_expr(count), build_long(factor, at))));
    struct symbol *position = new_variable("position", LONG_TYPE, at);
    stmt_list copies = {0};
    while (copies.count < factor) {
        struct symbol *index = twin_of(range.index);
        facts_of(index)->never_wraps = true;
        append(turn, new_declaration(
                         index, dimension_value(&range, fold(OP_ADD, use(position), build_long(copies.count, at)))));
        LIST_PUSH(copies, clone_apart(original));
        rename_variable(copies.items[copies.count - 1], range.index, index);
    }
    struct jammer j = {variance_along(original, range.index), !jams};
    if (jams)
        jam(&j, original, copies, turn);
    else
        LIST_EACH(copy, copies)
            append(turn, *copy);
    struct dimension tiles = {position, build_long(0, at), whole, build_long(factor, at), OP_LESS};
    struct dimension rest = {twin_of(position), clone_expr(whole), count, build_long(1, at), OP_LESS};
    struct stmt *single = new_stmt(STMT_BLOCK, at);
    facts_of(range.index)->never_wraps = true;
    append(single, new_declaration(range.index, dimension_value(&range, use(rest.index))));
    append(single, clone_stmt(loop->body));
    append(block, dimension_as_loop(&tiles, turn));
    append(block, dimension_as_loop(&rest, single));
    block->children.items[block->children.count - 2]->frequency = loop->frequency / (float)factor;
    block->children.items[block->children.count - 1]->frequency = (float)(factor - 1) / 4;
    return j.has_shared_loop ? block : NULL;
}

struct stmt *unroll_and_jam(struct stmt *loop, int factor)
{
    return unrolled_by(loop, factor, true);
}

struct stmt *unroll(struct stmt *loop, int factor)
{
    return unrolled_by(loop, factor, false);
}

static void unroll_inside_out(struct stmt *stmt, void *most_turns)
{
    enum { MOST_NODES = 900 };
    each_substatement(stmt, unroll_inside_out, most_turns);
    struct dimension range;
    struct stmt *turns = is_counted_loop(stmt, &range) && !holds_construct(stmt, ~0U)
                             ? unrolled(&range, stmt->body, *(long *)most_turns, MOST_NODES)
                             : NULL;
    if (turns)
        *stmt = *turns;
}

void unroll_short_loops(struct stmt *code, long most_turns)
{
    unroll_inside_out(code, &most_turns);
}
