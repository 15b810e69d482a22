/* meld.c: branch fusion, for calls. In lanes, both sides of a branch run. Where both call one function of the math
 * library, a single call before the branch serves them.
 *
 *     if (c) y = a * exp(p); else y = exp(q) - b;
 * becomes
 *     t = exp(c ? p : q);  if (c) y = a * t; else y = t - b;
 */
#include "analysis/analysis.h"
#include "analysis/variance.h"
#include "ir/library.h"
#include "ir/tree.h"
#include "transform/transform.h"

#include <string.h>

struct side {
    usage uses;
    expr_list calls;
};

/* The call must be certain to run, on an argument that is the same before the side. */
static bool find_call(struct expr *expr, void *context)
{
    struct side *side = context;
    struct library_function known;
    if (expr->operands.count == 2 && called_function(expr) && library_lookup(called_function(expr), &known) &&
        known.kind == LIBRARY_PURE && type_is_floating(expr->type) && strncmp(known.name, "fabs", 4) != 0 &&
        is_steady(expr->operands.items[1], side->uses) && is_quiet(expr->operands.items[1])) {
        LIST_PUSH(side->calls, expr);
        return false;
    }
    return !is_conditional(expr) && expr->kind != EXPR_BLOCK;
}

/* Looks no further than the first store to memory, and the first statement that is not straight. */
static expr_list early_calls(struct stmt *stmt)
{
    struct side side = {usage_of(stmt), {0}};
    stmt_list parts = stmt->kind == STMT_BLOCK ? stmt->children : (stmt_list){&stmt, 1, 1};
    LIST_EACH(part, parts) {
        if ((*part)->kind != STMT_DECLARATION && (*part)->kind != STMT_EXPRESSION)
            break;
        visit_stmt(*part, &(struct visitor){.expr = find_call, .context = &side});
        if (stores_to_memory(*part) || !has_only_pure_calls(*part))
            break;
    }
    return side.calls;
}

static bool meld_branch(struct stmt *branch, void *context)
{
    if (branch->kind != STMT_IF || !branch->otherwise)
        return true;
    visit_stmt(branch->body, &(struct visitor){.stmt = meld_branch, .context = context});
    visit_stmt(branch->otherwise, &(struct visitor){.stmt = meld_branch, .context = context});
    struct stmt *block = new_stmt(STMT_BLOCK, branch->first);
    struct symbol *test =
        append_variable(block, "test", build_conversion(clone_expr(branch->expr), type_basic(TYPE_BOOL)));
    expr_list others = early_calls(branch->otherwise);
    LIST_EACH(call, early_calls(branch->body))
        LIST_EACH(other, others) {
            if (!called_function(*call) || called_function(*call) != called_function(*other))
                continue;
            struct expr *both = clone_expr(*call);
            both->operands.items[1] = build_choice(use(test), both->operands.items[1], (*other)->operands.items[1]);
            struct symbol *result = append_variable(block, "result", both);
            overwrite(*call, use(result));
            overwrite(*other, use(result));
        }
    if (block->children.count > 1) {
        branch->expr = use(test);
        append(block, moved(branch));
        *branch = *block;
    }
    return false;
}

void meld_calls(struct stmt *body)
{
    visit_stmt(body, &(struct visitor){.stmt = meld_branch});
}
