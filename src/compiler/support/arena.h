/* arena.h: the compiler's memory. Everything lives until the translation unit is done. */
#ifndef FERRY_ARENA_H
#define FERRY_ARENA_H

#include <stddef.h>

/* Zeroed memory. Stops the compiler if there is none. */
void *arena_allocate(size_t bytes);
void *arena_copy(const void *data, size_t bytes);
char *arena_string(const char *text, size_t length);
char *arena_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Frees what was allocated since the mark was taken. */
struct arena_block *arena_mark(void);
void arena_release(struct arena_block *mark);

#define NEW(type, ...) ((type *)arena_copy(&(type){__VA_ARGS__}, sizeof(type)))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof(array)[0]))

/* A growing array in the arena; all zero is empty. */
#define LIST(type)           \
    struct {                 \
        type *items;         \
        int count, capacity; \
    }

void *list_grow(void *items, int count, int *capacity, size_t item_bytes);

#define LIST_PUSH(list, ...)                                                                          \
    do {                                                                                              \
        __typeof__(*(list).items) pushed_ = __VA_ARGS__;                                              \
        (list).items = list_grow((list).items, (list).count, &(list).capacity, sizeof *(list).items); \
        (list).items[(list).count++] = pushed_;                                                       \
    } while (0)

/* `item` points at each element in turn, of the list as it was at the start. */
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared here
#define LIST_EACH(item, list)                                                                  \
    for (__typeof__((list).items + 0) item = NULL, item##_end = __extension__({                \
                                                       __auto_type each_ = (list);             \
                                                       (item) = each_.items;                   \
                                                       (item) ? (item) + each_.count : (item); \
                                                   });                                         \
         (item) != item##_end; (item)++)
// NOLINTEND(bugprone-macro-parentheses)

#endif
