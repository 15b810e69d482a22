/* gmove.c: everything is packed before anything is unpacked, so the two sides may overlap. */
#include "cluster/gmove.h"

#include "cluster/geometry/route.h"
#include "cluster/storage.h"
#include "cluster/window.h"

/* It keeps copies of all that it was given, because the caller's may be gone by wait_async. */
struct move {
    ferry_operation operation;
    const ferry_site *site;
    ferry_section sections[FERRY_SIDES];
    ferry_array arrays[FERRY_SIDES];
    ferry_stride pitches[FERRY_SIDES][FERRY_MAX_AXES];
    ferry_selection sides[FERRY_SIDES];
    ferry_route incoming;
    FERRY_LIST(ferry_location) buffers; /* one for each incoming leg, and then those that are sent */
    ferry_requests requests;
};

static ferry_data data_of(const ferry_section *section)
{
    return (ferry_data){section->name, section->array ? section->array->layout.storage : section->base,
                        section->on_device};
}

/* Packs the leg's source into `buffer`, or unpacks its target from it. */
static void copy_leg(const ferry_site *site, const ferry_route *route, const ferry_leg *leg, int side,
                     ferry_location buffer)
{
    ferry_data data = data_of(route->sides[side].section);
    struct ferry_device *device = buffer.device;
    ferry_box box;
    long at = 0;
    for (ferry_leg_walk walk = ferry_leg_start(route, leg); ferry_leg_next(&walk, &box); at += ferry_box_bytes(&box)) {
        ferry_location place = ferry_locate_box(site, data, &box, side);
        ferry_box dense = ferry_box_packed(&box, !side, at);
        ferry_enqueue_box(site, side == FERRY_TO ? place : buffer, side == FERRY_TO ? buffer : place, &dense);
        device = place.device ? place.device : device;
    }
    ferry_bridge_wait(site, device, false);
}

static void post_leg(struct move *move, const ferry_leg *leg, int side, char *buffer)
{
    for (long at = 0; at < leg->bytes; at += ferry_piece_bytes) {
        int bytes = ferry_piece_at(at, leg->bytes);
        MPI_Request *request = ferry_requests_add(&move->requests);
        if (side == FERRY_FROM)
            MPI_Isend(buffer + at, bytes, MPI_BYTE, leg->rank, FERRY_TAG_GMOVE, ferry_job_world, request);
        else
            MPI_Irecv(buffer + at, bytes, MPI_BYTE, leg->rank, FERRY_TAG_GMOVE, ferry_job_world, request);
    }
}

static void start_receives(struct move *move)
{
    bool within_device = move->sections[FERRY_TO].on_device && move->sections[FERRY_FROM].on_device;
    FERRY_EACH(leg, move->incoming.legs) {
        bool is_own = leg->rank == ferry_job_rank;
        struct ferry_device *device = !is_own ? ferry_device_for_mpi(move->site, data_of(&move->sections[FERRY_TO]))
                                      : within_device ? ferry_bridge_device(move->site)
                                                      : NULL;
        ferry_location buffer = ferry_scratch_create(move->site, device, leg->bytes);
        FERRY_PUSH(move->buffers, buffer);
        if (is_own)
            copy_leg(move->site, &move->incoming, leg, FERRY_FROM, buffer);
        else
            post_leg(move, leg, FERRY_TO, buffer.address);
    }
}

/* The replicas of a target come one after another, and share a buffer. */
static void start_sends(struct move *move, size_t element_bytes)
{
    ferry_route route = ferry_route_plan(move->site, move->sides, element_bytes, FERRY_FROM, ferry_executing());
    struct ferry_device *device = ferry_device_for_mpi(move->site, data_of(&move->sections[FERRY_FROM]));
    const ferry_leg *packed = NULL;
    FERRY_EACH(leg, route.legs) {
        if (leg->rank == ferry_job_rank)
            continue;
        if (!packed || memcmp(packed->runs, leg->runs, sizeof leg->runs) != 0) {
            FERRY_PUSH(move->buffers, ferry_scratch_create(move->site, device, leg->bytes));
            copy_leg(move->site, &route, leg, FERRY_FROM, move->buffers.items[move->buffers.count - 1]);
            packed = leg;
        }
        post_leg(move, leg, FERRY_FROM, move->buffers.items[move->buffers.count - 1].address);
    }
    ferry_route_destroy(&route);
}

static bool advance_move(ferry_operation *operation)
{
    struct move *move = (struct move *)operation;
    if (!ferry_requests_test(&move->requests))
        return false;
    for (int i = 0; i < move->buffers.count; i++) {
        if (i < move->incoming.legs.count)
            copy_leg(move->site, &move->incoming, &move->incoming.legs.items[i], FERRY_TO, move->buffers.items[i]);
        ferry_scratch_destroy(move->buffers.items[i]);
    }
    free(move->buffers.items);
    ferry_route_destroy(&move->incoming);
    for (int side = 0; side < FERRY_SIDES; side++)
        ferry_descriptor_release(&move->arrays[side].with);
    free(move);
    return true;
}

static void keep_side(struct move *move, int side, const ferry_selection *selection)
{
    ferry_section *section = &move->sections[side];
    *section = *selection->section;
    move->sides[side] = *selection;
    move->sides[side].section = section;
    if (section->array) {
        move->arrays[side] = *section->array;
        move->operation.subjects[side] = section->array->storage;
        section->array = &move->arrays[side];
        section->array->with->is.holders++;
    } else if (section->rank) {
        section->axes = memcpy(move->pitches[side], section->axes, (size_t)section->rank * sizeof *section->axes);
    }
}

void ferry_gmove_selections(const ferry_site *site, const ferry_selection sides[FERRY_SIDES], size_t element_bytes,
                            const int *async)
{
    struct move *move = ferry_new(sizeof *move);
    move->operation.advance = advance_move;
    move->site = site;
    for (int side = 0; side < FERRY_SIDES; side++)
        keep_side(move, side, &sides[side]);
    move->incoming = ferry_route_plan(site, move->sides, element_bytes, FERRY_TO, ferry_executing());
    start_receives(move);
    if (sides[FERRY_FROM].section->array)
        start_sends(move, element_bytes);
    ferry_operation_run(&move->operation, async);
}

/* As copy_leg, for the side that the leg's rank has. */
static void copy_far_leg(const ferry_site *site, const ferry_route *route, const ferry_leg *leg, int side,
                         ferry_location buffer)
{
    const ferry_section *far = route->sides[side].section;
    ferry_remote remote = {far->name, far->array->storage->window, leg->rank, far->on_device};
    ferry_data dense = {far->name, buffer.address, false};
    ferry_box box;
    long at = 0;
    for (ferry_leg_walk walk = ferry_leg_start(route, leg); ferry_leg_next(&walk, &box); at += ferry_box_bytes(&box)) {
        ferry_box wire = ferry_box_packed(&box, !side, at);
        if (side == FERRY_FROM)
            ferry_window_get(site, dense, remote, &wire);
        else
            ferry_window_put(site, remote, dense, &wire);
    }
}

/* `own` is the side that the executing nodes have. The other may lie partly with them too, so they meet before and
 * after they reach for it: on return, the work of all of them is complete (XcalableMP 1.4, gmove). */
static void move_one_sided(const ferry_site *site, const ferry_selection sides[FERRY_SIDES], size_t element_bytes,
                           int own)
{
    ferry_route route = ferry_route_plan(site, sides, element_bytes, own, NULL);
    long bytes = 0;
    FERRY_EACH(leg, route.legs)
        bytes += leg->bytes;
    ferry_location buffer = ferry_scratch_create(site, NULL, bytes);
    for (int side = FERRY_FROM; side >= FERRY_TO; side--) {
        if (side != own)
            ferry_windows_barrier(ferry_executing());
        ferry_location part = buffer;
        FERRY_EACH(leg, route.legs) {
            (side == own ? copy_leg : copy_far_leg)(site, &route, leg, side, part);
            part.address += leg->bytes;
        }
        if (side != own)
            ferry_windows_barrier(ferry_executing());
    }
    ferry_scratch_destroy(buffer);
    ferry_route_destroy(&route);
}

static void move_same_shapes(const ferry_site *site, const ferry_selection sides[FERRY_SIDES], size_t element_bytes,
                             int mode, const int *async)
{
    const ferry_section *to = sides[FERRY_TO].section;
    const ferry_section *from = sides[FERRY_FROM].section;
    if (mode == FERRY_GMOVE_OUT && to->array)
        move_one_sided(site, sides, element_bytes, FERRY_FROM);
    else if (mode == FERRY_GMOVE_IN && from->array)
        move_one_sided(site, sides, element_bytes, FERRY_TO);
    else
        ferry_gmove_selections(site, sides, element_bytes, async);
}

/* Every node gets the element, and then sees it as a private array of the target's shape, with pitches of 0. */
static void fill(const ferry_site *site, const ferry_selection sides[FERRY_SIDES], size_t element_bytes, int mode)
{
    const ferry_section *from = sides[FERRY_FROM].section;
    const ferry_stride pitches[FERRY_MAX_AXES] = {0};
    ferry_section element = {.name = from->name, .base = ferry_new(element_bytes), .axes = pitches};
    ferry_gmove(site, &element, from, element_bytes, mode == FERRY_GMOVE_IN ? mode : FERRY_GMOVE_COLLECTIVE, NULL);

    ferry_selection spread[] = {sides[FERRY_TO], sides[FERRY_TO]};
    element.rank = sides[FERRY_TO].section->rank;
    spread[FERRY_FROM].section = &element;
    move_same_shapes(site, spread, element_bytes, mode, NULL);
    free(element.base);
}

void ferry_gmove(const ferry_site *site, const ferry_section *to, const ferry_section *from, ferry_size element_bytes,
                 int mode, const int *async)
{
    if (to->array)
        ferry_storage_of(site, to->array);
    if (from->array)
        ferry_storage_of(site, from->array);
    ferry_selection sides[FERRY_SIDES];
    ferry_selections_resolve(site, to, from, sides);
    if (!sides[FERRY_TO].elements)
        return;
    ferry_span span = ferry_span_start(NULL);
    if (!to->array && !from->array) {
        ferry_box box = ferry_selections_box(sides, element_bytes);
        ferry_copy_box(site, data_of(to), data_of(from), &box);
    } else if (sides[FERRY_TO].elements > sides[FERRY_FROM].elements) {
        fill(site, sides, element_bytes, mode);
    } else {
        move_same_shapes(site, sides, element_bytes, mode, async);
    }
    FERRY_FINISH(&span, .kind = FERRY_EVENT_COLLECTIVE, .site = site, .name = to->name, .detail = "gmove");
}
