/* diff.c: tokens know their lines, so the two forms are walked side by side in the order of those. */
#include "dialects/branches/diff.h"

#include "c/lexer.h"

#include <limits.h>
#include <string.h>

/* Follows the #if and #endif lines of one file. */
struct nesting {
    const char *path, *text; /* at the start of `line` */
    int line, depth;
};

/* Moves on to this token's line, and returns the least depth on the way. */
static int advance(struct nesting *nesting, const struct token *to)
{
    if (strcmp(nesting->path, to->file->name) != 0)
        return INT_MAX;
    int least = nesting->depth;
    for (; nesting->text && nesting->line < to->line; nesting->line++) {
        const char *start = skip_blanks(nesting->text), *word = *start == '#' ? skip_blanks(start + 1) : "";
        nesting->depth += !strncmp(word, "if", strlen("if")) - !strncmp(word, "endif", strlen("endif"));
        least = nesting->depth < least ? nesting->depth : least;
        nesting->text = strchr(nesting->text, '\n');
        nesting->text = nesting->text ? nesting->text + 1 : NULL;
    }
    return least;
}

static bool on_one_line(const struct token *a, const struct token *b)
{
    return a->line == b->line && !strcmp(a->file->name, b->file->name);
}

static struct token_range first_line(struct token_range rest)
{
    struct token_range line = {rest.first, rest.first};
    while (line.end < rest.end && on_one_line(line.first, line.end))
        line.end++;
    return line;
}

/* The earlier of the next two lines, or both if they are one line of the source. */
static struct hunk next_line(struct token_range host, struct token_range device)
{
    struct hunk line = {first_line(host), first_line(device), true};
    if (host.first == host.end || device.first == device.end)
        return line;
    if (on_one_line(host.first, device.first))
        line.differs = !same_tokens(line.host, line.device);
    else if (host.first->line < device.first->line)
        line.device.end = device.first;
    else
        line.host.end = host.first;
    return line;
}

hunk_list diff_lines(struct token_range host, struct token_range device)
{
    hunk_list hunks = {0};
    struct nesting nesting = {host.first->file->name, read_source_file(host.first->file->name), 1, 0};
    for (int outer_depth = 0; host.first < host.end || device.first < device.end;) {
        struct hunk line = next_line(host, device), *last = hunks.count ? &hunks.items[hunks.count - 1] : NULL;
        int least = advance(&nesting, line.host.first < line.host.end ? host.first : device.first);
        if (last && last->differs && line.differs && least > outer_depth) {
            last->host.end = line.host.end;
            last->device.end = line.device.end;
        } else {
            LIST_PUSH(hunks, line);
            outer_depth = least;
        }
        host.first = line.host.end;
        device.first = line.device.end;
    }
    return hunks;
}
