/* conditionals.c: the #if groups of a source file that test __CUDA_ARCH__. */
#include "c/lexer.h"
#include "dialects/branches/branches.h"

#include <string.h>

static const char macro[] = "__CUDA_ARCH__";

struct group {
    int first_line;
    LIST(char *) tests; /* the macro's places in its #if and #elif lines */
};

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

int hide_cuda_arch(char *text, int line, int after_line)
{
    LIST(struct group) open = {0};
    int number = 1, found = -1;
    for (char *at = text; *at; number++) {
        char *end = strchrnul(at, '\n');
        const char *start = skip_blanks(at), *word = *start == '#' ? skip_blanks(start + 1) : "";
        for (; *end && end[-1] == '\\'; number++)
            end = strchrnul(end + 1, '\n');
        if (starts_with(word, "if"))
            LIST_PUSH(open, (struct group){number, {0}});
        if (open.count && (starts_with(word, "if") || starts_with(word, "elif")))
            for (char *test = at; (test = memmem(test, (size_t)(end - test), macro, strlen(macro))); test++)
                LIST_PUSH(open.items[open.count - 1].tests, test);
        if (open.count && starts_with(word, "endif")) {
            struct group group = open.items[--open.count];
            if (group.tests.count && group.first_line < line && line < number) {
                found = group.first_line > after_line ? group.first_line : 0;
                LIST_EACH(test, group.tests)
                    **test = found ? 'x' : **test;
                return found;
            }
        }
        at = end + (*end == '\n');
    }
    return found;
}
