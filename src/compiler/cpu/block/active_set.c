/* active_set.c: the code that keeps track of which threads take part. Where threads part ways around a barrier, each
 * keeps in ferry_active_set.skip the number of the place at which it takes part again. The runtime then lists the
 * active ones as runs of neighbours along x, so that a piece needs no mask. */
#include "c/parse.h"
#include "c/typing.h"
#include "cpu/block/cutter.h"
#include "normalise/simplify.h"

#include <string.h>

static struct expr *member_of(struct expr *record, const char *name)
{
    return build_member(record, record_find(record->type->record, name_intern(name)->text));
}

struct expr *active_member(const struct cutter *c, const char *name)
{
    return member_of(use(c->active), name);
}

struct stmt *call_runtime(const struct cutter *c, const char *function, expr_list others)
{
    expr_list arguments = EXPRS(build_address(use(c->active)));
    LIST_EACH(other, others)
        LIST_PUSH(arguments, clone_expr(*other));
    return new_expression(build_external_call(function, type_basic(TYPE_VOID), arguments));
}

struct expr *takes_part(const struct cutter *c)
{
    return build_unary(OP_NOT, own_element(c, active_member(c, "skip")));
}

struct stmt *set_skip(const struct cutter *c, struct expr *place)
{
    return new_expression(build_assign(own_element(c, active_member(c, "skip")), place));
}

struct expr *run_member(const struct cutter *c, const char *name)
{
    return member_of(build_index(active_member(c, "runs"), use(c->run)), name);
}

/* The vectoriser makes the best code for a loop whose bounds it can see. */
static void propagate_bounds(struct stmt *run_body)
{
    LIST_EACH(child, run_body->children) {
        struct expr *value =
            (*child)->kind == STMT_DECLARATION && (*child)->initializer ? (*child)->initializer->value : NULL;
        long bound = 0;
        if (value)
            simplify(value, NULL);
        if (value && constant_integer(value, &bound))
            replace_in_stmt(run_body, use((*child)->symbol), number(bound, value->first));
    }
}

static bool drop_use_of_runs(struct stmt *stmt, void *context)
{
    const struct cutter *c = context;
    if ((stmt->kind == STMT_DECLARATION && (stmt->symbol == c->first || stmt->symbol == c->end)) ||
        (stmt->kind == STMT_IF && expr_equal(stmt->expr, active_member(c, "is_parted"))))
        *stmt = *new_stmt(STMT_EMPTY, stmt->first);
    return true;
}

/* Where all threads stay active, the runs are the block's whole rows. */
static void use_whole_rows(const struct cutter *c)
{
    const struct token *at = c->out->first;
    struct expr *width = c->code->extents[0], *height = c->code->extents[1];
    long columns = 0, rows = 0, layers = 0;
    if (c->code->group && constant_integer(width, &columns) && columns % c->code->group_size == 0)
        for (int is_end = 0; is_end < 2; is_end++)
            replace_in_stmt(c->out, edge_within_run(c, is_end), edge_of_group(c, is_end));
    visit_stmt(c->out, &(struct visitor){.stmt = drop_use_of_runs, .context = (void *)c});
    replace_in_stmt(c->out, use(c->first), number(0, at));
    replace_in_stmt(c->out, use(c->end), width);
    LIST_EACH(loop, c->run_loops)
        propagate_bounds((*loop)->body);
    replace_in_stmt(c->out, takes_part(c), number(1, at));
    if (!constant_integer(height, &rows) || !constant_integer(c->code->extents[2], &layers))
        return;
    replace_in_stmt(c->out, run_member(c, "y"), build_binary(OP_REMAINDER, use(c->run), clone_expr(height)));
    replace_in_stmt(c->out, run_member(c, "z"), build_binary(OP_DIVIDE, use(c->run), height));
    replace_in_stmt(c->out, run_member(c, "rank"), build_binary(OP_MULTIPLY, use(c->run), width));
    replace_in_stmt(c->out, active_member(c, "run_count"), number(rows * layers, at));
}

void finish_active_set(const struct cutter *c, struct stmt *block)
{
    if (!c->threads_part)
        use_whole_rows(c);
    if (!stmt_mentions(c->out, c->active))
        return;
    struct stmt *start =
        call_runtime(c, "ferry_active_start", EXPRS(c->code->extents[0], c->code->extents[1], c->code->extents[2]));
    append(c->gang, new_declaration(c->active, NULL));
    append(c->gang, clone_stmt(start));
    append(block, c->threads_part ? new_if(active_member(c, "is_changed"), start, NULL) : NULL);
}

/* The header's own, which only CUDA's units include. */
const struct type *active_set_type(void)
{
    extern const char embedded_active_set_h[];
    const char *first = strstr(embedded_active_set_h, "enum {"), *end = strstr(first, "#endif");
    const struct source *source = lex("<ferry>", arena_string(first, (size_t)(end - first)), (size_t)(end - first));
    return unit_lookup(parse_unit(source, NEW(struct parser_hooks, 0)), "ferry_active_set")->type;
}
