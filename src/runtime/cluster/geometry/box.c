#include "cluster/geometry/box.h"

void ferry_box_add(ferry_box *box, ferry_box_axis axis)
{
    if (axis.count != 1)
        box->axes[box->rank++] = axis;
}

static bool continues(const ferry_box_axis *outer, long to_bytes, long from_bytes)
{
    return outer->stride[FERRY_TO] == to_bytes && outer->stride[FERRY_FROM] == from_bytes;
}

void ferry_box_simplify(ferry_box *box)
{
    int kept = 0;
    for (int i = 0; i < box->rank; i++) {
        ferry_box_axis axis = box->axes[i];
        if (axis.count == 1)
            continue;
        if (kept &&
            continues(&box->axes[kept - 1], axis.count * axis.stride[FERRY_TO], axis.count * axis.stride[FERRY_FROM]))
            axis.count *= box->axes[--kept].count;
        box->axes[kept++] = axis;
    }
    if (kept && continues(&box->axes[kept - 1], box->bytes, box->bytes))
        box->bytes *= box->axes[--kept].count;
    box->rank = kept;
}

long ferry_box_bytes(const ferry_box *box)
{
    long bytes = box->bytes;
    for (int i = 0; i < box->rank; i++)
        bytes *= box->axes[i].count;
    return bytes;
}

ferry_box ferry_box_packed(const ferry_box *box, int side, long offset)
{
    ferry_box packed = *box;
    packed.offset[side] = offset;
    long stride = box->bytes;
    for (int i = box->rank - 1; i >= 0; i--) {
        packed.axes[i].stride[side] = stride;
        stride *= box->axes[i].count;
    }
    ferry_box_simplify(&packed);
    return packed;
}

ferry_box ferry_box_reversed(const ferry_box *box)
{
    ferry_box reversed = *box;
    for (int side = 0; side < FERRY_SIDES; side++) {
        reversed.offset[side] = box->offset[!side];
        for (int i = 0; i < box->rank; i++)
            reversed.axes[i].stride[side] = box->axes[i].stride[!side];
    }
    return reversed;
}

void ferry_box_widen(const ferry_box *box, int side, ferry_extent *hull)
{
    ferry_extent own = {box->offset[side], box->offset[side] + box->bytes};
    for (int i = 0; i < box->rank; i++) {
        long reach = (box->axes[i].count - 1) * box->axes[i].stride[side];
        *(reach < 0 ? &own.lower : &own.upper) += reach;
    }
    *hull = (ferry_extent){ferry_least(hull->lower, own.lower), ferry_most(hull->upper, own.upper)};
}
