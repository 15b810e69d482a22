/* linkage.c: in C++, a program's `void read(float *, int)` overloads the C library's function, and has a symbol of its
 * own. Here such a function is renamed `read__own`, in every file alike, and each use picks one of the two. */
#include "c/parser.h"
#include "c/typing.h"
#include "dialects/cuda/rewriter.h"
#include "dialects/items.h"
#include "ir/tree.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <string.h>

#define OWN_SUFFIX "__own"

const struct source *with_own_functions_renamed(const struct source *source)
{
    void *libraries = dlopen(LIBM_SO, RTLD_LAZY); /* which needs the C library */
    struct editor *editor = NULL;
    name_list from_c = {0};
    LIST_EACH(item, split_into_items(source)) {
        const struct token *name = item->function_name;
        if (!name || name->file->is_system || !dlsym(libraries, name->name->text))
            continue;
        if (item->has_c_linkage)
            LIST_PUSH(from_c, name->name);
        if (names_include(from_c, name->name))
            continue;
        editor = editor ? editor : editor_create(source);
        edit_after(editor, name, OWN_SUFFIX);
    }
    return editor ? edited_source(editor) : source;
}

static bool same_parameters(const struct type *a, const struct type *b)
{
    bool same = a->parameters.count == b->parameters.count;
    for (int i = 0; same && i < a->parameters.count; i++)
        same = type_compatible(a->parameters.items[i], b->parameters.items[i]);
    return same;
}

void note_own_function(struct rewriter *rewriter, struct parser *parser, const struct token *first,
                       struct symbol *function)
{
    size_t length = strlen(function->name), stem = length - strlen(OWN_SUFFIX);
    if (length <= strlen(OWN_SUFFIX) || strcmp(function->name + stem, OWN_SUFFIX) != 0)
        return;
    const struct symbol *theirs = unit_lookup(parser->unit, arena_string(function->name, stem));
    if (!theirs || theirs->kind != SYMBOL_FUNCTION || function->spaces ||
        !same_parameters(theirs->type, function->type)) {
        symbols_add(&rewriter->own_functions, function);
        return;
    }
    /* It only repeats a header's declaration. */
    for (const struct token *token = first; token < parser_peek(parser); token++)
        if (token_is(token, function->name))
            edit_replace(rewriter->editor, token, token, theirs->name);
}

struct symbol *own_function_named(const struct rewriter *rewriter, const struct token *name)
{
    LIST_EACH(function, rewriter->own_functions)
        if (!strcmp((*function)->name, arena_format("%s" OWN_SUFFIX, name->name->text)))
            return *function;
    return NULL;
}

/* How many arguments need a conversion; or -1 if one has none. */
static int conversions(const struct type *function, expr_list arguments)
{
    int count = 0;
    if (arguments.count > function->parameters.count && !function->is_variadic)
        return -1;
    for (int i = 0; i < arguments.count && i < function->parameters.count; i++) {
        const struct type *wanted = function->parameters.items[i], *given = type_decayed(arguments.items[i]->type);
        bool are_pointers = wanted->kind == TYPE_POINTER && given->kind == TYPE_POINTER;
        if (are_pointers ? type_compatible(wanted->base, given->base) : type_compatible(wanted, given))
            continue;
        long value = 1;
        bool converts = are_pointers ? wanted->base->kind == TYPE_VOID || given->base->kind == TYPE_VOID
                        : wanted->kind == TYPE_POINTER ? constant_integer(arguments.items[i], &value) && !value
                                                       : type_is_arithmetic(wanted) && type_is_arithmetic(given);
        if (!converts)
            return -1;
        count++;
    }
    return count;
}

bool fits_better(const struct symbol *theirs, const struct symbol *own, expr_list arguments)
{
    int for_theirs = conversions(theirs->type, arguments), for_own = conversions(own->type, arguments);
    if (for_theirs < 0 || arguments.count < theirs->type->parameters.count)
        return false;
    return for_own < 0 || arguments.count < own->type->parameters.count || for_theirs < for_own;
}
