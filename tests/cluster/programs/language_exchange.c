// reflect, reduce_shadow and gmove, written as directives, agree with a sequential model for every distribution.
// ranks: 1 2 3 4 5 6
#include "support/language.h"

enum { N = 19, M = 12 };

#pragma xmp nodes p[*]

static int nodes, sizes[MOST_NODES];

static int value(int i, int j)
{
    return 100 * i + j + 1;
}

#define CHECK_GMOVE(name, from, to)                                            \
    static void gmove_##name(void)                                             \
    {                                                                          \
        XMP(template s[N])                                                     \
        XMP(template t[N])                                                     \
        XMP(distribute s[from] onto p)                                         \
        XMP(distribute t[to] onto p)                                           \
        int a[N][M], b[M][N], model[M][N], whole[M][N], one = 0;               \
        XMP(align a[i][*] with s[i])                                           \
        XMP(align b[*][i] with t[i])                                           \
        XMP(loop on s[i])                                                      \
        for (int i = 0; i < N; i++)                                            \
            for (int j = 0; j < M; j++)                                        \
                a[i][j] = value(i, j);                                         \
        XMP(array on t[:])                                                     \
        b[:][:] = -1;                                                          \
        XMP(gmove)                                                             \
        b [1:5:2] [3:6] = a [17:5:-3] [0:6:2];                                 \
        XMP(gmove async(1))                                                    \
        b[0][:] = a[:][4];                                                     \
        XMP(wait_async(1))                                                     \
        XMP(gmove)                                                             \
        b[2][1 ::2] = a[9][9];                                                 \
        XMP(gmove)                                                             \
        one = a[N - 1][2];                                                     \
        XMP(gmove)                                                             \
        whole[:][:] = b[:][:];                                                 \
        model[:][:] = -1;                                                      \
        for (int i = 0; i < N; i++)                                            \
            model[0][i] = value(i, 4), model[2][i] = i % 2 ? value(9, 9) : -1; \
        for (int i = 0; i < 5; i++)                                            \
            for (int j = 0; j < 6; j++)                                        \
                model[1 + 2 * i][3 + j] = value(17 - 3 * i, 2 * j);            \
        for (int i = 0; i < M * N; i++)                                        \
            EXPECT(whole[i / N][i % N] == model[i / N][i % N]);                \
        EXPECT(one == value(N - 1, 2));                                        \
    }

CHECK_GMOVE(block_to_cyclic, block, cyclic)
CHECK_GMOVE(cyclic_to_chunks, cyclic, cyclic(3))
CHECK_GMOVE(chunks_to_uneven, cyclic(2), gblock(sizes))
CHECK_GMOVE(uneven_to_wide, gblock(sizes), block(N))
CHECK_GMOVE(wide_to_block, block(nodes == 1 ? N : 10), block)

#define CHECK_REFLECT(name, format)                                                                       \
    static void reflect_##name(int columns)                                                               \
    {                                                                                                     \
        XMP(nodes q[*][columns])                                                                          \
        XMP(template t[N][M])                                                                             \
        XMP(distribute t[format][block] onto q)                                                           \
        int a[N][M], b[N][M], all[N][M], total = 0;                                                       \
        XMP(align[i][j] with t[i][j] ::a, b, all)                                                         \
        XMP(shadow[1] [2:1] ::a, b)                                                                       \
        XMP(shadow all[*][*])                                                                             \
        XMP(loop on t[i][j] expand(/ unbound / 1, / unbound / 2 : 1))                                     \
        for (int i = 0; i < N; i++)                                                                       \
            for (int j = 0; j < M; j++)                                                                   \
                a[i][j] = b[i][j] = 0;                                                                    \
        XMP(loop on t[i][j])                                                                              \
        for (int i = 0; i < N; i++)                                                                       \
            for (int j = 0; j < M; j++)                                                                   \
                all[i][j] = a[i][j] = value(i, j), b[i - 1][j + 1]++, b[i][j - 2]++;                      \
        XMP(reflect(a, all))                                                                              \
        XMP(loop on t[i][j])                                                                              \
        for (int i = 0; i < N; i++)                                                                       \
            for (int j = 0; j < M; j++) {                                                                 \
                EXPECT(a[i + 1][j - 2] == (i + 1 < N && j >= 2 ? value(i + 1, j - 2) : 0));               \
                EXPECT(all[N - 1 - i][M - 1 - j] == value(N - 1 - i, M - 1 - j));                         \
            }                                                                                             \
        XMP(reflect(a) width(/ periodic / 1, / periodic / 0 : 1) orthogonal async(3))                     \
        XMP(loop on t[i][j] peel_and_wait(3, -1, -1))                                                     \
        for (int i = 0; i < N; i++)                                                                       \
            for (int j = 0; j < M; j++)                                                                   \
                EXPECT(a[i - 1][j] == value((i + N - 1) % N, j) && a[i][j + 1] == value(i, (j + 1) % M)); \
        XMP(reduce_shadow(b) width(/ periodic / 1, / periodic / 2 : 1))                                   \
        XMP(loop on t[i][j] reduction(+ : total))                                                         \
        for (int i = 0; i < N; i++)                                                                       \
            for (int j = 0; j < M; j++)                                                                   \
                total += b[i][j] == 2;                                                                    \
        EXPECT(total == N * M);                                                                           \
    }

CHECK_REFLECT(block, block)
CHECK_REFLECT(wide, block(N))
CHECK_REFLECT(uneven, gblock(sizes))

static void check_collectives(void)
{
    const int me = xmpc_node_num();
    int sum = 100, table[3][4] = {{0}}, top = me % 2, where = me;
    double pair[2] = {me, -me};
#pragma xmp reduction(+ : sum)
#pragma xmp reduction(MAX : pair) async(1)
#pragma xmp wait_async(1)
#pragma xmp reduction(max : top / where /)
    EXPECT(sum == 100 * nodes && pair[0] == nodes - 1 && pair[1] == 0 && where == (nodes > 1));
    table[:][:] = me;
#pragma xmp bcast(table [1:2][:]) from p(nodes)
    EXPECT(table[0][3] == me && table[1][0] == nodes - 1 && table[2][3] == nodes - 1);
    int members = 0, first = 0;
#pragma xmp tasks
    {
#pragma xmp task on p[first ::2]
        {
            first = members = 1;
#pragma xmp reduction(+ : members)
            EXPECT(xmpc_node_num() == me / 2 && members == (nodes + 1) / 2);
        }
#pragma xmp task on p(first + 1)
        members = -1;
    }
    EXPECT((members == -1) == (me == 0));
#pragma xmp barrier
}

int main(void)
{
    nodes = xmp_num_nodes();
    fill_uneven(sizes, nodes, N);
    gmove_block_to_cyclic();
    gmove_cyclic_to_chunks();
    gmove_chunks_to_uneven();
    gmove_uneven_to_wide();
    gmove_wide_to_block();
    for (int columns = 1; columns <= 3; columns++) {
        if (nodes % columns)
            continue;
        fill_uneven(sizes, nodes / columns, N);
        reflect_block(columns);
        reflect_wide(columns);
        reflect_uneven(columns);
    }
    check_collectives();
    return 0;
}
