#include "analysis/analysis.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "schedule/form.h"

struct stmt *vectorise(const struct scheduler *scheduler, const struct token *at, const struct dimension *row,
                       struct stmt *body, private_list reductions)
{
    (void)scheduler;
    (void)at;
    (void)reductions;
    return dimension_as_loop(row, body);
}
