#include "cluster/storage.h"

#include "cluster/audit.h"
#include "cluster/exchange.h"
#include "cluster/window.h"

#include <sys/mman.h>
#include <utlist.h>

enum {
    ALIGNMENT = 64,
    LARGE_BYTES = 256 << 10,
    HUGE_PAGE_BYTES = 2 << 20,
    /* Arrays that start at the same place in a page compete for the same cache lines. */
    STAGGER_BYTES = 67 * ALIGNMENT,
    STAGGERS = 31
};

static ferry_storage *storages;

/* Large blocks are left untouched, so that their pages land near the threads that first write them. */
static void *allocate(ferry_storage *storage)
{
    static size_t large_blocks;
    if (storage->bytes < LARGE_BYTES) {
        storage->allocation = ferry_new(storage->bytes + ALIGNMENT);
        return (char *)storage->allocation + -(uintptr_t)storage->allocation % ALIGNMENT;
    }
    size_t lead = large_blocks++ % STAGGERS * STAGGER_BYTES;
    bool is_huge = storage->bytes >= HUGE_PAGE_BYTES / 2;
    storage->mapped_bytes = lead + storage->bytes;
    if (is_huge) /* Linux aligns a mapping of whole huge pages */
        storage->mapped_bytes += -storage->mapped_bytes % HUGE_PAGE_BYTES;
    storage->allocation = mmap(NULL, storage->mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (storage->allocation == MAP_FAILED)
        return NULL;
    if (is_huge)
        madvise(storage->allocation, storage->mapped_bytes, MADV_HUGEPAGE);
    return (char *)storage->allocation + lead;
}

static void detach(ferry_descriptor *descriptor)
{
    ferry_array *array = (ferry_array *)descriptor;
    ferry_storage *storage = array->storage;
    array->storage = NULL;
    if (!storage || --storage->holders)
        return;
    ferry_operations_finish_with(storage);
    ferry_exchanges_destroy(storage->exchanges);
    ferry_window_destroy(storage->window);
    if (ferry_checking)
        ferry_audit_remove(storage);
    DL_DELETE(storages, storage); // NOLINT(clang-analyzer-core.NullDereference): a list that holds it is not empty
    if (storage->mapped_bytes)
        munmap(storage->allocation, storage->mapped_bytes);
    else
        free(storage->allocation);
    free(storage);
}

static ferry_storage *create_storage(const ferry_array *array)
{
    ferry_storage *storage = ferry_new(sizeof *storage);
    storage->bytes = (size_t)array->layout.elements * array->element_bytes;
    DL_PREPEND(storages, storage);
    return storage;
}

static void open_window(const ferry_array *array)
{
    ferry_storage *storage = array->storage;
    if (array->is_exposed && storage && !storage->window)
        storage->window = ferry_window_create(ferry_executing(), array->layout.storage, storage->bytes);
}

static const ferry_layout *attach(ferry_array *array, ferry_storage *storage, void *address)
{
    ferry_array_place(array, address);
    array->is.destroy = detach;
    array->storage = storage;
    if (!storage->holders++)
        storage->layout = array->layout;
    open_window(array);
    return &array->layout;
}

const ferry_layout *ferry_array_allocate(const ferry_site *site, ferry_array *self, int count, const long *extents)
{
    detach(&self->is);
    ferry_array_lay_out(site, self, count, extents);
    ferry_storage *storage = create_storage(self);
    void *address = allocate(storage);
    if (!address)
        ferry_job_fail(site, "there is no memory for the %zu bytes of '%s' on rank %d", storage->bytes, self->is.name,
                       ferry_job_rank);
    attach(self, storage, address);
    if (ferry_checking)
        ferry_audit_add(site, self);
    return &self->layout;
}

/* A parameter may have fewer rows than its argument, or another rank. Else each element must lie where it does there.
 */
static void check_parameter(const ferry_site *site, const ferry_array *self, const ferry_storage *argument)
{
    const ferry_axis_layout *theirs = argument->layout.axes;
    int rank = self->is.rank;
    bool is_same_rank = theirs[rank - 1].cycle && (rank == FERRY_MAX_AXES || !theirs[rank].cycle);
    bool is_alike = (size_t)self->layout.elements * self->element_bytes <= argument->bytes;
    for (int i = 0; is_same_rank && i < rank; i++) {
        const ferry_axis_layout *own = &self->layout.axes[i];
        bool is_shorter = i == 0 && own->extent < theirs[i].extent;
        if (is_shorter && own->stored <= self->axes[i].below + self->axes[i].above)
            continue; /* this node owns none of its rows */
        is_alike &= own->origin == theirs[i].origin && own->cycle == theirs[i].cycle && own->width == theirs[i].width &&
                    own->shift == theirs[i].shift && (is_shorter || own->stored == theirs[i].stored);
    }
    if (!is_alike)
        ferry_job_fail(site,
                       "'%s' is not mapped like the array that it stands for: give both the same extents, "
                       "distribution, alignment and shadow",
                       self->is.name);
}

const ferry_layout *ferry_array_adopt(const ferry_site *site, ferry_array *self, void *address)
{
    detach(&self->is);
    ferry_storage *known = storages;
    while (known && (known->layout.storage != address || !known->allocation))
        known = known->next;
    bool takes_extent = known && !self->declared[0].extent;
    ferry_array_lay_out(site, self, 1, takes_extent ? &known->layout.axes[0].extent : NULL);
    size_t bytes = (size_t)self->layout.elements * self->element_bytes;
    if (known)
        check_parameter(site, self, known);
    bool is_same =
        known && bytes == known->bytes && !memcmp(self->layout.axes, known->layout.axes, sizeof known->layout.axes);
    return attach(self, is_same ? known : create_storage(self), address);
}

void ferry_array_expose(ferry_array *self)
{
    self->is_exposed = true;
    ferry_windows_expect(ferry_executing());
    open_window(self);
}

ferry_storage *ferry_storage_of(const ferry_site *site, const ferry_array *array)
{
    if (!array->storage)
        ferry_job_fail(site, "'%s' is used before xmp_malloc", array->is.name);
    return array->storage;
}

void xmp_free(xmp_desc_t descriptor)
{
    ferry_descriptor *self = descriptor;
    if (!self || self->kind != FERRY_IS_ARRAY)
        ferry_job_fail(FERRY_ROUTINE_SITE("xmp_free"), "the argument is not the descriptor of an array");
    detach(self);
}
