#include "c/notes.h"

#include "support/arena.h"
#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum part { PART_GENERAL, PART_CPU, PART_GPU };

struct note {
    const char *file, *text;
    int line, order;
    enum part part;
};

static LIST(struct note) notes;

static bool skip(const char **text, const char *start)
{
    bool has_it = !strncmp(*text, start, strlen(start));
    *text += has_it ? strlen(start) : 0;
    return has_it;
}

void keep_note(const struct token *token, const char *text)
{
    enum part part = skip(&text, "on a CPU, ") ? PART_CPU : skip(&text, "on a GPU, ") ? PART_GPU : PART_GENERAL;
    if (skip(&text, "it ") || skip(&text, "this loop "))
        skip(&text, "is ");
    LIST_PUSH(notes, (struct note){token->file->name, arena_format("%s", text), token->line, notes.count, part});
}

static int by_line(const struct note *a, const struct note *b)
{
    int files = strcmp(a->file, b->file);
    return files ? files : a->line - b->line;
}

static int by_position(const void *left, const void *right)
{
    const struct note *a = left, *b = right;
    return by_line(a, b) ? by_line(a, b) : a->part != b->part ? (int)a->part - (int)b->part : a->order - b->order;
}

/* A loop has several copies once it is versioned, or its function is inlined. */
static bool is_repeat(const struct note *first, const struct note *note)
{
    while (first < note && (first->part != note->part || strcmp(first->text, note->text) != 0))
        first++;
    return first < note;
}

static void print_entry(const struct note *first, const struct note *end)
{
    static const char *const labels[] = {"", "CPU: ", "GPU: "};
    struct text entry = {0};
    for (const struct note *note = first; note < end; note++) {
        bool starts_part = note == first || note->part != note[-1].part;
        if (!is_repeat(first, note))
            text_format(&entry, "%s%s%s",
                        note == first ? ""
                        : starts_part ? ". "
                                      : "; ",
                        starts_part ? labels[note->part] : "", note->text);
    }
    fprintf(stderr, "%s:%d: note: %s\n", first->file, first->line, text_string(&entry));
}

void print_notes(void)
{
    if (notes.count)
        qsort(notes.items, (size_t)notes.count, sizeof *notes.items, by_position);
    for (int first = 0, end = 0; first < notes.count; first = end) {
        while (end < notes.count && !by_line(&notes.items[first], &notes.items[end]))
            end++;
        print_entry(notes.items + first, notes.items + end);
    }
    memset(&notes, 0, sizeof notes);
}
