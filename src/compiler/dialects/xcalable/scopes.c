/* scopes.c: the statements that get new text, and the code that is put around them. */
#include "dialects/xcalable/spell.h"
#include "ir/library.h"

#include <string.h>

bool is_outside_call(const struct expr *expr)
{
    const struct symbol *callee = called_function(expr);
    if (expr->kind != EXPR_CALL || !callee)
        return expr->kind == EXPR_CALL;
    struct library_function known;
    return !strncmp(callee->name, "xmp", strlen("xmp")) ||
           !(callee->token->file->is_system || library_lookup(callee, &known));
}

static bool find_outside_call(struct expr *expr, void *found)
{
    *(bool *)found |= is_outside_call(expr);
    return true;
}

struct scope *scope_facts(struct scope *scope)
{
    if (!scope->has_facts) {
        scope->uses = usage_of(scope->stmt);
        visit_stmt(scope->stmt, &(struct visitor){.expr = find_outside_call, .context = &scope->calls_out});
        scope->has_facts = true;
    }
    return scope;
}

bool scope_has_leaves(const struct scope *scope, leaf_set leaves)
{
    return scope && scope->foreign && (scope->foreign->leaves & leaves);
}

bool keeps_value_in(struct scope *scope, struct expr *expr)
{
    if (!expr)
        return true;
    usage named = {0};
    usage_add_expr(&named, expr);
    LIST_EACH(used, named)
        if (scope_facts(scope)->calls_out && used->symbol->has_static_storage &&
            !(used->symbol->type->qualifiers & QUALIFIER_CONST))
            return false;
    return is_invariant(expr, scope_facts(scope)->uses);
}

static bool find_unrepeatable(struct stmt *stmt, void *found)
{
    *(bool *)found |= stmt->kind == STMT_LABEL || stmt->kind == STMT_VERBATIM ||
                      (stmt->kind == STMT_DECLARATION && stmt->symbol->has_static_storage);
    return true;
}

bool is_repeatable(struct stmt *stmt)
{
    bool found = holds_statement(stmt, STMT_CASE) && !holds_statement(stmt, STMT_SWITCH);
    visit_stmt(stmt, &(struct visitor){.stmt = find_unrepeatable, .context = &found});
    return !found;
}

void scope_enclose(struct scope *scope, const char *before, const char *after)
{
    text_format(&scope->prologue, "\n%s", before);
    scope->epilogue = arena_format("\n%s%s", after, scope->epilogue ? scope->epilogue : "");
}

const char *scope_constant(struct expander *x, struct scope *scope, const char *type, const char *stem,
                           const char *value)
{
    const char *name = fresh_name(x, stem);
    text_add(&scope->prologue, generated(scope->first, "%s const %s " UNUSED " = %s;", type, name, value));
    return name;
}

static const char *spell_xmp(struct expander *x, const struct scope *scope)
{
    const struct xmp_directive *directive = scope->xmp;
    if (scope->is_on_device && directive->spec->spell != spell_loop) {
        error_at(directive->first + 2, "'%s' is not allowed in a compute region", directive->spec->name);
        return "";
    }
    const char *others = scope->first < directive->first ? copy_lines(x, scope->first, directive->first - 1) : "";
    const char *own = directive->is_moved ? "" : directive->spec->spell(x, directive);
    if (directive->spec->is_declarative || directive->spec->spell == spell_loop)
        return arena_format("%s%s", others, own);
    return arena_format("%s{%s\n}", others, own);
}

static const char *spell_scope(struct expander *x, const struct mark *mark)
{
    const struct place *place = place_at(x, mark->stmt->first);
    struct scope scope = {
        .outer = x->scope, .stmt = mark->stmt, .first = mark->first, .xmp = place->xmp, .foreign = place->foreign};
    scope.is_on_device = (x->scope && x->scope->is_on_device) || scope_has_leaves(&scope, ACC_COMPUTE | OMP_TARGET);
    x->scope = &scope;
    const char *text = scope.xmp                             ? spell_xmp(x, &scope)
                       : scope.foreign                       ? spell_foreign(x, &scope)
                       : scope.stmt->kind == STMT_EXPRESSION ? spell_assignment(x, scope.stmt, NULL)
                                                             : copy_lines(x, scope.first, scope.stmt->last);
    x->scope = scope.outer;
    if (scope.checks)
        text = spell_checked_versions(x, &scope, text);
    if (!scope.prologue.length || !text)
        return text;
    /* What a declaration does lasts to the end of the enclosing block. */
    bool declares = scope_has_leaves(&scope, ACC_DECLARE) || (scope.xmp && scope.xmp->spec->is_declarative);
    return arena_format("%s%s\n%s%s\n%s", declares ? "" : "{", text_string(&scope.prologue), text,
                        scope.epilogue ? scope.epilogue : "", declares ? "" : "}");
}

/* A pragma such as `ferry spread` or `GCC unroll` must stay next to its statement. */
static const struct token *with_unread_pragmas(const struct expander *x, const struct token *first)
{
    while (first[-1].kind == TOKEN_PRAGMA_END) {
        const struct token *pragma = first - 1;
        while (pragma->kind != TOKEN_PRAGMA)
            pragma--;
        if (place_at(x, pragma)->xmp || place_at(x, pragma)->foreign)
            break;
        first = pragma;
    }
    return first;
}

static bool mark_stmt(struct stmt *stmt, void *context)
{
    struct expander *x = context;
    for (int i = 0; stmt->kind == STMT_BLOCK && i + 1 < stmt->children.count; i++)
        if (stmt->children.items[i]->kind == STMT_DIRECTIVE && place_at(x, stmt->children.items[i]->first)->xmp)
            place_at(x, stmt->children.items[i]->first)->xmp->next = stmt->children.items[i + 1];
    bool is_loop = stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE || stmt->kind == STMT_DO;
    if (is_loop || stmt->kind == STMT_DIRECTIVE || stmt->kind == STMT_EXPRESSION)
        add_mark(
            x, (struct mark){.first = stmt->kind == STMT_EXPRESSION ? stmt->first : with_unread_pragmas(x, stmt->first),
                             .last = stmt->last,
                             .spell = spell_scope,
                             .stmt = stmt});
    return true;
}

bool mark_expr(struct expr *expr, void *x)
{
    mark_remote_access(x, expr);
    return mark_allocation(x, expr);
}

/* The mark's `stmt` is a block. Its declarative directives come first, up to the last that the mark's statement needs.
 */
static const char *spell_after_directives(struct expander *x, const struct mark *mark)
{
    const struct token *needed = array_named(x, mark->expr)->ready->first;
    struct text text = {0};
    LIST_EACH(child, mark->stmt->children) {
        const struct token *first = (*child)->first;
        struct xmp_directive *directive = place_at(x, first)->xmp;
        if (directive && directive->spec->is_declarative && !directive->is_moved && first > mark->last &&
            first <= needed) {
            text_add(&text, spell_declarative(x, directive));
            directive->is_moved = true;
        }
    }
    return arena_format("%s%s", text_string(&text), copy_lines(x, mark->first, mark->last));
}

/* Declarative directives hold for their whole block, so xmp_malloc may stand before them. */
static bool mark_early_allocation(struct stmt *block, void *x)
{
    for (int i = 0; block->kind == STMT_BLOCK && i < block->children.count; i++) {
        struct stmt *stmt = block->children.items[i];
        struct expr *target =
            stmt->kind == STMT_EXPRESSION && stmt->expr->kind == EXPR_ASSIGN ? stmt->expr->operands.items[0] : NULL;
        if (target && target->kind == EXPR_NAME && array_named(x, target))
            add_mark(x, (struct mark){.first = stmt->first,
                                      .last = stmt->last,
                                      .spell = spell_after_directives,
                                      .expr = target,
                                      .stmt = block});
    }
    return true;
}

static const char *spell_function(struct expander *x, const struct mark *mark)
{
    x->function = mark->expr->symbol->function;
    const char *text = copy_tokens(x, mark->first, mark->last);
    x->function = NULL;
    return text;
}

void mark_function(struct expander *x, struct function *function)
{
    visit_stmt(function->body, &(struct visitor){mark_stmt, mark_expr, x});
    visit_stmt(function->body, &(struct visitor){.stmt = mark_early_allocation, .context = x});
    visit_stmt(function->body, &(struct visitor){.stmt = note_device_functions, .context = x});
    add_mark(x, (struct mark){.first = function->open_brace,
                              .last = function->last,
                              .spell = spell_function,
                              .expr = use(function->symbol)});
}
