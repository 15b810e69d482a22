#include "cluster/geometry/route.h"

/* One axis of one side. Unmapped data looks like an axis that is not distributed. */
struct strand {
    const ferry_axis *axis;
    ferry_sequence indices, cells;
    int part;
};

static const ferry_axis unmapped = {.is_full = true, .cut = {.node_axis = -1, .parts = 1}};

static const ferry_nodes *nodes_of(const ferry_selection *side)
{
    return side->section->array ? side->section->array->with->nodes : NULL;
}

static struct strand strand_of(const ferry_selection *side, int axis, const ferry_coordinates *place)
{
    const ferry_array *array = side->section->array;
    struct strand strand = {array ? &array->axes[axis] : &unmapped, side->indices[axis], side->indices[axis], 0};
    strand.cells.first += strand.axis->shift;
    strand.part = ferry_axis_part(strand.axis, place);
    return strand;
}

static int owner_at(const struct strand *strand, long k)
{
    return ferry_dimension_owner(&strand->axis->cut, ferry_sequence_at(strand->cells, k));
}

static long run_at(const struct strand *strand, long k)
{
    return strand->axis->cut.parts == 1 ? strand->cells.count - k
                                        : ferry_dimension_run(&strand->axis->cut, strand->cells, k);
}

static long next_own(const struct strand *strand, long k)
{
    return strand->axis->cut.parts == 1
               ? k
               : ferry_dimension_next_owned(&strand->axis->cut, strand->part, strand->cells, k);
}

/* A run that repeats the last one at its period only lengthens it, which keeps cyclic formats compact. */
static void add_run(ferry_runs *list, ferry_run run)
{
    list->places += run.count;
    ferry_run *last = list->runs.count ? &list->runs.items[list->runs.count - 1] : NULL;
    bool repeats = last && last->count == run.count;
    for (int side = 0; repeats && side < FERRY_SIDES; side++) {
        if (last->repeats == 1)
            last->period[side] = run.first[side] - last->first[side];
        repeats = run.first[side] == last->first[side] + last->repeats * last->period[side];
    }
    if (repeats)
        last->repeats++;
    else
        FERRY_PUSH(list->runs, run);
}

static void cut_axis(ferry_route *route, int i, const ferry_coordinates *me)
{
    struct strand strands[FERRY_SIDES];
    for (int side = 0; side < FERRY_SIDES; side++)
        strands[side] = strand_of(&route->sides[side], route->sides[side].shape[i], me);
    const struct strand *own = &strands[route->own];
    struct strand *other = &strands[!route->own];
    int *list_of_part = ferry_new((size_t)other->axis->cut.parts * sizeof(int)); /* counting from 1 */

    for (long k = next_own(own, 0); k < own->cells.count;) {
        other->part = owner_at(other, k);
        ferry_run run = {.count = ferry_least(run_at(own, k), run_at(other, k)), .repeats = 1};
        for (int side = 0; side < FERRY_SIDES; side++)
            run.first[side] =
                ferry_axis_local(strands[side].axis, strands[side].part, ferry_sequence_at(strands[side].indices, k));
        if (!list_of_part[other->part]) {
            FERRY_PUSH(route->axes[i], (ferry_runs){.part = other->part});
            list_of_part[other->part] = route->axes[i].count;
        }
        add_run(&route->axes[i].items[list_of_part[other->part] - 1], run);
        k = next_own(own, k + run.count);
    }
    free(list_of_part);
}

/* Moves `place` to the owners of the axes that have one index. True if it was there already. */
static bool move_to_single_indices(const ferry_selection *side, ferry_coordinates *place)
{
    bool was_there = true;
    for (int axis = 0; axis < side->section->rank; axis++) {
        struct strand strand = strand_of(side, axis, place);
        if (strand.indices.count == 1 && strand.axis->cut.node_axis >= 0) {
            place->at[strand.axis->cut.node_axis] = owner_at(&strand, 0);
            was_there &= strand.part == owner_at(&strand, 0);
        }
    }
    return was_there;
}

/* How many replicas the array has along each of the nodes' coordinates. Returns their product. */
static long count_replicas(const ferry_array *array, long *counts)
{
    const ferry_nodes *nodes = array->with->nodes;
    for (int i = 0; i < nodes->is.rank; i++)
        counts[i] = nodes->dimensions[i].parts;
    for (int axis = 0; axis < array->is.rank; axis++)
        if (array->axes[axis].cut.node_axis >= 0)
            counts[array->axes[axis].cut.node_axis] = 1;
    long product = counts[nodes->is.rank] = nodes->copies;
    for (int i = 0; i < nodes->is.rank; i++)
        product *= counts[i];
    return product;
}

/* A receiver reads the replica that is in line with itself, or the first if it is not one of those nodes. */
static ferry_coordinates replica_for(const ferry_array *from, int receiver, ferry_coordinates place)
{
    long counts[FERRY_MAX_AXES + 1];
    if (count_replicas(from, counts) == 1)
        return place;
    ferry_coordinates own;
    ferry_nodes_place_of(from->with->nodes, receiver, &own);
    for (int i = 0; i <= from->with->nodes->is.rank; i++)
        if (counts[i] > 1)
            place.at[i] = own.at[i];
    return place;
}

static void require_partner(const ferry_site *site, const ferry_selection *side, const ferry_group *partners, int rank)
{
    if (partners && ferry_group_index(partners, rank) < 0)
        ferry_job_fail(site,
                       "part of '%s' lies outside the executing nodes, which only gmove in and gmove out can reach",
                       side->section->name);
}

static void add_source(const ferry_site *site, ferry_route *route, ferry_leg leg, const ferry_group *partners)
{
    const ferry_selection *from = &route->sides[FERRY_FROM];
    leg.rank = ferry_job_rank;
    if (from->section->array) {
        leg.place = replica_for(from->section->array, ferry_job_rank, leg.place);
        leg.rank = ferry_nodes_rank_at(nodes_of(from), &leg.place);
        require_partner(site, from, partners, leg.rank);
    }
    FERRY_PUSH(route->legs, leg);
}

/* Whether, of all the ranks that have this rank's part of the source, this is the one that serves `receiver`. */
static bool serves(const ferry_route *route, int receiver, const ferry_group *partners)
{
    const ferry_array *from = route->sides[FERRY_FROM].section->array;
    if (!from)
        return !partners || receiver == ferry_job_rank;
    const ferry_nodes *nodes = from->with->nodes;
    ferry_coordinates place = replica_for(from, receiver, nodes->me);
    int server = ferry_nodes_rank_at(nodes, &place);
    return server == ferry_job_rank || (!partners && ferry_group_index(ferry_executing(), server) < 0);
}

static void add_targets(const ferry_site *site, ferry_route *route, ferry_leg leg, const ferry_group *partners)
{
    const ferry_selection *to = &route->sides[FERRY_TO];
    const ferry_nodes *nodes = nodes_of(to);
    if (!nodes) {
        for (int i = 0; i < partners->size; i++) {
            leg.rank = ferry_group_rank(partners, i);
            if (serves(route, leg.rank, partners))
                FERRY_PUSH(route->legs, leg);
        }
        return;
    }
    long counts[FERRY_MAX_AXES + 1];
    long replica[FERRY_MAX_AXES + 1] = {0};
    bool is_replicated = count_replicas(to->section->array, counts) > 1;
    do {
        for (int i = 0; i <= nodes->is.rank; i++)
            if (counts[i] > 1)
                leg.place.at[i] = (int)replica[i];
        leg.rank = ferry_nodes_rank_at(nodes, &leg.place);
        if (!is_replicated)
            require_partner(site, to, partners, leg.rank);
        if ((!partners || ferry_group_index(partners, leg.rank) >= 0) && serves(route, leg.rank, partners))
            FERRY_PUSH(route->legs, leg);
    } while (ferry_next_index(replica, counts, nodes->is.rank + 1));
}

static ferry_leg leg_of_runs(const ferry_route *route, const long *choice, int shape_rank)
{
    const ferry_selection *other = &route->sides[!route->own];
    ferry_leg leg = {.bytes = route->element_bytes};
    move_to_single_indices(other, &leg.place);
    for (int i = 0; i < shape_rank; i++) {
        const ferry_runs *runs = &route->axes[i].items[choice[i]];
        int node_axis = strand_of(other, other->shape[i], &leg.place).axis->cut.node_axis;
        if (node_axis >= 0)
            leg.place.at[node_axis] = runs->part;
        leg.runs[i] = (int)choice[i];
        leg.bytes *= runs->places;
    }
    return leg;
}

ferry_route ferry_route_plan(const ferry_site *site, const ferry_selection sides[FERRY_SIDES], size_t element_bytes,
                             int own, const ferry_group *partners)
{
    ferry_route route = {.sides = sides, .own = own, .element_bytes = (long)element_bytes};
    const ferry_nodes *nodes = nodes_of(&sides[own]);
    ferry_coordinates me = nodes ? nodes->me : (ferry_coordinates){0};
    bool more = sides[own].elements && (!nodes || nodes->has_me) && move_to_single_indices(&sides[own], &me);
    int shape_rank = sides[own].shape_rank;
    long counts[FERRY_MAX_AXES] = {0};
    long choice[FERRY_MAX_AXES] = {0};
    for (int i = 0; more && i < shape_rank; i++) {
        cut_axis(&route, i, &me);
        counts[i] = route.axes[i].count;
        more = counts[i] > 0;
    }
    for (; more; more = ferry_next_index(choice, counts, shape_rank))
        (own == FERRY_TO ? add_source : add_targets)(site, &route, leg_of_runs(&route, choice, shape_rank), partners);
    return route;
}

void ferry_route_destroy(ferry_route *route)
{
    for (int i = 0; i < FERRY_MAX_AXES; i++) {
        FERRY_EACH(runs, route->axes[i])
            free(runs->runs.items);
        free(route->axes[i].items);
    }
    free(route->legs.items);
}

static void start_side(ferry_leg_walk *walk, int side)
{
    const ferry_selection *selection = &walk->route->sides[side];
    const ferry_section *section = selection->section;
    const ferry_coordinates *place =
        side == walk->route->own && section->array ? &nodes_of(selection)->me : &walk->leg->place;
    ferry_axis_layout layout[FERRY_MAX_AXES];
    if (section->array)
        ferry_array_layout_at(section->array, place, layout);
    long pitches[FERRY_MAX_AXES] = {0};
    for (int axis = 0; axis < section->rank; axis++) {
        pitches[axis] = section->array ? layout[axis].pitch * walk->route->element_bytes : section->axes[axis].bytes;
        struct strand strand = strand_of(selection, axis, place);
        if (strand.indices.count == 1)
            walk->base[side] += ferry_axis_local(strand.axis, strand.part, strand.indices.first) * pitches[axis];
    }
    for (int i = 0; i < selection->shape_rank; i++)
        walk->pitch[side][i] = pitches[selection->shape[i]];
}

ferry_leg_walk ferry_leg_start(const ferry_route *route, const ferry_leg *leg)
{
    ferry_leg_walk walk = {.route = route, .leg = leg};
    for (int side = 0; side < FERRY_SIDES; side++)
        start_side(&walk, side);
    for (int i = 0; i < route->sides->shape_rank; i++)
        walk.counts[i] = route->axes[i].items[leg->runs[i]].runs.count;
    return walk;
}

bool ferry_leg_next(ferry_leg_walk *walk, ferry_box *out)
{
    if (walk->is_over)
        return false;
    const ferry_route *route = walk->route;
    *out = (ferry_box){.offset = {walk->base[FERRY_TO], walk->base[FERRY_FROM]}, .bytes = route->element_bytes};
    for (int i = 0; i < route->sides->shape_rank; i++) {
        const ferry_run *run = &route->axes[i].items[walk->leg->runs[i]].runs.items[walk->index[i]];
        ferry_box_axis outer = {.count = run->repeats};
        ferry_box_axis inner = {.count = run->count};
        for (int side = 0; side < FERRY_SIDES; side++) {
            const ferry_selection *selection = &route->sides[side];
            long pitch = walk->pitch[side][i];
            out->offset[side] += run->first[side] * pitch;
            outer.stride[side] = run->period[side] * pitch;
            inner.stride[side] = selection->indices[selection->shape[i]].step * pitch;
        }
        ferry_box_add(out, outer);
        ferry_box_add(out, inner);
    }
    ferry_box_simplify(out);
    walk->is_over = !ferry_next_index(walk->index, walk->counts, route->sides->shape_rank);
    return true;
}
