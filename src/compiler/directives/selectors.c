/* selectors.c: OpenMP's context selectors, in `declare variant` and `metadirective`. One body of device code serves
 * every device, so a selector on the device's kind becomes a test that each back end's compiler folds. */
#include "c/diagnostic.h"
#include "c/parser.h"
#include "directives/reader.h"
#include "ir/tree.h"

#include <string.h>

enum {
    ON_CPUS = PLACE_IS_HOST | PLACE_IS_SIM,
    ON_GPUS = PLACE_IS_OPENCL | PLACE_IS_CUDA,
    ANYWHERE = ON_CPUS | ON_GPUS
};

static const struct {
    const char *trait, *property;
    unsigned places;
} known_properties[] = {
    {"kind", "any", ANYWHERE},          {"kind", "host", PLACE_IS_HOST}, {"kind", "nohost", ANYWHERE & ~PLACE_IS_HOST},
    {"kind", "cpu", ON_CPUS},           {"kind", "gpu", ON_GPUS},        {"arch", "nvptx", PLACE_IS_CUDA},
    {"arch", "nvptx64", PLACE_IS_CUDA},
#ifdef __x86_64__
    {"arch", "x86_64", ON_CPUS},
#endif
    {"vendor", "ferry", ANYWHERE},      {"vendor", "unknown", ANYWHERE},
};

static unsigned read_properties(struct parser *parser, const char *trait)
{
    unsigned places = ANYWHERE;
    do {
        const struct token *token = parser_next(parser);
        const char *property = token->kind == TOKEN_STRING ? arena_string(token->text + 1, (size_t)token->length - 2)
                                                           : token_string(token);
        unsigned holds = 0;
        for (int i = 0; i < COUNT_OF(known_properties); i++)
            if (!strcmp(known_properties[i].trait, trait) && !strcmp(known_properties[i].property, property))
                holds = known_properties[i].places;
        places &= holds;
    } while (parser_accept(parser, ","));
    return places;
}

/* trait: name ['(' ['score' '(' constant ')' ':'] properties ')'] */
static void read_trait(struct parser *parser, const char *set, struct selector *selector)
{
    if (!strcmp(set, "construct")) {
        struct directive construct = {0};
        if (!parse_directive_name(parser, &openmp_dialect, &construct))
            reject_directive_name(parser, &openmp_dialect);
        selector->constructs |= construct.leaves;
        selector->score++;
        return;
    }
    const char *trait = token_string(parser_next(parser));
    unsigned *places = strcmp(set, "target_device") ? &selector->places : &selector->target_places;
    if (!parser_accept(parser, "(")) {
        *places = 0;
        return;
    }
    long score = 1;
    if (parser_accept(parser, "score")) {
        parser_expect(parser, "(");
        constant_integer(parse_assignment(parser), &score);
        parser_expect(parser, ")");
        parser_expect(parser, ":");
    }
    selector->score += score;
    if (!strcmp(trait, "condition"))
        selector->condition = parse_assignment(parser);
    else if (!strcmp(trait, "device_num"))
        selector->target_device = parse_assignment(parser);
    else
        *places &= read_properties(parser, trait);
    parser_expect(parser, ")");
}

/* selector: set '=' '{' trait {',' trait} '}' {',' ...} */
static struct selector read_selector(struct parser *parser)
{
    struct selector selector = {.places = ANYWHERE, .target_places = ANYWHERE};
    do {
        const struct token *set = parser_next(parser);
        if (!word_listed("construct device target_device implementation user", token_string(set)))
            parser_fail(parser, set, "unknown selector set '%s'", token_string(set));
        parser_expect(parser, "=");
        parser_expect(parser, "{");
        do
            read_trait(parser, set->name->text, &selector);
        while (parser_accept(parser, ","));
        parser_expect(parser, "}");
    } while (parser_accept(parser, ","));
    return selector;
}

/* False if the selector never holds; else `test` is null or what remains to be tested. */
static bool may_hold(const struct selector *selector, leaf_set enclosing, bool in_device_code, const struct token *at,
                     struct expr **test)
{
    long constant = 1;
    *test = NULL;
    if (selector->condition && !constant_integer(selector->condition, &constant))
        *test = clone_expr(selector->condition);
    unsigned places = selector->places & (in_device_code ? selector->target_places : PLACE_IS_HOST);
    if (!constant || !places || !selector->target_places || (selector->constructs & ~enclosing))
        return false;
    if (in_device_code && places != ANYWHERE) {
        struct expr *place = build_intrinsic(INTRINSIC_DEVICE_KIND, at);
        *test = build_both(*test, build_binary(OP_BIT_AND, place, build_integer(places, INT_TYPE, at)));
    } else if (!in_device_code && (selector->target_places != ANYWHERE || selector->target_device)) {
        struct expr *device = selector->target_device ? clone_expr(selector->target_device)
                                                      : build_integer(FERRY_DEVICE_OMP, INT_TYPE, at);
        struct expr *place = build_intrinsic_call(INTRINSIC_KIND_OF_DEVICE, INT_TYPE, EXPRS(device));
        *test =
            build_both(*test, build_binary(OP_BIT_AND, place, build_integer(selector->target_places, INT_TYPE, at)));
    }
    return true;
}

/* '(' function ')' 'match' '(' selector ')' */
void read_declare_variant(struct reader *reader, struct parser *parser, struct directive *directive)
{
    parser_expect(parser, "(");
    struct expr *name = parse_assignment(parser);
    if (name->kind != EXPR_NAME || name->symbol->kind != SYMBOL_FUNCTION)
        parser_fail(parser, name->first, "'declare variant' needs a function");
    parser_expect(parser, ")");
    struct marking marking = {.directive = directive,
                              .variant = {.replacement = name->symbol, .adjustments = parser_peek(parser)}};
    while (parser_peek(parser)->kind != TOKEN_PRAGMA_END) {
        if (parser_accept(parser, "match")) {
            parser_expect(parser, "(");
            marking.variant.selector = read_selector(parser);
            parser_expect(parser, ")");
        } else { /* see read_adjustments */
            parser_seek(parser, skip_group(parser_peek(parser)));
        }
    }
    LIST_PUSH(reader->markings, marking);
}

void read_variant_range(struct parser *parser)
{
    parser_expect(parser, "match");
    parser_expect(parser, "(");
    struct selector selector = read_selector(parser);
    const struct token *token = parser_expect(parser, ")");
    long holds = 1;
    if (selector.condition)
        constant_integer(selector.condition, &holds);
    for (int depth = !holds || !selector.places; depth && token->kind != TOKEN_END; token++) {
        if (token->kind == TOKEN_PRAGMA)
            depth += !!after_words(token + 1, "omp begin declare variant") -
                     !!after_words(token + 1, "omp end declare variant");
        if (!depth)
            parser_seek(parser, pragma_end(token));
    }
    if (token->kind == TOKEN_END)
        parser_fail(parser, parser_peek(parser), "'begin declare variant' has no matching 'end declare variant'");
}

static int parameter_number(const struct token *function, const struct token *name)
{
    int number = 0;
    for (const struct token *token = function + 2; !token_closes(token) && token->kind != TOKEN_END;
         token = after_brackets(token)) {
        if (token->name == name->name)
            return number;
        number += token_is(token, ",");
    }
    error_at(name, "'%s' is not a parameter of '%s'", token_string(name), token_string(function));
    return 0;
}

void read_adjustments(struct variant *variant, const struct token *name)
{
    for (const struct token *token = variant->adjustments; token->kind != TOKEN_PRAGMA_END; token++) {
        variant->appends_arguments |= token_is(token, "append_args");
        for (const struct token *item = after_words(token, "adjust_args ( need_device_ptr :");
             item && item->kind == TOKEN_WORD; item = token_is(item + 1, ",") ? item + 2 : NULL)
            variant->device_pointers |= (uint64_t)1 << parameter_number(name, item) % 64;
    }
}

static struct expr *calling(const struct expr *call, struct symbol *function)
{
    struct expr *other = clone_expr(call);
    other->operands.items[0] = build_name(function, call->first);
    return other;
}

void select_variant(const struct reader *reader, struct expr *call, leaf_set enclosing)
{
    struct symbol *base = called_function(call);
    if (!base)
        return;
    struct expr *chosen = call, *test;
    long best = -1;
    LIST_EACH(variant, reader->variants) {
        if (variant->base != base || variant->selector.score <= best ||
            !may_hold(&variant->selector, enclosing | OMP_TARGET, true, call->first, &test))
            continue;
        best = variant->selector.score;
        struct expr *other = calling(call, variant->replacement);
        chosen = test ? build_choice(test, other, clone_expr(chosen)) : other;
    }
    if (facts_of(base)->bound_to) {
        struct expr *on_device = build_binary(OP_NOT_EQUAL, build_intrinsic(INTRINSIC_DEVICE_KIND, call->first),
                                              build_integer(PLACE_IS_HOST, INT_TYPE, call->first));
        chosen = build_choice(on_device, calling(call, facts_of(base)->bound_to), clone_expr(chosen));
    }
    *call = *chosen;
}

static struct expr *unless(const struct directive *directive, enum clause_id id)
{
    return find_clause(directive, id) ? build_unary(OP_NOT, clause_value(directive, id)) : NULL;
}

/* The host compiler chooses among the variants that do not ask for `dispatch`. */
void select_dispatched_variant(const struct reader *reader, const struct directive *directive, struct expr *call)
{
    struct expr *chosen = call, *test;
    long best = -1;
    LIST_EACH(variant, reader->variants) {
        if (variant->base != called_function(call) || !(variant->selector.constructs & OMP_DISPATCH) ||
            variant->selector.score <= best || !may_hold(&variant->selector, OMP_DISPATCH, false, call->first, &test))
            continue;
        best = variant->selector.score;
        test =
            build_both(build_both(unless(directive, CLAUSE_NO_VARIANTS), unless(directive, CLAUSE_NO_CONTEXT)), test);
        struct expr *other = dispatched_call(directive, variant, calling(call, variant->replacement));
        chosen = test ? build_choice(test, other, clone_expr(chosen)) : other;
    }
    *call = *chosen;
}

struct choice {
    struct expr *test;
    long score;
    const struct token *directive; /* its first word, or the ')' if it is empty */
};
typedef LIST(struct choice) choice_list;

static void insert_by_score(choice_list *choices, struct choice choice)
{
    LIST_PUSH(*choices, choice);
    for (int i = choices->count - 1; i > 0 && choices->items[i - 1].score < choice.score; i--) {
        choices->items[i] = choices->items[i - 1];
        choices->items[i - 1] = choice;
    }
}

/* clause: 'when' '(' selector ':' [directive] ')' | ('default' | 'otherwise') '(' [directive] ')' */
static choice_list read_choices(struct reader *reader, struct parser *parser, bool in_device_code)
{
    choice_list choices = {0};
    while (parser_peek(parser)->kind != TOKEN_PRAGMA_END) {
        const struct token *name = parser_next(parser), *end = skip_group(parser_expect(parser, "("));
        struct choice choice = {.score = -1};
        bool is_possible = true;
        if (token_is(name, "when")) {
            struct selector selector = read_selector(parser);
            parser_expect(parser, ":");
            leaf_set enclosing = reader->enclosing | (in_device_code ? OMP_TARGET : 0);
            is_possible = may_hold(&selector, enclosing, in_device_code, name, &choice.test);
            choice.score = selector.score;
        } else if (!token_is(name, "default") && !token_is(name, "otherwise")) {
            parser_fail(parser, name, "unknown clause '%s' on 'metadirective'", token_string(name));
        }
        choice.directive = parser_peek(parser);
        if (is_possible)
            insert_by_score(&choices, choice);
        parser_seek(parser, end);
        parser_accept(parser, ",");
    }
    insert_by_score(&choices, (struct choice){.score = -2});
    return choices;
}

/* Parses the chosen directive, then the statement after the metadirective. */
static struct stmt *read_chosen(struct reader *reader, struct parser *parser, const struct directive *meta,
                                const struct token *words, bool in_device_code)
{
    struct directive *directive = NEW(struct directive, .first = meta->first, .last = meta->last);
    bool stands_alone = false;
    if (!words || token_is(words, ")")) {
        *directive = *meta;
        directive->leaves = OMP_NO_EFFECT;
    } else {
        parser_seek(parser, words);
        const struct directive_spec *spec = parse_directive_name(parser, &openmp_dialect, directive);
        if (!spec)
            reject_directive_name(parser, &openmp_dialect);
        parse_clauses(parser, &openmp_dialect, spec, directive);
        directive->is_unread = !in_device_code && !(directive->leaves & (OMP_DEVICE | OMP_NO_EFFECT));
        stands_alone = spec->stands_alone && !(spec->leaves & OMP_NO_EFFECT);
    }
    parser_seek(parser, meta->last + 1);
    struct stmt *stmt = NEW(struct stmt, .kind = STMT_DIRECTIVE, .first = meta->first, .directive = directive);
    if (!stands_alone && !token_is(meta->last + 1, "}") && !parser_at_type_name(parser))
        stmt->body = read_governed(reader, parser, directive);
    stmt->last = parser_peek(parser) - 1;
    return stmt;
}

struct stmt *read_metadirective(struct reader *reader, struct parser *parser, struct directive *directive)
{
    bool in_device_code = reader->reads_device_function || (reader->enclosing & OMP_TARGET);
    choice_list choices = read_choices(reader, parser, in_device_code);
    directive->last = parser_next(parser);
    struct stmt *stmt = NEW(struct stmt, .kind = STMT_DIRECTIVE, .first = directive->first, .directive = directive);
    if (token_is(directive->words, "end")) {
        directive->leaves = OMP_NO_EFFECT;
        stmt->last = directive->last;
        return stmt;
    }
    /* Each choice has its own copy of the statement, so nested ones multiply. */
    enum { MOST_OPEN_CHOICES = 6 };
    bool chooses = choices.items[0].test != NULL;
    if (chooses && reader->open_choices == MOST_OPEN_CHOICES)
        parser_fail(parser, directive->words, "metadirectives that choose at run time are nested more than %d deep",
                    MOST_OPEN_CHOICES);
    LIST_EACH(choice, choices) {
        reader->open_choices += chooses;
        struct stmt *chosen = read_chosen(reader, parser, directive, choice->directive, in_device_code);
        reader->open_choices -= chooses;
        if (!choice->test && !stmt->children.count)
            return chosen;
        if (stmt->children.count && chosen->last != stmt->last)
            error_at(directive->words, "a choice at run time between a stand-alone directive and one with a body is "
                                       "not implemented");
        stmt->last = chosen->last;
        append(stmt, chosen);
        LIST_PUSH(directive->conditions, choice->test);
        if (!choice->test)
            break;
    }
    return stmt;
}
