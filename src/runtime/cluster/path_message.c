/* path_message.c: persistent MPI requests, on buffers beside the array or on pinned copies of those. */
#include "base/settings.h"
#include "cluster/exchange.h"

#include <dlfcn.h>

enum { OUT, IN, WAYS };

struct way {
    long bytes;
    char *buffer; /* in the array's memory; null if the face is sent as it lies */
    char *pinned; /* if it is staged */
    ferry_requests pieces;
    int arrived; /* of the pieces, in this round */
};

static ferry_location buffer_of(const ferry_exchange *exchange, const ferry_link *link, int way)
{
    return (ferry_location){exchange->device, ((struct way *)link->state)[way].buffer};
}

static ferry_location message_outbox(ferry_exchange *exchange, ferry_link *link)
{
    return buffer_of(exchange, link, OUT);
}

static void stage_out(ferry_exchange *exchange, ferry_link *link)
{
    const struct way *out = &((struct way *)link->state)[OUT];
    ferry_enqueue_bytes(exchange->site, ferry_on_host(out->pinned), buffer_of(exchange, link, OUT), out->bytes);
}

static void message_send(ferry_exchange *exchange, ferry_link *link)
{
    (void)exchange;
    struct way *ways = link->state;
    for (int way = IN; way >= OUT; way--) {
        ways[way].arrived = 0;
        FERRY_EACH(piece, ways[way].pieces)
            MPI_Start(piece); /* MPI_Startall would not keep their order */
    }
}

static bool message_receive(ferry_exchange *exchange, ferry_link *link, ferry_location *inbox)
{
    struct way *ways = link->state;
    for (struct way *way = ways; way < ways + WAYS; way++)
        for (int done = 0; way->arrived < way->pieces.count; way->arrived++) {
            MPI_Test(&way->pieces.items[way->arrived], &done, MPI_STATUS_IGNORE);
            if (!done)
                return false;
        }
    *inbox = buffer_of(exchange, link, IN);
    if (ways[IN].pinned)
        ferry_enqueue_bytes(exchange->site, *inbox, ferry_on_host(ways[IN].pinned), ways[IN].bytes);
    return true;
}

static void message_close(ferry_exchange *exchange, ferry_link *link)
{
    int is_finalized = 0;
    MPI_Finalized(&is_finalized);
    for (struct way *way = link->state; way < (struct way *)link->state + WAYS; way++) {
        for (int i = 0; i < way->pieces.count && !is_finalized; i++)
            MPI_Request_free(&way->pieces.items[i]);
        free(way->pieces.items);
        ferry_bridge_release(exchange->device, FERRY_MEMORY_DEVICE, way->buffer);
        ferry_bridge_release(exchange->device, FERRY_MEMORY_PINNED, way->pinned);
    }
    free(link->state);
}

static const ferry_path persistent_path = {.name = "persistent",
                                           .sends_messages = true,
                                           .is_between_devices = true,
                                           .outbox = message_outbox,
                                           .send = message_send,
                                           .receive = message_receive,
                                           .close = message_close};

static const ferry_path staged_path = {.name = "staged",
                                       .sends_messages = true,
                                       .outbox = message_outbox,
                                       .packed = stage_out,
                                       .send = message_send,
                                       .receive = message_receive,
                                       .close = message_close};

static bool is_loaded(const char *library)
{
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    return handle && dlclose(handle) == 0;
}

/* Newer versions of Open MPI and MPICH can be asked, with two exceptions. Cray's MPI, from MPICH 3, may abort in that
 * query, and has a switch instead. Open MPI 4 tells only how it was built, and not whether its UCX knows CUDA. */
static bool is_cuda_aware(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(version, &(int){0});
    if (strstr(version, "CRAY MPICH")) {
        const char *enabled = getenv("MPICH_GPU_SUPPORT_ENABLED");
        return enabled && strcmp(enabled, "1") == 0;
    }
    if (strstr(version, "Open MPI v4") && is_loaded("libucp.so.0") && !is_loaded("libuct_cuda.so.0"))
        return false;
    int (*query)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
    return query && query() == 1;
}

/* A sim device's memory is the process's own. */
bool ferry_mpi_reaches(const struct ferry_device *device)
{
    const char *kind = ferry_bridge_kind(device);
    static int knows_cuda = -1;
    if (strcmp(kind, "cuda") != 0)
        return strcmp(kind, "opencl") != 0;
    knows_cuda = knows_cuda < 0 ? is_cuda_aware() : knows_cuda;
    return knows_cuda;
}

struct ferry_device *ferry_device_for_mpi(const ferry_site *site, ferry_data data)
{
    struct ferry_device *device = data.on_device ? ferry_bridge_device(site) : NULL;
    const char *path = ferry_setting_value(FERRY_SETTING_HALO);
    return device && ferry_mpi_reaches(device) && !(path && strcmp(path, "staged") == 0) ? device : NULL;
}

/* Gives the memory that MPI uses. Packing one contiguous face of host memory would only cost time. */
static char *prepare_way(ferry_exchange *exchange, struct way *way, const ferry_faces *faces, int array_side,
                         bool is_staged)
{
    way->bytes = faces->bytes;
    const ferry_box *box = faces->boxes.items;
    if (!exchange->device && !exchange->adds && faces->boxes.count == 1 && !box->rank)
        return (char *)exchange->parts.items[faces->arrays.items[0]].data.host + box->offset[array_side];
    way->buffer = ferry_bridge_allocate(exchange->site, exchange->device, FERRY_MEMORY_DEVICE, (size_t)way->bytes);
    if (is_staged)
        way->pinned = ferry_bridge_allocate(exchange->site, exchange->device, FERRY_MEMORY_PINNED, (size_t)way->bytes);
    return is_staged ? way->pinned : way->buffer;
}

void ferry_message_open(ferry_exchange *exchange, ferry_link *link, bool is_staged)
{
    const ferry_neighbour *neighbour = link->neighbour;
    struct way *ways = link->state = ferry_new(WAYS * sizeof *ways);
    is_staged = is_staged && exchange->device;
    link->path = is_staged ? &staged_path : &persistent_path;
    for (int way = OUT; way < WAYS; way++) {
        const ferry_faces *faces = way == OUT ? &neighbour->out : &neighbour->in;
        char *memory = faces->bytes
                           ? prepare_way(exchange, &ways[way], faces, way == OUT ? FERRY_FROM : FERRY_TO, is_staged)
                           : NULL;
        for (long at = 0; at < faces->bytes; at += ferry_piece_bytes) {
            int bytes = ferry_piece_at(at, faces->bytes);
            MPI_Request *piece = ferry_requests_add(&ways[way].pieces);
            if (way == OUT)
                MPI_Send_init(memory + at, bytes, MPI_BYTE, neighbour->rank, FERRY_TAG_HALO, ferry_job_world, piece);
            else
                MPI_Recv_init(memory + at, bytes, MPI_BYTE, neighbour->rank, FERRY_TAG_HALO, ferry_job_world, piece);
        }
    }
}

/* ---- A rank that is its own neighbour: one buffer serves both ways, and neither has a request. ---- */

static bool local_receive(ferry_exchange *exchange, ferry_link *link, ferry_location *inbox)
{
    *inbox = message_outbox(exchange, link);
    return true;
}

static const ferry_path local_path = {
    .name = "local", .outbox = message_outbox, .send = message_send, .receive = local_receive, .close = message_close};

void ferry_local_open(ferry_exchange *exchange, ferry_link *link)
{
    struct way *ways = link->state = ferry_new(WAYS * sizeof *ways);
    link->path = &local_path;
    ways[OUT].buffer = ferry_bridge_allocate(exchange->site, exchange->device, FERRY_MEMORY_DEVICE,
                                             (size_t)link->neighbour->out.bytes);
}
