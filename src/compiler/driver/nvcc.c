#include "driver/nvcc.h"

#include "driver/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static string_list split(const char *list, const char *separators)
{
    string_list words = {0};
    char *rest = NULL;
    for (char *word = strtok_r((char *)arena_format("%s", list), separators, &rest); word;
         word = strtok_r(NULL, separators, &rest))
        LIST_PUSH(words, word);
    return words;
}

static const char *find_nvcc(void)
{
    string_list folders = split(getenv("PATH") ? getenv("PATH") : "", ":");
    const char *const toolkits[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), "/usr/local/cuda"};
    for (int i = 0; i < COUNT_OF(toolkits); i++)
        if (toolkits[i])
            LIST_PUSH(folders, arena_format("%s/bin", toolkits[i]));
    LIST_EACH(folder, folders) {
        const char *path = arena_format("%s/nvcc", *folder);
        if (access(path, X_OK) == 0)
            return path;
    }
    fatal("--offload-arch needs nvcc, and there is none on PATH or under CUDA_HOME, CUDA_PATH or /usr/local/cuda");
}

/* Each architecture gets machine code, and PTX from which the driver of a later GPU can make its own. */
static bool compile_with_nvcc(const struct options *options, const char *text, struct text *image)
{
    const char *source = temporary_path("kernels.cu"), *output = temporary_path("kernels.fatbin");
    struct text content = {0}, messages = {0};
    text_add(&content, text);
    write_file(source, &content);
    string_list command = {0};
    strings_add(&command, find_nvcc(), "--fatbin", "--disable-warnings", "--generate-line-info", NULL);
    LIST_EACH(name, split(options->architectures, ",")) {
        const char *number = *name + strlen("sm_");
        LIST_PUSH(command,
                  arena_format("--generate-code=arch=compute_%s,code=[sm_%s,compute_%s]", number, number, number));
    }
    if (options->fast_math)
        LIST_PUSH(command, "--use_fast_math");
    if (options->no_contract)
        LIST_PUSH(command, "--fmad=false");
    strings_add(&command, "-o", output, source, NULL);
    if (run_tool(command, &messages) && read_file(output, image))
        return true;
    fprintf(stderr, "%sferrycc: error: nvcc could not compile the kernels for %s\n", text_string(&messages),
            options->architectures);
    return false;
}

void add_architectures(struct options *options, const char *list)
{
    LIST_EACH(name, split(list, ",")) {
        if (strncmp(*name, "sm_", strlen("sm_")) != 0)
            continue;
        const char *number = *name + strlen("sm_");
        size_t digits = strspn(number, "0123456789");
        if (digits < 2 || (number[digits] && (!strchr("af", number[digits]) || number[digits + 1])))
            fatal("'%s' in --offload-arch is not an architecture such as sm_90", *name);
        options->architectures = options->architectures ? arena_format("%s,%s", options->architectures, *name) : *name;
        options->compile_cuda = compile_with_nvcc;
    }
}
