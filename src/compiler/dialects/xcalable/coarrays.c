/* coarrays.c: the local view. A coarray stays an ordinary variable, and a reference to another image becomes a call. */
#include "dialects/xcalable/spell.h"
#include "ir/tree.h"

#include <string.h>

bool is_remote(const struct expr *expr)
{
    return expr->kind == EXPR_VERBATIM && expr->is_postfix;
}

/* The latest declaration before the reference counts. */
static const struct coarray *coarray_of(const struct expander *x, struct expr *place)
{
    const struct symbol *variable = root_variable(place);
    const struct coarray *found = NULL;
    LIST_EACH(coarray, x->coarrays)
        if (variable && token_is(coarray->name, variable->name) &&
            (coarray->name == variable->token || variable->linkage != LINKAGE_NONE))
            found = coarray;
    if (!found)
        error_at(place->first, "'%s' is not a coarray",
                 variable ? variable->name : tokens_string(place->first, place->last));
    return found;
}

/* The first cosubscript counts fastest. */
static const char *spell_image(struct expander *x, struct expr *reference)
{
    if (x->scope && x->scope->is_on_device)
        error_at(reference->first, "another image cannot be reached from a compute region");
    if (!is_remote(reference))
        return coarray_of(x, reference) ? "ferry_xmp_this_image()" : "0";
    const struct coarray *coarray = coarray_of(x, reference->operands.items[0]);
    int count = reference->operands.count - 1;
    if (coarray && count != coarray->coextents.count + 1)
        error_at(reference->last, "'%s' needs %d cosubscript%s", token_string(coarray->name),
                 coarray->coextents.count + 1, coarray->coextents.count ? "s" : "");
    if (!coarray || count != coarray->coextents.count + 1)
        return "0";
    const char *image = spell(x, reference->operands.items[count]);
    for (int i = count - 2; i >= 0; i--)
        image = arena_format("(%s * %s + %s)", image, spell(x, coarray->coextents.items[i]),
                             spell(x, reference->operands.items[i + 1]));
    return image;
}

static struct expr *local_place(struct expr *reference)
{
    return is_remote(reference) ? reference->operands.items[0] : reference;
}

static const char *describe_remote(struct expander *x, struct expr *reference)
{
    struct expr *place = local_place(reference);
    if (is_describable(x, place) && place->type->kind != TYPE_ARRAY)
        return describe_section(x, place, false);
    error_at(place->first, "a reference to another image must be to a variable, an element or a section");
    return "0";
}

const char *spell_get(struct expander *x, struct expr *remote, const char *local)
{
    return arena_format("ferry_coarray_get(%s, %s, %s, %s, %ld)", site_at(x, remote->first), local,
                        describe_remote(x, remote), spell_image(x, remote), type_size(remote->type));
}

const char *spell_put(struct expander *x, struct expr *remote, const char *local)
{
    return arena_format("ferry_coarray_put(%s, %s, %s, %s, %ld)", site_at(x, remote->first), describe_remote(x, remote),
                        spell_image(x, remote), local, type_size(remote->type));
}

const char *spell_direct_transfer(struct expander *x, struct expr *assignment)
{
    if (assignment->kind != EXPR_ASSIGN)
        return NULL;
    struct expr *to = assignment->operands.items[0], *from = without_conversions(assignment->operands.items[1]);
    struct expr *local = is_remote(to) ? from : to;
    if (is_remote(to) == is_remote(from) || !is_describable(x, local) || chain_of(x, local).array ||
        !type_compatible(type_unqualified(to->type), type_unqualified(from->type)) ||
        (rank_of(from) ? !rank_of(to) : is_remote(from) && rank_of(to)))
        return NULL;
    const char *described = describe_section(x, local, false);
    return generated(assignment->first, "%s;",
                     is_remote(to) ? spell_put(x, to, described) : spell_get(x, from, described));
}

/* ---- Scalars in expressions ---- */

/* A variable that stands for the remote one. */
struct proxy {
    const char *name, *declaration, *section;
};

static struct proxy make_proxy(struct expander *x, struct expr *reference)
{
    const char *name = fresh_name(x, "remote");
    return (struct proxy){name, arena_format("__typeof__((void)0, %s) %s;", spell(x, local_place(reference)), name),
                          arena_format("&(const ferry_section){.name = \"the value\", .base = &%s}", name)};
}

static const char *spell_fetch(struct expander *x, struct expr *reference)
{
    struct proxy proxy = make_proxy(x, reference);
    return arena_format("__extension__({ %s %s; %s; })", proxy.declaration, spell_get(x, reference, proxy.section),
                        proxy.name);
}

const char *spell_remote_read(struct expander *x, const struct mark *mark)
{
    return spell_fetch(x, mark->expr);
}

static const char *spell_remote_store(struct expander *x, const struct mark *mark)
{
    struct expr *store = mark->expr, *target = store->operands.items[0];
    bool reads = store->kind != EXPR_ASSIGN;
    LIST_EACH(operand, target->operands)
        if (reads && has_side_effects(*operand))
            error_at((*operand)->first, "this is evaluated twice, so it must have no call and no side effect");
    struct proxy proxy = make_proxy(x, target);
    const char *get = reads ? spell_get(x, target, proxy.section) : "", *put = spell_put(x, target, proxy.section);
    const char *result = fresh_name(x, "result");
    substitute(x, target, proxy.name);
    return arena_format("__extension__({ %s %s; __auto_type %s = %s; %s; %s; })", proxy.declaration, get, result,
                        spell(x, store), put, result);
}

/* xmp_atomic_define(atom, value) and xmp_atomic_ref(&value, atom) */
static const char *spell_atomic(struct expander *x, const struct mark *mark)
{
    struct expr **operands = mark->expr->operands.items;
    const char *name = called_function(mark->expr)->name;
    if (mark->expr->operands.count != 3) {
        error_at(mark->first, "%s takes two arguments", name);
        return "";
    }
    bool reads = !strcmp(name, "xmp_atomic_ref");
    struct expr *atom = without_conversions(operands[reads ? 2 : 1]), *place = local_place(atom);
    if (place->type->kind != TYPE_INT || rank_of(place) || !is_describable(x, place) ||
        aliasing_scope(x, root_variable(place)))
        error_at(place->first, "%s needs an 'int' of a coarray, on the host", name);
    const char *call = arena_format("ferry_coarray_atomic(%s, (void *)&%s, %s", site_at(x, mark->first),
                                    spell(x, place), spell_image(x, atom));
    return reads ? arena_format("(void)(*%s = %s, 0))", spell(x, operands[1]), call)
                 : arena_format("(void)%s, &(const int){%s})", call, spell(x, operands[2]));
}

void mark_remote_access(struct expander *x, struct expr *expr)
{
    struct mark mark = {.first = expr->first, .last = expr->last, .expr = expr};
    const struct symbol *callee = called_function(expr);
    struct expr *holder = is_store(expr) || expr->kind == EXPR_ADDRESS ? expr->operands.items[0] : NULL;
    while (holder && (holder->kind == EXPR_MEMBER || holder->kind == EXPR_INDEX || is_decay(holder)))
        holder = holder->operands.items[0];
    if (holder && is_remote(holder) && !(is_store(expr) && holder == expr->operands.items[0]))
        error_at(holder->last,
                 "a remote reference has no address; put its cosubscripts after all members and subscripts");
    else if (holder && is_remote(holder) && !rank_of(holder))
        mark.spell = spell_remote_store;
    else if (callee && word_listed("xmp_atomic_define xmp_atomic_ref", callee->name))
        mark.spell = spell_atomic;
    if (mark.spell)
        add_mark(x, mark);
}

/* ---- Declarations and directives ---- */

static bool is_parameter_or_external(const struct expander *x, const struct token *name)
{
    int depth = 0;
    const struct token *token = name;
    for (; depth <= 0 && !token_is(token, ";") && !token_is(token, "{") && token >= x->source->tokens; token--) {
        if (token_is(token, "extern"))
            return true;
        depth += token_is(token, "(") - token_is(token, ")");
    }
    return depth > 0;
}

const char *spell_coarray_declarations(struct expander *x)
{
    struct text text = {0};
    LIST_EACH(coarray, x->coarrays) {
        const char *name = token_string(coarray->name);
        const struct symbol *variable = coarray->is_at_file_scope ? unit_lookup(x->unit, name) : NULL;
        if (!variable && !is_parameter_or_external(x, coarray->name))
            error_at(coarray->name, "the coarray '%s' must be declared at file scope", name);
        else if (variable && (variable->kind != SYMBOL_VARIABLE || find_array(x, variable, NULL)))
            error_at(coarray->name, "a coarray must be a variable that is not aligned");
        else if (variable)
            text_add(&text, generated(coarray->name, "ferry_coarray_declare((void *)&%s, %ld);", name,
                                      type_size(variable->type)));
    }
    return text_string(&text);
}

const char *spell_post(struct expander *x, const struct xmp_directive *directive)
{
    return generated(directive->first, "ferry_post(%s, %s, %s);", site_at(x, directive->first),
                     spell_reference(x, &directive->on), spell(x, directive->items.items[0]));
}

const char *spell_wait(struct expander *x, const struct xmp_directive *directive)
{
    const char *tag =
        directive->items.count ? arena_format("&(const int){%s}", spell(x, directive->items.items[0])) : "0";
    return generated(directive->first, "ferry_wait_post(%s, %s, %s);", site_at(x, directive->first),
                     spell_reference(x, &directive->on), tag);
}

const char *spell_lock(struct expander *x, const struct xmp_directive *directive)
{
    struct expr *lock = directive->items.items[0];
    const char *name = directive->spec->name;
    if (directive->items.count != 1 || !lock->type->record || !lock->type->record->typedef_name ||
        strcmp(lock->type->record->typedef_name, "xmp_lock_t") != 0)
        error_at(lock->first, "'%s' takes one coarray of type 'xmp_lock_t'", name);
    const struct expr *results[] = {directive->acquired, directive->stat};
    struct text arguments = {0}, stores = {0};
    for (int i = strcmp(name, "lock") != 0; i < COUNT_OF(results); i++) {
        add_entry(&arguments, results[i] ? "&ferry_results[%d]" : "0", i);
        if (results[i])
            text_format(&stores, " %s = ferry_results[%d];", spell(x, results[i]), i);
    }
    return generated(directive->first, "int ferry_results[2] " UNUSED "; ferry_coarray_%s(%s, &%s, %s, %s);%s", name,
                     site_at(x, directive->first), spell(x, local_place(lock)), spell_image(x, lock), arguments.data,
                     text_string(&stores));
}
