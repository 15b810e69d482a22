/* name.c: the table of spellings. It lives outside the arena, for as long as the process. */
#include "c/lexer.h"
#include "support/arena.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

struct entry {
    struct name name;
    UT_hash_handle hh;
    char text[];
};

static const struct {
    enum keyword keyword;
    const char *spellings[4];
    const char *soft;
} keywords[] = {
    {KEYWORD_VOID, .spellings = {"void"}},
    {KEYWORD_BOOL, .spellings = {"_Bool"}},
    {KEYWORD_CHAR, .spellings = {"char"}},
    {KEYWORD_SHORT, .spellings = {"short"}},
    {KEYWORD_INT, .spellings = {"int"}},
    {KEYWORD_LONG, .spellings = {"long"}},
    {KEYWORD_INT128, .spellings = {"__int128", "__int128__"}},
    {KEYWORD_FLOAT, .spellings = {"float"}},
    {KEYWORD_DOUBLE, .spellings = {"double"}},
    {KEYWORD_SIGNED, .spellings = {"signed", "__signed", "__signed__"}},
    {KEYWORD_UNSIGNED, .spellings = {"unsigned"}},
    {KEYWORD_COMPLEX, .spellings = {"_Complex", "__complex", "__complex__"}},
    {KEYWORD_STRUCT, .spellings = {"struct"}},
    {KEYWORD_UNION, .spellings = {"union"}},
    {KEYWORD_ENUM, .spellings = {"enum"}},
    {KEYWORD_TYPEOF, .spellings = {"__typeof", "__typeof__"}, .soft = "typeof"},
    {KEYWORD_TYPEOF_UNQUAL, .spellings = {"__typeof_unqual", "__typeof_unqual__"}, .soft = "typeof_unqual"},
    {KEYWORD_BIT_INT, .spellings = {"_BitInt", "_ExtInt"}},
    {KEYWORD_AUTO_TYPE, .spellings = {"__auto_type"}},
    {KEYWORD_CONST, .spellings = {"const", "__const", "__const__"}},
    {KEYWORD_VOLATILE, .spellings = {"volatile", "__volatile", "__volatile__"}},
    {KEYWORD_RESTRICT, .spellings = {"restrict", "__restrict", "__restrict__"}},
    {KEYWORD_ATOMIC, .spellings = {"_Atomic"}},
    {KEYWORD_ANNOTATION, .spellings = {"_Nonnull", "_Nullable", "_Null_unspecified"}},
    {KEYWORD_ANNOTATION, .spellings = {"__seg_fs", "__seg_gs"}},
    {KEYWORD_ATTRIBUTE, .spellings = {"__attribute", "__attribute__"}},
    {KEYWORD_ALIGNAS, .spellings = {"_Alignas"}, .soft = "alignas"},
    {KEYWORD_TYPEDEF, .spellings = {"typedef"}},
    {KEYWORD_EXTERN, .spellings = {"extern"}},
    {KEYWORD_STATIC, .spellings = {"static"}},
    {KEYWORD_AUTO, .spellings = {"auto"}},
    {KEYWORD_REGISTER, .spellings = {"register"}},
    {KEYWORD_THREAD_LOCAL, .spellings = {"_Thread_local", "__thread"}, .soft = "thread_local"},
    {KEYWORD_CONSTEXPR, .soft = "constexpr"},
    {KEYWORD_INLINE, .spellings = {"inline", "__inline", "__inline__"}},
    {KEYWORD_NORETURN, .spellings = {"_Noreturn"}},
    {KEYWORD_STATIC_ASSERT, .spellings = {"_Static_assert"}, .soft = "static_assert"},
    {KEYWORD_EXTENSION, .spellings = {"__extension__"}},
    {KEYWORD_ASM, .spellings = {"__asm", "__asm__"}, .soft = "asm"},
    {KEYWORD_LABEL, .spellings = {"__label__"}},
    {KEYWORD_IF, .spellings = {"if"}},
    {KEYWORD_ELSE, .spellings = {"else"}},
    {KEYWORD_WHILE, .spellings = {"while"}},
    {KEYWORD_DO, .spellings = {"do"}},
    {KEYWORD_FOR, .spellings = {"for"}},
    {KEYWORD_SWITCH, .spellings = {"switch"}},
    {KEYWORD_CASE, .spellings = {"case"}},
    {KEYWORD_DEFAULT, .spellings = {"default"}},
    {KEYWORD_GOTO, .spellings = {"goto"}},
    {KEYWORD_BREAK, .spellings = {"break"}},
    {KEYWORD_CONTINUE, .spellings = {"continue"}},
    {KEYWORD_RETURN, .spellings = {"return"}},
    {KEYWORD_SIZEOF, .spellings = {"sizeof"}},
    {KEYWORD_ALIGNOF, .spellings = {"_Alignof", "__alignof", "__alignof__"}, .soft = "alignof"},
    {KEYWORD_GENERIC, .spellings = {"_Generic"}},
    {KEYWORD_REAL, .spellings = {"__real", "__real__"}},
    {KEYWORD_IMAGINARY, .spellings = {"__imag", "__imag__"}},
};

static struct entry *table;

static struct name *find_or_add(const char *text, size_t length)
{
    struct entry *entry;
    HASH_FIND(hh, table, text, length, entry);
    if (entry)
        return &entry->name;
    entry = calloc(1, sizeof *entry + length + 1);
    if (!entry)
        abort();
    entry->name.text = memcpy(entry->text, text, length);
    entry->name.id = (int)HASH_COUNT(table);
    HASH_ADD_KEYPTR(hh, table, entry->text, length, entry);
    return &entry->name;
}

static void add_keywords(void)
{
    for (int i = 0; i < COUNT_OF(keywords); i++) {
        for (const char *const *spelling = keywords[i].spellings; *spelling; spelling++)
            find_or_add(*spelling, strlen(*spelling))->keyword = keywords[i].keyword;
        if (keywords[i].soft) {
            struct name *name = find_or_add(keywords[i].soft, strlen(keywords[i].soft));
            name->keyword = keywords[i].keyword;
            name->is_soft_keyword = true;
        }
    }
}

struct name *name_intern_bytes(const char *text, size_t length)
{
    if (!table)
        add_keywords();
    return find_or_add(text, length);
}

struct name *name_intern(const char *text)
{
    return name_intern_bytes(text, strlen(text));
}

bool token_is(const struct token *token, const char *spelling)
{
    return token->name && token->name->text[0] == spelling[0] && strcmp(token->name->text, spelling) == 0;
}

bool token_opens(const struct token *token)
{
    return token_is(token, "(") || token_is(token, "[") || token_is(token, "{");
}

bool token_closes(const struct token *token)
{
    return token_is(token, ")") || token_is(token, "]") || token_is(token, "}");
}

const struct token *after_brackets(const struct token *token)
{
    for (int depth = 0; token->kind != TOKEN_END;) {
        depth += token_opens(token) - token_closes(token);
        token++;
        if (depth <= 0)
            break;
    }
    return token;
}
