/* waits.c: a thread that may wait for another gives way between the turns of its loop.
 *
 *     while (atomicCAS(lock, 0, 1)) ;
 * becomes
 *     bool is_repeat = 0;
 *     while (atomicCAS(lock, 0, 1)) { if (is_repeat) yield; is_repeat = 1; }
 *
 * Other loops are left alone, since a yield makes the whole kernel slower: see resumable.c. */
#include "analysis/waits.h"
#include "dialects/cuda/kernel.h"

#include <string.h>

struct walk {
    struct threads threads;
    symbol_list labels; /* passed so far */
};

static enum synchronisation classify(const struct symbol *callee)
{
    static const struct {
        const char *prefix;
        enum synchronisation kind;
    } functions[] = {{"__threadfence", SYNC_FENCE},    {"__syncthreads", SYNC_BLOCK_BARRIER},
                     {"atomicAdd", SYNC_ADD},          {"atomicInc", SYNC_INCREMENT},
                     {"atomicCAS", SYNC_COMPARE_SWAP}, {"atomicExch", SYNC_EXCHANGE},
                     {"atomic", SYNC_OTHER_ATOMIC}};
    for (int i = 0; i < COUNT_OF(functions); i++)
        if (!strncmp(callee->name, functions[i].prefix, strlen(functions[i].prefix)))
            return functions[i].kind;
    return SYNC_NONE;
}

static void yield_between_turns(struct stmt *loop)
{
    const struct token *at = loop->first;
    struct stmt *scope = new_stmt(STMT_BLOCK, at), *turn = new_stmt(STMT_BLOCK, at);
    struct symbol *is_repeat = append_variable(scope, "is_repeat", build_integer(0, INT_TYPE, at));
    append(turn, new_if(use(is_repeat), new_barrier(BARRIER_YIELD, at), NULL));
    append(turn, new_expression(build_assign(use(is_repeat), build_integer(1, INT_TYPE, at))));
    append(turn, loop->body);
    loop->body = turn;
    append(scope, moved(loop));
    *loop = *scope;
}

static bool mark_wait(struct stmt *stmt, void *context)
{
    struct walk *walk = context;
    if (stmt->kind == STMT_LABEL)
        LIST_PUSH(walk->labels, stmt->symbol);
    if (stmt->kind == STMT_GOTO && symbols_include(walk->labels, stmt->symbol) &&
        may_wait(&walk->threads, walk->threads.body)) {
        struct stmt *jump = moved(stmt);
        *stmt = *new_stmt(STMT_BLOCK, jump->first);
        append(stmt, new_barrier(BARRIER_YIELD, jump->first));
        append(stmt, jump);
        return false;
    }
    if (!is_plain_loop(stmt) || !may_wait(&walk->threads, stmt))
        return true;
    visit_stmt(stmt->body, &(struct visitor){.stmt = mark_wait, .context = walk});
    yield_between_turns(stmt);
    return false;
}

void mark_waits(struct module *module)
{
    LIST_EACH(code, emulated_codes(module)) {
        struct walk walk = {.threads = {(*code)->body, classify, .have_own_locals = true}};
        visit_stmt((*code)->body, &(struct visitor){.stmt = mark_wait, .context = &walk});
    }
}
