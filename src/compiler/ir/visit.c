/* visit.c: walks over trees, and the questions that one walk answers. */
#include "ir/tree.h"

static void visit_lengths(const struct type *type, const struct visitor *visitor)
{
    for (; type && (type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY); type = type->base)
        visit_expr(type->variable_length, visitor);
}

void visit_initializer(struct initializer *initializer, const struct visitor *visitor)
{
    if (!initializer)
        return;
    visit_expr(initializer->value, visitor);
    LIST_EACH(part, initializer->parts)
        visit_initializer(*part, visitor);
}

void visit_expr(struct expr *expr, const struct visitor *visitor)
{
    if (!expr || (visitor->expr && !visitor->expr(expr, visitor->context)))
        return;
    LIST_EACH(operand, expr->operands)
        visit_expr(*operand, visitor);
    if (expr->kind == EXPR_COMPOUND)
        visit_initializer(expr->initializer, visitor);
    else if (expr->kind == EXPR_BLOCK)
        visit_stmt(expr->block, visitor);
    else if (expr->kind == EXPR_SIZEOF)
        visit_lengths(expr->measured, visitor);
    else if (expr->kind == EXPR_NAME || (expr->kind == EXPR_CAST && !expr->is_implicit))
        visit_lengths(expr->type, visitor);
}

static void visit_construct(struct construct *construct, const struct visitor *visitor)
{
    LIST_EACH(item, construct->privates) {
        visit_expr(item->item, visitor);
        visit_expr(item->linear_step, visitor);
    }
    LIST_EACH(dimension, construct->nest) {
        visit_expr(dimension->first, visitor);
        visit_expr(dimension->bound, visitor);
        visit_expr(dimension->step, visitor);
    }
    LIST_EACH(operand, construct->operands)
        visit_expr(*operand, visitor);
    visit_expr(construct->value, visitor);
    visit_expr(construct->chunk, visitor);
    visit_expr(construct->gang_chunk, visitor);
}

void visit_parts(struct stmt *stmt, const struct visitor *visitor)
{
    if (stmt->kind == STMT_DECLARATION) {
        visit_lengths(stmt->symbol->type, visitor);
        visit_initializer(stmt->initializer, visitor);
    } else if (stmt->kind == STMT_CONSTRUCT) {
        visit_construct(stmt->construct, visitor);
    }
    LIST_EACH(child, stmt->children)
        visit_stmt(*child, visitor);
    visit_expr(stmt->expr, visitor);
    visit_stmt(stmt->body, visitor);
    visit_expr(stmt->step, visitor);
    visit_stmt(stmt->otherwise, visitor);
}

void visit_stmt(struct stmt *stmt, const struct visitor *visitor)
{
    if (stmt && (!visitor->stmt || visitor->stmt(stmt, visitor->context)))
        visit_parts(stmt, visitor);
}

void each_substatement(struct stmt *stmt, void (*each)(struct stmt *stmt, void *context), void *context)
{
    LIST_EACH(child, stmt->children)
        each(*child, context);
    if (stmt->body)
        each(stmt->body, context);
    if (stmt->otherwise)
        each(stmt->otherwise, context);
}

int child_reaching(const struct stmt *block, const struct token *token)
{
    int low = 0, high = block->children.count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (block->children.items[middle]->last < token)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct search {
    unsigned wanted;
    const struct symbol *symbol;
    bool found;
    int count;
};

bool is_construct(const struct stmt *stmt, enum construct_kind kind)
{
    return stmt->kind == STMT_CONSTRUCT && stmt->construct->kind == kind;
}

static bool find_construct(struct stmt *stmt, void *context)
{
    struct search *search = context;
    search->found |= stmt->kind == STMT_CONSTRUCT && (search->wanted >> stmt->construct->kind & 1);
    return !search->found;
}

bool holds_construct(struct stmt *stmt, unsigned kinds)
{
    struct search search = {.wanted = kinds};
    visit_stmt(stmt, &(struct visitor){.stmt = find_construct, .context = &search});
    return search.found;
}

static bool find_statement(struct stmt *stmt, void *context)
{
    struct search *search = context;
    search->found |= stmt->kind == search->wanted;
    return !search->found;
}

bool holds_statement(struct stmt *stmt, enum stmt_kind kind)
{
    struct search search = {.wanted = kind};
    visit_stmt(stmt, &(struct visitor){.stmt = find_statement, .context = &search});
    return search.found;
}

static bool catches(const struct stmt *stmt, enum stmt_kind jump)
{
    return is_plain_loop(stmt) || is_construct(stmt, CONSTRUCT_LOOP) ||
           (stmt->kind == STMT_SWITCH && jump == STMT_BREAK);
}

static bool find_jump(struct stmt *stmt, void *context)
{
    return find_statement(stmt, context) && !catches(stmt, ((struct search *)context)->wanted);
}

bool jumps_from(struct stmt *body, enum stmt_kind jump)
{
    struct search search = {.wanted = jump};
    visit_stmt(body, &(struct visitor){.stmt = find_jump, .context = &search});
    return search.found;
}

static bool redirect_continue(struct stmt *stmt, void *label)
{
    if (stmt->kind == STMT_CONTINUE) {
        stmt->kind = STMT_GOTO;
        stmt->symbol = label;
    }
    return !catches(stmt, STMT_CONTINUE);
}

struct stmt *absorb_continues(struct stmt *body)
{
    if (!jumps_from(body, STMT_CONTINUE))
        return body;
    struct stmt *block = new_stmt(STMT_BLOCK, body->first), *end = new_stmt(STMT_LABEL, body->last);
    end->symbol = symbol_create(SYMBOL_LABEL, "next", NULL, body->last);
    end->body = new_stmt(STMT_EMPTY, body->last);
    visit_stmt(body, &(struct visitor){.stmt = redirect_continue, .context = end->symbol});
    append(block, body);
    append(block, end);
    return block;
}

static bool find_side_effect(struct expr *expr, void *context)
{
    struct search *search = context;
    search->found |=
        is_store(expr) || expr->kind == EXPR_CALL || expr->kind == EXPR_BLOCK || expr->kind == EXPR_VERBATIM;
    return !search->found;
}

bool has_side_effects(struct expr *expr)
{
    struct search search = {0};
    visit_expr(expr, &(struct visitor){.expr = find_side_effect, .context = &search});
    return search.found;
}

static bool find_symbol(struct expr *expr, void *context)
{
    struct search *search = context;
    search->found |= expr->kind == EXPR_NAME && expr->symbol == search->symbol;
    return !search->found;
}

bool expr_mentions(struct expr *expr, const struct symbol *symbol)
{
    struct search search = {.symbol = symbol};
    visit_expr(expr, &(struct visitor){.expr = find_symbol, .context = &search});
    return search.found;
}

bool stmt_mentions(struct stmt *stmt, const struct symbol *symbol)
{
    struct search search = {.symbol = symbol};
    visit_stmt(stmt, &(struct visitor){.expr = find_symbol, .context = &search});
    return search.found;
}

static bool count_mention(struct expr *expr, void *context)
{
    struct search *search = context;
    search->count += expr->kind == EXPR_NAME && expr->symbol == search->symbol;
    return true;
}

int count_mentions(struct stmt *stmt, const struct symbol *symbol)
{
    struct search search = {.symbol = symbol};
    visit_stmt(stmt, &(struct visitor){.expr = count_mention, .context = &search});
    return search.count;
}

static bool count_store(struct expr *expr, void *context)
{
    struct search *search = context;
    search->count += is_store(expr) && (search->wanted >> expr->kind & 1) &&
                     named_variable(expr->operands.items[0]) == search->symbol;
    return true;
}

int count_stores(struct stmt *stmt, const struct symbol *variable, bool only_plain)
{
    struct search search = {.wanted = only_plain ? 1U << EXPR_ASSIGN : ~0U, .symbol = variable};
    visit_stmt(stmt, &(struct visitor){.expr = count_store, .context = &search});
    return search.count;
}

bool symbols_include(symbol_list symbols, const struct symbol *symbol)
{
    LIST_EACH(member, symbols)
        if (*member == symbol)
            return true;
    return false;
}

void symbols_add(symbol_list *symbols, struct symbol *symbol)
{
    if (!symbols_include(*symbols, symbol))
        LIST_PUSH(*symbols, symbol);
}

struct stmt *sole_statement(struct stmt *stmt)
{
    while (stmt->kind == STMT_BLOCK) {
        struct stmt *only = NULL;
        LIST_EACH(child, stmt->children) {
            if ((*child)->kind == STMT_EMPTY)
                continue;
            if (only)
                return stmt;
            only = *child;
        }
        if (!only || only->kind == STMT_DECLARATION)
            return stmt;
        stmt = only;
    }
    return stmt;
}

struct expr *without_conversions(struct expr *expr)
{
    while (expr->kind == EXPR_CAST && expr->is_implicit)
        expr = expr->operands.items[0];
    return expr;
}

bool is_decay(const struct expr *expr)
{
    return expr->kind == EXPR_CAST && expr->operands.items[0]->type->kind == TYPE_ARRAY;
}

struct symbol *named_variable(struct expr *expr)
{
    expr = without_conversions(expr);
    return expr->kind == EXPR_NAME && expr->symbol->kind == SYMBOL_VARIABLE ? expr->symbol : NULL;
}

struct symbol *root_variable(struct expr *expr)
{
    while (expr->kind == EXPR_CAST || expr->kind == EXPR_INDEX || expr->kind == EXPR_SECTION ||
           expr->kind == EXPR_MEMBER || expr->kind == EXPR_DEREFERENCE || expr->kind == EXPR_ADDRESS ||
           (expr->kind == EXPR_BINARY && expr->type->kind == TYPE_POINTER))
        expr = expr->operands.items[0];
    return named_variable(expr);
}

struct symbol *called_function(const struct expr *call)
{
    const struct expr *callee = call->kind == EXPR_CALL ? call->operands.items[0] : NULL;
    return callee && callee->kind == EXPR_NAME && callee->symbol->kind == SYMBOL_FUNCTION ? callee->symbol : NULL;
}

bool is_library_symbol(const struct symbol *symbol)
{
    if (symbol->function)
        return symbol->function->first->file->is_system && !symbol->spaces;
    return symbol->is_implicit || (symbol->at_file_scope && !symbol->is_defined && symbol->token->file->is_system);
}

const struct type *innermost_element(const struct type *type)
{
    while (type->kind == TYPE_ARRAY)
        type = type->base;
    return type;
}

bool holds_loop(struct stmt *stmt)
{
    return holds_statement(stmt, STMT_FOR) || holds_statement(stmt, STMT_WHILE) || holds_statement(stmt, STMT_DO) ||
           holds_construct(stmt, 1U << CONSTRUCT_LOOP);
}
