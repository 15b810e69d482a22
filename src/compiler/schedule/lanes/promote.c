/* promote.c: `c[i] += ...` in an inner loop would load and store in every turn, because `c` might overlap the rest. */
#include "analysis/access.h"
#include "analysis/dependence.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "normalise/normalise.h"

struct promotion {
    struct stmt *loop;
    struct dimension header;
    struct expr *element;
};

struct promoter {
    access_list accesses;
    LIST(struct promotion) promotions;
};

static bool is_within(const struct access *access, const struct symbol *index)
{
    return access->spans && access->spans->index == index;
}

static bool is_only_way_to_array(const struct promoter *p, const struct expr *element, const struct symbol *index)
{
    const struct expr *base = NULL;
    LIST_EACH(access, p->accesses)
        if (access->expr == element && is_within(access, index))
            base = access->base;
    LIST_EACH(access, p->accesses)
        if (is_within(access, index) && expr_equal(access->base, base) && !expr_equal(access->expr, element))
            return false;
    return base != NULL;
}

static bool find_promotions(struct stmt *loop, void *context)
{
    struct promoter *p = context;
    struct dimension header;
    if (loop_read_header(loop, &header) || loop->children.items[0]->kind != STMT_DECLARATION ||
        holds_loop(loop->body) || loop->body->kind != STMT_BLOCK || jumps_from(loop->body, STMT_CONTINUE))
        return true;
    usage uses = usage_of(loop);
    LIST_EACH(stmt, loop->body->children) {
        struct expr *store = (*stmt)->kind == STMT_EXPRESSION ? (*stmt)->expr : NULL;
        struct expr *element = store && is_store(store) ? store->operands.items[0] : NULL;
        if (element && element->kind != EXPR_NAME && type_is_arithmetic(element->type) &&
            !(element->kind == EXPR_MEMBER && element->member->is_bit_field) && has_steady_address(element, uses) &&
            is_invariant(dimension_count(&header), uses) && is_only_way_to_array(p, element, header.index))
            LIST_PUSH(p->promotions, (struct promotion){loop, header, clone_expr(element)});
    }
    return true;
}

static void promote(struct promotion *promotion, struct promoter *p)
{
    struct stmt *place = promotion->loop, *loop = moved(place), *block = new_stmt(STMT_BLOCK, loop->first);
    struct symbol *value = append_variable(block, "element", clone_expr(promotion->element));
    replace_in_stmt(loop->body, promotion->element, use(value));
    append(block, loop);
    append(block, new_expression(build_assign(promotion->element, use(value))));
    *place = *new_if(dimension_count(&promotion->header), block, NULL);
    LIST_EACH(other, p->promotions) {
        if (other != promotion && other->loop == place)
            other->loop = expr_equal(other->element, promotion->element) ? NULL : loop;
    }
}

struct expr *promote_elements(const struct dimension *row, struct stmt *block, const struct options *options)
{
    struct stmt *loop = dimension_as_loop(row, block);
    struct promoter p = {.accesses = accesses_of(loop)};
    struct expr *guard = NULL;
    visit_stmt(block, &(struct visitor){.stmt = find_promotions, .context = &p});
    if (!p.promotions.count || !prove_no_overlap(loop, options, &guard) ||
        (guard && !is_harmless(new_expression(guard))))
        return NULL;
    LIST_EACH(promotion, p.promotions)
        if (promotion->loop)
            promote(promotion, &p);
    return guard;
}
