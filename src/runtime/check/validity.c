#include "check/validity.h"

#include "base/least.h"
#include "check/findings.h"
#include "data/present.h"
#include "ferry.h"

#include <string.h>

static bool is_unwritten(const ferry_cause *cause)
{
    return cause->kind == FERRY_NEVER_WRITTEN || cause->kind == FERRY_COPIED_UNWRITTEN;
}

static bool is_all_invalid(uintptr_t address)
{
    return (*ferry_state_of(address) & FERRY_STATE_INVALID) == FERRY_STATE_INVALID;
}

/* From the address whose copies these are, to device `i`'s copy, or for -1 to the host's. */
static uintptr_t shift_to(const ferry_copies *copies, int i)
{
    return (i < 0 ? 0 : copies->biases[i]) - copies->bias;
}

/* A device that has written its own copy since the last transfer may be using it as scratch, so another device's
 * write leaves it alone. Returns whether the copies' granules are now wholly invalid. */
static bool outdate_others(const ferry_copies *copies, uintptr_t begin, uintptr_t end, ferry_cause_id cause)
{
    bool is_complete = true;
    for (int i = copies->bias && copies->has_host ? -1 : 0; i < copies->count; i++) {
        uintptr_t shift = shift_to(copies, i);
        if (!shift || (i >= 0 && copies->bias && !(*ferry_state_of(begin + shift) & FERRY_STATE_TWINNED)))
            continue;
        ferry_shadow_invalidate(begin + shift, end + shift, cause);
        is_complete &= is_all_invalid(begin + shift) && is_all_invalid(end - 1 + shift);
    }
    return is_complete;
}

void ferry_validity_write(uintptr_t begin, uintptr_t end, const ferry_cause *cause)
{
    while ((begin = ferry_shadow_find(begin, end, FERRY_STATE_INVALID | FERRY_STATE_TWINNED)) < end) {
        const ferry_copies *copies = ferry_copies_at(begin);
        uintptr_t stop = least(end, copies->end);
        if (!copies->count && !(*ferry_state_of(begin) & FERRY_STATE_DEVICE))
            ferry_shadow_note(begin, stop, ferry_cause_intern(cause));
        bool is_alone = !copies->count || (!copies->bias && !copies->has_host) ||
                        outdate_others(copies, begin, stop, ferry_cause_intern(cause));
        ferry_shadow_clear(begin, stop, FERRY_STATE_INVALID | (is_alone ? FERRY_STATE_TWINNED : 0));
        begin = stop;
    }
}

static void twin(uintptr_t one, uintptr_t other, size_t bytes)
{
    ferry_shadow_validate(one, one + bytes);
    ferry_shadow_set(one, one + bytes, FERRY_STATE_TWINNED);
    ferry_shadow_set(other, other + bytes, FERRY_STATE_TWINNED);
}

static bool holds_current_value(uintptr_t address, size_t bytes)
{
    uintptr_t invalid = address;
    return ferry_shadow_invalid_run(&invalid, address + bytes) == invalid;
}

static void settle_run(const ferry_copies *copies, uintptr_t begin, uintptr_t end)
{
    for (int i = copies->bias && copies->has_host ? -1 : 0; i < copies->count; i++) {
        uintptr_t shift = shift_to(copies, i);
        for (uintptr_t at = begin, stop = 0; shift && at < end; at = stop) {
            stop = least(end, (at / FERRY_GRANULE + 1) * FERRY_GRANULE);
            if (memcmp((void *)at, (void *)(at + shift), stop - at) == 0 && holds_current_value(at + shift, stop - at))
                twin(at, at + shift, stop - at);
        }
    }
}

void ferry_validity_settle(uintptr_t begin, uintptr_t end)
{
    while ((begin = ferry_shadow_find(begin, end, FERRY_STATE_INVALID)) < end) {
        const ferry_copies *copies = ferry_copies_at(begin);
        uintptr_t limit = least(end, copies->end);
        uintptr_t stop = ferry_shadow_invalid_run(&begin, limit);
        ferry_cause_kind kind = ferry_cause_at(begin)->kind;
        if (kind == FERRY_HOST_WROTE || kind == FERRY_DEVICE_WROTE)
            settle_run(copies, begin, stop);
        begin = stop;
    }
}

/* The host's address for the pointer at `address`, which lies on a device if `is_on_device`; 0 if it has none. */
static uintptr_t hosts_target(uintptr_t address, bool is_on_device)
{
    uintptr_t target = 0;
    memcpy(&target, (void *)address, sizeof target);
    if (!is_on_device)
        return target;
    ferry_whereabouts where = ferry_whereabouts_of(target);
    return where.kind == FERRY_ON_DEVICE && where.is_mapped ? where.address : 0;
}

void ferry_validity_settle_pointer(uintptr_t address)
{
    const ferry_copies *copies = ferry_copies_at(address);
    if (address + sizeof address > copies->end || holds_current_value(address, sizeof address) ||
        is_unwritten(ferry_cause_at(address)))
        return;
    uintptr_t target = hosts_target(address, copies->bias);
    for (int i = copies->bias && copies->has_host ? -1 : 0; target && i < copies->count; i++) {
        uintptr_t other = address + shift_to(copies, i);
        if (holds_current_value(other, sizeof other) && hosts_target(other, i >= 0) == target)
            twin(address, other, sizeof other);
    }
}

/* The device starts from the value that the program was loaded with, which the host may have changed since. */
void ferry_checker_moved(const ferry_mapping *mapping)
{
    size_t bytes = mapping->host.end - mapping->host.begin;
    twin(mapping->host.begin, mapping->device.begin, bytes);
    twin(mapping->device.begin, mapping->host.begin, bytes);
}

void ferry_checker_loaded(const ferry_mapping *mapping)
{
    for (uintptr_t at = mapping->host.begin, stop = 0; at < mapping->host.end; at = stop) {
        stop = least(mapping->host.end, (at / FERRY_GRANULE + 1) * FERRY_GRANULE);
        const ferry_cause *cause = ferry_cause_at(at);
        if (cause->kind == FERRY_HOST_WROTE && memcmp((void *)at, (void *)(at + mapping->bias), stop - at) != 0)
            ferry_shadow_invalidate(at + mapping->bias, stop + mapping->bias, ferry_cause_intern(cause));
    }
    ferry_shadow_set(mapping->host.begin, mapping->host.end, FERRY_STATE_TWINNED);
}

static void accept_run(uintptr_t begin, uintptr_t end)
{
    for (uintptr_t stop = 0; (stop = ferry_shadow_invalid_run(&begin, end)) > begin; begin = stop)
        if (!is_unwritten(ferry_cause_at(begin)))
            ferry_shadow_validate(begin, stop);
}

FERRY_API void ferry_accept_stale(const void *data, size_t bytes)
{
    for (uintptr_t at = (uintptr_t)data, end = at + bytes, stop = 0; ferry_checking && at < end; at = stop) {
        const ferry_copies *copies = ferry_copies_at(at);
        stop = least(end, copies->end);
        for (int i = -1; i < copies->count; i++) {
            uintptr_t shift = shift_to(copies, i);
            accept_run(at + shift, stop + shift);
            if (copies->count)
                ferry_shadow_set(at + shift, stop + shift, FERRY_STATE_TWINNED);
        }
    }
}

/* Copying an invalid byte is no error: only its use is. Staleness means nothing outside the data's own copies. */
static void carry_invalid(uintptr_t to, uintptr_t from, size_t bytes, bool is_same_data)
{
    ferry_site site = {0};
    for (uintptr_t at = from, stop = 0; (stop = ferry_shadow_invalid_run(&at, from + bytes)) > at; at = stop) {
        ferry_cause cause = *ferry_cause_at(at);
        if (!is_same_data && !is_unwritten(&cause))
            continue;
        if (!site.function)
            site = ferry_user_site();
        if (cause.kind == FERRY_NEVER_WRITTEN || cause.kind == FERRY_HOST_WROTE || cause.kind == FERRY_DEVICE_WROTE)
            cause = (ferry_cause){cause.kind == FERRY_NEVER_WRITTEN ? FERRY_COPIED_UNWRITTEN : FERRY_COPIED_STALE,
                                  cause.code, site};
        ferry_shadow_invalidate(at - from + to, stop - from + to, ferry_cause_intern(&cause));
    }
}

static bool are_copies(uintptr_t one, uintptr_t other)
{
    const ferry_copies *copies = ferry_copies_at(one);
    bool found = copies->bias && other == one - copies->bias;
    for (int i = 0; i < copies->count; i++)
        found |= other == one - copies->bias + copies->biases[i];
    return found;
}

/* What goes to a device from elsewhere is mostly the runtime's own, such as an attached pointer: the host keeps its
 * value. */
void ferry_validity_copy(ferry_direction direction, uintptr_t to, uintptr_t from, size_t bytes)
{
    bool is_same_data = are_copies(to, from);
    if (is_same_data) {
        twin(to, from, bytes);
    } else if (direction == FERRY_TO_DEVICE) {
        twin(to, to, bytes);
        return;
    } else {
        ferry_cause_kind kind = direction == FERRY_FROM_DEVICE ? FERRY_HOST_WROTE : FERRY_DEVICE_WROTE;
        ferry_validity_write(to, to + bytes, &(ferry_cause){.kind = kind, .site = ferry_user_site()});
    }
    carry_invalid(to, from, bytes, is_same_data);
}
