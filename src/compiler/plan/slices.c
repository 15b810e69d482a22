/* slices.c: the bytes that one iteration of a spread loop may touch, as lines in the iteration's number.
 * A slice may be too wide, but never too narrow. That different iterations write apart depends on sizes and on
 * where pointers lead, so the runtime tests it; here a loop is refused only if the test could not pass. */
#include "analysis/effects.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/static_data.h"
#include "ir/tree.h"
#include "ir/usage.h"
#include "plan/finder.h"

#include <string.h>

enum { MOST_PLANES = 64 };

void refuse_spread(struct finder *f, const char *format, const struct symbol *variable)
{
    if (!f->obstacle)
        f->obstacle = arena_format(format, variable ? variable->name : "memory");
}

static bool same_or_both_null(const struct expr *a, const struct expr *b)
{
    return a == b || (a && b && expr_equal(a, b));
}

void add_slice(struct finder *f, struct slice next)
{
    LIST_EACH(known, *f->out)
        if (known->variable == next.variable && known->use == next.use &&
            same_or_both_null(known->stored, next.stored) && same_or_both_null(known->row, next.row) &&
            same_or_both_null(known->row_step, next.row_step) && same_or_both_null(known->low, next.low) &&
            same_or_both_null(known->low_step, next.low_step) && same_or_both_null(known->high, next.high) &&
            same_or_both_null(known->high_step, next.high_step) &&
            same_or_both_null(known->condition, next.condition) && same_or_both_null(known->guard, next.guard) &&
            same_or_both_null(known->reduced, next.reduced))
            return;
    next.stored = clone_expr(next.stored); /* later passes rewrite the kernel's own */
    LIST_PUSH(*f->out, next);
}

static bool is_reduced(const struct finder *f, const struct symbol *variable)
{
    const struct private_item *item = find_private(f->privates, variable);
    return item && (item->flags & PRIVATE_REDUCTION);
}

static void read_whole(struct finder *f, const struct capture *capture)
{
    long bytes = capture->kind == CAPTURE_REFERENCE ? variable_size(capture->symbol) : 0;
    if (capture->kind == CAPTURE_VALUE || is_reduced(f, capture->symbol))
        return;
    add_slice(f, (struct slice){.variable = capture->symbol,
                                .use = bytes ? FERRY_USE_READ : FERRY_USE_READ_ANY,
                                .high = bytes ? build_long(bytes, f->at) : NULL});
}

static void read_any_behind(struct finder *f, struct expr *stored)
{
    add_slice(f, (struct slice){.variable = root_variable(stored), .stored = stored, .use = FERRY_USE_READ_ANY});
}

/* Whether `place` is an element of a captured array of pointers, or of what a captured pointer leads to. */
static bool is_in_plain_table(struct expr *place)
{
    struct address address = affine_address(NULL, place);
    const struct type *type = address.base->type;
    return innermost_element(type->kind == TYPE_POINTER ? type->base : type)->kind == TYPE_POINTER;
}

static void read_any_row(struct finder *f, struct expr *row)
{
    if (!is_in_plain_table(row))
        refuse_spread(f, "which pointer in '%s' it follows does not follow from the loop's index", root_variable(row));
    add_slice(f, (struct slice){.variable = root_variable(row),
                                .row = build_long(0, f->at),
                                .row_step = build_long(FERRY_ANY_ROW, f->at),
                                .use = FERRY_USE_READ_ANY});
}

/* `place` is an lvalue or a pointer that leads who knows where among the variables that it mentions. */
static void note_unknown(struct finder *f, struct expr *place, bool is_write, const char *refusal)
{
    usage mentioned = {0};
    usage_add_expr(&mentioned, place);
    LIST_EACH(used, mentioned) {
        const struct capture *capture = find_capture(f->kernel->captures, used->symbol);
        bool is_pointer = used->symbol->type->kind == TYPE_POINTER;
        bool is_outside = capture && capture->kind != CAPTURE_VALUE &&
                          (is_pointer || !type_is_scalar(used->symbol->type) || used->escapes);
        if (find_private(f->privates, used->symbol) || (!is_outside && !is_pointer))
            continue;
        if (is_write)
            refuse_spread(f, refusal, used->symbol);
        bool is_anywhere = !is_outside || (is_pointer && may_change(f->uses, used->symbol));
        LIST_EACH(any, f->kernel->captures)
            if (is_anywhere || any == capture)
                read_whole(f, any);
        LIST_EACH(stored, f->stored)
            if (is_anywhere || root_variable(*stored) == used->symbol)
                read_any_behind(f, *stored);
        LIST_EACH(row, f->rows)
            if (is_anywhere || root_variable(*row) == used->symbol)
                read_any_row(f, *row);
    }
}

/* A pointer variable that has a copy on the device. */
static bool is_stored_variable(const struct capture *capture)
{
    return capture && capture->kind == CAPTURE_REFERENCE && capture->symbol->type->kind == TYPE_POINTER;
}

static bool is_in_variable(struct expr *item)
{
    for (; item->operands.count; item = item->operands.items[0])
        if (loads_pointer(item))
            return false;
    return true;
}

/* Whether the pointer lies in a captured variable's mapped data: as s.p, q->p and rows[i] do, but not q->next->p. */
static bool is_in_captured_data(const struct finder *f, struct expr *pointer)
{
    const struct capture *capture = find_capture(f->kernel->captures, root_variable(pointer));
    return pointer && loads_pointer(pointer) && capture && capture->kind != CAPTURE_VALUE &&
           !is_stored_variable(capture) && is_in_variable(pointer->operands.items[0]);
}

/* Whether the host can also compute its place. */
static bool is_known_stored_pointer(const struct finder *f, struct expr *pointer)
{
    const struct capture *capture = find_capture(f->kernel->captures, root_variable(pointer));
    if (pointer->kind == EXPR_NAME)
        return is_stored_variable(capture);
    if (!is_in_captured_data(f, pointer))
        return false;
    LIST_EACH(operand, pointer->operands)
        if (!known_at_launch(f->launch, *operand))
            return false;
    return true;
}

static bool note_stored_pointer(struct expr *expr, void *context)
{
    struct finder *f = context;
    if (is_known_stored_pointer(f, expr))
        LIST_PUSH(f->stored, expr);
    else if (is_in_captured_data(f, expr))
        LIST_PUSH(f->rows, expr);
    else if (loads_pointer(expr))
        refuse_spread(f, "it takes from '%s' a pointer that the host cannot find before the loop", root_variable(expr));
    return true;
}

static bool note_arguments(struct expr *call, void *context)
{
    for (int i = 1; call->kind == EXPR_CALL && i < call->operands.count; i++)
        if (call->operands.items[i]->type->kind == TYPE_POINTER)
            note_unknown(context, call->operands.items[i], may_write_through(call, i - 1),
                         "it passes '%s' to a function that may write through it");
    return true;
}

static bool is_null_pointer(const struct expr *pointer)
{
    return pointer->kind == EXPR_CAST ? is_null_pointer(pointer->operands.items[0]) : pointer->kind == EXPR_INTEGER;
}

/* Pointers can be compared or subtracted only if they lead into one copy of their array. */
static bool note_related_pointers(struct expr *expr, void *context)
{
    bool relates = expr->kind == EXPR_BINARY
                       ? !is_conditional(expr) && expr->op != OP_COMMA
                       : expr->kind == EXPR_CAST && type_is_integer(expr->type) && expr->type->kind != TYPE_BOOL;
    LIST_EACH(operand, expr->operands)
        relates = relates && (*operand)->type->kind == TYPE_POINTER && !is_null_pointer(*operand);
    LIST_EACH(operand, expr->operands)
        if (relates)
            note_unknown(context, *operand, false, NULL);
    return true;
}

/* ---- Subscripts ---- */

static bool as_line(const struct finder *f, poly p, struct line *out)
{
    return poly_split(p, use(f->outer->index), &out->slope, &out->rest) &&
           known_at_launch(f->launch, poly_expr(out->slope, f->at)) &&
           known_at_launch(f->launch, poly_expr(out->rest, f->at));
}

/* Whether the last `count` subscripts of a place go through an array that may be longer than its struct. */
static bool leaves_struct(const struct expr *place, int count)
{
    for (; count > 0 && is_memory_place(place); place = section_base(place), count--) {
        const struct expr *array = section_base(place);
        if (array->kind == EXPR_MEMBER && array->type->kind == TYPE_ARRAY && array->type->length <= 1)
            return true;
    }
    return false;
}

/* The bounds of what the first `depth` subscripts select. */
static bool bound_prefix(const struct finder *f, const struct access *access, int depth, struct line *low,
                         struct line *high, struct slice *slice)
{
    subscript_list prefix = access->subscripts;
    prefix.count = depth;
    bool is_whole = depth == access->subscripts.count;
    const struct expr *place = access->expr;
    if (leaves_struct(place, access->subscripts.count - depth))
        return false;
    if (is_whole && ((place->kind == EXPR_MEMBER && place->member->is_bit_field) || place->kind == EXPR_UNARY ||
                     (place->kind == EXPR_INDEX && place->operands.items[0]->type->kind == TYPE_VECTOR)))
        is_whole = false;
    /* A member's subscript does not tell its size. */
    poly bytes = is_whole ? poly_constant(type_size(place->type)) : access->subscripts.items[depth - 1].element_bytes;
    long size = 0;
    if (poly_is_constant(bytes, &size) && size <= !is_whole)
        return false;
    struct footprint turn =
        footprint_of(access, byte_offset(prefix), span_around(access, f->outer->index), FOOTPRINT_FIXED_BOUNDS);
    assumption_list assumptions = {0};
    if (!as_line(f, turn.low, low) || !as_line(f, poly_add(turn.high, bytes), high) ||
        !assume_everywhere(access, turn.assumptions, &assumptions))
        return false;
    slice->guard = assumptions_expr(assumptions, f->at);
    slice->condition = condition_at_launch(f->launch, &turn);
    return !slice->guard || known_at_launch(f->launch, slice->guard);
}

static void set_line(const struct finder *f, struct line line, struct expr **start, struct expr **step)
{
    struct expr *first = as_long(clone_expr(f->outer->first));
    *start = fold(OP_ADD, poly_expr(line.rest, f->at), fold(OP_MULTIPLY, poly_expr(line.slope, f->at), first));
    *step = fold(OP_MULTIPLY, poly_expr(line.slope, f->at), clone_expr(f->outer->step));
}

/* The host computes the bounds even of an access that never happens. If they cannot be computed, it does not. */
static struct expr *with_preconditions(const struct slice *slice)
{
    struct expr *all = slice->condition;
    const struct expr *parts[] = {slice->row,      slice->row_step, slice->guard,    slice->low,
                                  slice->low_step, slice->high,     slice->high_step};
    for (int i = 0; i < COUNT_OF(parts); i++)
        all = build_both(all, precondition_of(parts[i]));
    return all;
}

/* Such as a[j * n + i], where each iteration writes a column. */
static bool plainly_overlaps(const struct finder *f, const struct access *access, struct line low, struct line high)
{
    long slope, width, step;
    if (!poly_is_constant(low.slope, &slope) || !constant_integer(f->outer->step, &step))
        return false;
    long stride = slope * step < 0 ? -slope * step : slope * step;
    if (poly_is_constant(poly_subtract(high.rest, low.rest), &width))
        return width > stride;
    return stride <= type_size(access->expr->type);
}

/* `next` says what the subscripts count from. */
static void note_access(struct finder *f, const struct access *access, struct slice next)
{
    struct line low = {0}, high = {0};
    struct symbol *variable = next.variable;
    int depth = access->subscripts.count;
    next.use = access->is_write ? FERRY_USE_WRITE : FERRY_USE_READ;
    while (depth > 0 && !bound_prefix(f, access, depth, &low, &high, &next))
        depth--;
    if (!depth && !access->is_write && (next.stored || next.row)) {
        add_slice(f, (struct slice){variable, next.stored, next.row, next.row_step, .use = FERRY_USE_READ_ANY});
    } else if (!depth && !access->is_write) {
        read_whole(f, find_capture(f->kernel->captures, variable));
    } else if (!access->subscripts.count) {
        refuse_spread(f, "its iterations all write '%s', and use it in other ways too", variable);
    } else if (!depth) {
        refuse_spread(f, "where it writes '%s' does not follow from the loop's index", variable);
    } else if (access->is_write && !next.row && plainly_overlaps(f, access, low, high)) {
        refuse_spread(f, "the parts of '%s' that its iterations write do not lie one after another", variable);
    } else {
        set_line(f, low, &next.low, &next.low_step);
        set_line(f, high, &next.high, &next.high_step);
        next.condition = with_preconditions(&next);
        add_slice(f, next);
    }
}

static poly magnitude(poly p)
{
    return poly_multiply(p, poly_constant(poly_leading_sign(p)));
}

/* A short inner loop that takes longer strides than the spread one does, as q in f[q][i]. Null if there is none. */
static const struct span *plane_span(const struct finder *f, const struct access *access, long most, long *first,
                                     long *last)
{
    poly offset = access_offset(access), slope, stride, rest;
    const struct span *own = span_around(access, f->outer->index);
    if (!own || !poly_split(offset, use(own->index), &slope, &rest) || poly_is_zero(slope))
        return NULL;
    for (const struct span *span = access->spans; span != own; span = span->outer)
        if (poly_is_constant(span->low, first) && poly_is_constant(span->high, last) && *first < *last &&
            (unsigned long)*last - (unsigned long)*first < (unsigned long)most &&
            poly_split(offset, use(span->index), &stride, &rest) &&
            poly_leading_sign(poly_subtract(magnitude(stride), magnitude(slope))) > 0)
            return span;
    return NULL;
}

/* A copy of the spans in which `fixed` has one value. */
static const struct span *with_value(const struct span *spans, const struct span *fixed, long value)
{
    struct span *copy = arena_copy(spans, sizeof *spans);
    if (spans == fixed)
        copy->low = copy->high = poly_constant(value);
    else
        copy->outer = with_value(spans->outer, fixed, value);
    return copy;
}

/* Each plane gets a slice of its own, up to `most` of them. */
static void note_planes(struct finder *f, struct access access, struct slice start, long most)
{
    long first, last;
    const struct span *spans = access.spans, *planes = plane_span(f, &access, most, &first, &last);
    if (!planes)
        note_access(f, &access, start);
    for (long plane = 0; planes && plane <= last - first; plane++) {
        access.spans = with_value(spans, planes, first + plane);
        note_planes(f, access, start, most / (last - first + 1));
    }
}

bool is_one_element(const struct finder *f, const struct access *access, struct line *place)
{
    struct line end;
    struct slice bounds = {0};
    long bytes;
    *place = (struct line){poly_constant(0), poly_constant(0)};
    if (!access->subscripts.count)
        return access->expr->kind == EXPR_NAME || access->is_atomic || access->expr->kind == EXPR_DEREFERENCE;
    return bound_prefix(f, access, access->subscripts.count, place, &end, &bounds) && !bounds.guard &&
           poly_equal(place->slope, end.slope) && poly_gap(end.rest, place->rest, &bytes) &&
           bytes == type_size(access->expr->type) && !precondition_of(poly_expr(place->rest, f->at));
}

/* The load from a table that gives the access its pointer, or null. */
static const struct access *row_of(const struct finder *f, const struct access *access)
{
    struct expr *pointer = affine_address(f->definitions, access->expr).base;
    for (struct expr *earlier = NULL; pointer != earlier;) {
        earlier = pointer;
        while (pointer->kind == EXPR_CAST && pointer->operands.items[0]->type->kind == TYPE_POINTER)
            pointer = pointer->operands.items[0];
        pointer = only_value(f->definitions, pointer);
    }
    LIST_EACH(load, f->accesses)
        if (load->expr == pointer && is_in_captured_data(f, pointer))
            return load;
    return NULL;
}

static void note_access_to_row(struct finder *f, const struct access *access, const struct access *row)
{
    struct slice start = {.variable = root_variable(row->expr)};
    struct line place;
    if (row->base && is_one_element(f, row, &place)) {
        set_line(f, place, &start.row, &start.row_step);
        note_planes(f, *access, start, MOST_PLANES);
    } else if (access->is_write) {
        refuse_spread(f, "which row of '%s' it writes does not follow from the loop's index", start.variable);
    } else {
        read_any_row(f, row->expr);
    }
}

static void note_accesses(struct finder *f)
{
    LIST_EACH(access, f->accesses) {
        struct expr *base = access->base;
        struct expr *stored = base && !access->is_of_variable && is_known_stored_pointer(f, base) ? base : NULL;
        struct symbol *variable = stored                            ? root_variable(stored)
                                  : base && base->kind == EXPR_NAME ? base->symbol
                                                                    : NULL;
        const struct capture *capture = variable ? find_capture(f->kernel->captures, variable) : NULL;
        const struct access *row = !capture && f->rows.count ? row_of(f, access) : NULL;
        if (variable && (find_private(f->privates, variable) || (!stored && symbols_include(f->merged, variable))))
            continue;
        if (access->is_atomic && (capture || row) && merge_of(access->atomic) < 0)
            refuse_spread(f, "its atomic access to '%s' is not a plain count, sum or store",
                          row ? root_variable(row->expr) : variable);
        else if (access->is_write && (capture || row) && access->expr->type->kind == TYPE_POINTER)
            refuse_spread(f, "it stores in '%s' an address on one device", row ? root_variable(row->expr) : variable);
        else if (capture && capture->kind != CAPTURE_VALUE)
            note_planes(f, *access, (struct slice){.variable = variable, .stored = stored}, MOST_PLANES);
        else if (row)
            note_access_to_row(f, access, row);
        else if (access->is_write && variable && variable->has_static_storage)
            refuse_spread(f, "a function that it calls may write '%s'", variable);
        else
            note_unknown(f, access->expr, access->is_write, "where it writes through '%s' is unknown");
    }
}

/* ---- Variables ---- */

struct rest_search {
    struct expr *part;
    bool is_found;
};

static bool find_rest(struct expr *expr, void *context)
{
    struct rest_search *search = context;
    if (expr_equal(expr, search->part))
        return false;
    search->is_found |= expr->kind == EXPR_NAME && expr->symbol == root_variable(search->part);
    return true;
}

/* Whether the item is only one of the parts of its variable that the loop uses. A device has one address for all. */
static bool has_other_parts(const struct finder *f, const struct private_item *item)
{
    struct rest_search search = {item->item, false};
    LIST_EACH(other, f->privates)
        search.is_found |=
            root_variable(other->item) == root_variable(item->item) && !expr_equal(other->item, item->item);
    while (search.part->kind == EXPR_SECTION)
        search.part = section_base(search.part);
    visit_stmt(f->body, &(struct visitor){.expr = find_rest, .context = &search});
    return search.is_found;
}

static void note_private(struct finder *f, const struct private_item *item)
{
    const struct capture *capture = find_capture(f->kernel->captures, root_variable(item->item));
    if (capture && has_other_parts(f, item))
        refuse_spread(f, "it has copies of one part of '%s', and uses another too", capture->symbol);
    else if (is_stored_variable(capture) || !is_in_variable(item->item))
        refuse_spread(f, "its copies of '%s' are of data behind a stored pointer", root_variable(item->item));
    else if (item->linear_step || ((item->flags & PRIVATE_LAST) && capture && capture->kind != CAPTURE_VALUE))
        refuse_spread(f, "'%s' gets its value from the order of the iterations", root_variable(item->item));
    else if (capture && capture->kind != CAPTURE_VALUE && (item->flags & PRIVATE_REDUCTION))
        note_reduction(f, item);
    else if (capture)
        read_whole(f, capture);
}

static void note_variable(struct finder *f, const struct use *used)
{
    const struct symbol *variable = used->symbol;
    const struct capture *capture = find_capture(f->kernel->captures, variable);
    if (used->is_declared && variable->has_static_storage && may_change(f->uses, variable))
        refuse_spread(f, "its iterations share the static variable '%s'", variable);
    if (!capture && variable->has_static_storage && variable->type->kind == TYPE_POINTER)
        refuse_spread(f, "a function that it calls uses the global pointer '%s'", variable);
    if (!capture)
        return;
    if (capture->rule == FERRY_ADDRESS_DEVICE || (capture->kind == CAPTURE_VALUE && used->is_followed))
        refuse_spread(f, "'%s' is the address of one device's memory", variable);
    if (capture->kind != CAPTURE_REFERENCE || !type_is_scalar(variable->type) || find_private(f->privates, variable))
        return;
    if (!used->escapes && used->is_written && !note_flag(f, used->symbol))
        refuse_spread(f, "its iterations all write '%s', and read it", variable);
    else if (used->escapes ? !symbols_include(f->merged, variable) : !used->is_written)
        read_whole(f, capture);
}

static bool lists_item(private_list privates, const struct expr *item)
{
    LIST_EACH(known, privates)
        if (expr_equal(known->item, item))
            return true;
    return false;
}

static const char *obstacle_in_calls(struct stmt *body)
{
    struct effects effects = effects_of_calls(body);
    if (!effects.unseen && (effects.kinds & EFFECT_WRITES) && effects.exposed_global)
        return arena_format("a function that it calls may write '%s'", effects.exposed_global->name);
    return effects.unseen;
}

/* memcpy, memmove and memset touch what this loop would: for (k < elements) to[k] = from[k]. */
static bool spell_out_bytes(struct stmt *stmt, void *context)
{
    (void)context;
    const struct symbol *callee = stmt->kind == STMT_EXPRESSION ? called_function(stmt->expr) : NULL;
    if (!callee || !is_library_symbol(callee) ||
        (strcmp(callee->name, "memcpy") != 0 && strcmp(callee->name, "memmove") != 0 &&
         strcmp(callee->name, "memset") != 0) ||
        stmt->expr->operands.count != 4)
        return true;
    struct expr **arguments = stmt->expr->operands.items + 1;
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first);
    for (int i = 0; i < 2; i++) {
        struct expr *pointer = arguments[i];
        while (pointer->kind == EXPR_CAST && pointer->operands.items[0]->type->kind == TYPE_POINTER)
            pointer = pointer->operands.items[0];
        if (pointer->type->kind != TYPE_POINTER) {
            append(block, new_expression(pointer));
            continue;
        }
        const struct type *element = pointer->type->base;
        if (!type_is_arithmetic(element))
            return true;
        struct symbol *index = new_variable("element", LONG_TYPE, stmt->first);
        struct expr *size = build_long(type_size(element), stmt->first), *place = build_index(pointer, use(index));
        struct expr *last = fold(OP_ADD, as_long(clone_expr(arguments[2])), build_long(size->integer - 1, stmt->first));
        append(block, new_counted_loop(index, build_long(0, stmt->first), fold(OP_DIVIDE, last, size),
                                       build_long(1, stmt->first),
                                       new_expression(i ? place : build_assign(place, build_long(0, stmt->first)))));
    }
    *stmt = *block;
    return false;
}

const char *find_slices(const struct kernel *kernel, struct launch *launch, struct stmt *loop, slice_list *out)
{
    struct stmt *body = clone_stmt(kernel->body);
    visit_stmt(body, &(struct visitor){.stmt = spell_out_bytes});
    struct finder f = {.kernel = kernel,
                       .body = body,
                       .launch = launch,
                       .outer = loop->construct->nest.items,
                       .at = loop->first,
                       .uses = usage_of(body),
                       .definitions = definitions_with_steady_atoms(body),
                       .accesses = accesses_of(body),
                       .out = out,
                       .obstacle = obstacle_in_calls(body)};
    LIST_EACH(item, kernel->privates)
        LIST_PUSH(f.privates, *item);
    LIST_EACH(item, loop->construct->privates)
        if (!lists_item(kernel->privates, item->item))
            LIST_PUSH(f.privates, *item);
    visit_stmt(body, &(struct visitor){.expr = note_stored_pointer, .context = &f});
    LIST_EACH(item, f.privates)
        note_private(&f, item);
    LIST_EACH(capture, kernel->captures)
        if (capture->kind != CAPTURE_VALUE && !is_stored_variable(capture) &&
            !find_private(f.privates, capture->symbol))
            note_merged(&f, capture);
    LIST_EACH(used, f.uses)
        note_variable(&f, used);
    note_accesses(&f);
    visit_stmt(body, &(struct visitor){.expr = note_arguments, .context = &f});
    visit_stmt(body, &(struct visitor){.expr = note_related_pointers, .context = &f});
    check_merged(&f);
    return f.obstacle;
}
