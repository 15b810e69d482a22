// The functions on whole arrays, and the inquiries.
// ranks: 4
#include "support/language.h"

enum { M = 5, N = 7, K = 3 };

int sizes[] = {0, 9, 20, 6};
#pragma xmp nodes p[2][2]
#pragma xmp nodes q[4]
#pragma xmp nodes column[2] = p[ : ][1]
#pragma xmp template t[N][N]
#pragma xmp template s[M *N]
#pragma xmp distribute t[cyclic(2)][block] onto p
#pragma xmp distribute s[gblock(sizes)] onto q
long a[M][N], turned[N][M], b[N][K], product[M][K], line[M * N], sorted[M * N];
int rows[M * N], columns[M * N], mask[M][N];
#pragma xmp align a[i][j] with t[i][j]
#pragma xmp align mask[i][j] with t[j][i]
#pragma xmp align turned[i][j] with t[i][j + 1]
#pragma xmp align b[i][*] with t[*][i]
#pragma xmp align product[i][j] with t[j][i]
#pragma xmp align line[i] with s[i]
#pragma xmp align sorted[i] with s[i]
#pragma xmp align rows[i] with s[i]
#pragma xmp align columns[i] with s[i]
#pragma xmp shadow a[0][1 : 2]
#pragma xmp shadow product[1][0]

static void fill(void)
{
#pragma xmp loop on t[i][j]
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++)
            a[i][j] = i * N + j;
#pragma xmp loop on t[j][i]
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++)
            mask[i][j] = (i * N + j) % 3 == 0;
#pragma xmp loop(i) on t[*][i]
    for (int i = 0; i < N; i++)
        for (int j = 0; j < K; j++)
            b[i][j] = i == j + 1 ? 2 : i == 0;
#pragma xmp loop on s[i]
    for (int i = 0; i < M * N; i++) {
        rows[i] = i % M;
        columns[i] = i / M;
    }
}

static void matrices(void)
{
    xmp_transpose(xmp_desc_of(turned), xmp_desc_of(a), 0);
#pragma xmp loop on t[i][j + 1]
    for (int i = 0; i < N; i++)
        for (int j = 0; j < M; j++)
            EXPECT(turned[i][j] == j * N + i);
    xmp_matmul(xmp_desc_of(product), xmp_desc_of(a), xmp_desc_of(b));
#pragma xmp loop on t[j][i]
    for (int i = 0; i < M; i++)
        for (int j = 0; j < K; j++)
            EXPECT(product[i][j] == i * N + 2 * (i * N + j + 1));
}

static void permutations(void)
{
    xmp_gather(xmp_desc_of(line), xmp_desc_of(a), xmp_desc_of(rows), xmp_desc_of(columns));
    xmp_sort_down(xmp_desc_of(line), xmp_desc_of(sorted));
#pragma xmp loop on s[i]
    for (int i = 0; i < M * N; i++)
        EXPECT(line[i] == i % M * N + i / M && sorted[i] == M * N - 1 - i);
    xmp_sort_up(xmp_desc_of(line), xmp_desc_of(sorted));
    xmp_pack(xmp_desc_of(line), xmp_desc_of(a), xmp_desc_of(mask));
#pragma xmp loop on s[i]
    for (int i = 0; i < 12; i++)
        EXPECT(line[i] == 3 * i);
    xmp_scatter(xmp_desc_of(a), xmp_desc_of(sorted), xmp_desc_of(rows), xmp_desc_of(columns));
    xmp_unpack(xmp_desc_of(a), xmp_desc_of(line), xmp_desc_of(mask));
#pragma xmp loop on t[i][j]
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++)
            EXPECT(a[i][j] == ((i * N + j) % 3 ? j * M + i : i * N + j));
}

static int ask(int (*inquiry)(xmp_desc_t, int, int *), xmp_desc_t descriptor, int dimension)
{
    int answer = 0;
    return inquiry(descriptor, dimension, &answer) == 0 ? answer : -1;
}

static void inquiries(void)
{
    int me = xmpc_node_num(), map[4], lower[2], upper[2], step[2];
    xmp_desc_t array = xmp_desc_of(a), template = NULL, nodes = NULL, parent = NULL;
    EXPECT(xmp_align_template(array, &template) == 0 && xmp_dist_nodes(template, &nodes) == 0);
    EXPECT(ask(xmp_nodes_index, nodes, 1) == me % 2 + 1 && ask(xmpc_nodes_index, nodes, 2) == me / 2);
    EXPECT(ask(xmp_dist_format, template, 1) == XMP_BLOCK && ask(xmp_dist_blocksize, template, 2) == 2);
    EXPECT(ask(xmp_template_ubound, template, 1) == N - 1 && ask(xmp_align_axis, array, 1) == 2);
    EXPECT(ask(xmp_align_offset, xmp_desc_of(turned), 2) == 1 && ask(xmp_align_replicated, xmp_desc_of(b), 2) == 1);
    EXPECT(ask(xmp_array_ushadow, array, 2) == 2 && ask(xmp_array_lsize, array, 2) == 7 - me % 2);
    EXPECT(xmp_array_gcllbound(array, 1) == me / 2 * 2 && xmp_array_gclubound(array, 1) == 4 - me / 2);
    EXPECT(xmp_dist_gblockmap(xmp_desc_of(s), 1, map) == 0 && map[0] == 0 && map[2] == 20);
    EXPECT(xmp_nodes_equiv(xmp_desc_of(column), &parent, lower, upper, step) == 0 && parent == nodes);
    EXPECT(lower[0] == 2 && upper[0] == 2 && lower[1] == 1 && upper[1] == 2);
    EXPECT(ask(xmp_nodes_size, nodes, 3) < 0 && ask(xmp_nodes_size, array, 1) < 0);
}

int main(void)
{
    fill();
    matrices();
    permutations();
    inquiries();
}
