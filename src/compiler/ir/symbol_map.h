/* symbol_map.h: a table from symbols to what a pass knows about them. It lives in the arena; all zero is empty. */
#ifndef FERRY_SYMBOL_MAP_H
#define FERRY_SYMBOL_MAP_H

#include "c/ast.h"

typedef struct {
    struct symbol_entry *entries;
} symbol_map;

/* Null if the symbol has no value. */
void *symbol_map_find(const symbol_map *map, const struct symbol *symbol);
void symbol_map_set(symbol_map *map, const struct symbol *symbol, void *value);

#endif
