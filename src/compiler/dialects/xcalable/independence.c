/* independence.c: a host compiler knows that two declared arrays do not overlap, but cannot know it of local storage
 * from the runtime. Where that knowledge is all that an innermost loop needs to be vectorised, it gets a pragma. */
#include "dialects/xcalable/spell.h"
#include "ir/library.h"
#include "ir/tree.h"

#include <string.h>

struct proof {
    struct expander *x;
    struct scope *scope;
    const struct symbol *index;
    expr_list elements, stores; /* of aligned arrays */
    bool has_failed;
    bool may_differ_twice; /* running an iteration again would change something, or cost a call */
};

static bool is_distinct(const struct symbol *variable)
{
    return !variable->is_parameter || (variable->type->qualifiers & QUALIFIER_RESTRICT);
}

/* clang's pragma also waives dependences that it can see, and the order of a sum. gcc's does neither. */
static bool may_assign(const struct proof *proof, const struct symbol *variable)
{
    return !variable->has_static_storage && variable != proof->index &&
           (!proof->x->options->host_is_clang || usage_find(scope_facts(proof->scope)->uses, variable).is_declared);
}

static void note_store(struct proof *proof, struct expr *store)
{
    struct expr *target = store->operands.items[0];
    bool is_allowed_scalar = target->kind == EXPR_NAME && may_assign(proof, target->symbol);
    struct expr *element = enclosing_element(proof->x, target);
    if (element)
        LIST_PUSH(proof->stores, element);
    proof->has_failed |= !element && !is_allowed_scalar;
    proof->may_differ_twice |=
        element ? store->kind != EXPR_ASSIGN : !usage_find(scope_facts(proof->scope)->uses, target->symbol).is_declared;
}

static bool check_expr(struct expr *expr, void *context)
{
    struct proof *proof = context;
    struct library_function known;
    struct chain chain = chain_of(proof->x, expr);
    proof->may_differ_twice |= expr->kind == EXPR_CALL || (expr->type->qualifiers & QUALIFIER_VOLATILE);
    if (chain.array) {
        proof->has_failed |=
            chain.subscripts.count != chain.array->axes.count || !is_distinct(chain.array->symbol) || rank_of(expr);
        LIST_PUSH(proof->elements, expr);
        LIST_EACH(subscript, chain.subscripts)
            visit_expr((*subscript)->operands.items[1], &(struct visitor){.expr = check_expr, .context = proof});
        return false;
    }
    if (is_store(expr))
        note_store(proof, expr);
    else if (expr->kind == EXPR_CALL)
        proof->has_failed |=
            !called_function(expr) || !library_lookup(called_function(expr), &known) || known.kind != LIBRARY_PURE;
    else if (expr->kind == EXPR_INDEX)
        proof->has_failed |= !is_decay(expr->operands.items[0]);
    else
        proof->has_failed |=
            expr->kind == EXPR_DEREFERENCE || expr->kind == EXPR_VERBATIM || expr->kind == EXPR_SECTION;
    return true;
}

/* The index, plus or minus what does not change. */
static bool follows_index(const struct proof *proof, struct expr *subscript)
{
    subscript = without_conversions(subscript);
    if (subscript->kind != EXPR_BINARY || (subscript->op != OP_ADD && subscript->op != OP_SUBTRACT))
        return named_variable(subscript) == proof->index;
    return follows_index(proof, subscript->operands.items[0]) &&
           keeps_value_in(proof->scope, subscript->operands.items[1]);
}

/* Each iteration stores to an element of its own, and touches no other of that array. */
static bool is_private_to_iteration(const struct proof *proof, struct expr *store)
{
    struct chain chain = chain_of(proof->x, store);
    bool moves = false;
    LIST_EACH(subscript, chain.subscripts)
        moves |= follows_index(proof, (*subscript)->operands.items[1]);
    LIST_EACH(element, proof->elements)
        if (chain_of(proof->x, *element).array == chain.array && !expr_equal(*element, store))
            return false;
    return moves;
}

/* Whether a directive of OpenACC or OpenMP needs to stand next to this loop, or takes it in. */
static bool is_taken(const struct scope *scope)
{
    const struct scope *outer = scope->outer;
    while (outer && outer->xmp)
        outer = outer->outer;
    if (scope->is_on_device || scope_has_leaves(outer, ACC_LOOP | OMP_LOOPS | OMP_TRANSFORM) ||
        scope->first != scope->stmt->first)
        return true;
    for (; outer; outer = outer->outer)
        if (outer->foreign &&
            (foreign_has_word(outer->foreign, "collapse") || (outer->foreign->leaves & OMP_TRANSFORM)))
            return true;
    return false;
}

static bool prove(struct proof *proof)
{
    struct expander *x = proof->x;
    struct stmt *loop = proof->scope->stmt;
    struct dimension header;
    if (!x->arrays.count || loop->kind != STMT_FOR || is_taken(proof->scope) || holds_loop(loop->body) ||
        holds_statement(loop->body, STMT_DIRECTIVE) || read_for(loop, &header))
        return false;
    /* gcc warns of the pragma on a loop whose condition branches. */
    if (strpbrk(spell(x, loop->expr), "?&|"))
        return false;
    proof->index = header.index;
    visit_stmt(loop->body, &(struct visitor){.expr = check_expr, .context = proof});
    LIST_EACH(store, proof->stores)
        if (proof->has_failed || !is_private_to_iteration(proof, *store))
            return false;
    return proof->stores.count > 0;
}

bool is_independent_loop(struct expander *x, struct scope *scope)
{
    return prove(&(struct proof){.x = x, .scope = scope});
}

const struct type *idempotent_element(struct expander *x, struct scope *scope)
{
    struct proof proof = {.x = x, .scope = scope};
    struct stmt *body = scope->stmt->body;
    if (!prove(&proof) || proof.may_differ_twice || holds_statement(body, STMT_BREAK) ||
        holds_statement(body, STMT_GOTO) || holds_statement(body, STMT_RETURN))
        return NULL;
    /* No element that is stored is also read. */
    int uses = 0;
    LIST_EACH(element, proof.elements) {
        bool is_stored = false;
        LIST_EACH(store, proof.stores)
            is_stored |= expr_equal(*element, *store);
        uses += is_stored;
    }
    return uses == proof.stores.count ? proof.stores.items[0]->type : NULL;
}
