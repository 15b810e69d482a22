/* Decodes the heads and declarations of a kernel and of the functions that it may call. */
#include "decoder.h"
#include "forms.h"

enum { FRAME_ALIGNMENT = 128, MAX_PARAMETERS = STANDIN_MAX_PARAMETERS };

void define_shared(const struct decoder *decoder, struct scope *scope, const struct declaration *declaration)
{
    unsigned *used = &decoder->kernel->facts.shared_bytes;
    define(scope, declaration->name, FIXED_ADDRESS,
           declaration->bytes ? place(used, declaration) : DYNAMIC_SHARED_START);
    if (*used > STANDIN_SHARED_BYTES)
        fault(CUDA_ERROR_INVALID_PTX, "a kernel's shared variables take %u bytes", *used);
}

static unsigned define_in_frame(struct decoder *decoder, const struct declaration *declaration)
{
    unsigned offset = place(&decoder->function->frame_bytes, declaration);
    decoder->function->variable_bytes += declaration->space == LOCAL ? declaration->bytes : 0;
    define(decoder->scope, declaration->name, IN_FRAME, offset);
    return offset;
}

/* ---- The head ---- */

static struct standin_parameter read_parameter(struct decoder *decoder, bool is_kernel)
{
    struct reader start = decoder->reader;
    struct declaration declaration = take_declaration(&decoder->reader);
    if (declaration.space != PARAMETER)
        refuse(&start, "the executor knows only parameters in the .param space");
    if (!is_kernel)
        return (struct standin_parameter){define_in_frame(decoder, &declaration), declaration.bytes};
    struct standin_kernel *facts = &decoder->kernel->facts;
    unsigned offset = place(&facts->argument_bytes, &declaration);
    if (facts->argument_bytes > STANDIN_MAX_ARGUMENT_BYTES)
        refuse(&start, "before CUDA 12.1, a kernel's parameters cannot exceed 4 KiB");
    define(decoder->scope, declaration.name, FIXED_ADDRESS, (uint64_t)decoder->kernel->argument + offset);
    return facts->parameters[facts->parameter_count++] = (struct standin_parameter){offset, declaration.bytes};
}

static void read_signature(struct decoder *decoder, bool is_kernel)
{
    struct reader *reader = &decoder->reader;
    struct function *function = decoder->function;
    if (accept_token(reader, "(")) {
        function->result = read_parameter(decoder, false);
        expect(reader, ")");
    }
    function->name = take_word(reader);
    function->parameters = allocate(MAX_PARAMETERS, sizeof *function->parameters);
    if (!accept_token(reader, "(") || accept_token(reader, ")"))
        return;
    do {
        if (function->parameter_count == MAX_PARAMETERS)
            refuse(reader, "a function has more parameters than the executor takes");
        function->parameters[function->parameter_count++] = read_parameter(decoder, is_kernel);
    } while (accept_token(reader, ","));
    expect(reader, ")");
}

static void read_tuning(struct decoder *decoder)
{
    struct reader *reader = &decoder->reader;
    while (!is_at(reader, "{")) {
        if (accept_token(reader, ".maxntid") || accept_token(reader, ".reqntid")) {
            int *threads = &decoder->kernel->facts.max_threads;
            for (*threads = (int)take_integer(reader); accept_token(reader, ",");)
                *threads *= (int)take_integer(reader);
        } else if (accept_token(reader, ".minnctapersm") || accept_token(reader, ".maxnreg")) {
            take_integer(reader);
        } else if (accept_token(reader, ".pragma")) {
            skip_past(reader, ";");
        } else {
            expect(reader, ".noreturn");
        }
    }
}

/* ---- The body ---- */

static void read_variables(struct decoder *decoder)
{
    struct reader start = decoder->reader;
    struct declaration declaration = take_declaration(&decoder->reader);
    for (;; take_declarator(&decoder->reader, &declaration)) {
        if (declaration.space == GENERIC) {
            unsigned *used = &decoder->function->registers;
            define(decoder->scope, declaration.name, REGISTERS, *used)->registers = declaration.registers;
            *used += declaration.registers ? declaration.registers : 1;
        } else if (declaration.space == SHARED) {
            define_shared(decoder, decoder->scope, &declaration);
        } else if (declaration.space == LOCAL || declaration.space == PARAMETER) {
            define_in_frame(decoder, &declaration);
        } else {
            refuse(&start, "the executor does not know such a variable within a function");
        }
        if (!accept_token(&decoder->reader, ","))
            break;
    }
    expect(&decoder->reader, ";");
}

/* label: name ':' ('.branchtargets' labels ';' | '.callprototype' signature ';')? */
static bool read_label(struct decoder *decoder)
{
    struct reader *reader = &decoder->reader, ahead = *reader;
    advance(&ahead);
    if (!is_at(&ahead, ":"))
        return false;
    struct name *name = define(decoder->scope, take_word(reader), LABEL, decoder->function->length);
    advance(reader);
    if (accept_token(reader, ".branchtargets"))
        name->meaning = TARGET_LIST;
    else if (accept_token(reader, ".callprototype"))
        name->meaning = PROTOTYPE;
    name->list = *reader;
    if (name->meaning != LABEL)
        skip_past(reader, ";");
    return true;
}

static void read_location(struct decoder *decoder)
{
    struct reader rest = decoder->reader;
    advance(&rest);
    decoder->source_file = (int)take_integer(&rest);
    decoder->source_line = (int)take_integer(&rest);
    skip_line(&decoder->reader);
}

static void read_block(struct decoder *decoder)
{
    struct reader *reader = &decoder->reader;
    decoder->scope = open_scope(decoder->scope);
    for (expect(reader, "{"); !accept_token(reader, "}");) {
        if (is_at(reader, "{"))
            read_block(decoder);
        else if (is_at(reader, ".loc"))
            read_location(decoder);
        else if (accept_token(reader, ".pragma"))
            skip_past(reader, ";");
        else if (is_at_declaration(reader))
            read_variables(decoder);
        else if (!read_label(decoder))
            decode_statement(decoder);
    }
    decoder->scope = decoder->scope->outer;
}

static void resolve_jumps(const struct decoder *decoder)
{
    struct instruction *code = decoder->function->code;
    for (const struct jump *jump = decoder->jumps; jump; jump = jump->next) {
        struct reader reader = jump->label;
        struct name label;
        if (!look_up(jump->scope, take_word(&reader), &label) || label.meaning != LABEL)
            refuse(&jump->label, "there is no such label");
        code[jump->from].target = &code[label.value];
    }
}

const struct function *need_function(const struct decoder *caller, const struct symbol *symbol)
{
    struct function **function = &caller->kernel->functions[symbol->address - FUNCTION_WINDOW];
    if (*function)
        return *function;
    *function = allocate(1, sizeof **function);
    (*function)->registers = FIRST_REGISTER;
    struct decoder decoder = {.reader = symbol->definition,
                              .kernel = caller->kernel,
                              .function = *function,
                              .scope = open_scope(caller->kernel_scope),
                              .kernel_scope = caller->kernel_scope};
    read_signature(&decoder, symbol->is_kernel);
    if (symbol->is_defined) {
        read_tuning(&decoder);
        read_block(&decoder);
        close_body(&decoder);
        resolve_jumps(&decoder);
        order_instructions(*function);
    } else {
        (*function)->builtin = find_builtin((*function)->name);
        if (!(*function)->builtin)
            fault(CUDA_ERROR_INVALID_PTX, "the function %s is not defined", (*function)->name);
    }
    place(&(*function)->frame_bytes, &(struct declaration){.alignment = FRAME_ALIGNMENT});
    (*function)->is_decoded = true;
    return *function;
}

struct kernel *decode_kernel(struct module *module, const char *name)
{
    const struct symbol *symbol = find_symbol(module, name);
    if (!symbol || !symbol->is_kernel || !symbol->is_defined)
        return NULL;
    struct kernel *kernel = allocate(1, sizeof *kernel);
    kernel->module = module;
    kernel->function_count = module->function_count;
    kernel->functions = allocate(module->function_count, sizeof *kernel->functions);
    kernel->facts = (struct standin_kernel){.handle = kernel, .max_threads = STANDIN_MAX_THREADS};
    kernel->entry = need_function(&(struct decoder){.kernel = kernel, .kernel_scope = open_scope(NULL)}, symbol);
    return kernel;
}
