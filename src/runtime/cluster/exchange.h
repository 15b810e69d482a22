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

struct ferry_exchange {
    ferry_operation operation;
    ferry_width widths[FERRY_MAX_AXES];
    unsigned flags;
    struct ferry_device *device;
    ferry_data data;
    int type;
    ferry_halo halo;
    ferry_extent hull; /* of all the faces */
    FERRY_LIST(ferry_link) links;
    struct ferry_mailbox *mailbox; /* of the direct path */
    ferry_exchange *next;

    /* Of the round that is under way. */
    unsigned long round; /* from 1 */
    const ferry_site *site;
    ferry_location array;
};

/* Takes a list, or null. */
void ferry_exchanges_destroy(ferry_exchange *first);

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
