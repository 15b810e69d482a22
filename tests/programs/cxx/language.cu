// C++ in device code: each function gives the same on a device as on the host, where clang compiles it.
#include "../cuda/support/expect.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <limits>
#include <tuple>
#include <utility>

#define BOTH __host__ __device__

/* Remembers the order of events. */
struct Log {
    unsigned long hash = 1;
    BOTH void add(long event)
    {
        hash = hash * 1000003 + event;
    }
};

struct Noisy {
    Log *log;
    int value;
    const Noisy *self = this;
    BOTH Noisy(Log &to, int given) : log(&to), value(given)
    {
        log->add(value);
    }
    BOTH Noisy(const Noisy &other) : log(other.log), value(other.value + 100)
    {
        log->add(value);
    }
    BOTH Noisy(Noisy &&other) : log(other.log), value(other.value + 200)
    {
        log->add(value);
    }
    BOTH Noisy &operator=(const Noisy &other)
    {
        log->add(value = other.value + 300);
        return *this;
    }
    BOTH ~Noisy()
    {
        log->add(self == this ? -value : 7777);
    }
    BOTH explicit operator bool() const
    {
        return value % 4;
    }
};

BOTH Noisy named(Log &log, int n)
{
    Noisy result(log, n), other(log, n + 1);
    result.value += other.value;
    return result;
}

BOTH Noisy either(Log &log, int n)
{
    Noisy a(log, 1), b(log, 2);
    if (n % 2)
        return a;
    return n ? Noisy(log, 3) : b;
}

BOTH int taken(Noisy by_value)
{
    return by_value.value;
}

struct Pair : Noisy {
    Noisy second, more[2];
    BOTH Pair(Log &to, int n) : Noisy(to, n), second(to, n + 1), more{{to, n + 2}, {to, n + 3}}
    {
    }
    BOTH explicit Pair(Log &to) : Pair(to, 40)
    {
    }
};

struct Heir : Noisy {
    using Noisy::Noisy;
    int extra = value * 2;
};

BOTH long lifetimes(int n)
{
    Log log;
    {
        Pair pair(log), copy = pair;
        copy = pair;
        const Noisy &kept = either(log, n);
        Noisy built = named(log, n), moved = std::move(built);
        log.add(taken(kept) + Heir(log, 5).extra * 0);
        log.add(n % 2 && Noisy(log, 9).value);
        log.add(Heir(log, n).extra);
        (void)Noisy(log, 11);
    }
    for (Noisy i(log, 20); Noisy(log, i.value).value < 26; i.value++) {
        Noisy inner(log, 30);
        if (i.value == 21)
            continue;
        switch (Noisy in_switch(log, i.value); in_switch.value - n) {
        case 22: {
            Noisy in_case(log, 31);
            break;
        }
        case 23:
            continue;
        default:
            log.add(5);
        }
        if (i.value == 24)
            break;
    }
    while (Noisy test{log, ++n})
        log.add(test.value);
    alignas(Noisy) char room[sizeof(Noisy)];
    (new (room) Noisy(log, 50))->~Noisy();
    return log.hash;
}

struct Padded {
    long first;
    char last;
    BOTH Padded(int n) : first(n), last(n + 1)
    {
    }
};
struct InPadding : Padded {
    char inside = 9;
    using Padded::Padded;
};
struct Empty {
    BOTH int three() const
    {
        return 3;
    }
};
struct Left {
    int left = 1;
};
struct Right {
    mutable int right = 2;
};
template <class Derived> struct Curious {
    short scale = 4;
    BOTH int twice()
    {
        return scale * static_cast<Derived *>(this)->own;
    }
};
struct Both : Empty, Left, Right, Curious<Both> {
    int own = 5;
};
struct __attribute__((packed)) Packed {
    char tag;
    int value;
};
struct Bits {
    unsigned low : 3, : 2, high : 9;
    bool flag : 1;
    int sign : 4;
    union {
        float real;
        int whole;
    };
};
enum Plain { NONE, ONE };
enum class Small : unsigned char { A = 200, B };

BOTH long layouts(int n)
{
    Log log;
    InPadding padded(n);
    static_cast<Padded &>(padded) = Padded(n + 5);
    log.add(padded.first + padded.last * 10 + padded.inside * 100);
    Both both, *none = n < 0 ? &both : nullptr;
    const Right &right = both, *missing = none;
    right.right += n;
    log.add(both.twice() + both.three() + both.right + !missing + static_cast<const Both &>(right).left);
    Packed packed[2] = {{1, n}, {2, n + 1}};
    Bits bits = {9U + n, 300, true, -3, {1.5F}};
    bits.low += 7;
    log.add(packed[1].value + (bits.low - 8 < 0) + bits.high + bits.flag + bits.sign + bits.whole);
    Plain plain = Plain(n % 2);
    Small small = n ? Small::A : Small::B;
    log.add((plain - 2 < 0) + int(small) + sizeof(n < 1) + sizeof 'a');
    int partly[40] = {n, named(log, 2).value}, rows[2][3] = {{n}, {1, 2}};
    Left lefts[20] = {{n}};
    char text[8] = "a\"(";
    for (int value : partly)
        log.add(value);
    for (auto &row : rows)
        for (int &value : row)
            log.add(++value);
    log.add(lefts[0].left + lefts[19].left + text[1] + text[7]);
    return log.hash;
}

BOTH int &stepped(int &n)
{
    return ++n;
}

struct Chain {
    Log &log;
    BOTH Chain &operator<<(int event)
    {
        log.add(event);
        return *this;
    }
};

BOTH long orders(int n)
{
    Log log;
    int a[16] = {}, i = n, j = 0;
    a[i] = stepped(i);
    a[stepped(j)] += stepped(j);
    (n % 2 ? i : j) = 9;
    ++(j += 2);
    int listed[] = {stepped(i), stepped(i), i};
    Chain{log} << stepped(i) << stepped(i) << std::min(i, stepped(i));
    log.add(stepped(j) << stepped(j) % 3);
    const int &least = std::min(i, j);
    i = j = -1;
    for (int value : a)
        log.add(value);
    log.add(listed[0] * 100 + listed[1] * 10 + listed[2] + least);
    return log.hash;
}

namespace outer
{
constexpr int table[] = {2, 3, 5, 7};
constexpr struct {
    const char *name;
    float weight;
} entries[] = {{"one", 1.5F}, {"two", -0.0F}};
template <int N> constexpr int factorial = N *factorial<N - 1>;
template <> constexpr int factorial<0> = 1;
BOTH int sqrt(int n, int by = table[2])
{
    return n * by;
}
} // namespace outer

template <class... Numbers> BOTH auto sum(Numbers... numbers)
{
    return [=] { return (numbers + ...); }();
}

template <class T> BOTH long kind(T value)
{
    if constexpr (std::is_pointer_v<T>)
        return *value;
    else
        return value * 2;
}

struct Counter {
    int count;
    BOTH int through_lambdas(int n)
    {
        auto by_copy = [*this](int more) mutable { return count += more; };
        auto nested = [&](auto step) { return [this, step, twice = 2 * n] { return count += step + twice; }; };
        int first = by_copy(1);
        first += by_copy(2);
        first += nested(3)();
        return first + count;
    }
};

BOTH long generics(int n)
{
    Log log;
    int table = 1, restrict = 2, values[3] = {n, 2, 3};
    log.add(outer::table[n % 4] + table + restrict + outer::entries[n % 2].name[1] + outer::factorial<5>);
    log.add(outer::sqrt(n) + sum(1, 2.5, n) + kind(&n) + kind(n) + Counter{n}.through_lambdas(n));
    auto with_array = [values](int i) { return values[i]; };
    auto [first, second, third] = values;
    values[0] = -1;
    log.add(with_array(0) + first + second + third);
    return log.hash;
}

BOTH long library(int n)
{
    Log log;
    std::array<int, 4> numbers = {4, n, 9};
    int held = 3, other = n;
    for (auto &number : numbers)
        log.add(std::max(number, held) + std::clamp(number, 1, 5) + std::min({n, 2, number}));
    std::swap(held, other);
    auto [whole, real] = std::make_pair(held, 2.5F);
    auto tuple = std::make_tuple(other, 'a', 1.5);
    log.add(whole + real + std::get<0>(tuple) + std::get<1>(tuple) + numbers.size());
    std::complex<double> z(n, 2), w = z * z + 1.0;
    w /= std::complex<double>(0, 2);
    log.add(w.real() * 100 + std::conj(w).imag() * 10 + std::norm(z) + std::lround(100 * std::abs(z)));
    log.add(std::floor(n / 2.0F) + std::pow(2, n) + std::abs(-n) +
            std::isnan(std::numeric_limits<float>::quiet_NaN() + n));
    log.add((n < std::numeric_limits<double>::infinity()) + std::numeric_limits<long>::min() / (n + 2));
    return log.hash;
}

enum { FUNCTIONS = 5, INPUTS = 4 };

BOTH void run_all(int n, long *out)
{
    long results[FUNCTIONS] = {lifetimes(n), layouts(n), orders(n), generics(n), library(n)};
    for (int i = 0; i < FUNCTIONS; i++)
        out[n * FUNCTIONS + i] = results[i];
}

template <class Work> __global__ void apply(Work work)
{
    work(threadIdx.x);
}

namespace
{
__managed__ int launches = 10;
template <class T> __device__ T offset = 7;
} // namespace

int main()
{
    long *got, expected[INPUTS * FUNCTIONS], more = 5;
    OK(cudaMallocManaged(&got, sizeof expected));
    apply<<<1, INPUTS>>>([=] __device__(int n) { run_all(n, got); });
    OK(cudaDeviceSynchronize());
    for (int n = 0; n < INPUTS; n++)
        run_all(n, expected);
    CHECK_EACH(i, INPUTS * FUNCTIONS, got[i] == expected[i]);

    OK(cudaMemcpyToSymbol(offset<long>, &more, sizeof more));
    apply<<<1, 1>>>([] __device__(int) { launches += offset<long> * offset<int>; });
    OK(cudaDeviceSynchronize());
    CHECK(launches == 45);
}
