/* Decodes one instruction. An operand that takes computing, such as %tid.x or !%p, becomes a step before it. */
#include "decoder.h"
#include "forms.h"

#include <stdlib.h>

enum { MAX_LISTED = STANDIN_MAX_PARAMETERS + 2 };

struct constant {
    row values;
    UT_hash_handle hh;
};

static struct operand constant(uint64_t value)
{
    static struct constant *constants;
    struct constant *found = NULL;
    HASH_FIND(hh, constants, &value, sizeof value, found);
    if (!found) {
        found = allocate(1, sizeof *found);
        ACROSS(ALL_LANES, found->values[lane] = value);
        HASH_ADD(hh, constants, values, sizeof value, found);
    }
    return (struct operand){.constant = found->values};
}

/* ---- Appending ---- */

static void append(struct decoder *decoder, struct instruction in, const struct operand *operands)
{
    struct function *function = decoder->function;
    if (function->length == decoder->capacity) {
        decoder->capacity = 2 * decoder->capacity + 64;
        struct instruction *old = function->code;
        function->code = allocate(decoder->capacity, sizeof in);
        if (old)
            memcpy(function->code, old, function->length * sizeof in);
        free(old);
    }
    in.operands = allocate(in.operand_count + MIN_OPERANDS, sizeof *operands);
    memcpy(in.operands, operands, in.operand_count * sizeof *operands);
    in.function = function;
    in.source_file = decoder->source_file;
    in.source_line = decoder->source_line;
    function->code[function->length++] = in;
}

static struct instruction step(const char *opcode, int operand_count)
{
    struct instruction in = {.text = opcode, .operand_count = operand_count};
    decode_opcode(opcode, &in);
    return in;
}

/* Appends `in`, with a new register as its result. */
static struct operand compute(struct decoder *decoder, struct instruction in, struct operand a, struct operand b)
{
    struct operand result = {.number = decoder->function->registers++};
    append(decoder, in, (struct operand[]){result, a, b});
    return result;
}

void close_body(struct decoder *decoder)
{
    append(decoder, step("ret", 0), &(struct operand){0});
}

/* ---- Operands ---- */

/* A place in the frame comes back as LOCAL_BASE with an offset. */
static struct operand take_name(struct decoder *decoder)
{
    struct reader start = decoder->reader;
    const char *spelling = take_word(&decoder->reader);
    const struct symbol *symbol = find_symbol(decoder->kernel->module, spelling);
    struct name name;
    if (symbol && symbol->declaration.space == SHARED && !look_up(decoder->scope, spelling, &name))
        define_shared(decoder, decoder->kernel_scope, &symbol->declaration);
    if (look_up(decoder->scope, spelling, &name)) {
        if (name.meaning == REGISTERS)
            return (struct operand){.number = name.value};
        if (name.meaning == IN_FRAME)
            return (struct operand){.number = LOCAL_BASE, .offset = (int32_t)name.value};
        if (name.meaning == FIXED_ADDRESS)
            return constant(name.value);
    } else if (symbol) {
        return constant(symbol->address);
    } else if (strcmp(spelling, "_") == 0) {
        return (struct operand){.number = SINK};
    } else if (find_special(spelling) >= 0) {
        struct instruction in = {.run = run_special, .text = start.start, .operand_count = 2};
        return compute(decoder, in, (struct operand){.offset = find_special(spelling)}, constant(0));
    }
    refuse(&start, "the executor does not know this operand");
}

/* term: number | name ('+' number)? */
static struct operand take_term(struct decoder *decoder, struct type type)
{
    struct reader *reader = &decoder->reader;
    if (is_at_number(reader))
        return constant(take_number(reader, type));
    struct operand operand = take_name(decoder);
    if (accept_token(reader, "+") || is_at(reader, "-")) {
        struct reader start = *reader;
        if (__builtin_add_overflow(operand.offset, (int64_t)take_integer(reader), &operand.offset))
            refuse(&start, "an offset exceeds 32 bits");
    }
    return operand;
}

/* value: '!'? term | '[' term ']' */
static struct operand take_value(struct decoder *decoder, struct type type)
{
    if (accept_token(&decoder->reader, "!"))
        return compute(decoder, step("not.pred", 2), take_name(decoder), constant(0));
    bool is_address = accept_token(&decoder->reader, "[");
    struct operand operand = take_term(decoder, type);
    if (is_address)
        expect(&decoder->reader, "]");
    else if (operand.offset)
        return compute(decoder, step("add.s64", 3), operand, constant((uint64_t)operand.offset));
    return operand;
}

static struct operand *next_operand(const struct decoder *decoder, struct instruction *in, struct operand *operands)
{
    if (in->operand_count == MAX_LISTED)
        refuse(&decoder->reader, "an instruction has too many operands");
    return &operands[in->operand_count++];
}

/* operand: value ('|' name)? | '{' value (',' value)* '}'. Returns how many there are. */
static int take_operands(struct decoder *decoder, struct instruction *in, struct operand *operands)
{
    struct reader *reader = &decoder->reader;
    int count = 0;
    for (; !is_at(reader, ";"); count++) {
        if (count > 0)
            expect(reader, ",");
        bool is_list = accept_token(reader, "{");
        in->flags |= is_list && count == 0 ? UNPACKS : 0;
        do
            *next_operand(decoder, in, operands) = take_value(decoder, in->source_type);
        while (is_list && accept_token(reader, ","));
        if (is_list)
            expect(reader, "}");
        if (accept_token(reader, "|"))
            in->second_result = take_name(decoder).number;
    }
    return count;
}

/* ---- Branches and calls ---- */

static void append_jump(struct decoder *decoder, struct reader *label, struct instruction in,
                        const struct operand *operands)
{
    struct jump *jump = allocate(1, sizeof *jump);
    *jump = (struct jump){decoder->function->length, *label, decoder->scope, decoder->jumps};
    decoder->jumps = jump;
    advance(label);
    append(decoder, in, operands);
}

/* brx.idx index, list: a branch for each label of the list, and then a trap. */
static void decode_switch(struct decoder *decoder, struct instruction in)
{
    struct operand index = take_value(decoder, in.type);
    expect(&decoder->reader, ",");
    struct reader start = decoder->reader;
    struct name name;
    if (!look_up(decoder->scope, take_word(&decoder->reader), &name) || name.meaning != TARGET_LIST)
        refuse(&start, "there is no such list of targets");
    struct instruction one_case = in;
    one_case.run = run_case;
    one_case.flags = 0;
    one_case.operand_count = 2;
    uint64_t value = 0;
    do {
        one_case.is_counted = value == 0;
        append_jump(decoder, &name.list, one_case, (struct operand[]){index, constant(value++)});
    } while (accept_token(&name.list, ","));
    append(decoder, in, &index);
}

/* A call through a pointer may reach any function. */
static void need_callees(struct decoder *decoder, struct instruction *in, struct operand callee)
{
    for (const struct symbol *symbol = decoder->kernel->module->symbols; symbol; symbol = symbol->hh.next) {
        bool is_callee = callee.constant ? *callee.constant == symbol->address : symbol->is_defined;
        if (is_callee && symbol->is_function && !symbol->is_kernel && !need_function(decoder, symbol)->is_decoded)
            in->flags |= RECURSES;
    }
}

/* call ('(' result ')' ',')? callee (',' '(' arguments ')')? (',' prototype)?
 * The operands are the result or SINK, the callee, and the arguments. */
static void take_call(struct decoder *decoder, struct instruction *in, struct operand *operands)
{
    struct reader *reader = &decoder->reader;
    in->operand_count = 2;
    if (accept_token(reader, "(")) {
        operands[0] = take_name(decoder);
        expect(reader, ")");
        expect(reader, ",");
    }
    operands[1] = take_name(decoder);
    need_callees(decoder, in, operands[1]);
    if (accept_token(reader, ",") && accept_token(reader, "(")) {
        for (; !accept_token(reader, ")"); accept_token(reader, ",")) {
            struct reader start = *reader;
            if ((*next_operand(decoder, in, operands) = take_name(decoder)).number != LOCAL_BASE)
                refuse(&start, "the executor knows only arguments in the .param space");
        }
        accept_token(reader, ",");
    }
    if (!is_at(reader, ";"))
        advance(reader);
}

void decode_statement(struct decoder *decoder)
{
    struct reader *reader = &decoder->reader, start = *reader;
    struct instruction in = {.text = start.start, .is_counted = true};
    struct operand operands[MAX_LISTED] = {0};
    if (accept_token(reader, "@")) {
        in.is_guard_negated = accept_token(reader, "!");
        in.guard = take_name(decoder).number;
    }
    if (!decode_opcode(take_word(reader), &in))
        refuse(&start, "the executor does not know this instruction");
    decoder->kernel->reads_only |= (in.flags & READ_ONLY) != 0;
    if (strcmp(in.form->name, "bra") == 0) {
        append_jump(decoder, reader, in, operands);
    } else if (strcmp(in.form->name, "brx.idx") == 0) {
        decode_switch(decoder, in);
    } else {
        if (strcmp(in.form->name, "call") == 0)
            take_call(decoder, &in, operands);
        else if (take_operands(decoder, &in, operands) > in.form->operands)
            refuse(&start, "the executor does not know this instruction");
        append(decoder, in, operands);
    }
    expect(reader, ";");
}
