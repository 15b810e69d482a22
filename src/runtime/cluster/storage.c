#include "cluster/storage.h"

#include "cluster/audit.h"
#include "cluster/exchange.h"
#include "cluster/window.h"

#include <sys/mman.h>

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

static ferry_storage *storage_at(const void *address)
{
    ferry_storage *storage = NULL;
    HASH_FIND_PTR(storages, &address, storage);
    return storage;
}

static void release(ferry_storage *storage)
{
    if (!storage || --storage->holders)
        return;
    ferry_operations_finish_with(storage);
    ferry_exchanges_destroy(storage);
    ferry_window_destroy(storage->window);
    if (ferry_checking)
        ferry_audit_remove(storage);
    if (storage->allocation)
        HASH_DEL(storages, storage); // NOLINT(clang-analyzer-core.NullDereference): a table that holds it is not empty
    if (storage->mapped_bytes)
        munmap(storage->allocation, storage->mapped_bytes);
    else
        free(storage->allocation);
    ferry_descriptor_release(&storage->whole.with);
    free(storage);
}

static void detach(ferry_descriptor *descriptor)
{
    ferry_array *array = (ferry_array *)descriptor;
    ferry_storage *storage = array->storage;
    array->storage = NULL;
    release(storage);
}

/* For an array that has been laid out. */
static ferry_storage *create_storage(const ferry_array *array)
{
    ferry_storage *storage = ferry_new(sizeof *storage);
    storage->bytes = (size_t)array->layout.elements * array->element_bytes;
    storage->whole = *array;
    storage->whole.storage = storage;
    ferry_descriptor_set_parent(&storage->whole.is, array->with);
    return storage;
}

static void open_window(const ferry_array *array)
{
    ferry_storage *storage = array->storage;
    if (array->is_exposed && storage && !storage->window)
        storage->window = ferry_window_create(ferry_executing(), array->layout.storage, storage->bytes);
}

/* The array has been laid out like the storage, which may be the one that it holds already. */
static const ferry_layout *attach(ferry_array *array, ferry_storage *storage)
{
    storage->holders++;
    detach(&array->is);
    ferry_array_place(array, storage->whole.layout.storage);
    array->is.destroy = detach;
    array->storage = storage;
    open_window(array);
    return &array->layout;
}

static ferry_storage *allocate_storage(const ferry_site *site, const ferry_array *array)
{
    ferry_storage *storage = create_storage(array);
    void *address = allocate(storage);
    if (!address)
        ferry_job_fail(site, "there is no memory for the %zu bytes of '%s' on rank %d", storage->bytes, array->is.name,
                       ferry_job_rank);
    ferry_array_place(&storage->whole, address);
    HASH_ADD_PTR(storages, whole.layout.storage, storage);
    if (ferry_checking)
        ferry_audit_add(site, &storage->whole);
    return storage;
}

const ferry_layout *ferry_array_allocate(const ferry_site *site, ferry_array *self, int count, const long *extents)
{
    ferry_array_lay_out(site, self, count, extents);
    return attach(self, allocate_storage(site, self));
}

/* ---- Parameters ---- */

/* A parameter may have fewer rows than its argument, or another rank. Else each element must lie where it does there.
 */
static void check_parameter(const ferry_site *site, const ferry_array *self, const ferry_storage *argument)
{
    const ferry_axis_layout *theirs = argument->whole.layout.axes;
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

const ferry_layout *ferry_array_adopt(const ferry_site *site, ferry_array *self, const void *address)
{
    ferry_storage *known = storage_at(address);
    const ferry_layout *theirs = known ? &known->whole.layout : NULL;
    bool is_same_rank = known && known->whole.is.rank == self->is.rank;
    long extents[FERRY_MAX_AXES] = {0};
    int count = !known ? 0 : is_same_rank ? self->is.rank : 1;
    for (int i = 0; i < count; i++)
        extents[i] = self->declared[i].extent ? self->declared[i].extent : theirs->axes[i].extent;
    ferry_array_lay_out(site, self, count, extents);
    if (known)
        check_parameter(site, self, known);
    if (known && (size_t)self->layout.elements * self->element_bytes == known->bytes &&
        !memcmp(self->layout.axes, theirs->axes, sizeof theirs->axes))
        return attach(self, known);
    ferry_array_place(self, (void *)address);
    return attach(self, create_storage(self));
}

/* ---- Pointers ---- */

void *ferry_array_malloc(const ferry_site *site, const ferry_array *like, int count, const long *extents)
{
    ferry_array array = *like;
    ferry_array_lay_out(site, &array, count, extents);
    ferry_storage *storage = allocate_storage(site, &array);
    storage->awaits_free = true;
    storage->holders++;
    open_window(&storage->whole);
    return storage->whole.layout.storage;
}

ferry_array *ferry_array_at(const ferry_site *site, ferry_array *like, const void *address)
{
    ferry_storage *storage = storage_at(address);
    if (storage && !ferry_array_is_mapped_like(&storage->whole, like))
        ferry_job_fail(site,
                       "'%s' points to '%s', which is mapped otherwise: give both the same type, distribution, "
                       "alignment and shadow",
                       like->is.name, storage->whole.is.name);
    return storage ? &storage->whole : like;
}

const ferry_layout *ferry_layout_at(const ferry_site *site, ferry_array *like, const void *address)
{
    return &ferry_array_at(site, like, address)->layout;
}

const ferry_layout *ferry_array_point(const ferry_site *site, ferry_array *self, const void *address)
{
    const ferry_array *target = ferry_array_at(site, self, address);
    if (target != self) {
        memcpy(self->axes, target->axes, (size_t)self->is.rank * sizeof *self->axes);
        self->layout = target->layout;
        return attach(self, target->storage);
    }
    if (address)
        ferry_job_fail(site, "the aligned pointer '%s' must get null, or the start of an aligned array", self->is.name);
    detach(&self->is);
    self->layout = (ferry_layout){0};
    return &self->layout;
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

ferry_array *ferry_array_of(const ferry_site *site, void *descriptor)
{
    ferry_array *array = descriptor;
    if (!array || array->is.kind != FERRY_IS_ARRAY)
        ferry_job_fail(site, "an argument is not the descriptor of an array");
    ferry_storage_of(site, array);
    return array;
}

void xmp_free(xmp_desc_t descriptor)
{
    ferry_descriptor *self = descriptor;
    if (!self || self->kind != FERRY_IS_ARRAY)
        ferry_job_fail(FERRY_ROUTINE_SITE("xmp_free"), "the argument is not the descriptor of an array");
    ferry_storage *storage = ((ferry_array *)self)->storage;
    if (!storage)
        return;
    int holds = storage->awaits_free;
    storage->awaits_free = false;
    if (self != &storage->whole.is) {
        storage->holders -= holds;
        detach(self);
    } else if (holds) {
        release(storage);
    }
}
