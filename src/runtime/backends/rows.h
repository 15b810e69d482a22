/* rows.h: the geometry of strided transfers, for every back end. Any thread may call. */
#ifndef FERRY_ROWS_H
#define FERRY_ROWS_H

#include "backends/backend.h"

/* The same bytes in as few dimensions as their pitches allow, with at least one plane. */
ferry_transfer ferry_rows_simplify(const ferry_transfer *transfer);
/* One plane, or one row of the first plane, as a transfer of its own. */
ferry_transfer ferry_rows_plane(const ferry_transfer *transfer, size_t plane);
ferry_transfer ferry_rows_row(const ferry_transfer *transfer, size_t row);
/* Does the transfer now, between addresses that the host can use. A row may overlap its own target. */
void ferry_rows_copy(const ferry_transfer *transfer);

#endif
