/* storage.c: an aligned array's declaration becomes that of a pointer, and the runtime gives it local storage. */
#include "dialects/xcalable/spell.h"
#include "ir/tree.h"

#include <string.h>

/* `a[n][m]` becomes `(*a)[m]`, which serves only to name the element's type. The symbol of an external one changes too,
 * so that a unit that lacks the `align` fails to link. */
static void rewrite_declarator(struct expander *x, struct mapped_array *array, const struct token *name)
{
    const struct token *last = name, *end = place_at(x, name)->declarator_last;
    struct text text = {0};
    text_format(&text, "(*%s)", array->name);
    for (int axis = 0; token_is(last + 1, "["); axis++) {
        last = after_brackets(last + 1) - 1;
        text_add(&text, axis ? "[1]" : "");
    }
    /* Where a typedef gives every axis, the pointer is to the whole array. */
    if (last == name)
        array->element_spelling = arena_format("__typeof__(*%s", array->element_spelling + strlen("__typeof__("));
    for (const struct token *token = last + 1; token <= end; token++)
        text_format(&text, " %s", token_string(token));
    if (array->symbol->linkage == LINKAGE_EXTERNAL)
        text_format(&text, " __asm__(\"ferry_xmp_aligned_%s\")", array->name);
    replace_tokens(x, name, end, text_string(&text));
    if (token_is(end + 1, "="))
        error_at(end + 1, "the aligned array '%s' cannot have an initializer", array->name);
}

/* Takes `const` off the elements of one parameter, in the declaration with this name. */
static void drop_const(struct expander *x, const struct token *name, int position)
{
    int depth = 0;
    for (const struct token *token = name + 1; token <= place_at(x, name)->declarator_last; token++) {
        depth += token_is(token, "(") + token_is(token, "[") - token_is(token, ")") - token_is(token, "]");
        position -= depth == 1 && token_is(token, ",");
        if (position == 0 && depth == 1 && token_is(token, "const"))
            replace_tokens(x, token, token, "");
    }
}

/* Omni gives an aligned parameter a type of its own, so programs have prototypes that disagree about `const`. */
static void settle_prototypes(struct expander *x, const struct mapped_array *array)
{
    const struct function *function = array->ready->function;
    for (int i = 0; i < function->parameters.count && !(array->element->qualifiers & QUALIFIER_CONST); i++)
        LIST_EACH(declaration, x->unit->declarations)
            if (function->parameters.items[i] == array->symbol && declaration->symbol == function->symbol)
                drop_const(x, declaration->name, i);
}

void rewrite_declarators(struct expander *x)
{
    LIST_EACH(entry, x->arrays) {
        struct mapped_array *array = *entry;
        if (!array->member && array->symbol->is_parameter)
            settle_prototypes(x, array);
        if (array->member || array->is_dynamic || array->symbol->is_parameter)
            continue;
        if (!array->symbol->at_file_scope)
            rewrite_declarator(x, array, array->symbol->token);
        const char *element = array->element_spelling;
        LIST_EACH(declaration, x->unit->declarations)
            if (declaration->symbol == array->symbol) {
                array->element_spelling = element;
                rewrite_declarator(x, array, declaration->name);
            }
    }
}

static const char *spell_axes(struct expander *x, const struct mapped_array *array)
{
    struct text axes = {0};
    LIST_EACH(axis, array->axes) {
        long length = axis->type->kind == TYPE_ARRAY && axis->type->length > 0 ? axis->type->length : 0;
        const char *none = axis->has_shadow ? "FERRY_SHADOW_FULL" : "0";
        add_entry(&axes, "{%s, %d, %s, %s, %s}",
                  spell_long(x, axis->type->variable_length, arena_format("%ld", length)), axis->dimension,
                  spell_long(x, axis->offset, "0"), spell_long(x, axis->shadow.below, none),
                  spell_long(x, axis->shadow.above, none));
    }
    return text_string(&axes);
}

/* Gives the descriptor and the layout the storage at this address, which is also the value. */
static const char *spell_pointing(const struct mapped_array *array, const char *site, const char *address)
{
    return arena_format("ferry_xmp_assign(&%s, ferry_array_%s(%s, %s, (const void *)%s))", array->layout,
                        array->is_dynamic ? "point" : "adopt", site, array->descriptor, address);
}

static bool has_initializer(const struct expander *x, const struct mapped_array *array)
{
    const struct token *end = place_at(x, array->symbol->token)->declarator_last;
    return end && token_is(end + 1, "=");
}

static const char *spell_storage(const struct expander *x, const struct mapped_array *array, const char *site)
{
    if (!array->symbol || (array->is_dynamic && !has_initializer(x, array)))
        return "";
    if (is_aligned_pointer(array))
        return arena_format("%s;", spell_pointing(array, site, array->name));
    const char *allocate =
        arena_format("%s = *ferry_array_allocate(%s, %s, 0, 0);", array->layout, site, array->descriptor);
    return array->member
               ? arena_format("%s (void)&%s;", allocate, array->symbol->name)
               : arena_format("%s %s = %s.storage; (void)%s;", allocate, array->name, array->layout, array->name);
}

/* Declares the array's variables. Returns the part of that which stands at the directive. */
static const char *declare_variables(struct expander *x, const struct mapped_array *array)
{
    if (!array->symbol) {
        text_format(&x->globals, "static ferry_array *%s;\n", array->descriptor);
        return "";
    }
    if (!array->symbol->has_static_storage)
        return arena_format("ferry_array *%s __attribute__((cleanup(ferry_descriptor_release))) = 0; "
                            "ferry_layout %s " UNUSED " = {0};",
                            array->descriptor, array->layout);
    const char *storage = array->symbol->linkage == LINKAGE_EXTERNAL ? "__attribute__((weak))" : "static";
    text_format(&x->globals, "%s ferry_array *%s;\n%s ferry_layout %s " UNUSED ";\n", storage, array->descriptor,
                storage, array->layout);
    if (array->is_used_by_routine || x->has_routines)
        text_format(&x->globals, "#pragma %s(%s)\n",
                    x->options->openacc ? "acc declare create" : "omp declare target to", array->layout);
    return "";
}

const char *spell_array_creation(struct expander *x, const struct mapped_array *array)
{
    const struct token *at = array->ready->first;
    const char *site = site_at(x, at);
    bool is_exposed = x->has_one_sided_gmove && (!array->symbol || array->symbol->at_file_scope);
    const char *bytes = array->symbol ? arena_format("sizeof(%s)", array->element_spelling)
                                      : arena_format("%ld", type_size(array->element));
    return generated(at,
                     "%s if (!%s) { %s = ferry_array_create(%s, %s, %s, %d, (const ferry_alignment[]){%s}, %s, "
                     "%s); %s } %s",
                     declare_variables(x, array), array->descriptor, array->descriptor, site, text_quoted(array->name),
                     array->with->variable, array->axes.count, spell_axes(x, array), bytes,
                     spell_type_code(array->element), spell_storage(x, array, site),
                     is_exposed ? arena_format("ferry_array_expose(%s);", array->descriptor) : "");
}

/* ---- Pointers: xmp_malloc, assignments and free ---- */

static struct expr *without_casts(struct expr *expr)
{
    while (expr->kind == EXPR_CAST)
        expr = expr->operands.items[0];
    return expr;
}

static bool calls(const struct expr *expr, const char *name)
{
    return called_function(expr) && !strcmp(called_function(expr)->name, name);
}

static const char *spell_allocation(struct expander *x, const struct mark *mark)
{
    expr_list operands = mark->expr->operands;
    struct text extents = {0};
    for (int i = 2; i < operands.count; i++)
        add_entry(&extents, "%s", spell_long(x, operands.items[i], NULL));
    if (!extents.length) {
        error_at(mark->first, "xmp_malloc takes a descriptor and an extent for each axis");
        return "0";
    }
    return arena_format("ferry_array_malloc(%s, %s, %d, (const long[]){%s})", site_at(x, mark->first),
                        spell(x, operands.items[1]), operands.count - 2, extents.data);
}

static const char *spell_store(struct expander *x, const struct mark *mark)
{
    const struct mapped_array *array = array_named(x, mark->expr->operands.items[0]);
    if (!is_aligned_pointer(array) || mark->expr->kind != EXPR_ASSIGN) {
        error_at(mark->first, "'%s' must stay at the start of an aligned array", array->name);
        return "0";
    }
    if (precedes_alignment(x, array, mark->first))
        error_at(mark->first, "'%s' must be aligned before it is assigned", array->name);
    if (x->scope && x->scope->is_on_device)
        error_at(mark->first, "the aligned pointer '%s' must keep its value in a compute region", array->name);
    const char *value = spell(x, mark->expr->operands.items[1]);
    return arena_format("(%s = %s)", array->name,
                        array->path ? value : spell_pointing(array, site_at(x, mark->first), value));
}

/* The aligned pointer with a descriptor of its own whose address this is, or null. */
static const struct mapped_array *addressed_pointer(struct expander *x, struct expr *expr)
{
    expr = without_casts(expr);
    const struct mapped_array *array = expr->kind == EXPR_ADDRESS ? array_named(x, expr->operands.items[0]) : NULL;
    return array && is_aligned_pointer(array) && !array->path ? array : NULL;
}

static const char *reject_address(struct expander *x, const struct mark *mark)
{
    error_at(mark->first, "the address of the aligned pointer '%s' may only be an argument of a call",
             addressed_pointer(x, mark->expr)->name);
    return "0";
}

/* After swap(&u, &v), the descriptors follow their pointers. */
static const char *spell_call_that_assigns(struct expander *x, const struct mark *mark)
{
    struct text updates = {0};
    LIST_EACH(argument, mark->expr->operands) {
        const struct mapped_array *array = addressed_pointer(x, *argument);
        if (array)
            text_format(&updates, " %s;", spell_pointing(array, site_at(x, mark->first), array->name));
    }
    const char *call = spell(x, mark->expr);
    return mark->expr->type->kind == TYPE_VOID
               ? arena_format("__extension__({ %s;%s })", call, updates.data)
               : arena_format("__extension__({ __auto_type ferry_result = %s;%s ferry_result; })", call, updates.data);
}

static void mark_call(struct expander *x, struct expr *call)
{
    struct mark mark = {.first = call->first, .last = call->last, .expr = call};
    LIST_EACH(argument, call->operands) {
        const struct mapped_array *array = addressed_pointer(x, *argument);
        if (array) {
            substitute(x, without_casts(*argument), arena_format("&%s", array->name));
            mark.spell = spell_call_that_assigns;
        } else {
            visit_expr(*argument, &(struct visitor){.expr = mark_expr, .context = x});
        }
    }
    const struct mapped_array *freed = calls(call, "free") && call->operands.count == 2
                                           ? array_named(x, without_casts(call->operands.items[1]))
                                           : NULL;
    if (freed && is_aligned_pointer(freed))
        mark.text = arena_format("(%s ? ferry_xmp_free(%s) : (void)0)", freed->name, freed->descriptor);
    if (calls(call, "xmp_malloc"))
        mark.spell = spell_allocation;
    if (mark.spell || mark.text)
        add_mark(x, mark);
}

bool mark_allocation(struct expander *x, struct expr *expr)
{
    struct mark mark = {.first = expr->first, .last = expr->last, .expr = expr};
    if (is_store(expr) && array_named(x, expr->operands.items[0]))
        mark.spell = spell_store;
    if (expr->kind == EXPR_ADDRESS && addressed_pointer(x, expr))
        mark.spell = reject_address;
    if (mark.spell)
        add_mark(x, mark);
    if (expr->kind == EXPR_CALL)
        mark_call(x, expr);
    return expr->kind != EXPR_CALL;
}
