#include "backends/rows.h"

#include <string.h>

static void planes_become_rows(ferry_transfer *transfer)
{
    transfer->rows = transfer->planes;
    transfer->to_pitch = transfer->to_plane_pitch;
    transfer->from_pitch = transfer->from_plane_pitch;
    transfer->planes = 1;
}

static bool rows_touch(const ferry_transfer *transfer)
{
    return transfer->rows == 1 || (transfer->to_pitch == transfer->bytes && transfer->from_pitch == transfer->bytes);
}

ferry_transfer ferry_rows_simplify(const ferry_transfer *transfer)
{
    ferry_transfer simple = *transfer;
    if (simple.planes == 0)
        simple.planes = 1;
    if (simple.to_plane_pitch == simple.rows * simple.to_pitch &&
        simple.from_plane_pitch == simple.rows * simple.from_pitch) {
        simple.rows *= simple.planes;
        simple.planes = 1;
    }
    while (rows_touch(&simple) && simple.rows * simple.planes > 1) {
        simple.bytes *= simple.rows;
        planes_become_rows(&simple);
    }
    return simple;
}

ferry_transfer ferry_rows_plane(const ferry_transfer *transfer, size_t plane)
{
    ferry_transfer part = *transfer;
    part.to = (char *)transfer->to + plane * transfer->to_plane_pitch;
    part.from = (const char *)transfer->from + plane * transfer->from_plane_pitch;
    part.planes = 1;
    return part;
}

ferry_transfer ferry_rows_row(const ferry_transfer *transfer, size_t row)
{
    ferry_transfer part = *transfer;
    part.to = (char *)transfer->to + row * transfer->to_pitch;
    part.from = (const char *)transfer->from + row * transfer->from_pitch;
    part.rows = part.planes = 1;
    return part;
}

/* Where `bytes` is a constant, a row becomes a load and a store instead of a call. */
__attribute__((always_inline)) static inline void copy_rows_of(size_t bytes, ferry_transfer transfer)
{
    for (size_t plane = 0; plane < transfer.planes; plane++) {
        char *to = (char *)transfer.to + plane * transfer.to_plane_pitch;
        const char *from = (const char *)transfer.from + plane * transfer.from_plane_pitch;
        for (size_t row = 0; row < transfer.rows; row++)
            memmove(to + row * transfer.to_pitch, from + row * transfer.from_pitch, bytes);
    }
}

void ferry_rows_copy(const ferry_transfer *transfer)
{
    ferry_transfer simple = ferry_rows_simplify(transfer);
    switch (simple.bytes) {
    case 4:
        copy_rows_of(4, simple);
        break;
    case 8:
        copy_rows_of(8, simple);
        break;
    case 16:
        copy_rows_of(16, simple);
        break;
    default:
        copy_rows_of(simple.bytes, simple);
    }
}
