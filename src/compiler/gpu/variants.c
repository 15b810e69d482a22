/* variants.c: run-time specialisation. This finds what a variant of a kernel could assume: that its pointers do not
 * overlap or are aligned, that its iterations are few, and the values of its sizes. A large launch tests those and
 * compiles the same text behind the macros of prelude/variant.inc. In a kernel that reduces or has tiles,
 *
 *     sum += a[i];    becomes    sum += @read_only_load(a[i]);
 */
#include "gpu/variants.h"

#include "analysis/access.h"
#include "analysis/dependence.h"
#include "analysis/launch.h"
#include "gpu/gpu.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "transform/transform.h"

enum {
    WIDEST_ACCESS = 16,
    MOST_MERGED = 4 /* accesses, by a GPU's compiler */,
    LARGEST_TABLE = 4096,
    MOST_TESTED = 40 /* accesses, for a test whose code the host compiler must translate */
};

struct study {
    const struct scheduler *scheduler;
    struct variant_options *options;
    usage uses;
    stmt_list declarations;
    struct stmt *whole; /* the loop that is the kernel, if every thread of every gang shares it; else null */
    usage bounds;       /* of the loops, but for the outermost */
    symbol_list copied; /* variables with private copies, which may be combined or copied back */
    bool hides_accesses, passes_pointers;
};

static const struct capture *capture_of(const struct study *s, const struct symbol *variable)
{
    return variable ? find_capture(s->scheduler->kernel->captures, variable) : NULL;
}

static void note_copies(struct study *s, private_list privates)
{
    LIST_EACH(item, privates)
        if (root_variable(item->item))
            symbols_add(&s->copied, root_variable(item->item));
}

static bool survey_stmt(struct stmt *stmt, void *context)
{
    struct study *s = context;
    struct dimension header;
    if (stmt->kind == STMT_FOR && !loop_read_header(stmt, &header))
        usage_add_expr(&s->bounds, dimension_count(&header));
    if (stmt->kind == STMT_DECLARATION && stmt->initializer && facts_of(stmt->symbol)->is_generated)
        LIST_PUSH(s->declarations, stmt);
    if (stmt->kind != STMT_CONSTRUCT)
        return true;
    const struct construct *construct = stmt->construct;
    bool is_whole = construct == s->scheduler->whole;
    for (int i = is_whole; i < construct->nest.count; i++)
        usage_add_expr(&s->bounds, dimension_count(&construct->nest.items[i]));
    if (is_whole && construct->forks && (construct->levels & LEVEL_GANG) && (construct->levels & LEVEL_THREAD))
        s->whole = stmt;
    note_copies(s, construct->privates);
    s->hides_accesses |= construct->kind == CONSTRUCT_CRITICAL;
    return true;
}

static bool survey_expr(struct expr *expr, void *context)
{
    struct study *s = context;
    if (expr->kind == EXPR_CAST && expr->type->kind == TYPE_POINTER && type_is_integer(expr->operands.items[0]->type))
        s->hides_accesses = true;
    struct symbol *callee = expr->kind == EXPR_CALL ? called_function(expr) : NULL;
    for (int i = 1; expr->kind == EXPR_CALL && i < expr->operands.count; i++)
        s->passes_pointers |=
            !type_is_integer(expr->operands.items[i]->type) && !type_is_floating(expr->operands.items[i]->type);
    if (callee && facts_of(callee)->code && !facts_of(callee)->code->is_pure)
        s->hides_accesses = true;
    return true;
}

/* ---- No overlap ---- */

bool has_few_words(capture_list captures)
{
    long bytes = sizeof(ferry_frame) + sizeof(long);
    LIST_EACH(capture, captures) {
        const struct type *type = capture->kind == CAPTURE_VALUE ? capture->symbol->type : LONG_TYPE;
        bytes += type_size(type) <= 8 ? 8 : type_size(type) + type_alignment(type) + 8;
    }
    return bytes <= 64 * 8;
}

/* A reduction's result is written by the finish, through a pointer of its own. */
static void find_parted(struct study *s)
{
    capture_list captures = s->scheduler->kernel->captures;
    /* The runtime finds a device pointer's block by its value, which must not be the end of the block before. */
    LIST_EACH(capture, captures)
        if (capture->symbol->type->kind == TYPE_POINTER &&
            (capture->kind == CAPTURE_VALUE ||
             (capture->rule == FERRY_ADDRESS_DEVICE && capture->direction != POINTS_FORWARD)))
            return;
    LIST_EACH(capture, captures) {
        bool is_steady = capture->kind == CAPTURE_REFERENCE || !may_change(s->uses, capture->symbol);
        if (capture->kind != CAPTURE_VALUE && is_steady && !symbols_include(s->copied, capture->symbol))
            symbols_add(&s->options->parted, capture->symbol);
    }
    LIST_EACH(stored, s->options->stored)
        symbols_add(&s->options->parted, stored->variable);
}

/* For arrays in one block, or in shared memory, whose blocks the runtime does not know. */
static void find_overlap_test(struct study *s, access_list accesses)
{
    struct expr *test = NULL;
    bool has_pointer = false;
    LIST_EACH(variable, s->options->parted) {
        const struct capture *capture = find_capture(s->scheduler->kernel->captures, *variable);
        if (!capture || (capture->kind == CAPTURE_REFERENCE && type_is_scalar((*variable)->type)))
            return;
        has_pointer |= capture->kind == CAPTURE_POINTER;
    }
    const struct options *options = s->scheduler->options;
    if (!has_pointer || s->passes_pointers || options->checks_mappings || accesses.count > MOST_TESTED ||
        !prove_no_overlap(s->whole, options, &test) || (test && !is_safe_to_test(test)))
        return;
    usage needed = {0};
    usage_add_expr(&needed, test);
    LIST_EACH(used, needed) {
        const struct capture *capture = capture_of(s, used->symbol);
        if (!capture || capture->prefers_device || may_change(s->uses, used->symbol) ||
            (capture->kind == CAPTURE_REFERENCE && used->symbol->type->kind != TYPE_ARRAY))
            return;
    }
    s->options->are_apart = test ? clone_expr(test) : build_long(1, s->whole->first);
}

static void find_read_only(struct study *s, access_list accesses)
{
    symbol_list written = {0};
    LIST_EACH(access, accesses) {
        struct symbol *base = access->base ? named_variable(access->base) : NULL;
        if (!access->is_write && !access->is_atomic)
            continue;
        bool is_known = capture_of(s, base) || symbols_include(s->options->parted, base);
        if (!is_known && !(base && access->is_of_variable && base->has_static_storage))
            return;
        symbols_add(&written, base);
    }
    LIST_EACH(variable, s->options->parted) {
        bool is_assigned = usage_find(s->uses, *variable).is_written;
        if (!s->passes_pointers && !is_assigned && !symbols_include(written, *variable))
            symbols_add(&s->options->read_only, *variable);
    }
}

static bool is_aligned_number(const struct access *access)
{
    const struct type *type = access->expr->type;
    LIST_EACH(subscript, access->subscripts) {
        long bytes;
        if (poly_is_constant(subscript->element_bytes, &bytes) && bytes == 1)
            return false; /* a member, which may be packed */
    }
    return !(type->qualifiers & ~QUALIFIER_CONST) &&
           (type->kind == TYPE_FLOAT || type->kind == TYPE_DOUBLE || type->kind == TYPE_INT || type->kind == TYPE_LONG);
}

/* NVRTC finds the read-only loads by itself, but not in a kernel with a reduction's atomics and barriers. */
void mark_read_only_loads(const struct variant_options *options, struct stmt *code)
{
    LIST_EACH(access, accesses_of(code)) {
        struct symbol *base = access->base ? named_variable(access->base) : NULL;
        if (!symbols_include(options->read_only, base) || symbols_include(options->fixable, base) ||
            !is_aligned_number(access))
            continue;
        struct expr *load = NEW(struct expr, .kind = EXPR_INTEGER);
        *load = *access->expr;
        *access->expr = *build_intrinsic_call(INTRINSIC_READ_ONLY_LOAD, type_unqualified(load->type), EXPRS(load));
    }
}

/* ---- Wide accesses ---- */

/* The size of the elements through which `access` walks from an aligned start; 0 if it stays; -1 if neither. */
static long walking_size(const struct dimension *dimension, const struct access *access)
{
    poly stride, rest;
    long bytes, start, first;
    if (!access->base || access->is_atomic || !poly_split(access_offset(access), use(dimension->index), &stride, &rest))
        return -1;
    if (poly_is_zero(stride))
        return 0;
    bool is_known = poly_is_constant(stride, &bytes) && poly_is_constant(rest, &start) &&
                    constant_integer(dimension->first, &first);
    return is_known && bytes == type_size(access->expr->type) && (start + first * bytes) % WIDEST_ACCESS == 0 ? bytes
                                                                                                              : -1;
}

/* For a short loop that walks through arrays whose elements all have one size, and perhaps scatters sums. */
static void find_width(struct study *s, access_list accesses)
{
    const struct dimension *dimension = s->whole->construct->nest.items;
    long step, size = 0;
    if (s->whole->construct->nest.count != 1 || holds_loop(s->whole->body) ||
        !constant_integer(dimension->step, &step) || step != 1)
        return;
    symbol_list aligned = {0};
    expr_list loads = {0};
    bool scatters = false, only_loads = true;
    usage own = usage_of(s->whole->body);
    LIST_EACH(access, accesses) {
        long bytes = walking_size(dimension, access);
        bool is_sum = access->is_atomic || (access->base && symbols_include(s->copied, named_variable(access->base)));
        scatters |= is_sum && bytes != 0;
        if (bytes == 0 || is_sum)
            continue;
        struct symbol *base = bytes > 0 ? named_variable(access->base) : NULL;
        if (!base || !symbols_include(s->options->parted, base) || (size && bytes != size))
            return;
        size = bytes;
        symbols_add(&aligned, base);
        only_loads &= symbols_include(s->options->read_only, base) && !access->conditions && is_quiet(access->expr) &&
                      access->expr->kind == EXPR_INDEX &&
                      (type_is_integer(access->expr->type) || type_is_floating(access->expr->type)) &&
                      !needs_variable_of(access->expr, own);
        LIST_PUSH(loads, access->expr);
    }
    if (!size || size >= WIDEST_ACCESS || WIDEST_ACCESS % size || (scatters && !only_loads))
        return;
    bool packs = only_loads && (scatters || size < WIDEST_ACCESS / MOST_MERGED);
    s->options->width = (int)(packs || size * MOST_MERGED >= WIDEST_ACCESS ? WIDEST_ACCESS / size : MOST_MERGED);
    s->options->aligned = aligned;
    s->options->packed = packs ? loads : (expr_list){0};
}

/* Neighbouring members of an aligned struct are loaded and stored together. */
static void find_aligned_records(struct study *s)
{
    LIST_EACH(variable, s->options->parted) {
        const struct type *element = (*variable)->type->base;
        if (element && element->kind == TYPE_RECORD && type_size(element) % (WIDEST_ACCESS / 2) == 0)
            symbols_add(&s->options->aligned, *variable);
    }
}

/* ---- Fixed values ---- */

static bool is_table(struct symbol *variable)
{
    const struct type *element = innermost_element(variable->type);
    return variable->type->kind == TYPE_ARRAY && variable->has_static_storage && variable->initializer &&
           !variable->is_thread_local && (element->qualifiers & QUALIFIER_CONST) &&
           (type_is_integer(element) || type_is_floating(element)) && type_size(variable->type) > 0 &&
           type_size(variable->type) <= LARGEST_TABLE;
}

/* Constant memory serves a warp one address at a time, so it suits a table where all threads read the same entry. */
static bool is_read_in_step(const struct study *s, const struct symbol *table, access_list accesses)
{
    LIST_EACH(access, accesses) {
        if (!access->base)
            return false;
        if (named_variable(access->base) != table)
            continue;
        poly offset = access_offset(access);
        LIST_EACH(dimension, s->whole->construct->nest)
            if (!offset || poly_mentions(offset, dimension->index))
                return false;
    }
    return true;
}

static bool is_size(const struct study *s, struct symbol *variable)
{
    return type_is_integer(variable->type) && (type_size(variable->type) == 4 || type_size(variable->type) == 8) &&
           (facts_of(variable)->is_extent || variable == s->scheduler->form->lanes ||
            usage_find(s->bounds, variable).symbol);
}

/* Earlier passes have put some bounds in variables of their own. */
static void find_fixable(struct study *s, access_list accesses)
{
    for (int i = s->declarations.count - 1; i >= 0; i--)
        if (usage_find(s->bounds, s->declarations.items[i]->symbol).symbol)
            usage_add_stmt(&s->bounds, s->declarations.items[i]);
    LIST_EACH(capture, s->scheduler->kernel->captures) {
        struct symbol *variable = capture->symbol;
        bool is_fixable = capture->kind == CAPTURE_VALUE
                              ? is_size(s, variable)
                              : s->options->parted.count && capture->kind == CAPTURE_REFERENCE && is_table(variable) &&
                                    !symbols_include(s->options->aligned, variable) &&
                                    is_read_in_step(s, variable, accesses);
        if (is_fixable && s->options->fixable.count < FERRY_MOST_FIXABLE)
            symbols_add(&s->options->fixable, variable);
    }
}

void find_variants(struct scheduler *scheduler)
{
    struct stmt *body = scheduler->body;
    const struct kernel *kernel = scheduler->kernel;
    struct kernel_form *form = scheduler->form;
    struct study s = {
        .scheduler = scheduler, .options = NEW(struct variant_options, .width = 1), .uses = usage_of(body)};
    visit_stmt(body, &(struct visitor){survey_stmt, survey_expr, &s});
    note_copies(&s, scheduler->kernel->privates);
    s.hides_accesses |= scheduler->lanes_communicate;
    access_list accesses = {0};
    if (s.whole && !scheduler->shows_threads) {
        dimension_list nest = clone_stmt(s.whole)->construct->nest;
        bool knows_pointers = find_stored_pointers(scheduler, &s.options->stored);
        accesses = accesses_of(s.whole);
        s.options->nest = nest;
        s.options->is_counted = form->iterations && is_argument_value(kernel, form->iterations);
        if (form->iterations && kernel->parameters.count && !s.options->is_counted)
            form->iterations = host_estimate(kernel, form->iterations);
        if (knows_pointers && !s.hides_accesses && has_few_words(kernel->captures))
            find_parted(&s);
        find_overlap_test(&s, accesses);
        find_read_only(&s, accesses);
        if (s.options->is_counted)
            find_width(&s, accesses);
        if (s.options->width == 1)
            find_aligned_records(&s);
    }
    find_fixable(&s, accesses);
    form->variants = s.options;
}

const struct variant_options *variant_options_of(const struct kernel *kernel)
{
    static const struct variant_options none = {.width = 1};
    return kernel->gpu.variants ? kernel->gpu.variants : &none;
}
