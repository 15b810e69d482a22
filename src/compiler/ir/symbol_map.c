#include "ir/symbol_map.h"

#define uthash_malloc(bytes) arena_allocate(bytes)
#define uthash_free(memory, bytes) (void)0
/* Symbols are numbered in order, which spreads them evenly. */
#define HASH_FUNCTION(key, bytes, hash) ((hash) = (unsigned)*(const int *)(key))
#include <uthash.h>

struct symbol_entry {
    int id;
    void *value;
    UT_hash_handle hh;
};

static struct symbol_entry *entry_of(const symbol_map *map, const struct symbol *symbol)
{
    struct symbol_entry *entry;
    HASH_FIND_INT(map->entries, &symbol->id, entry);
    return entry;
}

void *symbol_map_find(const symbol_map *map, const struct symbol *symbol)
{
    const struct symbol_entry *entry = symbol ? entry_of(map, symbol) : NULL;
    return entry ? entry->value : NULL;
}

void symbol_map_set(symbol_map *map, const struct symbol *symbol, void *value)
{
    struct symbol_entry *entry = entry_of(map, symbol);
    if (!entry) {
        entry = NEW(struct symbol_entry, .id = symbol->id);
        HASH_ADD_INT(map->entries, id, entry);
    }
    entry->value = value;
}
