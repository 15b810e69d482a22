#include "cluster/types.h"

#include <math.h>

#define EACH_TYPE(X)                                                               \
    X(BOOL, bool, MPI_UINT8_T, true, true, 0, 1)                                   \
    X(INT8, int8_t, MPI_INT8_T, true, true, INT8_MIN, INT8_MAX)                    \
    X(UINT8, uint8_t, MPI_UINT8_T, true, true, 0, UINT8_MAX)                       \
    X(INT16, int16_t, MPI_INT16_T, true, true, INT16_MIN, INT16_MAX)               \
    X(UINT16, uint16_t, MPI_UINT16_T, true, true, 0, UINT16_MAX)                   \
    X(INT32, int32_t, MPI_INT32_T, true, true, INT32_MIN, INT32_MAX)               \
    X(UINT32, uint32_t, MPI_UINT32_T, true, true, 0, UINT32_MAX)                   \
    X(INT64, int64_t, MPI_INT64_T, true, true, INT64_MIN, INT64_MAX)               \
    X(UINT64, uint64_t, MPI_UINT64_T, true, true, 0, UINT64_MAX)                   \
    X(FLOAT, float, MPI_FLOAT, false, true, -INFINITY, INFINITY)                   \
    X(DOUBLE, double, MPI_DOUBLE, false, true, -INFINITY, INFINITY)                \
    X(LONG_DOUBLE, long double, MPI_LONG_DOUBLE, false, true, -INFINITY, INFINITY) \
    X(FLOAT_COMPLEX, float _Complex, MPI_C_FLOAT_COMPLEX, false, false, 0, 0)      \
    X(DOUBLE_COMPLEX, double _Complex, MPI_C_DOUBLE_COMPLEX, false, false, 0, 0)   \
    X(LONG_DOUBLE_COMPLEX, long double _Complex, MPI_C_LONG_DOUBLE_COMPLEX, false, false, 0, 0)

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define DEFINE_FUNCTIONS(NAME, T, ...)                                                        \
    static long double load_##NAME(const void *element)                                       \
    {                                                                                         \
        return (long double)*(const T *)element;                                              \
    }                                                                                         \
    static void store_##NAME(void *element, long double value)                                \
    {                                                                                         \
        *(T *)element = (T)value;                                                             \
    }                                                                                         \
    static bool is_true_##NAME(const void *element)                                           \
    {                                                                                         \
        return *(const T *)element != 0;                                                      \
    }                                                                                         \
    static void accumulate_##NAME(void *to, const void *factor, const void *from, long count) \
    {                                                                                         \
        T scale = factor ? *(const T *)factor : 1;                                            \
        for (long i = 0; i < count; i++)                                                      \
            ((T *)to)[i] += factor ? scale * ((const T *)from)[i] : ((const T *)from)[i];     \
    }
// NOLINTEND(bugprone-macro-parentheses)
EACH_TYPE(DEFINE_FUNCTIONS)

#define ROW(NAME, T, mpi, ...) \
    [FERRY_TYPE_##NAME] = {sizeof(T), __VA_ARGS__, load_##NAME, store_##NAME, is_true_##NAME, accumulate_##NAME},
static const ferry_element_type types[] = {EACH_TYPE(ROW)};

const ferry_element_type *ferry_element_type_of(const ferry_site *site, const char *name, int type)
{
    if (type == FERRY_TYPE_OTHER)
        ferry_job_fail(site, "'%s' must have an arithmetic type", name);
    return &types[type];
}

MPI_Datatype ferry_mpi_type(int type)
{
#define MPI_ROW(NAME, T, mpi, ...) [FERRY_TYPE_##NAME] = (mpi),
    const MPI_Datatype handles[] = {EACH_TYPE(MPI_ROW)};
    return handles[type];
}

static const ferry_element_type *integer_type_of(MPI_Datatype mpi_type)
{
    int type = FERRY_TYPE_INT8;
    while (ferry_mpi_type(type) != mpi_type)
        type++;
    return &types[type];
}

static void add_integers(void *in, void *inout, int *count, MPI_Datatype *type)
{
    integer_type_of(*type)->accumulate(inout, NULL, in, *count);
}

/* Open MPI 4.1's vector code saturates sums of 8 and 16 bits, where C wraps them. */
MPI_Op ferry_mpi_sum(int type)
{
    static MPI_Op for_narrow;
    if (types[type].bytes >= sizeof(int))
        return MPI_SUM;
    if (!for_narrow)
        MPI_Op_create(add_integers, true, &for_narrow);
    return for_narrow;
}

static void keep_extremes(const char *in, char *inout, int count, MPI_Datatype mpi_type, bool seeks_least)
{
    const ferry_element_type *element = integer_type_of(mpi_type);
    for (size_t at = 0; at < (size_t)count * element->bytes; at += element->bytes)
        if ((element->load(in + at) < element->load(inout + at)) == seeks_least)
            memcpy(inout + at, in + at, element->bytes);
}

static void keep_least(void *in, void *inout, int *count, MPI_Datatype *type)
{
    keep_extremes(in, inout, *count, *type, true);
}

static void keep_greatest(void *in, void *inout, int *count, MPI_Datatype *type)
{
    keep_extremes(in, inout, *count, *type, false);
}

/* MPICH 4.0 compares unsigned integers as if they had a sign. */
MPI_Op ferry_mpi_extreme(int type, bool seeks_least)
{
    static MPI_Op for_unsigned[2];
    if (!types[type].is_integer || types[type].lowest < 0)
        return seeks_least ? MPI_MIN : MPI_MAX;
    if (!for_unsigned[seeks_least])
        MPI_Op_create(seeks_least ? keep_least : keep_greatest, true, &for_unsigned[seeks_least]);
    return for_unsigned[seeks_least];
}
