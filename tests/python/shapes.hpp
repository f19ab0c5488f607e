// Spells a C type as the compiler sees it, in the notation of `shape` in test_declarations.py.
#pragma once

#include <string>
#include <type_traits>

template <class T> std::string shape();

// A function that is passed to another is just a pointer.
template <class T> std::string shape_of_argument() {
    return std::is_pointer_v<T> ? "pointer" : shape<T>();
}

template <class Result, class... Arguments>
std::string shape_of_function(Result (*)(Arguments...)) {
    return "(" + (std::string() + ... + (shape_of_argument<Arguments>() + ",")) + ")" +
           shape<Result>();
}

template <class T> std::string shape() {
    if constexpr (std::is_void_v<T>)
        return "void";
    else if constexpr (std::is_array_v<T>)
        return std::to_string(std::extent_v<T>) + "x" + shape<std::remove_extent_t<T>>();
    else if constexpr (std::is_function_v<std::remove_pointer_t<T>>)
        return shape_of_function(std::decay_t<T>());
    else if constexpr (std::is_pointer_v<T>)
        return "pointer";
    else if constexpr (std::is_class_v<T>)
        return "struct" + std::to_string(sizeof(T));
    else if constexpr (std::is_floating_point_v<T>)
        return "real" + std::to_string(sizeof(T));
    else if constexpr (std::is_same_v<std::remove_cv_t<T>, char>)
        return "char";
    else
        return (std::is_unsigned_v<T> ? "unsigned" : "signed") + std::to_string(sizeof(T));
}
