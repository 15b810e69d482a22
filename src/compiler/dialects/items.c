#include "dialects/items.h"

#include "c/lexer.h"
#include "c/parser.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

bool same_tokens(struct token_range a, struct token_range b)
{
    if (a.end - a.first != b.end - b.first)
        return false;
    for (; a.first < a.end; a.first++, b.first++)
        if (a.first->length != b.first->length || memcmp(a.first->text, b.first->text, (size_t)a.first->length) != 0)
            return false;
    return true;
}

bool names_include(name_list names, const struct name *name)
{
    LIST_EACH(each, names)
        if (*each == name)
            return true;
    return false;
}

static void add_enumerators(struct item *item, const struct token *brace)
{
    for (const struct token *token = brace + 1, *end = after_brackets(brace); token < end;
         token = after_brackets(token))
        if (token_is_identifier(token) && (token == brace + 1 || token_is(token - 1, ",")))
            LIST_PUSH(item->names, token->name);
}

/* Steps over an attribute, an `asm` label or the like. */
static const struct token *after_specifier(struct item *item, const struct token *word)
{
    const struct token *end = after_brackets(word + 1);
    for (const struct token *token = word; token + 2 < end; token++)
        if (token_is(token, "ferry_space"))
            item->spaces |= (unsigned)strtol(token[2].text, NULL, 10);
    return end;
}

static bool takes_operand(const struct token *token)
{
    int keyword = token->kind == TOKEN_WORD && token_is(token + 1, "(") ? token->name->keyword : KEYWORD_NONE;
    return keyword == KEYWORD_ATTRIBUTE || keyword == KEYWORD_ASM || keyword == KEYWORD_TYPEOF ||
           keyword == KEYWORD_ALIGNAS || keyword == KEYWORD_STATIC_ASSERT || token_is(token, "__declspec");
}

/* The last identifier before a declarator's suffix or end is its name; the one before a brace is a tag. */
static struct item read_item(const struct token *first)
{
    struct item item = {.tokens = {first, first}};
    const struct token *token = first, *name = NULL;
    bool in_value = false, is_enum = false, is_typedef = false;
    while (token->kind != TOKEN_END) {
        if (takes_operand(token)) {
            token = after_specifier(&item, token);
            continue;
        }
        bool is_pointer_name = token_is(token, "(") && token_is(token + 1, "*") && token_is_identifier(token + 2);
        name = in_value ? NULL : is_pointer_name ? token + 2 : token_is_identifier(token) ? token : name;
        is_enum |= token_is(token, "enum");
        is_typedef |= token_is(token, "typedef");
        if (name && token->kind == TOKEN_PUNCTUATOR && !token_is(token, "*")) {
            if (token_is(token, "(") && !is_pointer_name && !is_typedef)
                item.function_name = name;
            LIST_PUSH(item.names, name->name);
            name = NULL;
        }
        if (token_is(token, "{") && !in_value && item.function_name)
            item.body = token;
        else if (token_is(token, "{") && !in_value && is_enum)
            add_enumerators(&item, token);
        in_value = token_is(token, "=") || (in_value && !token_is(token, ","));
        bool is_last = item.body || token_is(token, ";") || token_is(token, "}");
        token = after_brackets(token);
        if (is_last)
            break;
    }
    item.tokens.end = token;
    return item;
}

item_list split_into_items(const struct source *source)
{
    item_list items = {0};
    const struct token *linkage_end = source->tokens;
    for (const struct token *token = source->tokens; token->kind != TOKEN_END;) {
        bool names_linkage = token_is(token, "extern") && token[1].kind == TOKEN_STRING;
        struct item item = {.tokens = {token, token + 3}};
        if (token->kind == TOKEN_PRAGMA)
            item.tokens.end = pragma_end(token) + 1;
        else if (!names_linkage || !token_is(token + 2, "{"))
            item = read_item(token);
        else if (token >= linkage_end)
            linkage_end = after_brackets(token + 2);
        item.has_c_linkage = names_linkage || token < linkage_end;
        LIST_PUSH(items, item);
        token = item.tokens.end;
    }
    return items;
}

/* ---- Twins ---- */

struct candidates {
    UT_hash_handle hh;
    LIST(struct item *) items;
    int taken;
};

static const char *text_key(const struct item *item)
{
    struct text key = {0};
    for (const struct token *token = item->tokens.first; token < item->tokens.end; token++)
        text_format(&key, "%.*s ", token->length, token->text);
    return text_string(&key);
}

static const char *name_key(const struct item *item)
{
    if (!item->names.count || item->tokens.first->file->is_system)
        return NULL;
    return arena_format("%s%s", item->names.items[item->names.count - 1]->text, item->body ? "{}" : "");
}

/* Items with one key are paired in order. */
static void pair_by(const char *(*key_of)(const struct item *), item_list host, item_list device)
{
    struct candidates *table = NULL, *found = NULL;
    LIST_EACH(item, host) {
        const char *key = item->twin ? NULL : key_of(item);
        if (!key)
            continue;
        HASH_FIND_STR(table, key, found);
        if (!found) {
            found = arena_allocate(sizeof *found);
            HASH_ADD_KEYPTR(hh, table, key, strlen(key), found);
        }
        LIST_PUSH(found->items, item);
    }
    LIST_EACH(item, device) {
        const char *key = item->twin ? NULL : key_of(item);
        if (!key)
            continue;
        HASH_FIND_STR(table, key, found);
        if (found && found->taken < found->items.count) {
            item->twin = found->items.items[found->taken++];
            item->twin->twin = item;
        }
    }
    HASH_CLEAR(hh, table);
}

void pair_items(item_list host, item_list device)
{
    pair_by(text_key, host, device);
    pair_by(name_key, host, device);
}
