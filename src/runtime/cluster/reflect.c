/* reflect.c: plans an exchange on first use, keeps it with the array's storage, and runs its rounds. */
#include "base/settings.h"
#include "cluster/exchange.h"
#include "cluster/storage.h"
#include "cluster/types.h"

enum choice { SHORTEST, DIRECT, PERSISTENT, STAGED, CHOICES };

/* ---- Rounds ---- */

/* On the host, because reduce_shadow is too rare to deserve kernels. */
static void add_box(const ferry_exchange *self, ferry_location inbox, const ferry_box *box)
{
    const ferry_element_type *type = ferry_element_type_of(self->site, self->data.name, self->type);
    long bytes = ferry_box_bytes(box);
    ferry_location sums = ferry_scratch_create(self->site, NULL, 2 * bytes);
    ferry_box reading = ferry_box_reversed(box);
    inbox.address += box->offset[FERRY_FROM];
    ferry_enqueue_bytes(self->site, ferry_on_host(sums.address + bytes), inbox, bytes);
    ferry_pack(self->site, sums, self->data, &reading);
    type->accumulate(sums.address, NULL, sums.address + bytes, bytes / (long)type->bytes);
    ferry_unpack(self->site, self->data, sums, box);
    ferry_scratch_destroy(sums);
}

static bool try_to_unpack(ferry_exchange *self, ferry_link *link)
{
    ferry_location inbox = {0};
    if (!link->path->receive(self, link, &inbox))
        return false;
    FERRY_EACH(box, link->neighbour->in.boxes) {
        if (self->flags & FERRY_REFLECT_REDUCE)
            add_box(self, inbox, box);
        else if (inbox.address)
            ferry_enqueue_box(self->site, self->array, inbox, box);
    }
    return true;
}

static bool advance_round(ferry_operation *operation)
{
    ferry_exchange *self = (ferry_exchange *)operation;
    bool is_complete = true;
    FERRY_EACH(link, self->links) {
        /* Sums are taken in the order of the ranks, so that they repeat from run to run. */
        if (link->is_awaited && (is_complete || !(self->flags & FERRY_REFLECT_REDUCE)))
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
    self->array = ferry_locate(self->site, self->data, self->hull);
    operation->advance = advance_round;
    return advance_round(operation);
}

/* One event for each path. The first gets the time. */
static void report_round(const ferry_exchange *self, const ferry_span *span)
{
    FERRY_EACH(link, self->links) {
        size_t bytes = 0;
        bool is_first_of_path = true;
        FERRY_EACH(other, self->links) {
            is_first_of_path &= other >= link || other->path != link->path;
            bytes += other->path == link->path ? (size_t)other->neighbour->in.bytes : 0;
        }
        if (is_first_of_path)
            FERRY_FINISH(link == self->links.items ? span : NULL, .kind = FERRY_EVENT_HALO, .site = self->site,
                         .device = self->device, .name = self->data.name, .detail = link->path->name, .bytes = bytes);
        if (is_first_of_path && self->device && link->path->is_between_devices)
            FERRY_FINISH(NULL, .kind = FERRY_EVENT_BYTES_PEER, .site = self->site, .device = self->device,
                         .name = self->data.name, .bytes = bytes);
    }
}

static void run_round(const ferry_site *site, ferry_exchange *self, const int *async)
{
    if (!self->links.count)
        return;
    ferry_operation_finish(&self->operation);
    ferry_span span = ferry_span_start(NULL);
    self->round++;
    self->site = site;
    self->array = ferry_locate(site, self->data, self->hull);
    if (self->array.device != self->device)
        ferry_job_fail(site, "the current device has changed since the shadow of '%s' was first exchanged",
                       self->data.name);
    FERRY_EACH(link, self->links) {
        ferry_location outbox = link->path->outbox(self, link);
        FERRY_EACH(box, link->neighbour->out.boxes)
            if (outbox.address)
                ferry_enqueue_box(site, outbox, self->array, box);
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

static void plan(ferry_exchange *self, const ferry_array *array)
{
    self->data = (ferry_data){array->is.name, array->layout.storage, self->flags & FERRY_REFLECT_DEVICE};
    self->device = self->data.on_device ? ferry_bridge_device(self->site) : NULL;
    self->type = array->type;
    self->halo = ferry_halo_plan(array, self->widths, self->flags);
    self->hull = FERRY_EMPTY_HULL;
    FERRY_EACH(neighbour, self->halo) {
        FERRY_PUSH(self->links, (ferry_link){.neighbour = neighbour});
        FERRY_EACH(box, neighbour->in.boxes)
            ferry_box_widen(box, FERRY_TO, &self->hull);
        FERRY_EACH(box, neighbour->out.boxes)
            ferry_box_widen(box, FERRY_FROM, &self->hull);
    }
    open_links(self);
}

static bool is_for(const ferry_exchange *exchange, const ferry_width *widths, int rank, unsigned flags)
{
    bool same = exchange->flags == flags;
    for (int i = 0; same && i < rank; i++) {
        const ferry_width *own = &exchange->widths[i];
        same = own->below == widths[i].below && own->above == widths[i].above && own->periodic == widths[i].periodic;
    }
    return same;
}

static ferry_exchange *find_exchange(const ferry_site *site, const ferry_array *array, const ferry_width *given,
                                     unsigned flags)
{
    ferry_storage *storage = ferry_storage_of(site, array);
    ferry_width widths[FERRY_MAX_AXES];
    ferry_halo_widths(site, array, given, widths);
    for (ferry_exchange *known = storage->exchanges; known; known = known->next)
        if (is_for(known, widths, array->is.rank, flags))
            return known;

    ferry_exchange *self = ferry_new(sizeof *self);
    *self = (ferry_exchange){.operation.subjects = {storage}, .flags = flags, .next = storage->exchanges, .site = site};
    memcpy(self->widths, widths, (size_t)array->is.rank * sizeof *widths);
    storage->exchanges = self;
    plan(self, array);
    return self;
}

void ferry_exchanges_destroy(ferry_exchange *first)
{
    for (ferry_exchange *self = first, *next = NULL; self; self = next) {
        next = self->next;
        FERRY_EACH(link, self->links)
            link->path->close(self, link);
        ferry_direct_destroy(self);
        free(self->links.items);
        ferry_halo_destroy(&self->halo);
        free(self);
    }
}

/* ---- Directives ---- */

void ferry_reflect(const ferry_site *site, ferry_array *array, const ferry_width *widths, unsigned flags,
                   const int *async)
{
    run_round(site, find_exchange(site, array, widths, flags), async);
}

void ferry_reflect_init(const ferry_site *site, ferry_array *array, const ferry_width *widths, unsigned flags)
{
    ferry_exchange *exchange = find_exchange(site, array, widths, flags);
    array->storage->prepared[exchange->data.on_device] = exchange;
}

void ferry_reflect_do(const ferry_site *site, ferry_array *array, unsigned flags, const int *async)
{
    bool on_device = flags & FERRY_REFLECT_DEVICE;
    ferry_exchange *exchange = ferry_storage_of(site, array)->prepared[on_device];
    if (!exchange)
        ferry_job_fail(site, "'%s' has had no reflect_init%s", array->is.name,
                       on_device ? " with acc" : " without acc");
    run_round(site, exchange, async);
}
