/* What precedes a unit whose heap is shared memory. */
#pragma redefine_extname malloc ferry_managed_malloc
#pragma redefine_extname calloc ferry_managed_calloc
#pragma redefine_extname realloc ferry_managed_realloc
#pragma redefine_extname reallocarray ferry_managed_reallocarray
#pragma redefine_extname aligned_alloc ferry_managed_aligned_alloc
#pragma redefine_extname memalign ferry_managed_memalign
#pragma redefine_extname valloc ferry_managed_valloc
#pragma redefine_extname posix_memalign ferry_managed_posix_memalign
#pragma redefine_extname strdup ferry_managed_strdup
#pragma redefine_extname strndup ferry_managed_strndup
#pragma redefine_extname malloc_usable_size ferry_managed_malloc_usable_size
#pragma redefine_extname free ferry_managed_free

extern void ferry_managed_start(void);
extern int ferry_managed_owns(const void *block);
extern void ferry_release(void *block) __asm__("ferry_managed_free");
extern void *ferry_resize(void *block, ferry_size bytes) __asm__("ferry_managed_realloc");
extern void *ferry_find_symbol(long where, const char *name) __asm__("dlsym");

/* Other code, such as getline, may free or grow what this unit allocated. So the program gets its own free and realloc,
 * which pass all else on to the next definitions: -1 is RTLD_NEXT. */
void ferry_any_free(void *block) __asm__("free") __attribute__((weak, visibility("default")));
void *ferry_any_realloc(void *block, ferry_size bytes) __asm__("realloc") __attribute__((weak, visibility("default")));

__attribute__((no_sanitize("address", "thread", "undefined"))) void ferry_any_free(void *block)
{
    static void (*next)(void *);
    static volatile int has_asked;
    if (!has_asked) {
        has_asked = 1;
        next = (void (*)(void *))ferry_find_symbol(-1, "free");
    }
    if (next) /* what the look-up itself frees is leaked */
        (ferry_managed_owns(block) ? ferry_release : next)(block);
}

__attribute__((no_sanitize("address", "thread", "undefined"))) void *ferry_any_realloc(void *block, ferry_size bytes)
{
    static void *(*next)(void *, ferry_size);
    if (!next)
        next = (void *(*)(void *, ferry_size))ferry_find_symbol(-1, "realloc");
    return (ferry_managed_owns(block) ? ferry_resize : next)(block, bytes);
}

/* dlsym itself frees the text of an earlier error, so both look-ups are made before there can be one. */
__attribute__((constructor(99))) static void ferry_start_managed(void)
{
    ferry_any_free(ferry_any_realloc(0, 1));
    ferry_managed_start();
}
