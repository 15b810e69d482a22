/* ferry_cxx.h: what ferrycc puts in place of the directives of a C++ source. No program includes it itself. */
#ifndef FERRY_CXX_H
#define FERRY_CXX_H
#pragma GCC system_header

#pragma clang diagnostic ignored "-Wc++14-extensions"
#pragma clang diagnostic ignored "-Wc++17-extensions"
#pragma clang diagnostic ignored "-Wdangling-else"
#pragma clang diagnostic ignored "-Wundefined-internal"

#define FERRY_PRAGMA(text) _Pragma(#text)
#define ROUTINE(name) FERRY_PRAGMA(redefine_extname name ferry_##name)
#include "ferry/routines.h"
#undef ROUTINE
#undef FERRY_PRAGMA

constexpr bool ferry_mark(int, ...)
{
    return false;
}

inline long ferry_section(long, long, long)
{
    return 0;
}

inline long ferry_omitted()
{
    return 0;
}

/* The plugin gives each instance the symbol of the C function that it becomes. The lambda itself is never called. */
template <class Region> static void ferry_lowered(const Region *closure, void **scope);

template <class Region> static inline void ferry_region(const Region &region, void **scope = nullptr)
{
    ferry_lowered(&region, scope);
}

extern "C" void ferry_end_scope(void **construct) __asm__("ferry_end");

/* A data construct, and the device's address for each item of use_device and its kin. */
template <int Addresses> class ferry_scope
{
    enum { STATE = 2, CONSTRUCT_WORDS };
    void *words[CONSTRUCT_WORDS + Addresses];

  public:
    template <class Region> explicit ferry_scope(const Region &region)
    {
        ferry_region(region, words);
    }
    ferry_scope(const ferry_scope &) = delete;
    ~ferry_scope()
    {
        if (words[STATE])
            ferry_end_scope(words);
    }

    template <class T> T &object(T &, int item)
    {
        return *(T *)words[CONSTRUCT_WORDS + item];
    }
    template <class T> T *pointer(T *, int item)
    {
        return (T *)words[CONSTRUCT_WORDS + item];
    }
};

#endif
