/* probe.c: parses a preprocessed file whole, and prints what its main() would, without running it:
 * show(x) prints the folded x, and show_bytes(&object, size) the bytes of the object's initializer.
 * `#pragma probe EXPRESSION` prints the type of an expression, which may hold sections. */
#include "c/build.h"
#include "c/diagnostic.h"
#include "c/lexer.h"
#include "c/parse.h"

#include <stdio.h>
#include <string.h>

static long folded(const struct expr *expr)
{
    long value = 0;
    if (!constant_integer(expr, &value))
        error_at(expr->first, "this does not fold");
    return value;
}

static void store(unsigned char *bytes, const struct type *type, const struct initializer *initializer)
{
    const struct expr *value = initializer->value;
    const struct member *member = initializer->member;
    long size = type_size(type);
    if (value && value->kind == EXPR_STRING) {
        memcpy(bytes, value->string.bytes, (size_t)(size < value->string.size ? size : value->string.size));
    } else if (value) {
        bool is_bit_field = member && member->is_bit_field;
        unsigned long bits = (unsigned long)folded(value);
        for (long i = 0, at = is_bit_field ? member->bit_offset : 0; i < (is_bit_field ? member->bit_width : 8 * size);
             i++, at++)
            bytes[at / 8] |= (bits >> i & 1) << at % 8;
    }
    for (int i = 0; i < initializer->parts.count; i++) {
        const struct initializer *part = initializer->parts.items[i];
        if (part->member)
            store(bytes + part->member->offset, part->member->type, part);
        else
            store(bytes + part->index * type_size(type->base), type->base, part);
    }
}

static void show_bytes(const struct expr *address)
{
    while (address->kind != EXPR_NAME)
        address = address->operands.items[0];
    long size = type_size(address->type);
    unsigned char *bytes = arena_allocate((size_t)size);
    store(bytes, address->type, address->symbol->initializer);
    for (long i = 0; i < size; i++)
        printf("%02x", bytes[i]);
    printf("\n");
}

static void interpret(const struct stmt *stmt)
{
    for (int i = 0; i < stmt->children.count; i++)
        interpret(stmt->children.items[i]);
    if (stmt->kind != STMT_EXPRESSION || stmt->expr->kind != EXPR_CALL)
        return;
    if (token_is(stmt->first, "show"))
        printf("%ld\n", folded(stmt->expr->operands.items[1]));
    else if (token_is(stmt->first, "show_bytes"))
        show_bytes(stmt->expr->operands.items[1]);
}

static bool is_probe(void *context, const struct token *pragma)
{
    (void)context;
    return token_is(pragma + 1, "probe");
}

static struct stmt *parse_probe(void *context, struct parser *parser, enum pragma_place place)
{
    (void)context, (void)place;
    parser_next(parser);
    parser_expect(parser, "probe");
    const struct expr *expr = parse_section(parser);
    if (parser_peek(parser)->kind != TOKEN_PRAGMA_END)
        parser_fail(parser, parser_peek(parser), "expected the end of the line");
    parser_next(parser);
    printf("%s%s\n", expr->kind == EXPR_SECTION ? "section of " : "", type_describe(expr->type));
    return NULL;
}

int main(int argc, char **argv)
{
    const char *text = argc == 2 ? read_source_file(argv[1]) : NULL;
    if (!text) {
        fputs("usage: frontend_probe FILE.i\n", stderr);
        return 2;
    }
    const struct parser_hooks hooks = {.claims = is_probe, .needs_body = is_probe, .parse = parse_probe};
    struct unit *unit = parse_unit(lex(argv[1], text, strlen(text)), &hooks);
    LIST_EACH(declaration, unit->declarations)
        if (declaration->symbol->function)
            parse_function_body(unit, declaration->symbol->function);
    const struct symbol *entry = unit_lookup(unit, "main");
    if (entry && entry->function && !error_count())
        interpret(entry->function->body);
    return error_count() > 0;
}
