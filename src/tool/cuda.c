/* cuda.c: `ferry cuda` runs a build in an environment whose CUDA toolkit is the folder that stands in for one. */
#include "commands.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct variable {
    const char *name, *within_folder;
    bool is_list;
} variables[] = {
    {"PATH", "/bin", true},
    {"CPATH", "/include", true},
    {"LIBRARY_PATH", "/lib64", true},
    {"LD_RUN_PATH", "/../..", true},
    {"CUDA_HOME", "", false},
    {"CUDA_PATH", "", false},
    {"CMAKE_TOOLCHAIN_FILE", "/toolchain.cmake", false},
};

static bool point_at(const struct variable *variable, const char *folder)
{
    const char *rest = variable->is_list ? getenv(variable->name) : NULL;
    char *value = NULL;
    if (asprintf(&value, "%s%s%s%s", folder, variable->within_folder, rest && *rest ? ":" : "", rest ? rest : "") < 0)
        return false;
    bool is_set = setenv(variable->name, value, 1) == 0;
    free(value);
    return is_set;
}

int command_cuda(char **words)
{
    char beside[PATH_MAX], folder[PATH_MAX];
    if (find_beside("../lib/ferry/cuda", beside) != 0)
        return 1;
    if (!realpath(beside, folder))
        return complain(1, "cannot find %s: %s", beside, strerror(errno));
    if (!*words)
        return puts(folder) < 0;
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        if (!point_at(&variables[i], folder))
            return complain(1, "cannot set %s: %s", variables[i].name, strerror(errno));
    execvp(*words, words);
    return complain(1, "cannot run %s: %s", *words, strerror(errno));
}
