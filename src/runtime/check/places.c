#include "check/places.h"

#include "base/pages.h"
#include "check/findings.h"
#include "check/host_memory.h"
#include "check/repeats.h"
#include "check/shadow.h"
#include "check/validity.h"
#include "data/present.h"
#include "device/device.h"
#include "device/segments.h"
#include "report/dialect.h"

#include <stdlib.h>
#include <string.h>

typedef struct named {
    ferry_range range;
    ferry_variable variable;
} named;

typedef struct allocation {
    ferry_range range; /* with its guards */
    size_t guard;
    bool is_held, has_mappings;
    bool is_users;           /* the program must free it */
    ferry_variable variable; /* its own, or else that of its latest mapping */
    uintptr_t bias;
} allocation;

/* A mapping. Several devices may map the same host bytes; each goes in the first layer that has room. */
typedef struct pairing {
    ferry_range host, device;
    int layer;
    bool has_host;
} pairing;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ferry_range_map variables, allocations, by_device, layers[FERRY_MOST_COPIES];
static int layer_count;
static atomic_ulong generation = 1; /* of the pairings */

static ferry_range *holding(const ferry_range_map *set, uintptr_t address)
{
    return ferry_range_map_overlap(set, address, address + 1);
}

static pairing *pairing_on_host(uintptr_t begin, uintptr_t end)
{
    ferry_range *found = NULL;
    for (int i = 0; i < layer_count && !found; i++)
        found = ferry_range_map_overlap(&layers[i], begin, end);
    return FERRY_OWNER(found, pairing, host);
}

static allocation *allocation_at(uintptr_t address)
{
    return FERRY_OWNER(holding(&allocations, address), allocation, range);
}

static named *variable_at(uintptr_t address)
{
    return FERRY_OWNER(holding(&variables, address), named, range);
}

/* ---- Look-ups ---- */

/* Narrows `copies` to where the set's answer for `address - bias` stays the same, and gives that answer. */
static ferry_range *narrow(ferry_copies *copies, const ferry_range_map *set, uintptr_t address, uintptr_t bias)
{
    uintptr_t key = address - bias;
    ferry_range *before = ferry_range_map_at_or_before(set, key);
    ferry_range *inside = before && key < before->end ? before : NULL;
    const ferry_range *after = inside ? NULL : ferry_range_map_at_or_after(set, key);
    uintptr_t below = key - (inside ? inside->begin : before ? before->end : 0);
    uintptr_t above = (inside ? inside->end : after ? after->begin : UINTPTR_MAX) - key;
    if (below < address - copies->begin)
        copies->begin = address - below;
    if (above < copies->end - address)
        copies->end = address + above;
    return inside;
}

static ferry_copies find_copies(uintptr_t address)
{
    ferry_copies copies = {.end = UINTPTR_MAX, .has_host = true};
    const pairing *own = FERRY_OWNER(narrow(&copies, &by_device, address, 0), pairing, device);
    if (own)
        copies.bias = own->device.begin - own->host.begin;
    for (int i = 0; i < layer_count; i++) {
        const pairing *each = FERRY_OWNER(narrow(&copies, &layers[i], address, copies.bias), pairing, host);
        if (each) {
            copies.biases[copies.count++] = each->device.begin - each->host.begin;
            copies.has_host &= each->has_host;
        }
    }
    return copies;
}

const ferry_copies *ferry_copies_at(uintptr_t address)
{
    enum { RECENT = 8 };
    static _Thread_local struct {
        unsigned long generation;
        unsigned count;
        ferry_copies copies[RECENT];
    } recent;
    if (recent.generation != generation) {
        recent.generation = generation;
        recent.count = 0;
    }
    for (unsigned i = 0; i < recent.count && i < RECENT; i++)
        if (address >= recent.copies[i].begin && address < recent.copies[i].end)
            return &recent.copies[i];
    ferry_copies *copies = &recent.copies[recent.count++ % RECENT];
    pthread_mutex_lock(&lock);
    *copies = find_copies(address);
    pthread_mutex_unlock(&lock);
    return copies;
}

static void locate_on_host(ferry_whereabouts *where)
{
    const named *known = variable_at(where->address);
    where->is_mapped = pairing_on_host(where->address, where->address + 1) != NULL;
    where->is_known = known != NULL;
    if (known)
        where->variable = known->variable;
}

static void locate_in_allocation(ferry_whereabouts *where, const allocation *around)
{
    const ferry_variable *variable = &around->variable;
    bool is_inside = !around->has_mappings && where->address >= variable->begin && where->address < variable->end;
    where->kind = !around->is_held ? FERRY_GIVEN_BACK : is_inside ? FERRY_ON_DEVICE : FERRY_BESIDE;
    where->is_known = true;
    where->is_mapped = around->has_mappings;
    where->variable = *variable;
    where->address -= around->bias;
}

ferry_whereabouts ferry_whereabouts_of(uintptr_t address)
{
    ferry_whereabouts where = {.address = address};
    pthread_mutex_lock(&lock);
    const pairing *own = FERRY_OWNER(holding(&by_device, address), pairing, device);
    ferry_copies gap = {.end = UINTPTR_MAX};
    const allocation *around = FERRY_OWNER(narrow(&gap, &allocations, address, 0), allocation, range);
    where.begin = gap.begin;
    where.end = gap.end;
    if (own) {
        where.kind = FERRY_ON_DEVICE;
        where.address += own->host.begin - own->device.begin;
    }
    if (around && !own)
        locate_in_allocation(&where, around);
    else
        locate_on_host(&where);
    pthread_mutex_unlock(&lock);
    return where;
}

bool ferry_places_next_mapped(uintptr_t address, ferry_variable *out)
{
    pthread_mutex_lock(&lock);
    const named *next = NULL;
    for (; (next = FERRY_OWNER(ferry_range_map_at_or_after(&variables, address), named, range));
         address = next->range.end) {
        const pairing *own = pairing_on_host(next->range.begin, next->range.end);
        if (own && own->has_host)
            break;
    }
    if (next)
        *out = next->variable;
    pthread_mutex_unlock(&lock);
    return next != NULL;
}

/* ---- Names ---- */

static void forget_variables(uintptr_t begin, uintptr_t end)
{
    for (ferry_range *old = NULL; (old = ferry_range_map_overlap(&variables, begin, end));) {
        ferry_range_map_remove(&variables, old);
        free(FERRY_OWNER(old, named, range));
    }
}

static named *add_variable(const ferry_variable *variable)
{
    forget_variables(variable->begin, variable->end);
    named *added =
        ferry_duplicate(&(named){{.begin = variable->begin, .end = variable->end}, *variable}, sizeof *added);
    ferry_range_map_insert(&variables, &added->range);
    return added;
}

FERRY_API void ferry_checker_describe(const ferry_description *description)
{
    const char *name = description->name;
    ferry_variable variable = {.name = name,
                               .item = description->item,
                               .members = description->members,
                               .flags = description->flags,
                               .base = (uintptr_t)description->base,
                               .begin = (uintptr_t)description->begin,
                               .end = (uintptr_t)description->begin + description->bytes};
    if (!ferry_checking || !variable.begin || variable.end <= variable.begin)
        return;
    for (int i = 0; i < FERRY_MOST_DIMENSIONS && description->steps[i]; i++)
        variable.steps[i] = description->steps[i];
    if (!description->is_inferred)
        ferry_host_memory_check(&variable, description->array_bytes);
    pthread_mutex_lock(&lock);
    named *old = variable_at(variable.begin);
    if (!pairing_on_host(variable.begin, variable.end) && !(old && old->variable.is_distributed)) {
        add_variable(&variable);
    } else if (old && !old->variable.steps[0] && !old->variable.item) {
        old->variable.name = name;
        old->variable.base = variable.base;
        old->variable.members = variable.members;
        memcpy(old->variable.steps, variable.steps, sizeof variable.steps);
    }
    pthread_mutex_unlock(&lock);
}

/* The host may change it before any device has its copy, so writes are watched from now on. */
void ferry_checker_declared(const ferry_global *global)
{
    uintptr_t begin = (uintptr_t)global->address;
    const char *item = global->bytes <= FERRY_SCALAR_BYTES ? global->name : NULL;
    pthread_mutex_lock(&lock);
    if (!variable_at(begin))
        add_variable(&(ferry_variable){
            .name = global->name, .item = item, .base = begin, .begin = begin, .end = begin + global->bytes});
    pthread_mutex_unlock(&lock);
    ferry_shadow_set(begin, begin + global->bytes, FERRY_STATE_TWINNED);
}

/* A kernel that allocates may get the same block in each iteration, and so is beyond the search for conflicts. */
void ferry_checker_shared_block(const void *block, size_t bytes)
{
    uintptr_t begin = (uintptr_t)block;
    ferry_checker_fence();
    pthread_mutex_lock(&lock);
    if (bytes)
        add_variable(&(ferry_variable){.base = begin, .begin = begin, .end = begin + bytes});
    pthread_mutex_unlock(&lock);
}

void ferry_checker_name_array(const char *name, const void *storage, size_t bytes, int rank, const size_t *steps,
                              const long *firsts)
{
    uintptr_t begin = (uintptr_t)storage;
    ferry_variable variable = {
        .name = name, .item = name, .base = begin, .begin = begin, .end = begin + bytes, .is_distributed = true};
    memcpy(variable.steps, steps, (size_t)rank * sizeof *steps);
    memcpy(variable.firsts, firsts, (size_t)rank * sizeof *firsts);
    pthread_mutex_lock(&lock);
    if (bytes)
        add_variable(&variable);
    pthread_mutex_unlock(&lock);
}

void ferry_checker_forget_array(const void *storage, size_t bytes)
{
    if (bytes)
        ferry_places_lose_host((uintptr_t)storage, (uintptr_t)storage + bytes);
}

/* Memory that a routine mapped or allocated takes the name of the first pointer through which a kernel gets it. */
void ferry_checker_launching(const ferry_call *call)
{
    ferry_repeats_expect(call);
    pthread_mutex_lock(&lock);
    for (const ferry_address *address = call->addresses; address < call->addresses + call->address_count; address++) {
        uintptr_t value = ((const uintptr_t *)call->arguments)[address->slot];
        const pairing *own = FERRY_OWNER(holding(&by_device, value), pairing, device);
        named *mapped = own                                 ? variable_at(own->host.begin)
                        : ferry_shared_holds((void *)value) ? variable_at(value)
                                                            : NULL;
        allocation *around = allocation_at(value);
        if (mapped && !mapped->variable.name)
            mapped->variable.name = address->name;
        if (around && !around->variable.name)
            around->variable.name = address->name;
    }
    pthread_mutex_unlock(&lock);
}

/* ---- Device memory ---- */

void ferry_places_add_allocation(uintptr_t address, size_t bytes, size_t guard)
{
    allocation added = {.range = {.begin = address - guard, .end = address + bytes + guard}, .guard = guard};
    ferry_shadow_reset(added.range.begin, added.range.end);
    pthread_mutex_lock(&lock);
    ferry_range_map_insert(&allocations, &((allocation *)ferry_duplicate(&added, sizeof added))->range);
    pthread_mutex_unlock(&lock);
}

size_t ferry_places_forget_allocation(uintptr_t address)
{
    pthread_mutex_lock(&lock);
    allocation *old = allocation_at(address);
    ferry_range_map_remove(&allocations, &old->range);
    pthread_mutex_unlock(&lock);
    size_t guard = old->guard;
    free(old);
    return guard;
}

bool ferry_places_allocation(uintptr_t *begin, uintptr_t *end)
{
    pthread_mutex_lock(&lock);
    const allocation *around = allocation_at(*begin);
    if (around) {
        *begin = around->range.begin + around->guard;
        *end = around->range.end - around->guard + FERRY_GRANULE;
    }
    pthread_mutex_unlock(&lock);
    return around != NULL;
}

void ferry_checker_allocated(const ferry_block *block, size_t bytes)
{
    uintptr_t begin = block->address;
    pthread_mutex_lock(&lock);
    allocation *own = allocation_at(begin);
    if (own) {
        *own = (allocation){.range = own->range, .guard = own->guard, .is_held = true};
        own->variable =
            (ferry_variable){.base = begin, .begin = begin, .end = begin + bytes, .site = ferry_user_site()};
        ferry_shadow_open(begin, begin + bytes);
    }
    pthread_mutex_unlock(&lock);
}

void ferry_checker_users_block(const ferry_block *block)
{
    pthread_mutex_lock(&lock);
    allocation *own = allocation_at(block->address);
    if (own)
        own->is_users = true;
    pthread_mutex_unlock(&lock);
}

size_t ferry_places_leaks(ferry_variable **out)
{
    size_t count = 0;
    pthread_mutex_lock(&lock);
    for (ferry_range *each = ferry_range_map_at_or_after(&allocations, 0); each;
         each = ferry_range_map_next(&allocations, each)) {
        const allocation *own = FERRY_OWNER(each, allocation, range);
        if (!own->is_held || !(own->is_users || ferry_directive_has(own->variable.site.directive, "enter")))
            continue;
        *out = ferry_grow(*out, count, sizeof **out);
        (*out)[count++] = own->variable;
    }
    pthread_mutex_unlock(&lock);
    return count;
}

void ferry_checker_released(const ferry_block *block)
{
    pthread_mutex_lock(&lock);
    allocation *own = allocation_at(block->address);
    if (own) {
        own->is_held = false;
        ferry_shadow_reset(block->address, block->address + block->bytes);
    }
    pthread_mutex_unlock(&lock);
}

/* ---- Locals: a later frame must not inherit the states of an earlier one's variables ---- */

_Thread_local uintptr_t ferry_checker_lowest_local = UINTPTR_MAX;
static _Thread_local uintptr_t stack_end;

static void watch_if_local(uintptr_t address)
{
    pthread_attr_t attributes;
    if (!stack_end && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *stack = NULL;
        size_t bytes = 0;
        pthread_attr_getstack(&attributes, &stack, &bytes);
        pthread_attr_destroy(&attributes);
        stack_end = (uintptr_t)stack + bytes;
    }
    if (address > (uintptr_t)__builtin_frame_address(0) && address < stack_end && address < ferry_checker_lowest_local)
        ferry_checker_lowest_local = address;
}

/* A mapping that outlives its variable keeps its states, since the next variable there will seem to be present. */
void ferry_checker_forget_locals(uintptr_t frame)
{
    uintptr_t begin = ferry_checker_lowest_local;
    if (frame > stack_end) /* a coroutine's */
        return;
    ferry_checker_lowest_local = frame;
    pthread_mutex_lock(&lock);
    bool is_mapped = pairing_on_host(begin, frame) != NULL;
    if (!is_mapped)
        forget_variables(begin, frame);
    pthread_mutex_unlock(&lock);
    if (!is_mapped)
        ferry_shadow_reset(begin, frame);
}

/* ---- Mappings ---- */

/* A program may map addresses that have no memory behind them, only to give device memory a name. */
static void add_pairing(const ferry_mapping *mapping)
{
    pairing *added = ferry_new(sizeof *added);
    *added = (pairing){.host = {.begin = mapping->host.begin, .end = mapping->host.end},
                       .device = {.begin = mapping->device.begin, .end = mapping->device.end},
                       .has_host = ferry_has_pages(mapping->host.begin, mapping->host.end)};
    while (ferry_range_map_overlap(&layers[added->layer], added->host.begin, added->host.end))
        if (++added->layer == FERRY_MOST_COPIES)
            ferry_check(NULL, NULL,
                        ferry_fail(FERRY_INVALID, "the checker follows data on at most %d devices", FERRY_MOST_COPIES));
    layer_count += added->layer == layer_count;
    ferry_range_map_insert(&layers[added->layer], &added->host);
    ferry_range_map_insert(&by_device, &added->device);
    generation++;
}

/* A description that no mapping has used yet has no site. */
static const ferry_variable *name_mapping(const ferry_mapping *mapping)
{
    named *known = variable_at(mapping->host.begin);
    bool is_first = !pairing_on_host(mapping->host.begin, mapping->host.end);
    if (!known || (known->variable.site.function && !known->variable.is_distributed && is_first))
        known = add_variable(
            &(ferry_variable){.base = mapping->base.begin, .begin = mapping->host.begin, .end = mapping->host.end});
    if (is_first)
        known->variable.site = ferry_user_site();
    return &known->variable;
}

void ferry_checker_mapped(const ferry_mapping *mapping)
{
    const ferry_range *device = &mapping->device;
    watch_if_local(mapping->host.begin);
    pthread_mutex_lock(&lock);
    allocation *around = allocation_at(device->begin);
    if (around && !ferry_range_map_overlap(&by_device, device->begin, device->end)) {
        const ferry_variable *variable = name_mapping(mapping);
        add_pairing(mapping);
        if (mapping->block) {
            if (!around->has_mappings)
                ferry_shadow_reset(around->variable.begin, around->variable.end);
            around->has_mappings = true;
            around->variable = *variable;
            around->bias = mapping->bias;
            ferry_shadow_open(device->begin, device->end);
        }
    }
    pthread_mutex_unlock(&lock);
}

void ferry_checker_unmapped(const ferry_mapping *mapping)
{
    pthread_mutex_lock(&lock);
    pairing *old = FERRY_OWNER(holding(&by_device, mapping->device.begin), pairing, device);
    bool is_paired = old && old->host.begin == mapping->host.begin;
    pthread_mutex_unlock(&lock);
    if (!is_paired)
        return;
    if (old->has_host)
        ferry_validity_settle(old->host.begin, old->host.end);
    pthread_mutex_lock(&lock);
    named *known = variable_at(old->host.begin);
    if (known)
        known->variable.ended_at = ferry_user_site();
    ferry_range_map_remove(&layers[old->layer], &old->host);
    ferry_range_map_remove(&by_device, &old->device);
    generation++;
    pthread_mutex_unlock(&lock);
    free(old);
}

uintptr_t ferry_places_lose_host(uintptr_t begin, uintptr_t end)
{
    uintptr_t mapped = 0;
    pthread_mutex_lock(&lock);
    for (int i = 0; i < layer_count; i++) {
        for (ferry_range *each = NULL, at = {.end = begin};
             (each = ferry_range_map_overlap(&layers[i], at.end, end));) {
            pairing *lost = FERRY_OWNER(each, pairing, host);
            if (lost->has_host && !mapped)
                mapped = each->begin > begin ? each->begin : begin;
            lost->has_host = false;
            generation++;
            if ((at.end = each->end) >= end)
                break;
        }
    }
    bool was_mapped = ferry_range_map_overlap(&variables, begin, end) != NULL;
    if (!mapped)
        forget_variables(begin, end);
    pthread_mutex_unlock(&lock);
    if (was_mapped || *ferry_state_of(begin))
        ferry_shadow_reset(begin, end);
    return mapped;
}
