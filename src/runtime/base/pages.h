/* pages.h: what the process has of its address space. */
#ifndef FERRY_PAGES_H
#define FERRY_PAGES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* Whether there is memory at every address in [begin, end). */
static inline bool ferry_has_pages(uintptr_t begin, uintptr_t end)
{
    begin -= begin % (uintptr_t)getpagesize();
    return msync((void *)begin, end - begin, MS_ASYNC) == 0;
}

#endif
