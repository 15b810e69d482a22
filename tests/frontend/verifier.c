/* verifier.c: the IR verifier accepts a sound kernel, and names each flaw that is planted in it. */
#include "ir/tree.h"
#include "ir/verify.h"

#include <stdio.h>
#include <string.h>

static struct symbol *captured;
static int failures;

static void expect(const char *flaw, struct stmt *form)
{
    struct kernel kernel = {.cpu.body = form};
    struct module module = {0};
    LIST_PUSH(kernel.captures, (struct capture){.symbol = captured});
    LIST_PUSH(module.kernels, &kernel);
    const char *found = verify_module(&module).what;
    if (flaw ? !found || !strstr(found, flaw) : found != NULL) {
        printf("expected '%s', found '%s'\n", flaw ? flaw : "nothing", found ? found : "nothing");
        failures++;
    }
}

static struct expr *twice(struct expr *value)
{
    return build_binary(OP_ADD, value, clone_expr(value));
}

int main(void)
{
    const struct token *at = lex("none.c", "x", 1)->tokens;
    captured = new_variable("captured", INT_TYPE, at);
    struct expr *shared = use(captured), *unconverted = twice(use(captured));
    unconverted->operands.items[1] = build_long(1, at);
    struct stmt *jump = new_stmt(STMT_GOTO, at);
    jump->symbol = symbol_create(SYMBOL_LABEL, "nowhere", NULL, at);

    expect(NULL, new_expression(twice(use(captured))));
    expect("two parents", new_if(shared, new_expression(shared), NULL));
    expect("two operands", new_expression(build_binary(OP_ADD, shared, shared)));
    expect("no conversion", new_expression(unconverted));
    expect("no label", jump);
    expect("has no loop", new_stmt(STMT_BREAK, at));
    expect("not scheduled", new_construct(CONSTRUCT_LOOP, NULL, at));
    expect("neither declares nor captures", new_expression(use(new_variable("stray", INT_TYPE, at))));
    return failures != 0;
}
