/* gmove between any two kinds of section, also of one array. */
#include "model.h"

#include <stdlib.h>

enum { CELLS = MOST_EXTENT * MOST_EXTENT * MOST_EXTENT, TO = 0, FROM = 1 };

struct side {
    struct model model; /* of unmapped data too, as if its every axis were collapsed */
    bool is_mapped;
    long *plain;
    ferry_stride pitches[AXES];
    ferry_subscript subscripts[AXES];
    ferry_section section;
};

/* Which axes are ranges, and the least extents that hold them. */
static void draw_kinds(struct side *side, int rank, int shape_rank, const long *shape, long *least)
{
    for (int i = 0, ranges = 0; i < rank; i++) {
        bool is_range = ranges < AXES && draw(1, rank - i) <= shape_rank - ranges;
        least[i] = is_range ? shape[ranges++] : 1;
        side->subscripts[i] =
            (ferry_subscript){is_range ? FERRY_SUB_RANGE | FERRY_SUB_COUNT : FERRY_SUB_INDEX, 0, least[i], 1};
    }
}

static void draw_subscripts(struct side *side)
{
    for (int i = 0; i < side->model.rank; i++) {
        ferry_subscript *subscript = &side->subscripts[i];
        long last = side->model.axes[i].extent - 1;
        subscript->step = subscript->limit > 1 && draw(0, 1) ? draw(1, last / (subscript->limit - 1)) : 1;
        long span = (subscript->limit - 1) * subscript->step;
        subscript->first = draw(0, last - span);
        if (!draw(0, 3)) {
            subscript->first += span;
            subscript->step *= -1;
        }
    }
    side->section.subscripts = side->subscripts;
}

static void create_plain(struct side *side, int rank)
{
    side->plain = calloc(CELLS, sizeof *side->plain);
    side->model = (struct model){.rank = rank, .has_me = true, .layout = {side->plain, side->plain, CELLS, {{0}}}};
    long pitch = 1;
    for (int i = rank - 1; i >= 0; i--, pitch *= MOST_EXTENT) {
        side->model.axes[i] = (struct model_axis){.extent = MOST_EXTENT, .dimension = FERRY_AXIS_COLLAPSED};
        side->model.layout.axes[i] = (ferry_axis_layout){.pitch = pitch, .cycle = 1, .width = 1};
        side->pitches[i] = (ferry_stride){MOST_EXTENT, pitch * (long)sizeof(long)};
    }
}

static void create_side(struct side *side, int shape_rank, const long *shape, bool is_exposed)
{
    int rank = (int)draw(shape_rank ? shape_rank : 1, AXES);
    long least[AXES];
    *side = (struct side){.is_mapped = draw(0, 3)};
    draw_kinds(side, rank, shape_rank, shape, least);
    if (side->is_mapped)
        model_create(&side->model, rank, least, is_exposed);
    else
        create_plain(side, rank);
    side->section =
        (ferry_section){"a", side->model.array, side->plain, side->pitches, rank, NULL, on_device() && draw(0, 3)};
    draw_subscripts(side);
}

static void fill_side(const struct side *side, long generation)
{
    long index[AXES];
    first_index(&side->model, index);
    do {
        if (stores(&side->model, index))
            *element(&side->model, index) =
                owns(&side->model, index) ? value_of(side->model.rank, index, generation) : -1;
    } while (next_index(&side->model, index));
    if (side->section.on_device)
        hand_to_device(side->model.layout.storage, side->model.layout.elements);
}

/* Whether the target's section has the index, and which index of the source it then gets. */
static bool source_of(const struct side *sides, const long *index, long *source)
{
    long places[AXES] = {0};
    for (int i = 0, ranges = 0; i < sides[TO].model.rank; i++) {
        const ferry_subscript *subscript = &sides[TO].subscripts[i];
        long place = (index[i] - subscript->first) / subscript->step;
        if (place < 0 || place >= subscript->limit || subscript->first + place * subscript->step != index[i])
            return false;
        if (subscript->kind != FERRY_SUB_INDEX)
            places[ranges++] = place;
    }
    for (int i = 0, ranges = 0; i < sides[FROM].model.rank; i++) {
        const ferry_subscript *subscript = &sides[FROM].subscripts[i];
        source[i] = subscript->first + (subscript->kind == FERRY_SUB_INDEX ? 0 : places[ranges++] * subscript->step);
    }
    return true;
}

static void check_target(const struct side *sides, long source_generation)
{
    const struct model *model = &sides[TO].model;
    long index[AXES];
    long source[AXES];
    first_index(model, index);
    do {
        if (!stores(model, index))
            continue;
        long expected = owns(model, index) ? value_of(model->rank, index, 1) : -1;
        if (owns(model, index) && source_of(sides, index, source))
            expected = value_of(sides[FROM].model.rank, source, source_generation);
        require(*element(model, index) == expected, "gmove writes its section on every owner, and nothing else");
    } while (next_index(model, index));
}

static void destroy_side(struct side *side)
{
    if (side->is_mapped)
        model_destroy(&side->model);
    free(side->plain);
}

void check_gmove(void)
{
    int mode = draw(0, 3) ? FERRY_GMOVE_COLLECTIVE : (int)draw(FERRY_GMOVE_IN, FERRY_GMOVE_OUT);
    int shape_rank = (int)draw(0, AXES);
    long shape[AXES] = {0};
    for (int i = 0; i < AXES; i++)
        shape[i] = draw(1, MOST_EXTENT);
    struct side sides[2];
    bool overlaps = !draw(0, 3);
    create_side(&sides[TO], shape_rank, shape, mode == FERRY_GMOVE_OUT || (overlaps && mode == FERRY_GMOVE_IN));
    if (overlaps) {
        sides[FROM] = sides[TO];
        draw_subscripts(&sides[FROM]);
    } else {
        create_side(&sides[FROM], draw(0, 5) ? shape_rank : 0, shape, mode == FERRY_GMOVE_IN);
        fill_side(&sides[FROM], 2);
    }
    fill_side(&sides[TO], 1);

    static const ferry_site site = {.file = __FILE__, .line = __LINE__};
    int id = 3;
    ferry_gmove(&site, &sides[TO].section, &sides[FROM].section, sizeof(long), mode, draw(0, 1) ? &id : NULL);
    ferry_wait_async(HERE, id, NULL);
    for (int i = TO; i <= (overlaps ? TO : FROM); i++)
        if (sides[i].section.on_device)
            take_from_device(sides[i].model.layout.storage, sides[i].model.layout.elements);
    check_target(sides, overlaps ? 1 : 2);
    for (int i = TO; i <= (overlaps ? TO : FROM); i++)
        destroy_side(&sides[i]);
}
