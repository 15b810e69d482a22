/* hoist.c: loop-invariant code motion, for loads. A sequential loop reads its bound, its parameters and its row
 * pointers once, if no store in it can change them. Compilers move arithmetic themselves.
 *
 *     for (j = 0; j < p->nx; j++) sum += g->u[j];
 * becomes
 *     nx = p->nx;  u = 0 < nx ? g->u : 0;  for (j = 0; j < nx; j++) sum += u[j];
 *
 * A load moves only if the loop would certainly have made it, so nothing new can fault. */
#include "ir/loop.h"
#include "ir/tree.h"
#include "normalise/body.h"
#include "normalise/normalise.h"

enum { MOST_HOISTED = 24 }; /* each may take a register */

struct hoister {
    struct loop_changes changes;
    struct stmt *loop, *before;
    struct expr *condition; /* under which the code at hand runs at least once; or null */
    bool takes_elements;
};

static bool has_varying_subscript(const struct expr *place)
{
    for (; is_memory_place(place) || is_decay(place); place = place->operands.items[0])
        if (place->kind == EXPR_INDEX && place->operands.items[1]->kind != EXPR_INTEGER)
            return true;
    return false;
}

static const char *name_for(struct expr *load)
{
    if (load->kind == EXPR_MEMBER)
        return load->member->name;
    return root_variable(load) ? root_variable(load)->name : "invariant";
}

/* Elements stay where the transformations of loops expect them. */
static bool is_worth_moving(const struct hoister *h, struct expr *load)
{
    if (!is_memory_place(load) || !type_is_scalar(load->type) || type_is_variably_modified(load->type) ||
        (load->kind == EXPR_MEMBER && load->member->is_bit_field))
        return false;
    const struct symbol *holder = holder_of(load);
    bool is_own = holder && (roles_of(h->changes.body, holder) & ROLE_DECLARED);
    return h->takes_elements || (!is_own && (load->type->kind == TYPE_POINTER || !has_varying_subscript(load)));
}

struct replacement {
    const struct expr *load;
    struct symbol *variable;
};

static bool replace_read(struct expr *expr, void *context)
{
    const struct replacement *r = context;
    if (expr_equal(expr, r->load))
        overwrite(expr, use(r->variable));
    return expr->kind != EXPR_VERBATIM && expr->kind != EXPR_NAME &&
           !(expr->kind == EXPR_ADDRESS && expr_equal(expr->operands.items[0], r->load));
}

static void move_load(struct hoister *h, const struct expr *load)
{
    struct expr *value = clone_expr(load);
    struct symbol *variable = new_variable(name_for(value), load->type, load->first);
    if (h->condition)
        value = build_choice(clone_expr(h->condition), value, build_integer(0, INT_TYPE, load->first));
    append(h->before, new_declaration(variable, value));
    visit_stmt(h->loop,
               &(struct visitor){.expr = replace_read, .context = &(struct replacement){clone_expr(load), variable}});
}

static void hoist_from(struct hoister *h, struct expr *expr, bool is_read)
{
    if (!expr || expr->kind == EXPR_VERBATIM || h->before->children.count >= MOST_HOISTED)
        return;
    bool starts_with_place =
        is_store(expr) || expr->kind == EXPR_ADDRESS || (expr->kind == EXPR_UNARY && expr->op >= OP_REAL);
    for (int i = 0; i < (is_conditional(expr) ? 1 : expr->operands.count); i++)
        hoist_from(h, expr->operands.items[i], i > 0 || !starts_with_place);
    if (is_read && is_worth_moving(h, expr) && keeps_value(&h->changes, expr))
        move_load(h, expr);
}

static void hoist_from_body(struct hoister *h, struct stmt *body);

/* The test is made at least once. The body runs if that first test holds. */
static void hoist_from_loop(struct hoister *h, struct stmt *loop)
{
    struct dimension header;
    bool is_countable = !loop->is_uncounted && !loop_read_header(loop, &header);
    h->takes_elements = is_countable;
    hoist_from(h, loop->kind == STMT_DO ? NULL : loop->expr, true);
    h->takes_elements = false;
    if (!is_countable || !keeps_value(&h->changes, header.first) || !keeps_value(&h->changes, header.bound))
        return;
    long always;
    struct expr *outer = h->condition,
                *runs = build_binary(header.test, clone_expr(header.first), clone_expr(header.bound));
    if (!constant_integer(runs, &always) || !always)
        h->condition = build_both(clone_expr(outer), runs);
    hoist_from_body(h, loop->body);
    h->condition = outer;
}

static void hoist_from_body(struct hoister *h, struct stmt *body)
{
    LIST_EACH(entry, certain_statements(body)) {
        struct stmt *stmt = *entry;
        if (stmt->kind == STMT_DECLARATION)
            hoist_from(h, stmt->initializer ? stmt->initializer->value : NULL, true);
        else if (is_plain_loop(stmt))
            hoist_from_loop(h, stmt);
        else
            hoist_from(h, stmt->expr, true);
    }
}

/* Whether the starts only declare variables, so that it does not matter what goes before them. */
static bool has_quiet_starts(const struct stmt *loop)
{
    LIST_EACH(start, loop->children)
        if ((*start)->kind != STMT_DECLARATION ||
            ((*start)->initializer && (!(*start)->initializer->value || !is_quiet((*start)->initializer->value))))
            return false;
    return true;
}

/* Outer loops come first, so that a load leaves a whole nest at once. */
static void hoist_in(struct stmt *stmt, void *context)
{
    const struct body *body = context;
    if (is_plain_loop(stmt) && has_quiet_starts(stmt) && !has_entries(stmt) && !holds_construct(stmt, ~0U)) {
        struct hoister h = {changes_in(body, stmt), stmt, new_stmt(STMT_BLOCK, stmt->first), NULL, false};
        hoist_from_loop(&h, stmt);
        if (h.before->children.count) {
            struct stmt *loop = moved(stmt);
            append(h.before, loop);
            *stmt = *h.before;
            stmt = loop;
        }
    }
    each_substatement(stmt, hoist_in, context);
}

void hoist_invariant_loads(struct body *body)
{
    if (!holds_loop(body->tree) || body->options->checks_mappings)
        return;
    find_roles(body);
    hoist_in(body->tree, body);
}
