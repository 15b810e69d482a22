/* stmt.c: statements. */
#include "c/diagnostic.h"
#include "emit/printer.h"
#include "ir/tree.h"

static const char *label_name(const struct symbol *label)
{
    return arena_format("%s_%d", label->name, label->id);
}

void print_contents(struct printer *printer, struct stmt *stmt)
{
    if (stmt->kind != STMT_BLOCK) {
        print_stmt(printer, stmt);
        return;
    }
    LIST_EACH(child, stmt->children)
        print_stmt(printer, *child);
}

static void print_body(struct printer *printer, struct stmt *body)
{
    print_contents(printer, body);
    put_close(printer);
}

static void print_declarator(struct printer *printer, const struct stmt *stmt)
{
    struct symbol *variable = stmt->symbol;
    const char *name = variable_name(printer, variable);
    if (printer->language == LANGUAGE_CPU && type_has_variable_size(variable->type))
        name = arena_format("%s[%s ?: 1]", name, spell_expr(printer, flat_length(variable->type, stmt->first)));
    put(printer, "$s", spell_declaration(printer, variable->type, name));
    if (variable->alignment)
        put(printer, " __attribute__((aligned($d)))", variable->alignment);
    if (stmt->initializer) {
        put(printer, " = ");
        print_initializer(printer, stmt->initializer, variable->type);
    }
}

static void print_declaration(struct printer *printer, const struct stmt *stmt)
{
    struct symbol *variable = stmt->symbol;
    if (variable->kind != SYMBOL_VARIABLE || variable->has_static_storage)
        return;
    if (variable->has_cleanup)
        error_at(stmt->first, "the attribute 'cleanup' is not supported in device code");
    if (space_of(printer, variable) == SPACE_SCOPE) {
        put_indent(printer);
        print_declarator(printer, stmt);
        put(printer, ";\n");
    } else if (stmt->initializer) {
        put_line(printer, "$E = $E;", use(variable), stmt->initializer->value);
    }
}

/* Compilers limit how deep braces nest, so `else if` gets none. */
static void print_if(struct printer *printer, struct stmt *stmt)
{
    put_open(printer, "if ($C)", stmt->expr);
    print_body(printer, stmt->body);
    if (stmt->otherwise && sole_statement(stmt->otherwise)->kind == STMT_IF) {
        put_line(printer, "else");
        print_stmt(printer, sole_statement(stmt->otherwise));
    } else if (stmt->otherwise) {
        put_open(printer, "else");
        print_body(printer, stmt->otherwise);
    }
}

static void print_for(struct printer *printer, struct stmt *stmt)
{
    struct stmt *start = stmt->children.count == 1 ? stmt->children.items[0] : NULL;
    if (start && start->kind == STMT_DECLARATION && !start->initializer)
        start = NULL;
    if (!start && stmt->children.count) {
        put_open(printer, "");
        LIST_EACH(child, stmt->children)
            print_stmt(printer, *child);
    }
    put_indent(printer);
    put(printer, "for (");
    if (start && start->kind != STMT_DECLARATION)
        print_expr(printer, start->expr);
    else if (start && space_of(printer, start->symbol) == SPACE_SCOPE)
        print_declarator(printer, start);
    else if (start)
        put(printer, "$E = $E", use(start->symbol), start->initializer->value);
    put(printer, "; ");
    if (stmt->expr)
        (type_is_integer(stmt->expr->type) ? print_expr : print_condition)(printer, stmt->expr);
    put(printer, "; ");
    if (stmt->step)
        print_expr(printer, stmt->step);
    put(printer, ") {\n");
    printer->depth++;
    print_body(printer, stmt->body);
    if (!start && stmt->children.count)
        put_close(printer);
}

static void print_case(struct printer *printer, const struct stmt *stmt)
{
    enum { MOST_CASES = 256 };
    if (stmt->low != stmt->high && !is_gpu(printer))
        put_line(printer, "case $d ... $d:;", stmt->low, stmt->high);
    else if ((unsigned long)stmt->high - (unsigned long)stmt->low > MOST_CASES)
        note_obstacle(printer, stmt->first, "a long range of cases");
    else
        for (long offset = 0; offset <= stmt->high - stmt->low; offset++)
            put_line(printer, "case $d:;", stmt->low + offset);
}

static void print_jump(struct printer *printer, const struct stmt *stmt)
{
    if (stmt->kind == STMT_GOTO)
        put_line(printer, "goto $s;", label_name(stmt->symbol));
    else
        put_line(printer, stmt->kind == STMT_BREAK ? "break;" : "continue;");
}

static void print_construct(struct printer *printer, struct stmt *stmt)
{
    if (stmt->construct->gpu_obstacle)
        note_obstacle(printer, stmt->first, stmt->construct->gpu_obstacle);
    if (is_gpu(printer))
        print_gpu_construct(printer, stmt);
    else if (printer->language == LANGUAGE_CPU)
        print_cpu_construct(printer, stmt);
    else if (printer->language == LANGUAGE_HOST)
        print_launch(printer, stmt->construct->kernel);
    else
        dump_construct(printer, stmt);
}

/* For profilers and debuggers of CUDA code. */
static void put_source_line(struct printer *printer, const struct stmt *stmt)
{
    bool is_silent =
        stmt->kind == STMT_BLOCK || stmt->kind == STMT_EMPTY || (stmt->kind == STMT_DECLARATION && !stmt->initializer);
    if (printer->language != LANGUAGE_CUDA || is_silent)
        return;
    /* NVRTC passes the name on to ptxas without its escapes. */
    char *name = arena_format("%s", stmt->first->file->name);
    for (char *at = name; *at; at++)
        if (*at == '"' || *at == '\\' || (unsigned char)*at < ' ')
            *at = '_';
    put_line(printer, "#line $d $s", (long)stmt->first->line, text_quoted(name));
}

void print_stmt(struct printer *printer, struct stmt *stmt)
{
    printer->at = stmt->first;
    put_source_line(printer, stmt);
    switch (stmt->kind) {
    case STMT_EXPRESSION:
    case STMT_VERBATIM:
        put_indent(printer);
        print_expr(printer, stmt->expr);
        put(printer, ";\n");
        break;
    case STMT_DECLARATION:
        print_declaration(printer, stmt);
        break;
    case STMT_BLOCK:
        if (is_gpu(printer)) { /* it has no declarations */
            print_contents(printer, stmt);
            break;
        }
        put_open(printer, "");
        print_body(printer, stmt);
        break;
    case STMT_IF:
        print_if(printer, stmt);
        break;
    case STMT_WHILE:
        put_open(printer, "while ($C)", stmt->expr);
        print_body(printer, stmt->body);
        break;
    case STMT_DO:
        put_open(printer, "do");
        print_body(printer, stmt->body);
        put_line(printer, "while ($C);", stmt->expr);
        break;
    case STMT_FOR:
        print_for(printer, stmt);
        break;
    case STMT_SWITCH:
        put_open(printer, "switch ($E)", stmt->expr);
        print_body(printer, stmt->body);
        break;
    case STMT_CASE:
        print_case(printer, stmt);
        print_stmt(printer, stmt->body);
        break;
    case STMT_DEFAULT:
    case STMT_LABEL:
        put_line(printer, "$s:;", stmt->kind == STMT_LABEL ? label_name(stmt->symbol) : "default");
        print_stmt(printer, stmt->body);
        break;
    case STMT_GOTO:
    case STMT_BREAK:
    case STMT_CONTINUE:
        print_jump(printer, stmt);
        break;
    case STMT_RETURN:
        put_line(printer, stmt->expr ? "return $E;" : "return;", stmt->expr);
        break;
    case STMT_CONSTRUCT:
        print_construct(printer, stmt);
        break;
    default:
        break;
    }
}
