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

static const char *spell_storage(const struct mapped_array *array, const char *site)
{
    if (array->is_dynamic)
        return "";
    if (array->symbol->is_parameter)
        return arena_format("%s = *ferry_array_adopt(%s, %s, (void *)%s);", array->layout, site, array->descriptor,
                            array->name);
    const char *allocate =
        arena_format("%s = *ferry_array_allocate(%s, %s, 0, 0);", array->layout, site, array->descriptor);
    return array->member
               ? arena_format("%s (void)&%s;", allocate, array->symbol->name)
               : arena_format("%s %s = %s.storage; (void)%s;", allocate, array->name, array->layout, array->name);
}

/* Declares the array's variables. Returns the part of that which stands at the directive. */
static const char *declare_variables(struct expander *x, const struct mapped_array *array)
{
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
    bool is_exposed = x->has_one_sided_gmove && array->symbol->at_file_scope;
    return generated(at,
                     "%s if (!%s) { %s = ferry_array_create(%s, %s, %s, %d, (const ferry_alignment[]){%s}, sizeof(%s), "
                     "%s); %s } %s",
                     declare_variables(x, array), array->descriptor, array->descriptor, site, text_quoted(array->name),
                     array->with->variable, array->axes.count, spell_axes(x, array), array->element_spelling,
                     spell_type_code(array->element), spell_storage(array, site),
                     is_exposed ? arena_format("ferry_array_expose(%s);", array->descriptor) : "");
}

/* ---- xmp_malloc and free ---- */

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
    const struct mapped_array *array = array_named(x, mark->expr->operands.items[0]);
    expr_list operands = without_casts(mark->expr->operands.items[1])->operands;
    int count = operands.count - 2;
    if (count < 1 || count > array->axes.count) {
        error_at(mark->first, "xmp_malloc takes a descriptor and the %d extent%s of '%s'", array->axes.count,
                 array->axes.count == 1 ? "" : "s", array->name);
        return "";
    }
    if (array->ready->function == x->function && array->ready->first > mark->first && !array->ready->is_moved)
        error_at(mark->first, "'%s' must be aligned before it is allocated", array->name);
    struct text extents = {0};
    for (int i = 0; i < count; i++)
        add_entry(&extents, "%s", spell_long(x, operands.items[2 + i], NULL));
    const struct token *descriptor = operands.items[1]->first;
    if (token_is(descriptor, "xmp_desc_of") && !token_is(descriptor + 2, array->name))
        error_at(descriptor + 2, "the descriptor must be that of '%s', which gets the result", array->name);
    return arena_format("(%s = *ferry_array_allocate(%s, %s, %d, (const long[]){%s}), %s = %s.storage)", array->layout,
                        site_at(x, mark->first), spell(x, operands.items[1]), count, text_string(&extents), array->name,
                        array->layout);
}

/* An array's descriptor would not follow its pointer to other storage. */
static bool mark_store(struct expander *x, struct expr *store, const struct mapped_array *array)
{
    struct expr *value = store->kind == EXPR_ASSIGN ? without_casts(store->operands.items[1]) : NULL;
    long constant;
    if (value && array->is_dynamic && calls(value, "xmp_malloc"))
        add_mark(x,
                 (struct mark){.first = store->first, .last = store->last, .spell = spell_allocation, .expr = store});
    else if (value && array->is_dynamic && constant_integer(value, &constant) && constant == 0)
        substitute(x, store, arena_format("(%s = 0)", array->name));
    else
        error_at(store->first, "the aligned array '%s' can be assigned only the result of xmp_malloc", array->name);
    return false;
}

bool mark_allocation(struct expander *x, struct expr *expr)
{
    const struct mapped_array *array = is_store(expr) ? array_named(x, expr->operands.items[0]) : NULL;
    if (array)
        return mark_store(x, expr, array);
    if (calls(expr, "xmp_malloc"))
        error_at(expr->first, "the result of xmp_malloc must be assigned to its aligned pointer");
    array = calls(expr, "free") && expr->operands.count == 2 ? array_named(x, without_casts(expr->operands.items[1]))
                                                             : NULL;
    if (array && array->is_dynamic)
        substitute(x, expr, arena_format("(%s ? ferry_xmp_free(%s) : (void)0)", array->name, array->descriptor));
    return true;
}
