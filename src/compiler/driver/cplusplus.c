#include "driver/cplusplus.h"

#include "c/diagnostic.h"
#include "c/lexer.h"
#include "directives/directives.h"

#include <string.h>

static bool is_listed(const char *list, const char *word)
{
    return strstr(list, arena_format(" %s ", word));
}

bool is_cplusplus(const struct input *source)
{
    const char *suffix = strrchr(source->path, '.');
    if (source->named_language)
        return is_listed(" c++ c++-cpp-output ", source->named_language);
    return suffix && is_listed(" .cc .cpp .cxx .c++ .C ", suffix);
}

/* The line markers and the pragmas, at their own lines: all else may be beyond a lexer for C. */
static struct text keep_pragmas(const char *text)
{
    struct text kept = {0};
    while (*text) {
        size_t length = strcspn(text, "\n");
        struct line_marker marker;
        if (*text == '#' && (!strncmp(text, "#pragma ", strlen("#pragma ")) || scan_line_marker(text + 1, &marker)))
            text_append(&kept, text, length);
        text_add(&kept, "\n");
        text += length + (text[length] == '\n');
    }
    return kept;
}

static bool only_declares(const struct token *pragma)
{
    return token_is(pragma + 1, "offload_attribute") ||
           (pragma[2].kind == TOKEN_WORD && is_listed(" routine declare begin end requires ", pragma[2].name->text));
}

bool has_no_directives(const char *path, const char *text, const struct options *options)
{
    struct text pragmas = keep_pragmas(text);
    for (const struct token *token = lex(path, text_string(&pragmas), pragmas.length)->tokens; token->kind != TOKEN_END;
         token++) {
        if (token->kind != TOKEN_PRAGMA || token->file->is_system ||
            !(is_ferry_directive(token, options) || token_is(token + 1, "xmp")) ||
            (only_declares(token) && strcmp(token->file->name, path) != 0))
            continue;
        error_at(token,
                 "Ferry cannot compile directives in C++; move this code to a C file, or give '-x c' if it is C");
        return false;
    }
    return true;
}
