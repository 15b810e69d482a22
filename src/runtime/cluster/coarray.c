/* coarray.c: puts, gets and locks. */
#include "cluster/geometry/selection.h"
#include "cluster/window.h"

struct coarray {
    char *base;
    size_t bytes;
    ferry_window *window;
};

static FERRY_LIST(struct coarray) coarrays;

static const struct coarray *coarray_at(const void *address)
{
    FERRY_EACH(coarray, coarrays)
        if ((uintptr_t)address - (uintptr_t)coarray->base < coarray->bytes)
            return coarray;
    return NULL;
}

void ferry_coarray_declare(void *address, ferry_size bytes)
{
    if (bytes && !coarray_at(address))
        FERRY_PUSH(coarrays,
                   (struct coarray){address, bytes, ferry_window_create(ferry_group_of_all(), address, bytes)});
}

static int rank_of_image(const ferry_site *site, int image)
{
    const ferry_group *images = ferry_executing();
    if (image == FERRY_THIS_IMAGE)
        return ferry_job_rank;
    if (image < 0 || image >= images->size)
        ferry_job_fail(site, "there is no image %d: they count from 0 to %d", image, images->size - 1);
    return ferry_group_rank(images, image);
}

/* Makes the box's offset on that side count from the start of the coarray. */
static ferry_remote find_remote(const ferry_site *site, const ferry_section *section, int image, ferry_box *box,
                                int side)
{
    ferry_extent hull = FERRY_EMPTY_HULL;
    ferry_box_widen(box, side, &hull);
    char *base = section->base;
    const struct coarray *coarray = coarray_at(base + hull.lower);
    if (!coarray || coarray != coarray_at(base + hull.upper - 1))
        ferry_job_fail(site, "this part of '%s' does not lie within a coarray", section->name);
    box->offset[side] += base - coarray->base;
    return (ferry_remote){section->name, coarray->window, rank_of_image(site, image), section->on_device};
}

static ferry_data local_data(const ferry_section *section)
{
    return (ferry_data){section->name, section->base, section->on_device};
}

/* Programs for Omni let a section run on into the next row. That is harmless, since it must stay within the coarray. */
static ferry_section with_open_rows(const ferry_section *remote, ferry_stride axes[FERRY_MAX_AXES])
{
    ferry_section section = *remote;
    if (remote->array || remote->rank > FERRY_MAX_AXES)
        return section;
    for (int i = 0; i < remote->rank; i++) {
        bool has_length = i > 0 && remote->subscripts[i].kind & FERRY_SUB_COUNT;
        axes[i] = (ferry_stride){has_length ? 0 : remote->axes[i].count, remote->axes[i].bytes};
    }
    section.axes = axes;
    return section;
}

/* False if there is nothing to copy. */
static bool find_box(const ferry_site *site, const ferry_section *to, const ferry_section *from, size_t element_bytes,
                     int remote_side, ferry_box *out)
{
    if (to->array || from->array)
        ferry_job_fail(site, "a coarray cannot be copied to or from the distributed array '%s'",
                       (to->array ? to : from)->name);
    ferry_selection sides[FERRY_SIDES];
    ferry_section sections[] = {*to, *from};
    ferry_stride axes[FERRY_MAX_AXES];
    sections[remote_side] = with_open_rows(&sections[remote_side], axes);
    ferry_selections_resolve(site, &sections[FERRY_TO], &sections[FERRY_FROM], sides);
    *out = ferry_selections_box(sides, element_bytes);
    return sides[FERRY_TO].elements > 0;
}

void ferry_coarray_put(const ferry_site *site, const ferry_section *to, int image, const ferry_section *from,
                       ferry_size element_bytes)
{
    ferry_box box;
    if (!find_box(site, to, from, element_bytes, FERRY_TO, &box))
        return;
    ferry_span span = ferry_span_start(NULL);
    ferry_window_put(site, find_remote(site, to, image, &box, FERRY_TO), local_data(from), &box);
    FERRY_FINISH(&span, .kind = FERRY_EVENT_COLLECTIVE, .site = site, .name = to->name, .detail = "put",
                 .bytes = (size_t)ferry_box_bytes(&box));
}

void ferry_coarray_get(const ferry_site *site, const ferry_section *to, const ferry_section *from, int image,
                       ferry_size element_bytes)
{
    ferry_box box;
    if (!find_box(site, to, from, element_bytes, FERRY_FROM, &box))
        return;
    ferry_span span = ferry_span_start(NULL);
    ferry_remote remote = find_remote(site, from, image, &box, FERRY_FROM);
    if (box.rank && box.axes[0].stride[FERRY_FROM] == 0) {
        ferry_data element = {from->name, ferry_new(element_bytes), false};
        ferry_window_get(site, element, remote,
                         &(ferry_box){.offset = {0, box.offset[FERRY_FROM]}, .bytes = box.bytes});
        box.offset[FERRY_FROM] = 0;
        ferry_copy_box(site, local_data(to), element, &box);
        free(element.host);
    } else {
        ferry_window_get(site, local_data(to), remote, &box);
    }
    FERRY_FINISH(&span, .kind = FERRY_EVENT_COLLECTIVE, .site = site, .name = from->name, .detail = "get",
                 .bytes = (size_t)ferry_box_bytes(&box));
}

/* A put and a get that meet at one place give any result (MPI 3.1, 11.7), so these are neither. */
int ferry_coarray_atomic(const ferry_site *site, void *atom, int image, const int *value)
{
    ferry_box box = {.bytes = sizeof(int)};
    ferry_remote remote = find_remote(site, &(ferry_section){.name = "the atom", .base = atom}, image, &box, FERRY_TO);
    ferry_windows_sync();
    int found = ferry_window_fetch(site, remote, box.offset[FERRY_TO], value);
    xmp_sync_memory(NULL); /* programs spin on it */
    return found;
}

/* A lock holds 0, or its holder's rank plus 1. Returns what it held. */
static int swap_lock(const ferry_site *site, void *lock, int image, int expected, int value)
{
    ferry_box box = {.bytes = sizeof(xmp_lock_t)};
    ferry_remote remote = find_remote(site, &(ferry_section){.name = "the lock", .base = lock}, image, &box, FERRY_TO);
    ferry_windows_sync();
    return ferry_window_swap(site, remote, box.offset[FERRY_TO], expected, value);
}

static void report(const ferry_site *site, int *stat, int status, const char *trouble)
{
    if (stat)
        *stat = status;
    else if (status != XMP_STAT_SUCCESS)
        ferry_job_fail(site, "the lock is %s", trouble);
}

void ferry_coarray_lock(const ferry_site *site, void *lock, int image, int *acquired, int *stat)
{
    int me = ferry_job_rank + 1;
    int holder = 0;
    for (int turns = 0; (holder = swap_lock(site, lock, image, 0, me)) && holder != me && !acquired;)
        ferry_pause(&turns);
    ferry_give_way();
    ferry_windows_sync();
    if (acquired)
        *acquired = holder == 0;
    report(site, stat, holder == me ? XMP_STAT_LOCKED : XMP_STAT_SUCCESS, "held by this image already");
}

void ferry_coarray_unlock(const ferry_site *site, void *lock, int image, int *stat)
{
    int holder = swap_lock(site, lock, image, ferry_job_rank + 1, 0);
    if (holder == 0)
        report(site, stat, XMP_STAT_UNLOCKED, "not held");
    else
        report(site, stat, holder == ferry_job_rank + 1 ? XMP_STAT_SUCCESS : XMP_STAT_LOCKED_OTHER_IMAGE,
               "held by another image");
}
