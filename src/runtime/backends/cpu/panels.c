/* panels.c: fills the panel through which a tile of a CPU kernel reads an array by columns. */
#include "base/entry.h"

#include <stdint.h>
#include <string.h>

typedef struct tile {
    char *panel;
    const char *from;
    long stride, bytes;
} tile;

static inline char *in_panel(const tile *t, long row, long column)
{
    return t->panel + (row * FERRY_PANEL_SIDE + column) * t->bytes;
}

static inline const char *in_array(const tile *t, long row, long column)
{
    return t->from + column * t->stride + row * t->bytes;
}

static inline void move_singly(tile t, long first_row, long rows, long first_column, long columns)
{
    for (long column = first_column; column < columns; column++)
        for (long row = first_row; row < rows; row++)
            if (t.bytes == 4)
                memcpy(in_panel(&t, row, column), in_array(&t, row, column), 4);
            else
                memcpy(in_panel(&t, row, column), in_array(&t, row, column), 8);
}

#ifdef __x86_64__
#include <immintrin.h>

#define FOR_AVX2 static inline __attribute__((target("avx2"), always_inline))
enum { VECTOR_BYTES = 32, LINE_BYTES = 64, COLUMNS_AHEAD = 16 };

/* Half a vector from each of two columns. */
FOR_AVX2 __m256 load_halves(const tile *t, long row, long low_column, long high_column)
{
    return _mm256_loadu2_m128((const float *)in_array(t, row, high_column),
                              (const float *)in_array(t, row, low_column));
}

FOR_AVX2 void move_4_by_8(const tile *t, long row, long column)
{
    __m256 a = load_halves(t, row, column, column + 4), b = load_halves(t, row, column + 1, column + 5);
    __m256 c = load_halves(t, row, column + 2, column + 6), d = load_halves(t, row, column + 3, column + 7);
    __m256 ab_low = _mm256_unpacklo_ps(a, b), ab_high = _mm256_unpackhi_ps(a, b);
    __m256 cd_low = _mm256_unpacklo_ps(c, d), cd_high = _mm256_unpackhi_ps(c, d);
    _mm256_storeu_ps((float *)in_panel(t, row, column), _mm256_shuffle_ps(ab_low, cd_low, 0x44));
    _mm256_storeu_ps((float *)in_panel(t, row + 1, column), _mm256_shuffle_ps(ab_low, cd_low, 0xee));
    _mm256_storeu_ps((float *)in_panel(t, row + 2, column), _mm256_shuffle_ps(ab_high, cd_high, 0x44));
    _mm256_storeu_ps((float *)in_panel(t, row + 3, column), _mm256_shuffle_ps(ab_high, cd_high, 0xee));
}

FOR_AVX2 void move_2_by_4(const tile *t, long row, long column)
{
    __m256d a = _mm256_castps_pd(load_halves(t, row, column, column + 2));
    __m256d b = _mm256_castps_pd(load_halves(t, row, column + 1, column + 3));
    _mm256_storeu_pd((double *)in_panel(t, row, column), _mm256_unpacklo_pd(a, b));
    _mm256_storeu_pd((double *)in_panel(t, row + 1, column), _mm256_unpackhi_pd(a, b));
}

/* The columns are too short for the CPU to see them coming. Those past the end are fetched in vain, with no fault. */
FOR_AVX2 void prefetch_columns(const tile *t, long rows, long first, long count)
{
    for (long column = first; column < first + count; column++)
        for (long offset = 0; offset < rows * t->bytes; offset += LINE_BYTES)
            __builtin_prefetch((const void *)((uintptr_t)t->from + (uintptr_t)(column * t->stride + offset)));
}

FOR_AVX2 void move_in_vectors(tile t, long rows, long columns)
{
    long width = VECTOR_BYTES / t.bytes, height = width / 2;
    long whole_rows = rows - rows % height, whole_columns = columns - columns % width;
    for (long column = 0; column < whole_columns; column += width) {
        prefetch_columns(&t, rows, column + COLUMNS_AHEAD, width);
        for (long row = 0; row < whole_rows; row += height)
            if (t.bytes == 4)
                move_4_by_8(&t, row, column);
            else
                move_2_by_4(&t, row, column);
    }
    move_singly(t, whole_rows, rows, 0, whole_columns);
    move_singly(t, 0, rows, whole_columns, columns);
}

__attribute__((target("avx2"))) static void transpose_with_avx2(tile t, long rows, long columns)
{
    if (t.bytes == 4)
        move_in_vectors((tile){t.panel, t.from, t.stride, 4}, rows, columns);
    else
        move_in_vectors((tile){t.panel, t.from, t.stride, 8}, rows, columns);
}
#endif

FERRY_API void ferry_transpose(void *panel, const void *from, long stride, long rows, long columns, long bytes)
{
    tile t = {panel, from, stride, bytes};
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        transpose_with_avx2(t, rows, columns);
        return;
    }
#endif
    move_singly(t, 0, rows, 0, columns);
}
