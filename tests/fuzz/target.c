/* target.c: gives the translator arbitrary text as a preprocessed source. It may report errors, but not crash. */
#include "target.h"

#include "support/arena.h"
#include "translate.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena_block *mark = arena_mark();
    const char *text = arena_string((const char *)data, size);
    struct options options = {.openacc = true, .openmp = true, .optimization = 2, .info = true, .verifies_ir = true};
    options.cuda = strstr(text, "__global__") != NULL;
    if (options.cuda) /* the driver includes a header that declares it */
        text = arena_format("typedef struct dim3 { unsigned x, y, z; } dim3;\n%s", text);
    options.managed = strstr(text, "managed") != NULL;
    options.checks_mappings = strstr(text, "checked") != NULL;
    options.parse_all = strstr(text, "#pragma") == NULL;
    translate(lex("input.c", text, strlen(text)), &options, &(struct text){0});
    arena_release(mark);
    return 0;
}
