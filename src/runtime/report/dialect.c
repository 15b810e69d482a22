#include "report/dialect.h"

#include <string.h>

static const ferry_dialect dialects[] = {
    {.first_word = "acc",
     .data = "#pragma acc data",
     .update = "#pragma acc update",
     .wait = "#pragma acc wait",
     .exit = "#pragma acc exit data",
     .copy_to = "copyin(",
     .copy_from = "copyout(",
     .copy_both = "copy(",
     .create = "create(",
     .update_device = "device(",
     .update_host = "self(",
     .release = "delete(",
     .attach = "#pragma acc enter data attach("},
    {.first_word = "omp",
     .data = "#pragma omp target data",
     .update = "#pragma omp target update",
     .wait = "#pragma omp taskwait",
     .exit = "#pragma omp target exit data",
     .copy_to = "map(to: ",
     .copy_from = "map(from: ",
     .copy_both = "map(tofrom: ",
     .create = "map(alloc: ",
     .update_device = "to(",
     .update_host = "from(",
     .release = "map(delete: "},
    {.first_word = "offload",
     .update = "#pragma offload_transfer target(mic)",
     .exit = "#pragma offload_transfer target(mic)",
     .copy_to = "in(",
     .copy_from = "out(",
     .copy_both = "inout(",
     .create = "nocopy(",
     .update_device = "in(",
     .update_host = "out(",
     .release = "nocopy("},
};

const ferry_dialect *ferry_dialect_of(const char *directive)
{
    for (size_t i = 0; directive && i < sizeof dialects / sizeof *dialects; i++)
        if (strncmp(directive, dialects[i].first_word, strlen(dialects[i].first_word)) == 0)
            return &dialects[i];
    return &dialects[0];
}

bool ferry_directive_has(const char *directive, const char *word)
{
    for (const char *at = directive; at && *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        if (length == strlen(word) && strncmp(at, word, length) == 0)
            return true;
        at += length;
    }
    return false;
}
