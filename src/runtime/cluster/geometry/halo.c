#include "cluster/geometry/halo.h"

/* Along one axis: `count` indices that `receiver` stores from `index` on, and that `owner` has from `source` on. */
struct segment {
    int receiver, owner;
    long index, source, count;
    bool is_shadow;
};
typedef FERRY_LIST(struct segment) segment_list;

/* A box of the storage, and the rank at its other end. */
struct piece {
    int rank, serial;
    bool is_incoming;
    ferry_box box;
};
typedef FERRY_LIST(struct piece) piece_list;

void ferry_halo_widths(const ferry_site *site, const ferry_array *array, const ferry_width *given, ferry_width *out)
{
    for (int i = 0; i < array->is.rank; i++) {
        const ferry_axis *axis = &array->axes[i];
        out[i] = given ? given[i] : (ferry_width){.below = axis->below, .above = axis->above};
        if (axis->is_full && out[i].periodic)
            ferry_job_fail(site, "the full shadow of '%s' cannot be periodic", array->is.name);
        if (axis->is_full)
            out[i] = (ferry_width){.below = !given || given[i].below || given[i].above};
        else if (out[i].below < 0 || out[i].above < 0 || out[i].below > axis->below || out[i].above > axis->above)
            ferry_job_fail(site, "the width %ld:%ld is beyond the shadow %ld:%ld of '%s' in dimension %d", out[i].below,
                           out[i].above, axis->below, axis->above, array->is.name, i + 1);
    }
}

/* Cuts the indices from `first` to `last` at every change of owner. */
static void add_segments(segment_list *list, const ferry_axis *axis, bool periodic, int receiver, ferry_extent range)
{
    if (!periodic)
        range = (ferry_extent){ferry_most(range.lower, 0), ferry_least(range.upper, axis->extent - 1)};
    for (long index = range.lower; index <= range.upper;) {
        long source = (index % axis->extent + axis->extent) % axis->extent;
        ferry_sequence cells = {source + axis->shift, ferry_least(range.upper - index + 1, axis->extent - source), 1};
        long count = ferry_dimension_run(&axis->cut, cells, 0);
        int owner = ferry_dimension_owner(&axis->cut, cells.first);
        FERRY_PUSH(*list,
                   (struct segment){receiver, owner, index, source, count, owner != receiver || source != index});
        index += count;
    }
}

/* What a part has in place after the exchange, its own indices included. */
static segment_list incoming_segments(const ferry_axis *axis, ferry_width width, int part)
{
    segment_list list = {0};
    ferry_extent owned = ferry_axis_owned(axis, part);
    if (axis->is_full && width.below) {
        add_segments(&list, axis, false, part, (ferry_extent){0, axis->extent - 1});
    } else if (owned.upper < owned.lower) {
        return list;
    } else if (axis->cut.format != FERRY_FORMAT_CYCLIC) {
        add_segments(&list, axis, width.periodic, part,
                     (ferry_extent){owned.lower - width.below, owned.upper + width.above});
    } else if (!axis->is_full) {
        long count = ferry_axis_local(axis, part, owned.upper) + 1;
        FERRY_PUSH(list, (struct segment){part, part, owned.lower, owned.lower, count, false});
    } else {
        add_segments(&list, axis, false, part, owned);
        int kept = 0;
        FERRY_EACH(segment, list)
            if (!segment->is_shadow)
                list.items[kept++] = *segment;
        list.count = kept;
    }
    return list;
}

static int compare_owners(const void *left, const void *right)
{
    return ((const struct segment *)left)->owner - ((const struct segment *)right)->owner;
}

/* A full shadow is the same for every part, so only the own segments are repeated. */
static segment_list outgoing_to_all(const ferry_axis *axis, segment_list incoming, int part)
{
    segment_list list = {0};
    FERRY_EACH(segment, incoming)
        for (int receiver = 0; segment->owner == part && receiver < axis->cut.parts; receiver++)
            FERRY_PUSH(list, (struct segment){receiver, part, segment->index, segment->source, segment->count,
                                              receiver != part});
    free(incoming.items);
    return list;
}

/* Those who read from a part are the owners within the mirrored widths. Their own lists then say what they read. */
static segment_list outgoing_segments(const ferry_axis *axis, ferry_width width, int part)
{
    if (axis->is_full && width.below)
        return outgoing_to_all(axis, incoming_segments(axis, width, part), part);
    segment_list near = incoming_segments(axis, (ferry_width){width.above, width.below, width.periodic}, part);
    if (near.count)
        qsort(near.items, (size_t)near.count, sizeof *near.items, compare_owners);
    segment_list list = {0};
    FERRY_EACH(reader, near) {
        if (reader > near.items && reader[-1].owner == reader->owner)
            continue;
        segment_list read = incoming_segments(axis, width, reader->owner);
        FERRY_EACH(segment, read)
            if (segment->owner == part)
                FERRY_PUSH(list, *segment);
        free(read.items);
    }
    free(near.items);
    return list;
}

/* Returns along how many axes it lies in the shadow. */
static int make_piece(const ferry_array *array, const segment_list *lists, const long *choice, struct piece *piece)
{
    const ferry_nodes *nodes = array->with->nodes;
    ferry_coordinates peer = nodes->me;
    int shadow_axes = 0;
    piece->box = (ferry_box){.bytes = (long)array->element_bytes};
    for (int i = 0; i < array->is.rank; i++) {
        const ferry_axis *axis = &array->axes[i];
        const struct segment *segment = &lists[i].items[choice[i]];
        long pitch = array->layout.axes[i].pitch * piece->box.bytes;
        long index = piece->is_incoming ? segment->index : segment->source;
        piece->box.offset[FERRY_TO] += ferry_axis_local(axis, ferry_axis_part(axis, &nodes->me), index) * pitch;
        ferry_box_add(&piece->box, (ferry_box_axis){segment->count, {pitch, pitch}});
        if (axis->cut.node_axis >= 0)
            peer.at[axis->cut.node_axis] = piece->is_incoming ? segment->owner : segment->receiver;
        shadow_axes += segment->is_shadow;
    }
    piece->rank = ferry_nodes_rank_at(nodes, &peer);
    return shadow_axes;
}

/* Along an axis whose width is 0, a face takes the shadows with it. So one reflect for each axis in turn fills the
 * corners, as programs for Omni expect. */
static void span_shadows(segment_list own, const ferry_axis *axis, ferry_width width)
{
    if (width.below || width.above || axis->is_full || !own.count)
        return;
    own.items->index = own.items->source -= axis->below;
    own.items->count += axis->below + axis->above;
}

static void add_pieces(piece_list *pieces, const ferry_array *array, const ferry_width *widths, bool is_incoming,
                       unsigned flags)
{
    int most_shadow_axes = flags & FERRY_REFLECT_ORTHOGONAL ? 1 : FERRY_MAX_AXES;
    int rank = array->is.rank;
    segment_list lists[FERRY_MAX_AXES] = {0};
    long counts[FERRY_MAX_AXES] = {0};
    long choice[FERRY_MAX_AXES] = {0};
    bool more = true;
    for (int i = 0; i < rank; i++) {
        int part = ferry_axis_part(&array->axes[i], &array->with->nodes->me);
        lists[i] = (is_incoming ? incoming_segments : outgoing_segments)(&array->axes[i], widths[i], part);
        if (!(flags & (FERRY_REFLECT_ORTHOGONAL | FERRY_REFLECT_REDUCE)))
            span_shadows(lists[i], &array->axes[i], widths[i]);
        counts[i] = lists[i].count;
        more &= counts[i] > 0;
    }
    for (; more; more = ferry_next_index(choice, counts, rank)) {
        struct piece piece = {.serial = pieces->count, .is_incoming = is_incoming};
        int shadow_axes = make_piece(array, lists, choice, &piece);
        if (shadow_axes > 0 && shadow_axes <= most_shadow_axes)
            FERRY_PUSH(*pieces, piece);
    }
    for (int i = 0; i < rank; i++)
        free(lists[i].items);
}

static int compare_pieces(const void *left, const void *right)
{
    const struct piece *a = left;
    const struct piece *b = right;
    return a->rank != b->rank ? a->rank - b->rank : a->serial - b->serial;
}

ferry_halo ferry_halo_plan(const ferry_array *array, const ferry_width *widths, unsigned flags)
{
    piece_list pieces = {0};
    for (int is_incoming = 0; is_incoming < 2 && array->with->nodes->has_me; is_incoming++)
        add_pieces(&pieces, array, widths, is_incoming, flags);
    if (pieces.count)
        qsort(pieces.items, (size_t)pieces.count, sizeof *pieces.items, compare_pieces);

    ferry_halo halo = {0};
    FERRY_EACH(piece, pieces) {
        if (!halo.count || halo.items[halo.count - 1].rank != piece->rank)
            FERRY_PUSH(halo, (ferry_neighbour){.rank = piece->rank});
        ferry_neighbour *neighbour = &halo.items[halo.count - 1];
        bool comes_in = piece->is_incoming != !!(flags & FERRY_REFLECT_REDUCE);
        ferry_faces *faces = comes_in ? &neighbour->in : &neighbour->out;
        ferry_box unpacking = ferry_box_packed(&piece->box, FERRY_FROM, faces->bytes);
        FERRY_PUSH(faces->boxes, comes_in ? unpacking : ferry_box_reversed(&unpacking));
        faces->bytes += ferry_box_bytes(&unpacking);
    }
    free(pieces.items);
    return halo;
}

static void join_faces(ferry_faces *faces, const ferry_faces *added, int buffer_side, int array)
{
    enum { ALIGNMENT = 16 };
    if (added->bytes)
        faces->bytes = (faces->bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    FERRY_EACH(box, added->boxes) {
        FERRY_PUSH(faces->boxes, *box);
        FERRY_PUSH(faces->arrays, array);
        faces->boxes.items[faces->boxes.count - 1].offset[buffer_side] += faces->bytes;
    }
    faces->bytes += added->bytes;
}

void ferry_halo_join(ferry_halo *halo, ferry_halo *added, int array)
{
    int at = 0;
    FERRY_EACH(neighbour, *added) {
        while (at < halo->count && halo->items[at].rank < neighbour->rank)
            at++;
        if (at == halo->count || halo->items[at].rank != neighbour->rank) {
            FERRY_PUSH(*halo, *neighbour);
            memmove(&halo->items[at + 1], &halo->items[at], (size_t)(halo->count - 1 - at) * sizeof *neighbour);
            halo->items[at] = (ferry_neighbour){.rank = neighbour->rank};
        }
        join_faces(&halo->items[at].in, &neighbour->in, FERRY_FROM, array);
        join_faces(&halo->items[at].out, &neighbour->out, FERRY_TO, array);
    }
    ferry_halo_destroy(added);
}

void ferry_halo_destroy(ferry_halo *halo)
{
    FERRY_EACH(neighbour, *halo) {
        free(neighbour->in.boxes.items);
        free(neighbour->out.boxes.items);
        free(neighbour->in.arrays.items);
        free(neighbour->out.arrays.items);
    }
    free(halo->items);
}
