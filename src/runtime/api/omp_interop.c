/* omp_interop.c: what the `interop` and `dispatch` directives call, and the routines that ask about an interop object.
 */
#include "api/routines.h"
#include "ferry/foreign.h"
#include "services/lifecycle.h"
#include "services/select.h"

#include <stdlib.h>

typedef struct interop {
    ferry_device *device;
    ferry_stream *stream; /* with `targetsync` */
} interop;

static const ferry_site *const here = &(const ferry_site){.function = "omp interop"};

/* Only CUDA's runtime is one that a program could use beside Ferry. */
FERRY_API void *ferry_interop_create(int number, int has_stream)
{
    ferry_device *device = NULL;
    ferry_check(here, NULL, ferry_omp_device(number, &device));
    if (!device->backend->is_nvidia)
        return NULL;
    interop *object = ferry_duplicate(&(interop){.device = device}, sizeof *object);
    ferry_check(here, device, ferry_device_prepare(device));
    ferry_device_expose(device);
    if (has_stream)
        ferry_check(here, device, ferry_stream_open(device, FERRY_QUEUE_SYNC, &object->stream));
    return object;
}

FERRY_API void ferry_interop_use(void *handle)
{
    const interop *object = handle;
    if (object && object->stream)
        ferry_check(here, object->device, ferry_device_finish(object->device));
}

FERRY_API void *ferry_interop_destroy(void *handle)
{
    ferry_interop_use(handle);
    free(handle);
    return NULL;
}

static void answer(int *code, const interop *object, int property, bool has_value)
{
    if (code)
        *code = !object                                     ? omp_irc_empty
                : property < omp_ipr_first || property >= 0 ? omp_irc_out_of_range
                : has_value                                 ? omp_irc_success
                                                            : omp_irc_no_value;
}

FERRY_API long ferry_interop_int(void *handle, int property, int *code)
{
    const interop *object = handle;
    answer(code, object, property, property == omp_ipr_fr_id || property == omp_ipr_device_num);
    return !object                          ? 0
           : property == omp_ipr_fr_id      ? omp_ifr_cuda
           : property == omp_ipr_device_num ? object->device->omp_number
                                            : 0;
}

FERRY_API void *ferry_interop_pointer(void *handle, int property, int *code)
{
    const interop *object = handle;
    bool has_value = object && object->stream && property == omp_ipr_targetsync;
    answer(code, object, property, has_value);
    return has_value ? ferry_stream_lend(object->stream) : NULL;
}

FERRY_API const char *ferry_interop_text(void *handle, int property, int *code)
{
    const char *text = property == omp_ipr_fr_name ? "cuda" : property == omp_ipr_vendor_name ? "nvidia" : NULL;
    answer(code, handle, property, text != NULL);
    return handle ? text : NULL;
}

FERRY_API int ferry_swap_default_device(int number)
{
    int earlier = omp_get_default_device();
    ferry_omp_set_default_device(number);
    return earlier;
}

FERRY_API void *ferry_default_device_pointer(const void *pointer)
{
    void *mapped = ferry_omp_get_mapped_ptr(pointer, omp_get_default_device());
    return mapped ? mapped : (void *)pointer;
}
