/* overlap.c: overlap of communication and computation. A `reflect` that stands just before a `loop` only starts there,
 * and ends once the iterations that read no shadow have run.
 *
 *     reflect (u);  loop on t[i]: for (i = first; i < end; i++) v[i] = u[i - 1] + u[i + 1];
 * becomes
 *     start the reflect;  the loop from first + 1 to end - 1;  finish the reflect;  the loop for first, and for end - 1
 *
 * Needs: the split loops' iterations may run in any order, and the nest reads the reflected arrays at fixed distances
 * from their indices. The runtime decides whether it pays, and tests that no two of the arrays are one. */
#include "analysis/affine.h"
#include "analysis/analysis.h"
#include "analysis/flow.h"
#include "analysis/reductions.h"
#include "dialects/xcalable/spell.h"
#include "ir/loop.h"

/* How far the subscripts of one axis lie from the index of one split loop. */
struct reach {
    bool is_seen, is_irregular;
    long least, most;
};

struct touched_array {
    struct mapped_array *array;
    bool is_written;
    struct reach reaches[MOST_AXES][MOST_AXES]; /* by axis and split loop */
};

struct overlap_search {
    struct expander *x;
    struct scope nest; /* with all its directives */
    const struct xmp_directive *loop;
    dimension_list split; /* in the order of `on` */
    LIST(struct touched_array) arrays;
    symbol_list reduced; /* by OpenACC or OpenMP */
    bool is_on_device, is_ruled_out, reads_members, has_structs;
};

/* ---- The directives ---- */

/* Whether the directive means the same when it runs once for each part of the iterations. */
static bool may_repeat(struct overlap_search *search, const struct foreign_directive *directive)
{
    static const enum clause_id harmless[] = {
        CLAUSE_DATA, CLAUSE_PRIVATE,      CLAUSE_REDUCTION,    CLAUSE_SHARED, CLAUSE_DEFAULT,     CLAUSE_GANG_COUNT,
        CLAUSE_GANG, CLAUSE_THREAD_LIMIT, CLAUSE_THREAD_COUNT, CLAUSE_WORKER, CLAUSE_VECTOR,      CLAUSE_SEQ,
        CLAUSE_AUTO, CLAUSE_COLLAPSE,     CLAUSE_TILE,         CLAUSE_HINT,   CLAUSE_INDEPENDENT, CLAUSE_SCHEDULE};
    const leaf_set loops = ACC_COMPUTE | ACC_LOOP | OMP_TARGET | OMP_TEAMS | OMP_PARALLEL | OMP_LOOPS;
    LIST_EACH(clause, directive->clauses) {
        const struct clause_spec *spec = clause->spec;
        bool is_harmless = false;
        for (int i = 0; spec && i < COUNT_OF(harmless); i++)
            is_harmless |= spec->id == harmless[i];
        /* What is not copied to the device would be lost between the parts. */
        if (!is_harmless || (spec->id == CLAUSE_DATA && !(spec->map & (FERRY_MAP_TO | FERRY_MAP_PRESENT))))
            return false;
        const struct token *end = spec->id == CLAUSE_REDUCTION ? after_brackets(clause->name + 1) : clause->name;
        for (const struct token *item = clause->name + 1; item < end; item++)
            LIST_EACH(used, scope_facts(&search->nest)->uses)
                if (token_is(item, used->symbol->name))
                    symbols_add(&search->reduced, used->symbol);
    }
    return directive->leaves && !(directive->leaves & ~loops);
}

/* One `loop`, and directives of OpenACC or OpenMP, may stand on the nest. Returns its outermost `for`, or null. */
static struct stmt *read_directives(struct overlap_search *search)
{
    struct stmt *stmt = search->nest.stmt;
    for (; stmt->kind == STMT_DIRECTIVE && stmt->body; stmt = sole_statement(stmt->body)) {
        const struct place *place = place_at(search->x, stmt->first);
        if (place->xmp && (search->loop || place->xmp->spec->spell != spell_loop))
            return NULL;
        search->loop = place->xmp ? place->xmp : search->loop;
        search->is_on_device |= place->foreign && (place->foreign->leaves & (ACC_COMPUTE | OMP_TARGET));
    }
    for (const struct token *token = search->nest.first; search->loop && token < search->nest.stmt->last; token++) {
        const struct foreign_directive *foreign = place_at(search->x, token)->foreign;
        if (token->kind == TOKEN_PRAGMA && token != search->loop->first && !(foreign && may_repeat(search, foreign)))
            return NULL;
    }
    return search->loop && stmt->kind == STMT_FOR ? stmt : NULL;
}

/* ---- The loops ---- */

static struct stmt *without_directives(struct stmt *stmt)
{
    for (stmt = sole_statement(stmt); stmt->kind == STMT_DIRECTIVE && stmt->body;)
        stmt = sole_statement(stmt->body);
    return stmt;
}

/* Reads the perfect nest down to its last split loop, and returns that one's body; or null. */
static struct stmt *read_loops(struct overlap_search *search, struct stmt *stmt, symbol_list *indices)
{
    const struct reference *on = &search->loop->on;
    struct dimension headers[MOST_AXES] = {0};
    int missing = 0;
    LIST_EACH(subscript, on->subscripts) {
        if (subscript->kind != SUBSCRIPT_LOOP && (subscript->first || subscript->limit || subscript->step))
            return NULL;
        if (subscript->kind == SUBSCRIPT_LOOP &&
            (loops_over(stmt, subscript->index).count != 1 || !keeps_value_in(&search->nest, subscript->first) ||
             on->target->formats.items[subscript - on->subscripts.items].kind == FORMAT_CYCLIC))
            return NULL;
        missing += subscript->kind == SUBSCRIPT_LOOP;
    }
    for (; missing; stmt = stmt->body) {
        struct dimension header;
        long step;
        stmt = without_directives(stmt);
        if (stmt->kind != STMT_FOR || read_for(stmt, &header) || !constant_integer(header.step, &step) ||
            (step != 1 && step != -1) || !keeps_value_in(&search->nest, header.first) ||
            !keeps_value_in(&search->nest, header.bound) || may_change(usage_of(stmt->body), header.index))
            return NULL;
        LIST_PUSH(*indices, header.index);
        for (int i = 0; i < on->subscripts.count; i++)
            if (on->subscripts.items[i].kind == SUBSCRIPT_LOOP &&
                token_is(on->subscripts.items[i].index, header.index->name)) {
                headers[i] = header;
                missing--;
            }
    }
    for (int i = 0; i < on->subscripts.count; i++)
        if (headers[i].index)
            LIST_PUSH(search->split, headers[i]);
    return search->split.count && !jumps_from(stmt, STMT_BREAK) ? stmt : NULL;
}

/* ---- Variables ---- */

static bool is_reduction(const struct overlap_search *search, struct stmt *body, struct symbol *variable)
{
    if (symbols_include(search->reduced, variable))
        return true;
    struct stmt *trial = new_construct(CONSTRUCT_LOOP, body, body->first);
    trial->construct->nest = search->split;
    trial->construct->needs_proof = true;
    struct private_item found;
    return type_is_integer(variable->type) && !holds_statement(body, STMT_DIRECTIVE) &&
           find_reduction(trial, variable, false, &found);
}

/* Whether the function names an index only in loops that start it afresh, and in their directives. Liveness alone
 * would take each `on t[i]` for a read. */
static bool is_only_an_index(struct expander *x, const struct symbol *index)
{
    stmt_list loops = loops_over(x->function->body, index->token);
    int next = 0;
    for (const struct token *token = x->function->open_brace; token < x->function->last; token++) {
        const struct place *place = place_at(x, token);
        struct dimension header;
        if (next < loops.count && token == loops.items[next]->first) {
            if (read_for(loops.items[next], &header) || expr_mentions(header.first, index))
                return false;
            token = loops.items[next++]->last;
        } else if ((place->xmp && place->xmp->spec->spell == spell_loop) ||
                   (place->foreign && (place->foreign->leaves & (ACC_LOOP | OMP_LOOPS)))) {
            token = place->xmp ? place->xmp->last : place->foreign->last;
        } else if (token != index->token && token_is(token, index->name)) {
            return false;
        }
    }
    return true;
}

/* Whether no variable tells in which order the iterations ran. */
static bool hides_order(struct overlap_search *search, struct stmt *body, symbol_list indices)
{
    const struct function *function = search->x->function;
    LIST_EACH(used, scope_facts(&search->nest)->uses) {
        struct symbol *variable = used->symbol;
        if (used->is_declared || !used->is_written || find_array(search->x, variable, NULL))
            continue;
        if (!type_is_arithmetic(variable->type) || variable->has_static_storage ||
            usage_find(usage_of(function->body), variable).escapes)
            return false;
        bool is_private =
            (symbols_include(indices, variable) || !reads_before_writing(body, variable)) &&
            (!is_read_later_in(function, search->nest.stmt->first, variable) || is_only_an_index(search->x, variable));
        if (!is_private && !is_reduction(search, body, variable))
            return false;
    }
    LIST_EACH(item, search->loop->reductions)
        if (item->locations.count)
            return false;
    return true;
}

/* ---- Memory ---- */

static struct touched_array *find_touched(const struct overlap_search *search, const struct mapped_array *array)
{
    LIST_EACH(touched, search->arrays)
        if (touched->array == array)
            return touched;
    return NULL;
}

static void note_element(struct overlap_search *search, const struct chain *chain, bool is_written)
{
    if (!find_touched(search, chain->array))
        LIST_PUSH(search->arrays, (struct touched_array){.array = chain->array});
    struct touched_array *touched = find_touched(search, chain->array);
    touched->is_written |= is_written;
    search->has_structs |= !type_is_arithmetic(chain->array->element);
    for (int axis = 0; axis < chain->subscripts.count; axis++) {
        poly subscript = affine_form(NULL, chain->subscripts.items[axis]->operands.items[1], &(no_wrap_list){0});
        for (int loop = 0; loop < search->split.count; loop++) {
            struct reach *reach = &touched->reaches[axis][loop];
            long distance = 0;
            reach->is_irregular |= !poly_gap(subscript, poly_atom(use(search->split.items[loop].index)), &distance);
            reach->least = reach->is_seen && reach->least < distance ? reach->least : distance;
            reach->most = reach->is_seen && reach->most > distance ? reach->most : distance;
            reach->is_seen = true;
        }
    }
}

/* A pointer that is not aligned may lead into an aligned array, unless it points to a struct and they hold numbers. */
static bool note_access(struct expr *expr, void *context)
{
    struct overlap_search *search = context;
    struct expander *x = search->x;
    const struct visitor visitor = {.expr = note_access, .context = search};
    struct expr *place = is_store(expr) ? expr->operands.items[0] : expr;
    struct expr *element = enclosing_element(x, place);
    const struct symbol *root = root_variable(place);
    struct chain chain = chain_of(x, element ? element : place);
    search->is_ruled_out |=
        expr->kind > EXPR_CALL || expr->kind == EXPR_ADDRESS ||
        (expr->type->qualifiers & (QUALIFIER_VOLATILE | QUALIFIER_ATOMIC)) ||
        (chain.array && (!element || rank_of(element))) || (element && place->type->kind == TYPE_ARRAY) ||
        (is_store(expr) && !element && !(root && type_is_arithmetic(innermost_element(root->type))));
    if (search->is_ruled_out)
        return false;
    if (element && chain.array) {
        note_element(search, &chain, is_store(expr));
        for (; place != chain.base; place = without_conversions(place->operands.items[0]))
            visit_expr(place->kind == EXPR_INDEX ? place->operands.items[1] : NULL, &visitor);
        visit_expr(is_store(expr) && expr->operands.count > 1 ? expr->operands.items[1] : NULL, &visitor);
        return false;
    }
    bool follows_pointer =
        expr->kind == EXPR_DEREFERENCE || (expr->kind == EXPR_INDEX && !is_decay(expr->operands.items[0]));
    search->reads_members |= follows_pointer;
    search->is_ruled_out |= follows_pointer && expr->type->kind != TYPE_RECORD;
    return true;
}

static bool find_jump(struct stmt *stmt, void *found)
{
    *(bool *)found |= stmt->kind == STMT_GOTO || stmt->kind == STMT_RETURN || stmt->kind == STMT_LABEL ||
                      stmt->kind == STMT_VERBATIM ||
                      (stmt->kind == STMT_DECLARATION && stmt->symbol->has_static_storage);
    return true;
}

/* Whether iterations with different indices of a split loop touch different elements. */
static bool is_written_apart(const struct overlap_search *search, const struct touched_array *touched)
{
    for (int loop = 0; loop < search->split.count; loop++) {
        bool is_apart = false;
        for (int axis = 0; axis < touched->array->axes.count; axis++) {
            const struct reach *reach = &touched->reaches[axis][loop];
            is_apart |= !reach->is_irregular && reach->least == reach->most;
        }
        if (!is_apart)
            return false;
    }
    return true;
}

/* Adds a ferry_reach for each axis whose shadow the `reflect` may fill. False if one is read in another way. */
static bool add_reaches(const struct overlap_search *search, const struct touched_array *touched,
                        const struct xmp_directive *reflect, struct text *out)
{
    const struct mapped_array *array = touched->array;
    for (int axis = 0; axis < array->axes.count; axis++) {
        const struct axis *along = &array->axes.items[axis];
        bool wraps = reflect->widths.count && reflect->widths.items[axis].wraps;
        if (!along->has_shadow || (axis_format(array, along) == FORMAT_WHOLE && !wraps))
            continue;
        int loop = 0;
        while (loop < search->split.count && touched->reaches[axis][loop].is_irregular)
            loop++;
        if (loop == search->split.count || !along->shadow.below)
            return false;
        const struct reach *reach = &touched->reaches[axis][loop];
        add_entry(out, "{%d, %d, %d, %ld, %ld}", (int)(touched - search->arrays.items), axis, loop, reach->least,
                  reach->most);
    }
    return !touched->is_written;
}

const char *describe_overlap(struct expander *x, xmp_list reflects, struct stmt *next, struct xmp_directive **loop)
{
    struct overlap_search search = {x, .nest = {.stmt = next, .first = reflects.items[reflects.count - 1]->last + 1}};
    struct stmt *outermost = x->options->checks_mappings ? NULL : read_directives(&search);
    if (!outermost || search.loop->widths.count || !search.loop->on.target->is_template ||
        search.is_on_device != ((reflects.items[0]->clauses & XMP_ACC) != 0) || !has_only_pure_calls(next))
        return NULL;
    symbol_list indices = {0};
    struct stmt *body = read_loops(&search, outermost, &indices);
    visit_stmt(body, &(struct visitor){.stmt = find_jump, .context = &search.is_ruled_out});
    visit_stmt(body, &(struct visitor){.expr = note_access, .context = &search});
    if (!body || search.is_ruled_out || (search.reads_members && search.has_structs) ||
        !hides_order(&search, body, indices))
        return NULL;

    struct text arrays = {0}, reaches = {0};
    LIST_EACH(touched, search.arrays) {
        if (touched->is_written && !is_written_apart(&search, touched))
            return NULL;
        add_entry(&arrays, "%s", touched->array->descriptor);
    }
    LIST_EACH(reflect, reflects)
        LIST_EACH(item, (*reflect)->items) {
            const struct touched_array *touched = find_touched(&search, array_named(x, *item));
            if (!touched || !add_reaches(&search, touched, *reflect, &reaches))
                return NULL;
        }
    *loop = place_at(x, search.loop->first)->xmp;
    return !reaches.length ? NULL
                           : arena_format("&(const ferry_stencil){(ferry_array *const[]){%s, 0}, "
                                          "(const ferry_reach[]){%s, {-1, 0, 0, 0, 0}}}",
                                          arrays.data, reaches.data);
}
