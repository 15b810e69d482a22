/* inline.c: inline expansion. A callee that is one formula stands in place of its call. Any other becomes statements,
 * which go before the statement that held the call; operators that evaluate an operand only sometimes become branches
 * on the way, and statement expressions are opened likewise.
 *
 *     y = c ? clamp(a[at(i, j)]) : 0;
 * becomes
 *     if (c) { x = a[i * n + j]; if (x < 0) result = 0; else result = x; chosen = result; } else chosen = 0;
 *     y = chosen;
 */
#include "normalise/inline.h"

#include "ir/library.h"
#include "ir/symbol_map.h"
#include "ir/tree.h"
#include "ir/usage.h"
#include "normalise/normalise.h"

enum { SMALL_ARGUMENT_NODES = 16, MOST_NESTED_FORMULAS = 64 };

struct inliner {
    const struct inlining *how;
    symbol_map *formulas; /* whether each callee that was met is one */
    struct call_site place;
    struct stmt *out;
};

static void expand_stmt(struct inliner *in, struct stmt *stmt);
static bool expand_node(struct expr *expr, void *context);

static void expand_expr(struct inliner *in, struct expr *expr)
{
    visit_expr(expr, &(struct visitor){.expr = expand_node, .context = in});
}

/* What `stmt` becomes, as one statement. */
static struct stmt *expanded(const struct inliner *in, struct stmt *stmt)
{
    struct inliner inner = *in;
    inner.out = new_stmt(STMT_BLOCK, stmt->first);
    inner.out->last = stmt->last;
    stmt_list children = stmt->kind == STMT_BLOCK ? stmt->children : (stmt_list){&stmt, 1, 1};
    LIST_EACH(child, children)
        expand_stmt(&inner, *child);
    return stmt->kind != STMT_BLOCK && inner.out->children.count == 1 ? inner.out->children.items[0] : inner.out;
}

static struct expr *no_value(const struct token *at)
{
    return build_conversion(build_integer(0, INT_TYPE, at), type_basic(TYPE_VOID));
}

/* ---- Calls ---- */

static struct call_site site_of(const struct inliner *in, const struct expr *call)
{
    struct call_site site = in->place;
    site.call = call;
    site.callee = called_function(call);
    return site;
}

static struct inliner inside(const struct inliner *in, const struct call_site *site)
{
    struct inliner inner = *in;
    inner.place.outer = site;
    return inner;
}

/* A call with no prototype, or to a transparent union, may pass something else. */
static bool arguments_fit(const struct expr *call, const struct function *function)
{
    if (function->parameters.count != call->operands.count - 1)
        return false;
    for (int i = 0; i < function->parameters.count; i++)
        if (function->parameters.items[i]->type->record != call->operands.items[i + 1]->type->record)
            return false;
    return true;
}

static enum call_fate fate_of(const struct inliner *in, const struct expr *call)
{
    struct call_site site = site_of(in, call);
    if (!site.callee || site.callee->type->is_variadic ||
        (site.callee->function && !arguments_fit(call, site.callee->function)))
        return CALL_STAYS;
    for (const struct call_site *outer = site.outer; outer; outer = outer->outer)
        if (outer->callee == site.callee)
            return CALL_STAYS;
    return in->how->fate(&site, in->how->context);
}

struct purity {
    const struct inliner *in;
    int depth;
    bool is_pure, has_call;
};

static bool is_formula(const struct inliner *in, struct symbol *callee, int depth);

static bool check_purity(struct expr *expr, void *context)
{
    struct purity *purity = context;
    struct symbol *callee = called_function(expr);
    struct library_function known;
    purity->has_call |= expr->kind == EXPR_CALL;
    if (is_store(expr) || expr->kind == EXPR_BLOCK || expr->kind == EXPR_VERBATIM || expr->kind == EXPR_COMPOUND ||
        (expr->type->qualifiers & (QUALIFIER_VOLATILE | QUALIFIER_ATOMIC)) || type_is_variably_modified(expr->type))
        purity->is_pure = false;
    else if (expr->kind == EXPR_CALL)
        purity->is_pure &=
            callee && (library_lookup(callee, &known) ? known.kind == LIBRARY_PURE
                                                      : is_formula(purity->in, callee, purity->depth + 1));
    return purity->is_pure;
}

static struct purity purity_of(const struct inliner *in, struct expr *expr, int depth)
{
    struct purity purity = {.in = in, .depth = depth, .is_pure = true};
    visit_expr(expr, &(struct visitor){.expr = check_purity, .context = &purity});
    return purity;
}

/* Whether all that it does is to return the value of an expression with no side effects. */
static bool is_formula(const struct inliner *in, struct symbol *callee, int depth)
{
    bool *answer = symbol_map_find(in->formulas, callee);
    if (answer || depth > MOST_NESTED_FORMULAS)
        return answer && *answer;
    symbol_map_set(in->formulas, callee, answer = NEW(bool, false));
    struct stmt *body = (struct stmt *)in->how->body_of(callee, in->how->context);
    struct stmt *only = body ? sole_statement(body) : NULL;
    if (!only || only->kind != STMT_RETURN || !only->expr || !purity_of(in, only->expr, depth).is_pure)
        return false;
    usage uses = usage_of(only);
    LIST_EACH(parameter, callee->function->parameters)
        if (may_change(uses, *parameter))
            return false;
    return *answer = true;
}

/* Whether an argument may be written out at each of so many uses. */
static bool may_repeat(const struct inliner *in, struct expr *argument, int uses)
{
    struct purity purity = purity_of(in, argument, 0);
    if (!purity.is_pure)
        return false;
    long most_nodes = type_is_floating(argument->type) ? 2 : SMALL_ARGUMENT_NODES;
    return uses <= 1 || (!purity.has_call && tree_size(new_expression(argument)) <= most_nodes);
}

static bool pass_argument(struct expr *expr, void *arguments)
{
    struct expr *argument = expr->kind == EXPR_NAME ? symbol_map_find(arguments, expr->symbol) : NULL;
    if (argument)
        overwrite(expr, as_operand(clone_expr(argument), expr->type));
    return !argument;
}

static void expand_formulas(const struct inliner *in, struct expr *expr);

static void expand_formula(const struct inliner *in, struct expr *call)
{
    struct call_site site = site_of(in, call);
    struct stmt *body = (struct stmt *)in->how->body_of(site.callee, in->how->context);
    symbol_list parameters = site.callee->function->parameters;
    symbol_map arguments = {0};
    for (int i = 0; i < parameters.count; i++) {
        if (!may_repeat(in, call->operands.items[i + 1], count_mentions(body, parameters.items[i])))
            return;
        symbol_map_set(&arguments, parameters.items[i], call->operands.items[i + 1]);
    }
    struct stmt *copy = clone_stmt(sole_statement(body));
    in->how->adapt(copy, &site, in->how->context);
    visit_expr(copy->expr, &(struct visitor){.expr = pass_argument, .context = &arguments});
    struct inliner inner = inside(in, &site);
    expand_formulas(&inner, copy->expr);
    overwrite(call, as_operand(copy->expr, call->type));
}

static bool visit_formulas(struct expr *expr, void *context)
{
    const struct inliner *in = context;
    if (expr->kind != EXPR_CALL)
        return expr->kind != EXPR_VERBATIM && expr->kind != EXPR_BLOCK && expr->kind != EXPR_NAME;
    LIST_EACH(operand, expr->operands)
        expand_formulas(in, *operand);
    if (fate_of(in, expr) >= CALL_AS_FORMULA && is_formula(in, called_function(expr), 0))
        expand_formula(in, expr);
    return false;
}

static void expand_formulas(const struct inliner *in, struct expr *expr)
{
    visit_expr(expr, &(struct visitor){.expr = visit_formulas, .context = (void *)in});
}

/* The statements of `block`, with those of a block at its end in that one's place. */
static struct stmt *unbraced(struct stmt *block)
{
    stmt_list *children = &block->children;
    while (children->count && children->items[children->count - 1]->kind == STMT_BLOCK) {
        const struct stmt *last = children->items[--children->count];
        LIST_EACH(child, last->children)
            append(block, *child);
    }
    return block;
}

/* An array keeps its braces, so that the next callee can use its room. */
static bool needs_braces(const struct stmt *block)
{
    LIST_EACH(child, block->children)
        if ((*child)->kind == STMT_DECLARATION &&
            ((*child)->symbol->type->kind == TYPE_ARRAY || type_is_variably_modified((*child)->symbol->type)))
            return true;
    return false;
}

/* If the only `return` is the last statement, it becomes the declaration of the result. */
static bool declare_result_last(struct stmt *scope, struct symbol *result)
{
    struct stmt *last = scope->children.count ? scope->children.items[scope->children.count - 1] : NULL;
    if (!result || !last || last->kind != STMT_RETURN || !last->expr || needs_braces(scope))
        return false;
    struct stmt others = *scope;
    others.children.count--;
    if (holds_statement(&others, STMT_RETURN) || holds_statement(&others, STMT_LABEL))
        return false;
    const struct token *at = last->first;
    *last = *new_declaration(result, last->expr);
    last->first = last->last = at;
    return true;
}

/* The passes that precede propagation must see through a wrapper too, as in `atomicAdd(flag, 0)`. */
static void pass_constants(struct stmt *scope, struct stmt *body, const struct expr *call)
{
    symbol_map constants = {0};
    usage uses = usage_of(body);
    for (int i = 1; i < call->operands.count; i++) {
        struct symbol *parameter = scope->children.items[i - 1]->symbol;
        long value;
        if (type_is_integer(parameter->type) && !(parameter->type->qualifiers & QUALIFIER_VOLATILE) &&
            constant_integer(without_conversions(call->operands.items[i]), &value) && !may_change(uses, parameter))
            symbol_map_set(&constants, parameter, call->operands.items[i]);
    }
    if (!holds_construct(body, ~0U))
        visit_stmt(body, &(struct visitor){.expr = pass_argument, .context = &constants});
}

static void inline_call(struct inliner *in, struct expr *call)
{
    struct call_site site = site_of(in, call);
    const struct token *at = call->first;
    struct stmt *scope = new_stmt(STMT_BLOCK, at), *body = clone_stmt(in->how->body_of(site.callee, in->how->context));
    LIST_EACH(parameter, site.callee->function->parameters)
        append(scope, new_declaration(*parameter, NULL));
    append(scope, body);
    rename_apart(scope);
    in->how->adapt(body, &site, in->how->context);
    pass_constants(scope, body, call);
    struct inliner inner = inside(in, &site);
    scope->children.items[scope->children.count - 1] = expanded(&inner, body);
    for (int i = 1; i < call->operands.count; i++) {
        struct stmt *declaration = scope->children.items[i - 1];
        struct symbol *parameter = declaration->symbol;
        /* The promise of `restrict` ends with the call. */
        parameter->type =
            type_qualified(type_unqualified(parameter->type), parameter->type->qualifiers & QUALIFIER_VOLATILE);
        *declaration = *new_declaration(parameter, call->operands.items[i]);
        declaration->first = declaration->last = at;
    }
    struct symbol *result = call->type->kind == TYPE_VOID ? NULL : new_variable("result", call->type, at);
    if (declare_result_last(unbraced(scope), result)) {
        LIST_EACH(stmt, scope->children)
            append(in->out, *stmt);
    } else {
        remove_returns(scope, result);
        append(in->out, result ? new_declaration(result, NULL) : NULL);
        append(in->out, scope);
    }
    overwrite(call, result ? use(result) : no_value(at));
}

/* ---- Expressions ---- */

static bool needs_statements(const struct inliner *in, const struct expr *expr)
{
    if (expr->kind == EXPR_BLOCK)
        return !in->how->opens_blocks_only_in_loops || in->place.is_in_loop || holds_loop(expr->block);
    enum call_fate fate = fate_of(in, expr);
    return fate == CALL_INLINED || fate == CALL_STANDS_ALONE;
}

struct search {
    const struct inliner *in;
    bool found;
};

static bool find_expanded(struct expr *expr, void *context)
{
    struct search *search = context;
    search->found = search->found || needs_statements(search->in, expr);
    return !search->found && expr->kind != EXPR_VERBATIM && expr->kind != EXPR_BLOCK;
}

static bool holds_expanded(const struct inliner *in, struct expr *expr)
{
    struct search search = {.in = in};
    visit_expr(expr, &(struct visitor){.expr = find_expanded, .context = &search});
    return search.found;
}

static struct stmt *assigning(const struct inliner *in, struct symbol *result, struct expr *value)
{
    return expanded(in, new_expression(result ? build_assign(use(result), value) : value));
}

static void expand_choice(struct inliner *in, struct expr *expr, struct expr *then, struct expr *otherwise)
{
    struct expr *condition = expr->operands.items[0];
    struct symbol *result = expr->type->kind == TYPE_VOID ? NULL : new_variable("chosen", expr->type, expr->first);
    expand_expr(in, condition);
    if (!then)
        then = clone_expr(condition = append_value(in->out, "tested", condition));
    append(in->out, result ? new_declaration(result, NULL) : NULL);
    struct stmt *first = assigning(in, result, then);
    append(in->out, new_if(condition, first, assigning(in, result, otherwise)));
    overwrite(expr, result ? use(result) : no_value(expr->first));
}

/* The value is kept at once, since the next expansion may change what it reads. */
static void expand_block_value(struct inliner *in, struct expr *expr)
{
    struct stmt *block = expr->block,
                *last = block->children.count ? block->children.items[block->children.count - 1] : NULL;
    struct symbol *result = expr->type->kind == TYPE_VOID ? NULL : new_variable("result", expr->type, expr->first);
    while (last && last->kind == STMT_LABEL)
        last = last->body;
    if (result && last)
        last->expr = build_assign(use(result), last->expr);
    append(in->out, result ? new_declaration(result, NULL) : NULL);
    expand_stmt(in, block);
    overwrite(expr, result ? use(result) : no_value(expr->first));
}

static void expand_call(struct inliner *in, struct expr *call)
{
    LIST_EACH(operand, call->operands)
        expand_expr(in, *operand);
    enum call_fate fate = fate_of(in, call);
    if (fate == CALL_INLINED) {
        inline_call(in, call);
    } else if (fate == CALL_STANDS_ALONE) {
        append(in->out, new_expression(clone_expr(call)));
        overwrite(call, no_value(call->first));
    }
}

/* C++ evaluates the values in braces in order, so where one holds a call, each is kept before the next is found. */
static void expand_parts(struct inliner *in, struct initializer *initializer)
{
    expand_expr(in, initializer->value);
    if (initializer->value && initializer->value->type->kind != TYPE_ARRAY)
        initializer->value = append_value(in->out, "part", initializer->value);
    LIST_EACH(part, initializer->parts)
        expand_parts(in, *part);
}

static void expand_initializer(struct inliner *in, struct initializer *initializer)
{
    struct search search = {.in = in};
    visit_initializer(initializer, &(struct visitor){.expr = find_expanded, .context = &search});
    if (search.found && initializer->value)
        expand_expr(in, initializer->value);
    else if (search.found)
        expand_parts(in, initializer);
}

static bool expand_node(struct expr *expr, void *context)
{
    struct inliner *in = context;
    struct expr **operands = expr->operands.items;
    enum operator op = expr->kind == EXPR_BINARY ? expr->op : OP_ADD;
    if (expr->kind == EXPR_BLOCK && needs_statements(in, expr)) {
        expand_block_value(in, expr);
    } else if (expr->kind == EXPR_CHOICE && (holds_expanded(in, operands[1]) || holds_expanded(in, operands[2]))) {
        expand_choice(in, expr, operands[1], operands[2]);
    } else if ((op == OP_AND || op == OP_OR) && holds_expanded(in, operands[1])) {
        struct expr *decided = build_integer(op == OP_OR, INT_TYPE, expr->first);
        struct expr *rest = build_unary(OP_NOT, build_unary(OP_NOT, operands[1]));
        expand_choice(in, expr, op == OP_AND ? rest : decided, op == OP_AND ? decided : rest);
    } else if (op == OP_COMMA && holds_expanded(in, operands[1])) {
        expand_stmt(in, new_expression(operands[0]));
        expand_expr(in, operands[1]);
        overwrite(expr, operands[1]);
    } else if (expr->kind == EXPR_CALL) {
        expand_call(in, expr);
    } else if (expr->kind == EXPR_COMPOUND) {
        expand_initializer(in, expr->initializer);
    } else {
        return expr->kind != EXPR_VERBATIM && expr->kind != EXPR_BLOCK && expr->kind != EXPR_NAME;
    }
    return false;
}

/* ---- Statements ---- */

/* A loop whose test or step holds a call gets them as statements of its body. */
static void open_loop(struct stmt *loop)
{
    struct stmt *body = new_stmt(STMT_BLOCK, loop->first), *exit = NULL;
    if (loop->expr)
        exit = new_if(build_unary(OP_NOT, loop->expr), new_stmt(STMT_BREAK, loop->first), NULL);
    append(body, loop->kind == STMT_DO ? NULL : exit);
    append(body, loop->kind == STMT_WHILE ? loop->body : absorb_continues(loop->body));
    append(body, loop->kind == STMT_DO ? exit : loop->step ? new_expression(loop->step) : NULL);
    loop->kind = STMT_FOR;
    loop->expr = loop->step = NULL;
    loop->body = body;
}

static void expand_loop(struct inliner *in, struct stmt *loop)
{
    struct search search = {.in = in};
    LIST_EACH(start, loop->children)
        visit_stmt(*start, &(struct visitor){.expr = find_expanded, .context = &search});
    if (search.found) {
        LIST_EACH(start, loop->children)
            expand_stmt(in, *start);
        loop->children = (stmt_list){0};
    }
    if (holds_expanded(in, loop->expr) || holds_expanded(in, loop->step))
        open_loop(loop);
}

/* What an inlined call leaves where its result is not used: nothing, or the address of a variable. */
static bool is_leftover(const struct expr *expr)
{
    if (expr->kind == EXPR_CAST || expr->kind == EXPR_ADDRESS)
        return is_leftover(expr->operands.items[0]);
    return expr->kind == EXPR_INTEGER || (expr->kind == EXPR_NAME && !(expr->type->qualifiers & QUALIFIER_VOLATILE));
}

/* Appends what must run first, and then the statement if anything is left of it. */
static void expand_head(struct inliner *in, struct stmt *stmt)
{
    struct stmt head = *stmt;
    head.body = head.otherwise = NULL;
    visit_parts(&head, &(struct visitor){.expr = visit_formulas, .context = in});
    if (is_plain_loop(stmt))
        expand_loop(in, stmt);
    else if (stmt->kind == STMT_DECLARATION)
        expand_initializer(in, stmt->initializer);
    else
        expand_expr(in, stmt->expr);
    if (stmt->kind != STMT_EXPRESSION || !is_leftover(stmt->expr))
        append(in->out, stmt);
}

static void expand_stmt(struct inliner *in, struct stmt *stmt)
{
    if (stmt->kind == STMT_BLOCK || is_construct(stmt, CONSTRUCT_ATOMIC)) {
        append(in->out, stmt->kind == STMT_BLOCK ? expanded(in, stmt) : stmt);
        return;
    }
    struct inliner inner = *in;
    if (stmt->kind != STMT_DECLARATION && stmt->kind != STMT_RETURN)
        inner.out = new_stmt(STMT_BLOCK, stmt->first);
    expand_head(&inner, stmt);
    if (inner.out != in->out && inner.out->children.count)
        append(in->out, inner.out->children.count == 1 ? inner.out->children.items[0] : inner.out);
    inner.place.is_in_loop |= is_plain_loop(stmt) || is_construct(stmt, CONSTRUCT_LOOP);
    inner.place.is_in_construct |= is_construct(stmt, CONSTRUCT_LOOP) || is_construct(stmt, CONSTRUCT_FORK);
    if (stmt->body)
        stmt->body = expanded(&inner, stmt->body);
    if (stmt->otherwise)
        stmt->otherwise = expanded(&inner, stmt->otherwise);
}

void inline_calls(struct stmt *body, const struct inlining *how)
{
    struct inliner in = {.how = how, .formulas = &(symbol_map){0}};
    *body = *expanded(&in, moved(body));
}
