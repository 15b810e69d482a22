/* command.c: response files, and the inputs among the arguments. */
#include "driver/command.h"

#include "driver/flags.h"

#include <ctype.h>
#include <string.h>

enum { RESPONSE_DEPTH_LIMIT = 32 };

static bool is_other_source(const char *suffix)
{
    static const char *const suffixes[] = {".s", ".S",  ".sx", ".h", ".cc", ".cpp", ".cxx", ".c++",
                                           ".C", ".ii", ".m",  ".f", ".F",  ".f90", ".F90"};
    for (int i = 0; i < COUNT_OF(suffixes); i++)
        if (strcmp(suffix, suffixes[i]) == 0)
            return true;
    return false;
}

static void read_input(struct flag_reader *reader, const char *path)
{
    struct command *command = &reader->command;
    const char *named = reader->language, *dot = strrchr(path, '.'), *suffix = dot ? dot : "";
    struct input input = {
        .path = path, .language = LANGUAGE_OTHER, .named_language = named, .link_position = command->link_flags.count};
    if (command->is_cplusplus && !named && !strcmp(suffix, ".c"))
        named = input.named_language = "c++";
    input.is_cuda = strcmp(named ? named : suffix, named ? "cu" : ".cu") == 0;
    LIST_PUSH(command->link_flags, path);
    if (input.is_cuda || (named ? strcmp(named, "c") == 0 : strcmp(suffix, ".c") == 0 || strcmp(path, "-") == 0)) {
        input.language = LANGUAGE_C;
    } else if (named ? strcmp(named, "cpp-output") == 0 : strcmp(suffix, ".i") == 0) {
        input.language = LANGUAGE_PREPROCESSED_C;
    } else if (!named && !is_other_source(suffix)) {
        command->linker_inputs++;
        return;
    }
    LIST_PUSH(command->sources, input);
}

/* One word of a response file: blanks separate words, quotes group, and a backslash protects the next character. */
static const char *read_word(const char **cursor)
{
    struct text word = {0};
    const char *at = *cursor;
    for (char quote = '\0'; *at && (quote || !isspace((unsigned char)*at)); at++) {
        if (*at == '\\' && at[1])
            text_append(&word, ++at, 1);
        else if (*at == quote)
            quote = '\0';
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else
            text_append(&word, at, 1);
    }
    *cursor = at;
    return text_string(&word);
}

static void expand_argument(string_list *arguments, const char *argument, int depth)
{
    struct text contents = {0};
    if (argument[0] != '@' || !read_file(argument + 1, &contents)) {
        LIST_PUSH(*arguments, argument);
        return;
    }
    if (depth == RESPONSE_DEPTH_LIMIT)
        fatal("response files nest more than %d deep at '%s'", RESPONSE_DEPTH_LIMIT, argument);
    for (const char *at = text_string(&contents); *(at += strspn(at, " \t\r\n\f\v"));)
        expand_argument(arguments, read_word(&at), depth + 1);
}

struct command parse_command(int argc, char **argv)
{
    string_list arguments = {0};
    for (int i = 1; i < argc; i++)
        expand_argument(&arguments, argv[i], 0);
    struct flag_reader reader = {.command.is_cplusplus = strstr(basename(argv[0]), "++")};
#if defined FERRY_SANITIZERS || !defined NDEBUG
    reader.command.options.verifies_ir = true;
#endif
    for (int i = 0; i < arguments.count; i++) {
        const char *argument = arguments.items[i];
        if (argument[0] == '-' && argument[1])
            i += read_flag(&reader, argument, i + 1 < arguments.count ? arguments.items[i + 1] : NULL);
        else
            read_input(&reader, argument);
    }
    reader.command.options.openacc = (reader.names_openacc || !reader.names_openmp) && !reader.refuses_openacc;
    reader.command.options.openmp = (reader.names_openmp || !reader.names_openacc) && !reader.refuses_openmp;
    /* The checker must see the accesses and iterations that the source has. */
    if (reader.command.options.checks_mappings)
        reader.command.options.optimization = 0;
    return reader.command;
}
