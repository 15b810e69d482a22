/* intrinsics.c: the functions of xmp.h on whole arrays, built on gmove.
 * xmp_transpose and xmp_matmul keep their operands distributed. The rest work on a whole copy on every node. */
#include "cluster/gmove.h"
#include "cluster/storage.h"
#include "cluster/types.h"

#include <stdarg.h>

/* All of an array, in C order. */
struct whole {
    ferry_array *array;
    char *data;
    long elements;
};

static ferry_array *array_of(const ferry_site *site, xmp_desc_t descriptor, int rank)
{
    ferry_array *array = ferry_array_of(site, descriptor);
    if (rank && array->is.rank != rank)
        ferry_job_fail(site, "'%s' must have %d dimensions", array->is.name, rank);
    return array;
}

static void require_same_type(const ferry_site *site, const ferry_array *a, const ferry_array *b)
{
    if (a->type != b->type || a->element_bytes != b->element_bytes)
        ferry_job_fail(site, "the elements of '%s' and '%s' differ in type", a->is.name, b->is.name);
}

static ferry_section section_of(ferry_array *array)
{
    return (ferry_section){.name = array->is.name, .array = array, .rank = array->is.rank};
}

static void require_same_shape(const ferry_site *site, ferry_array *a, ferry_array *b)
{
    ferry_selection sides[FERRY_SIDES];
    ferry_section sections[] = {section_of(a), section_of(b)};
    ferry_selections_resolve(site, &sections[0], &sections[1], sides);
}

void xmp_transpose(xmp_desc_t result, xmp_desc_t source, int may_destroy)
{
    (void)may_destroy;
    const ferry_site *site = FERRY_ROUTINE_SITE("xmp_transpose");
    ferry_array *to = array_of(site, result, 2);
    ferry_array *from = array_of(site, source, 2);
    require_same_type(site, to, from);
    if (to->axes[0].extent != from->axes[1].extent || to->axes[1].extent != from->axes[0].extent)
        ferry_job_fail(site, "the shape of '%s' is not the reverse of that of '%s'", to->is.name, from->is.name);
    ferry_section sections[] = {section_of(to), section_of(from)};
    ferry_selection sides[FERRY_SIDES];
    for (int side = 0; side < FERRY_SIDES; side++) {
        ferry_selection twice[FERRY_SIDES];
        ferry_selections_resolve(site, &sections[side], &sections[side], twice);
        sides[side] = twice[0];
    }
    if (sides[FERRY_FROM].shape_rank == 2) {
        sides[FERRY_FROM].shape[0] = 1;
        sides[FERRY_FROM].shape[1] = 0;
    }
    ferry_gmove_selections(site, sides, to->element_bytes, NULL);
}

/* A copy of a factor whose axis `kept` lies like the product's, and whose other axis is whole. */
static ferry_array *panel_of(const ferry_site *site, ferry_array *factor, const ferry_array *product, int kept)
{
    ferry_alignment axes[2];
    axes[kept] =
        (ferry_alignment){.dimension = product->axes[kept].template_dimension, .offset = product->axes[kept].offset};
    axes[!kept] = (ferry_alignment){.dimension = FERRY_AXIS_COLLAPSED};
    long extents[2] = {factor->axes[0].extent, factor->axes[1].extent};
    ferry_array *panel =
        ferry_array_create(site, factor->is.name, product->with, 2, axes, factor->element_bytes, factor->type);
    ferry_array_allocate(site, panel, 2, extents);
    ferry_section sections[] = {section_of(panel), section_of(factor)};
    ferry_gmove(site, &sections[FERRY_TO], &sections[FERRY_FROM], factor->element_bytes, FERRY_GMOVE_COLLECTIVE, NULL);
    return panel;
}

void xmp_matmul(xmp_desc_t result, xmp_desc_t left, xmp_desc_t right)
{
    const ferry_site *site = FERRY_ROUTINE_SITE("xmp_matmul");
    ferry_array *x = array_of(site, result, 2);
    ferry_array *a = array_of(site, left, 2);
    ferry_array *b = array_of(site, right, 2);
    require_same_type(site, x, a);
    require_same_type(site, x, b);
    const ferry_element_type *type = ferry_element_type_of(site, x->is.name, x->type);
    long depth = a->axes[1].extent;
    if (a->axes[0].extent != x->axes[0].extent || b->axes[0].extent != depth || b->axes[1].extent != x->axes[1].extent)
        ferry_job_fail(site, "the shapes of '%s' and '%s' do not give that of '%s'", a->is.name, b->is.name,
                       x->is.name);

    /* The product is made without shadows, and then copied into place. */
    ferry_alignment axes[2];
    for (int i = 0; i < 2; i++)
        axes[i] = (ferry_alignment){.dimension = x->axes[i].template_dimension, .offset = x->axes[i].offset};
    ferry_array *parts[] = {ferry_array_create(site, x->is.name, x->with, 2, axes, type->bytes, x->type),
                            panel_of(site, a, x, 0), panel_of(site, b, x, 1)};
    const ferry_layout *product =
        ferry_array_allocate(site, parts[0], 2, (long[]){x->axes[0].extent, x->axes[1].extent});
    long columns = product->axes[1].stored;
    long bytes = (long)type->bytes;
    for (long i = 0; i < product->axes[0].stored; i++)
        for (long k = 0; k < depth; k++)
            type->accumulate((char *)product->storage + i * columns * bytes,
                             (char *)parts[1]->layout.storage + (i * depth + k) * bytes,
                             (char *)parts[2]->layout.storage + k * columns * bytes, columns);
    ferry_section sections[] = {section_of(x), section_of(parts[0])};
    ferry_gmove(site, &sections[FERRY_TO], &sections[FERRY_FROM], type->bytes, FERRY_GMOVE_COLLECTIVE, NULL);
    for (int i = 0; i < 3; i++)
        ferry_descriptor_release(&parts[i]);
}

/* ---- On whole copies ---- */

/* `side` is the copy's. */
static void copy_whole(const ferry_site *site, const struct whole *whole, int side)
{
    const ferry_array *array = whole->array;
    ferry_stride pitches[FERRY_MAX_AXES];
    long bytes = (long)array->element_bytes;
    for (int i = array->is.rank - 1; i >= 0; bytes *= array->axes[i--].extent)
        pitches[i] = (ferry_stride){(ferry_size)array->axes[i].extent, bytes};
    ferry_section sections[FERRY_SIDES];
    sections[side] =
        (ferry_section){.name = array->is.name, .base = whole->data, .axes = pitches, .rank = array->is.rank};
    sections[!side] = section_of(whole->array);
    if (whole->elements)
        ferry_gmove(site, &sections[FERRY_TO], &sections[FERRY_FROM], array->element_bytes, FERRY_GMOVE_COLLECTIVE,
                    NULL);
}

static struct whole fetch(const ferry_site *site, xmp_desc_t descriptor, int rank)
{
    struct whole whole = {array_of(site, descriptor, rank), NULL, 1};
    for (int i = 0; i < whole.array->is.rank; i++)
        whole.elements *= whole.array->axes[i].extent;
    whole.data = ferry_new((size_t)whole.elements * whole.array->element_bytes);
    copy_whole(site, &whole, FERRY_TO);
    return whole;
}

static char *element_of(const struct whole *whole, long index)
{
    return whole->data + (size_t)index * whole->array->element_bytes;
}

/* Copies the elements that `places` pairs with each of `listed`, or skips where a place is negative. */
static void permute(const ferry_site *site, struct whole *listed, struct whole *other, long *places, bool to_listed)
{
    require_same_type(site, listed->array, other->array);
    for (long i = 0; i < listed->elements; i++) {
        if (places[i] < 0)
            continue;
        char *ends[] = {element_of(other, places[i]), element_of(listed, i)};
        memcpy(ends[to_listed], ends[!to_listed], listed->array->element_bytes);
    }
    copy_whole(site, to_listed ? listed : other, FERRY_FROM);
    free(places);
    free(listed->data);
    free(other->data);
}

static void permute_by_indices(const ferry_site *site, xmp_desc_t listed_array, xmp_desc_t indexed_array,
                               va_list index_arrays, bool to_listed)
{
    struct whole listed = fetch(site, listed_array, 0);
    struct whole indexed = fetch(site, indexed_array, 0);
    long *places = ferry_new((size_t)listed.elements * sizeof *places);
    for (int axis = 0; axis < indexed.array->is.rank; axis++) {
        struct whole indices = fetch(site, va_arg(index_arrays, xmp_desc_t), 0);
        require_same_shape(site, listed.array, indices.array);
        const ferry_element_type *type = ferry_element_type_of(site, indices.array->is.name, indices.array->type);
        long extent = indexed.array->axes[axis].extent;
        for (long i = 0; i < listed.elements; i++) {
            ferry_subscript index = {.first = (long)type->load(element_of(&indices, i))};
            places[i] =
                places[i] * extent +
                ferry_subscript_resolve(site, indexed.array->is.name, &index, (ferry_extent){0, extent - 1}).first;
        }
        free(indices.data);
    }
    permute(site, &listed, &indexed, places, to_listed);
}

void xmp_gather(xmp_desc_t result, xmp_desc_t source, ...)
{
    va_list indices;
    va_start(indices, source);
    permute_by_indices(FERRY_ROUTINE_SITE("xmp_gather"), result, source, indices, true);
    va_end(indices);
}

void xmp_scatter(xmp_desc_t result, xmp_desc_t source, ...)
{
    va_list indices;
    va_start(indices, source);
    permute_by_indices(FERRY_ROUTINE_SITE("xmp_scatter"), source, result, indices, false);
    va_end(indices);
}

/* A null mask selects every element. */
static void permute_by_mask(const ferry_site *site, xmp_desc_t masked_array, xmp_desc_t vector_array,
                            xmp_desc_t mask_array, bool to_masked)
{
    struct whole masked = fetch(site, masked_array, 0);
    struct whole vector = fetch(site, vector_array, 1);
    struct whole mask = mask_array ? fetch(site, mask_array, 0) : (struct whole){0};
    const ferry_element_type *type =
        mask_array ? ferry_element_type_of(site, mask.array->is.name, mask.array->type) : NULL;
    if (mask_array)
        require_same_shape(site, masked.array, mask.array);
    long *places = ferry_new((size_t)masked.elements * sizeof *places);
    long selected = 0;
    for (long i = 0; i < masked.elements; i++)
        places[i] = !type || type->is_true(element_of(&mask, i)) ? selected++ : -1;
    if (selected > vector.elements)
        ferry_job_fail(site, "the mask selects %ld elements, but '%s' has %ld", selected, vector.array->is.name,
                       vector.elements);
    free(mask.data);
    permute(site, &masked, &vector, places, to_masked);
}

void xmp_pack(xmp_desc_t vector, xmp_desc_t source, xmp_desc_t mask)
{
    permute_by_mask(FERRY_ROUTINE_SITE("xmp_pack"), source, vector, mask, false);
}

void xmp_unpack(xmp_desc_t result, xmp_desc_t vector, xmp_desc_t mask)
{
    permute_by_mask(FERRY_ROUTINE_SITE("xmp_unpack"), result, vector, mask, true);
}

struct sorting {
    const ferry_element_type *type;
    int direction;
};

static int compare_elements(const void *left, const void *right, void *context)
{
    const struct sorting *sorting = context;
    long double a = sorting->type->load(left);
    long double b = sorting->type->load(right);
    return sorting->direction * ((a > b) - (a < b));
}

static void sort(const ferry_site *site, xmp_desc_t source, xmp_desc_t result, int direction)
{
    struct whole whole = fetch(site, source, 1);
    ferry_array *to = array_of(site, result, 1);
    require_same_type(site, to, whole.array);
    require_same_shape(site, to, whole.array);
    struct sorting sorting = {ferry_element_type_of(site, whole.array->is.name, to->type), direction};
    if (!sorting.type->is_ordered)
        ferry_job_fail(site, "the elements of '%s' have no order", whole.array->is.name);
    qsort_r(whole.data, (size_t)whole.elements, to->element_bytes, compare_elements, &sorting);
    whole.array = to;
    copy_whole(site, &whole, FERRY_FROM);
    free(whole.data);
}

void xmp_sort_up(xmp_desc_t source, xmp_desc_t result)
{
    sort(FERRY_ROUTINE_SITE("xmp_sort_up"), source, result, 1);
}

void xmp_sort_down(xmp_desc_t source, xmp_desc_t result)
{
    sort(FERRY_ROUTINE_SITE("xmp_sort_down"), source, result, -1);
}
