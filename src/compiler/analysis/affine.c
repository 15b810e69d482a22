/* affine.c: affine forms, with symbolic coefficients. An integer expression becomes a polynomial over atoms: variables,
 * and parts that are not sums or products. So `a[i * n + j]` is linear in i, with the coefficient n.
 *
 * Signed arithmetic does not overflow, so its form is exact. Unsigned arithmetic and narrowing conversions give a form
 * that is only congruent to the value, modulo 2^width. That is enough for further arithmetic in the same width. Where
 * the value is widened, as a subscript is, the form must be equal, and the caller is told to assume that it fits:
 *
 *     unsigned i, k;  a[i + k]     has the subscript i + k, assuming 0 <= i + k <= UINT_MAX
 *
 * Addresses wrap modulo 2^64 themselves, so 64-bit arithmetic needs no assumption.
 *
 * A local whose only assignment dominates its uses stands for its value (forward substitution), if that value is the
 * same at each use. Otherwise the local is an atom. */
#include "analysis/affine.h"

#include "analysis/variance.h"
#include "ir/loop.h"
#include "ir/symbol_map.h"
#include "ir/tree.h"

struct form {
    poly value;
    bool is_exact; /* else it is congruent, modulo 2^width */
};

struct enclosing {
    const struct symbol *index;
    const struct enclosing *outer;
};

struct definition {
    struct expr *value;
    const struct enclosing *loops;
    int stores;
    int reach_start; /* when the assignment that dominates the present statement was met, or 0 */
    bool is_assigned, has_other_value;
    bool is_substituted, is_repeatable;
    struct form form;
    no_wrap_list assumed;
    LIST(int) unknown_subscripts; /* of a pointer: those that may have changed since */
};

struct definitions {
    usage uses;
    symbol_map by_variable;
    bool has_steady_atoms;
};

/* ---- Forms ---- */

static const struct definition *substitution_for(const struct definitions *definitions, const struct expr *name)
{
    const struct definition *found =
        definitions && name->kind == EXPR_NAME ? symbol_map_find(&definitions->by_variable, name->symbol) : NULL;
    return found && found->is_substituted ? found : NULL;
}

struct expr *defining_value(const struct definitions *definitions, struct expr *expr)
{
    const struct definition *found =
        expr->kind == EXPR_NAME ? symbol_map_find(&definitions->by_variable, expr->symbol) : NULL;
    return found && found->is_repeatable ? found->value : expr;
}

struct expr *only_value(const struct definitions *definitions, struct expr *expr)
{
    const struct definition *found =
        expr->kind == EXPR_NAME ? symbol_map_find(&definitions->by_variable, expr->symbol) : NULL;
    return found && found->value && !found->has_other_value ? found->value : expr;
}

static bool write_out(struct expr *expr, void *definitions)
{
    const struct expr *value = defining_value(definitions, expr);
    if (value == expr)
        return true;
    overwrite(expr, written_out(definitions, value));
    return false;
}

struct expr *written_out(const struct definitions *definitions, const struct expr *expr)
{
    struct expr *copy = clone_expr(expr);
    visit_expr(copy, &(struct visitor){.expr = write_out, .context = (void *)definitions});
    return copy;
}

static bool is_steady_form(poly p, usage uses)
{
    LIST_EACH(term, p->terms)
        LIST_EACH(atom, term->atoms)
            if (!is_steady(*atom, uses))
                return false;
    return true;
}

static void assume_all(no_wrap_list *assumed, no_wrap_list more)
{
    LIST_EACH(next, more) {
        bool is_known = false;
        LIST_EACH(known, *assumed)
            is_known |= known->type->kind == next->type->kind && poly_equal(known->value, next->value);
        if (!is_known)
            LIST_PUSH(*assumed, *next);
    }
}

static poly made_exact(const struct definitions *definitions, struct form form, const struct expr *of,
                       no_wrap_list *assumed)
{
    if (!form.value || form.is_exact || type_size(of->type) >= (long)sizeof(long) || poly_fits(form.value, of->type))
        return form.value;
    if (definitions && definitions->has_steady_atoms && is_steady_form(form.value, definitions->uses))
        return poly_of_value(build_conversion(poly_expr(form.value, of->first), type_unqualified(of->type)));
    assume_all(assumed, (no_wrap_list){&(struct no_wrap){form.value, of->type}, 1, 1});
    return form.value;
}

static struct form form_of(const struct definitions *definitions, struct expr *expr, no_wrap_list *assumed);

/* In i + -1 with an unsigned i, the constant was converted to a huge one. The small one is congruent to it. */
static struct form operand_form(const struct definitions *definitions, struct expr *operand, no_wrap_list *assumed)
{
    struct form form = form_of(definitions, operand, assumed);
    long constant;
    if (operand->type->kind == TYPE_UINT && poly_is_constant(form.value, &constant))
        form.value = poly_constant((int)constant);
    return form;
}

static struct form converted_form(const struct definitions *definitions, struct expr *cast, no_wrap_list *assumed)
{
    struct expr *from = cast->operands.items[0];
    struct form form = form_of(definitions, from, assumed);
    long growth = type_size(cast->type) - type_size(from->type);
    if (growth > 0)
        return (struct form){made_exact(definitions, form, from, assumed),
                             type_is_signed(cast->type) || !type_is_signed(from->type)};
    form.is_exact &= !growth && type_is_signed(cast->type) == type_is_signed(from->type);
    return form;
}

static struct form form_of(const struct definitions *definitions, struct expr *expr, no_wrap_list *assumed)
{
    long constant;
    if (!type_is_integer(expr->type))
        return (struct form){0};
    const struct definition *definition = substitution_for(definitions, expr);
    if (definition) {
        assume_all(assumed, definition->assumed);
        return definition->form;
    }
    struct expr *left = expr->operands.count ? expr->operands.items[0] : NULL;
    struct expr *right = expr->operands.count > 1 ? expr->operands.items[1] : NULL;
    bool is_arithmetic = left && type_is_integer(left->type), is_signed = type_is_signed(expr->type);
    if (is_arithmetic && expr->kind == EXPR_CAST && expr->type->kind != TYPE_BOOL && left->kind != EXPR_INTEGER)
        return converted_form(definitions, expr, assumed);
    if (is_arithmetic && expr->kind == EXPR_UNARY && (expr->op == OP_NEGATE || expr->op == OP_COMPLEMENT)) {
        struct form a = form_of(definitions, left, assumed);
        return (struct form){poly_subtract(poly_constant(-(expr->op == OP_COMPLEMENT)), a.value),
                             is_signed && a.is_exact};
    }
    if (is_arithmetic && right && expr->kind == EXPR_BINARY && expr->op <= OP_MULTIPLY) {
        struct form a = operand_form(definitions, left, assumed), b = operand_form(definitions, right, assumed);
        poly (*apply)(poly, poly) = expr->op == OP_ADD        ? poly_add
                                    : expr->op == OP_SUBTRACT ? poly_subtract
                                                              : poly_multiply;
        return (struct form){apply(a.value, b.value), is_signed && a.is_exact && b.is_exact};
    }
    if (constant_integer(expr, &constant))
        return (struct form){poly_constant(constant), true};
    if (is_arithmetic && right && expr->kind == EXPR_BINARY && expr->op == OP_SHIFT_LEFT &&
        constant_integer(right, &constant) && constant >= 0 && constant < 62) {
        struct form a = form_of(definitions, left, assumed);
        return (struct form){poly_multiply(a.value, poly_constant(1L << constant)), is_signed && a.is_exact};
    }
    return (struct form){has_side_effects(expr) ? NULL : poly_atom(expr), true};
}

poly affine_form(const struct definitions *definitions, struct expr *value, no_wrap_list *assumed)
{
    return made_exact(definitions, form_of(definitions, value, assumed), value, assumed);
}

struct expr *no_wrap_test(struct no_wrap assumption, const struct token *at)
{
    struct expr *value = poly_expr(assumption.value, at);
    return build_binary(OP_EQUAL, as_long(build_conversion(clone_expr(value), assumption.type)), value);
}

/* ---- Addresses ---- */

static poly size_of(const struct definitions *definitions, const struct type *type, no_wrap_list *assumed)
{
    if (!type_has_variable_size(type))
        return poly_constant(type_size(type));
    poly length =
        type->variable_length ? affine_form(definitions, type->variable_length, assumed) : poly_constant(type->length);
    return type->kind == TYPE_ARRAY ? poly_multiply(length, size_of(definitions, type->base, assumed)) : NULL;
}

static void read_place(const struct definitions *definitions, struct expr *place, struct address *address);

static struct subscript moved_by(const struct definitions *definitions, struct subscript offset, enum operator op,
                                 struct expr *amount)
{
    poly value = affine_form(definitions, amount, &offset.assumed);
    offset.value = op == OP_ADD ? poly_add(offset.value, value) : poly_subtract(offset.value, value);
    return offset;
}

/* Reads what `pointer + offset` points to. */
static void read_pointee(const struct definitions *definitions, struct expr *pointer, struct subscript offset,
                         struct address *address)
{
    struct expr *inner = pointer->operands.count ? pointer->operands.items[0] : pointer;
    const struct definition *definition = substitution_for(definitions, pointer);
    if (definition) {
        read_pointee(definitions, definition->value, offset, address);
        address->may_leave_row |= address->subscripts.count > 1 && !is_decay(definition->value);
        LIST_EACH(position, definition->unknown_subscripts)
            if (*position < address->subscripts.count)
                address->subscripts.items[*position].value = NULL;
    } else if (pointer->kind == EXPR_BINARY && (pointer->op == OP_ADD || pointer->op == OP_SUBTRACT)) {
        read_pointee(definitions, inner, moved_by(definitions, offset, pointer->op, pointer->operands.items[1]),
                     address);
    } else if (pointer->kind == EXPR_CAST && inner->type->kind == TYPE_POINTER &&
               type_compatible(inner->type->base, pointer->type->base)) {
        read_pointee(definitions, inner, offset, address);
    } else if (pointer->kind == EXPR_ADDRESS && inner->kind == EXPR_INDEX) {
        read_pointee(definitions, inner->operands.items[0],
                     moved_by(definitions, offset, OP_ADD, inner->operands.items[1]), address);
        address->may_leave_row |= address->subscripts.count > 1 && !poly_is_zero(offset.value);
    } else if (pointer->kind == EXPR_ADDRESS && poly_is_zero(offset.value)) {
        read_place(definitions, inner, address);
    } else {
        if (is_decay(pointer))
            read_place(definitions, inner, address);
        else
            address->base = pointer;
        offset.element_bytes = size_of(definitions, pointer->type->base, &offset.assumed);
        LIST_PUSH(address->subscripts, offset);
    }
}

static void read_place(const struct definitions *definitions, struct expr *place, struct address *address)
{
    struct expr *inner = place->operands.count ? place->operands.items[0] : place;
    struct subscript none = {.value = poly_constant(0)};
    if (place->kind == EXPR_MEMBER) {
        read_place(definitions, inner, address);
        bool overlaps = inner->type->record->is_union || place->member->is_bit_field;
        address->is_in_union |= inner->type->record->is_union;
        LIST_PUSH(address->subscripts,
                  (struct subscript){.value = overlaps ? NULL : poly_constant(place->member->offset),
                                     .element_bytes = poly_constant(1)});
    } else if (place->kind == EXPR_INDEX && inner->type->kind == TYPE_POINTER) {
        read_pointee(definitions, inner, moved_by(definitions, none, OP_ADD, place->operands.items[1]), address);
    } else if (place->kind == EXPR_DEREFERENCE) {
        read_pointee(definitions, inner, none, address);
    } else if (place->kind == EXPR_UNARY || place->kind == EXPR_INDEX) { /* a part of a complex number or a vector */
        read_place(definitions, inner, address);
    } else {
        address->base = place; /* a variable, or a value that is not in memory */
        address->is_of_variable = true;
    }
}

struct address affine_address(const struct definitions *definitions, struct expr *place)
{
    struct address address = {0};
    read_place(definitions, place, &address);
    return address;
}

struct subscript byte_offset(subscript_list subscripts)
{
    struct subscript sum = {.value = poly_constant(0), .element_bytes = poly_constant(1)};
    LIST_EACH(subscript, subscripts) {
        sum.value = poly_add(sum.value, poly_multiply(subscript->value, subscript->element_bytes));
        assume_all(&sum.assumed, subscript->assumed);
    }
    return sum;
}

/* ---- Steps ---- */

static bool has_varying_atom(poly p, const struct variance *variance)
{
    LIST_EACH(term, p->terms)
        LIST_EACH(atom, term->atoms)
            if (varies_with(variance, *atom))
                return true;
    return false;
}

static poly step_of(struct subscript form, const struct variance *variance, struct symbol *index, no_wrap_list *assumed)
{
    poly step, rest;
    if (!poly_split(form.value, use(index), &step, &rest) || has_varying_atom(step, variance) ||
        has_varying_atom(rest, variance))
        return NULL;
    assume_all(assumed, form.assumed);
    return step;
}

poly value_step(const struct definitions *definitions, const struct variance *variance, struct expr *value,
                struct symbol *index, no_wrap_list *assumed)
{
    if (!varies_with(variance, value))
        return poly_constant(0);
    struct subscript form = {0};
    form.value = affine_form(definitions, value, &form.assumed);
    return step_of(form, variance, index, assumed);
}

poly address_step(const struct definitions *definitions, const struct variance *variance, struct expr *place,
                  struct symbol *index, no_wrap_list *assumed)
{
    struct address address = affine_address(definitions, place);
    bool selects_in_vector = place->kind == EXPR_INDEX && place->operands.items[0]->type->kind != TYPE_POINTER;
    if (selects_in_vector ||
        (address.is_of_variable ? address.base->kind != EXPR_NAME && address.base->kind != EXPR_STRING
                                : varies_with(variance, address.base)))
        return NULL;
    subscript_list moving = {0};
    LIST_EACH(subscript, address.subscripts)
        if (!subscript->value || has_varying_atom(subscript->value, variance))
            LIST_PUSH(moving, *subscript);
    return step_of(byte_offset(moving), variance, index, assumed);
}

/* ---- Definitions ---- */

dimension_list counted_nest(struct stmt *loop)
{
    dimension_list nest = {0};
    struct dimension header;
    struct stmt bare = *loop;
    if (is_construct(loop, CONSTRUCT_LOOP)) {
        nest = loop->construct->nest;
    } else if (loop->kind == STMT_FOR) {
        bare.body = new_stmt(STMT_EMPTY, loop->first);
        if (!loop_read_header(&bare, &header))
            LIST_PUSH(nest, header);
    }
    usage uses = nest.count ? usage_of(loop->body) : (usage){0};
    LIST_EACH(dimension, nest)
        if (may_change(uses, dimension->index))
            return (dimension_list){0};
    return nest;
}

typedef LIST(struct definition *) definition_list;

struct finder {
    struct definitions *definitions;
    definition_list in_order;
    definition_list in_reach; /* the assigned ones that dominate the present statement */
    const struct enclosing *loops;
    symbol_map first_jumps; /* for each label, the time of the first `goto` to it, or of the label itself */
    int time, switch_start;
    bool jumps_back;
};

static struct definition *definition_of(const struct finder *f, struct expr *name)
{
    return name->kind == EXPR_NAME ? symbol_map_find(&f->definitions->by_variable, name->symbol) : NULL;
}

static bool note_expr(struct expr *expr, void *context)
{
    struct definition *read = definition_of(context, expr);
    if (read && read->is_assigned && !read->reach_start)
        read->has_other_value = true;
    LIST_EACH(operand, expr->operands)
        if ((is_store(expr) && operand == expr->operands.items) || expr->kind == EXPR_VERBATIM) {
            struct definition *written = definition_of(context, *operand);
            if (written)
                written->has_other_value = true;
        }
    return true;
}

static void end_reaches_since(struct finder *f, int time)
{
    while (f->in_reach.count && f->in_reach.items[f->in_reach.count - 1]->reach_start > time)
        f->in_reach.items[--f->in_reach.count]->reach_start = 0;
}

static void define(struct finder *f, struct definition *definition, struct expr *value)
{
    definition->has_other_value |= definition->stores++ > 0;
    definition->value = value;
    definition->loops = f->loops;
    LIST_PUSH(f->in_order, definition);
}

static void note_declaration(struct finder *f, struct stmt *stmt)
{
    const struct symbol *variable = stmt->symbol;
    struct use used = usage_find(f->definitions->uses, variable);
    struct definition *definition = symbol_map_find(&f->definitions->by_variable, variable);
    if (!definition) {
        definition = NEW(struct definition, .is_assigned = !stmt->initializer);
        symbol_map_set(&f->definitions->by_variable, variable, definition);
    }
    definition->has_other_value |= variable->has_static_storage || used.escapes || used.is_reduced ||
                                   !type_is_scalar(variable->type) || (variable->type->qualifiers & QUALIFIER_VOLATILE);
    if (stmt->initializer)
        define(f, definition, stmt->initializer->value);
}

static bool note_stmt(struct stmt *stmt, void *context);

static void note_child(struct finder *f, struct stmt *child)
{
    const struct visitor visitor = {note_stmt, note_expr, f};
    bool assigns = child->kind == STMT_EXPRESSION && child->expr->kind == EXPR_ASSIGN;
    struct definition *definition = assigns ? definition_of(f, child->expr->operands.items[0]) : NULL;
    if (!definition) {
        visit_stmt(child, &visitor);
        return;
    }
    visit_expr(child->expr->operands.items[1], &visitor);
    define(f, definition, child->expr->operands.items[1]);
    if (!definition->reach_start)
        LIST_PUSH(f->in_reach, definition);
    definition->reach_start = ++f->time;
}

/* A jump may pass the assignments between itself and its label. */
static void note_jump(struct finder *f, const struct stmt *stmt)
{
    const int *first = symbol_map_find(&f->first_jumps, stmt->symbol);
    if (stmt->kind == STMT_LABEL && first)
        end_reaches_since(f, *first);
    f->jumps_back |= stmt->kind == STMT_GOTO && first && *first < 0;
    if (stmt->kind == STMT_LABEL || !first)
        symbol_map_set(&f->first_jumps, stmt->symbol, NEW(int, stmt->kind == STMT_LABEL ? -1 : f->time));
}

static bool note_stmt(struct stmt *stmt, void *context)
{
    struct finder *f = context;
    const struct enclosing *outer = f->loops;
    int start = f->time, outer_switch = f->switch_start;
    if (stmt->kind == STMT_BLOCK) {
        LIST_EACH(child, stmt->children)
            note_child(f, *child);
        end_reaches_since(f, start);
        return false;
    }
    if (stmt->kind == STMT_GOTO || stmt->kind == STMT_LABEL)
        note_jump(f, stmt);
    else if (stmt->kind == STMT_CASE || stmt->kind == STMT_DEFAULT)
        end_reaches_since(f, f->switch_start);
    else if (stmt->kind == STMT_SWITCH)
        f->switch_start = start;
    LIST_EACH(dimension, counted_nest(stmt))
        f->loops = NEW(struct enclosing, dimension->index, f->loops);
    if (stmt->kind == STMT_CONSTRUCT)
        LIST_EACH(item, stmt->construct->privates)
            if (definition_of(f, item->item) && item->flags != PRIVATE_FIRST)
                definition_of(f, item->item)->has_other_value = true;
    visit_parts(stmt, &(struct visitor){note_stmt, note_expr, f});
    if (stmt->kind == STMT_DECLARATION && stmt->symbol->kind == SYMBOL_VARIABLE)
        note_declaration(f, stmt);
    f->loops = outer;
    f->switch_start = outer_switch;
    return false;
}

/* Whether an atom of the definition's value is the same at each of its uses. */
static bool lasts(const struct finder *f, const struct definition *definition, struct expr *atom)
{
    for (const struct enclosing *loop = definition->loops; loop && atom->kind == EXPR_NAME; loop = loop->outer)
        if (loop->index == atom->symbol)
            return true;
    const struct definition *other = definition_of(f, atom);
    return other ? other->value && !other->has_other_value : is_steady(atom, f->definitions->uses);
}

static bool form_lasts(const struct finder *f, const struct definition *definition, poly p)
{
    if (!p)
        return false;
    LIST_EACH(term, p->terms)
        LIST_EACH(atom, term->atoms)
            if (!lasts(f, definition, *atom))
                return false;
    return true;
}

static bool expr_lasts(const struct finder *f, const struct definition *definition, struct expr *expr)
{
    if (expr->kind != EXPR_CAST && expr->kind != EXPR_UNARY && expr->kind != EXPR_BINARY && expr->kind != EXPR_CHOICE)
        return lasts(f, definition, expr);
    LIST_EACH(operand, expr->operands)
        if (*operand && !expr_lasts(f, definition, *operand))
            return false;
    return true;
}

static bool may_substitute(const struct finder *f, struct definition *definition)
{
    if (!definition->value || definition->has_other_value)
        return false;
    definition->is_repeatable = expr_lasts(f, definition, definition->value);
    if (definition->value->type->kind != TYPE_POINTER) {
        definition->form = form_of(f->definitions, definition->value, &definition->assumed);
        return form_lasts(f, definition, definition->form.value);
    }
    struct address address = {0};
    read_pointee(f->definitions, definition->value, (struct subscript){.value = poly_constant(0)}, &address);
    for (int i = 0; i < address.subscripts.count; i++)
        if (!form_lasts(f, definition, address.subscripts.items[i].value))
            LIST_PUSH(definition->unknown_subscripts, i);
    return address.is_of_variable ? address.base->kind == EXPR_NAME : lasts(f, definition, address.base);
}

static struct definitions *find_definitions(struct stmt *root, bool has_steady_atoms)
{
    struct finder f = {.definitions =
                           NEW(struct definitions, .uses = usage_of(root), .has_steady_atoms = has_steady_atoms)};
    visit_stmt(root, &(struct visitor){note_stmt, note_expr, &f});
    LIST_EACH(definition, f.in_order)
        (*definition)->has_other_value |= f.jumps_back;
    LIST_EACH(definition, f.in_order)
        (*definition)->is_substituted = may_substitute(&f, *definition);
    return f.definitions;
}

struct definitions *definitions_of(struct stmt *root)
{
    return find_definitions(root, false);
}

struct definitions *definitions_with_steady_atoms(struct stmt *root)
{
    return find_definitions(root, true);
}
