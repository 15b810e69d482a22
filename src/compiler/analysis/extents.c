/* extents.c: implicit data transfers. A pointer without a clause gets the hull of the footprints of its accesses, which
 * the host computes before the region:
 *
 *     for (i = 0; i < n; i++) y[i] = (i > 0 ? x[i - 1] : 0) + x[i];
 * gets
 *     copyin(x[0:n]) copy(y[0:n])
 *
 * Under a test that the host cannot make, such as `if (!is_edge[i])`, the hull may hold memory that is not the array's,
 * or not there at all. Such an item is tentative, and the runtime handles it with care: see FERRY_MAP_TENTATIVE. */
#include "analysis/analysis.h"
#include "analysis/bounds.h"
#include "analysis/effects.h"
#include "analysis/launch.h"
#include "ir/private.h"
#include "ir/symbol_map.h"
#include "ir/tree.h"

/* What the region does with one pointer. */
struct pointer_uses {
    access_list accesses;
    bool is_copied;  /* into a local, whose uses may not be traced back to it */
    bool is_unknown; /* it is used in some other way than its accesses show */
};

struct survey {
    const struct definitions *definitions;
    usage uses;
    symbol_map pointers;
    bool has_untraced_use;
};

static struct pointer_uses *uses_of(struct survey *survey, const struct symbol *pointer)
{
    struct pointer_uses *uses = symbol_map_find(&survey->pointers, pointer);
    if (!uses)
        symbol_map_set(&survey->pointers, pointer, uses = NEW(struct pointer_uses, .is_copied = false));
    return uses;
}

/* Notes each pointer variable whose value may flow into `value`. */
static void note_sources(struct survey *survey, struct expr *value, bool is_copied)
{
    if (!value || value->type->kind != TYPE_POINTER || loads_pointer(value))
        return;
    struct expr *base = affine_address(survey->definitions, build_dereference(clone_expr(value))).base;
    if (base->kind == EXPR_NAME && is_copied) {
        uses_of(survey, base->symbol)->is_copied = true;
    } else if (base->kind == EXPR_NAME) {
        uses_of(survey, base->symbol)->is_unknown = true;
        survey->has_untraced_use |=
            base->type->kind == TYPE_POINTER && usage_find(survey->uses, base->symbol).is_declared;
    } else if (!loads_pointer(base)) {
        LIST_EACH(operand, base->operands)
            note_sources(survey, *operand, is_copied);
    }
}

static void note_initializer(struct survey *survey, const struct initializer *initializer, bool is_whole)
{
    if (!initializer)
        return;
    note_sources(survey, initializer->value, is_whole);
    LIST_EACH(part, initializer->parts)
        note_initializer(survey, *part, false);
}

static bool survey_stmt(struct stmt *stmt, void *survey)
{
    if (stmt->kind == STMT_DECLARATION)
        note_initializer(survey, stmt->initializer, true);
    return true;
}

static bool survey_expr(struct expr *expr, void *context)
{
    struct survey *survey = context;
    if (expr->kind == EXPR_ASSIGN) {
        struct use target = usage_find(survey->uses, named_variable(expr->operands.items[0]));
        note_sources(survey, expr->operands.items[1], target.is_declared && !target.escapes);
    } else if (expr->kind == EXPR_COMPOUND) {
        note_initializer(survey, expr->initializer, false);
    } else if (expr->kind == EXPR_CALL || expr->kind == EXPR_VERBATIM) {
        LIST_EACH(operand, expr->operands)
            note_sources(survey, *operand, false);
    }
    return true;
}

static struct survey survey_of(struct stmt *body)
{
    struct survey survey = {.definitions = definitions_with_steady_atoms(body), .uses = usage_of(body)};
    visit_stmt(body, &(struct visitor){survey_stmt, survey_expr, &survey});
    LIST_EACH(access, accesses_of(body)) {
        struct symbol *root = root_variable(access->expr);
        survey.has_untraced_use |= !access->base;
        if (!access->base && root)
            uses_of(&survey, root)->is_unknown = true;
        else if (access->base && access->base->kind != EXPR_NAME)
            note_sources(&survey, access->base, false);
        else if (access->base && !access->is_of_variable)
            LIST_PUSH(uses_of(&survey, access->base->symbol)->accesses, *access);
    }
    return survey;
}

/* ---- Hulls ---- */

/* The footprints of accesses under one condition, whose ends differ by constants. */
struct piece_of_hull {
    poly low, high;
    struct expr *condition;
    bool is_tight;
};
typedef LIST(struct piece_of_hull) hull;

static void widen(hull *pieces, struct piece_of_hull next)
{
    long before, beyond;
    LIST_EACH(piece, *pieces)
        if (expr_equal(piece->condition, next.condition) && poly_gap(piece->low, next.low, &before) &&
            poly_gap(next.high, piece->high, &beyond)) {
            piece->is_tight = (piece->is_tight && (next.is_tight || (before <= 0 && beyond <= 0))) ||
                              (next.is_tight && before >= 0 && beyond >= 0);
            piece->low = before > 0 ? next.low : piece->low;
            piece->high = beyond > 0 ? next.high : piece->high;
            return;
        }
    LIST_PUSH(*pieces, next);
}

static bool is_tight(hull pieces)
{
    LIST_EACH(piece, pieces)
        if (!piece->is_tight)
            return false;
    return true;
}

/* A piece whose condition fails lies far beyond the other end. */
static struct expr *end_of(hull pieces, enum operator extreme, const struct token *at)
{
    struct expr *all = NULL;
    LIST_EACH(piece, pieces) {
        struct expr *next = poly_expr(extreme == OP_MIN ? piece->low : piece->high, at);
        if (piece->condition)
            next = build_choice(clone_expr(piece->condition), next,
                                build_long(extreme == OP_MIN ? 1L << 60 : -(1L << 60), at));
        all = all ? fold(extreme, all, next) : next;
    }
    return all;
}

struct inference {
    struct launch *launch;
    const struct definitions *definitions;
    struct bounds *bounds;
    struct symbol *pointer;
    struct expr *row;        /* what is indexed, if not the pointer itself */
    iterator_list iterators; /* over those rows */
    bool is_in_bytes;
    hull touched, written;
    struct expr *fails; /* if this holds, the hulls mean nothing */
};

static struct subscript subscript_of(const struct inference *inference, subscript_list all)
{
    return inference->is_in_bytes ? byte_offset(all) : all.items[0];
}

static bool add_footprint(struct inference *inference, const struct access *access)
{
    const struct token *at = inference->pointer->token;
    struct subscript subscript = subscript_of(inference, access->subscripts);
    struct footprint footprint =
        subscript.value
            ? footprint_of(access, subscript, NULL, FOOTPRINT_ANY_SIGNS | FOOTPRINT_FIXED_BOUNDS | FOOTPRINT_MODULAR)
            : bounded_footprint(
                  inference->bounds, access,
                  subscript_of(inference, affine_address(inference->definitions, access->expr).subscripts));
    if (inference->is_in_bytes)
        footprint.high = poly_add(footprint.high, poly_constant(type_size(access->expr->type) - 1));
    if (!poly_subtract(footprint.low, footprint.high))
        return false;
    struct expr *condition = condition_at_launch(inference->launch, &footprint);
    struct expr *assumed = assumptions_expr(footprint.assumptions, at);
    struct expr *parts[] = {poly_expr(footprint.low, at), poly_expr(footprint.high, at), assumed};
    for (int i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i] && !known_at_launch(inference->launch, parts[i]))
            return false;
        condition = build_both(condition, precondition_of(parts[i]));
    }
    if (assumed) {
        struct expr *fails = build_both(clone_expr(condition), build_unary(OP_NOT, assumed));
        inference->fails = inference->fails ? build_binary(OP_OR, inference->fails, fails) : fails;
    }
    struct piece_of_hull piece = {footprint.low, footprint.high, condition, footprint.is_tight};
    widen(&inference->touched, piece);
    if (access->is_write)
        widen(&inference->written, piece);
    return true;
}

/* A bound that only a test gives may be one that the host cannot compute. */
static bool add_access(struct inference *inference, struct access access)
{
    if (add_footprint(inference, &access))
        return true;
    access.conditions = NEW(struct condition, .kind = CONDITION_UNKNOWN);
    return add_footprint(inference, &access);
}

static struct data_item item_of(const struct inference *inference, hull pieces, unsigned flags)
{
    const struct token *at = inference->pointer->token;
    struct expr *base = inference->row ? clone_expr(inference->row) : use(inference->pointer);
    if (inference->is_in_bytes)
        base = build_conversion(base, type_pointer(type_basic(TYPE_CHAR)));
    struct expr *low = end_of(pieces, OP_MIN, at), *high = end_of(pieces, OP_MAX, at);
    struct expr *length = fold(OP_ADD, fold(OP_SUBTRACT, high, clone_expr(low)), build_long(1, at));
    if (inference->fails)
        length = build_choice(clone_expr(inference->fails), build_long(0, at), length);
    return (struct data_item){.expr = build_section(base, low, length),
                              .name = inference->pointer->name,
                              .flags = flags | FERRY_MAP_IMPLICIT,
                              .only_if_unknown = true,
                              .iterators = inference->iterators};
}

/* Old code gives such a member the length 0 or 1. */
static bool has_flexible_member(const struct type *type)
{
    if (type->kind != TYPE_RECORD || !type->record->members.count)
        return false;
    const struct type *last = type->record->members.items[type->record->members.count - 1].type;
    return last->kind == TYPE_ARRAY ? last->length <= 1 : has_flexible_member(last);
}

/* As in `end[i - n]`. In `x[i - 1]`, which starts a constant before it, x is more likely a start. */
static bool lies_before_pointer(hull pieces)
{
    long low;
    LIST_EACH(piece, pieces)
        if (poly_sign(piece->high) >= 0 && (poly_sign(piece->low) >= 0 || poly_is_constant(piece->low, &low)))
            return false;
    return true;
}

/* Of a row or a struct at either end, the region may need only a part. The item moves nothing: it only has the runtime
 * check those very bytes. A lone struct may be present member by member. */
static void add_exact_bytes(struct inference inference, access_list accesses, unsigned flags, data_list *items)
{
    if (inference.touched.count == 1 && poly_equal(inference.touched.items->low, inference.touched.items->high))
        return;
    inference.is_in_bytes = true;
    inference.touched = inference.written = (hull){0};
    LIST_EACH(access, accesses)
        if (!add_access(&inference, *access))
            return;
    if (is_tight(inference.touched))
        LIST_PUSH(*items, item_of(&inference, inference.touched, flags | FERRY_MAP_EXACT));
}

/* Returns whether they are exact. */
static bool add_transfers(const struct inference *inference, bool is_careful, data_list *items)
{
    is_careful |= !is_tight(inference->written);
    bool is_exact = !is_careful && is_tight(inference->touched);
    struct data_item all = item_of(inference, inference->touched, FERRY_MAP_TO | (is_exact ? 0 : FERRY_MAP_TENTATIVE));
    if (!inference->written.count) {
        LIST_PUSH(*items, all);
        return is_exact;
    }
    struct data_item written = item_of(inference, inference->written, FERRY_MAP_FROM);
    all.flags |= is_careful || (is_exact && expr_equal(written.expr, all.expr)) ? FERRY_MAP_FROM : 0;
    LIST_PUSH(*items, all);
    if (!(all.flags & FERRY_MAP_FROM))
        LIST_PUSH(*items, written);
    return is_exact;
}

static data_list *inferred_items(struct inference inference, struct capture *capture, access_list accesses)
{
    struct symbol *pointer = capture->symbol;
    inference.pointer = pointer;
    inference.is_in_bytes = has_flexible_member(pointer->type->base);
    LIST_EACH(access, accesses)
        if (!add_access(&inference, *access))
            return NULL;
    data_list *items = NEW(data_list, 0);
    bool is_exact = add_transfers(&inference, false, items), has_scalars = type_is_scalar(pointer->type->base);
    if (lies_before_pointer(inference.touched))
        capture->direction = POINTS_BACKWARD;
    unsigned direction = capture->direction == POINTS_BACKWARD ? FERRY_MAP_BACKWARD : 0;
    LIST_EACH(item, *items)
        item->flags |= (is_exact && has_scalars ? FERRY_MAP_EXACT : 0) | direction;
    if (is_exact && !has_scalars && !inference.is_in_bytes)
        add_exact_bytes(inference, accesses, direction, items);
    if (inference.fails)
        LIST_PUSH(*items, (struct data_item){.expr = build_section(use(pointer), NULL, inference.fails),
                                             .name = pointer->name,
                                             .flags = FERRY_MAP_PRESENT,
                                             .only_if_unknown = true});
    return items;
}

/* ---- Tables of rows: m[i][j], where each m[i] is a pointer ---- */

/* How many subscripts of pointers lead from the variable to this place; 0 if it is reached in another way. */
static int depth_below(struct expr *place, const struct symbol *table)
{
    if (place->kind != EXPR_INDEX || is_decay(place->operands.items[0]))
        return 0;
    struct expr *base = place->operands.items[0];
    int above = depth_below(base, table);
    return above || (base->kind == EXPR_NAME && base->symbol == table) ? above + 1 : 0;
}

struct table_search {
    const struct symbol *table;
    bool has_other_use;
};

static bool find_other_use(struct expr *expr, void *context)
{
    struct table_search *search = context;
    if (expr->type->kind == TYPE_POINTER || !depth_below(expr, search->table)) {
        search->has_other_use |=
            (expr->kind == EXPR_NAME || expr->kind == EXPR_ADDRESS) && root_variable(expr) == search->table;
        return true;
    }
    for (; expr->kind == EXPR_INDEX; expr = expr->operands.items[0])
        visit_expr(expr->operands.items[1], &(struct visitor){.expr = find_other_use, .context = search});
    return false;
}

/* Whether the access takes the same elements of every row. */
static bool is_rectangular(const struct access *access, struct expr *element)
{
    for (const struct span *span = access->spans; span; span = span->outer) {
        if (expr_mentions(element->operands.items[0], span->index) &&
            expr_mentions(element->operands.items[1], span->index))
            return false;
        for (const struct span *outer = span->outer; outer; outer = outer->outer)
            if (poly_mentions(span->low, outer->index) || poly_mentions(span->high, outer->index))
                return false;
    }
    return !access->conditions;
}

/* Returns false if a footprint is unknown. `is_ragged` tells whether some rows may be shorter than the hull. */
static bool add_level(struct inference *inference, access_list accesses, int depth, bool *is_ragged)
{
    inference->touched = inference->written = (hull){0};
    LIST_EACH(access, accesses) {
        struct expr *element = access->expr;
        while (element->kind == EXPR_MEMBER)
            element = element->operands.items[0];
        if (depth_below(element, inference->pointer) != depth)
            continue;
        struct access in_row = *access;
        in_row.subscripts = affine_address(inference->definitions, access->expr).subscripts;
        *is_ragged |= depth > 1 && !is_rectangular(access, element);
        if (!add_access(inference, in_row))
            return false;
    }
    return inference->touched.count && !inference->fails;
}

/* The host walks the tables, so their extents must be certain. */
static data_list *items_of_rows(struct inference inference, struct symbol *table, struct stmt *body)
{
    struct table_search search = {table, false};
    visit_stmt(body, &(struct visitor){.expr = find_other_use, .context = &search});
    access_list accesses = accesses_of(body);
    data_list *items = NEW(data_list, 0);
    inference.pointer = table;
    const struct type *element = table->type->base;
    for (int depth = 1;; depth++, element = element->base) {
        bool is_ragged = false, is_table = element->kind == TYPE_POINTER;
        if (search.has_other_use || !type_is_complete(element) || element->kind == TYPE_ARRAY ||
            element->kind == TYPE_FUNCTION || !add_level(&inference, accesses, depth, &is_ragged) ||
            (!add_transfers(&inference, is_ragged, items) && is_table))
            return NULL;
        if (inference.row) /* it may be present already */
            LIST_PUSH(*items, (struct data_item){
                                  .expr = build_section(clone_expr(inference.row), NULL, build_long(0, table->token)),
                                  .name = table->name,
                                  .flags = FERRY_MAP_POINTER_ONLY | FERRY_MAP_IMPLICIT,
                                  .iterators = inference.iterators});
        if (!is_table)
            return items;
        struct expr *pointers = item_of(&inference, inference.touched, 0).expr;
        struct iterator each = {new_variable("row", LONG_TYPE, table->token), section_lower(pointers),
                                fold(OP_ADD, section_lower(pointers), section_length(pointers)),
                                build_long(1, table->token)};
        inference.iterators.capacity = inference.iterators.count; /* so that the push copies the list */
        LIST_PUSH(inference.iterators, each);
        inference.row = build_index(section_base(pointers), use(each.symbol));
    }
}

static void infer_region(struct region *region)
{
    struct inference inference = {0};
    struct survey survey = {0};
    LIST_EACH(capture, region->captures) {
        struct symbol *pointer = capture->symbol;
        if (!capture->infers_extent || !type_is_complete(pointer->type->base) ||
            pointer->type->base->kind == TYPE_FUNCTION ||
            (pointer->type->base->kind == TYPE_ARRAY && innermost_element(pointer->type->base)->kind == TYPE_POINTER))
            continue;
        if (!inference.launch) {
            survey = survey_of(region->body);
            inference.launch = launch_of(region->captures, region->body);
            inference.definitions = survey.definitions;
            inference.bounds = bounds_in(region->body, survey.definitions);
        }
        const struct pointer_uses *uses = uses_of(&survey, pointer);
        bool is_traced = uses->accesses.count && !uses->is_unknown && !(uses->is_copied && survey.has_untraced_use);
        data_list *items = pointer->type->base->kind == TYPE_POINTER ? items_of_rows(inference, pointer, region->body)
                           : is_traced ? inferred_items(inference, capture, uses->accesses)
                                       : NULL;
        if (items) {
            capture->implicit = items;
            capture->rule = FERRY_ADDRESS_POINTER;
        }
    }
}

void infer_extents(struct module *module)
{
    LIST_EACH(action, module->regions)
        infer_region((*action)->region);
}
