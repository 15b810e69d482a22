/* switches.c: switch lowering. A short switch in which no case runs on into the next becomes a chain of tests, which
 * vectors can run under masks.
 *
 *     switch (x) { case 1: case 2: A; break;  default: B; break;  case 5: C; }
 * becomes
 *     if (x == 1 || x == 2) A;  else if (x == 5) C;  else B;
 */
#include "ir/tree.h"
#include "normalise/body.h"
#include "normalise/normalise.h"

enum { MOST_CASES = 24 }; /* beyond which a table of jumps is better */

struct arm {
    struct expr *test;
    struct stmt *body;
    bool is_default;
};
typedef LIST(struct arm) arm_list;

static struct expr *matches(struct symbol *selector, const struct stmt *label)
{
    struct expr *low = build_integer(label->low, selector->type, label->first);
    if (label->low == label->high)
        return build_binary(OP_EQUAL, use(selector), low);
    return build_both(
        build_binary(OP_GREATER_EQUAL, use(selector), low),
        build_binary(OP_LESS_EQUAL, use(selector), build_integer(label->high, selector->type, label->first)));
}

static bool ends_in_jump(const struct stmt *stmt)
{
    if (stmt && stmt->kind == STMT_BLOCK)
        return stmt->children.count && ends_in_jump(stmt->children.items[stmt->children.count - 1]);
    if (stmt && stmt->kind == STMT_IF)
        return ends_in_jump(stmt->body) && ends_in_jump(stmt->otherwise);
    return stmt && (stmt->kind == STMT_BREAK || stmt->kind == STMT_CONTINUE || stmt->kind == STMT_RETURN ||
                    stmt->kind == STMT_GOTO);
}

/* False if a statement precedes the first case, or a case is entered other than by its label. */
static bool read_arms(const struct stmt *block, struct symbol *selector, arm_list *arms)
{
    int cases = 0;
    LIST_EACH(child, block->children) {
        struct stmt *stmt = *child;
        for (; stmt->kind == STMT_CASE || stmt->kind == STMT_DEFAULT; stmt = stmt->body) {
            const struct stmt *before = arms->count ? arms->items[arms->count - 1].body : NULL;
            if (++cases > MOST_CASES || (before && before->children.count && !ends_in_jump(before)))
                return false;
            if (!before || before->children.count)
                LIST_PUSH(*arms, (struct arm){.body = new_stmt(STMT_BLOCK, stmt->first)});
            struct arm *arm = &arms->items[arms->count - 1];
            arm->is_default |= stmt->kind == STMT_DEFAULT;
            if (stmt->kind == STMT_CASE)
                arm->test =
                    arm->test ? build_binary(OP_OR, arm->test, matches(selector, stmt)) : matches(selector, stmt);
        }
        if (!arms->count || has_entries(stmt))
            return false;
        append(arms->items[arms->count - 1].body, stmt->kind == STMT_EMPTY ? NULL : stmt);
    }
    return arms->count > 0;
}

static bool shares_variables(arm_list arms)
{
    LIST_EACH(arm, arms)
        LIST_EACH(stmt, arm->body->children)
            for (struct arm *later = arm + 1; (*stmt)->kind == STMT_DECLARATION && later != arms.items + arms.count;
                 later++)
                if (stmt_mentions(later->body, (*stmt)->symbol))
                    return true;
    return false;
}

static bool redirect_break(struct stmt *stmt, void *label)
{
    if (stmt->kind == STMT_BREAK) {
        stmt->kind = STMT_GOTO;
        stmt->symbol = label;
    }
    return !is_plain_loop(stmt) && stmt->kind != STMT_SWITCH;
}

static struct stmt *without_breaks(struct stmt *body)
{
    struct stmt *end = new_stmt(STMT_LABEL, body->first);
    end->symbol = symbol_create(SYMBOL_LABEL, "done", NULL, body->first);
    end->body = new_stmt(STMT_EMPTY, body->first);
    visit_stmt(body, &(struct visitor){.stmt = redirect_break, .context = end->symbol});
    append(body, end);
    remove_forward_jumps(body);
    return body;
}

static void lower_switch(struct stmt *out, struct stmt *stmt, void *context)
{
    (void)context;
    arm_list arms = {0};
    struct symbol *selector =
        stmt->kind == STMT_SWITCH ? new_variable("selector", stmt->expr->type, stmt->first) : NULL;
    if (!selector || stmt->body->kind != STMT_BLOCK || type_size(selector->type) > (long)sizeof(long) ||
        !read_arms(stmt->body, selector, &arms) || shares_variables(arms)) {
        append(out, stmt);
        return;
    }
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first), *chain = NULL;
    LIST_EACH(arm, arms)
        if (arm->is_default)
            chain = without_breaks(arm->body);
    for (int i = arms.count - 1; i >= 0; i--)
        if (!arms.items[i].is_default)
            chain = new_if(arms.items[i].test, without_breaks(arms.items[i].body), chain);
    append(block, new_declaration(selector, stmt->expr));
    append(block, chain);
    append(out, block);
}

void lower_switches(struct stmt *tree)
{
    if (holds_statement(tree, STMT_SWITCH))
        rewrite_statements(tree, lower_switch, NULL);
}
