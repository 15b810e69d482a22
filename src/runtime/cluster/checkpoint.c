/* checkpoint.c: an aligned array as a file of its elements in global order, over MPI-IO. */
#include "cluster/storage.h"
#include "cluster/window.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>

struct transfer {
    const ferry_site *site;
    const char *path;
    const ferry_array *array;
    ferry_group *group;
    MPI_File file;
};

/* Files, unlike messages, return their errors. */
static void check(const struct transfer *transfer, int code, const char *action)
{
    if (code == MPI_SUCCESS)
        return;
    char reason[MPI_MAX_ERROR_STRING];
    MPI_Error_class(code, &code);
    MPI_Error_string(code, reason, &(int){0});
    ferry_job_fail(transfer->site, "cannot %s '%s' for '%s': %s", action, transfer->path, transfer->array->is.name,
                   reason);
}

static MPI_Offset file_bytes(const ferry_array *array)
{
    MPI_Offset bytes = (MPI_Offset)array->element_bytes;
    for (int i = 0; i < array->is.rank; i++)
        bytes *= array->axes[i].extent;
    return bytes;
}

/* The runs of bytes that this rank owns, in the file and in its storage. A flat list is the one kind of datatype that
 * all MPIs read alike: ROMIO misplaces nested ones that were resized. */
struct runs {
    FERRY_LIST(int) bytes;
    FERRY_LIST(MPI_Aint) in_file, in_memory;
};

/* `in_file` and `in_memory` count the subarrays of this axis that lie before the one at hand. */
static void add_runs(struct runs *runs, const ferry_array *array, int number, long in_file, long in_memory)
{
    const ferry_axis *axis = &array->axes[number];
    int part = ferry_axis_part(axis, &array->with->nodes->me);
    ferry_sequence cells = {axis->shift, axis->extent, 1};
    long element_bytes = (long)array->element_bytes;
    for (long index = 0, count = 1; (index = ferry_dimension_next_owned(&axis->cut, part, cells, index)) < axis->extent;
         index += count) {
        long global = in_file * axis->extent + index;
        long local = in_memory * array->layout.axes[number].stored + ferry_axis_local(axis, part, index);
        if (number + 1 < array->is.rank) {
            add_runs(runs, array, number + 1, global, local);
            continue;
        }
        count = ferry_dimension_run(&axis->cut, cells, index);
        for (long at = 0; at < count * element_bytes; at += ferry_piece_bytes) {
            FERRY_PUSH(runs->bytes, ferry_piece_at(at, count * element_bytes));
            FERRY_PUSH(runs->in_file, global * element_bytes + at);
            FERRY_PUSH(runs->in_memory, local * element_bytes + at);
        }
    }
}

/* Of the runs from `first` on, as many as one call moves. Returns how many that is. */
static int move_runs(const struct transfer *transfer, const struct runs *runs, int first, bool writes)
{
    const char *action = writes ? "write" : "read";
    int count = 0;
    for (long bytes = 0;
         first + count < runs->bytes.count && bytes + runs->bytes.items[first + count] <= ferry_piece_bytes;)
        bytes += runs->bytes.items[first + count++];
    MPI_Datatype in_file = MPI_BYTE;
    MPI_Datatype in_memory = MPI_BYTE;
    if (count) {
        MPI_Type_create_hindexed(count, runs->bytes.items + first, runs->in_file.items + first, MPI_BYTE, &in_file);
        MPI_Type_create_hindexed(count, runs->bytes.items + first, runs->in_memory.items + first, MPI_BYTE, &in_memory);
        MPI_Type_commit(&in_file);
        MPI_Type_commit(&in_memory);
    }
    void *storage = transfer->array->layout.storage;
    check(transfer, MPI_File_set_view(transfer->file, 0, MPI_BYTE, in_file, "native", MPI_INFO_NULL), action);
    check(transfer,
          writes ? MPI_File_write_all(transfer->file, storage, count > 0, in_memory, MPI_STATUS_IGNORE)
                 : MPI_File_read_all(transfer->file, storage, count > 0, in_memory, MPI_STATUS_IGNORE),
          action);
    if (count) {
        MPI_Type_free(&in_file);
        MPI_Type_free(&in_memory);
    }
    return count;
}

/* All replicas read, and the first writes. */
static bool takes_part(const struct transfer *transfer, bool writes)
{
    const ferry_array *array = transfer->array;
    const ferry_nodes *nodes = array->with->nodes;
    ferry_coordinates replica = nodes->me;
    for (int i = 0; i < array->is.rank; i++)
        if (array->axes[i].cut.node_axis >= 0)
            replica.at[array->axes[i].cut.node_axis] = 0;
    int places = nodes->is.rank + ferry_group_contains(transfer->group, nodes->family);
    for (int i = 0; writes && i < places; i++)
        if (replica.at[i] != 0)
            return false;
    return nodes->has_me;
}

static struct transfer open_file(const ferry_site *site, xmp_desc_t descriptor, const char *path, int mode)
{
    struct transfer transfer = {site, path, ferry_array_of(site, descriptor), ferry_executing(), MPI_FILE_NULL};
    if (!ferry_group_contains(transfer.group, transfer.array->with->nodes->group))
        ferry_job_fail(site, "all nodes that hold '%s' must make the call", transfer.array->is.name);
    ferry_windows_barrier(transfer.group); /* MPI-IO would serve no other image while it waits */
    check(&transfer, MPI_File_open(ferry_group_communicator(transfer.group), path, mode, MPI_INFO_NULL, &transfer.file),
          mode & MPI_MODE_CREATE ? "create" : "open");
    return transfer;
}

static void move_and_close(struct transfer *transfer, bool writes)
{
    struct runs runs = {0};
    if (takes_part(transfer, writes))
        add_runs(&runs, transfer->array, 0, 0, 0);
    for (int done = 0, has_more = 1; has_more;) {
        done += move_runs(transfer, &runs, done, writes);
        has_more = done < runs.bytes.count;
        MPI_Allreduce(MPI_IN_PLACE, &has_more, 1, MPI_INT, MPI_MAX, ferry_group_communicator(transfer->group));
    }
    if (writes)
        check(transfer, MPI_File_sync(transfer->file), "write");
    check(transfer, MPI_File_close(&transfer->file), "close");
    free(runs.bytes.items);
    free(runs.in_file.items);
    free(runs.in_memory.items);
}

/* The file gets its name only when it is whole, so a job that dies meanwhile leaves the last checkpoint. */
void ferry_write_array(xmp_desc_t descriptor, const char *path)
{
    const ferry_site *site = FERRY_ROUTINE_SITE("ferry_write_array");
    char partial[PATH_MAX];
    if (snprintf(partial, sizeof partial, "%s.partial", path) >= (int)sizeof partial)
        ferry_job_fail(site, "the file's name is too long");
    struct transfer transfer = open_file(site, descriptor, partial, MPI_MODE_CREATE | MPI_MODE_WRONLY);
    check(&transfer, MPI_File_set_size(transfer.file, file_bytes(transfer.array)), "write");
    move_and_close(&transfer, true);
    ferry_group_barrier(transfer.group);
    if (ferry_group_rank(transfer.group, 0) == ferry_job_rank && rename(partial, path) != 0)
        ferry_job_fail(site, "cannot rename '%s' to '%s': %s", partial, path, strerror(errno));
    ferry_group_barrier(transfer.group);
    ferry_group_end_use(transfer.group, false);
}

void ferry_read_array(xmp_desc_t descriptor, const char *path)
{
    const ferry_site *site = FERRY_ROUTINE_SITE("ferry_read_array");
    struct transfer transfer = open_file(site, descriptor, path, MPI_MODE_RDONLY);
    MPI_Offset bytes = 0;
    check(&transfer, MPI_File_get_size(transfer.file, &bytes), "read");
    if (bytes != file_bytes(transfer.array))
        ferry_job_fail(site, "'%s' has %lld bytes, but '%s' needs %lld", path, (long long)bytes,
                       transfer.array->is.name, (long long)file_bytes(transfer.array));
    move_and_close(&transfer, false);
    ferry_group_end_use(transfer.group, false);
}
