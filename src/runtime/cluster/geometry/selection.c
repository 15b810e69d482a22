#include "cluster/geometry/selection.h"

#include <limits.h>
#include <stdio.h>

enum { SHAPE_TEXT_BYTES = 24 * FERRY_MAX_AXES };

static ferry_sequence resolve_axis(const ferry_site *site, const ferry_section *section, int axis)
{
    const ferry_subscript *subscript = section->subscripts ? &section->subscripts[axis] : NULL;
    long extent = section->array ? section->array->axes[axis].extent : (long)section->axes[axis].count;
    if (extent || section->array)
        return ferry_subscript_resolve(site, section->name, subscript, (ferry_extent){0, extent - 1});

    if (!subscript || (subscript->kind & FERRY_SUB_RANGE && !(subscript->kind & (FERRY_SUB_COUNT | FERRY_SUB_LAST))))
        ferry_job_fail(site, "the extent of '%s' is unknown, so its section needs a length", section->name);
    ferry_subscript explicit = *subscript;
    if (explicit.kind & FERRY_SUB_START)
        explicit = (ferry_subscript){explicit.kind & ~FERRY_SUB_START, 0, explicit.limit, explicit.step};
    return ferry_subscript_resolve(site, section->name, &explicit, (ferry_extent){LONG_MIN, LONG_MAX});
}

static ferry_selection resolve(const ferry_site *site, const ferry_section *section)
{
    if (section->rank > FERRY_MAX_AXES)
        ferry_job_fail(site, "'%s' has %d dimensions, and the limit is %d", section->name, section->rank,
                       FERRY_MAX_AXES);
    ferry_selection selection = {.section = section, .elements = 1, .is_element = true};
    for (int axis = 0; axis < section->rank; axis++) {
        selection.indices[axis] = resolve_axis(site, section, axis);
        selection.is_element &= section->subscripts && section->subscripts[axis].kind == FERRY_SUB_INDEX;
        selection.elements *= selection.indices[axis].count;
        if (selection.indices[axis].count != 1)
            selection.shape[selection.shape_rank++] = axis;
    }
    return selection;
}

static const char *shape_text(const ferry_selection *selection, char text[SHAPE_TEXT_BYTES])
{
    int length = 0;
    for (int i = 0; i < selection->shape_rank; i++)
        length += snprintf(text + length, (size_t)(SHAPE_TEXT_BYTES - length), "[%ld]",
                           selection->indices[selection->shape[i]].count);
    return length ? text : "[1]";
}

void ferry_selections_resolve(const ferry_site *site, const ferry_section *to, const ferry_section *from,
                              ferry_selection out[FERRY_SIDES])
{
    const ferry_selection *left = &out[FERRY_TO];
    const ferry_selection *right = &out[FERRY_FROM];
    out[FERRY_TO] = resolve(site, to);
    out[FERRY_FROM] = resolve(site, from);
    bool agree = left->shape_rank == right->shape_rank;
    for (int i = 0; agree && i < left->shape_rank; i++)
        agree = left->indices[left->shape[i]].count == right->indices[right->shape[i]].count;
    char texts[FERRY_SIDES][SHAPE_TEXT_BYTES];
    if (!agree && !right->is_element)
        ferry_job_fail(site, "the shapes differ: the section of '%s' is %s, and that of '%s' is %s", to->name,
                       shape_text(left, texts[FERRY_TO]), from->name, shape_text(right, texts[FERRY_FROM]));
}

ferry_box ferry_selections_box(const ferry_selection sides[FERRY_SIDES], size_t element_bytes)
{
    ferry_box box = {.bytes = (long)element_bytes, .rank = sides[FERRY_TO].shape_rank};
    for (int side = FERRY_FROM; side >= FERRY_TO; side--) {
        const ferry_selection *selection = &sides[side];
        const ferry_stride *pitches = selection->section->axes;
        for (int axis = 0; axis < selection->section->rank; axis++)
            box.offset[side] += selection->indices[axis].first * pitches[axis].bytes;
        for (int i = 0; i < selection->shape_rank; i++) {
            int axis = selection->shape[i];
            box.axes[i].count = selection->indices[axis].count;
            box.axes[i].stride[side] = selection->indices[axis].step * pitches[axis].bytes;
        }
    }
    ferry_box_simplify(&box);
    return box;
}
