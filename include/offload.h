/* offload.h: the routines of Intel's language extensions for offload. */
#ifndef FERRY_OFFLOAD_H
#define FERRY_OFFLOAD_H
#pragma GCC system_header

#include <omp.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the names are Intel's

typedef enum _Offload_result {
    OFFLOAD_SUCCESS,
    OFFLOAD_DISABLED,    /* `if` was false */
    OFFLOAD_UNAVAILABLE, /* there is no device */
    OFFLOAD_OUT_OF_MEMORY,
    OFFLOAD_PROCESS_DIED, /* the device was lost */
    OFFLOAD_ERROR
} _Offload_result;

typedef struct _Offload_status {
    _Offload_result result;
    int device_number;
    size_t data_sent, data_received; /* bytes; scalars that travel as a kernel's arguments do not count */
} _Offload_status;

#define OFFLOAD_STATUS_INIT(status) ((status).result = OFFLOAD_DISABLED)
#define OFFLOAD_STATUS_INITIALIZER \
    {                              \
        OFFLOAD_DISABLED, -1, 0, 0 \
    }

int _Offload_number_of_devices(void);
/* Both give -1 on the host. The physical number is the one that the device would have without OFFLOAD_DEVICES. */
int _Offload_get_device_number(void);
int _Offload_get_physical_device_number(void);
#define _Offload_get_device_number() (omp_is_initial_device() ? -1 : omp_get_device_num())

/* Whether the work of that signal is done. The tag stays, for a `wait` to consume. */
int _Offload_signaled(int device, void *tag);

enum { OFFLOAD_REPORT_OFF, OFFLOAD_REPORT_ON };
/* Suspends or resumes the lines that OFFLOAD_REPORT asks for. */
void _Offload_report(int is_on);

/* Work in one stream runs in order. Streams share all of the device's cores, whatever `cpus` says. */
typedef uint64_t _Offload_stream;
_Offload_stream _Offload_stream_create(int device, int cpus);
int _Offload_stream_destroy(int device, _Offload_stream stream);
/* Stream 0 stands for all those of the device. */
int _Offload_stream_completed(int device, _Offload_stream stream);

/* OpenMP's settings for the code that is offloaded to a device. Of kmp's, only OMP_NUM_THREADS has an effect. */
typedef enum TARGET_TYPE { TARGET_NONE, TARGET_HOST, TARGET_MIC } TARGET_TYPE;
#define DEFAULT_TARGET_TYPE TARGET_MIC
#define DEFAULT_TARGET_NUMBER 0
void omp_set_num_threads_target(TARGET_TYPE type, int device, int threads);
int omp_get_max_threads_target(TARGET_TYPE type, int device);
int omp_get_num_procs_target(TARGET_TYPE type, int device);
void kmp_set_defaults_target(TARGET_TYPE type, int device, const char *settings);

/* The heap of ferry_shared_malloc. These give null if it is exhausted, or the alignment is no power of two. */
void *_Offload_shared_malloc(size_t bytes);
void *_Offload_shared_aligned_malloc(size_t bytes, size_t alignment);
void _Offload_shared_free(void *pointer);
void _Offload_shared_aligned_free(void *pointer);

// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

#ifdef __cplusplus
}
#endif

#endif
