/* foreign.c: OpenACC and OpenMP directives stay for the next stage. Only their aligned operands change, into views. */
#include "dialects/xcalable/read.h"
#include "dialects/xcalable/spell.h"

#include <string.h>

static bool holds_storage(const struct foreign_directive *directive, enum clause_id id)
{
    return (id == CLAUSE_DATA && !(directive->leaves & (ACC_UPDATE | OMP_UPDATE))) || id == CLAUSE_LINK ||
           id == CLAUSE_REDUCTION || id == CLAUSE_USE_DEVICE_ADDRESS || id == CLAUSE_DEVICE_ADDRESS;
}

static bool takes_address(enum clause_id id)
{
    return id == CLAUSE_USE_DEVICE || id == CLAUSE_DEVICE_POINTER;
}

/* XcalableACC's, for several devices in a node. They name an array as its `declare` does. */
static const char layout_clauses[] = "layout on_device reflect";

/* ---- Reading ---- */

static const char *spell_laid_out(struct expander *x, const struct mark *mark)
{
    struct mapped_array *array = array_named(x, mark->expr);
    if (!array)
        return NULL;
    if (symbols_include(x->declared_on_device, array->symbol))
        return array->layout;
    error_at(mark->first, "the aligned array '%s' must get its layout from a 'declare' at file scope", array->name);
    return "";
}

static bool may_be_aligned(const struct expander *x, const struct symbol *variable)
{
    const struct type *pointee = variable->type->base;
    LIST_EACH(array, x->arrays)
        if ((*array)->symbol == variable || ((*array)->member && (pointee ? pointee : variable->type)->record))
            return true;
    return false;
}

static void read_clause_names(const struct dialect *dialect, const struct token *token,
                              struct foreign_directive *directive)
{
    for (; token < directive->last; token++) {
        const struct clause_spec *spec = dialect->clauses;
        while (spec->name && !(token_is(token, spec->name) && (spec->on & directive->leaves)))
            spec++;
        if (token->kind == TOKEN_WORD)
            LIST_PUSH(directive->clauses, (struct foreign_clause){token, spec->name ? spec : NULL});
        for (int depth = token_is(token, "("); depth > 0 && token + 1 < directive->last;) {
            token++;
            depth += token_is(token, "(") - token_is(token, ")");
        }
    }
}

/* `attach` and `detach` move no storage, and so do not count as data clauses here. */
static enum clause_id id_of(const struct foreign_directive *directive, const struct token *name)
{
    LIST_EACH(clause, directive->clauses)
        if (clause->name == name && clause->spec)
            return clause->spec->map & FERRY_MAP_POINTER_ONLY ? CLAUSE_HINT : clause->spec->id;
    return CLAUSE_UNSUPPORTED;
}

/* Only what concerns this stage is parsed, so the clauses need no grammar here. */
static void read_items(struct expander *x, struct parser *parser, struct foreign_directive *directive)
{
    const struct token *clause = NULL;
    bool is_global = !parser_function(parser);
    int depth = 0;
    for (const struct token *token = directive->first + 2; token < directive->last; token++) {
        clause = depth == 0 && token->kind == TOKEN_WORD ? token : clause;
        depth += token_is(token, "(") + token_is(token, "[") - token_is(token, ")") - token_is(token, "]");
        const struct symbol *variable = depth > 0 && clause ? parser_lookup(parser, token) : NULL;
        if (!variable || variable->kind != SYMBOL_VARIABLE || token_is(token - 1, ".") || token_is(token - 1, "->"))
            continue;
        bool is_item = depth == 1 && (token_is(token - 1, "(") || token_is(token - 1, ",") || token_is(token - 1, ":"));
        if (is_item && token_is(token + 1, ":"))
            continue;
        if (word_listed(layout_clauses, clause->name->text)) {
            if (is_item && !token_is(clause, "on_device"))
                add_mark(x, (struct mark){.first = token,
                                          .last = token,
                                          .spell = spell_laid_out,
                                          .expr = use((struct symbol *)variable)});
            continue;
        }
        if (!may_be_aligned(x, variable) && !(is_item && (is_global || (directive->leaves & ACC_HOST_DATA))))
            continue;
        parser_seek(parser, token);
        bool is_bare = !may_be_aligned(x, variable) && !is_global;
        struct expr *expr = is_bare ? build_name((struct symbol *)variable, parser_next(parser)) : parse_cast(parser);
        if (is_item)
            LIST_PUSH(directive->items, (struct clause_item){id_of(directive, clause), expr});
        token = parser->previous;
    }
}

static const char *spell_declared_item(struct expander *x, const struct mark *mark)
{
    const struct mapped_array *array = chain_of(x, mark->expr).array;
    return array ? array->layout : tokens_string(mark->first, mark->last);
}

/* An aligned array has no address yet, so its layout takes its place. Its storage follows at the first use. */
static void note_file_declaration(struct expander *x, const struct foreign_directive *directive)
{
    LIST_EACH(item, directive->items) {
        LIST_PUSH(x->declared_on_device, root_variable(item->expr));
        add_mark(x, (struct mark){.first = item->expr->first,
                                  .last = item->expr->last,
                                  .spell = spell_declared_item,
                                  .expr = item->expr});
    }
}

struct stmt *read_foreign_directive(struct expander *x, struct parser *parser, enum pragma_place place)
{
    const struct token *first = parser_peek(parser), *last = pragma_end(first);
    struct directive parsed = {0};
    parser_seek(parser, first + 2);
    const struct dialect *dialect = token_is(first + 1, "acc") ? &openacc_dialect : &openmp_dialect;
    const struct directive_spec *spec = parse_directive_name(parser, dialect, &parsed);
    struct foreign_directive *directive = NEW(struct foreign_directive, first, last, .leaves = parsed.leaves);
    read_clause_names(dialect, parser_peek(parser), directive);
    place_at(x, first)->foreign = directive;
    x->has_routines |= (parsed.leaves & (ACC_ROUTINE | OMP_DECLARE_TARGET)) && !first->file->is_system;
    if (place != PRAGMA_AT_FILE_SCOPE || (parsed.leaves & (ACC_DECLARE | OMP_DECLARE_TARGET)))
        read_items(x, parser, directive);
    parser_seek(parser, last + 1);
    if (place == PRAGMA_AT_FILE_SCOPE) {
        note_file_declaration(x, directive);
        return NULL;
    }
    bool has_body = place == PRAGMA_AS_SUBSTATEMENT || (spec && !spec->stands_alone && !(parsed.leaves & OMP_ORDERED));
    struct stmt *stmt = NEW(struct stmt, .kind = STMT_DIRECTIVE, .first = first, .last = last);
    if (has_body && !parser_at(parser, "}") && !parser_at_declaration(parser)) {
        stmt->body = parse_statement(parser);
        stmt->last = stmt->body->last;
    }
    return stmt;
}

const struct foreign_clause *find_foreign_clause(const struct foreign_directive *directive, enum clause_id id)
{
    LIST_EACH(clause, directive->clauses)
        if (clause->spec && clause->spec->id == id)
            return clause;
    return NULL;
}

struct scope *aliasing_scope(const struct expander *x, const struct symbol *variable)
{
    for (struct scope *scope = x->scope; scope; scope = scope->outer)
        for (int i = 0; scope->foreign && i < scope->foreign->items.count; i++) {
            const struct clause_item *item = &scope->foreign->items.items[i];
            if ((item->clause == CLAUSE_USE_DEVICE || item->clause == CLAUSE_USE_DEVICE_ADDRESS) &&
                root_variable(item->expr) == variable)
                return scope;
        }
    return NULL;
}

/* ---- Operands ---- */

/* A node moves its share of a global range. A mapping is contiguous, so there only the first axis can be partial. */
static const char *spell_share(struct expander *x, const struct chain *chain, bool is_mapping)
{
    const char *whole = spell_whole_item(x, chain->array), *item = require_view(x, chain->array);
    int count = is_mapping && chain->subscripts.count ? 1 : chain->subscripts.count;
    for (int axis = 0; axis < count; axis++) {
        struct expr *subscript = chain->subscripts.items[axis];
        bool is_section = subscript->kind == EXPR_SECTION;
        if (is_section && subscript->operands.items[3])
            error_at(subscript->last, "a section of an aligned array cannot have a step in this clause");
        const char *share = scope_constant(x, x->scope, "ferry_extent", "share",
                                           arena_format("ferry_array_share(%s, %d, %s, %s)", chain->array->descriptor,
                                                        axis, spell_long(x, subscript->operands.items[1], "0"),
                                                        is_section ? spell_count(x, subscript) : "1"));
        item = arena_format("%s[%s.lower:%s.upper - %s.lower + 1]", item, share, share, share);
    }
    return count ? item : whole;
}

static void rewrite_item(struct expander *x, const struct clause_item *item)
{
    struct chain chain = chain_of(x, item->expr);
    enum clause_id clause = item->clause;
    bool is_mapping = holds_storage(x->scope->foreign, clause);
    if (!chain.array)
        return;
    if (clause == CLAUSE_PRIVATE || clause == CLAUSE_FIRSTPRIVATE || clause == CLAUSE_LASTPRIVATE) {
        error_at(item->expr->first, "the aligned array '%s' cannot be private", chain.array->name);
    } else if (takes_address(clause)) {
        spell_whole_item(x, chain.array);
        substitute(x, item->expr, require_view(x, chain.array));
    } else if (is_mapping || clause == CLAUSE_DATA) {
        substitute(x, item->expr, spell_share(x, &chain, is_mapping));
    } else if (!chain.subscripts.count) {
        substitute(x, item->expr, chain.array->name);
    }
}

/* ---- Clauses for what a region uses ---- */

static bool lists(struct expander *x, const struct foreign_directive *directive, const struct mapped_array *array)
{
    LIST_EACH(item, directive->items)
        if (chain_of(x, item->expr).array == array &&
            (holds_storage(directive, item->clause) || takes_address(item->clause)))
            return true;
    return false;
}

/* The word in this directive's `default` or `defaultmap`, or null. */
static const struct token *default_word(const struct foreign_directive *directive)
{
    LIST_EACH(clause, directive->clauses)
        if (clause->spec && (clause->spec->id == CLAUSE_DEFAULT || clause->spec->id == CLAUSE_DEFAULTMAP) &&
            clause->name + 3 < directive->last && token_is(clause->name + 3, ")"))
            return clause->name + 2;
    return NULL;
}

/* A whole array without a clause is copied unless it is present. One in a visible clause may be there in part. */
static const char *implicit_clause(struct expander *x, const struct scope *region, struct mapped_array *array)
{
    const struct token *rule = default_word(region->foreign);
    if (lists(x, region->foreign, array))
        return "";
    const char *whole = spell_whole_item(x, array);
    for (const struct scope *scope = region->outer; scope; scope = scope->outer) {
        if (scope_has_leaves(scope, ACC_DATA | OMP_DATA) && lists(x, scope->foreign, array))
            return "";
        rule = !rule && scope_has_leaves(scope, ACC_DATA) ? default_word(scope->foreign) : rule;
    }
    if (rule && token_is(rule, "none"))
        error_at(region->foreign->first + 2, "'%s' needs a data clause, because of %s(none)", array->name,
                 token_string(rule - 2));
    if (scope_has_leaves(region, OMP_TARGET))
        return arena_format(" map(tofrom: %s)", whole);
    return arena_format(" %s(%s)", rule && token_is(rule, "present") ? "present" : "copy", whole);
}

struct expansion_search {
    struct expander *x;
    bool is_found;
};

static bool find_expanded_stmt(struct stmt *stmt, void *context)
{
    struct expansion_search *search = context;
    const struct place *place = place_at(search->x, stmt->first);
    search->is_found |= place->xmp != NULL;
    for (int i = 0; place->foreign && i < place->foreign->items.count; i++)
        search->is_found |= chain_of(search->x, place->foreign->items.items[i].expr).array != NULL;
    return true;
}

static bool find_expanded_expr(struct expr *expr, void *context)
{
    struct expansion_search *search = context;
    search->is_found |= array_named(search->x, expr) || expr->kind == EXPR_SECTION || is_remote(expr) ||
                        token_is(expr->first, "xmp_desc_of");
    return true;
}

/* Whether the statement will name variables that this stage declares. The bounds of a split loop are such. */
static bool names_own_variables(struct expander *x, const struct scope *scope)
{
    struct expansion_search search = {x, is_in_split_loop(x)};
    visit_stmt(scope->stmt->body, &(struct visitor){find_expanded_stmt, find_expanded_expr, &search});
    return search.is_found;
}

const char *spell_foreign(struct expander *x, struct scope *scope)
{
    const struct foreign_directive *directive = scope->foreign;
    const char *body = scope->stmt->body ? copy_lines(x, directive->last + 1, scope->stmt->last) : "";
    if (directive->leaves & ACC_CACHE)
        LIST_EACH(item, directive->items)
            if (chain_of(x, item->expr).array)
                return body;
    struct text clauses = {0};
    const char *attachments = directive->leaves & (ACC_COMPUTE | OMP_TARGET) ? spell_routine_clauses(x, scope) : "";
    LIST_EACH(item, directive->items)
        rewrite_item(x, item);
    LIST_EACH(array, scope->used)
        text_add(&clauses, implicit_clause(x, scope, *array));
    /* The user cannot list the variables that this stage declares. */
    const struct token *rule = default_word(directive);
    if (rule && token_is(rule, "none") && names_own_variables(x, scope))
        replace_tokens(x, token_is(rule - 3, ",") ? rule - 3 : rule - 2, rule + 1, "");
    const char *line = copy_lines(x, scope->first, directive->last);
    return arena_format("%.*s%s%s\n%s", (int)strlen(line) - 1, line, text_string(&clauses), attachments, body);
}
