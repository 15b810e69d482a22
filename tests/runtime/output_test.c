/* Decoding what GPU kernels print. */
#include "device/output.h"
#include "support.h"

#include <string.h>

static uint64_t words[64];
static size_t used;

static void put_text(const char *text)
{
    size_t count = strlen(text) / sizeof *words + 1;
    words[used++] = count;
    memcpy(&words[used], text, strlen(text) + 1);
    used += count;
}

static void put_integer(long value)
{
    words[used++] = 0;
    words[used++] = (uint64_t)value;
}

static void put_real(double value)
{
    words[used++] = 0;
    memcpy(&words[used++], &value, sizeof value);
}

static void conversions(void)
{
    put_text("[%d %u %hhd %#lx %-*.2Lf| %.3s %c %%]");
    put_integer(-5);
    put_integer(-1);
    put_integer(255);
    put_integer(1L << 40);
    put_integer(6);
    put_real(2.5);
    put_text("a long string");
    put_integer('z');
    ferry_output_format(stdout, words, used);
}

static void mismatches(void)
{
    put_text("[%s %n%y %d %");
    put_integer(1234);
    put_integer(1234);
    words[used++] = 1000;
    words[used++] = 1;
    ferry_output_format(stdout, words, used);
}

int main(void)
{
    static const test_case cases[] = {
        CASE(conversions, .prints = "[-5 4294967295 -1 0x10000000000 2.50  | a l z %]"),
        CASE(mismatches, .prints = "[(null) %y 0 %"),
    };
    return RUN_CASES(cases);
}
