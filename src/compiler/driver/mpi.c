/* mpi.c: the build leaves a folder lib/ferry/NAME for each MPI, and lib/ferry/mpi for the usual one.
 * Its files hold one argument a line. */
#include "driver/mpi.h"

#include <stdlib.h>
#include <string.h>

static bool read_arguments(const char *prefix, const char *name, const char *file, string_list *out)
{
    struct text text = {0};
    bool exists = read_file(arena_format("%s/lib/ferry/%s/%s", prefix, name, file), &text);
    for (const char *line = text_string(&text); *line; line += *line == '\n') {
        int length = (int)strcspn(line, "\n");
        if (length)
            LIST_PUSH(*out, arena_format("%.*s", length, line));
        line += length;
    }
    return exists;
}

static bool has_flag(string_list flags, const char *wanted)
{
    LIST_EACH(flag, flags)
        if (strcmp(*flag, wanted) == 0)
            return true;
    return false;
}

/* As it does when that MPI's wrapper, or a build system, has written the command. */
static bool names_mpi(const struct command *command, const char *prefix, const char *name)
{
    string_list folders = {0};
    if (!read_arguments(prefix, name, "headers", &folders))
        return false;
    LIST_EACH(folder, folders)
        if (has_flag(command->preprocessor_flags, *folder) ||
            has_flag(command->preprocessor_flags, arena_format("-I%s", *folder)))
            return true;
    return has_flag(command->link_flags, arena_format("-l%s", name));
}

/* Gives nothing where there is no MPI, unless the user asked for one. */
static string_list arguments_for(const struct command *command, const char *prefix, const char *file)
{
    static const char *const names[] = {"openmpi", "mpich"};
    const char *setting = getenv("FERRY_MPI");
    bool is_set = setting && *setting;
    const char *name = is_set ? setting : "mpi";
    for (int i = 0; i < COUNT_OF(names) && !is_set; i++)
        if (names_mpi(command, prefix, names[i]))
            name = names[i];
    string_list arguments = {0};
    if (!read_arguments(prefix, name, file, &arguments) && is_set)
        fatal("FERRY_MPI: this Ferry was not built for '%s'; see the folders in %s/lib/ferry", name, prefix);
    return arguments;
}

void add_mpi_source_flags(string_list *arguments, const struct command *command, const char *prefix)
{
    string_list folders = arguments_for(command, prefix, "headers");
    LIST_EACH(folder, folders)
        strings_add(arguments, "-idirafter", *folder, NULL);
}

void add_mpi_link_flags(string_list *arguments, const struct command *command, const char *prefix)
{
    string_list libraries = arguments_for(command, prefix, "libraries");
    if (!libraries.count)
        return;
    strings_add(arguments, "-Wl,--push-state,--as-needed", NULL);
    strings_extend(arguments, libraries);
    strings_add(arguments, "-Wl,--pop-state", NULL);
}
