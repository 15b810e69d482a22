/* groups.c: the code for each group, and the vectors that hold the lanes' variables. */
#include "ir/private.h"
#include "ir/tree.h"
#include "schedule/lanes/lanes.h"

struct stmt *lane_loop(struct symbol *lane, int width, struct stmt *body)
{
    return new_counted_loop(lane, build_integer(0, INT_TYPE, lane->token), build_integer(width, INT_TYPE, lane->token),
                            NULL, body);
}

struct stmt *as_simd(struct stmt *loop, private_list reductions)
{
    struct stmt *hint = new_hint("omp simd", loop, loop->first);
    LIST_EACH(item, reductions) {
        hint->construct->text =
            arena_format("%s reduction(%s: $N)", hint->construct->text, reduction_spelling(item->op));
        LIST_PUSH(hint->construct->operands, clone_expr(item->item));
    }
    return hint;
}

struct stmt *kept_scalar(struct stmt *loop)
{
    return new_hint("omp simd safelen(1) simdlen(1)", loop, loop->first);
}

static bool find_memory_store(struct expr *expr, void *found)
{
    *(bool *)found |= is_store(expr) && expr->operands.items[0]->kind != EXPR_NAME;
    return true;
}

bool stores_to_memory(struct stmt *stmt)
{
    bool found = false;
    visit_stmt(stmt, &(struct visitor){.expr = find_memory_store, .context = &found});
    return found;
}

void insert_before_last(struct stmt *block, struct stmt *stmt)
{
    struct stmt *last = block->children.items[block->children.count - 1];
    block->children.items[block->children.count - 1] = stmt;
    append(block, last);
}

struct vector_code code_in(const struct stripper *s, struct stmt *block)
{
    return (struct vector_code){s->options, s->lanes, s->register_bytes, block};
}

const struct varying *vectors_of(struct stripper *s, struct symbol *variable)
{
    LIST_EACH(each, s->varying)
        if ((*each)->variable == variable)
            return *each;
    struct vector_code code = code_in(s, NULL);
    struct varying *added = NEW(struct varying, .variable = variable);
    if (!lane_type(&code, variable->type))
        s->traits.obstacle = arena_format("vectors cannot hold '%s'", variable->name);
    const struct type *type = vector_type(&code, lane_type(&code, variable->type) ? variable->type : INT_TYPE);
    s->traits.needs_fewer_lanes |= type_size(type) > s->register_bytes;
    for (int part = 0; part < s->width / s->lanes; part++)
        added->parts[part] = new_variable(variable->name, type, variable->token);
    LIST_PUSH(s->varying, added);
    return added;
}

/* Copies a variable's vectors to an array before scalar code, and if that changes it, back afterwards. */
static struct symbol *spill(struct stripper *s, struct symbol *variable, struct stmt *before, struct stmt *after)
{
    const struct varying *varying = vectors_of(s, variable);
    struct vector_code first = code_in(s, before), then = code_in(s, after);
    struct symbol *array =
        new_variable(variable->name, type_array(varying->parts[0]->type->base, s->width), variable->token);
    append(before, new_declaration(array, NULL));
    for (int part = 0; part < s->width / s->lanes; part++) {
        struct expr *address = build_address(build_index(use(array), build_long((long)part * s->lanes, array->token)));
        vector_store(&first, clone_expr(address), use(varying->parts[part]), NULL);
        if (after)
            append(after, new_expression(build_assign(use(varying->parts[part]), vector_load(&then, address, NULL))));
    }
    return array;
}

static struct stmt *run_lanes_in_turn(struct stripper *s, const struct group *group)
{
    const struct token *at = group->code->first;
    struct symbol *lane = new_variable("lane", INT_TYPE, at);
    struct stmt *block = new_stmt(STMT_BLOCK, at), *after = new_stmt(STMT_BLOCK, at);
    struct stmt *body = new_stmt(STMT_BLOCK, at), *stores = new_stmt(STMT_BLOCK, at);
    struct vector_code code = code_in(s, block);
    append(body, new_declaration(s->row->index, build_binary(OP_ADD, use(s->next), use(lane))));
    LIST_EACH(used, usage_of(group->code)) {
        struct symbol *variable = used->symbol;
        bool is_own = used->is_declared && !usage_find(s->shared_by_groups, variable).symbol;
        if (is_own || variable == s->row->index || is_lane_uniform(s, use(variable)))
            continue;
        bool changes = used->is_written || used->is_declared;
        struct expr *slot = build_index(use(spill(s, variable, block, changes ? after : NULL)), use(lane));
        if (!used->is_declared)
            append(body, s->traits.obstacle ? NULL : new_declaration(variable, clone_expr(slot)));
        if (changes && !s->traits.obstacle)
            append(stores, new_expression(build_assign(slot, as_lane(&code, use(variable)))));
    }
    LIST_EACH(stmt, group->code->children)
        append(body, *stmt);
    append(body, stores);
    if (group->mask)
        body = new_if(build_index(use(spill(s, group->mask, block, NULL)), use(lane)), body, NULL);
    append(block, kept_scalar(lane_loop(lane, s->width, body)));
    append(block, after);
    return block;
}

/* Scalar code leaves the idle lanes as they were, but those of a new mask must be clear. */
static struct stmt *run_at_edge(struct stripper *s, const struct group *group)
{
    struct stmt *block = new_stmt(STMT_BLOCK, group->code->first);
    s->traits.has_edges = true;
    LIST_EACH(stmt, group->code->children)
        if (group->mask && (*stmt)->kind == STMT_DECLARATION && (*stmt)->symbol->type->kind == TYPE_BOOL)
            append(block, widen_code(s, new_declaration((*stmt)->symbol, build_long(0, block->first)), NULL));
    append(block, run_lanes_in_turn(s, group));
    return block;
}

static struct stmt *finish_group(struct stripper *s, const struct group *group)
{
    if (group->is_rare)
        return run_at_edge(s, group);
    const struct token *at = group->code->first;
    struct stmt *code = clone_stmt(group->code), *block = new_stmt(STMT_BLOCK, at), *usual = new_stmt(STMT_BLOCK, at);
    hoist_uniform_loads(s, code, block);
    struct interior interior = {new_stmt(STMT_BLOCK, at), NULL};
    assume_interior(s, &interior, code);
    LIST_EACH(stmt, interior.setup->children)
        append(block, *stmt);
    if (!interior.condition)
        reuse_scattered_loads(s, group, code, usual, usage_of(block));
    hoist_uniform_loads(s, code, usual);
    judge_group(s, group, code);
    append(usual, widen_code(s, code, group->mask));
    s->traits.has_interior |= interior.condition != NULL;
    append(block, interior.condition ? new_if(interior.condition, usual, run_at_edge(s, group)) : usual);
    return block;
}

void finish_groups(struct stripper *s)
{
    LIST_EACH(group, s->groups) {
        LIST_EACH(used, usage_of(group->code))
            if (!used->is_declared)
                LIST_PUSH(s->shared_by_groups, *used);
        if (group->mask)
            LIST_PUSH(s->shared_by_groups, (struct use){.symbol = group->mask});
    }
    LIST_EACH(group, s->groups)
        *group->place = *finish_group(s, group);
}
