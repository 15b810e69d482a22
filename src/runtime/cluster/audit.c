/* audit.c: before each `loop` that all nodes run, neighbours send each other their faces, which are not stored in the
 * shadows but compared with them. A program need not run a loop on all nodes together, so a rank that waits in vain, or
 * gets the faces of another loop, gives up and says so. */
#include "cluster/audit.h"

#include "cluster/geometry/halo.h"
#include "cluster/job.h"

#include <omp.h>
#include <stdio.h>
#include <utlist.h>

enum { PATIENCE_SECONDS = 10 };

typedef struct audited {
    const ferry_storage *storage;
    char *address;
    long element_bytes;
    ferry_halo halo;
    char **before; /* each neighbour's faces at the last audit */
    struct audited *prev, *next;
} audited;

/* A message is the loop's line, and then the faces. */
typedef struct message {
    long line;
    char faces[];
} message;

static audited *arrays;
static const ferry_site *last_loop;
static bool has_given_up;

static bool runs_on_all_nodes(void)
{
    return ferry_executing() == ferry_group_of_all() && !omp_in_parallel();
}

static void describe(const ferry_array *array)
{
    size_t steps[FERRY_MAX_AXES];
    long firsts[FERRY_MAX_AXES];
    for (int i = 0; i < array->is.rank; i++) {
        steps[i] = (size_t)array->layout.axes[i].pitch * array->element_bytes;
        firsts[i] = array->layout.axes[i].origin;
    }
    ferry_checker_name_array(array->is.name, array->layout.storage, array->storage->bytes, array->is.rank, steps,
                             firsts);
}

void ferry_audit_add(const ferry_site *site, const ferry_array *array)
{
    describe(array);
    if (!runs_on_all_nodes())
        return;
    ferry_width widths[FERRY_MAX_AXES];
    ferry_halo_widths(site, array, NULL, widths);
    audited *added = ferry_new(sizeof *added);
    *added = (audited){.storage = array->storage,
                       .address = array->layout.storage,
                       .element_bytes = (long)array->element_bytes,
                       .halo = ferry_halo_plan(array, widths, 0)};
    added->before = ferry_new((size_t)added->halo.count * sizeof(char *));
    FERRY_EACH(neighbour, added->halo)
        added->before[neighbour - added->halo.items] = ferry_new((size_t)neighbour->in.bytes);
    DL_APPEND(arrays, added);
}

void ferry_audit_remove(const ferry_storage *storage)
{
    if (storage->allocation)
        ferry_checker_forget_array(storage->whole.layout.storage, storage->bytes);
    audited *old = NULL;
    DL_SEARCH_SCALAR(arrays, old, storage, storage);
    if (!old)
        return;
    DL_DELETE(arrays, old); // NOLINT(clang-analyzer-core.NullDereference): a list that holds it is not empty
    for (int i = 0; i < old->halo.count; i++)
        free(old->before[i]);
    free(old->before);
    ferry_halo_destroy(&old->halo);
    free(old);
}

typedef struct buffers {
    char *faces, *before; /* `before` is null for those that go out */
} buffers;

static void visit_element(const audited *array, const long *offset, buffers dense)
{
    size_t bytes = (size_t)array->element_bytes;
    if (!dense.before) {
        ferry_checker_current_value(array->address + offset[FERRY_FROM], dense.faces + offset[FERRY_TO], bytes);
        return;
    }
    const char *owners = dense.faces + offset[FERRY_FROM];
    bool has_changed = memcmp(owners, dense.before + offset[FERRY_FROM], bytes) != 0;
    ferry_checker_compare_shadow(array->address + offset[FERRY_TO], owners, bytes, has_changed ? last_loop : NULL);
}

static void visit_box(const audited *array, const ferry_box *box, buffers dense)
{
    long counts[FERRY_BOX_AXES + 1];
    long index[FERRY_BOX_AXES + 1] = {0};
    for (int i = 0; i < box->rank; i++)
        counts[i] = box->axes[i].count;
    counts[box->rank] = box->bytes / array->element_bytes;
    do {
        long offset[FERRY_SIDES];
        for (int side = 0; side < FERRY_SIDES; side++) {
            offset[side] = box->offset[side] + index[box->rank] * array->element_bytes;
            for (int i = 0; i < box->rank; i++)
                offset[side] += index[i] * box->axes[i].stride[side];
        }
        visit_element(array, offset, dense);
    } while (ferry_next_index(index, counts, box->rank + 1));
}

static void send_faces(const audited *array, const ferry_neighbour *neighbour, int line)
{
    size_t bytes = sizeof(message) + (size_t)neighbour->out.bytes;
    message *out = ferry_new(bytes);
    out->line = line;
    FERRY_EACH(box, neighbour->out.boxes)
        visit_box(array, box, (buffers){out->faces, NULL});
    ferry_send_and_free(out, bytes, neighbour->rank, FERRY_TAG_AUDIT);
}

/* Empty if none comes in time. */
static ferry_letter receive(int rank)
{
    double deadline = MPI_Wtime() + PATIENCE_SECONDS;
    ferry_letter letter;
    for (int turns = 0; !(letter = ferry_letter_take(rank, FERRY_TAG_AUDIT)).data && MPI_Wtime() < deadline;)
        ferry_pause(&turns);
    return letter;
}

static bool compare_faces(const audited *array, const ferry_neighbour *neighbour, int line)
{
    ferry_letter letter = receive(neighbour->rank);
    message *in = letter.data;
    bool is_in_step = in && in->line == line && letter.bytes == (long)sizeof *in + neighbour->in.bytes;
    if (is_in_step) {
        char *before = array->before[neighbour - array->halo.items];
        FERRY_EACH(box, neighbour->in.boxes)
            visit_box(array, box, (buffers){in->faces, before});
        memcpy(before, in->faces, (size_t)neighbour->in.bytes);
    }
    free(in);
    return is_in_step;
}

long ferry_stored_index(const ferry_site *site, const ferry_array *array, int axis, long index, const char *element)
{
    ferry_storage_of(site, array);
    const ferry_axis *along = &array->axes[axis];
    const ferry_axis_layout *layout = &array->layout.axes[axis];
    bool is_stored = index >= layout->origin && index < layout->origin + layout->stored;
    if (along->cut.format == FERRY_FORMAT_CYCLIC)
        is_stored =
            layout->stored && index >= 0 && index < along->extent &&
            ferry_dimension_owner(&along->cut, index + along->shift) == ferry_axis_part(along, &array->with->nodes->me);
    if (!is_stored)
        ferry_stray_element(site, element, index, "; fetch it with 'gmove'");
    return index;
}

void ferry_audit_shadows(const ferry_site *site)
{
    if (!ferry_checking || has_given_up || !runs_on_all_nodes())
        return;
    if (!last_loop)
        last_loop = site;
    for (const audited *array = arrays; array; array = array->next)
        FERRY_EACH(neighbour, array->halo)
            send_faces(array, neighbour, site->line);
    for (const audited *array = arrays; array; array = array->next)
        FERRY_EACH(neighbour, array->halo)
            has_given_up = has_given_up || !compare_faces(array, neighbour, site->line);
    last_loop = site;
    if (has_given_up)
        fprintf(stderr,
                "ferry: %s:%d: warning: rank %d runs this loop without its neighbours, so its shadows are no longer "
                "checked\n",
                site->file, site->line, ferry_job_rank);
}
