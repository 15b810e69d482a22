/* reference.c: which nodes the operand of `on` or `from` names, and tasks. */
#include "cluster/geometry/mapping.h"

#include <stdatomic.h>
#include <stdio.h>

/* Nodes or a template, seen alike. */
struct target {
    const char *name;
    int rank;
    const ferry_dimension *dimensions;
    const ferry_nodes *nodes;
    ferry_coordinates caller;
};

typedef FERRY_LIST(int) int_list;

static struct target target_of(const ferry_site *site, const void *descriptor)
{
    const ferry_nodes *nodes = descriptor;
    if (nodes->is.kind == FERRY_IS_NODES)
        return (struct target){nodes->is.name, nodes->is.rank, nodes->dimensions, nodes, nodes->me};
    const ferry_template *template = descriptor;
    ferry_template_require(site, template);
    return (struct target){template->is.name, template->is.rank, template->dimensions, template->nodes,
                           template->nodes->me};
}

static long count_through(long first, long last, long step)
{
    long span = step > 0 ? last - first : first - last;
    return span < 0 ? 0 : span / labs(step) + 1;
}

static ferry_sequence resolve_range(const ferry_site *site, const char *name, const ferry_subscript *subscript,
                                    ferry_extent bounds)
{
    long step = subscript->step;
    if (step == 0)
        ferry_job_fail(site, "a section of '%s' has a step of 0", name);
    long first = subscript->kind & FERRY_SUB_START ? bounds.lower : subscript->first;
    if (subscript->kind & FERRY_SUB_COUNT) {
        if (subscript->limit < 0)
            ferry_job_fail(site, "a section of '%s' has the negative length %ld", name, subscript->limit);
        return (ferry_sequence){first, subscript->limit, step};
    }
    long end = step > 0 ? bounds.upper : bounds.lower;
    return (ferry_sequence){
        first, count_through(first, subscript->kind & FERRY_SUB_LAST ? subscript->limit : end, step), step};
}

ferry_sequence ferry_subscript_resolve(const ferry_site *site, const char *name, const ferry_subscript *subscript,
                                       ferry_extent bounds)
{
    if (!subscript)
        return (ferry_sequence){bounds.lower, bounds.upper - bounds.lower + 1, 1};
    ferry_sequence result = subscript->kind & FERRY_SUB_RANGE ? resolve_range(site, name, subscript, bounds)
                                                              : (ferry_sequence){subscript->first, 1, 1};
    long ends[] = {result.first, ferry_sequence_at(result, result.count - 1)};
    for (int i = 0; i < 2 && result.count; i++)
        if (ends[i] < bounds.lower || ends[i] > bounds.upper)
            ferry_job_fail(site, "index %ld is outside '%s', which reaches from %ld to %ld", ends[i], name,
                           bounds.lower, bounds.upper);
    return result;
}

static bool is_own(const ferry_reference *reference, int dimension)
{
    return reference->subscripts && reference->subscripts[dimension].kind == FERRY_SUB_OWN;
}

/* Programs for Omni give the extent as the count of a strided triplet of nodes, so that stops at the last node. */
static ferry_sequence named_cells(const ferry_site *site, const struct target *target, const ferry_reference *reference,
                                  int i)
{
    ferry_extent bounds = {target->dimensions[i].lower, target->dimensions[i].upper};
    if (!reference->subscripts)
        return ferry_subscript_resolve(site, target->name, NULL, bounds);
    ferry_subscript subscript = reference->subscripts[i];
    if (reference->target == target->nodes && subscript.kind & FERRY_SUB_COUNT && subscript.step > 1)
        subscript.limit =
            ferry_least(subscript.limit, ferry_most(count_through(subscript.first, bounds.upper, subscript.step), 1));
    return ferry_subscript_resolve(site, target->name, &subscript, bounds);
}

static bool owns_any(const ferry_dimension *dimension, int part, ferry_sequence cells)
{
    return ferry_dimension_next_owned(dimension, part, cells, 0) < cells.count;
}

static int own_part(const struct target *target, int dimension)
{
    int node_axis = target->dimensions[dimension].node_axis;
    return node_axis < 0 ? 0 : target->caller.at[node_axis];
}

int ferry_is_member(const ferry_site *site, const ferry_reference *on)
{
    if (!on)
        return true;
    struct target target = target_of(site, on->target);
    bool is_member = target.nodes->has_me;
    for (int i = 0; i < target.rank; i++)
        if (!is_own(on, i))
            is_member &= owns_any(&target.dimensions[i], own_part(&target, i), named_cells(site, &target, on, i));
    return is_member;
}

/* Nodes come in the order of their subscript, and a template's owners in their own. */
static int_list named_parts(const ferry_site *site, const struct target *target, const ferry_reference *reference,
                            int i)
{
    int_list parts = {0};
    if (is_own(reference, i)) {
        FERRY_PUSH(parts, own_part(target, i));
        return parts;
    }
    const ferry_dimension *dimension = &target->dimensions[i];
    ferry_sequence cells = named_cells(site, target, reference, i);
    if (cells.count == 1 || reference->target == target->nodes) {
        for (long k = 0; k < cells.count; k++)
            FERRY_PUSH(parts, ferry_dimension_owner(dimension, ferry_sequence_at(cells, k)));
    } else {
        for (int part = 0; part < dimension->parts; part++)
            if (owns_any(dimension, part, cells))
                FERRY_PUSH(parts, part);
    }
    return parts;
}

static ferry_group *group_and_free(int_list ranks)
{
    ferry_group *group = ferry_group_of(ranks.items ? ranks.items : &ferry_job_rank, ranks.count);
    free(ranks.items);
    return group;
}

static void add_named_ranks(const ferry_site *site, const struct target *target, const ferry_reference *reference,
                            int_list *ranks)
{
    int_list parts[FERRY_MAX_AXES] = {0};
    long counts[FERRY_MAX_AXES] = {0};
    long index[FERRY_MAX_AXES] = {0};
    bool more = true;
    for (int i = 0; i < target->rank; i++) {
        parts[i] = named_parts(site, target, reference, i);
        counts[i] = parts[i].count;
        more &= counts[i] > 0;
    }
    for (; more; more = ferry_next_index(index, counts, target->rank)) {
        ferry_coordinates place = target->caller;
        for (int i = 0; i < target->rank; i++)
            if (target->dimensions[i].node_axis >= 0)
                place.at[target->dimensions[i].node_axis] = parts[i].items[index[i]];
        FERRY_PUSH(*ranks, ferry_nodes_rank_at(target->nodes, &place));
    }
    for (int i = 0; i < target->rank; i++)
        free(parts[i].items);
}

ferry_group *ferry_reference_group(const ferry_site *site, const ferry_reference *reference)
{
    if (!reference)
        return ferry_executing();
    struct target target = target_of(site, reference->target);
    if (reference->target == target.nodes && !reference->subscripts)
        return target.nodes->group;
    int_list ranks = {0};
    add_named_ranks(site, &target, reference, &ranks);
    return group_and_free(ranks);
}

ferry_group *ferry_reference_family(const ferry_site *site, const ferry_reference *reference)
{
    struct target target = target_of(site, reference->target);
    int node_rank = target.nodes->is.rank;
    long counts[FERRY_MAX_AXES + 1] = {0};
    long caller[FERRY_MAX_AXES + 1] = {0};
    counts[node_rank] = target.nodes->copies;
    for (int i = 0; i < target.rank; i++)
        if (target.dimensions[i].node_axis >= 0)
            counts[target.dimensions[i].node_axis] = is_own(reference, i) ? target.dimensions[i].parts : 1;
    int_list ranks = {0};
    do {
        for (int i = 0; i <= node_rank; i++)
            target.caller.at[i] = (int)caller[i];
        add_named_ranks(site, &target, reference, &ranks);
    } while (ferry_next_index(caller, counts, node_rank + 1));
    return group_and_free(ranks);
}

int ferry_reference_rank(const ferry_site *site, const ferry_reference *reference)
{
    const ferry_group *group = ferry_reference_group(site, reference);
    if (group->size != 1)
        ferry_job_fail(site, "this reference to '%s' must name one node, but it names %d",
                       ((const ferry_descriptor *)reference->target)->name, group->size);
    return ferry_group_rank(group, 0);
}

static bool shares_own_places(const struct target *target, const ferry_reference *reference, int rank)
{
    ferry_coordinates place;
    bool shares = ferry_nodes_place_of(target->nodes, rank, &place) && target->nodes->has_me;
    shares &= place.at[target->nodes->is.rank] == target->caller.at[target->nodes->is.rank];
    for (int i = 0; i < target->rank; i++)
        if (is_own(reference, i) && target->dimensions[i].node_axis >= 0)
            shares &= place.at[target->dimensions[i].node_axis] == own_part(target, i);
    return shares || rank == ferry_job_rank;
}

ferry_group *ferry_reference_loop_group(const ferry_site *site, const ferry_reference *reference)
{
    ferry_group *executing = ferry_executing();
    if (!reference)
        return executing;
    struct target target = target_of(site, reference->target);
    bool has_replicas = target.nodes->copies > 1;
    for (int i = 0; i < target.rank; i++)
        has_replicas |= is_own(reference, i) && target.dimensions[i].parts > 1;
    if (!has_replicas)
        return executing;
    int_list ranks = {0};
    for (int i = 0; i < executing->size; i++)
        if (shares_own_places(&target, reference, ferry_group_rank(executing, i)))
            FERRY_PUSH(ranks, ferry_group_rank(executing, i));
    return group_and_free(ranks);
}

ferry_cells ferry_owned_cells(const ferry_site *site, const void *target, int dimension)
{
    struct target seen = target_of(site, target);
    ferry_cells cells = ferry_dimension_cells(&seen.dimensions[dimension], own_part(&seen, dimension));
    if (!seen.nodes->has_me)
        cells.last = cells.first - 1;
    return cells;
}

/* The cells of a loop that lie within the dimension. */
static ferry_sequence loop_cells(const ferry_dimension *dimension, long start, long stop, long step)
{
    long near = step > 0 ? dimension->lower - 1 : dimension->upper + 1;
    long last = step > 0 ? ferry_least(stop - 1, dimension->upper) : ferry_most(stop + 1, dimension->lower);
    long first = start + count_through(start, near, step) * step;
    return (ferry_sequence){first, count_through(first, last, step), step};
}

void ferry_check_loop_owners(const ferry_site *site, const void *target, int dimension, long start, long stop,
                             long step)
{
    static atomic_bool has_warned;
    const ferry_group *executing = ferry_executing();
    if (executing->size == ferry_job_size || ferry_group_rank(executing, 0) != ferry_job_rank || has_warned || !step)
        return;
    struct target seen = target_of(site, target);
    const ferry_dimension *cut = &seen.dimensions[dimension];
    if (cut->node_axis < 0 || executing == seen.nodes->group)
        return;
    bool *executes = ferry_new((size_t)cut->parts * sizeof *executes);
    ferry_coordinates place;
    for (int i = 0; i < executing->size; i++)
        if (ferry_nodes_place_of(seen.nodes, ferry_group_rank(executing, i), &place))
            executes[place.at[cut->node_axis]] = true;
    ferry_sequence cells = loop_cells(cut, start, stop, step);
    for (int part = 0; part < cut->parts && cells.count; part++)
        if (!executes[part] && owns_any(cut, part, cells) && !atomic_exchange(&has_warned, true))
            fprintf(stderr,
                    "ferry: %s:%d: warning: some iterations of this loop on '%s' do not run, because their nodes are "
                    "outside the task that has reached it\n",
                    site->file, site->line, seen.name);
    free(executes);
}

int ferry_task_begin(const ferry_site *site, const ferry_reference *on)
{
    if (!ferry_is_member(site, on))
        return false;
    ferry_executing_push(ferry_reference_group(site, on));
    return true;
}

void ferry_task_end(const int *begun)
{
    if (*begun)
        ferry_executing_pop();
}
