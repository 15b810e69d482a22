/* lower_region.c: a compute construct's own clauses, and its body. */
#include "c/diagnostic.h"
#include "directives/reader.h"
#include "ir/extents.h"
#include "ir/private.h"
#include "ir/tree.h"

static void lower_acc_shape(const struct directive *directive, struct region *region)
{
    region->is_serial = directive->leaves & ACC_SERIAL;
    region->is_splittable = directive->leaves & ACC_KERNELS;
    region->has_teams = !region->is_serial;
    region->threads = clause_value(directive, CLAUSE_THREAD_LIMIT);
    const struct clause *gangs = find_clause(directive, CLAUSE_GANG_COUNT);
    for (int i = 0; gangs && i < gangs->arguments.count; i++)
        if (i < COUNT_OF(region->gangs) && gangs->arguments.items[i].expr)
            region->gangs[i] = clone_expr(gangs->arguments.items[i].expr);
        else
            error_at(gangs->first, "'num_gangs' takes one to three numbers");
}

void lower_region(struct reader *reader, struct stmt *stmt, struct action *action,
                  const struct visible_clause *visible_clauses)
{
    const struct directive *directive = stmt->directive;
    struct region *region = action->region = NEW(struct region, .body = clone_stmt(stmt->body));
    name_extents(region->body);
    mark_addressed_functions(region->body, NULL);
    if (directive->leaves & ACC_ANY)
        lower_acc_shape(directive, region);
    else
        region->threads = clause_value(directive, CLAUSE_THREAD_LIMIT);

    leaf_set own = directive->leaves & (ACC_COMPUTE | OMP_TARGET | OFFLOAD_RUN);
    struct device_scope scope = {reader, region, .enclosing = own == OFFLOAD_RUN ? OMP_TARGET : own};
    if (directive->leaves == own) {
        lower_device_code(scope, region->body);
        region->body = with_private_copies(clause_items(directive, CLAUSE_PRIVATE), region->body);
        LIST_EACH(item, lower_privates(reader, directive))
            if (item->flags & PRIVATE_REDUCTION)
                LIST_PUSH(region->privates, *item);
    } else {
        region->body = lower_leaves(scope, directive, directive->leaves & ~own, region->body);
    }
    if (own == OMP_TARGET)
        region->body = with_private_copies(reader->group_privates, region->body);
    lower_captures(reader, directive, action, visible_clauses);
    LIST_PUSH(reader->module->regions, action);
}
