#include "offload/moves.h"

#include "base/entry.h"
#include "data/address.h"
#include "data/data.h"
#include "data/transfer.h"
#include "device/segments.h"
#include "offload/lasting.h"
#include "services/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COPIES = FERRY_MAP_TO | FERRY_MAP_FROM, BLOCK_ALIGNMENT = 64 };

typedef struct ferry_moved {
    ferry_item item, host, room; /* each owns its strides; `host` has no name unless it is other data */
    unsigned flags;
    long alignment;
    const char *lasting;
    bool is_counted, is_lent; /* what `send` has done */
} ferry_moved;

#define EACH_MOVE(move, moves) \
    for (ferry_moved * (move) = (moves)->all; (move) < (moves)->all + (moves)->count; (move)++)

static ferry_item copy_item(const ferry_item *item)
{
    ferry_item copy = *item;
    copy.strides = item->rank ? ferry_duplicate(item->strides, (size_t)item->rank * sizeof *item->strides) : NULL;
    return copy;
}

void ferry_moves_add(ferry_moves *moves, const ferry_move *move)
{
    moves->all = ferry_grow(moves->all, moves->count, sizeof *moves->all);
    moves->all[moves->count++] = (ferry_moved){.item = copy_item(move->item),
                                               .host = move->host ? copy_item(move->host) : (ferry_item){0},
                                               .room = copy_item(move->room ? move->room : move->item),
                                               .flags = move->flags,
                                               .alignment = move->alignment,
                                               .lasting = move->lasting};
}

void ferry_moves_destroy(ferry_moves *moves)
{
    EACH_MOVE(move, moves) {
        free((void *)move->item.strides);
        free((void *)move->host.strides);
        free((void *)move->room.strides);
    }
    free(moves->all);
}

static size_t copied_bytes(const ferry_item *item)
{
    size_t bytes = item->bytes;
    for (int i = 0; i < item->rank; i++)
        bytes *= item->strides[i].count;
    return bytes;
}

static size_t spanned_bytes(const ferry_item *item)
{
    size_t bytes = item->bytes;
    for (int i = 0; i < item->rank; i++)
        bytes += (item->strides[i].count - 1) * (size_t)item->strides[i].bytes;
    return copied_bytes(item) ? bytes : 0;
}

static bool has(const ferry_moved *move, unsigned flags)
{
    return (move->flags & flags) == flags;
}

static bool owns_device_only_block(const ferry_moved *move)
{
    return has(move, FERRY_MOVE_DEVICE_ONLY) && !has(move, FERRY_MOVE_PREALLOCATED);
}

static bool allocates(const ferry_moved *move)
{
    return has(move, FERRY_MOVE_ALLOCATES) && copied_bytes(&move->room);
}

/* An allocation of nothing is paired with a freeing of nothing. */
static bool frees(const ferry_moved *move)
{
    return has(move, FERRY_MOVE_FREES) && (allocates(move) || !has(move, FERRY_MOVE_ALLOCATES)) && move->room.base;
}

/* ---- Checks ---- */

static ferry_status check_move(const ferry_moved *move)
{
    const ferry_item *item = &move->item, *host = &move->host;
    if (copied_bytes(item) > PTRDIFF_MAX || copied_bytes(&move->room) > PTRDIFF_MAX)
        return ferry_fail(FERRY_INVALID, "'%s' has a negative length", item->name);
    if (move->alignment < 0 || (move->alignment & (move->alignment - 1)))
        return ferry_fail(FERRY_INVALID, "the alignment %ld of '%s' is not a power of two", move->alignment,
                          item->name);
    if (!item->base && copied_bytes(item) && !(owns_device_only_block(move) && allocates(move)))
        return ferry_fail(FERRY_INVALID, "'%s' is a null pointer", item->name);
    if (!host->name)
        return FERRY_OK;
    if (copied_bytes(host) != copied_bytes(item))
        return ferry_fail(FERRY_INVALID, "'%s' has %zu bytes, but '%s' has %zu", host->name, copied_bytes(host),
                          item->name, copied_bytes(item));
    if (spanned_bytes(host) != copied_bytes(host) || spanned_bytes(item) != copied_bytes(item))
        return ferry_fail(FERRY_INVALID, "'into' needs contiguous data, and '%s' or '%s' has gaps", host->name,
                          item->name);
    return host->base || !host->bytes ? FERRY_OK : ferry_fail(FERRY_INVALID, "'%s' is a null pointer", host->name);
}

typedef struct block {
    uintptr_t begin, end; /* both 0 if there is none */
} block;

/* The block that the item starts in. One with no length finds it as a pointer does. */
static block find_block(ferry_device *device, const ferry_item *item)
{
    uintptr_t begin = (uintptr_t)item->begin;
    pthread_mutex_lock(&device->lock);
    const ferry_mapping *mapping = copied_bytes(item) ? ferry_present_find(&device->present, begin, begin + 1)
                                                      : ferry_present_find_pointee(&device->present, begin);
    block found = mapping ? (block){mapping->host.begin, mapping->host.end} : (block){0};
    pthread_mutex_unlock(&device->lock);
    return found;
}

static ferry_status check_pointer(ferry_device *device, const ferry_moved *move)
{
    const char *pointer = move->item.base, *name = move->item.name;
    if (!pointer || ferry_shared_holds(pointer) || ferry_shared_holds(pointer - 1) || ferry_uses_host_memory(device))
        return FERRY_OK;
    if (has(move, FERRY_MOVE_SHARED))
        return ferry_fail(
            FERRY_ABSENT,
            "'%s' does not point to shared memory: allocate it with _Offload_shared_malloc, or declare the "
            "variable _Cilk_shared",
            name);
    if (find_block(device, &(ferry_item){.begin = pointer}).end || ferry_pool_find(&device->memory, (uintptr_t)pointer))
        return FERRY_OK;
    return ferry_fail(
        FERRY_ABSENT,
        "'%s' points neither to a block on the device nor to shared memory: give it a clause with a length", name);
}

static ferry_status check_present(ferry_device *device, const ferry_moved *move)
{
    const ferry_item *item = &move->item;
    bool is_empty = !copied_bytes(item) && (has(move, FERRY_MOVE_ALLOCATES) || !item->base);
    if (is_empty || (item->flags & FERRY_MAP_IMPLICIT))
        return FERRY_OK;
    block found = find_block(device, item);
    if (!found.end)
        return ferry_fail(FERRY_ABSENT, "'%s' has no block on the device: allocate one with alloc_if(1) free_if(0)",
                          item->name);
    size_t left = found.end - (uintptr_t)item->begin;
    if (spanned_bytes(item) > left)
        return ferry_fail(FERRY_PARTIAL, "'%s' has %zu bytes, but its block on the device ends after %zu", item->name,
                          spanned_bytes(item), left);
    return FERRY_OK;
}

/* ---- Blocks ---- */

static ferry_status act(ferry_stream *stream, ferry_data_action *action, ferry_item item, unsigned flags)
{
    ferry_items items = {0};
    item.flags = (item.flags & ~(unsigned)COPIES) | flags;
    ferry_items_add(&items, &item);
    ferry_status status = action(stream, &items);
    ferry_items_destroy(&items);
    return status;
}

/* Makes the host's pointer hold an address from which its room starts at `begin`. */
static void point_at(ferry_moved *move, uintptr_t begin)
{
    uintptr_t distance = begin - (uintptr_t)move->room.begin;
    move->item.begin = (const void *)((uintptr_t)move->item.begin + distance);
    move->item.base = move->room.base = (const void *)((uintptr_t)move->room.base + distance);
    move->room.begin = (const void *)begin;
    memcpy((void *)move->item.pointer, &move->item.base, sizeof move->item.base);
}

static size_t alignment_of(const ferry_moved *move)
{
    return move->alignment > BLOCK_ALIGNMENT ? (size_t)move->alignment : BLOCK_ALIGNMENT;
}

/* Adds the mappings that the core would not make as the move wants them. A device-only block is mapped onto itself. */
static ferry_status place_block(ferry_device *device, ferry_moved *move)
{
    size_t bytes = spanned_bytes(&move->room), alignment = alignment_of(move);
    uintptr_t begin = (uintptr_t)move->room.begin, address = begin;
    if (!owns_device_only_block(move) && ferry_present_find(&device->present, begin, begin + bytes))
        return FERRY_OK;
    ferry_block *memory = NULL;
    if (!has(move, FERRY_MOVE_PREALLOCATED)) {
        ferry_status status = ferry_pool_allocate(&device->memory, bytes + alignment - BLOCK_ALIGNMENT, NULL, &memory);
        if (status != FERRY_OK)
            return ferry_fail(status, "cannot allocate '%s': %s", move->item.name, ferry_failure());
        memory->host_begin = memory->host_end = 0;
        address = (memory->address + alignment - 1) & -alignment;
    }
    if (owns_device_only_block(move))
        point_at(move, begin = address);
    ferry_present_add(&device->present, (uintptr_t)move->room.base, begin, begin + bytes, address - begin, memory);
    return FERRY_OK;
}

static ferry_status prepare_block(ferry_stream *stream, ferry_moved *move)
{
    if (move->lasting)
        return ferry_lasting_lend(stream, move->lasting, &move->item, &move->is_lent);
    if (!allocates(move) || !(move->alignment || has(move, FERRY_MOVE_DEVICE_ONLY)))
        return FERRY_OK;
    pthread_mutex_lock(&stream->device->lock);
    ferry_status status = place_block(stream->device, move);
    pthread_mutex_unlock(&stream->device->lock);
    if (status == FERRY_OK)
        status = act(stream, ferry_data_enter, move->room, 0);
    move->is_counted = status == FERRY_OK;
    return status;
}

/* All at once, so that items which overlap, and members of one struct, share a block. */
static ferry_status allocate_others(ferry_moves *moves, ferry_stream *stream)
{
    ferry_items items = {0};
    EACH_MOVE(move, moves) {
        move->room.flags &= ~(unsigned)COPIES;
        if (allocates(move) && !move->is_counted)
            ferry_items_add(&items, &move->room);
    }
    ferry_status status = ferry_data_enter(stream, &items);
    ferry_items_destroy(&items);
    /* A failure leaves some blocks with no count. Given one, they go when it is undone. */
    EACH_MOVE(move, moves)
        if (allocates(move) && !move->is_counted)
            move->is_counted =
                status == FERRY_OK || act(stream, ferry_data_enter, move->room, FERRY_MAP_NO_CREATE) == FERRY_OK;
    return status;
}

/* A pointer that itself has a copy on the device, as a global or a member, leads to the block while that lasts. */
static ferry_status attach(ferry_stream *stream, const ferry_moved *move, ferry_data_action *action)
{
    ferry_item pointer = {.name = move->item.name, .pointer = move->item.pointer};
    return pointer.pointer ? act(stream, action, pointer, FERRY_MAP_POINTER_ONLY) : FERRY_OK;
}

static ferry_status free_block(ferry_stream *stream, const ferry_moved *move)
{
    ferry_item room = move->room;
    room.pointer = NULL;
    if (!copied_bytes(&room))
        room = (ferry_item){.name = room.name, .begin = (void *)find_block(stream->device, &room).begin, .bytes = 1};
    return act(stream, ferry_data_exit, room, 0);
}

/* ---- Copies ---- */

static ferry_status copy_between(ferry_stream *stream, const ferry_moved *move, unsigned way)
{
    size_t bytes = copied_bytes(&move->item);
    uintptr_t host = (uintptr_t)move->host.begin;
    uintptr_t device =
        (uintptr_t)(stream ? ferry_memory_mapped(NULL, stream->device, move->item.begin, bytes) : move->item.begin);
    uintptr_t to = way == FERRY_MAP_TO ? device : host, from = way == FERRY_MAP_TO ? host : device;
    if (stream)
        return ferry_copy(stream, way == FERRY_MAP_TO ? FERRY_TO_DEVICE : FERRY_FROM_DEVICE, to, from, bytes);
    memmove((void *)to, (const void *)from, bytes);
    return FERRY_OK;
}

static ferry_status copy_all(ferry_moves *moves, ferry_stream *stream, unsigned way, size_t *total)
{
    EACH_MOVE(move, moves) {
        if (!(move->item.flags & way) || !copied_bytes(&move->item))
            continue;
        if (move->host.name)
            FERRY_TRY(copy_between(stream, move, way));
        else if (stream)
            FERRY_TRY(act(stream, ferry_data_update, move->item, way));
        *total += stream ? copied_bytes(&move->item) : 0;
    }
    return FERRY_OK;
}

/* ---- Before and after the body ---- */

static ferry_status allocate_on_host(ferry_moves *moves)
{
    EACH_MOVE(move, moves) {
        void *memory = NULL;
        if (!owns_device_only_block(move) || !allocates(move))
            continue;
        if (posix_memalign(&memory, alignment_of(move), spanned_bytes(&move->room)) != 0)
            return ferry_fail(FERRY_NO_MEMORY, "cannot allocate '%s': out of host memory", move->item.name);
        point_at(move, (uintptr_t)memory);
        ferry_device *host = ferry_machine_get()->host;
        FERRY_TRY(ferry_data_associate(host, (uintptr_t)memory, (uintptr_t)memory, spanned_bytes(&move->room)));
    }
    return FERRY_OK;
}

static void free_on_host(const ferry_moves *moves)
{
    ferry_device *host = ferry_machine_get()->host;
    EACH_MOVE(move, moves) {
        uintptr_t memory = owns_device_only_block(move) && frees(move) ? find_block(host, &move->room).begin : 0;
        if (memory && ferry_data_disassociate(host, memory) == FERRY_OK)
            free((void *)memory);
    }
}

static ferry_status allocate_on_device(ferry_moves *moves, ferry_stream *stream)
{
    EACH_MOVE(move, moves) {
        move->room.pointer = NULL;
        FERRY_TRY(prepare_block(stream, move));
    }
    FERRY_TRY(allocate_others(moves, stream));
    EACH_MOVE(move, moves) {
        FERRY_TRY((has(move, FERRY_MOVE_ONLY_CHECKS) ? check_pointer : check_present)(stream->device, move));
        FERRY_TRY(attach(stream, move, ferry_data_enter));
    }
    return FERRY_OK;
}

ferry_status ferry_moves_send(ferry_moves *moves, ferry_stream *stream)
{
    EACH_MOVE(move, moves)
        FERRY_TRY(check_move(move));
    FERRY_TRY(stream ? allocate_on_device(moves, stream) : allocate_on_host(moves));
    return copy_all(moves, stream, FERRY_MAP_TO, &moves->sent);
}

static void take_back_lent(ferry_moves *moves, ferry_device *device)
{
    EACH_MOVE(move, moves)
        if (move->is_lent)
            ferry_data_disassociate(device, (uintptr_t)move->item.begin);
}

ferry_status ferry_moves_receive(ferry_moves *moves, ferry_stream *stream)
{
    FERRY_TRY(copy_all(moves, stream, FERRY_MAP_FROM, &moves->received));
    if (!stream) {
        free_on_host(moves);
        return FERRY_OK;
    }
    EACH_MOVE(move, moves) {
        move->is_counted = false;
        if (frees(move))
            FERRY_TRY(free_block(stream, move));
    }
    take_back_lent(moves, stream->device);
    return FERRY_OK;
}

void ferry_moves_undo(ferry_moves *moves, ferry_stream *stream)
{
    EACH_MOVE(move, moves)
        if (move->is_counted)
            free_block(stream, move);
    take_back_lent(moves, stream->device);
    EACH_MOVE(move, moves)
        move->is_counted = move->is_lent = false;
    moves->sent = moves->received = 0;
}

void ferry_moves_report(const ferry_moves *moves)
{
    static const char *const ways[] = {"nocopy", "in", "out", "inout"};
    EACH_MOVE(move, moves)
        if (!has(move, FERRY_MOVE_ONLY_CHECKS))
            fprintf(stderr, "    %s %s: %zu bytes%s%s\n", ways[move->item.flags & COPIES], move->item.name,
                    copied_bytes(&move->item), allocates(move) ? ", allocated" : "", frees(move) ? ", freed" : "");
}
