/* lower_order.c: the directives that fix the order of a loop's iterations: `reverse`, `interchange`, and `scan`. */
#include "c/diagnostic.h"
#include "directives/reader.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"

static bool read_header(const struct directive *directive, struct stmt *loop, struct dimension *out)
{
    const char *fault = loop_read_marked_header(loop, out);
    if (fault)
        error_at(loop->first, "'%s' cannot take this loop, because %s", directive->name, fault);
    return !fault;
}

static struct stmt *reversed(const struct directive *directive, struct stmt *loop)
{
    const struct token *at = loop->first;
    struct dimension header;
    if (!read_header(directive, loop, &header))
        return loop;
    struct symbol *turn = new_variable("turn", LONG_TYPE, at), *index = twin_of(header.index);
    struct expr *number = fold(OP_SUBTRACT, fold(OP_SUBTRACT, dimension_count(&header), build_long(1, at)), use(turn));
    struct stmt *body = new_stmt(STMT_BLOCK, at);
    append(body, new_declaration(index, dimension_value(&header, number)));
    rename_variable(loop->body, header.index, index);
    append(body, loop->body);
    return new_counted_loop(turn, build_long(0, at), dimension_count(&header), NULL, body);
}

static struct stmt *interchanged(const struct directive *directive, struct stmt *loop)
{
    const struct clause *permutation = find_clause(directive, CLAUSE_PERMUTATION);
    int depth = permutation ? permutation->arguments.count : 2;
    if (depth < 1)
        return loop;
    stmt_list loops = {0};
    symbol_list indices = {0};
    for (struct stmt *next = loop; loops.count < depth; next = sole_statement(next->body)) {
        struct dimension header;
        if (!read_header(directive, next, &header))
            return loop;
        LIST_EACH(outer, indices)
            if (dimension_mentions(&header, *outer))
                error_at(next->first, "'interchange' needs bounds that do not depend on '%s'", (*outer)->name);
        LIST_PUSH(indices, header.index);
        LIST_PUSH(loops, next);
    }
    struct stmt *nest = loops.items[depth - 1]->body;
    for (int i = depth - 1; i >= 0; i--) {
        const struct expr *given = permutation ? permutation->arguments.items[i].expr : NULL;
        long position = 2 - i;
        if (permutation && (!given || !constant_integer(given, &position) || position < 1 || position > depth ||
                            !loops.items[position - 1])) {
            error_at(permutation->first, "'permutation' needs each of the numbers from 1 to %d once", depth);
            return new_stmt(STMT_EMPTY, loop->first);
        }
        loops.items[position - 1]->body = nest;
        nest = loops.items[position - 1];
        loops.items[position - 1] = NULL;
    }
    return nest;
}

struct stmt *reorder_loops(const struct directive *directive, struct stmt *loop)
{
    return directive->leaves & OMP_REVERSE       ? reversed(directive, loop)
           : directive->leaves & OMP_INTERCHANGE ? interchanged(directive, loop)
                                                 : loop;
}

bool runs_in_order(const struct directive *directive)
{
    LIST_EACH(clause, directive->clauses)
        if (has_modifier(clause, "inscan") || clause->spec->id == CLAUSE_INDUCTION)
            return true;
    return false;
}

/* The input phase makes one term, which is then combined into the running value. */
void split_at_scan(const struct reader *reader, const struct directive *directive, struct stmt *body)
{
    for (int i = 0; body->kind == STMT_BLOCK && i < body->children.count; i++) {
        const struct stmt *scan = body->children.items[i];
        if (scan->kind != STMT_DIRECTIVE || !(scan->directive->leaves & OMP_SCAN))
            continue;
        struct stmt *phases[] = {new_stmt(STMT_BLOCK, body->first), new_stmt(STMT_BLOCK, scan->first)};
        for (int j = 0; j < body->children.count; j++)
            if (j != i)
                append(phases[j > i], body->children.items[j]);
        int input = find_clause(scan->directive, CLAUSE_EXCLUSIVE) != NULL;
        private_list reductions = {0};
        LIST_EACH(item, lower_privates(reader, directive))
            if (item->flags & PRIVATE_REDUCTION)
                LIST_PUSH(reductions, *item);
        phases[input] = with_reduction_copies(reductions, phases[input]);
        body->children = (stmt_list){0};
        append(body, phases[0]);
        append(body, phases[1]);
        return;
    }
}
