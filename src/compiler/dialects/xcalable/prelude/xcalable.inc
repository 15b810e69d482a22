/* xcalable.inc: what expanded XcalableMP calls on the host, besides cluster.h. A program may lack the headers of the
 * libraries, or declare their names in its own way, so each function has a name of its own here. */
int ferry_xmp_this_image(void) __asm__("xmpc_this_image");
void ferry_xmp_free(void *) __asm__("xmp_free");
int ferry_xmp_template_lbound(void *, int, int *) __asm__("xmp_template_lbound");
int ferry_xmp_align_offset(void *, int, int *) __asm__("xmp_align_offset");
int ferry_xmp_print(int, const char *, ...) __asm__("dprintf");
/* Devices know this one by its own name. */
__attribute__((__noreturn__)) void __assert_fail(const char *, const char *, unsigned, const char *);

static __inline__ void *ferry_xmp_assign(ferry_layout *variable, const ferry_layout *layout)
{
    *variable = *layout;
    return layout->storage;
}

static __inline__ long ferry_xmp_lower_bound(void *descriptor, int round_dimension)
{
    int bound = 0;
    ferry_xmp_template_lbound(descriptor, round_dimension, &bound);
    return bound;
}

static __inline__ long ferry_xmp_offset(void *descriptor, int dimension)
{
    int offset = 0;
    ferry_xmp_align_offset(descriptor, dimension, &offset);
    return offset;
}

static __inline__ void ferry_xmp_check_count(const ferry_site *site, long target, long other)
{
    if (target == other)
        return;
    ferry_xmp_print(2, "ferry: %s:%d: error: a section of %ld elements is assigned to one of %ld\n", site->file,
                    site->line, other, target);
    __builtin_exit(1);
}

static __inline__ void *ferry_xmp_buffer(const ferry_site *site, long count, ferry_size bytes)
{
    void *buffer = __builtin_malloc((count > 0 ? (ferry_size)count : 1) * bytes);
    if (buffer)
        return buffer;
    ferry_xmp_print(2, "ferry: %s:%d: error: no memory for a copy of the section\n", site->file, site->line);
    __builtin_exit(1);
}

static __inline__ void ferry_xmp_release(const void *variable)
{
    void *buffer;
    __builtin_memcpy(&buffer, variable, sizeof buffer);
    __builtin_free(buffer);
}

static __inline__ ferry_extent ferry_xmp_common(ferry_extent a, ferry_extent b)
{
    a.lower = a.lower > b.lower ? a.lower : b.lower;
    a.upper = a.upper < b.upper ? a.upper : b.upper;
    return a;
}

/* An empty range stays empty. */
static __inline__ ferry_extent ferry_xmp_widened(ferry_extent range, long below, long above)
{
    if (range.lower <= range.upper) {
        range.lower -= below;
        range.upper += above;
    }
    return range;
}

/* The k in [0, count) for which first + k * step lies in `cells`. If there is none, upper = lower - 1. */
static __inline__ ferry_extent ferry_xmp_steps_within(long first, long step, long count, ferry_extent cells)
{
    const long stride = step < 0 ? -step : step;
    const long near = step < 0 ? first - cells.upper : cells.lower - first;
    const long far = step < 0 ? first - cells.lower : cells.upper - first;
    ferry_extent steps;
    steps.lower = near > 0 ? (near + stride - 1) / stride : 0;
    steps.upper = far < 0 ? -1 : far / stride < count ? far / stride : count - 1;
    steps.upper = steps.upper < steps.lower ? steps.lower - 1 : steps.upper;
    return steps;
}

/* What lies in only one of the boxes `a` and `b` is cut into 4 * rank parts: for each box, axis and side, the slab that
 * sticks out of the other box there, and along no earlier axis. Part -1 is what they have in common.
 * Returns whether the part has any element. */
static __inline__ int ferry_xmp_margin(int rank, const ferry_extent *a, const ferry_extent *b, int part,
                                       ferry_extent *out)
{
    const ferry_extent *kept = part & 1 ? a : b, *removed = part & 1 ? b : a;
    const int cut = part < 0 ? rank : part / 4;
    int axis, has_any = 1;
    for (axis = 0; axis < rank; axis++) {
        const ferry_extent other = removed[axis];
        ferry_extent bounds = axis < cut ? other : kept[axis];
        if (axis == cut && (part & 2))
            bounds.lower = other.upper < other.lower ? other.lower : other.upper + 1;
        else if (axis == cut)
            bounds.upper = other.lower - 1;
        out[axis] = ferry_xmp_common(kept[axis], bounds);
        has_any &= out[axis].lower <= out[axis].upper;
    }
    return has_any;
}
