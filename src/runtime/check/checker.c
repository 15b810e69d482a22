#include "check/checker.h"

bool ferry_checking;

const ferry_backend *ferry_checker_watch(const ferry_backend *backend)
{
    return backend;
}

void ferry_checker_allocated(const struct ferry_block *block, size_t bytes)
{
    (void)block, (void)bytes;
}

void ferry_checker_released(const struct ferry_block *block)
{
    (void)block;
}

void ferry_checker_mapped(const struct ferry_mapping *mapping)
{
    (void)mapping;
}

void ferry_checker_unmapped(const struct ferry_mapping *mapping)
{
    (void)mapping;
}

void ferry_checker_launching(const ferry_call *call)
{
    (void)call;
}
