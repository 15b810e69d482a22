// For every distribution and shape of loop, a node runs exactly the iterations whose cells it owns, in order.
// ranks: 1 2 3 4 5 6
#include "support/language.h"

enum { N = 23, LOW = -3 };

#pragma xmp nodes p[*]

static int nodes, me, sizes[MOST_NODES];

static int block_owner(int cell)
{
    return cell / ((N + nodes - 1) / nodes);
}

static int wide_owner(int cell)
{
    return cell / (nodes == 1 ? N : 12);
}

static int cyclic_owner(int cell)
{
    return cell % nodes;
}

static int chunk_owner(int cell)
{
    return cell / 3 % nodes;
}

static int uneven_owner(int cell)
{
    int node = 0;
    while (cell >= sizes[node])
        cell -= sizes[node++];
    return node;
}

/* The template's cells are LOW to LOW + N - 1. */
#define CHECK_LOOP(header, offset)                                                                             \
    {                                                                                                          \
        long ran[N], count = 0, expected = 0;                                                                  \
        XMP(loop on t(i + offset))                                                                             \
        header ran[count++] = (long)i;                                                                         \
        header if (owner((int)i + (offset)-LOW) == me) EXPECT(expected < count && ran[expected++] == (long)i); \
        EXPECT(expected == count);                                                                             \
    }

#define CHECK_FORMAT(name, format)                                                                \
    static void check_##name(int step)                                                            \
    {                                                                                             \
        int (*owner)(int) = name##_owner;                                                         \
        XMP(template t(LOW : LOW + N - 1))                                                        \
        XMP(distribute t(format) onto p)                                                          \
        CHECK_LOOP(for (int i = LOW; i < LOW + N; i++), 0)                                        \
        CHECK_LOOP(for (int i = 2; i <= 17; i += 4), 0)                                           \
        CHECK_LOOP(for (long i = 19; i >= LOW; i--), 0)                                           \
        CHECK_LOOP(for (int i = 18; - 2 < i; i = i - step), 0)                                    \
        CHECK_LOOP(for (short i = 1; i < 15; i += step), 4)                                       \
        CHECK_LOOP(for (size_t i = 0; i < 20; ++i), -3)                                           \
        CHECK_LOOP(for (unsigned i = 2; i != 17; ++i), 0)                                         \
        CHECK_LOOP(for (unsigned i = 12; i > 0; i--), 5)                                          \
        CHECK_LOOP(for (int i = 7; i < step; i++), 0)                                             \
        int a[15][2], sum = 100, copy;                                                            \
        XMP(align a[i][*] with t(i + 2))                                                          \
        XMP(loop on t(i + 2))                                                                     \
        for (int i = 0; i < 15; i++)                                                              \
            for (int j = 0; j < 2; j++)                                                           \
                a[copy = i][j] = 10 * i + j;                                                      \
        for (int i = 0, next = 0; i < 15; next = ++i)                                             \
            if (owner(i + 2 - LOW) == me)                                                         \
                EXPECT(a[next++][1] == 10 * i + 1 && next == i + 1 && *a[i] == 10 * i);           \
        XMP(loop on t(i + 2) reduction(+ : sum))                                                  \
        for (int i = 0; i < 15; i++)                                                              \
            sum += a[i][1];                                                                       \
        EXPECT(sum == 100 + 1050 + 15);                                                           \
        int top = -1, first = -1, last = -1, again = -1;                                          \
        XMP(loop on t(i) reduction(firstmax : top / first /) reduction(lastmax : again / last /)) \
        for (int i = 19; i >= 0; i--) {                                                           \
            if (i % 6 > top)                                                                      \
                top = i % 6, first = i;                                                           \
            if (i % 6 >= again)                                                                   \
                again = i % 6, last = i;                                                          \
        }                                                                                         \
        EXPECT(top == 5 && first == 17 && again == 5 && last == 5);                               \
    }

CHECK_FORMAT(block, block)
CHECK_FORMAT(wide, block(nodes == 1 ? N : 12))
CHECK_FORMAT(cyclic, cyclic)
CHECK_FORMAT(chunk, cyclic(3))
CHECK_FORMAT(uneven, gblock(sizes))

static int count_executing(void)
{
    int count = 1;
#pragma xmp reduction(+ : count)
    return count;
}

/* Both notations name the same cells, and an inner bound may follow an outer index. */
static void check_nests(void)
{
    const int columns = nodes % 2 ? 1 : 2;
#pragma xmp nodes q(columns, *)
#pragma xmp template, distribute(cyclic(2), block) onto q ::t(0 : 8, 0 : N - 1)
    int a[N][9], count = 0, rows = 0, column = 0, expected = 0;
#pragma xmp align a[ : ][ : ] with t( :, :)
#pragma xmp array on t( :, :)
    a[:][:] = 0;
#pragma xmp loop(j, i) on t(j, i)
    for (int i = 0; i < N; i++)
        for (int j = i % 4; j <= i / 3; j++)
            a[i][j] = i + 1;
#pragma xmp loop on t[i][j] reduction(+ : count)
    for (int j = 0; j < 9; j++)
        for (int i = j; i < N; i++)
            count += a[i][j];
    for (int i = 0; i < N; i++)
        for (int j = i % 4; j <= i / 3; j++)
            expected += i + 1;
    EXPECT(count == expected);
#pragma xmp loop on t[i][*] reduction(+ : rows)
    for (int i = 0; i < N; i++)
        rows++;
#pragma xmp loop on t[i][3] reduction(+ : column)
    for (int i = 0; i < N; i++)
        column++;
    EXPECT(rows == N && column == N);
#pragma xmp loop on t[i][ : ]
    for (int i = 0; i < N; i++) {
        int across = 0;
        EXPECT(xmp_num_nodes() == columns);
#pragma xmp loop on t[i][j] reduction(+ : across)
        for (int j = 0; j < 9; j++)
            across += j;
        EXPECT(across == 36);
    }
#pragma xmp loop on p(k)
    for (int k = 1; k <= nodes; k++)
        EXPECT(k == me + 1 && k == xmp_node_num() && count_executing() == 1);
}

static void check_widths(void)
{
#pragma xmp template t[N][4]
#pragma xmp distribute t[block][*] onto p
    int expanded[N + 4][4] = {{0}}, margin[N][4] = {{0}}, peeled[N][4] = {{0}}, low = N, high = -1;
    for (int i = 1; i < N; i++)
        if (block_owner(i) == me)
            low = i < low ? i : low, high = i;
#pragma xmp loop on t[i][j] expand(/ unbound / 2 : 1, 0)
    for (int i = 1; i < N; i++)
        for (int j = 0; j < 4; j++)
            expanded[i + 2][j]++;
#pragma xmp loop on t(j, i) margin(-1, 1)
    for (int i = N - 1; i > 0; i--)
        for (int j = 0; j < 4; j++)
            margin[i][j]++;
    int turn = 0;
#pragma xmp loop on t[i][j] peel_and_wait(7, -1, 0)
    for (int i = 1; i < N; i++)
        for (int j = 0; j < 4; j++)
            peeled[i][j] += ++turn;
    const int inner = high - low > 1 ? 4 * (high - low - 1) : 0;
    EXPECT(turn == (high < low ? 0 : 4 * (high - low + 1)));
    for (int i = 0; i < N; i++)
        for (int j = 0; j < 4; j++) {
            int is_own = i >= low && i <= high,
                is_wide = high >= low && i >= 1 && i >= low - 1 && i <= high + 1 && j % 3;
            EXPECT(expanded[i + 2][j] == (high >= low && i >= low - 2 && i <= high + 1));
            EXPECT(margin[i][j] == (is_own != is_wide));
            EXPECT(i == low || i == high ? peeled[i][j] > inner
                                         : (peeled[i][j] > 0) == is_own && peeled[i][j] <= inner);
        }
}

/* A loop that carries a dependence must not be promised to be free of them. */
static void check_recurrence(void)
{
#pragma xmp template t[MOST_NODES]
#pragma xmp distribute t[block] onto p
    int a[MOST_NODES][64], b[MOST_NODES][64];
#pragma xmp align[i][*] with t[i] ::a, b
#pragma xmp loop on t[i]
    for (int i = 0; i < MOST_NODES; i++) {
        const int *alias = b[i], gap = 1 + (nodes < 0);
        a[i][0] = b[i][0] = i;
        for (int j = 1; j < 64; j++)
            a[i][j] = a[i][j - gap] + 1;
        for (int j = 1; j < 64; j++)
            b[i][j] = alias[j - gap] + 1;
        EXPECT(a[i][63] == i + 63 && b[i][63] == i + 63 && sizeof(a[i]) == 64 * sizeof(int));
    }
}

/* With constant counts of nodes, extents and counts of iterations are constants too. */
#define CHECK_CONSTANT(count)                             \
    static void check_constant_##count(void)              \
    {                                                     \
        XMP(nodes q[1][count])                            \
        XMP(template t(-1 : 10, 0 : 2))                   \
        XMP(distribute t(block, block) onto q)            \
        int a[3][12], sum = 0, clipped = 0;               \
        XMP(align a[i][j] with t[i][j - 1])               \
        XMP(shadow a [2:1][1])                            \
        XMP(loop on t[i][j - 1])                          \
        for (int i = 0; i < 3; i++)                       \
            for (int j = 11; j >= 0; j--)                 \
                a[i][j] = 100 * i + j;                    \
        XMP(reflect(a) width(/ periodic / 1, 1))          \
        XMP(loop on t[i][j - 1] reduction(+ : sum))       \
        for (int i = 0; i < 3; i++)                       \
            for (int j = 4; j <= 10; j++)                 \
                sum += a[i - 1][j + 1];                   \
        XMP(loop on t[i][j] reduction(+ : clipped))       \
        for (int i = 0; i < 5; i++)                       \
            for (int j = -4; j < 20; j++)                 \
                clipped++;                                \
        EXPECT(sum == 7 * 300 + 3 * 56 && clipped == 36); \
    }

CHECK_CONSTANT(1)
CHECK_CONSTANT(4)
CHECK_CONSTANT(5)

int main(void)
{
    nodes = xmp_num_nodes();
    me = xmpc_node_num();
    fill_uneven(sizes, nodes, N);
    check_block(3);
    check_wide(2);
    check_cyclic(3);
    check_chunk(2);
    check_uneven(5);
    check_nests();
    check_widths();
    check_recurrence();
    if (nodes == 1)
        check_constant_1();
    if (nodes == 4)
        check_constant_4();
    if (nodes == 5)
        check_constant_5();
    return 0;
}
