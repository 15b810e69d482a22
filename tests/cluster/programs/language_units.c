// The unit that sets an array up has no `gmove in`, and a later one has.
// with: language_grid.c
#include "support/language.h"
#include "support/language_grid.h"

int main(void)
{
    fill_shared(4);
    EXPECT(last_element() == N - 1);
}
