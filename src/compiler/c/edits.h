/* edits.h: changes to tokens, and the text that results. What lies between tokens stays, so every line keeps its number
 * unless an edit's own text holds lines; such text ends with a marker. */
#ifndef FERRY_EDITS_H
#define FERRY_EDITS_H

#include "c/token.h"
#include "support/text.h"

struct editor *editor_create(const struct source *source);

/* Drops the earlier edits of these tokens. */
void edit_replace(struct editor *editor, const struct token *first, const struct token *last, const char *text);
/* Text that is added later goes outside text that was added earlier. */
void edit_before(struct editor *editor, const struct token *token, const char *text);
void edit_after(struct editor *editor, const struct token *token, const char *text);

/* A replacement that is computed each time the text is made, so it may depend on what encloses it. Of those that start
 * at a token and fit in the range being made, the longest comes first, and then the newest. `spell` returns null to
 * leave the tokens to the next. It may ask for the text of its own range, which then lacks this edit. */
void edit_lazily(struct editor *editor, const struct token *first, const struct token *last,
                 const char *(*spell)(void *context), void *context);

/* What edit_replace has put in place of the token, or null. */
const char *replacement_of(const struct editor *editor, const struct token *token);
/* These tokens with their edits: on one line, or with what lies between them. */
const char *edited_tokens(const struct editor *editor, const struct token *first, const struct token *last);
void add_edited_text(const struct editor *editor, const struct token *first, const struct token *last,
                     struct text *out);
/* Likewise on lines of their own, which are numbered as the user's. What no lazy edit replaces keeps its column. */
const char *edited_lines(const struct editor *editor, const struct token *first, const struct token *last);
const struct source *edited_source(const struct editor *editor);

/* Following lines count as this token's. The host compiler gives no warning for generated ones. */
void put_marker(struct text *text, const struct token *token, bool is_generated);

#endif
