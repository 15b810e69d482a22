/* macros.c: whether a unit tests the macros that only device code sees. Its tokens no longer show that, so the files
 * that the line markers name are read. */
#include "c/lexer.h"
#include "dialects/branches/branches.h"
#include "dialects/cilk/cilk.h"
#include "directives/directive.h"
#include "support/text.h"

#include <string.h>

/* Compute capability 7.0 is the first whose threads may wait for each other, as Ferry's may. */
static const char *const cuda_macros[] = {"__CUDA_ARCH__=700", NULL};
static const char *const intel_macros[] = {"__MIC__=1", "__KNC__=1", "__TARGET_ARCH_MIC=1", NULL};

static bool uses_intel_offload(const struct source *source)
{
    for (const struct token *token = source->tokens; token->kind != TOKEN_END; token++)
        if (token->kind == TOKEN_PRAGMA ? is_offload_pragma(token) : is_cilk_keyword(token))
            return true;
    return false;
}

static const struct token *first_mention(const char *path, const char *const *definitions)
{
    const char *text = read_source_file(path), *found = NULL;
    for (; text && *definitions && !found; definitions++)
        found = strstr(text, arena_string(*definitions, strcspn(*definitions, "=")));
    if (!found)
        return NULL;
    int line = 1;
    for (; text < found; text++)
        line += *text == '\n';
    const char *place =
        arena_format("# %d %s\n%.*s\n", line, text_quoted(path), (int)strcspn(found, " \t\r\n)"), found);
    return lex(path, place, strlen(place))->tokens;
}

struct device_macros find_device_macros(const struct source *host, bool is_cuda)
{
    struct device_macros macros = {is_cuda ? cuda_macros : intel_macros, NULL};
    if (!is_cuda && !uses_intel_offload(host))
        return macros;
    macros.first_test = first_mention(host->path, macros.definitions);
    for (const char *at = host->text; !macros.first_test && (at = strstr(at, "\n#")); at++) {
        struct line_marker marker;
        if (scan_line_marker(at + 2, &marker) && marker.enters && !marker.is_system)
            macros.first_test = first_mention(line_marker_name(&marker), macros.definitions);
    }
    return macros;
}
