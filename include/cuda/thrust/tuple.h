/* thrust/tuple.h: tuples that device code can assign, as it cannot the standard's. Ferry has no more of Thrust. */
#ifndef __cplusplus
#pragma ferry_cplusplus "thrust/tuple.h"
#elif !defined FERRY_THRUST_TUPLE_H
#define FERRY_THRUST_TUPLE_H

#include "../../cuda_runtime.h"

namespace thrust
{

template <class... T> struct tuple {
};
template <class T, class... Rest> struct tuple<T, Rest...> {
    T head;
    tuple<Rest...> tail;

    __host__ __device__ tuple() : head(), tail()
    {
    }
    __host__ __device__ tuple(const T &first, const Rest &...rest) : head(first), tail(rest...)
    {
    }
};

template <class Tuple> struct tuple_size;
template <class... T> struct tuple_size<tuple<T...>> {
    static constexpr size_t value = sizeof...(T);
};

template <size_t index, class Tuple> struct tuple_element;
template <class T, class... Rest> struct tuple_element<0, tuple<T, Rest...>> {
    typedef T type;
    static __host__ __device__ const type &of(const tuple<T, Rest...> &whole)
    {
        return whole.head;
    }
};
template <size_t index, class T, class... Rest> struct tuple_element<index, tuple<T, Rest...>> {
    typedef tuple_element<index - 1, tuple<Rest...>> later;
    typedef typename later::type type;
    static __host__ __device__ const type &of(const tuple<T, Rest...> &whole)
    {
        return later::of(whole.tail);
    }
};

template <size_t index, class... T, class Element = tuple_element<index, tuple<T...>>>
__host__ __device__ const typename Element::type &get(const tuple<T...> &whole)
{
    return Element::of(whole);
}

template <size_t index, class... T, class Element = tuple_element<index, tuple<T...>>>
__host__ __device__ typename Element::type &get(tuple<T...> &whole)
{
    return const_cast<typename Element::type &>(Element::of(whole));
}

template <class... T> __host__ __device__ tuple<T...> make_tuple(T... values)
{
    return tuple<T...>(values...);
}

} // namespace thrust

#endif
