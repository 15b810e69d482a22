/* omp.h: the host compiler's header, completed with the device routines and constants of OpenMP 5.2. */
#ifndef FERRY_OMP_H
#define FERRY_OMP_H
#pragma GCC system_header

/* Programs count on size_t, which Intel's and clang's headers bring and gcc's does not. */
#include <stddef.h>

/* clang's header defines this routine inline as 1, which is wrong on a simulated device. */
#define omp_is_initial_device ferry_host_is_initial_device
#include_next <omp.h>
#undef omp_is_initial_device

/* Macros, because newer headers have enumerators of these names. */
#ifndef omp_initial_device
#define omp_initial_device (-1)
#endif
#ifndef omp_invalid_device
#define omp_invalid_device (-4)
#endif

#if !defined omp_interop_none && __GNUC__ < 15
#define omp_interop_none 0
typedef void *omp_interop_t;
typedef __INTPTR_TYPE__ omp_intptr_t;
typedef enum omp_interop_property_t {
    omp_ipr_first = -9,
    omp_ipr_targetsync = -9,
    omp_ipr_device_context = -8,
    omp_ipr_device = -7,
    omp_ipr_platform = -6,
    omp_ipr_device_num = -5,
    omp_ipr_vendor_name = -4,
    omp_ipr_vendor = -3,
    omp_ipr_fr_name = -2,
    omp_ipr_fr_id = -1
} omp_interop_property_t;
typedef enum omp_interop_rc_t {
    omp_irc_other = -6,
    omp_irc_type_str,
    omp_irc_type_ptr,
    omp_irc_type_int,
    omp_irc_out_of_range,
    omp_irc_empty,
    omp_irc_success,
    omp_irc_no_value
} omp_interop_rc_t;
typedef enum omp_interop_fr_t {
    omp_ifr_cuda = 1,
    omp_ifr_cuda_driver,
    omp_ifr_opencl,
    omp_ifr_sycl,
    omp_ifr_hip,
    omp_ifr_level_zero
} omp_interop_fr_t;
#endif

#ifdef __cplusplus
extern "C" {
#endif
long ferry_interop_int(void *, int, int *);
void *ferry_interop_pointer(void *, int, int *);
const char *ferry_interop_text(void *, int, int *);
#ifdef __cplusplus
}
#endif
#define omp_get_interop_int(object, property, code) ferry_interop_int((void *)(object), property, (int *)(code))
#define omp_get_interop_ptr(object, property, code) ferry_interop_pointer((void *)(object), property, (int *)(code))
#define omp_get_interop_str(object, property, code) ferry_interop_text((void *)(object), property, (int *)(code))
#define omp_get_num_interop_properties(object) ((void)(object), 0)

#ifndef __cplusplus
extern int omp_is_initial_device(void);
extern int omp_get_device_num(void);
extern int omp_target_is_accessible(const void *, __SIZE_TYPE__, int);
extern void *omp_get_mapped_ptr(const void *, int);
extern int omp_target_memcpy_async(void *, const void *, __SIZE_TYPE__, __SIZE_TYPE__, __SIZE_TYPE__, int, int, int,
                                   omp_depend_t *);
extern int omp_target_memcpy_rect_async(void *, const void *, __SIZE_TYPE__, int, const __SIZE_TYPE__ *,
                                        const __SIZE_TYPE__ *, const __SIZE_TYPE__ *, const __SIZE_TYPE__ *,
                                        const __SIZE_TYPE__ *, int, int, int, omp_depend_t *);
#else
extern "C" int omp_is_initial_device(void);
#endif

#endif
