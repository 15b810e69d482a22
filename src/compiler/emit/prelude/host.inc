/* Shortcuts for a small region on the host, where three calls of the runtime would take longer than its loop. */
enum { FERRY_ACQUIRE = 2 }; /* __ATOMIC_ACQUIRE */
extern _Bool ferry_events_wanted;
extern void *ferry_stderr __asm__("stderr"); /* for the `error` directive */
extern ferry_size *ferry_host_globals;

static __inline__ __attribute__((unused, always_inline)) int ferry_begin_inline(ferry_construct *construct,
                                                                                const ferry_site *site, int device,
                                                                                int queue)
{
    struct ferry_device *host = __atomic_load_n(&ferry_sole_device, FERRY_ACQUIRE);
    if (!host || (device != FERRY_DEVICE_ACC && device != FERRY_DEVICE_OMP))
        return ferry_begin(construct, site, device, queue);
    construct->site = site;
    construct->device = host;
    construct->state = 0;
    return 0;
}

static __inline__ __attribute__((unused, always_inline)) void ferry_end_inline(ferry_construct *construct)
{
    if (construct->state)
        ferry_end(construct);
}

/* Runs the kernel as one gang on this thread and returns 1, if its shortcut allows. */
static __inline__ __attribute__((unused, always_inline)) int
ferry_take_shortcut(const ferry_construct *construct, const ferry_shortcut *shortcut, ferry_frame *frame,
                    ferry_size work, ferry_size scratch_bytes, ferry_cpu_code *finish, char *scratch)
{
    if (construct->state || work - 1 >= __atomic_load_n(&shortcut->most_work, FERRY_ACQUIRE) ||
        scratch_bytes > FERRY_SHORTCUT_SCRATCH || ferry_events_wanted)
        return 0;
    frame->begin = 0;
    frame->end = ~(ferry_size)0;
    frame->globals = (ferry_size)__atomic_load_n(&ferry_host_globals, FERRY_ACQUIRE);
    frame->scratch = (ferry_size)scratch;
    frame->gang_stride = frame->gang_bytes = FERRY_SHORTCUT_SCRATCH;
    frame->gangs = frame->threads = 1;
    frame->device = shortcut->device;
    frame->device_type = 0;
    shortcut->code(frame, 0);
    if (finish)
        finish(frame, 0);
    return 1;
}
