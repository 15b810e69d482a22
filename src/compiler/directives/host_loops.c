/* host_loops.c: outlining. A host compiler cannot tell that the storage of two aligned arrays lies apart, and is slow
 * on the short rows that splitting leaves. So a nest of host code that stores through a view becomes a serial region,
 * and gets the common passes. The calling thread runs its kernel on the host's own variables: see emit/host_loops.c.
 *
 *     for (i = first; i < end; i++) { t = u[i - 1] + u[i + 1]; v[i] = t / 2; sum += t; }
 * becomes
 *     serial, with sum by reference and the rest by value {
 *         int i; double t, own = sum;
 *         for (i = first; i < end; i++) { t = u[i - 1] + u[i + 1]; v[i] = t / 2; own += t; }
 *         sum = own;
 *     }
 *
 * Needs: plain arithmetic, which means the same in device code as in the host's. */
#include "analysis/flow.h"
#include "c/diagnostic.h"
#include "directives/directives.h"
#include "directives/reader.h"
#include "ir/extents.h"

#include "ir/tree.h"

struct outliner {
    struct module *module;
    struct function *function;
    usage uses; /* of the function */
};

struct survey {
    bool is_ruled_out, stores_through_view;
};

static bool is_plain_type(const struct type *type)
{
    if (type->qualifiers & (QUALIFIER_VOLATILE | QUALIFIER_ATOMIC))
        return false;
    return (type->kind >= TYPE_BOOL && type->kind <= TYPE_ULLONG) || type->kind == TYPE_FLOAT ||
           type->kind == TYPE_DOUBLE || type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY ||
           type->kind == TYPE_RECORD;
}

/* These have one exact result, and set no errno. */
static bool is_exact_function(const struct symbol *function)
{
    return function && is_library_symbol(function) &&
           word_listed("abs labs fabs fabsf fmin fminf fmax fmaxf", function->name);
}

/* The variable that holds this lvalue, or the pointer variable that leads straight to it; else null. */
static const struct symbol *holder_of(struct expr *place)
{
    while (place->kind == EXPR_MEMBER || (place->kind == EXPR_INDEX && is_decay(place->operands.items[0])))
        place = without_conversions(place->operands.items[0]);
    return named_variable(place->kind == EXPR_INDEX ? place->operands.items[0] : place);
}

static bool survey_expr(struct expr *expr, void *context)
{
    struct survey *survey = context;
    if (expr->kind == EXPR_CALL) {
        survey->is_ruled_out |= !is_exact_function(called_function(expr));
        for (int i = 1; i < expr->operands.count; i++)
            visit_expr(expr->operands.items[i], &(struct visitor){.expr = survey_expr, .context = survey});
        return false;
    }
    /* A store through any other pointer might change a scalar that the kernel has by value. */
    if (is_store(expr)) {
        const struct symbol *holder = holder_of(expr->operands.items[0]);
        survey->stores_through_view |= holder && is_view_name(holder->name);
        survey->is_ruled_out |= !holder || (holder->type->kind == TYPE_POINTER && !is_view_name(holder->name));
    }
    bool is_plain = expr->kind <= EXPR_MEMBER && expr->kind != EXPR_STRING && expr->kind != EXPR_ADDRESS &&
                    is_plain_type(expr->type) && (expr->kind != EXPR_MEMBER || !expr->member->is_bit_field) &&
                    !(is_store(expr) && !type_is_arithmetic(expr->type)) &&
                    !(expr->kind == EXPR_CAST && !expr->is_implicit && !type_is_arithmetic(expr->type));
    survey->is_ruled_out |= !is_plain;
    return !survey->is_ruled_out;
}

static bool survey_stmt(struct stmt *stmt, void *context)
{
    struct survey *survey = context;
    bool is_structured = stmt->kind <= STMT_FOR || stmt->kind == STMT_BREAK || stmt->kind == STMT_CONTINUE;
    const struct symbol *declared = stmt->kind == STMT_DECLARATION ? stmt->symbol : NULL;
    survey->is_ruled_out |= !is_structured || (declared && (declared->has_static_storage ||
                                                            !type_is_arithmetic(innermost_element(declared->type)) ||
                                                            type_is_variably_modified(declared->type)));
    return !survey->is_ruled_out;
}

static bool can_outline(const struct outliner *outliner, struct stmt *loop)
{
    struct survey survey = {0};
    visit_stmt(loop, &(struct visitor){survey_stmt, survey_expr, &survey});
    if (survey.is_ruled_out || !survey.stores_through_view || loop->first[-1].kind == TOKEN_PRAGMA_END)
        return false;
    LIST_EACH(used, usage_of(loop)) {
        struct symbol *variable = used->symbol;
        bool has_other_names = variable->has_static_storage || usage_find(outliner->uses, variable).escapes;
        if (!used->is_declared && (is_library_symbol(variable) || facts_of(variable)->is_shared ||
                                   (used->is_written && type_is_scalar(variable->type) && has_other_names)))
            return false;
    }
    return true;
}

/* The nest works on its own copy of each outer scalar that it changes. */
static struct region *outline(const struct outliner *outliner, struct stmt *loop)
{
    struct stmt *nest = clone_stmt(loop), *after = new_stmt(STMT_BLOCK, loop->first);
    struct region *region =
        NEW(struct region, .body = new_stmt(STMT_BLOCK, loop->first), .is_serial = true, .is_host_loop = true);
    name_extents(nest);
    LIST_EACH(used, usage_of(nest)) {
        struct symbol *variable = used->symbol;
        if (used->is_declared || !used->is_written || !type_is_scalar(variable->type))
            continue;
        bool is_kept = is_read_later_in(outliner->function, loop->first, variable);
        bool needs_value = reads_before_writing(nest, variable) || (is_kept && !always_writes(nest, variable));
        struct symbol *own = twin_of(variable);
        rename_variable(nest, variable, own);
        append(region->body, new_declaration(own, needs_value ? use(variable) : NULL));
        if (is_kept)
            append(after, new_expression(build_assign(use(variable), use(own))));
    }
    append(region->body, nest);
    append(region->body, after);
    LIST_EACH(used, usage_of(region->body)) {
        struct capture capture = {.symbol = used->symbol, .kind = CAPTURE_REFERENCE, .rule = FERRY_ADDRESS_DEVICE};
        if (type_is_scalar(used->symbol->type) && !used->is_written)
            capture.kind = used->symbol->type->kind == TYPE_POINTER ? CAPTURE_POINTER : CAPTURE_VALUE;
        if (!used->is_declared)
            LIST_PUSH(region->captures, capture);
    }
    return region;
}

/* Actions nest and follow each other as their text does. */
static void insert_action(action_list *actions, struct action *action)
{
    LIST_EACH(outer, *actions)
        if ((*outer)->body_first && (*outer)->body_first <= action->first && action->first <= (*outer)->body_last) {
            insert_action(&(*outer)->children, action);
            return;
        }
    LIST_PUSH(*actions, action);
    for (struct action **at = &actions->items[actions->count - 1]; at > actions->items && at[-1]->first > action->first;
         at--) {
        *at = at[-1];
        at[-1] = action;
    }
}

/* Whether the directive runs its statement elsewhere, renames its variables, or takes in inner loops. */
static bool claims_inner_loops(const struct directive *directive)
{
    const leaf_set leaves = ACC_COMPUTE | ACC_HOST_DATA | OMP_TARGET | OMP_SIMD | OMP_TRANSFORM | OMP_METADIRECTIVE;
    for (const struct token *token = directive->first; token < directive->last; token++)
        if (token->kind == TOKEN_WORD &&
            word_listed("collapse ordered use_device_ptr use_device_addr", token->name->text))
            return true;
    return directive->leaves & (leaves | OFFLOAD_ANY);
}

static bool outline_nest(struct stmt *stmt, void *context)
{
    const struct outliner *outliner = context;
    if (stmt->kind == STMT_DIRECTIVE)
        return !claims_inner_loops(stmt->directive);
    if (stmt->kind != STMT_FOR || !can_outline(outliner, stmt))
        return true;
    struct action *action =
        NEW(struct action, .kind = ACTION_COMPUTE, .first = stmt->first, .last = stmt->first, .body_first = stmt->first,
            .body_last = stmt->last, .function = outliner->function, .region = outline(outliner, stmt));
    insert_action(&outliner->module->actions, action);
    LIST_PUSH(outliner->module->regions, action);
    return false;
}

static bool names_view(const struct function *function)
{
    for (const struct token *token = function->open_brace; token < function->last; token++)
        if (token->kind == TOKEN_WORD && is_view_name(token->name->text))
            return true;
    return false;
}

void outline_host_loops(struct module *module)
{
    if (module->options->optimization < 2 || module->options->checks_mappings || module->uses_requests)
        return;
    LIST_EACH(declaration, module->unit->declarations) {
        struct function *function = declaration->symbol->function;
        if (!function || declaration->name < function->first || declaration->name > function->last ||
            function->last->file->is_system || facts_of(function->symbol)->code || !names_view(function))
            continue;
        struct stmt *body = parse_function_body(module->unit, function);
        struct outliner outliner = {module, function, usage_of(body)};
        visit_stmt(body, &(struct visitor){.stmt = outline_nest, .context = &outliner});
    }
}
