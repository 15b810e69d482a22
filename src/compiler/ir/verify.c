#include "ir/verify.h"

#include "ir/function.h"
#include "ir/grid.h"
#include "ir/tree.h"
#include "ir/usage.h"

#include <stdint.h>
#include <stdlib.h>

enum role { SOURCE, PLAN, FORM };

struct edge {
    uintptr_t child, parent;
    const struct token *at;
};

struct verifier {
    enum role role;
    LIST(struct edge) edges;
    symbol_list labels;
    stmt_list jumps;
    struct flaw *flaw;
};

static void require(struct verifier *v, bool holds, const struct token *at, const char *otherwise)
{
    if (!holds && !v->flaw->what)
        *v->flaw = (struct flaw){otherwise, at};
}

static void add_edge(struct verifier *v, const void *parent, const void *child, const struct token *at)
{
    if (child)
        LIST_PUSH(v->edges, (struct edge){(uintptr_t)child, (uintptr_t)parent, at});
}

static bool has_explicit_conversions(const struct expr *expr)
{
    bool is_balanced =
        expr->kind == EXPR_BINARY && expr->op < OP_AND && expr->op != OP_SHIFT_LEFT && expr->op != OP_SHIFT_RIGHT;
    if (expr->kind != EXPR_ASSIGN && !is_balanced)
        return true;
    const struct type *left = expr->operands.items[0]->type, *right = expr->operands.items[1]->type;
    /* C does not convert a real operand to the complex type of the other. */
    bool is_mixed = expr->kind == EXPR_BINARY && (left->kind == TYPE_COMPLEX) != (right->kind == TYPE_COMPLEX);
    return !type_is_arithmetic(left) || !type_is_arithmetic(right) || left->kind == right->kind || is_mixed;
}

static bool verify_expr(struct expr *expr, void *context)
{
    struct verifier *v = context;
    require(v, expr->type && expr->first, expr->first, "an expression has no type or no token");
    require(v, has_explicit_conversions(expr), expr->first, "operands differ in type, with no conversion");
    LIST_EACH(operand, expr->operands) {
        add_edge(v, expr, *operand, expr->first);
        LIST_EACH(other, expr->operands)
            require(v, other == operand || !*other || *other != *operand, expr->first, "one node is two operands");
    }
    return true;
}

static bool verify_stmt(struct stmt *stmt, void *context)
{
    struct verifier *v = context;
    require(v, stmt->kind != STMT_DIRECTIVE, stmt->first, "a directive was not lowered");
    require(v, !is_construct(stmt, CONSTRUCT_LAUNCH) || v->role == PLAN, stmt->first, "a launch is outside a plan");
    require(v, !is_construct(stmt, CONSTRUCT_LOOP) || v->role == SOURCE, stmt->first, "a loop was not scheduled");
    if (stmt->kind == STMT_LABEL) {
        require(v, !symbols_include(v->labels, stmt->symbol), stmt->first, "a label is defined twice");
        LIST_PUSH(v->labels, stmt->symbol);
    }
    if (stmt->kind == STMT_GOTO)
        LIST_PUSH(v->jumps, stmt);
    const void *parts[] = {stmt->expr, stmt->step, stmt->body, stmt->otherwise,
                           stmt->kind == STMT_DECLARATION && stmt->initializer ? stmt->initializer->value : NULL};
    for (int i = 0; i < COUNT_OF(parts); i++)
        add_edge(v, stmt, parts[i], stmt->first);
    LIST_EACH(child, stmt->children)
        add_edge(v, stmt, *child, stmt->first);
    return true;
}

static int by_child(const void *first, const void *second)
{
    const struct edge *a = first, *b = second;
    return (a->child > b->child) - (a->child < b->child);
}

/* The lengths in types are walked more than once, so one edge may be listed several times. */
static void verify_parents(struct verifier *v)
{
    struct edge *edges = v->edges.items;
    if (!edges)
        return;
    qsort(edges, (size_t)v->edges.count, sizeof *edges, by_child);
    for (int i = 1; i < v->edges.count; i++)
        require(v, edges[i].child != edges[i - 1].child || edges[i].parent == edges[i - 1].parent, edges[i].at,
                "a node has two parents");
}

static void verify_tree(struct stmt *tree, enum role role, struct flaw *flaw)
{
    if (!tree)
        return;
    struct verifier v = {.role = role, .flaw = flaw};
    visit_stmt(tree, &(struct visitor){verify_stmt, verify_expr, &v});
    verify_parents(&v);
    LIST_EACH(jump, v.jumps)
        require(&v, symbols_include(v.labels, (*jump)->symbol), (*jump)->first, "a jump has no label");
    require(&v, !jumps_from(tree, STMT_BREAK) && !jumps_from(tree, STMT_CONTINUE), tree->first,
            "'break' or 'continue' has no loop");
}

static bool is_parameter_of(const struct kernel *kernel, const struct symbol *variable)
{
    LIST_EACH(parameter, kernel->parameters)
        if ((*parameter)->symbol == variable)
            return true;
    return false;
}

static void verify_form(const struct kernel *kernel, struct stmt *form, enum role role, struct flaw *flaw)
{
    verify_tree(form, role, flaw);
    if (!kernel)
        return;
    LIST_EACH(used, usage_of(form))
        require(&(struct verifier){.flaw = flaw},
                used->is_declared || used->symbol->has_static_storage || find_capture(kernel->captures, used->symbol) ||
                    is_parameter_of(kernel, used->symbol),
                used->token, "a kernel uses a variable that it neither declares nor captures");
}

static void verify_functions(const struct kernel *kernel, const struct device_function *functions, struct flaw *flaw)
{
    for (int language = 0; functions && language < FERRY_GPU_LANGUAGES; language++)
        if (!functions[language].obstacle)
            verify_form(kernel, functions[language].body, FORM, flaw);
}

struct flaw verify_one_form(const struct kernel *kernel, struct stmt *form)
{
    struct flaw flaw = {0};
    verify_form(kernel, form, SOURCE, &flaw);
    return flaw;
}

struct flaw verify_module(const struct module *module)
{
    struct flaw flaw = {0};
    enum role form = module->forms_have_loops ? SOURCE : FORM;
    LIST_EACH(action, module->regions) {
        const struct region *region = (*action)->region;
        verify_tree(region->plan ? region->plan : region->body, region->plan ? PLAN : SOURCE, &flaw);
    }
    LIST_EACH(routine, module->routines) {
        verify_tree((*routine)->body, SOURCE, &flaw);
        verify_tree((*routine)->cpu_body, form, &flaw);
        verify_tree((*routine)->gpu_body, form, &flaw);
        verify_functions(NULL, (*routine)->functions, &flaw);
    }
    LIST_EACH(entry, module->kernels) {
        const struct kernel *kernel = *entry;
        struct stmt *forms[] = {kernel->cpu.body, kernel->cpu.finish, kernel->gpu.body, kernel->gpu.finish};
        verify_tree(kernel->body, SOURCE, &flaw);
        for (int i = 0; i < COUNT_OF(forms); i++)
            verify_form(kernel, forms[i], form, &flaw);
        verify_functions(kernel, kernel->entries, &flaw);
        verify_functions(kernel, kernel->finishes, &flaw);
    }
    LIST_EACH(grid, module->grids) {
        verify_tree((*grid)->kernel.body, SOURCE, &flaw);
        LIST_EACH(code, unscheduled_codes(*grid))
            verify_tree((*code)->body, SOURCE, &flaw);
        verify_form(&(*grid)->kernel, (*grid)->kernel.cpu.body, FORM, &flaw);
        for (int language = 0; language < FERRY_GPU_LANGUAGES; language++)
            verify_form(&(*grid)->kernel, (*grid)->gpu[language], FORM, &flaw);
        verify_functions(&(*grid)->kernel, (*grid)->kernel.entries, &flaw);
    }
    return flaw;
}
