// Counts the primes below a limit, in batches that all devices and the host's cores share.
// Each batch is tested on whichever device its thread has, and the results are merged in order.
#include <ferry.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <vector>

// Any two callables as ferry_farm's work and merge.
template <class Work, class Merge> static int farm(size_t batches, Work work, Merge merge)
{
    using Result = decltype(work(0));
    struct Both {
        Work &work;
        Merge &merge;
    } both{work, merge};
    return ferry_farm(
        batches,
        [](size_t batch, void *context) -> void * { return new Result(static_cast<Both *>(context)->work(batch)); },
        [](size_t, void *result, void *context) {
            static_cast<Both *>(context)->merge(*std::unique_ptr<Result>(static_cast<Result *>(result)));
        },
        &both);
}

class Divisors
{
    std::vector<int> primes;

  public:
    explicit Divisors(long limit)
    {
        for (int n = 2; long(n) * n < limit; n++)
            if (is_prime(n, primes.data(), int(primes.size())))
                primes.push_back(n);
    }

    static bool is_prime(int n, const int *primes, int count)
    {
        for (int i = 0; i < count && primes[i] * primes[i] <= n; i++)
            if (n % primes[i] == 0)
                return false;
        return n > 1;
    }

    int count_primes(int first, int end) const
    {
        const int *known = primes.data();
        int count = int(primes.size()), found = 0;
#pragma acc parallel loop copyin(known [0:count]) reduction(+ : found)
        for (int n = first; n < end; n++)
            found += is_prime(n, known, count);
        return found;
    }
};

int main()
{
    const int batches = 100, batch_size = 10000;
    const Divisors divisors(batches * batch_size);
    struct Tally {
        int device, primes;
    };
    std::map<int, int> batches_of;
    int primes = 0;
    int error = farm(
        batches,
        [&](int batch) {
            return Tally{ferry_farm_device(), divisors.count_primes(batch * batch_size, (batch + 1) * batch_size)};
        },
        [&](const Tally &tally) {
            primes += tally.primes;
            batches_of[tally.device]++;
        });
    for (auto [device, count] : batches_of)
        device < 0 ? std::printf("the host took %d batches\n", count)
                   : std::printf("device %d took %d batches\n", device, count);
    std::printf("%d primes below a million\n", primes);
    return error || primes != 78498 ? EXIT_FAILURE : EXIT_SUCCESS;
}
