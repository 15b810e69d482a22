/* mpi.c: the build leaves a folder lib/ferry/NAME for each MPI, and lib/ferry/mpi for the usual one.
 * Its files hold one argument a line. */
#include "driver/mpi.h"

#include <stdlib.h>
#include <string.h>

/* Reads nothing where there is no MPI, unless the user asked for one. */
static string_list read_arguments(const char *prefix, const char *file)
{
    const char *name = getenv("FERRY_MPI");
    bool is_named = name && *name;
    struct text text = {0};
    string_list arguments = {0};
    if (!read_file(arena_format("%s/lib/ferry/%s/%s", prefix, is_named ? name : "mpi", file), &text) && is_named)
        fatal("FERRY_MPI: this Ferry was not built for '%s'; see the folders in %s/lib/ferry", name, prefix);
    for (const char *line = text_string(&text); *line; line += *line == '\n') {
        int length = (int)strcspn(line, "\n");
        if (length)
            LIST_PUSH(arguments, arena_format("%.*s", length, line));
        line += length;
    }
    return arguments;
}

void add_mpi_headers(string_list *arguments, const char *prefix)
{
    string_list folders = read_arguments(prefix, "headers");
    LIST_EACH(folder, folders)
        strings_add(arguments, "-idirafter", *folder, NULL);
}

void add_mpi_libraries(string_list *arguments, const char *prefix)
{
    string_list libraries = read_arguments(prefix, "libraries");
    if (!libraries.count)
        return;
    strings_add(arguments, "-Wl,--push-state,--as-needed", NULL);
    strings_extend(arguments, libraries);
    strings_add(arguments, "-Wl,--pop-state", NULL);
}
