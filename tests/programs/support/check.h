/* check.h: assertions for the test programs. A failure names the line and exits 1. */
#ifndef FERRY_TEST_CHECK_H
#define FERRY_TEST_CHECK_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) check_at(__FILE__, __LINE__, #condition, (condition), -1)

/* Checks the condition for each `index` from 0 to below `count`. */
#define CHECK_EACH(index, count, condition)            \
    for (int(index) = 0; (index) < (count); (index)++) \
    check_at(__FILE__, __LINE__, #condition, (condition), (index))

static inline void check_at(const char *file, int line, const char *text, bool holds, int index)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
    if (index >= 0)
        fprintf(stderr, "  at index %d\n", index);
    exit(1);
}

static inline void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    CHECK(memory != NULL);
    return memory;
}

/* 0, 1, 2, ... on the heap. */
static inline int *counting(int count)
{
    int *values = (int *)zeroed(count, sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = i;
    return values;
}

#endif
