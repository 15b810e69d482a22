/* tentative.c: the compiler has inferred an extent from accesses that may not happen, as x[i - 1] does not where the
 * data says that i is an edge. So the extent may reach past the array: into other data, or into pages that cannot be
 * read or written. What the kernel does touch lies in one array, so it is readable, and is either all mapped or all
 * not. */
#include "data/tentative.h"

#include "base/least.h"
#include "check/checker.h"
#include "data/allocate.h"
#include "data/replicas.h"
#include "data/transfer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PROBES_AT_ONCE = 256, COMPARED_AT_ONCE = 64 };

/* Present in a program that AddressSanitizer watches. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
__attribute__((weak)) int __asan_address_is_poisoned(const volatile void *address);

/* How many of `bytes` can be read, from `start` on in this direction: 1 or -1. The kernel reports what would fault. */
static size_t readable_bytes(uintptr_t start, size_t bytes, long direction)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), in_first = direction > 0 ? page - start % page : start % page + 1;
    size_t readable = 0;
    for (ssize_t read = PROBES_AT_ONCE; read == PROBES_AT_ONCE && readable < bytes;) {
        char sink[PROBES_AT_ONCE];
        struct iovec probes[PROBES_AT_ONCE];
        size_t count = 0;
        for (size_t at = readable; count < PROBES_AT_ONCE && at < bytes; at += at ? page : in_first)
            probes[count++] = (struct iovec){(void *)(start + (uintptr_t)direction * at), 1};
        read = process_vm_readv(getpid(), &(struct iovec){sink, count}, 1, probes, count, 0);
        if (read > 0)
            readable += (size_t)read * page - (readable ? 0 : page - in_first);
    }
    readable = least(readable, bytes);
    for (size_t at = 0; __asan_address_is_poisoned && at < readable; at++)
        if (__asan_address_is_poisoned((void *)(start + (uintptr_t)direction * at)))
            return at;
    return readable;
}

typedef struct side {
    size_t bytes;
    const ferry_mapping *mapping; /* or null, if none of them is mapped */
} side;

static side side_after(const ferry_present *table, uintptr_t middle, uintptr_t end)
{
    const ferry_mapping *next = middle < end ? ferry_present_find(table, middle, end) : NULL;
    if (next && next->host.begin <= middle)
        return (side){least(next->host.end, end) - middle, next};
    return (side){readable_bytes(middle, (next ? next->host.begin : end) - middle, 1), NULL};
}

static side side_before(const ferry_present *table, uintptr_t begin, uintptr_t middle)
{
    const ferry_mapping *last = NULL;
    if (begin == middle)
        return (side){0};
    FERRY_EACH_MAPPING(mapping, table, begin, middle)
        last = mapping;
    if (last && last->host.end >= middle)
        return (side){least(middle - begin, middle - last->host.begin), last};
    return (side){readable_bytes(middle - 1, middle - (last ? last->host.end : begin), -1), NULL};
}

static void narrow(ferry_item *item, uintptr_t begin, size_t bytes)
{
    item->begin = (const void *)begin;
    item->bytes = bytes;
}

/* The pointer may be the start of one array and the end of another. If it points to mapped data, that is meant, unless
 * the region counts back from it; otherwise the array with more of the extent is the likelier. The pointer may also lie
 * outside its array, which is then the first that can be read. `other` gets the side that loses. */
static void clip(const ferry_present *table, ferry_item *item, ferry_item *other)
{
    uintptr_t begin = (uintptr_t)item->begin, end = begin + item->bytes, page = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t middle = (uintptr_t)item->base < begin ? begin : least((uintptr_t)item->base, end);
    side before = side_before(table, begin, middle), after = side_after(table, middle, end);
    for (uintptr_t next = begin; !before.bytes && !after.bytes && next < end; next += page - next % page)
        after = side_after(table, middle = next, end);
    bool keeps_own = after.mapping && !(item->flags & FERRY_MAP_BACKWARD);
    bool is_before = before.bytes > after.bytes && !keeps_own;
    narrow(other, 0, 0);
    if (before.mapping == after.mapping) {
        narrow(item, middle - before.bytes, before.bytes + after.bytes);
        return;
    }
    narrow(is_before ? item : other, middle - before.bytes, keeps_own ? 0 : before.bytes);
    narrow(is_before ? other : item, middle, after.bytes);
}

bool ferry_tentative_clip(const ferry_present *table, ferry_item *item)
{
    clip(table, item, &(ferry_item){0});
    return item->bytes;
}

static bool can_join(const ferry_present *table, const ferry_item *part)
{
    uintptr_t begin = (uintptr_t)part->begin;
    const ferry_mapping *mapping = ferry_present_find(table, begin, begin + part->bytes);
    return part->bytes && (!mapping || ferry_block_can_move(table, mapping->block));
}

/* A pointer such as `a - 1` lies apart from its array, which then has more of the extent than what is around it. */
static ferry_item distant_part(const ferry_present *table, const ferry_item *whole, const ferry_item *near)
{
    uintptr_t begin = (uintptr_t)whole->begin, end = begin + whole->bytes;
    ferry_item part = *whole;
    size_t most = near->bytes;
    part.bytes = 0;
    FERRY_EACH_MAPPING(mapping, table, begin, end) {
        uintptr_t from = mapping->host.begin > begin ? mapping->host.begin : begin;
        if (least(mapping->host.end, end) - from > most)
            narrow(&part, from, most = least(mapping->host.end, end) - from);
    }
    return part;
}

size_t ferry_tentative_split(const ferry_present *table, const ferry_item *item, ferry_item parts[FERRY_MOST_PARTS])
{
    const ferry_mapping *own = ferry_present_find_pointee(table, (uintptr_t)item->base);
    if (!item->base || !(item->flags & FERRY_MAP_TENTATIVE) || (own && !(item->flags & FERRY_MAP_BACKWARD)))
        return 0;
    parts[0] = parts[1] = *item;
    clip(table, &parts[0], &parts[1]);
    if (!can_join(table, &parts[0]))
        return 0;
    size_t count = 1 + can_join(table, &parts[1]);
    parts[count] = distant_part(table, item, &parts[0]);
    count += !own && can_join(table, &parts[count]);
    for (size_t i = 0; i < count; i++)
        parts[i].flags |= FERRY_MAP_TOGETHER;
    return count > 1 ? count : 0;
}

static ferry_status read_back(ferry_stream *stream, const ferry_record *record, const ferry_mapping *mapping, char *to)
{
    FERRY_TRY(ferry_replicas_gather(mapping, (ferry_interval){record->begin, record->end}));
    FERRY_TRY(ferry_copy_named(stream, FERRY_FROM_DEVICE, (uintptr_t)to, record->begin + mapping->bias,
                               record->end - record->begin, record->item.name));
    return ferry_stream_wait(stream);
}

/* The host's bytes would not do: those around the array may change while they are copied.  */
ferry_status ferry_tentative_watch(ferry_stream *stream, ferry_record *record, const ferry_mapping *mapping)
{
    if (!ferry_record_has(record, FERRY_MAP_TENTATIVE) || !ferry_record_has(record, FERRY_MAP_FROM))
        return FERRY_OK;
    record->first_contents = ferry_new(record->end - record->begin);
    return read_back(stream, record, mapping, record->first_contents);
}

ferry_status ferry_tentative_copy_changes(ferry_stream *stream, const ferry_record *record,
                                          const ferry_mapping *mapping)
{
    size_t bytes = record->end - record->begin;
    const char *before = record->first_contents;
    char *now = ferry_new(bytes), *host = (char *)record->begin;
    ferry_status status = read_back(stream, record, mapping, now);
    for (size_t start = 0; status == FERRY_OK && start < bytes; start += COMPARED_AT_ONCE) {
        size_t count = least(COMPARED_AT_ONCE, bytes - start);
        if (!memcmp(before + start, now + start, count))
            continue;
        for (size_t at = start; at < start + count; at++)
            if (before[at] != now[at])
                host[at] = now[at];
    }
    if (ferry_checking)
        ferry_checker_merged(record->begin, record->begin + mapping->bias, bytes);
    free(now);
    return status;
}
