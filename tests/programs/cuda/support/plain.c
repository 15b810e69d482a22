/* A library in plain C, which launches another file's kernel. */
#include "expect.h"

#include <ferry.h>
#include <string.h>

void add(int *data, int amount);
void check_plain_api(void);

void check_plain_api(void)
{
    int host[64] = {[63] = 1}, amount = 6, last = ferry_device_count() - 1;
    void *device = NULL, *arguments[] = {&device, &amount};
    ferry_device_description description;
    ferry_grid_shape shape = {.blocks = {2}, .threads = {32}};
    const char *chosen = getenv("FERRY_DEVICES");
    CHECK(!ferry_device_describe(last, &description) && (!chosen || strstr(chosen, description.kind)));
    CHECK(!ferry_device_allocate(last, sizeof host, &device) && !ferry_device_copy(device, host, sizeof host));
    CHECK(!ferry_device_launch(last, (ferry_kernel_function)add, &shape, arguments) && !ferry_device_wait(last));
    CHECK(!ferry_device_copy(host, device, sizeof host) && host[0] == 6 && host[63] == 7);
    int error = ferry_device_launch(last, check_plain_api, &shape, arguments);
    CHECK(!strcmp(ferry_error_text(error), "invalid device function"));
    CHECK(!ferry_device_deallocate(device) && ferry_device_deallocate(device) && ferry_device_wait(last + 1));
}
