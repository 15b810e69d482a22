#include "module.h"

#include <stdlib.h>

struct symbol *find_symbol(const struct module *module, const char *name)
{
    struct symbol *symbol = NULL;
    HASH_FIND_STR(module->symbols, name, symbol);
    return symbol;
}

static struct symbol *declare(struct module *module, const char *name)
{
    struct symbol *symbol = find_symbol(module, name);
    if (!symbol) {
        symbol = allocate(1, sizeof *symbol);
        symbol->declaration.name = name;
        HASH_ADD_KEYPTR(hh, module->symbols, name, strlen(name), symbol);
    }
    return symbol;
}

/* ---- Variables ---- */

/* The variable ends near an unmapped page, so that an overrun faults. */
static uint64_t map_variable(const struct declaration *declaration)
{
    size_t page = (size_t)getpagesize();
    size_t bytes = (declaration->bytes + page - 1) / page * page;
    char *pages = mmap(NULL, bytes + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + bytes, page, PROT_NONE) != 0)
        fault(CUDA_ERROR_OUT_OF_MEMORY, "there is no memory for the variable %s", declaration->name);
    return (uint64_t)(pages + bytes - declaration->bytes) & -declaration->alignment;
}

/* value: number | mask '(' value ')' | (name | 'generic' '(' name ')') ('+' number)? */
static uint64_t take_value(struct module *module, struct reader *reader, struct type type)
{
    if (is_at_number(reader)) {
        uint64_t number = take_number(reader, type);
        if (!number || !accept_token(reader, "("))
            return number;
        uint64_t masked = take_value(module, reader, type) & number;
        expect(reader, ")");
        return masked >> __builtin_ctzll(number);
    }
    bool is_generic = accept_token(reader, "generic") && accept_token(reader, "(");
    struct reader start = *reader;
    struct symbol *symbol = find_symbol(module, take_word(reader));
    if (!symbol || !symbol->address)
        refuse(&start, "an initial value names what has no address");
    if (is_generic)
        expect(reader, ")");
    return symbol->address + (accept_token(reader, "+") ? take_integer(reader) : 0);
}

/* initialiser: value | '{' initialiser (',' initialiser)* '}' */
static void initialise(struct module *module, struct reader *reader, const struct symbol *variable, size_t *offset)
{
    if (accept_token(reader, "{")) {
        do
            initialise(module, reader, variable, offset);
        while (accept_token(reader, ","));
        expect(reader, "}");
        return;
    }
    size_t bytes = bytes_of(variable->declaration.type);
    if (*offset + bytes > variable->declaration.bytes)
        refuse(reader, "a variable has too many initial values");
    uint64_t value = take_value(module, reader, variable->declaration.type);
    memcpy(pointer_from(variable->address + *offset), &value, bytes);
    *offset += bytes;
}

static void read_variable(struct module *module, struct reader *reader)
{
    struct declaration declaration = take_declaration(reader);
    struct symbol *variable = declare(module, declaration.name);
    variable->declaration = declaration;
    if (declaration.space != SHARED && !variable->address)
        variable->address = map_variable(&declaration);
    if (accept_token(reader, "="))
        initialise(module, reader, variable, &(size_t){0});
    expect(reader, ";");
}

/* ---- Functions ---- */

/* function: ('.func' | '.entry') ('(' result ')')? name ('(' parameters ')')? directive* (';' | body) */
static void read_function(struct module *module, struct reader *reader)
{
    bool is_kernel = is_at(reader, ".entry");
    advance(reader);
    struct reader definition = *reader;
    if (accept_token(reader, "("))
        skip_past(reader, ")");
    struct symbol *function = declare(module, take_word(reader));
    if (!function->is_function)
        function->address = FUNCTION_WINDOW + module->function_count++;
    function->is_function = true;
    function->is_kernel = is_kernel;
    while (*reader->start && !is_at(reader, ";") && !is_at(reader, "{")) {
        if (accept_token(reader, ".pragma"))
            skip_past(reader, ";");
        else
            advance(reader);
    }
    if (!function->is_defined)
        function->definition = definition;
    if (accept_token(reader, ";"))
        return;
    function->is_defined = true;
    expect(reader, "{");
    skip_past(reader, "}");
}

static void read_file_name(struct module *module, struct reader *reader)
{
    struct reader rest = *reader;
    advance(&rest);
    uint64_t number = take_integer(&rest);
    if (number < MAX_SOURCE_FILES)
        module->source_files[number] = take_word(&rest);
    skip_line(reader);
}

struct module *load_module(const char *text)
{
    struct module *module = allocate(1, sizeof *module);
    size_t bytes = strlen(text) + 1;
    struct reader reader = start_reading(memcpy(allocate(bytes, 1), text, bytes));
    while (*reader.start) {
        if (is_at(&reader, ".version") || is_at(&reader, ".target") || is_at(&reader, ".address_size")) {
            skip_line(&reader);
        } else if (is_at(&reader, ".file")) {
            read_file_name(module, &reader);
        } else if (accept_token(&reader, ".section")) {
            skip_past(&reader, "{");
            skip_past(&reader, "}");
        } else if (accept_token(&reader, ".pragma")) {
            skip_past(&reader, ";");
        } else if (is_at(&reader, ".visible") || is_at(&reader, ".weak") || is_at(&reader, ".extern")) {
            advance(&reader);
        } else if (is_at(&reader, ".func") || is_at(&reader, ".entry")) {
            read_function(module, &reader);
        } else {
            read_variable(module, &reader);
        }
    }
    return module;
}
