/* path_direct.c: between the ranks of one node, with no MPI call in a round.
 * Each rank has a mailbox in the memory that holds the array, which its neighbours map. A sender packs its faces
 * straight into a slot there and raises a counter. Rounds use two slots in turn, so a sender need not wait for the
 * receiver to arrive. Mapping the arrays themselves would save a local copy, but cost a second handshake, and be
 * undone whenever a data region ends. */
#include "cluster/exchange.h"

#include <stdatomic.h>
#include <stdio.h>

/* Processors fetch cache lines in pairs. */
enum { LINE_BYTES = 128, SLOTS = 2 };

/* In the receiver's host memory, one for each link. */
struct counters {
    atomic_ulong sent; /* the sender's last round */
    char gap[LINE_BYTES - sizeof(atomic_ulong)];
    atomic_ulong taken;    /* the last round that the receiver has unpacked */
    atomic_bool is_mapped; /* the sender has not yet given up the slots */
    char end[LINE_BYTES - 2 * sizeof(atomic_ulong)];
};

struct ferry_mailbox {
    struct ferry_device *device;
    struct counters *counters; /* on the host, the slots follow them in one allocation */
    char *slots;
    int links;
    struct ferry_mailbox *next;
};

/* What one end tells the other. */
struct offer {
    char kind[16]; /* of memory; empty if it cannot be shared */
    ferry_export counters, slots;
};

struct direct {
    struct counters *own, *other;
    char *own_slots, *other_slots;
    struct offer offered, received;
    bool is_mapped, is_mapped_back;
};

/* Those that a neighbour may still have mapped. A GPU's driver forbids freeing them. */
static struct ferry_mailbox *retired;

static long slot_bytes(const ferry_faces *faces)
{
    return (faces->bytes + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
}

/* Where host faces go both ways, each end has one slot, and a rank writes into the one that it has just read. Its core
 * then holds those cache lines already, which halves the traffic between the cores. */
static bool swaps_slots(const ferry_exchange *exchange, const ferry_link *link)
{
    return !exchange->device && link->neighbour->in.bytes && link->neighbour->out.bytes;
}

static long own_bytes(const ferry_exchange *exchange, const ferry_link *link)
{
    long in_bytes = slot_bytes(&link->neighbour->in);
    return swaps_slots(exchange, link) ? ferry_most(in_bytes, slot_bytes(&link->neighbour->out)) : SLOTS * in_bytes;
}

static ferry_location slot_of(const ferry_exchange *exchange, const ferry_link *link, bool is_outbox)
{
    const struct direct *direct = link->state;
    long turn = (long)(exchange->round % SLOTS);
    if (swaps_slots(exchange, link))
        return ferry_on_host(turn == is_outbox ? direct->other_slots : direct->own_slots);
    const ferry_faces *faces = is_outbox ? &link->neighbour->out : &link->neighbour->in;
    return (ferry_location){exchange->device,
                            (is_outbox ? direct->other_slots : direct->own_slots) + turn * slot_bytes(faces)};
}

/* Where faces also come the other way, having had the neighbour's last ones proves that it emptied this slot. */
static ferry_location direct_outbox(ferry_exchange *exchange, ferry_link *link)
{
    struct direct *direct = link->state;
    for (int turns = 0; !link->neighbour->in.bytes &&
                        atomic_load_explicit(&direct->other->taken, memory_order_acquire) + SLOTS < exchange->round;)
        ferry_pause(&turns);
    return slot_of(exchange, link, true);
}

static void direct_send(ferry_exchange *exchange, ferry_link *link)
{
    struct direct *direct = link->state;
    atomic_store_explicit(&direct->other->sent, exchange->round, memory_order_release);
}

static bool direct_receive(ferry_exchange *exchange, ferry_link *link, ferry_location *inbox)
{
    struct direct *direct = link->state;
    *inbox = slot_of(exchange, link, false);
    return !link->neighbour->in.bytes ||
           atomic_load_explicit(&direct->own->sent, memory_order_acquire) >= exchange->round;
}

static void direct_unpacked(ferry_exchange *exchange, ferry_link *link)
{
    struct direct *direct = link->state;
    atomic_store_explicit(&direct->own->taken, exchange->round, memory_order_release);
}

static void direct_close(ferry_exchange *exchange, ferry_link *link)
{
    struct direct *direct = link->state;
    ferry_bridge_forget(exchange->device, &direct->received.slots, direct->other_slots);
    if (direct->other)
        direct->other->is_mapped = false;
    ferry_bridge_forget(NULL, &direct->received.counters, direct->other);
    free(direct);
    link->state = NULL;
}

static const ferry_path direct_path = {.name = "direct",
                                       .is_between_devices = true,
                                       .outbox = direct_outbox,
                                       .send = direct_send,
                                       .receive = direct_receive,
                                       .unpacked = direct_unpacked,
                                       .close = direct_close};

/* ---- Mailboxes ---- */

static bool is_still_mapped(const struct ferry_mailbox *mailbox)
{
    bool is_mapped = false;
    for (int i = 0; i < mailbox->links; i++)
        is_mapped |= mailbox->counters[i].is_mapped;
    return is_mapped;
}

static void free_retired(void)
{
    for (struct ferry_mailbox **at = &retired; *at;) {
        struct ferry_mailbox *mailbox = *at;
        if (is_still_mapped(mailbox)) {
            at = &mailbox->next;
            continue;
        }
        *at = mailbox->next;
        if (mailbox->device)
            ferry_bridge_release(mailbox->device, FERRY_MEMORY_DEVICE, mailbox->slots);
        ferry_bridge_release(NULL, FERRY_MEMORY_DEVICE, mailbox->counters);
        free(mailbox);
    }
}

void ferry_direct_destroy(ferry_exchange *exchange)
{
    if (exchange->mailbox) {
        exchange->mailbox->next = retired;
        retired = exchange->mailbox;
    }
    free_retired();
}

static bool is_near(const ferry_link *link)
{
    return link->neighbour->rank != ferry_job_rank && ferry_shares_node(link->neighbour->rank);
}

/* Null if no neighbour is on this node. */
static struct ferry_mailbox *create_mailbox(const ferry_exchange *exchange)
{
    struct ferry_mailbox mailbox = {.device = exchange->device};
    size_t bytes = LINE_BYTES;
    FERRY_EACH(link, exchange->links) {
        mailbox.links += is_near(link);
        bytes += is_near(link) ? (size_t)own_bytes(exchange, link) : 0;
    }
    if (!mailbox.links)
        return NULL;
    size_t counter_bytes = (size_t)mailbox.links * sizeof *mailbox.counters;
    mailbox.counters =
        ferry_bridge_allocate(exchange->site, NULL, FERRY_MEMORY_DEVICE, counter_bytes + (mailbox.device ? 0 : bytes));
    memset(mailbox.counters, 0, counter_bytes);
    mailbox.slots = mailbox.device ? ferry_bridge_allocate(exchange->site, mailbox.device, FERRY_MEMORY_DEVICE, bytes)
                                   : (char *)mailbox.counters + counter_bytes;
    return ferry_duplicate(&mailbox, sizeof mailbox);
}

static void make_offers(ferry_exchange *exchange)
{
    struct counters *counters = exchange->mailbox->counters;
    char *slots = exchange->mailbox->slots;
    FERRY_EACH(link, exchange->links) {
        if (!is_near(link))
            continue;
        struct direct *direct = link->state = ferry_new(sizeof *direct);
        direct->own = counters++;
        direct->own_slots = slots;
        slots += own_bytes(exchange, link);
        struct offer *offer = &direct->offered;
        if (ferry_bridge_export(exchange->device, direct->own_slots, &offer->slots) &&
            ferry_bridge_export(NULL, direct->own, &offer->counters))
            snprintf(offer->kind, sizeof offer->kind, "%s", ferry_bridge_kind(exchange->device));
    }
}

static void map_offer(const ferry_exchange *exchange, struct direct *direct)
{
    if (!*direct->offered.kind || strcmp(direct->offered.kind, direct->received.kind) != 0)
        return;
    direct->other = ferry_bridge_import(NULL, &direct->received.counters);
    if (!direct->other)
        return;
    direct->other_slots = ferry_bridge_import(exchange->device, &direct->received.slots);
    direct->other->is_mapped = direct->is_mapped = direct->other_slots;
}

/* Sends one member of each link's state to the other end, and receives that end's into another. */
static void trade(const ferry_exchange *exchange, size_t sent_at, size_t received_at, int bytes)
{
    ferry_requests requests = {0};
    FERRY_EACH(link, exchange->links) {
        char *state = link->state;
        if (!state)
            continue;
        int rank = link->neighbour->rank;
        MPI_Irecv(state + received_at, bytes, MPI_BYTE, rank, FERRY_TAG_OFFER, ferry_job_world,
                  ferry_requests_add(&requests));
        MPI_Isend(state + sent_at, bytes, MPI_BYTE, rank, FERRY_TAG_OFFER, ferry_job_world,
                  ferry_requests_add(&requests));
    }
    ferry_requests_await(&requests);
}

void ferry_direct_open(ferry_exchange *exchange)
{
    free_retired();
    exchange->mailbox = create_mailbox(exchange);
    if (!exchange->mailbox)
        return;
    make_offers(exchange);
    trade(exchange, offsetof(struct direct, offered), offsetof(struct direct, received), sizeof(struct offer));
    FERRY_EACH(link, exchange->links)
        if (link->state)
            map_offer(exchange, link->state);
    trade(exchange, offsetof(struct direct, is_mapped), offsetof(struct direct, is_mapped_back), sizeof(bool));

    bool is_used = false;
    FERRY_EACH(link, exchange->links) {
        const struct direct *direct = link->state;
        if (direct && direct->is_mapped && direct->is_mapped_back)
            link->path = &direct_path;
        else if (direct)
            direct_close(exchange, link);
        is_used |= link->path != NULL;
    }
    if (!is_used) {
        ferry_direct_destroy(exchange);
        exchange->mailbox = NULL;
    }
}
