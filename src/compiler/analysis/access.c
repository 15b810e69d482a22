#include "analysis/access.h"

#include "ir/loop.h"
#include "ir/tree.h"
#include "ir/usage.h"

/* Definitions that use each other twice would otherwise double in size at each step. */
enum { MOST_DEFINITION_NODES = 2000 };

struct definition {
    const struct symbol *variable;
    struct expr *value;
    const struct span *spans; /* around it */
    int nodes;                /* with the definitions that it uses written out */
};

struct collector {
    struct stmt *root;
    usage uses;
    LIST(struct definition) definitions;
    symbol_list unset; /* declared without a value */
    access_list accesses;
    const struct span *spans;
    struct expr *condition;
    bool is_fenced_off;
};

static bool is_index(const struct collector *c, const struct symbol *variable)
{
    for (const struct span *span = c->spans; span; span = span->outer)
        if (span->index == variable)
            return true;
    return false;
}

/* A loop that began after the definition gives its index other values than the definition saw. */
static bool is_outdated(const struct collector *c, const struct definition *definition)
{
    for (const struct span *span = c->spans; span && span != definition->spans; span = span->outer)
        if (expr_mentions(definition->value, span->index))
            return true;
    return false;
}

static struct expr *definition_of(const struct collector *c, const struct expr *name)
{
    LIST_EACH(definition, c->definitions)
        if (name->kind == EXPR_NAME && definition->variable == name->symbol)
            return is_outdated(c, definition) ? NULL : definition->value;
    return NULL;
}

/* Loads count as steady: each is an access too, so a write that could change it is found. */
static bool is_steady(const struct collector *c, struct expr *expr)
{
    if (has_side_effects(expr))
        return false;
    usage uses = {0};
    usage_add_expr(&uses, expr);
    LIST_EACH(used, uses) {
        struct use here = usage_find(c->uses, used->symbol);
        if (here.is_declared || (type_is_scalar(used->symbol->type) && may_change(c->uses, used->symbol)))
            return false;
    }
    return true;
}

static poly poly_of(const struct collector *c, struct expr *expr);

/* In i + -1 with an unsigned i, the constant is converted to a huge one, and the sum wraps. */
static poly term_of(const struct collector *c, struct expr *term)
{
    long constant;
    bool is_narrow_constant = type_size(term->type) == sizeof(int) && constant_integer(term, &constant);
    return is_narrow_constant ? poly_constant((int)constant) : poly_of(c, term);
}

static poly poly_of(const struct collector *c, struct expr *expr)
{
    long constant;
    if (!type_is_integer(expr->type))
        return NULL;
    if (constant_integer(expr, &constant))
        return poly_constant(constant);
    if (expr->kind == EXPR_NAME && is_index(c, expr->symbol))
        return poly_atom(expr);
    if (definition_of(c, expr))
        return poly_of(c, definition_of(c, expr));
    if (!expr->operands.count)
        return is_steady(c, expr) ? poly_atom(expr) : NULL;
    struct expr *left = expr->operands.items[0];
    if (expr->kind == EXPR_CAST && type_is_integer(left->type) && type_size(expr->type) >= 4)
        return poly_of(c, left);
    if (expr->kind == EXPR_UNARY && expr->op == OP_NEGATE)
        return poly_subtract(poly_constant(0), poly_of(c, left));
    if (expr->kind == EXPR_BINARY && expr->op == OP_ADD)
        return poly_add(term_of(c, left), term_of(c, expr->operands.items[1]));
    if (expr->kind == EXPR_BINARY && expr->op <= OP_MULTIPLY && type_is_integer(left->type)) {
        poly a = poly_of(c, left), b = poly_of(c, expr->operands.items[1]);
        return expr->op == OP_SUBTRACT ? poly_subtract(a, b) : poly_multiply(a, b);
    }
    return is_steady(c, expr) ? poly_atom(expr) : NULL;
}

static poly size_of(const struct collector *c, const struct type *type)
{
    if (!type_has_variable_size(type))
        return poly_constant(type_size(type));
    poly length = type->variable_length ? poly_of(c, type->variable_length) : poly_constant(type->length);
    return type->kind == TYPE_ARRAY ? poly_multiply(length, size_of(c, type->base)) : NULL;
}

static void read_place(const struct collector *c, struct expr *place, struct access *access);

/* Reads what `pointer + offset` points to. */
static void read_pointee(const struct collector *c, struct expr *pointer, poly offset, struct access *access)
{
    struct expr *inner = pointer->operands.count ? pointer->operands.items[0] : pointer;
    if (definition_of(c, pointer)) {
        read_pointee(c, definition_of(c, pointer), offset, access);
    } else if (pointer->kind == EXPR_BINARY && (pointer->op == OP_ADD || pointer->op == OP_SUBTRACT)) {
        poly amount = poly_of(c, pointer->operands.items[1]);
        read_pointee(c, inner, pointer->op == OP_ADD ? poly_add(offset, amount) : poly_subtract(offset, amount),
                     access);
    } else if (pointer->kind == EXPR_CAST && inner->type->kind == TYPE_POINTER &&
               type_compatible(inner->type->base, pointer->type->base)) {
        read_pointee(c, inner, offset, access);
    } else if (pointer->kind == EXPR_ADDRESS && inner->kind == EXPR_INDEX) {
        read_pointee(c, inner->operands.items[0], poly_add(offset, poly_of(c, inner->operands.items[1])), access);
    } else if (pointer->kind == EXPR_ADDRESS && poly_is_zero(offset)) {
        read_place(c, inner, access);
    } else {
        if (is_decay(pointer))
            read_place(c, inner, access);
        else
            access->base = is_steady(c, pointer) ? pointer : NULL;
        LIST_PUSH(access->subscripts, (struct subscript){offset, size_of(c, pointer->type->base)});
    }
}

static void read_place(const struct collector *c, struct expr *place, struct access *access)
{
    struct expr *inner = place->operands.count ? place->operands.items[0] : place;
    if (place->kind == EXPR_MEMBER) {
        read_place(c, inner, access);
        bool overlaps = inner->type->record->is_union || place->member->is_bit_field;
        LIST_PUSH(access->subscripts,
                  (struct subscript){overlaps ? NULL : poly_constant(place->member->offset), poly_constant(1)});
    } else if (place->kind == EXPR_INDEX && inner->type->kind == TYPE_POINTER) {
        read_pointee(c, inner, poly_of(c, place->operands.items[1]), access);
    } else if (place->kind == EXPR_DEREFERENCE) {
        read_pointee(c, inner, poly_constant(0), access);
    } else if (place->kind == EXPR_UNARY || place->kind == EXPR_INDEX) {
        read_place(c, inner, access);
    } else {
        access->base = place; /* a variable, or a value that is not in memory */
        access->is_of_variable = true;
    }
}

static bool collect_stmt(struct stmt *stmt, void *context);
static bool collect_expr(struct expr *expr, void *context);

static void collect(struct collector *c, struct expr *expr)
{
    visit_expr(expr, &(struct visitor){collect_stmt, collect_expr, c});
}

static bool is_place(const struct expr *expr)
{
    return is_memory_place(expr) || expr->kind == EXPR_NAME || (expr->kind == EXPR_UNARY && expr->op >= OP_REAL);
}

/* Collects what is read in order to find the place. */
static void collect_address(struct collector *c, struct expr *place)
{
    if (!is_place(place)) {
        collect(c, place);
        return;
    }
    for (int i = 0; i < place->operands.count; i++)
        if (i == 0 && place->operands.items[0]->type->kind != TYPE_POINTER)
            collect_address(c, place->operands.items[0]);
        else
            collect(c, place->operands.items[i]);
}

static void add_access(struct collector *c, struct expr *place, bool is_write, bool is_atomic)
{
    struct access access = {.expr = place,
                            .spans = c->spans,
                            .condition = c->condition,
                            .is_write = is_write,
                            .is_atomic = is_atomic,
                            .is_fenced_off = c->is_fenced_off};
    read_place(c, place, &access);
    collect_address(c, place);
    const struct symbol *variable = access.is_of_variable ? named_variable(access.base) : NULL;
    if (!access.is_of_variable ||
        (variable && !type_is_scalar(variable->type) && !usage_find(c->uses, variable).is_declared))
        LIST_PUSH(c->accesses, access);
}

static bool tests_indices(const struct collector *c, struct expr *test)
{
    if (!test || test->kind == EXPR_INDEX || test->kind == EXPR_DEREFERENCE)
        return false;
    if (test->kind == EXPR_NAME)
        return is_index(c, test->symbol) || (definition_of(c, test) && tests_indices(c, definition_of(c, test)));
    LIST_EACH(operand, test->operands)
        if (tests_indices(c, *operand))
            return true;
    return false;
}

/* The condition of code that runs, under `outer`, if `test` has this outcome. */
static struct expr *narrowed(const struct collector *c, struct expr *outer, struct expr *test, bool outcome)
{
    if (!is_invariant(test, c->uses))
        return outer;
    return build_both(outer, outcome ? clone_expr(test) : build_unary(OP_NOT, clone_expr(test)));
}

static bool collect_expr(struct expr *expr, void *context)
{
    struct collector *c = context;
    if (is_store(expr)) {
        add_access(c, expr->operands.items[0], true, false);
        if (expr->operands.count > 1)
            collect(c, expr->operands.items[1]);
    } else if (expr->kind == EXPR_ADDRESS || is_decay(expr)) {
        collect_address(c, expr->operands.items[0]);
    } else if (is_place(expr)) {
        add_access(c, expr, false, false);
    } else if (is_conditional(expr)) {
        bool outer = c->is_fenced_off;
        struct expr *condition = c->condition;
        LIST_EACH(operand, expr->operands) {
            collect(c, *operand);
            bool outcome = expr->kind == EXPR_CHOICE ? operand == expr->operands.items : expr->op == OP_AND;
            c->condition = narrowed(c, condition, expr->operands.items[0], outcome);
            c->is_fenced_off |= tests_indices(c, expr->operands.items[0]);
        }
        c->is_fenced_off = outer;
        c->condition = condition;
    } else {
        return expr->kind != EXPR_SECTION;
    }
    return false;
}

static int nodes_written_out(const struct collector *c, const struct expr *expr)
{
    int nodes = 1;
    LIST_EACH(definition, c->definitions)
        if (expr->kind == EXPR_NAME && definition->variable == expr->symbol)
            return definition->nodes;
    LIST_EACH(operand, expr->operands)
        nodes += *operand && nodes <= MOST_DEFINITION_NODES ? nodes_written_out(c, *operand) : 0;
    return nodes;
}

/* A local that gets only this value stands for it. */
static void note_definition(struct collector *c, const struct symbol *variable, struct expr *value, int stores_allowed)
{
    if (!variable || !value || !(type_is_integer(variable->type) || variable->type->kind == TYPE_POINTER))
        return;
    struct use used = usage_find(c->uses, variable);
    if (!used.is_declared || used.escapes || used.is_reduced || expr_mentions(value, variable))
        return;
    int stores = used.is_written ? count_stores(c->root, variable, false) : 0;
    int nodes = nodes_written_out(c, value);
    if (nodes <= MOST_DEFINITION_NODES && stores == stores_allowed &&
        (!stores_allowed || symbols_include(c->unset, variable)))
        LIST_PUSH(c->definitions, (struct definition){variable, value, c->spans, nodes});
}

static void enter_span(struct collector *c, const struct dimension *dimension)
{
    poly first = poly_of(c, dimension->first), last = poly_of(c, dimension->bound);
    bool rises = dimension->test == OP_LESS || dimension->test == OP_LESS_EQUAL;
    if (dimension->test == OP_LESS || dimension->test == OP_GREATER)
        last = poly_add(last, poly_constant(rises ? -1 : 1));
    struct expr *count = dimension_count(dimension);
    bool is_dense =
        dimension->step->kind == EXPR_INTEGER && (dimension->step->integer == 1 || dimension->step->integer == -1);
    if (!is_dense && is_steady(c, count))
        last = poly_of(c, dimension_value(dimension, fold(OP_SUBTRACT, count, build_long(1, count->first))));
    c->spans = NEW(struct span, dimension->index, rises ? first : last, rises ? last : first, c->spans);
}

static void collect_loop(struct collector *c, struct stmt *stmt)
{
    const struct span *outer = c->spans;
    struct dimension header;
    dimension_list nest = {0};
    if (stmt->kind == STMT_CONSTRUCT)
        nest = stmt->construct->nest;
    else if (!loop_read_header(stmt, &header) && !may_change(usage_of(stmt->body), header.index))
        LIST_PUSH(nest, header);
    LIST_EACH(dimension, nest) {
        collect(c, dimension->first);
        collect(c, dimension->bound);
        collect(c, dimension->step);
        enter_span(c, dimension);
    }
    bool was_fenced_off = c->is_fenced_off;
    if (nest.count)
        visit_stmt(stmt->body, &(struct visitor){collect_stmt, collect_expr, c});
    else
        visit_parts(stmt, &(struct visitor){collect_stmt, collect_expr, c});
    c->is_fenced_off = was_fenced_off;
    c->spans = outer;
}

static bool collect_stmt(struct stmt *stmt, void *context)
{
    struct collector *c = context;
    if (stmt->kind == STMT_FOR || is_construct(stmt, CONSTRUCT_LOOP)) {
        collect_loop(c, stmt);
        return false;
    }
    if (stmt->kind == STMT_IF) {
        bool outer = c->is_fenced_off;
        collect(c, stmt->expr);
        c->is_fenced_off |= tests_indices(c, stmt->expr);
        struct expr *condition = c->condition;
        c->condition = narrowed(c, condition, stmt->expr, true);
        visit_stmt(stmt->body, &(struct visitor){collect_stmt, collect_expr, c});
        c->condition = narrowed(c, condition, stmt->expr, false);
        visit_stmt(stmt->otherwise, &(struct visitor){collect_stmt, collect_expr, c});
        c->condition = condition;
        if (!jumps_from(stmt, STMT_CONTINUE) && !holds_statement(stmt, STMT_GOTO))
            c->is_fenced_off = outer;
        return false;
    }
    if (is_construct(stmt, CONSTRUCT_ATOMIC))
        add_access(c, build_dereference(clone_expr(stmt->construct->value)), true, true);
    else if (stmt->kind == STMT_DECLARATION && !stmt->initializer)
        LIST_PUSH(c->unset, stmt->symbol);
    else if (stmt->kind == STMT_DECLARATION)
        note_definition(c, stmt->symbol, stmt->initializer->value, 0);
    else if (stmt->kind == STMT_EXPRESSION && stmt->expr->kind == EXPR_ASSIGN)
        note_definition(c, named_variable(stmt->expr->operands.items[0]), stmt->expr->operands.items[1], 1);
    return true;
}

access_list accesses_of(struct stmt *stmt)
{
    struct collector c = {.root = stmt, .uses = usage_of(stmt)};
    visit_stmt(stmt, &(struct visitor){collect_stmt, collect_expr, &c});
    return c.accesses;
}

bool assume_not_negative(assumption_list *assumptions, poly p)
{
    long constant;
    if (!p || poly_is_constant(p, &constant))
        return p && constant >= 0;
    LIST_EACH(known, *assumptions)
        if (poly_is_zero(poly_subtract(*known, p)))
            return true;
    LIST_PUSH(*assumptions, p);
    return true;
}

struct expr *assumptions_expr(assumption_list assumptions, const struct token *at)
{
    struct expr *all = NULL;
    LIST_EACH(p, assumptions)
        all = build_both(all, build_binary(OP_GREATER_EQUAL, poly_expr(*p, at), build_long(0, at)));
    return all;
}

static poly extreme_over(poly p, const struct span *span, int direction, assumption_list *assumptions)
{
    poly coefficient, rest;
    if (!poly_split(p, use(span->index), &coefficient, &rest))
        return NULL;
    if (poly_is_zero(coefficient))
        return p;
    /* A mixed coefficient, such as n - 1, is most likely a size. */
    int sign = poly_sign(coefficient) ? poly_sign(coefficient) : 1;
    assume_not_negative(assumptions, poly_multiply(coefficient, poly_constant(sign)));
    return poly_add(rest, poly_multiply(coefficient, sign == direction ? span->high : span->low));
}

struct range range_over(poly p, const struct span *inner, const struct span *outer, assumption_list *assumptions)
{
    struct range range = {p, p};
    for (; inner != outer; inner = inner->outer) {
        range.low = extreme_over(range.low, inner, -1, assumptions);
        range.high = extreme_over(range.high, inner, 1, assumptions);
    }
    return range.low && range.high ? range : (struct range){0};
}

poly access_offset(const struct access *access)
{
    poly offset = poly_constant(0);
    LIST_EACH(subscript, access->subscripts)
        offset = poly_add(offset, poly_multiply(subscript->value, subscript->element_bytes));
    return offset;
}
