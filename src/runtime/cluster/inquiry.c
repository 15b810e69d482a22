/* inquiry.c: the functions of xmp.h that only answer. */
#include "cluster/geometry/mapping.h"
#include "cluster/job.h"

enum { FAILED = -1 };

/* ---- The executing set ---- */

int xmpc_node_num(void)
{
    ferry_job_start();
    return ferry_group_index(ferry_executing(), ferry_job_rank);
}

int xmp_node_num(void)
{
    return xmpc_node_num() + 1;
}

int xmpc_this_image(void)
{
    return xmpc_node_num();
}

int xmp_num_nodes(void)
{
    ferry_job_start();
    return ferry_executing()->size;
}

int xmp_num_images(void)
{
    return xmp_num_nodes();
}

int xmpc_all_node_num(void)
{
    ferry_job_start();
    return ferry_job_rank;
}

int xmp_all_node_num(void)
{
    return xmpc_all_node_num() + 1;
}

int xmp_all_num_nodes(void)
{
    ferry_job_start();
    return ferry_job_size;
}

/* The library sends only collectives on it, so the program's own messages cannot meet any of the library's. */
MPI_Comm xmp_get_mpi_comm(void)
{
    ferry_job_start();
    MPI_Comm communicator = ferry_group_communicator(ferry_executing());
    ferry_group_end_use(ferry_executing(), true);
    return communicator;
}

double xmp_wtime(void)
{
    ferry_job_start();
    return MPI_Wtime();
}

double xmp_wtick(void)
{
    ferry_job_start();
    return MPI_Wtick();
}

/* ---- Descriptors. Each of these gives null for another kind, or for a dimension that there is not. ---- */

static void *as(xmp_desc_t descriptor, ferry_descriptor_kind kind)
{
    return descriptor && ((ferry_descriptor *)descriptor)->kind == kind ? descriptor : NULL;
}

static const ferry_dimension *node_dimension(xmp_desc_t descriptor, int dim)
{
    const ferry_nodes *nodes = as(descriptor, FERRY_IS_NODES);
    return nodes && dim >= 1 && dim <= nodes->is.rank ? &nodes->dimensions[nodes->is.rank - dim] : NULL;
}

static const ferry_dimension *template_dimension(xmp_desc_t descriptor, int dim)
{
    const ferry_template *template = as(descriptor, FERRY_IS_TEMPLATE);
    bool has_it = template && dim >= 1 && dim <= template->is.rank && ferry_template_is_fixed(template);
    return has_it ? &template->dimensions[template->is.rank - dim] : NULL;
}

static const ferry_axis *array_axis(xmp_desc_t descriptor, int dim)
{
    const ferry_array *array = as(descriptor, FERRY_IS_ARRAY);
    return array && array->storage && dim >= 1 && dim <= array->is.rank ? &array->axes[dim - 1] : NULL;
}

static int answer(int *out, long value)
{
    *out = (int)value;
    return 0;
}

static int answer_rank(xmp_desc_t descriptor, ferry_descriptor_kind kind, int *out)
{
    const ferry_descriptor *self = as(descriptor, kind);
    return self ? answer(out, self->rank) : FAILED;
}

static int answer_parent(xmp_desc_t descriptor, ferry_descriptor_kind kind, xmp_desc_t *out)
{
    const ferry_descriptor *self = as(descriptor, kind);
    if (!self || !self->parent)
        return FAILED;
    *out = self->parent;
    return 0;
}

/* ---- Nodes ---- */

int xmp_nodes_ndims(xmp_desc_t descriptor, int *out)
{
    return answer_rank(descriptor, FERRY_IS_NODES, out);
}

int xmp_nodes_index(xmp_desc_t descriptor, int dim, int *out)
{
    const ferry_dimension *dimension = node_dimension(descriptor, dim);
    const ferry_nodes *nodes = descriptor;
    return dimension && nodes->has_me ? answer(out, nodes->me.at[dimension->node_axis] + 1) : FAILED;
}

int xmpc_nodes_index(xmp_desc_t descriptor, int dim, int *out)
{
    return xmp_nodes_index(descriptor, dim, out) == 0 ? answer(out, *out - 1) : FAILED;
}

int xmp_nodes_size(xmp_desc_t descriptor, int dim, int *out)
{
    const ferry_dimension *dimension = node_dimension(descriptor, dim);
    return dimension ? answer(out, dimension->parts) : FAILED;
}

int xmp_nodes_attr(xmp_desc_t descriptor, int *out)
{
    static const int attributes[] = {[FERRY_NODES_ENTIRE] = XMP_ENTIRE_NODES,
                                     [FERRY_NODES_EXECUTING] = XMP_EXECUTING_NODES,
                                     [FERRY_NODES_SUBSET] = XMP_EQUIVALENCE_NODES};
    const ferry_nodes *nodes = as(descriptor, FERRY_IS_NODES);
    return nodes ? answer(out, attributes[nodes->source]) : FAILED;
}

int xmp_nodes_equiv(xmp_desc_t descriptor, xmp_desc_t *parent, int *lower, int *upper, int *step)
{
    if (answer_parent(descriptor, FERRY_IS_NODES, parent) != 0)
        return FAILED;
    const ferry_nodes *nodes = descriptor;
    int rank = nodes->is.parent->rank;
    for (int i = 0; i < rank; i++) {
        ferry_sequence taken = nodes->of_parent[rank - 1 - i];
        lower[i] = (int)taken.first + 1;
        upper[i] = (int)ferry_sequence_at(taken, taken.count - 1) + 1;
        step[i] = (int)taken.step;
    }
    return 0;
}

/* ---- Templates ---- */

int xmp_template_fixed(xmp_desc_t descriptor, int *out)
{
    return as(descriptor, FERRY_IS_TEMPLATE) ? answer(out, ferry_template_is_fixed(descriptor)) : FAILED;
}

int xmp_template_ndims(xmp_desc_t descriptor, int *out)
{
    return answer_rank(descriptor, FERRY_IS_TEMPLATE, out);
}

int xmp_template_lbound(xmp_desc_t descriptor, int dim, int *out)
{
    const ferry_dimension *dimension = template_dimension(descriptor, dim);
    return dimension ? answer(out, dimension->lower) : FAILED;
}

int xmp_template_ubound(xmp_desc_t descriptor, int dim, int *out)
{
    const ferry_dimension *dimension = template_dimension(descriptor, dim);
    return dimension ? answer(out, dimension->upper) : FAILED;
}

int xmp_dist_format(xmp_desc_t descriptor, int dim, int *out)
{
    static const int formats[] = {[FERRY_FORMAT_WHOLE] = XMP_NOT_DISTRIBUTED,
                                  [FERRY_FORMAT_BLOCK] = XMP_BLOCK,
                                  [FERRY_FORMAT_CYCLIC] = XMP_CYCLIC,
                                  [FERRY_FORMAT_GBLOCK] = XMP_GBLOCK};
    const ferry_dimension *dimension = template_dimension(descriptor, dim);
    return dimension ? answer(out, formats[dimension->format]) : FAILED;
}

int xmp_dist_blocksize(xmp_desc_t descriptor, int dim, int *out)
{
    const ferry_dimension *dimension = template_dimension(descriptor, dim);
    bool has_width = dimension && (dimension->format == FERRY_FORMAT_BLOCK || dimension->format == FERRY_FORMAT_CYCLIC);
    return has_width ? answer(out, dimension->width) : FAILED;
}

int xmp_dist_gblockmap(xmp_desc_t descriptor, int dim, int *out)
{
    const ferry_dimension *dimension = template_dimension(descriptor, dim);
    if (!dimension || !dimension->starts)
        return FAILED;
    for (int part = 0; part < dimension->parts; part++)
        out[part] = (int)(dimension->starts[part + 1] - dimension->starts[part]);
    return 0;
}

int xmp_dist_nodes(xmp_desc_t descriptor, xmp_desc_t *out)
{
    return answer_parent(descriptor, FERRY_IS_TEMPLATE, out);
}

int xmp_dist_axis(xmp_desc_t descriptor, int dim, int *out)
{
    const ferry_dimension *dimension = template_dimension(descriptor, dim);
    const ferry_template *template = descriptor;
    bool is_split = dimension && dimension->format != FERRY_FORMAT_WHOLE;
    return is_split ? answer(out, template->nodes->is.rank - dimension->node_axis) : FAILED;
}

/* ---- Arrays ---- */

int xmp_align_axis(xmp_desc_t descriptor, int dim, int *out)
{
    const ferry_axis *axis = array_axis(descriptor, dim);
    const ferry_array *array = descriptor;
    bool is_aligned = axis && axis->template_dimension != FERRY_AXIS_COLLAPSED;
    return is_aligned ? answer(out, array->with->is.rank - axis->template_dimension) : FAILED;
}

int xmp_align_offset(xmp_desc_t descriptor, int dim, int *out)
{
    const ferry_axis *axis = array_axis(descriptor, dim);
    return axis ? answer(out, axis->offset) : FAILED;
}

/* Here `dim` is the template's. */
int xmp_align_replicated(xmp_desc_t descriptor, int dim, int *out)
{
    const ferry_array *array = as(descriptor, FERRY_IS_ARRAY);
    if (!array || !template_dimension(array->with, dim))
        return FAILED;
    bool is_replicated = true;
    for (int i = 0; i < array->is.rank; i++)
        is_replicated &= array->declared[i].dimension != array->with->is.rank - dim;
    return answer(out, is_replicated);
}

int xmp_align_template(xmp_desc_t descriptor, xmp_desc_t *out)
{
    return answer_parent(descriptor, FERRY_IS_ARRAY, out);
}

int xmp_array_ndims(xmp_desc_t descriptor, int *out)
{
    return answer_rank(descriptor, FERRY_IS_ARRAY, out);
}

int xmp_array_lbound(xmp_desc_t descriptor, int dim, int *out)
{
    return array_axis(descriptor, dim) ? answer(out, 0) : FAILED;
}

int xmp_array_ubound(xmp_desc_t descriptor, int dim, int *out)
{
    const ferry_axis *axis = array_axis(descriptor, dim);
    return axis ? answer(out, axis->extent - 1) : FAILED;
}

int xmp_array_lshadow(xmp_desc_t descriptor, int dim, int *out)
{
    const ferry_axis *axis = array_axis(descriptor, dim);
    return axis ? answer(out, axis->below) : FAILED;
}

int xmp_array_ushadow(xmp_desc_t descriptor, int dim, int *out)
{
    const ferry_axis *axis = array_axis(descriptor, dim);
    return axis ? answer(out, axis->above) : FAILED;
}

int xmp_array_lsize(xmp_desc_t descriptor, int dim, int *out)
{
    const ferry_array *array = descriptor;
    return array_axis(descriptor, dim) ? answer(out, array->layout.axes[dim - 1].stored) : FAILED;
}

int xmp_array_lda(xmp_desc_t descriptor, int *out)
{
    const ferry_array *array = as(descriptor, FERRY_IS_ARRAY);
    return array ? xmp_array_lsize(descriptor, array->is.rank, out) : FAILED;
}

int xmp_array_laddr(xmp_desc_t descriptor, void **out)
{
    if (!array_axis(descriptor, 1))
        return FAILED;
    *out = ((const ferry_array *)descriptor)->layout.storage;
    return 0;
}

/* The place where the index's owner stores it, whoever asks. */
int xmp_array_gtol(xmp_desc_t descriptor, int dim, int index, int *out)
{
    const ferry_axis *axis = array_axis(descriptor, dim);
    if (!axis || index < 0 || index >= axis->extent)
        return FAILED;
    return answer(out, ferry_axis_local(axis, ferry_dimension_owner(&axis->cut, index + axis->shift), index));
}

static ferry_extent owned_indices(const ferry_array *array, const ferry_axis *axis)
{
    const ferry_nodes *nodes = array->with->nodes;
    return nodes->has_me ? ferry_axis_owned(axis, ferry_axis_part(axis, &nodes->me)) : (ferry_extent){0, -1};
}

int xmp_array_lbound_global(xmp_desc_t descriptor, int dim, int *out)
{
    const ferry_axis *axis = array_axis(descriptor, dim);
    return axis ? answer(out, owned_indices(descriptor, axis).lower) : FAILED;
}

int xmp_array_ubound_global(xmp_desc_t descriptor, int dim, int *out)
{
    const ferry_axis *axis = array_axis(descriptor, dim);
    return axis ? answer(out, owned_indices(descriptor, axis).upper) : FAILED;
}

int xmp_array_gcllbound(xmp_desc_t descriptor, int dim)
{
    int bound = FAILED;
    xmp_array_lbound_global(descriptor, dim, &bound);
    return bound;
}

int xmp_array_gclubound(xmp_desc_t descriptor, int dim)
{
    int bound = FAILED;
    xmp_array_ubound_global(descriptor, dim, &bound);
    return bound;
}
