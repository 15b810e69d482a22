#include "code/images.h"

#include "base/entry.h"

#include <stdlib.h>

static struct image {
    const ferry_module *module;
    ferry_binary binary;
    struct image *next;
} * images;

FERRY_API void ferry_register_image(ferry_module *module, const void *image, ferry_size bytes)
{
    pthread_mutex_lock(&ferry_modules_lock);
    images = ferry_duplicate(&(struct image){module, {(void *)image, bytes}, images}, sizeof *images);
    pthread_mutex_unlock(&ferry_modules_lock);
    ferry_cuda_expect_images();
}

static struct image **link_to(const ferry_module *module)
{
    struct image **link = &images;
    while (*link && (*link)->module != module)
        link = &(*link)->next;
    return link;
}

void ferry_image_forget(const ferry_module *module)
{
    struct image **link = link_to(module);
    struct image *image = *link;
    if (image)
        *link = image->next;
    free(image);
}

static ferry_status set_first_global(const ferry_device *device, ferry_program *program, int first)
{
    const ferry_backend *backend = device->backend;
    ferry_dispatch dispatch = {.arguments = &first, .argument_bytes = sizeof first, .gangs = 1, .threads = 1};
    ferry_queue *queue = NULL;
    FERRY_TRY(backend->find(program, "ferry_set_first_global", &dispatch.entry, &(int){0}));
    FERRY_TRY(backend->queue_create(device->driver, false, &queue));
    ferry_status status = backend->launch(queue, &dispatch);
    if (status == FERRY_OK)
        status = backend->wait(queue);
    backend->queue_destroy(queue);
    return status;
}

bool ferry_image_holds(const ferry_module *module, const ferry_reach *reach)
{
    for (size_t i = 0; i < reach->count; i++)
        if (reach->symbols[i]->module != module)
            return false;
    return reach->backend->loads_images && *link_to(module);
}

ferry_status ferry_image_load(ferry_device *device, const ferry_module *module, ferry_program **out)
{
    const struct image *image = *link_to(module);
    ferry_program *program = NULL;
    FERRY_TRY(device->backend->load(device->driver, &image->binary, module->flags, &program));
    ferry_status status = module->global_count && module->first_global
                              ? set_first_global(device, program, module->first_global)
                              : FERRY_OK;
    if (status == FERRY_OK)
        *out = program;
    else
        device->backend->unload(program);
    return status;
}
