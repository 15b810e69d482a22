/* reflect and reduce_shadow. */
#include "model.h"

#include <stdlib.h>

enum { ON_RANK = 100000000, ROUNDS = 4, CELLS = MOST_EXTENT * MOST_EXTENT * MOST_EXTENT };

struct trial {
    struct model model;
    ferry_width widths[AXES];
    bool has_widths;
    unsigned flags;
};

/* Whether the exchange covers this stored element that the rank does not own, and which one it mirrors. */
static bool mirrors(const struct trial *trial, const long *index, long *source)
{
    int shadow_axes = 0;
    bool is_covered = true;
    for (int i = 0; i < trial->model.rank; i++) {
        const struct model_axis *axis = &trial->model.axes[i];
        const ferry_width *width = &trial->widths[i];
        source[i] = width->periodic ? (index[i] + 3 * axis->extent) % axis->extent : index[i];
        bool is_near = axis->is_full && width->below;
        for (long near = index[i] - width->above; near <= index[i] + width->below; near++)
            is_near |= owns_along(&trial->model, i, near);
        is_covered &= is_near && source[i] >= 0 && source[i] < axis->extent;
        shadow_axes += !owns_along(&trial->model, i, index[i]);
    }
    return is_covered && shadow_axes && (shadow_axes == 1 || !(trial->flags & FERRY_REFLECT_ORTHOGONAL));
}

static void exchange(const struct trial *trial, unsigned flags)
{
    const struct model *model = &trial->model;
    const ferry_width *widths = trial->has_widths ? trial->widths : NULL;
    int id = 7;
    const int *async = draw(0, 1) ? &id : NULL;
    static const ferry_site site = {.file = __FILE__, .line = __LINE__};
    hand_to_device(model->layout.storage, model->layout.elements);
    const ferry_shadows shadows = {&site, model->array, widths, flags};
    if (draw(0, 1) || flags & FERRY_REFLECT_REDUCE) {
        ferry_reflect(&shadows, 1, async);
    } else {
        ferry_reflect_init(&shadows);
        ferry_reflect_do(&shadows, async);
    }
    ferry_wait_async(HERE, id, NULL);
    take_from_device(model->layout.storage, model->layout.elements);
}

/* Whether a face brings this element from its neighbour's own shadow, along the axes whose width is 0. */
static bool is_carried(const struct trial *trial, const long *index, long *source)
{
    const struct model *model = &trial->model;
    long inside[AXES] = {0};
    bool is_spanned[AXES] = {0};
    for (int i = 0; i < model->rank; i++) {
        is_spanned[i] = !trial->widths[i].below && !trial->widths[i].above && !model->axes[i].is_full;
        for (inside[i] = is_spanned[i] ? 0 : index[i]; is_spanned[i] && !owns_along(model, i, inside[i]);)
            inside[i]++;
    }
    bool is_reached = !(trial->flags & FERRY_REFLECT_ORTHOGONAL) && mirrors(trial, inside, source);
    for (int i = 0; i < model->rank; i++)
        source[i] = is_spanned[i] ? index[i] : source[i];
    return is_reached;
}

/* A shadow starts negative, and shows its rank. */
static long first_value(const struct model *model, const long *index, long generation)
{
    long value = value_of(model->rank, index, generation);
    return owns(model, index) ? value : -(value + (long)ON_RANK * me);
}

static void check_reflect(const struct trial *trial, long generation)
{
    const struct model *model = &trial->model;
    long index[AXES];
    long source[AXES];
    first_index(model, index);
    do {
        if (stores(model, index))
            *element(model, index) = first_value(model, index, generation);
    } while (next_index(model, index));
    exchange(trial, trial->flags);
    do {
        if (!stores(model, index))
            continue;
        long found = *element(model, index);
        if (mirrors(trial, index, source))
            require(found == value_of(model->rank, source, generation), "reflect fills what its widths cover");
        else if (is_carried(trial, index, source))
            require(-found % ON_RANK == value_of(model->rank, source, generation), "a face spans unreflected shadows");
        else
            require(found == first_value(model, index, generation), "reflect changes nothing else");
    } while (next_index(model, index));
}

static long cell_of(const struct model *model, const long *index)
{
    long cell = 0;
    for (int i = 0; i < model->rank; i++)
        cell = cell * MOST_EXTENT + index[i];
    return cell;
}

/* Sums over the ranks that share one replica of the array. */
static void sum_within_replica(const struct model *model, long *sums)
{
    ferry_subscript subscripts[AXES + 1];
    for (int i = 0, node_axis = 0; i < model->template_rank; i++) {
        int kind = FERRY_SUB_OWN;
        for (int axis = 0; axis < model->rank; axis++)
            kind = model->axes[axis].dimension == i ? FERRY_SUB_RANGE | FERRY_SUB_START : kind;
        if (model->dimensions[i].format.kind != FERRY_FORMAT_WHOLE)
            subscripts[node_axis++] = (ferry_subscript){.kind = kind, .step = 1};
    }
    ferry_reduction item = {.variable = {"sums", sums, CELLS * sizeof *sums, FERRY_TYPE_INT64, false}};
    ferry_reduce(HERE, &item, &(ferry_reference){model->nodes, subscripts}, NULL);
}

static void check_reduce_shadow(const struct trial *trial)
{
    const struct model *model = &trial->model;
    long *sums = calloc(CELLS, sizeof *sums);
    long index[AXES];
    long source[AXES];
    first_index(model, index);
    do {
        if (!stores(model, index))
            continue;
        *element(model, index) = value_of(model->rank, index, me);
        if (mirrors(trial, index, source) || owns(model, index))
            sums[cell_of(model, source)] += *element(model, index);
    } while (next_index(model, index));
    sum_within_replica(model, sums);
    exchange(trial, trial->flags | FERRY_REFLECT_REDUCE);
    do {
        if (stores(model, index))
            require(*element(model, index) ==
                        (owns(model, index) ? sums[cell_of(model, index)] : value_of(model->rank, index, me)),
                    "reduce_shadow adds each shadow to its owner");
    } while (next_index(model, index));
    free(sums);
}

void check_shadows(void)
{
    struct trial trial = {.has_widths = draw(0, 3)};
    trial.flags = (draw(0, 3) ? 0 : FERRY_REFLECT_ORTHOGONAL) | (on_device() ? FERRY_REFLECT_DEVICE : 0);
    model_create(&trial.model, (int)draw(1, AXES), NULL, false);
    for (int i = 0; i < trial.model.rank; i++) {
        const struct model_axis *axis = &trial.model.axes[i];
        ferry_width *width = &trial.widths[i];
        *width = (ferry_width){axis->is_full ? 1 : axis->below, axis->above, false};
        if (trial.has_widths) {
            width->below = draw(0, width->below);
            width->above = draw(0, width->above);
            width->periodic = !axis->is_full && draw(0, 1);
        }
    }
    for (int round = 1; round <= ROUNDS; round++)
        check_reflect(&trial, round);
    check_reduce_shadow(&trial);
    model_destroy(&trial.model);
}
