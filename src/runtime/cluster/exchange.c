/* exchange.c: plans an exchange on first use, keeps it with its arrays' storage, and runs its rounds. */
#include "cluster/exchange.h"
#include "base/settings.h"
#include "cluster/storage.h"
#include "cluster/types.h"

enum choice { SHORTEST, DIRECT, PERSISTENT, STAGED, CHOICES };

/* ---- Rounds ---- */

static ferry_exchange_part *part_of(const ferry_exchange *self, const ferry_faces *faces, const ferry_box *box)
{
    return &self->parts.items[faces->arrays.items[box - faces->boxes.items]];
}

/* On the host, because reduce_shadow is too rare to deserve kernels. */
static void add_box(const ferry_exchange_part *part, ferry_location inbox, const ferry_box *box)
{
    const ferry_element_type *type = ferry_element_type_of(part->site, part->data.name, part->storage->whole.type);
    long bytes = ferry_box_bytes(box);
    ferry_location sums = ferry_scratch_create(part->site, NULL, 2 * bytes);
    ferry_box reading = ferry_box_reversed(box);
    inbox.address += box->offset[FERRY_FROM];
    ferry_enqueue_bytes(part->site, ferry_on_host(sums.address + bytes), inbox, bytes);
    ferry_pack(part->site, sums, part->data, &reading);
    type->accumulate(sums.address, NULL, sums.address + bytes, bytes / (long)type->bytes);
    ferry_unpack(part->site, part->data, sums, box);
    ferry_scratch_destroy(sums);
}

static bool try_to_unpack(ferry_exchange *self, ferry_link *link)
{
    ferry_location inbox = {0};
    if (!link->path->receive(self, link, &inbox))
        return false;
    FERRY_EACH(box, link->neighbour->in.boxes) {
        const ferry_exchange_part *part = part_of(self, &link->neighbour->in, box);
        if (self->adds)
            add_box(part, inbox, box);
        else if (inbox.address)
            ferry_enqueue_box(part->site, part->location, inbox, box);
    }
    return true;
}

static bool advance_round(ferry_operation *operation)
{
    ferry_exchange *self = (ferry_exchange *)operation;
    bool is_complete = true;
    FERRY_EACH(link, self->links) {
        /* Sums are taken in the order of the ranks, so that they repeat from run to run. */
        if (link->is_awaited && (is_complete || !self->adds))
            link->is_awaited = !try_to_unpack(self, link);
        is_complete &= !link->is_awaited;
    }
    if (!is_complete)
        return false;
    ferry_bridge_wait(self->site, self->device, false);
    FERRY_EACH(link, self->links)
        if (link->path->unpacked)
            link->path->unpacked(self, link);
    return true;
}

/* Kernels that ran since the start may have spread the array over several devices. */
static bool resume_round(ferry_operation *operation)
{
    ferry_exchange *self = (ferry_exchange *)operation;
    FERRY_EACH(part, self->parts)
        part->location = ferry_locate(part->site, part->data, part->hull);
    operation->advance = advance_round;
    return advance_round(operation);
}

static size_t bytes_by_path(const ferry_exchange *self, const ferry_exchange_part *part, const ferry_path *path)
{
    long bytes = 0;
    FERRY_EACH(link, self->links)
        FERRY_EACH(box, link->neighbour->in.boxes)
            if (link->path == path && part_of(self, &link->neighbour->in, box) == part)
                bytes += ferry_box_bytes(box);
    return (size_t)bytes;
}

/* One event for each array and path. The first gets the time. */
static void report_round(const ferry_exchange *self, const ferry_span *span)
{
    FERRY_EACH(link, self->links) {
        const ferry_link *first = self->links.items;
        while (first->path != link->path)
            first++;
        for (int i = 0; first == link && i < self->parts.count; i++, span = NULL) {
            const ferry_exchange_part *part = &self->parts.items[i];
            size_t bytes = bytes_by_path(self, part, link->path);
            FERRY_FINISH(span, .kind = FERRY_EVENT_HALO, .site = part->site, .device = self->device,
                         .name = part->data.name, .detail = link->path->name, .bytes = bytes);
            if (self->device && link->path->is_between_devices)
                FERRY_FINISH(NULL, .kind = FERRY_EVENT_BYTES_PEER, .site = part->site, .device = self->device,
                             .name = part->data.name, .bytes = bytes);
        }
    }
}

static void locate_part(const ferry_exchange *self, ferry_exchange_part *part, const ferry_shadows *shadows)
{
    part->site = shadows->site;
    part->data.name = shadows->array->is.name;
    part->location = ferry_locate(part->site, part->data, part->hull);
    if (part->location.device != self->device)
        ferry_job_fail(part->site, "the current device has changed since the shadow of '%s' was first exchanged",
                       part->data.name);
}

void ferry_exchange_run(ferry_exchange *self, const ferry_shadows *list, const int *async)
{
    if (!self->links.count)
        return;
    ferry_operation_finish(&self->operation);
    ferry_span span = ferry_span_start(NULL);
    const ferry_site *site = self->site = list->site;
    self->round++;
    for (int i = 0; i < self->parts.count; i++)
        locate_part(self, &self->parts.items[i], &list[i]);
    FERRY_EACH(link, self->links) {
        ferry_location outbox = link->path->outbox(self, link);
        FERRY_EACH(box, link->neighbour->out.boxes)
            if (outbox.address)
                ferry_enqueue_box(site, outbox, part_of(self, &link->neighbour->out, box)->location, box);
        if (link->path->packed)
            link->path->packed(self, link);
    }
    ferry_bridge_wait(site, self->device, false);
    FERRY_EACH(link, self->links) {
        link->path->send(self, link);
        link->is_awaited = true;
    }
    self->operation.advance = async ? resume_round : advance_round;
    ferry_operation_run(&self->operation, async);
    if (ferry_events_wanted)
        report_round(self, &span);
}

/* ---- Plans ---- */

static enum choice chosen_path(const ferry_site *site)
{
    static const char *const names[] = {[DIRECT] = "direct", [PERSISTENT] = "persistent", [STAGED] = "staged"};
    const char *name = ferry_setting_value(FERRY_SETTING_HALO);
    for (int choice = DIRECT; name && choice < CHOICES; choice++)
        if (strcmp(name, names[choice]) == 0)
            return choice;
    if (name)
        ferry_job_fail(site, "FERRY_HALO: '%s' is not direct, persistent or staged", name);
    return SHORTEST;
}

static void open_links(ferry_exchange *self)
{
    enum choice choice = chosen_path(self->site);
    if (choice == SHORTEST || choice == DIRECT)
        ferry_direct_open(self);
    FERRY_EACH(link, self->links) {
        if (link->path)
            continue;
        int rank = link->neighbour->rank;
        if (rank == ferry_job_rank)
            ferry_local_open(self, link);
        else if (choice == DIRECT)
            ferry_job_fail(self->site, "FERRY_HALO is direct, but rank %d cannot map the %s memory of rank %d",
                           ferry_job_rank, ferry_bridge_kind(self->device), rank);
        else if (choice == PERSISTENT && !ferry_mpi_reaches(self->device))
            ferry_job_fail(self->site, "FERRY_HALO is persistent, but this MPI cannot reach %s memory",
                           ferry_bridge_kind(self->device));
        else
            ferry_message_open(self, link, choice == STAGED || !ferry_mpi_reaches(self->device));
    }
}

static void add_part(ferry_exchange *self, const ferry_shadows *shadows)
{
    const ferry_array *array = shadows->array;
    ferry_exchange_part part = {.storage = ferry_storage_of(shadows->site, array),
                                .flags = shadows->flags,
                                .hull = FERRY_EMPTY_HULL,
                                .data = {array->is.name, array->layout.storage, shadows->flags & FERRY_REFLECT_DEVICE}};
    ferry_halo_widths(shadows->site, array, shadows->widths, part.widths);
    ferry_halo halo = ferry_halo_plan(array, part.widths, part.flags);
    FERRY_EACH(neighbour, halo) {
        FERRY_EACH(box, neighbour->in.boxes)
            ferry_box_widen(box, FERRY_TO, &part.hull);
        FERRY_EACH(box, neighbour->out.boxes)
            ferry_box_widen(box, FERRY_FROM, &part.hull);
    }
    ferry_halo_join(&self->halo, &halo, self->parts.count);
    FERRY_PUSH(self->parts, part);
    FERRY_PUSH(part.storage->exchanges, self); // NOLINT(bugprone-sizeof-expression): a list of pointers
}

static bool is_for(const ferry_exchange_part *part, const ferry_shadows *shadows)
{
    if (part->storage != shadows->array->storage || part->flags != shadows->flags)
        return false;
    ferry_width widths[FERRY_MAX_AXES];
    ferry_halo_widths(shadows->site, shadows->array, shadows->widths, widths);
    bool same = true;
    for (int i = 0; same && i < shadows->array->is.rank; i++) {
        const ferry_width *own = &part->widths[i];
        same = own->below == widths[i].below && own->above == widths[i].above && own->periodic == widths[i].periodic;
    }
    return same;
}

ferry_exchange *ferry_exchange_find(const ferry_shadows *list, int count)
{
    FERRY_EACH(known, ferry_storage_of(list->site, list->array)->exchanges) {
        bool same = (*known)->parts.count == count;
        for (int i = 0; same && i < count; i++)
            same = is_for(&(*known)->parts.items[i], &list[i]);
        if (same)
            return *known;
    }
    ferry_exchange *self = ferry_new(sizeof *self);
    self->site = list->site;
    self->adds = list->flags & FERRY_REFLECT_REDUCE;
    self->device = list->flags & FERRY_REFLECT_DEVICE ? ferry_bridge_device(self->site) : NULL;
    for (int i = 0; i < count; i++)
        add_part(self, &list[i]);
    FERRY_EACH(neighbour, self->halo)
        FERRY_PUSH(self->links, (ferry_link){.neighbour = neighbour});
    open_links(self);
    return self;
}

static void destroy(ferry_exchange *self)
{
    ferry_operation_finish(&self->operation);
    FERRY_EACH(part, self->parts) {
        int kept = 0;
        FERRY_EACH(other, part->storage->exchanges)
            if (*other != self)
                part->storage->exchanges.items[kept++] = *other;
        part->storage->exchanges.count = kept;
    }
    FERRY_EACH(link, self->links)
        link->path->close(self, link);
    ferry_direct_destroy(self);
    ferry_halo_destroy(&self->halo);
    free(self->links.items);
    free(self->parts.items);
    free(self);
}

void ferry_exchanges_destroy(ferry_storage *storage)
{
    while (storage->exchanges.count)
        destroy(storage->exchanges.items[0]); // NOLINT(clang-analyzer-unix.Malloc): each leaves the list
    free(storage->exchanges.items);
}
