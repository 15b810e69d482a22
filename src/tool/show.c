/* show.c: the commands that describe devices, settings and the cache. */
#include "base/settings.h"
#include "code/cache.h"
#include "commands.h"
#include "device/device.h"

#include <stdio.h>
#include <string.h>

static const double mebibyte = 1 << 20;

static void print_device(const char *label, const ferry_device_info *info)
{
    printf("  %-18s %s (%s, driver %s): %d cores, %.0f MiB\n", label, info->name, info->vendor, info->driver,
           info->cores, (double)info->memory_bytes / mebibyte);
}

static void print_backend(const ferry_backend *backend)
{
    int count = 0;
    if (backend->count(&count) != FERRY_OK) {
        printf("  %-18s unusable: %s\n", backend->name, ferry_failure());
        return;
    }
    for (int ordinal = 0; ordinal < count; ordinal++) {
        char label[32];
        snprintf(label, sizeof label, "%s:%d", backend->name, ordinal);
        ferry_device_info info;
        if (backend->describe(ordinal, "", &info) == FERRY_OK)
            print_device(label, &info);
        else
            printf("  %-18s unusable: %s\n", label, ferry_failure());
    }
}

int command_devices(char **words)
{
    (void)words;
    puts("Found (names for FERRY_DEVICES):");
    for (const ferry_backend *const *backend = ferry_backends; *backend; backend++)
        print_backend(*backend);
#ifndef FERRY_HAVE_OPENCL
    printf("  %-18s unusable: this Ferry was built without OpenCL's headers\n", "opencl");
#endif
    const ferry_machine *machine = ferry_machine_get();
    puts("Programs will use:");
    for (int i = 0; i <= machine->accelerators; i++)
        print_device(machine->devices[i]->label, &machine->devices[i]->info);
    return 0;
}

int command_config(char **words)
{
    (void)words;
    for (int id = 0; id < FERRY_SETTING_COUNT; id++) {
        const ferry_setting *setting = &ferry_settings[id];
        const char *value = ferry_setting_value((ferry_setting_id)id);
        if (value)
            printf("%s=%s\n", setting->name, value);
        else
            printf("%s (unset: %s)\n", setting->name, setting->if_unset);
        printf("    %s\n", setting->help);
    }
    return 0;
}

int command_cache(char **words)
{
    if (words[0] && (strcmp(words[0], "clear") != 0 || words[1]))
        return complain(EXIT_USAGE, "'cache' takes only 'clear'");
    const char *folder = ferry_cache_folder();
    if (!folder)
        return complain(1, "there is no cache: none of FERRY_CACHE, XDG_CACHE_HOME and HOME is set");
    size_t entries = 0;
    size_t bytes = 0;
    if (ferry_cache_measure(&entries, &bytes) != FERRY_OK || (words[0] && ferry_cache_clear() != FERRY_OK))
        return complain(1, "%s", ferry_failure());
    printf("%s: %s%zu compiled programs, %.1f MiB\n", folder, words[0] ? "removed " : "", entries,
           (double)bytes / mebibyte);
    return 0;
}
