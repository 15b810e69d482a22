/* status.h: how the runtime's internals fail. Only entry points decide to stop the program. */
#ifndef FERRY_STATUS_H
#define FERRY_STATUS_H

typedef enum ferry_status {
    FERRY_OK,
    FERRY_UNAVAILABLE, /* no such driver, device or mechanism */
    FERRY_INVALID,
    FERRY_NO_MEMORY,
    FERRY_ABSENT,
    FERRY_PARTIAL,
    FERRY_BUILD_FAILED,
    FERRY_BUSY,
    FERRY_ABORTED, /* a kernel called abort, or its assertion failed */
    FERRY_DEVICE_LOST
} ferry_status;

/* Keeps the explanation for the calling thread, and returns `status`. The arguments may include ferry_failure(). */
ferry_status ferry_fail(ferry_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* The calling thread's last explanation. */
const char *ferry_failure(void);

#define FERRY_TRY(call)                     \
    do {                                    \
        ferry_status ferry_tried_ = (call); \
        if (ferry_tried_ != FERRY_OK)       \
            return ferry_tried_;            \
    } while (0)

#endif
