#include "syntax.h"

#include "numbers.h"

#include <ctype.h>
#include <stdlib.h>

/* ---- Tokens ---- */

static const char *skip_blanks(const char *at)
{
    for (;;) {
        const char *comment_end = at[0] == '/' && at[1] == '*' ? strstr(at + 2, "*/") : NULL;
        if (comment_end)
            at = comment_end + 2;
        else if (at[0] == '/' && at[1] == '/')
            at = strchrnul(at, '\n');
        else if (isspace((unsigned char)*at))
            at++;
        else
            return at;
    }
}

static bool is_letter(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%';
}

/* A word keeps its dots, as in ld.global.L2::64B and %tid.x, but .reg.b32 is two directives. */
static const char *token_end(const char *start)
{
    const char *at = start + (*start != '\0');
    if (*start == '"') {
        at = strchrnul(at, '"');
        return at + (*at != '\0');
    }
    while (is_letter(*start) || *start == '.') {
        if (at[0] == ':' && at[1] == ':')
            at += 2;
        else if (is_letter(*at) || (*at == '.' && *start != '.'))
            at++;
        else
            break;
    }
    return at;
}

void advance(struct reader *reader)
{
    reader->start = skip_blanks(reader->end);
    reader->end = token_end(reader->start);
}

struct reader start_reading(const char *text)
{
    struct reader reader = {text, text};
    advance(&reader);
    return reader;
}

bool is_at(const struct reader *reader, const char *token)
{
    size_t length = (size_t)(reader->end - reader->start);
    return *reader->start == *token && strncmp(reader->start, token, length) == 0 && !token[length];
}

bool accept_token(struct reader *reader, const char *token)
{
    bool is_there = is_at(reader, token);
    if (is_there)
        advance(reader);
    return is_there;
}

void refuse(const struct reader *reader, const char *problem)
{
    fault(CUDA_ERROR_INVALID_PTX, "%s: %.*s", problem, (int)strcspn(reader->start, "\n"), reader->start);
}

void expect(struct reader *reader, const char *token)
{
    if (!accept_token(reader, token))
        refuse(reader, "the executor cannot read this PTX");
}

void skip_line(struct reader *reader)
{
    reader->end = strchrnul(reader->start, '\n');
    advance(reader);
}

void skip_past(struct reader *reader, const char *token)
{
    while (!accept_token(reader, token)) {
        if (!*reader->start)
            refuse(reader, "the PTX ends early");
        if (accept_token(reader, "{"))
            skip_past(reader, "}");
        else
            advance(reader);
    }
}

char *take_word(struct reader *reader)
{
    size_t length = (size_t)(reader->end - reader->start);
    if (!length)
        refuse(reader, "the PTX ends early");
    char *word = memcpy(allocate(length + 1, 1), reader->start, length);
    advance(reader);
    return word;
}

/* ---- Literals ---- */

bool is_at_number(const struct reader *reader)
{
    return isdigit((unsigned char)*reader->start) || *reader->start == '-';
}

uint64_t take_number(struct reader *reader, struct type type)
{
    bool is_negative = accept_token(reader, "-");
    const char *start = reader->start;
    char *end = NULL;
    uint64_t value = 0;
    if (start[0] == '0' && (tolower(start[1]) == 'f' || tolower(start[1]) == 'd')) {
        struct type written = {FLOAT, tolower(start[1]) == 'f' ? 32 : 64, false};
        value = strtoull(start + 2, &end, 16) ^ (uint64_t)is_negative << (written.bits - 1);
        if (type.kind == FLOAT && type.bits != written.bits)
            value = encode_real(decode_real(value, written), type);
    } else if (type.kind == FLOAT && memchr(start, '.', (size_t)(reader->end - start))) {
        value = encode_real(strtod(start, &end) * (is_negative ? -1 : 1), type);
    } else {
        value = strtoull(start, &end, 0);
        value = is_negative ? -value : value;
        end += *end == 'U';
    }
    if (end < reader->end || end == start)
        refuse(reader, "the executor cannot read this number");
    reader->end = end;
    advance(reader);
    return value;
}

uint64_t take_integer(struct reader *reader)
{
    return take_number(reader, (struct type){UNSIGNED, 64, false});
}

/* ---- Declarations ---- */

bool find_type(const char *name, struct type *out)
{
    static const struct {
        const char *name;
        struct type type;
    } types[] = {
        {"b8", {UNSIGNED, 8, false}},   {"b16", {UNSIGNED, 16, false}}, {"b32", {UNSIGNED, 32, false}},
        {"b64", {UNSIGNED, 64, false}}, {"u8", {UNSIGNED, 8, false}},   {"u16", {UNSIGNED, 16, false}},
        {"u32", {UNSIGNED, 32, false}}, {"u64", {UNSIGNED, 64, false}}, {"s8", {SIGNED, 8, false}},
        {"s16", {SIGNED, 16, false}},   {"s32", {SIGNED, 32, false}},   {"s64", {SIGNED, 64, false}},
        {"f32", {FLOAT, 32, false}},    {"f64", {FLOAT, 64, false}},    {"f16", {HALF, 16, false}},
        {"f16x2", {HALF, 16, true}},    {"bf16", {BFLOAT, 16, false}},  {"bf16x2", {BFLOAT, 16, true}},
        {"pred", {UNSIGNED, 1, false}},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(types[i].name, name) == 0) {
            *out = types[i].type;
            return true;
        }
    }
    return false;
}

static int space_at(const struct reader *reader)
{
    static const char *const names[] = {[GENERIC] = ".reg", [GLOBAL] = ".global",  [SHARED] = ".shared",
                                        [LOCAL] = ".local", [CONSTANT] = ".const", [PARAMETER] = ".param"};
    for (int space = 0; space < (int)COUNT_OF(names); space++)
        if (is_at(reader, names[space]))
            return space;
    return -1;
}

bool is_at_declaration(const struct reader *reader)
{
    return space_at(reader) >= 0;
}

struct declaration take_declaration(struct reader *reader)
{
    struct reader start = *reader;
    if (!is_at_declaration(reader))
        refuse(reader, "a declaration is expected");
    struct declaration declaration = {.space = space_at(reader)};
    advance(reader);
    if (accept_token(reader, ".align"))
        declaration.alignment = take_integer(reader);
    if (!find_type(take_word(reader) + 1, &declaration.type))
        refuse(&start, "the executor does not know this declaration");
    if (accept_token(reader, ".ptr")) { /* what follows describes the memory pointed to */
        if (is_at_declaration(reader))
            advance(reader);
        if (accept_token(reader, ".align"))
            advance(reader);
    }
    if (!declaration.alignment)
        declaration.alignment = bytes_of(declaration.type);
    take_declarator(reader, &declaration);
    return declaration;
}

void take_declarator(struct reader *reader, struct declaration *declaration)
{
    declaration->name = take_word(reader);
    declaration->bytes = bytes_of(declaration->type);
    declaration->registers = 0;
    if (accept_token(reader, "<")) {
        declaration->registers = take_integer(reader);
        expect(reader, ">");
    }
    while (accept_token(reader, "[")) {
        declaration->bytes *= is_at(reader, "]") ? 0 : take_integer(reader);
        expect(reader, "]");
    }
}

unsigned place(unsigned *used, const struct declaration *declaration)
{
    unsigned alignment = declaration->alignment ? declaration->alignment : 1;
    unsigned offset = (*used + alignment - 1) / alignment * alignment;
    *used = offset + declaration->bytes;
    return offset;
}
