/* hoist.c: loop-invariant code motion, for loads. A sequential loop reads its bound, its parameters and its row
 * pointers once, if no store in it can change them. Compilers move arithmetic themselves.
 *
 *     for (j = 0; j < p->nx; j++) sum += g->u[j];
 * becomes
 *     nx = p->nx;  u = 0 < nx ? g->u : 0;  for (j = 0; j < nx; j++) sum += u[j];
 *
 * Where a kernel is one parallel loop, such loads become its parameters: each thread makes them on entry, and later
 * passes take them for arguments. A load through a pointer moves only if the loop would certainly have made it, so
 * nothing new can fault.
 */
#include "ir/loop.h"
#include "ir/tree.h"
#include "normalise/body.h"
#include "normalise/normalise.h"

enum { MOST_HOISTED = 24 }; /* each may take a register */

struct hoister {
    struct loop_changes changes;
    struct stmt *before;
    struct expr *condition; /* under which the code at hand runs at least once; or null */
    struct stmt *scope;     /* what runs only under that condition, or else the whole loop */
    bool takes_elements;
    bool makes_parameters;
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

/* A kernel finds a global that it does not capture only after its parameters. */
static bool uses_global(const struct body *body, struct expr *expr)
{
    usage needed = {0};
    usage_add_expr(&needed, expr);
    LIST_EACH(used, needed)
        if (used->symbol->has_static_storage && !find_capture(body->kernel->captures, used->symbol))
            return true;
    return false;
}

/* Elements stay where the transformations of loops expect them. */
static bool is_worth_moving(const struct hoister *h, struct expr *load)
{
    if (!is_memory_place(load) || !type_is_scalar(load->type) || type_is_variably_modified(load->type) ||
        (load->kind == EXPR_MEMBER && load->member->is_bit_field))
        return false;
    if (h->makes_parameters && uses_global(h->changes.body, load))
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

/* The items of clauses stay as they are. */
static bool replace_in_construct(struct stmt *stmt, void *context)
{
    const struct visitor visitor = {replace_in_construct, replace_read, context};
    if (stmt->kind != STMT_CONSTRUCT)
        return true;
    struct construct bare = {.kind = stmt->construct->kind, .nest = stmt->construct->nest};
    visit_parts(&(struct stmt){.kind = STMT_CONSTRUCT, .construct = &bare, .body = stmt->body}, &visitor);
    return false;
}

static void move_load(struct hoister *h, const struct expr *load)
{
    struct expr *value = clone_expr(load);
    struct symbol *variable = new_variable(name_for(value), load->type, load->first);
    if (h->condition)
        value = build_choice(clone_expr(h->condition), value, build_integer(0, INT_TYPE, load->first));
    append(h->before, new_declaration(variable, value));
    visit_stmt(h->scope, &(struct visitor){replace_in_construct, replace_read,
                                           &(struct replacement){clone_expr(load), variable}});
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

/* The body runs if no dimension is empty, which must be known beforehand. */
static void hoist_from_turns(const struct hoister *outer, dimension_list nest, struct stmt *body)
{
    struct hoister h = *outer;
    LIST_EACH(dimension, nest) {
        long always;
        struct expr *runs = build_binary(dimension->test, clone_expr(dimension->first), clone_expr(dimension->bound));
        if (!keeps_value(&h.changes, runs) || (h.makes_parameters && uses_global(h.changes.body, runs)))
            return;
        if (!constant_integer(runs, &always) || !always) {
            h.condition = build_both(clone_expr(h.condition), runs);
            h.scope = body;
        }
    }
    hoist_from_body(&h, body);
}

/* The starts and the test are evaluated at least once. */
static void hoist_from_loop(struct hoister *h, struct stmt *loop)
{
    struct dimension header;
    bool is_countable = !loop->is_uncounted && !loop_read_header(loop, &header);
    if (is_countable)
        hoist_from(h, header.first, true);
    h->takes_elements = is_countable;
    hoist_from(h, loop->kind == STMT_DO ? NULL : loop->expr, true);
    h->takes_elements = false;
    if (is_countable)
        hoist_from_turns(h, (dimension_list){&header, 1, 1}, loop->body);
}

static void hoist_from_nest(struct hoister *h, struct stmt *loop)
{
    LIST_EACH(dimension, loop->construct->nest) {
        hoist_from(h, dimension->first, true);
        hoist_from(h, dimension->bound, true);
    }
    hoist_from_turns(h, loop->construct->nest, loop->body);
}

static void hoist_from_body(struct hoister *h, struct stmt *body)
{
    LIST_EACH(entry, certain_statements(body)) {
        struct stmt *stmt = *entry;
        if (stmt->kind == STMT_DECLARATION)
            hoist_from(h, stmt->initializer ? stmt->initializer->value : NULL, true);
        else if (is_plain_loop(stmt))
            hoist_from_loop(h, stmt);
        else if (is_construct(stmt, CONSTRUCT_LOOP))
            hoist_from_nest(h, stmt);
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
        struct hoister h = {
            .changes = changes_in(body, stmt), .scope = stmt, .before = new_stmt(STMT_BLOCK, stmt->first)};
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

/* The host computes the sizes of a kernel's arrays, and cannot name its parameters. */
static bool declares_extent(usage uses)
{
    LIST_EACH(used, uses)
        if (used->is_declared && facts_of(used->symbol)->is_extent)
            return true;
    return false;
}

/* A member of a variable can be loaded wherever the source reads it. */
static bool hoist_member(struct expr *expr, void *context)
{
    struct hoister *h = context;
    struct expr *whole = expr;
    while (whole->kind == EXPR_MEMBER)
        whole = whole->operands.items[0];
    if (whole == expr || whole->kind != EXPR_NAME)
        return expr->kind != EXPR_VERBATIM && expr->kind != EXPR_ADDRESS;
    if (find_capture(h->changes.body->kernel->captures, whole->symbol))
        hoist_from(h, expr, true);
    return false;
}

static void make_parameters(struct body *body)
{
    struct stmt *loop = sole_statement(body->tree);
    if (!is_construct(loop, CONSTRUCT_LOOP))
        return;
    struct hoister h = {.changes = changes_in(body, loop),
                        .scope = loop,
                        .before = new_stmt(STMT_BLOCK, loop->first),
                        .makes_parameters = true};
    if (declares_extent(h.changes.uses))
        return;
    visit_stmt(loop->body, &(struct visitor){.expr = hoist_member, .context = &h});
    hoist_from_nest(&h, loop);
    body->kernel->parameters = h.before->children;
    if (h.before->children.count)
        propagate_values(body);
}

void hoist_invariant_loads(struct body *body)
{
    if (!holds_loop(body->tree) || body->options->checks_mappings)
        return;
    find_roles(body);
    if (body->kernel)
        make_parameters(body);
    hoist_in(body->tree, body);
}
