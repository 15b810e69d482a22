#include "cluster/window.h"

#include "cluster/process.h"

#include <stdatomic.h>
#include <utlist.h>

/* MPICH 4.0 misplaces puts into a window that starts elsewhere. */
enum { WINDOW_ALIGNMENT = 64 };

struct member {
    uintptr_t base;
    ferry_process process;
};

struct ferry_window {
    ferry_group *group;
    MPI_Win handle; /* MPI_WIN_NULL for a group of one */
    struct member *members;
    struct ferry_window *next;
};

/* For device memory. A put's data follows. The reply is a get's data, or empty. */
struct request {
    bool is_put;
    uintptr_t base;
    ferry_box box;
    char name[64], file[256];
    int line;
};

static ferry_window *windows;
static bool are_expected;

/* Ranks use their own parts with plain loads and stores while others put, which only this model allows (MPI 3.1, 11.7).
 */
static void require_unified_memory(MPI_Win handle)
{
    int *model = NULL;
    int is_known = 0;
    MPI_Win_get_attr(handle, MPI_WIN_MODEL, &model, &is_known);
    if (!is_known || *model != MPI_WIN_UNIFIED)
        ferry_job_fail(NULL, "coarrays, gmove in and gmove out need an MPI whose windows are MPI_WIN_UNIFIED");
}

ferry_window *ferry_window_create(ferry_group *group, void *base, size_t bytes)
{
    ferry_window *window = ferry_new(sizeof *window);
    *window = (ferry_window){group, MPI_WIN_NULL, ferry_new((size_t)group->size * sizeof(struct member)), NULL};
    window->members[ferry_group_index(group, ferry_job_rank)] = (struct member){(uintptr_t)base, ferry_this_process()};
    if (group->size > 1) {
        MPI_Comm communicator = ferry_group_communicator(group);
        MPI_Request request;
        MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, window->members, sizeof(struct member), MPI_BYTE, communicator,
                       &request);
        ferry_await_request(&request);
        size_t lead = (uintptr_t)base % WINDOW_ALIGNMENT;
        MPI_Win_create((char *)base - lead, (MPI_Aint)(lead + bytes), 1, MPI_INFO_NULL, communicator, &window->handle);
        ferry_group_end_use(group, true);
        require_unified_memory(window->handle);
        MPI_Win_lock_all(MPI_MODE_NOCHECK, window->handle);
    }
    ferry_windows_expect(group);
    LL_PREPEND(windows, window);
    return window;
}

static void close_window(ferry_window *window)
{
    if (window->handle == MPI_WIN_NULL)
        return;
    ferry_group_barrier(window->group);
    MPI_Win_unlock_all(window->handle);
    MPI_Win_free(&window->handle);
}

void ferry_window_destroy(ferry_window *window)
{
    if (!window)
        return;
    close_window(window);
    LL_DELETE(windows, window); // NOLINT(clang-analyzer-core.NullDereference): a list that holds it is not empty
    free(window->members);
    free(window);
}

/* The records stay, because arrays may be released later. */
void ferry_windows_destroy_all(void)
{
    for (ferry_window *window = windows; window; window = window->next)
        close_window(window);
}

void ferry_windows_expect(const ferry_group *group)
{
    are_expected |= group->size == ferry_job_size;
}

bool ferry_windows_are_expected(void)
{
    return are_expected;
}

void ferry_windows_sync(void)
{
    atomic_thread_fence(memory_order_seq_cst);
    for (ferry_window *window = windows; window; window = window->next)
        if (window->handle != MPI_WIN_NULL)
            MPI_Win_sync(window->handle);
}

void ferry_windows_barrier(ferry_group *group)
{
    ferry_windows_sync();
    ferry_group_barrier(group);
    ferry_windows_sync();
}

static int member_of(const ferry_site *site, ferry_remote remote)
{
    if (!remote.window)
        ferry_job_fail(site, "gmove in and gmove out cannot reach '%s', which is no array of file scope", remote.name);
    int member = ferry_group_index(remote.window->group, remote.rank);
    if (member < 0)
        ferry_job_fail(site, "'%s' cannot be reached on rank %d, which took no part in declaring it", remote.name,
                       remote.rank);
    if (remote.window->handle == MPI_WIN_NULL && remote.window->group->size > 1)
        ferry_job_fail(site, "'%s' cannot be reached after xmp_finalize", remote.name);
    return member;
}

static ferry_data data_at(const ferry_site *site, ferry_remote remote)
{
    int member = member_of(site, remote);
    return (ferry_data){remote.name, (void *)remote.window->members[member].base, remote.on_device};
}

static MPI_Aint displacement(const ferry_site *site, ferry_remote remote, long offset)
{
    return (MPI_Aint)((uintptr_t)data_at(site, remote).host % WINDOW_ALIGNMENT) + offset;
}

/* ---- Device memory ---- */

static void serve(struct request *request, int rank)
{
    ferry_site site = {.file = request->file, .function = "", .line = request->line};
    ferry_data data = {request->name, (void *)request->base, true};
    size_t reply_bytes = request->is_put ? 0 : (size_t)ferry_box_bytes(&request->box);
    void *reply = ferry_new(reply_bytes);
    if (request->is_put)
        ferry_unpack(&site, data, ferry_on_host(request + 1), &request->box);
    else
        ferry_pack(&site, ferry_on_host(reply), data, &request->box);
    ferry_send_and_free(reply, reply_bytes, rank, FERRY_TAG_REPLY);
}

void ferry_serve_requests(void)
{
    ferry_letter letter = ferry_letter_take(MPI_ANY_SOURCE, FERRY_TAG_REQUEST);
    if (letter.data)
        serve(letter.data, letter.sender);
    free(letter.data);
}

static void ask_owner(const ferry_site *site, ferry_remote remote, int side, void *buffer, const ferry_box *box)
{
    bool is_put = side == FERRY_TO;
    size_t bytes = (size_t)ferry_box_bytes(box);
    size_t request_bytes = sizeof(struct request) + (is_put ? bytes : 0);
    struct request *request = ferry_new(request_bytes);
    *request = (struct request){is_put, (uintptr_t)data_at(site, remote).host, *box, .line = site->line};
    strncpy(request->name, remote.name, sizeof request->name - 1);
    strncpy(request->file, site->file ? site->file : site->function, sizeof request->file - 1);
    memcpy(request + 1, buffer, request_bytes - sizeof *request);
    MPI_Request reply;
    MPI_Irecv(buffer, is_put ? 0 : (int)bytes, MPI_BYTE, remote.rank, FERRY_TAG_REPLY, ferry_job_world, &reply);
    ferry_send_and_free(request, request_bytes, remote.rank, FERRY_TAG_REQUEST);
    ferry_await_request(&reply);
}

/* ---- Host memory ---- */

static MPI_Datatype type_of_side(const ferry_box *box, int side)
{
    MPI_Datatype type;
    MPI_Type_contiguous((int)box->bytes, MPI_BYTE, &type);
    for (int i = box->rank - 1; i >= 0; i--) {
        MPI_Datatype inner = type;
        MPI_Type_create_hvector((int)box->axes[i].count, 1, box->axes[i].stride[side], inner, &type);
        MPI_Type_free(&inner);
    }
    MPI_Type_commit(&type);
    return type;
}

static void access_host(const ferry_site *site, ferry_remote remote, int side, void *buffer, const ferry_box *box)
{
    ferry_box wire = ferry_box_packed(box, !side, 0);
    int bytes = (int)ferry_box_bytes(box);
    int member = member_of(site, remote);
    const struct member *owner = &remote.window->members[member];
    if (wire.rank && ferry_shares_node(remote.rank) &&
        ferry_process_copy(owner->process, owner->base, &wire, side, buffer))
        return;
    MPI_Aint start = displacement(site, remote, wire.offset[side]);
    MPI_Datatype type = wire.rank ? type_of_side(&wire, side) : MPI_BYTE;
    int count = wire.rank ? 1 : bytes;
    if (side == FERRY_TO)
        MPI_Put(buffer, bytes, MPI_BYTE, member, start, count, type, remote.window->handle);
    else
        MPI_Get(buffer, bytes, MPI_BYTE, member, start, count, type, remote.window->handle);
    MPI_Win_flush(member, remote.window->handle);
    if (wire.rank)
        MPI_Type_free(&type);
}

/* ---- Both ---- */

/* MPI libraries handle falling strides badly, and the order within a copy does not matter. */
static ferry_box rising(const ferry_box *box, int side)
{
    ferry_box result = *box;
    for (ferry_box_axis *axis = result.axes; axis < result.axes + result.rank; axis++) {
        bool falls = axis->stride[side] < 0;
        for (int each = 0; falls && each < FERRY_SIDES; each++) {
            result.offset[each] += (axis->count - 1) * axis->stride[each];
            axis->stride[each] *= -1;
        }
    }
    return result;
}

/* Cuts the outermost axis of `first` in two, and returns the second half. */
static ferry_box halve(ferry_box *first)
{
    ferry_box second = *first;
    long *counts[] = {first->rank ? &first->axes[0].count : &first->bytes,
                      first->rank ? &second.axes[0].count : &second.bytes};
    *counts[0] /= 2;
    *counts[1] -= *counts[0];
    for (int side = 0; side < FERRY_SIDES; side++)
        second.offset[side] += *counts[0] * (first->rank ? first->axes[0].stride[side] : 1);
    ferry_box_simplify(first);
    ferry_box_simplify(&second);
    return second;
}

/* `side` is the remote one. */
static void transfer(const ferry_site *site, ferry_remote remote, int side, ferry_data local, ferry_box box)
{
    if (ferry_box_bytes(&box) > ferry_piece_bytes) {
        ferry_box second = halve(&box);
        transfer(site, remote, side, local, box);
        transfer(site, remote, side, local, second);
        return;
    }
    bool is_in_place = !local.on_device && !ferry_box_packed(&box, side, 0).rank;
    ferry_location buffer = is_in_place ? ferry_on_host((char *)local.host + box.offset[!side])
                                        : ferry_scratch_create(site, NULL, ferry_box_bytes(&box));
    if (!is_in_place && side == FERRY_TO)
        ferry_pack(site, buffer, local, &box);
    (remote.on_device && ferry_bridge_device(site) ? ask_owner : access_host)(site, remote, side, buffer.address, &box);
    if (!is_in_place && side == FERRY_FROM)
        ferry_unpack(site, local, buffer, &box);
    if (!is_in_place)
        ferry_scratch_destroy(buffer);
}

void ferry_window_put(const ferry_site *site, ferry_remote to, ferry_data from, const ferry_box *box)
{
    if (to.rank == ferry_job_rank)
        ferry_copy_box(site, data_at(site, to), from, box);
    else
        transfer(site, to, FERRY_TO, from, rising(box, FERRY_TO));
}

/* Programs spin on their own image, waiting for a put that may need this rank's MPI. */
void ferry_window_get(const ferry_site *site, ferry_data to, ferry_remote from, const ferry_box *box)
{
    if (from.rank != ferry_job_rank) {
        transfer(site, from, FERRY_FROM, to, rising(box, FERRY_FROM));
        return;
    }
    ferry_give_way();
    ferry_copy_box(site, to, data_at(site, from), box);
}

int ferry_window_swap(const ferry_site *site, ferry_remote place, long offset, int expected, int value)
{
    int member = member_of(site, place);
    if (place.window->handle == MPI_WIN_NULL) {
        atomic_compare_exchange_strong((atomic_int *)((char *)data_at(site, place).host + offset), &expected, value);
        return expected;
    }
    int found = 0;
    MPI_Compare_and_swap(&value, &expected, &found, MPI_INT, member, displacement(site, place, offset),
                         place.window->handle);
    MPI_Win_flush(member, place.window->handle);
    return found;
}

int ferry_window_fetch(const ferry_site *site, ferry_remote place, long offset, const int *value)
{
    int member = member_of(site, place);
    if (place.window->handle == MPI_WIN_NULL) {
        atomic_int *own = (atomic_int *)((char *)data_at(site, place).host + offset);
        return value ? atomic_exchange(own, *value) : atomic_load(own);
    }
    int found = 0;
    MPI_Fetch_and_op(value ? value : &(int){0}, &found, MPI_INT, member, displacement(site, place, offset),
                     value ? MPI_REPLACE : MPI_NO_OP, place.window->handle);
    MPI_Win_flush(member, place.window->handle);
    return found;
}
