/* rims.c: a slice is a hull, so a chunk's copy may take in bytes that another chunk writes, as a row of a red-black
 * grid does. No iteration uses what another changes, but the copy must still not overlap the writing. A chunk's rim is
 * what it shares so with the other iterations. Whichever chunk comes first saves those bytes as they were when the loop
 * began, and all copies of them come from there. */
#include "base/entry.h"
#include "data/transfer.h"
#include "spread/loop.h"

#include <stdlib.h>
#include <string.h>

/* Adds what the chunk touches and the others write, or else what it writes and the others touch. */
static void add_shared(const ferry_operands *operands, size_t index, ferry_chunk chunk, bool writes,
                       ferry_intervals *rim)
{
    ferry_intervals own = {0}, others = {0};
    ferry_operand_slices(operands, index, chunk, writes, &own);
    ferry_operand_slices(operands, index, (ferry_chunk){0, chunk.begin}, !writes, &others);
    ferry_operand_slices(operands, index, (ferry_chunk){chunk.end, operands->iterations}, !writes, &others);
    ferry_intervals_add_common(rim, &own, &others);
    ferry_intervals_clear(&own);
    ferry_intervals_clear(&others);
}

/* The caller holds the lock. */
static ferry_status save(const ferry_loop *loop, size_t index, ferry_chunk chunk)
{
    const ferry_operand *operand = &loop->operands.all[index];
    ferry_rim *rim = &loop->rims[index];
    ferry_intervals missing = {0}, wanted = {0};
    add_shared(&loop->operands, index, chunk, false, &missing);
    add_shared(&loop->operands, index, chunk, true, &missing);
    ferry_intervals_remove_all(&missing, &rim->saved);
    if (!rim->bytes)
        rim->bytes = ferry_new(ferry_interval_bytes(operand->extent));
    ferry_status status = FERRY_OK;
    if (operand->mapping) {
        ferry_intervals_add_all(&wanted, &missing);
        status = ferry_replicas_read(loop->sources[index], operand->name, NULL,
                                     (uintptr_t)rim->bytes - operand->extent.begin, &wanted);
    } else {
        FERRY_EACH_INTERVAL(run, &missing)
            memcpy(rim->bytes + (run->begin - operand->extent.begin), (void *)run->begin, ferry_interval_bytes(*run));
    }
    if (status == FERRY_OK)
        ferry_intervals_add_all(&rim->saved, &missing);
    ferry_intervals_clear(&missing);
    return status;
}

ferry_status ferry_rims_save(ferry_loop *loop, size_t index, ferry_chunk chunk)
{
    if (!loop->operands.all[index].is_contested)
        return FERRY_OK;
    pthread_mutex_lock(&loop->rims_lock);
    ferry_status status = save(loop, index, chunk);
    pthread_mutex_unlock(&loop->rims_lock);
    return status;
}

ferry_status ferry_rims_send(ferry_loop *loop, size_t index, ferry_stream *stream, uintptr_t bias,
                             ferry_intervals *wanted)
{
    const ferry_operand *operand = &loop->operands.all[index];
    if (!operand->is_contested)
        return FERRY_OK;
    ferry_intervals found = {0};
    pthread_mutex_lock(&loop->rims_lock);
    ferry_intervals_add_common(&found, wanted, &loop->rims[index].saved);
    uintptr_t saved_bias = (uintptr_t)loop->rims[index].bytes - operand->extent.begin;
    pthread_mutex_unlock(&loop->rims_lock);
    ferry_status status = FERRY_OK;
    FERRY_EACH_INTERVAL(run, &found)
        if (status == FERRY_OK)
            status = ferry_copy_between(stream, run->begin + bias, ferry_machine_get()->host, run->begin + saved_bias,
                                        ferry_interval_bytes(*run), operand->name);
    ferry_intervals_remove_all(wanted, &found);
    ferry_intervals_clear(&found);
    return status;
}

void ferry_rims_destroy(ferry_loop *loop)
{
    for (size_t i = 0; i < loop->operands.count; i++) {
        free(loop->rims[i].bytes);
        ferry_intervals_clear(&loop->rims[i].saved);
    }
    free(loop->rims);
}
