/* moves.h: the data of one request. Blocks are the present table's mappings, and each allocation is one count.
 * One thread uses a list at a time. */
#ifndef FERRY_MOVES_H
#define FERRY_MOVES_H

#include "device/device.h"
#include "ferry/request.h"

/* Zeroed, it is empty. */
typedef struct ferry_moves {
    struct ferry_moved *all;
    size_t count;
    size_t sent, received; /* bytes */
} ferry_moves;

void ferry_moves_add(ferry_moves *moves, const ferry_move *move);
/* Before the body: allocates, then copies in. After it: copies out, then frees. A null stream is the host standing in
 * for a missing device, where only `into` and device-only blocks have an effect. */
ferry_status ferry_moves_send(ferry_moves *moves, ferry_stream *stream);
ferry_status ferry_moves_receive(ferry_moves *moves, ferry_stream *stream);
/* After a failure, frees what `send` has allocated. */
void ferry_moves_undo(ferry_moves *moves, ferry_stream *stream);
/* Prints a line for each item. */
void ferry_moves_report(const ferry_moves *moves);
void ferry_moves_destroy(ferry_moves *moves);

#endif
