#include "cluster/process.h"

#include <limits.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

ferry_process ferry_this_process(void)
{
    static struct stat space;
    if (!space.st_ino)
        stat("/proc/self/ns/pid", &space);
    return (ferry_process){getpid(), space.st_ino};
}

bool ferry_process_copy(ferry_process process, uintptr_t base, const ferry_box *box, int side, void *buffer)
{
    if (!process.id_space || process.id_space != ferry_this_process().id_space)
        return false;
    long counts[FERRY_BOX_AXES] = {0};
    long index[FERRY_BOX_AXES] = {0};
    for (int i = 0; i < box->rank; i++)
        counts[i] = box->axes[i].count;
    struct iovec pieces[IOV_MAX];
    for (bool more = true; more;) {
        size_t count = 0;
        for (; more && count < IOV_MAX; more = ferry_next_index(index, counts, box->rank)) {
            long offset = box->offset[side];
            for (int i = 0; i < box->rank; i++)
                offset += index[i] * box->axes[i].stride[side];
            pieces[count++] = (struct iovec){(void *)(base + (uintptr_t)offset), (size_t)box->bytes};
        }
        struct iovec dense = {buffer, count * (size_t)box->bytes};
        ssize_t copied =
            (side == FERRY_TO ? process_vm_writev : process_vm_readv)(process.id, &dense, 1, pieces, count, 0);
        if (copied != (ssize_t)dense.iov_len)
            return false;
        buffer = (char *)buffer + copied;
    }
    return true;
}
