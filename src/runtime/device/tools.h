/* tools.h: the callbacks of OpenACC's profiling interface. Any thread may call. An event belongs to the directive that
 * the stream of events knows the thread to work for. */
#ifndef FERRY_TOOLS_H
#define FERRY_TOOLS_H

#include "device/stream.h"

#include <acc_prof.h>
#include <stdatomic.h>

/* Set `device` or `stream`, and the members of `info` that are particular to the kind of event. */
typedef struct ferry_tool_event {
    const struct ferry_device *device;
    const ferry_stream *stream;
    acc_event_info info;
} ferry_tool_event;

extern atomic_bool ferry_tools_listen;
void ferry_tools_switch(acc_event_t kind, acc_prof_callback callback, acc_register_t what, bool is_on);
void ferry_tools_call(acc_event_t kind, ferry_tool_event *event);

/* An end takes the `event` of its start. */
static inline void ferry_tools_tell(acc_event_t kind, ferry_tool_event *event)
{
    if (__builtin_expect(ferry_tools_listen, 0))
        ferry_tools_call(kind, event);
}

static inline void ferry_tools_tell_data(acc_event_t kind, const struct ferry_device *device, const char *name,
                                         size_t bytes, uintptr_t host, uintptr_t address)
{
    if (__builtin_expect(ferry_tools_listen, 0))
        ferry_tools_call(kind, &(ferry_tool_event){.device = device,
                                                   .info.data_event = {.var_name = name,
                                                                       .bytes = bytes,
                                                                       .host_ptr = (const void *)host,
                                                                       .device_ptr = (const void *)address}});
}

#endif
