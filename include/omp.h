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
