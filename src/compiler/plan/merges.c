/* merges.c: the data of a spread loop of which each chunk gets its own copy, to be merged afterwards. Besides the
 * items of reduction clauses, that is what atomics count in, and flags:
 *
 *     atomic bins[f(i)]++;            each chunk counts from zero, and the counts are added
 *     if (a[i] != b[i]) changed = 1;  each chunk starts from the variable's value, and any change is kept
 */
#include "analysis/flow.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "plan/finder.h"

/* False if the runtime cannot merge values of this type. */
static bool describe_number(const struct type *type, struct slice *slice)
{
    const struct type *part = type->kind == TYPE_COMPLEX ? type->base : type;
    bool is_real = part->kind == TYPE_FLOAT || part->kind == TYPE_DOUBLE || part->kind == TYPE_LDOUBLE;
    if (!is_real && (!type_is_integer(type) || type_size(type) > (long)sizeof(long)))
        return false;
    slice->number = type->kind == TYPE_COMPLEX ? FERRY_NUMBER_COMPLEX
                    : is_real                  ? FERRY_NUMBER_REAL
                    : type->kind == TYPE_BOOL  ? FERRY_NUMBER_BOOL
                    : type_is_signed(type)     ? FERRY_NUMBER_SIGNED
                                               : FERRY_NUMBER_UNSIGNED;
    slice->number_bytes = (int)type_size(type);
    return true;
}

int merge_of(struct stmt *atomic)
{
    struct symbol *value = atomic->construct->symbol;
    const struct stmt *body = sole_statement(atomic->body);
    struct expr *store = body->kind == STMT_EXPRESSION && is_store(body->expr) ? body->expr : NULL;
    if (!store || named_variable(store->operands.items[0]) != value)
        return -1;
    struct expr *operand = store->operands.count > 1 ? store->operands.items[1] : NULL;
    bool is_independent = !operand || !expr_mentions(operand, value);
    enum operator op;
    if (store->kind == EXPR_ASSIGN && is_independent)
        return FERRY_MERGE_STORE;
    if (value->type->kind != TYPE_BOOL && increment_of(store, value, &op))
        return FERRY_MERGE_SUM;
    if (store->kind != EXPR_UPDATE || !is_independent)
        return -1;
    if (store->op == OP_ADD || store->op == OP_SUBTRACT)
        return type_is_floating(value->type) ? FERRY_MERGE_SUM : -1;
    return store->op == OP_BIT_OR ? FERRY_MERGE_BIT_OR : store->op == OP_BIT_AND ? FERRY_MERGE_BIT_AND : -1;
}

/* How each chunk's own copy could stand in for this access; else -1. */
static int merge_for(const struct access *access)
{
    return access->is_atomic ? merge_of(access->atomic) : access->is_write && !access->is_read ? FERRY_MERGE_STORE : -1;
}

/* Where iterations update parts that lie apart, slices are cheaper. */
void note_merged(struct finder *f, const struct capture *capture)
{
    const struct access *first = NULL;
    struct line place = {0}, own;
    bool is_fixed = true, is_sliced = true;
    LIST_EACH(access, f->accesses) {
        if (!access->base || access->base->kind != EXPR_NAME || access->base->symbol != capture->symbol)
            continue;
        first = first ? first : access;
        if (merge_for(access) < 0 || merge_for(access) != merge_for(first) ||
            access->expr->type->kind != first->expr->type->kind)
            return;
        bool is_one = is_one_element(f, access, &own);
        place = access == first ? own : place;
        is_fixed &= is_one && poly_is_zero(own.slope) && poly_equal(own.rest, place.rest);
        is_sliced &= is_one && !poly_is_zero(own.slope) && poly_equal(own.rest, place.rest);
    }
    struct slice slice = {.variable = capture->symbol, .use = FERRY_USE_REDUCE_ANY};
    if (!first || is_sliced || !describe_number(first->expr->type, &slice))
        return;
    const struct type *whole = capture->symbol->type;
    bool is_array =
        innermost_element(whole->kind == TYPE_POINTER ? whole->base : whole)->kind == first->expr->type->kind;
    slice.merge = merge_for(first);
    if (is_fixed) {
        slice.use = FERRY_USE_REDUCE;
        slice.low = poly_expr(place.rest, f->at);
        slice.high = fold(OP_ADD, clone_expr(slice.low), build_long(slice.number_bytes, f->at));
    } else if (!is_array || slice.merge == FERRY_MERGE_STORE) {
        return;
    }
    LIST_PUSH(f->merged, capture->symbol);
    add_slice(f, slice);
}

/* A scalar that is only set, or that is read too but always set to the same constant. No iteration can count on
 * seeing what another has stored. */
bool note_flag(struct finder *f, struct symbol *variable)
{
    struct slice slice = {
        .variable = variable, .use = FERRY_USE_REDUCE, .reduced = use(variable), .merge = FERRY_MERGE_STORE};
    bool is_only_set = count_mentions(f->body, variable) == count_stores(f->body, variable, true);
    if ((!is_only_set && !stores_one_constant(f->body, variable)) ||
        (variable->type->qualifiers & QUALIFIER_VOLATILE) || !describe_number(variable->type, &slice))
        return false;
    add_slice(f, slice);
    return true;
}

/* A device has one address for all of a variable's data. */
void check_merged(struct finder *f)
{
    LIST_EACH(slice, *f->out)
        if (symbols_include(f->merged, slice->variable) && slice->use != FERRY_USE_REDUCE &&
            slice->use != FERRY_USE_REDUCE_ANY)
            refuse_spread(f, "its iterations all write '%s', and use it in other ways too", slice->variable);
}

void note_reduction(struct finder *f, const struct private_item *item)
{
    static const int merges[] = {[REDUCE_SUM] = FERRY_MERGE_SUM,
                                 [REDUCE_PRODUCT] = FERRY_MERGE_PRODUCT,
                                 [REDUCE_MAX] = FERRY_MERGE_MAX,
                                 [REDUCE_MIN] = FERRY_MERGE_MIN,
                                 [REDUCE_BIT_AND] = FERRY_MERGE_BIT_AND,
                                 [REDUCE_BIT_OR] = FERRY_MERGE_BIT_OR,
                                 [REDUCE_BIT_XOR] = FERRY_MERGE_BIT_XOR,
                                 [REDUCE_AND] = FERRY_MERGE_AND,
                                 [REDUCE_OR] = FERRY_MERGE_OR};
    struct slice slice = {.variable = root_variable(item->item), .use = FERRY_USE_REDUCE, .reduced = item->item};
    if (item->declared || !describe_number(innermost_element(item->item->type), &slice)) {
        refuse_spread(f, "the reduction of '%s' is not of plain numbers with a built-in operator", slice.variable);
        return;
    }
    slice.merge = merges[item->op];
    add_slice(f, slice);
}
