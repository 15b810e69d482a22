#include "launch/assumptions.h"

#include "data/address.h"
#include "launch/globals.h"
#include "launch/tiles.h"

#include <string.h>

enum {
    UNCOUNTED_WORK = 16, /* in an iteration whose loops end on their data */
    LARGEST_FIXED_SIZE = 1 << 16,
    MOST_NARROW_ITERATIONS = 1 << 30,
    WIDE_ALIGNMENT = 16
};

/* ---- Pointers ---- */

/* A pointer stays within the block that its mapping has, so pointers to different blocks do not overlap. */
struct reach {
    const ferry_block *block; /* null if it overlaps nothing */
    uintptr_t value;          /* on the device */
    bool is_parted, is_read_only, must_be_aligned;
};

struct survey {
    struct reach *reaches;
    int count;
    bool are_apart, are_aligned;
    bool has_moved, has_unmoved; /* an argument whose address on the device is not the host's; one whose is */
    size_t largest_bytes;
};

static void add_reach(struct survey *survey, struct reach reach)
{
    for (const struct reach *other = survey->reaches; reach.block && other < survey->reaches + survey->count; other++)
        survey->are_apart &= other->block != reach.block || (other->is_read_only && reach.is_read_only) ||
                             (!other->is_parted && !reach.is_parted);
    survey->are_aligned &= !reach.must_be_aligned || reach.value % WIDE_ALIGNMENT == 0;
    if (reach.block && reach.block->bytes > survey->largest_bytes)
        survey->largest_bytes = reach.block->bytes;
    survey->reaches[survey->count++] = reach;
}

static void add_argument(struct survey *survey, const ferry_plan *plan, const ferry_call *call,
                         const ferry_address *address)
{
    const ferry_variant_options *options = plan->kernel->variants;
    uintptr_t value = ferry_call_word(call, address);
    ferry_mapping *mapping = NULL;
    bool stands_alone = address->rule == FERRY_ADDRESS_SNAPSHOT || !value; /* a snapshot keeps its alignment */
    if (!stands_alone)
        ferry_address_translate(plan->device, address, &value, &mapping);
    const ferry_block *block = mapping ? mapping->block : NULL;
    if (address->rule == FERRY_ADDRESS_DEVICE)
        block = ferry_pool_find(&plan->device->memory, value);
    survey->are_apart &= stands_alone || block;
    bool is_moved = mapping && mapping->bias;
    survey->has_moved |= is_moved;
    survey->has_unmoved |= !stands_alone && (!is_moved || mapping->origin == FERRY_ORIGIN_ASSOCIATED);
    add_reach(survey, (struct reach){block, value, options->parted >> address->slot & 1,
                                     options->read_only >> address->slot & 1, options->aligned >> address->slot & 1});
}

/* Null unless an attached pointer lies at this device address. */
static const ferry_attachment *attachment_at(const ferry_present *table, uintptr_t place)
{
    const ferry_mapping *holder = ferry_present_find_on_device(table, place, place + 1);
    const ferry_attachment *found =
        holder ? ferry_present_find_attachment(table, place - holder->bias, place - holder->bias + 1) : NULL;
    return found && found->count && found->place.begin == place - holder->bias ? found : NULL;
}

/* The arguments come first among the reaches, in the call's order. */
static void add_stored(struct survey *survey, const ferry_present *table, const ferry_call *call,
                       const ferry_entry_pointer *stored)
{
    int holder = stored->slot < 0 ? call->address_count + ~stored->slot : 0;
    while (stored->slot >= 0 && call->addresses[holder].slot != stored->slot)
        holder++;
    const struct reach *from = &survey->reaches[holder];
    /* A kernel, or a user who has the holder's address, may have overwritten what was attached. */
    bool is_known = from->block && !from->block->is_pinned && !from->block->is_users && !ferry_plans_store_pointers;
    const ferry_attachment *attachment = is_known ? attachment_at(table, from->value + stored->offset) : NULL;
    const ferry_mapping *target =
        attachment ? ferry_present_find_on_device(table, attachment->target, attachment->target + 1) : NULL;
    survey->are_apart &= target && target->block;
    add_reach(survey, (struct reach){target ? target->block : NULL, target ? attachment->value : 0, true,
                                     stored->is_read_only, stored->is_aligned});
}

static void survey_pointers(const ferry_plan *plan, const ferry_call *call, struct survey *survey)
{
    const ferry_variant_options *options = plan->kernel->variants;
    ferry_device *device = plan->device;
    survey->are_apart = survey->are_aligned = true;
    pthread_mutex_lock(&device->lock);
    for (int i = 0; i < call->address_count; i++)
        add_argument(survey, plan, call, &call->addresses[i]);
    for (int i = 0; i < options->stored_count; i++)
        add_stored(survey, &device->present, call, &options->stored[i]);
    for (size_t i = 0; i < plan->global_count; i++) {
        const ferry_global *global = &plan->globals[i].global;
        const ferry_mapping *mapping = ferry_globals_find(device, global);
        add_reach(survey, (struct reach){mapping ? mapping->block : NULL,
                                         .is_read_only = global->flags & FERRY_GLOBAL_CONSTANT});
    }
    pthread_mutex_unlock(&device->lock);
    survey->are_apart |= call->are_apart && !plan->global_count && !(survey->has_moved && survey->has_unmoved);
}

/* ---- All together ---- */

bool ferry_assumptions_find(const ferry_plan *plan, const ferry_call *call, ferry_size least_work,
                            ferry_assumptions *out)
{
    const ferry_variant_options *options = plan->kernel->variants;
    ferry_size depth = call->gpu_extents[2] > UNCOUNTED_WORK ? call->gpu_extents[2] : UNCOUNTED_WORK;
    ferry_size work = call->work ? call->work : call->gpu_iterations * depth;
    if (work && work < least_work)
        return false;
    struct reach reaches[(size_t)call->address_count + (size_t)options->stored_count + plan->global_count + 1];
    memset(reaches, 0, sizeof reaches);
    struct survey pointers = {.reaches = reaches};
    if (options->parted || options->stored_count)
        survey_pointers(plan, call, &pointers);
    /* Where the host cannot count the iterations, the largest array tells. */
    if (!work && pointers.largest_bytes < least_work)
        return false;

    *out = (ferry_assumptions){.apart = pointers.are_apart,
                               .narrow = options->is_counted && call->gpu_iterations > 0 &&
                                         call->gpu_iterations <= MOST_NARROW_ITERATIONS,
                               .width = 1};
    bool can_widen = out->apart && pointers.are_aligned && plan->device->backend->specialises_pointers;
    if (can_widen && out->narrow && call->gpu_iterations % (size_t)options->width == 0)
        out->width = options->width;
    for (int i = 0; i < pointers.count; i++)
        out->aligned |= can_widen && out->width == options->width && reaches[i].must_be_aligned;
    if (out->apart && out->width == 1)
        out->tile_side = ferry_tiles_choose(&options->tiling, call, &plan->device->info, &out->whole_tiles);
    return true;
}

void ferry_assumptions_fix(const ferry_plan *plan, const ferry_call *call, bool with_sizes, ferry_assumptions *assumes)
{
    const ferry_variant_options *options = plan->kernel->variants;
    for (int i = 0; i < options->fixable_count; i++) {
        const ferry_fixable *fixable = &options->fixables[i];
        const char *word = (const char *)call->arguments + (size_t)fixable->slot * sizeof(ferry_size);
        unsigned short_value = 0;
        unsigned long value = 0;
        if (!fixable->is_table && fixable->bytes == sizeof short_value)
            value = *(unsigned *)memcpy(&short_value, word, sizeof short_value);
        else
            memcpy(&value, word, sizeof value);
        if (fixable->is_table ? plan->device->backend->specialises_pointers
                              : with_sizes && value <= LARGEST_FIXED_SIZE) {
            assumes->fixed |= 1U << i;
            assumes->values[i] = value;
        }
    }
}

bool ferry_assumptions_equal(const ferry_assumptions *a, const ferry_assumptions *b)
{
    return a->apart == b->apart && a->aligned == b->aligned && a->narrow == b->narrow && a->width == b->width &&
           a->tile_side == b->tile_side && a->whole_tiles == b->whole_tiles && a->fixed == b->fixed &&
           memcmp(a->values, b->values, sizeof a->values) == 0;
}
