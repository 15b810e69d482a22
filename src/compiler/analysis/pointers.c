/* pointers.c: how a region uses the pointers that no clause gives an extent.
 *
 * Direction. Where two arrays are neighbours, the end of one is the start of the other. In `b[index[i]]`, b is a start;
 * in `p < end` or `end[-i]`, end may be an end.
 *
 * Stored pointers. If nothing in a region can see a pointer's value, as in `s.p[i] = 0`, the runtime may replace the
 * value of one that still leads to the host by a trap. Such pointers become FERRY_MAP_FOLLOWED items. */
#include "analysis/analysis.h"
#include "ir/library.h"
#include "ir/private.h"
#include "ir/static_data.h"
#include "ir/tree.h"
#include "ir/usage.h"

static bool is_pointer(const struct expr *expr)
{
    return expr->type->kind == TYPE_POINTER;
}

static bool is_null_pointer(struct expr *pointer)
{
    return pointer->kind == EXPR_CAST ? is_null_pointer(pointer->operands.items[0]) : pointer->kind == EXPR_INTEGER;
}

/* A comparison or a difference of two pointers, neither of which is null. */
static bool relates_pointers(const struct expr *expr)
{
    bool relates = expr->kind == EXPR_BINARY && !is_conditional(expr) && expr->op != OP_COMMA;
    LIST_EACH(operand, expr->operands)
        relates = relates && is_pointer(*operand) && !is_null_pointer(*operand);
    return relates;
}

/* ---- Direction ---- */

struct directions {
    symbol_list forward, backward, related;
    symbol_list used; /* other than as a number, or as the target of an assignment */
    bool relates_any;
};

static bool looks_negative(struct expr *offset)
{
    long value = 0;
    offset = without_conversions(offset);
    if (constant_integer(offset, &value))
        return value < 0;
    if (offset->kind == EXPR_BINARY && (offset->op == OP_ADD || offset->op == OP_SUBTRACT || offset->op == OP_MULTIPLY))
        return looks_negative(offset->operands.items[0]);
    return offset->kind == EXPR_UNARY && (offset->op == OP_NEGATE || offset->op == OP_COMPLEMENT);
}

static bool note_direction(struct expr *expr, void *context)
{
    struct directions *found = context;
    if (expr->kind == EXPR_NAME)
        symbols_add(&found->used, expr->symbol);
    if (expr->kind == EXPR_CAST && !is_pointer(expr) && expr->operands.items[0]->kind == EXPR_NAME)
        return false;
    if (expr->kind == EXPR_ASSIGN && expr->operands.items[0]->kind == EXPR_NAME) {
        visit_expr(expr->operands.items[1], &(struct visitor){.expr = note_direction, .context = found});
        return false;
    }
    if (relates_pointers(expr)) {
        found->relates_any = true;
        LIST_EACH(operand, expr->operands)
            symbols_add(&found->related, root_variable(*operand));
        return true;
    }
    bool moves = (expr->kind == EXPR_BINARY || expr->kind == EXPR_UPDATE || expr->kind == EXPR_STEP) &&
                 is_pointer(expr) && expr->op != OP_COMMA;
    struct symbol *pointer = moves || expr->kind == EXPR_INDEX || expr->kind == EXPR_DEREFERENCE
                                 ? named_variable(expr->operands.items[0])
                                 : NULL;
    if (pointer) {
        bool goes_back =
            (moves && expr->op == OP_SUBTRACT) || (expr->operands.count > 1 && looks_negative(expr->operands.items[1]));
        symbols_add(goes_back ? &found->backward : &found->forward, pointer);
    }
    return true;
}

static void find_directions(struct region *region, usage uses)
{
    struct directions found = {0};
    visit_stmt(region->body, &(struct visitor){.expr = note_direction, .context = &found});
    LIST_EACH(capture, region->captures) {
        struct symbol *pointer = capture->symbol;
        bool may_be_related =
            symbols_include(found.related, pointer) || (found.relates_any && !usage_find(uses, pointer).is_followed);
        if (symbols_include(found.backward, pointer))
            capture->direction = POINTS_BACKWARD;
        else if (!symbols_include(found.used, pointer) || (symbols_include(found.forward, pointer) && !may_be_related))
            capture->direction = POINTS_FORWARD;
    }
}

void find_pointer_directions(struct module *module)
{
    LIST_EACH(action, module->regions)
        find_directions((*action)->region, usage_of((*action)->region->body));
}

/* ---- Stored pointers ---- */

struct sight {
    usage uses;
    symbol_list *callees; /* that have been searched */
    const struct function *function;
    bool sees_values;
};

static bool sees_pointer_values(struct stmt *body, const struct function *function, symbol_list *callees);

static bool is_own_variable(const struct sight *sight, struct expr *place)
{
    while (place->kind == EXPR_MEMBER)
        place = place->operands.items[0];
    struct symbol *variable = place->kind == EXPR_NAME ? place->symbol : NULL;
    return variable && !variable->has_static_storage &&
           (sight->function || usage_find(sight->uses, variable).is_declared);
}

static bool callee_sees_values(const struct sight *sight, const struct expr *call)
{
    struct symbol *callee = called_function(call);
    const struct routine *routine = callee ? facts_of(callee)->code : NULL;
    struct library_function known;
    if (routine && routine->body) {
        if (symbols_include(*sight->callees, callee))
            return false;
        symbols_add(sight->callees, callee);
        return sees_pointer_values(routine->body, callee->function, sight->callees);
    }
    bool is_known = callee && (facts_of(callee)->spelling || library_lookup(callee, &known));
    for (int i = 1; i < call->operands.count; i++) {
        struct expr *argument = call->operands.items[i];
        is_known &= !is_pointer(argument) || without_conversions(argument)->kind == EXPR_STRING;
    }
    return !is_known;
}

static bool find_sight(struct expr *expr, void *context)
{
    struct sight *sight = context;
    struct expr **operands = expr->operands.items;
    if (is_store(expr))
        sight->sees_values |=
            (is_pointer(expr) || expr->type->kind == TYPE_RECORD) && !is_own_variable(sight, operands[0]);
    else if (expr->kind == EXPR_CALL)
        sight->sees_values |= callee_sees_values(sight, expr);
    else if (expr->kind == EXPR_CAST && is_pointer(operands[0]) && !is_null_pointer(expr))
        sight->sees_values |= is_pointer(expr) ? !type_compatible(type_unqualified(expr->type->base),
                                                                  type_unqualified(operands[0]->type->base))
                                               : expr->type->kind != TYPE_BOOL && expr->type->kind != TYPE_VOID;
    else if (expr->kind == EXPR_MEMBER)
        sight->sees_values |= operands[0]->type->record->is_union;
    else
        sight->sees_values |= expr->kind == EXPR_VERBATIM || relates_pointers(expr);
    return !sight->sees_values;
}

/* Whether the code may store a pointer outside its own variables, compare two, or read one as something else. */
static bool sees_pointer_values(struct stmt *body, const struct function *function, symbol_list *callees)
{
    struct sight sight = {.uses = usage_of(body), .callees = callees, .function = function};
    visit_stmt(body, &(struct visitor){.expr = find_sight, .context = &sight});
    return sight.sees_values;
}

/* The place as the host can name it, or null. A subscript that is not constant becomes 0. */
static struct expr *first_instance(struct expr *place)
{
    if (place->kind == EXPR_NAME)
        return clone_expr(place);
    struct expr *base = is_memory_place(place) ? section_base(place) : NULL;
    if (!base || (type_has_variable_size(place->type) && named_variable(base) == NULL) ||
        !(base = first_instance(base)))
        return NULL;
    long index = 0;
    if (place->kind == EXPR_INDEX && !constant_integer(place->operands.items[1], &index))
        index = 0;
    return place->kind == EXPR_MEMBER ? build_member(base, place->member)
                                      : build_index(base, build_long(index, place->first));
}

static const char *source_text(struct expr *expr)
{
    const struct token *first = expr->first, *last = expr->last;
    if (first >= last || first->line != last->line)
        return root_variable(expr)->name;
    return arena_string(first->text, (size_t)(last->text - first->text) + (size_t)last->length);
}

static bool add_stored_pointer(struct expr *expr, void *context)
{
    struct action *action = context;
    if (!is_pointer(expr) || !type_is_complete(expr->type->base) || (expr->kind != EXPR_NAME && !is_memory_place(expr)))
        return true;
    struct expr *place = first_instance(expr);
    struct symbol *variable = place ? root_variable(place) : NULL;
    const struct capture *capture = variable ? find_capture(action->region->captures, variable) : NULL;
    if (!capture || capture->kind == CAPTURE_VALUE ||
        (place->kind == EXPR_NAME && capture->kind != CAPTURE_REFERENCE) || capture->rule == FERRY_ADDRESS_DEVICE ||
        capture->rule == FERRY_ADDRESS_SNAPSHOT || variable->is_register || facts_of(variable)->is_generated ||
        facts_of(variable)->is_shared || initial_addresses(variable).count)
        return true;
    struct data_item item = {.expr = build_section(place, NULL, build_long(0, expr->first)),
                             .name = source_text(expr),
                             .flags = FERRY_MAP_POINTER_ONLY | FERRY_MAP_IMPLICIT | FERRY_MAP_FOLLOWED};
    LIST_EACH(known, action->data)
        if (known->expr->kind == EXPR_SECTION && expr_equal(section_base(known->expr), place) &&
            (!(known->flags & FERRY_MAP_POINTER_ONLY) || (known->flags & FERRY_MAP_FOLLOWED)))
            return true;
    LIST_PUSH(action->data, item);
    return true;
}

static bool find_allocation(struct expr *expr, void *found)
{
    struct symbol *callee = called_function(expr);
    const struct routine *routine = callee ? facts_of(callee)->code : NULL;
    *(bool *)found |= expr->kind == EXPR_CALL && is_pointer(expr) && !(routine && routine->body);
    return true;
}

/* What device code gets from malloc on `sim` is the host's memory, and yet the device's to use. */
static bool may_allocate(const struct module *module)
{
    bool found = false;
    const struct visitor finder = {.expr = find_allocation, .context = &found};
    LIST_EACH(action, module->regions)
        visit_stmt((*action)->region->body, &finder);
    LIST_EACH(routine, module->routines)
        visit_stmt((*routine)->body, &finder);
    return found;
}

void list_stored_pointers(struct module *module)
{
    if (module->is_managed || may_allocate(module))
        return;
    LIST_EACH(action, module->regions) {
        struct stmt *body = (*action)->region->body;
        if (!(*action)->request && !sees_pointer_values(body, NULL, &(symbol_list){0}))
            visit_stmt(body, &(struct visitor){.expr = add_stored_pointer, .context = *action});
    }
}
