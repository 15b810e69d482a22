/* request.c: the entry points of an offload pragma. They choose its device and queue, and deal with its failures. */
#include "base/entry.h"
#include "base/settings.h"
#include "offload/moves.h"
#include "offload/signals.h"
#include "offload/threads.h"
#include "services/construct.h"
#include "services/lifecycle.h"

#include <offload.h>
#include <stdlib.h>
#include <string.h>

enum { REPORT_TIMES = 1, REPORT_BYTES, REPORT_ITEMS };

typedef struct ferry_request_state {
    ferry_device *device; /* the one that was asked for; the host if there is none */
    ferry_stream *stream; /* null where the host stands in */
    ferry_status failure; /* the first that `status` has caught */
    bool is_skipped;
    ferry_moves moves;
    double started;
} ferry_request_state;

static int report_level;
static atomic_bool report_is_off;

static void read_report_level(void)
{
    const char *value = ferry_setting_value(FERRY_SETTING_OFFLOAD_REPORT);
    if (value && (!strchr("0123", *value) || value[1]))
        ferry_check(NULL, NULL, ferry_fail(FERRY_INVALID, "OFFLOAD_REPORT: '%s' is not 0, 1, 2 or 3", value));
    report_level = value ? *value - '0' : 0;
}

FERRY_API void _Offload_report(int is_on)
{
    report_is_off = !is_on;
}

static bool has(const ferry_request *request, unsigned flag)
{
    return request->flags & flag;
}

/* A mistake in the program stops it even if there is a `status`. */
static bool succeeds(const ferry_request *request, ferry_status status)
{
    ferry_request_state *state = request->state;
    bool is_mishap = status == FERRY_UNAVAILABLE || status == FERRY_NO_MEMORY || status == FERRY_DEVICE_LOST;
    if (!request->status || !is_mishap)
        ferry_check(request->site, state->device && !state->device->is_host ? state->device : NULL, status);
    if (state->failure == FERRY_OK)
        state->failure = status;
    return status == FERRY_OK;
}

static ferry_status choose_queue(const ferry_request *request, ferry_device **device, int *queue)
{
    bool is_async = has(request, FERRY_REQUEST_SIGNALS) || request->spawned;
    *queue = !is_async                              ? FERRY_QUEUE_SYNC
             : has(request, FERRY_REQUEST_COMPUTES) ? FERRY_QUEUE_REGIONS
                                                    : FERRY_QUEUE_TRANSFERS;
    bool means_all = has(request, FERRY_REQUEST_ONLY_WAITS) && !request->stream;
    if (request->is_wanted && has(request, FERRY_REQUEST_IN_STREAM) && !means_all)
        return ferry_offload_stream(request->stream, device, queue);
    return ferry_offload_device(request->is_wanted || request->device >= 0 ? request->device : 0, device);
}

static ferry_status open_stream(const ferry_request *request, int queue, ferry_stream **out)
{
    ferry_device *device = request->state->device;
    if (device->is_host) {
        bool is_needed =
            has(request, FERRY_REQUEST_MANDATORY) || ferry_machine_get()->offload == FERRY_OFFLOAD_MANDATORY;
        return is_needed || request->status
                   ? ferry_fail(FERRY_UNAVAILABLE, "the offload is mandatory, but there is no device")
                   : FERRY_OK;
    }
    if (device->is_lost)
        return ferry_fail(FERRY_DEVICE_LOST, "the device was lost");
    FERRY_TRY(ferry_device_prepare(device));
    ferry_stream *stream = NULL;
    FERRY_TRY(ferry_stream_open(device, queue, &stream));
    if (stream->synchronous && has(request, FERRY_REQUEST_COMPUTES))
        FERRY_TRY(ferry_stream_follow(stream, ferry_stream_of(device, FERRY_QUEUE_REGIONS)));
    *out = stream;
    return FERRY_OK;
}

static void use_host(ferry_request *request)
{
    request->state->stream = NULL;
    request->state->is_skipped = request->is_wanted && has(request, FERRY_REQUEST_MANDATORY);
    ferry_begin(request->construct, request->site, FERRY_DEVICE_HOST, FERRY_QUEUE_SYNC);
}

FERRY_API int ferry_request_begin(ferry_request *request)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_report_level);
    ferry_request_state *state = request->state = ferry_new(sizeof *state);
    state->started = report_level ? omp_get_wtime() : 0;
    int queue = FERRY_QUEUE_SYNC;
    succeeds(request, choose_queue(request, &state->device, &queue));
    if (request->is_wanted)
        succeeds(request, open_stream(request, queue, &state->stream));
    if (!state->stream) {
        use_host(request);
        return request->is_wanted;
    }
    ferry_begin(request->construct, request->site, state->device->omp_number, queue);
    if (request->status)
        ferry_construct_catch(request->construct, &state->failure);
    return 1;
}

FERRY_API void ferry_request_await(ferry_request *request, const char *name, ferry_size tag)
{
    ferry_status status = ferry_signal_await(request->state->device, tag, request->state->stream);
    if (status == FERRY_ABSENT)
        ferry_fail(status, "the tag '%s' is unknown: %s", name, ferry_failure());
    succeeds(request, status);
}

FERRY_API void ferry_request_move(ferry_request *request, const ferry_move *move)
{
    ferry_moves_add(&request->state->moves, move);
}

FERRY_API int ferry_request_start(ferry_request *request)
{
    ferry_request_state *state = request->state;
    if (state->stream &&
        (state->failure != FERRY_OK || !succeeds(request, ferry_moves_send(&state->moves, state->stream)))) {
        ferry_moves_undo(&state->moves, state->stream);
        ferry_end(request->construct);
        use_host(request);
    }
    if (!state->stream && !state->is_skipped)
        state->is_skipped = !succeeds(request, ferry_moves_send(&state->moves, NULL));
    return !state->is_skipped;
}

FERRY_API long ferry_request_threads(const ferry_request *request)
{
    const ferry_stream *stream = request->state->stream;
    return stream && stream->device->backend->runs_cpu_code ? ferry_offload_threads(stream->device->omp_number) : 0;
}

static _Offload_result result_of(const ferry_request *request)
{
    switch (request->state->failure) {
    case FERRY_OK:
        return request->is_wanted ? OFFLOAD_SUCCESS : OFFLOAD_DISABLED;
    case FERRY_UNAVAILABLE:
        return OFFLOAD_UNAVAILABLE;
    case FERRY_NO_MEMORY:
        return OFFLOAD_OUT_OF_MEMORY;
    case FERRY_DEVICE_LOST:
        return OFFLOAD_PROCESS_DIED;
    default:
        return OFFLOAD_ERROR;
    }
}

static void report(const ferry_request *request)
{
    const ferry_request_state *state = request->state;
    flockfile(stderr);
    fprintf(stderr, "[Offload] %s:%d: %s: %s in %.6f s", request->site->file, request->site->line,
            request->construct->device->label, state->stream && !state->stream->synchronous ? "queued" : "done",
            omp_get_wtime() - state->started);
    if (report_level >= REPORT_BYTES)
        fprintf(stderr, ", %zu bytes sent, %zu received", state->moves.sent, state->moves.received);
    fputc('\n', stderr);
    if (report_level >= REPORT_ITEMS && state->stream)
        ferry_moves_report(&state->moves);
    funlockfile(stderr);
}

static ferry_status drain_stream(const ferry_request *request)
{
    ferry_stream *stream = request->state->stream;
    return request->stream ? ferry_stream_wait(stream) : ferry_streams_wait(stream->device);
}

static void finish_work(ferry_request *request)
{
    ferry_request_state *state = request->state;
    bool has_failed = state->stream && state->failure != FERRY_OK;
    if (!has_failed && !state->is_skipped)
        has_failed = !succeeds(request, ferry_moves_receive(&state->moves, state->stream));
    if (has_failed && state->stream)
        ferry_moves_undo(&state->moves, state->stream);
    if (state->stream && has(request, FERRY_REQUEST_ONLY_WAITS) && has(request, FERRY_REQUEST_IN_STREAM))
        succeeds(request, drain_stream(request));
    ferry_end(request->construct);
    if (has(request, FERRY_REQUEST_SIGNALS))
        succeeds(request, ferry_signal_set(state->device, request->signal, has_failed ? NULL : state->stream));
    if (request->spawned && state->stream)
        __atomic_fetch_or(request->spawned, ferry_spawn_bit(state->device), __ATOMIC_RELAXED);
}

FERRY_API void ferry_request_end(ferry_request *request)
{
    ferry_request_state *state = request->state;
    finish_work(request);
    if (state->failure == FERRY_DEVICE_LOST)
        state->device->is_lost = true;
    if (request->status)
        *(_Offload_status *)request->status =
            (_Offload_status){result_of(request), state->stream ? state->device->omp_number : -1, state->moves.sent,
                              state->moves.received};
    if (report_level >= REPORT_TIMES && !report_is_off)
        report(request);
    ferry_moves_destroy(&state->moves);
    free(state);
}
