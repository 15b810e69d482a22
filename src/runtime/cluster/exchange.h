/* exchange.h: a planned halo exchange, and the paths that its messages take.
 * A round packs each neighbour's faces where the path says, sends them, and unpacks what has arrived. */
#ifndef FERRY_EXCHANGE_H
#define FERRY_EXCHANGE_H

#include "cluster/geometry/halo.h"
#include "cluster/job.h"
#include "cluster/location.h"

typedef struct ferry_exchange ferry_exchange;
typedef struct ferry_link ferry_link;

typedef struct ferry_path {
    const char *name;
    bool is_between_devices; /* what it brings to a device does not pass through the host */
    bool sends_messages;
    /* Where this round's faces are to be packed. It may wait for room. A null address means that none need be. */
    ferry_location (*outbox)(ferry_exchange *exchange, ferry_link *link);
    /* Null, or enqueues what must follow the packing. */
    void (*packed)(ferry_exchange *exchange, ferry_link *link);
    /* The device has finished all that. */
    void (*send)(ferry_exchange *exchange, ferry_link *link);
    /* False until the neighbour's faces are in `inbox`, which again may be null, and this rank's have left. */
    bool (*receive)(ferry_exchange *exchange, ferry_link *link, ferry_location *inbox);
    /* Null, or learns that the inbox has been emptied. */
    void (*unpacked)(ferry_exchange *exchange, ferry_link *link);
    void (*close)(ferry_exchange *exchange, ferry_link *link);
} ferry_path;

struct ferry_link {
    const ferry_neighbour *neighbour;
    const ferry_path *path;
    void *state; /* the path's */
    bool is_awaited;
};

/* One of the arrays whose faces travel together. */
typedef struct ferry_exchange_part {
    struct ferry_storage *storage;
    ferry_width widths[FERRY_MAX_AXES];
    unsigned flags;
    ferry_extent hull; /* of all its faces */

    /* Of the round that is under way. */
    const ferry_site *site;
    ferry_data data;
    ferry_location location;
} ferry_exchange_part;

struct ferry_exchange {
    ferry_operation operation;
    FERRY_LIST(ferry_exchange_part) parts;
    bool adds; /* it is a reduce_shadow */
    struct ferry_device *device;
    ferry_halo halo;
    FERRY_LIST(ferry_link) links;
    struct ferry_mailbox *mailbox; /* of the direct path */

    /* Of the round that is under way. */
    unsigned long round; /* from 1 */
    const ferry_site *site;
};

/* ---- exchange.c ---- */

/* Plans it at its first use. The arrays have different storage. */
ferry_exchange *ferry_exchange_find(const ferry_shadows *list, int count);
/* One round, for the list that it was found by. */
void ferry_exchange_run(ferry_exchange *self, const ferry_shadows *list, const int *async);
/* Those that the storage takes part in. */
void ferry_exchanges_destroy(struct ferry_storage *storage);

/* ---- path_direct.c ---- */

/* Collective between neighbours on one node. Opens each of their links whose ends can map each other's memory. */
void ferry_direct_open(ferry_exchange *exchange);
/* After the links are closed. */
void ferry_direct_destroy(ferry_exchange *exchange);

/* ---- path_message.c ---- */

/* Whether MPI can read and write the device's memory. */
bool ferry_mpi_reaches(const struct ferry_device *device);
void ferry_message_open(ferry_exchange *exchange, ferry_link *link, bool is_staged);
/* For the link of a rank to itself. */
void ferry_local_open(ferry_exchange *exchange, ferry_link *link);

#endif
