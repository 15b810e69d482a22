/* read.h: the parser's hooks, and what the readers of directives share. */
#ifndef FERRY_XCALABLE_READ_H
#define FERRY_XCALABLE_READ_H

#include "c/parser.h"
#include "dialects/xcalable/model.h"

/* syntax.c */
struct parser_hooks xcalable_hooks(struct expander *x);
/* Reads `:[2][*]`. */
expr_list read_coextents(struct parser *parser);

/* read_directive.c */
struct stmt *read_xmp_directive(struct expander *x, struct parser *parser, enum pragma_place place);

/* read_reference.c */
/* The tokens of one entry in a list of dimensions; `end` is the bracket or comma after it. */
struct entry {
    const struct token *first, *end;
};
struct entries {
    LIST(struct entry) list; /* in C order */
    bool is_round;
    const struct token *after;
};
/* Steps over `(a, b)` or `[b][a]`, if either is next. */
struct entries read_entries(struct parser *parser);
/* Checks that the parser has come to the entry's end. */
void finish_entry(struct parser *parser, const struct entry *entry);
struct expr *read_integer(struct parser *parser);
/* Reads `i`, `i + c` or `i - c`. */
struct xmp_subscript read_dummy(struct parser *parser);
/* Reads subscripts, if any follow. Where `loops` is not null, the indices of its loops are SUBSCRIPT_LOOP. */
void read_subscripts(struct parser *parser, struct reference *reference, struct stmt *loops);
struct reference read_reference(struct expander *x, struct parser *parser, struct stmt *loops);
/* `modifier` is the word that may stand between slashes, or null. */
struct width read_width(struct parser *parser, const char *modifier);
void declare_space(struct expander *x, struct parser *parser, struct index_space *space);
struct index_space *find_space(struct expander *x, struct parser *parser, const struct token *name);
struct index_space *expect_space(struct expander *x, struct parser *parser, const struct token *name);

/* read_mapping.c */
void read_nodes(struct expander *x, struct parser *parser, struct xmp_directive *, const struct token *subject);
void read_template(struct expander *x, struct parser *parser, struct xmp_directive *, const struct token *subject);
void read_distribute(struct expander *x, struct parser *parser, struct xmp_directive *, const struct token *subject);
void read_align(struct expander *x, struct parser *parser, struct xmp_directive *, const struct token *subject);
void read_shadow(struct expander *x, struct parser *parser, struct xmp_directive *, const struct token *subject);
void read_static_desc(struct expander *x, struct parser *parser, struct xmp_directive *, const struct token *subject);
void read_template_fix(struct expander *x, struct parser *parser, struct xmp_directive *directive);

/* foreign.c */
struct stmt *read_foreign_directive(struct expander *x, struct parser *parser, enum pragma_place place);

#endif
