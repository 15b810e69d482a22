/* A bit for each byte, in a hash table of pages. */
#include "machine.h"

#include <stdlib.h>

enum { PAGE_BYTES = 1 << 14, BUCKETS = 1 << 16, WORD_BITS = 64 };

struct page {
    uint64_t number;
    struct page *next_in_bucket, *next;
    uint64_t bits[PAGE_BYTES / WORD_BITS];
};

static struct page *buckets[BUCKETS], *pages;

static struct page *find_page(uint64_t number)
{
    struct page *page = buckets[number % BUCKETS];
    while (page && page->number != number)
        page = page->next_in_bucket;
    return page;
}

static uint64_t bits_of(uint64_t address, unsigned bytes)
{
    return (((uint64_t)1 << bytes) - 1) << address % WORD_BITS;
}

void note_written(uint64_t address, unsigned bytes)
{
    uint64_t number = address / PAGE_BYTES;
    struct page *page = find_page(number);
    if (!page) {
        page = allocate(1, sizeof *page);
        page->number = number;
        page->next_in_bucket = buckets[number % BUCKETS];
        page->next = pages;
        pages = buckets[number % BUCKETS] = page;
    }
    page->bits[address % PAGE_BYTES / WORD_BITS] |= bits_of(address, bytes);
}

bool was_written(uint64_t address, unsigned bytes)
{
    const struct page *page = find_page(address / PAGE_BYTES);
    return page && page->bits[address % PAGE_BYTES / WORD_BITS] & bits_of(address, bytes);
}

void forget_written(void)
{
    while (pages) {
        struct page *page = pages;
        pages = page->next;
        buckets[page->number % BUCKETS] = NULL;
        free(page);
    }
}
