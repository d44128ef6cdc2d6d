/* What the macros of ferry.h expand to. Include ferry.h, and use none of these names directly. */
#ifndef FERRY_MACROS_H
#define FERRY_MACROS_H

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): arguments are types and names too. */

#ifdef __cplusplus
extern "C" {
#endif

/* One statement of a description: its text, and what its types say. */
typedef struct ferry_site {
    const char *text, *file;
    int line;
    unsigned flags, alignment;
} ferry_site;

#define FERRY_SITE_CONST_ 1u          /* the pointer leads to const */
#define FERRY_SITE_CONST_ROWS_ 2u     /* the table's rows are const */
#define FERRY_SITE_SIGNED_ 4u         /* the count has a signed type */
#define FERRY_SITE_SIGNED_COLUMNS_ 8u /* so has the width, or each length */
#define FERRY_SITE_INTEGERS_ 16u      /* the elements are integers */
#define FERRY_SITE_REALS_ 32u         /* the elements are floating-point numbers */
#define FERRY_SITE_AUTOMATIC_ 64u     /* libferry_auto said it, with a count from the allocator */
#define FERRY_SITE_INEXACT_ 128u      /* it did not know where in its block the array ends */
#define FERRY_SITE_WRITABLE_ 256u     /* the string is not const */
#define FERRY_SITE_HAS_SIGN_ 1024u    /* the integers are signed */
#define FERRY_SITE_NO_SIGN_ 2048u     /* the integers are unsigned */
/* In C++, the flags from this bit on are a hash of the elements' class. Its lowest bits tell the compiler, since each
 * spells names in its own way. */
#define FERRY_SITE_TAG_SHIFT_ 12
#define FERRY_COMPILER_TAGS_ 4u
#define FERRY_INTERNAL_CUDA_FILE_ 1u

typedef const volatile void *ferry_address;

FERRY_API void ferry_say_array(const ferry_site *site, ferry_address slot, long long count, size_t size);
FERRY_API void ferry_say_string(const ferry_site *site, ferry_address slot);
FERRY_API void ferry_say_objects(const ferry_site *site, ferry_address slot, long long count, const ferry_type *type);
FERRY_API void ferry_say_span(const ferry_site *site, ferry_address begin, ferry_address end, const ferry_type *type);
FERRY_API void ferry_say_range(const ferry_site *site, ferry_address slot, long long from, long long to,
                               const ferry_type *type);
FERRY_API void ferry_say_capacity(const ferry_site *site, ferry_address slot, long long length, long long capacity,
                                  const ferry_type *type);
FERRY_API void ferry_say_strided(const ferry_site *site, ferry_address slot, long long rows, long long columns,
                                 long long stride, const ferry_type *type);
FERRY_API void ferry_say_device_only(const ferry_site *site, ferry_address slot, long long count,
                                     const ferry_type *type);
FERRY_API void ferry_say_rows(const ferry_site *site, ferry_address slot, long long rows, long long columns,
                              const ferry_type *type);
FERRY_API void ferry_say_jagged(const ferry_site *site, ferry_address slot, long long rows, ferry_address lengths,
                                size_t length_size, const ferry_type *type);
FERRY_API void ferry_say_member(const ferry_site *site, ferry_address member, const ferry_type *type);
FERRY_API void ferry_say_inside(const ferry_site *site, ferry_address slot, long long offset, const ferry_type *type);
FERRY_API void ferry_say_include(const ferry_site *site, ferry_address first, long long count, const ferry_type *type);
FERRY_API void ferry_say_size(const ferry_site *site, long long bytes);
FERRY_API void ferry_say_tagged(const ferry_site *site, ferry_address slot, uint64_t mask, const ferry_type *type);
FERRY_API void ferry_say_reference(const ferry_site *site, ferry_address slot);
/* Two references side by side: the ends of the length and of the capacity that the statement before it gave. */
FERRY_API void ferry_say_ends(const ferry_site *site, ferry_address ends);
FERRY_API void ferry_say_function(const ferry_site *site, ferry_address slot);
FERRY_API void ferry_say_host_only(const ferry_site *site, ferry_address slot);
FERRY_API void ferry_say_keep(const ferry_site *site, ferry_address slot);
FERRY_API void ferry_say_field(const ferry_site *site, ferry_address field, size_t bytes);
/* Fails the call with FERRY_BAD_DESCRIPTION and `message`. `place` lies in the object that is being described. */
FERRY_API void ferry_say_refuse(const ferry_site *site, ferry_address place, const char *message);
/* As ferry_say_keep, for a pointer to no live object. Its memory may find a new owner before the download, which is no
 * change of the graph: the second says the same again, and returns 1, in the check that a download makes. */
FERRY_API void ferry_say_dangling(const ferry_site *site, ferry_address slot);
FERRY_API int ferry_say_still_dangling(const ferry_site *site, ferry_address slot);
FERRY_API unsigned ferry_say_mark(ferry_direction direction);
FERRY_API void ferry_say_unmark(const unsigned *outer);
FERRY_API void *ferry_say_root(void);
/* One of the roots, or NULL outside a walk. Unlike ferry_say_root, it does not make the roots be walked one by one. */
FERRY_API void *ferry_say_any_root(void);
FERRY_API void *ferry_say_user(void);

/* What a save or a load on this thread asks of the descriptions, besides their statements. It is 0 at other times. */
FERRY_API extern __thread unsigned ferry_image_asks_ __attribute__((tls_model("initial-exec")));
#define FERRY_ASKS_PADDING_ 1u
#define FERRY_ASKS_HASH_KEYS_ 2u
#define FERRY_ASKS_OWN_PADDING_ 4u /* of the object that is being described, not of a statement's elements */
/* Returns `size` bytes of ones whose padding the caller must clear, or NULL if that is known already. They stand for
 * an element of the statement `site`, or without a site for the `object` that is being described. */
FERRY_API void *ferry_say_padding(const ferry_site *site, ferry_address object, size_t size);
/* Two other ways to answer, each called until it returns NULL. Both return `room` bytes that start with such an object.
 * The caller sets all fields of a blank to zero. It shows each field of a sample to one of the two functions below. */
FERRY_API void *ferry_say_blank(const ferry_site *site, ferry_address object, size_t size, size_t room);
FERRY_API void *ferry_say_sample(const ferry_site *site, ferry_address object, size_t size, size_t room);
/* Takes what __builtin_dump_struct gives to printf. */
FERRY_API void ferry_say_dump(const char *format, ...);
/* A size of 0 or SIZE_MAX reaches to the end of the sample. An address outside the sample stands for all of it. */
FERRY_API void ferry_say_extent(ferry_address field, size_t bytes);
/* Says that a table finds `item` by a hash of the bytes at `key`. `rehash` returns whether that hash is up to date, and
 * if `moves` is not 0, it first renews the hash and moves the item to its new place. */
FERRY_API void ferry_say_hash_key(const ferry_site *site, ferry_address key, size_t bytes, ferry_address item,
                                  int (*rehash)(void *item, int moves));

/* `flags` are a site's. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_upload_as_(ferry_copy **copy, const void *root, size_t count,
                                                       const ferry_type *type, unsigned flags,
                                                       const ferry_options *options);
FERRY_API FERRY_CHECKED_ ferry_status ferry_upload_table_(ferry_copy **copy, const void *table, long long rows,
                                                          long long width, const void *lengths, size_t length_size,
                                                          const ferry_type *element, unsigned flags,
                                                          const ferry_options *options);
FERRY_API FERRY_CHECKED_ ferry_status ferry_flatten_(ferry_flat **flat, const void *root, size_t count,
                                                     const ferry_type *type, const ferry_type *element, unsigned flags,
                                                     ferry_layout layout, const ferry_options *options);
FERRY_API FERRY_CHECKED_ ferry_status ferry_flatten_table_(ferry_flat **flat, const void *table, long long rows,
                                                           const void *lengths, size_t length_size,
                                                           const ferry_type *element, unsigned flags,
                                                           const ferry_options *options);
/* Fails if `copy` is on a GPU and `pending` returns the text of an error. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_check_launch_(const ferry_copy *copy, const char *(*pending)(void));
FERRY_API FERRY_CHECKED_ ferry_status ferry_check_flat_launch_(const ferry_flat *flat, const char *(*pending)(void));

#ifdef __cplusplus
}
#endif

#define FERRY_UNUSED_ __attribute__((unused))
#define FERRY_JOIN_(a, b) FERRY_JOIN_NOW_(a, b)
#define FERRY_JOIN_NOW_(a, b) a##b
#define FERRY_C_TYPE_(name) FERRY_JOIN_(ferry_c_type_, name)
/* Images tell plain types apart by these names. */
#define FERRY_PLAIN_NAME_(is_real, is_unsigned, is_integer) \
    ((is_real) ? "reals" : (is_unsigned) ? "unsigned integers" : (is_integer) ? "signed integers" : "plain objects")

/* ---- Questions about types, asked in each language's way ---- */

#ifdef __cplusplus
extern "C++" {
#include <type_traits>

namespace ferry_detail {
template <class T> struct unrestricted {
    using type = T;
};
template <class T> struct unrestricted<T *__restrict__> {
    using type = T *;
};
template <class T>
using bare = typename unrestricted<typename std::remove_cv<typename std::remove_reference<T>::type>::type>::type;
template <class P> using target = typename std::remove_pointer<bare<typename std::decay<P>::type>>::type;
template <class P> using element = typename std::conditional<std::is_void<target<P>>::value, char, target<P>>::type;

template <class T, bool = std::is_enum<T>::value> struct is_unsigned : std::is_unsigned<T> {};
template <class T> struct is_unsigned<T, true> : std::is_unsigned<typename std::underlying_type<T>::type> {};

/* A destructor of the class's own is fine, and so is a copy constructor where nothing is owned, as in std::pair. */
template <class T>
struct moves_as_bytes : std::integral_constant<bool, !std::is_polymorphic<T>::value &&
                                                         (std::is_trivially_copy_assignable<T>::value ||
                                                          (std::is_trivially_destructible<T>::value &&
                                                           (std::is_trivially_copy_constructible<T>::value ||
                                                            std::is_standard_layout<T>::value)))> {};

template <class T> struct require_bytes {
    static_assert(
        moves_as_bytes<bare<typename std::remove_all_extents<T>::type>>::value,
        "ferry: this type cannot move as bytes. It has virtual functions, or owns memory as std::vector does. "
        "Upload it with ferry.hpp; or, if its description names all its pointers, add FERRY_MOVES_AS_BYTES(type)");
    static const bool value = true;
};

template <class T, bool = require_bytes<T>::value> const ferry_type *plain() {
    static const ferry_type type = {sizeof(T), alignof(T), nullptr,
                                    FERRY_PLAIN_NAME_(std::is_floating_point<T>::value, is_unsigned<T>::value,
                                                      std::is_integral<T>::value || std::is_enum<T>::value)};
    return &type;
}

/* It halves the text, so that a long name needs no deep recursion. */
constexpr uint64_t hash_text(const char *text, size_t length) {
    return length == 1 ? static_cast<unsigned char>(*text)
                       : (hash_text(text, length / 2) * 0x9e3779b9u +
                          hash_text(text + length / 2, length - length / 2) * 0x85ebca6bu) %
                             0xfffffffbu;
}

#if defined(__NVCC__)
#define FERRY_COMPILER_TAG_ 1u
#elif defined(__clang__)
#define FERRY_COMPILER_TAG_ 2u
#else
#define FERRY_COMPILER_TAG_ 3u
#endif

template <class T> constexpr unsigned name_tag() {
    return static_cast<unsigned>(hash_text(__PRETTY_FUNCTION__, sizeof __PRETTY_FUNCTION__ - 1) * FERRY_COMPILER_TAGS_ +
                                 FERRY_COMPILER_TAG_)
           << FERRY_SITE_TAG_SHIFT_;
}
template <class T>
struct type_tag : std::integral_constant<unsigned, std::is_arithmetic<T>::value ? 0 : name_tag<T>()> {};

template <bool condition> struct require {
    static_assert(condition, "ferry: the root does not have the type that this macro needs");
};

struct mark {
    unsigned outer;
    explicit mark(ferry_direction direction) : outer(ferry_say_mark(direction)) {}
    mark(const mark &) = delete;
    ~mark() { ferry_say_unmark(&outer); }
};
} // namespace ferry_detail
}

#define FERRY_EXTERN_ extern "C"
#define FERRY_ASSERT_(condition, message) static_assert(condition, message)
#define FERRY_REQUIRE_(condition) ((void)sizeof(ferry_detail::require<(condition)>))
#define FERRY_CHECK_BYTES_(...) static_assert(ferry_detail::require_bytes<__VA_ARGS__>::value, "")
#define FERRY_MOVES_AS_BYTES_(...) \
    extern "C++" template <> struct ferry_detail::moves_as_bytes<__VA_ARGS__> : std::true_type {}
#define FERRY_IS_ARRAY_(x) std::is_array<ferry_detail::bare<decltype(x)>>::value
#define FERRY_IS_POINTER_(p) std::is_pointer<ferry_detail::bare<decltype(p)>>::value
#define FERRY_IS_(type, x) (std::is_same<ferry_detail::bare<decltype(x)>, ferry_detail::bare<type>>::value)
#define FERRY_TO_VOID_(p) (std::is_void<ferry_detail::target<decltype(p)>>::value || FERRY_IS_(decltype(nullptr), p))
#define FERRY_TO_CONST_(p) std::is_const<ferry_detail::target<decltype(p)>>::value
#define FERRY_TO_(type, p) \
    (std::is_same<ferry_detail::bare<ferry_detail::target<decltype(p)>>, ferry_detail::bare<type>>::value)
#define FERRY_ELEMENT_(p) ferry_detail::element<decltype(p)>
#define FERRY_TO_INTEGERS_(p) (std::is_integral<FERRY_ELEMENT_(p)>::value || std::is_enum<FERRY_ELEMENT_(p)>::value)
#define FERRY_TYPE_TAG_(p) ferry_detail::type_tag<ferry_detail::bare<FERRY_ELEMENT_(p)>>::value
#define FERRY_TO_REALS_(p) std::is_floating_point<FERRY_ELEMENT_(p)>::value
#define FERRY_TO_UNSIGNED_(p) ferry_detail::is_unsigned<FERRY_ELEMENT_(p)>::value
#define FERRY_IS_SIGNED_(n) std::is_signed<decltype((n) | 0)>::value
#define FERRY_TO_SIGNED_(p) std::is_signed<FERRY_ELEMENT_(p)>::value
#define FERRY_PLAIN_(...) (ferry_detail::plain<__VA_ARGS__>())
#define FERRY_TYPE_(name) (FERRY_JOIN_(ferry_type_, name)())
#define FERRY_DECLARE_TYPE_(name) static inline FERRY_UNUSED_ const ferry_type *FERRY_JOIN_(ferry_type_, name)()
#define FERRY_DEFINE_TYPE_(name, describe)                                                                           \
    FERRY_DECLARE_TYPE_(name) {                                                                                      \
        static const ferry_type ferry_it = {sizeof(FERRY_C_TYPE_(name)), __alignof__(FERRY_C_TYPE_(name)), describe, \
                                            #name};                                                                  \
        return &ferry_it;                                                                                            \
    }
#define FERRY_HOLD_MARK_(direction) const ferry_detail::mark FERRY_JOIN_(ferry_mark_, __COUNTER__)(direction)

#else

#define FERRY_EXTERN_ extern
#define FERRY_ASSERT_(condition, message) _Static_assert(condition, message)
#define FERRY_REQUIRE_(condition)                                                                  \
    ((void)__extension__({                                                                         \
        _Static_assert(condition, "ferry: the root does not have the type that this macro needs"); \
        0;                                                                                         \
    }))
#define FERRY_CHECK_BYTES_(...) _Static_assert(1, "")
#define FERRY_MOVES_AS_BYTES_(...) _Static_assert(1, "")
#define FERRY_IS_ARRAY_(x) (!__builtin_types_compatible_p(__typeof__(x), __typeof__((void)0, (x))))
#define FERRY_IS_POINTER_(p) (__builtin_classify_type(p) == 5 && !FERRY_IS_ARRAY_(p))
#define FERRY_IS_(type, x) __builtin_types_compatible_p(type, __typeof__(x))
#define FERRY_TO_VOID_(p) _Generic((p), void *: 1, const void *: 1, default: 0)
#define FERRY_NOT_VOID_(p) _Generic((p), void *: (char *)0, const void *: (const char *)0, default: (p))
#define FERRY_ELEMENT_(p) __typeof__(*FERRY_NOT_VOID_(p))
#define FERRY_TO_CONST_(p) __builtin_types_compatible_p(FERRY_ELEMENT_(p) *, const FERRY_ELEMENT_(p) *)
#define FERRY_TO_(type, p) __builtin_types_compatible_p(type, FERRY_ELEMENT_(p))
#define FERRY_TO_INTEGERS_(p) \
    (__builtin_classify_type(*FERRY_NOT_VOID_(p)) >= 1 && __builtin_classify_type(*FERRY_NOT_VOID_(p)) <= 4)
#define FERRY_TYPE_TAG_(p) 0u
#define FERRY_TO_REALS_(p) (__builtin_classify_type(*FERRY_NOT_VOID_(p)) == 8)
#define FERRY_TO_UNSIGNED_(p)     \
    _Generic(*FERRY_NOT_VOID_(p), \
        _Bool: 1,                 \
        unsigned char: 1,         \
        unsigned short: 1,        \
        unsigned: 1,              \
        unsigned long: 1,         \
        unsigned long long: 1,    \
        default: 0)
#define FERRY_IS_SIGNED_(n) _Generic((n) | 0, unsigned: 0, unsigned long: 0, unsigned long long: 0, default: 1)
#define FERRY_TO_SIGNED_(p) ((FERRY_ELEMENT_(p))(-1) < (FERRY_ELEMENT_(p))1)
#define FERRY_PLAIN_(...)                                                     \
    (&(const ferry_type){sizeof(__VA_ARGS__), __alignof__(__VA_ARGS__), NULL, \
                         FERRY_NAME_OF_((__typeof__(__VA_ARGS__) *)0)})
#define FERRY_NAME_OF_(p) FERRY_PLAIN_NAME_(FERRY_TO_REALS_(p), FERRY_TO_UNSIGNED_(p), FERRY_TO_INTEGERS_(p))
#define FERRY_TYPE_(name) (&FERRY_JOIN_(ferry_type_, name))
#define FERRY_DECLARE_TYPE_(name) static FERRY_UNUSED_ const ferry_type FERRY_JOIN_(ferry_type_, name)
#define FERRY_DEFINE_TYPE_(name, describe) \
    FERRY_DECLARE_TYPE_(name) = {sizeof(FERRY_C_TYPE_(name)), __alignof__(FERRY_C_TYPE_(name)), describe, #name};
#define FERRY_HOLD_MARK_(direction)                                                                           \
    const unsigned FERRY_JOIN_(ferry_mark_, __COUNTER__) __attribute__((cleanup(ferry_say_unmark), unused)) = \
        ferry_say_mark(direction)

#endif

#define FERRY_SIZED_(p) (!FERRY_TO_VOID_(p))
#define FERRY_LEADS_TO_(name, p) (FERRY_TO_VOID_(p) || FERRY_TO_(FERRY_C_TYPE_(name), p))
#define FERRY_ELEMENTS_(p) FERRY_PLAIN_(FERRY_ELEMENT_(p))
#define FERRY_FLAG_(condition, flag) ((unsigned)(condition) * (flag))
#define FERRY_CONST_FLAG_(p) FERRY_FLAG_(FERRY_TO_CONST_(p), FERRY_SITE_CONST_)
#define FERRY_SIGN_FLAG_(n) FERRY_FLAG_(FERRY_IS_SIGNED_(n), FERRY_SITE_SIGNED_)
#define FERRY_NUMBER_FLAGS_(p)                                                                                    \
    (FERRY_FLAG_(FERRY_TO_INTEGERS_(p), FERRY_SITE_INTEGERS_ | (FERRY_SITE_HAS_SIGN_ << FERRY_TO_UNSIGNED_(p))) | \
     FERRY_FLAG_(FERRY_TO_REALS_(p), FERRY_SITE_REALS_) | FERRY_TYPE_TAG_(p))
#define FERRY_ARRAY_FLAGS_(p, n) (FERRY_CONST_FLAG_(p) | FERRY_SIGN_FLAG_(n) | FERRY_NUMBER_FLAGS_(p))
#define FERRY_TABLE_FLAGS_(p, rows, signed_columns)                                                               \
    (FERRY_CONST_FLAG_(p) | FERRY_SIGN_FLAG_(rows) | FERRY_FLAG_(FERRY_TO_CONST_(*(p)), FERRY_SITE_CONST_ROWS_) | \
     FERRY_FLAG_(signed_columns, FERRY_SITE_SIGNED_COLUMNS_) | FERRY_NUMBER_FLAGS_(*(p)))

/* ---- Padding, which an image must not store ----
 *
 * No compiler simply tells where it is, so each has a way of its own. docs/internals/image-format.md compares them.
 * This part of a description runs only in a save. The size limit protects the stack. */

#define FERRY_LARGEST_PADDED_ 65536

#if defined(FERRY_KEEP_PADDING) || defined(__NVCOMPILER) || defined(__INTEL_COMPILER) || \
    defined(__clang_analyzer__) || (defined(__clang__) ? __clang_major__ < 14 : __GNUC__ < 12)
#define FERRY_TELL_PADDING_(question, site, object, p) (void)0

#elif defined(__cplusplus)
extern "C++" {
namespace ferry_detail {
#ifndef __clang__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpedantic"
/* Outside a union, gcc 12 loses its place after a long array of structs, and then clears bytes of fields. Inside one it
 * needs a store for each gap, which only compiles quickly with O0. */
template <class T> union box {
    T value;
};
#pragma GCC diagnostic pop

template <class T>
struct can_show_padding : std::integral_constant<bool, std::is_trivially_constructible<T, T &>::value &&
                                                           std::is_convertible<T &, T>::value> {};

/* gcc clears the padding of a local variable under -ftrivial-auto-var-init. Its __builtin_clear_padding would be
 * simpler, but that is a compile error for a struct with a flexible array member. */
template <class T>
__attribute__((optimize("O0", "trivial-auto-var-init=zero"), noinline, cold)) void
tell_padding(const ferry_site *site, ferry_address object, std::true_type) {
    if (T *ones = static_cast<T *>(ferry_say_padding(site, object, sizeof(T))))
        __builtin_memcpy(static_cast<void *>(ones), &static_cast<const box<T> &>(box<T>{*ones}), sizeof(T));
}

#elif __clang_major__ >= 15 && !defined(__NVCC__)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Weverything"
/* A vtable pointer is no field, and each of these rules one out at any depth. */
template <class T>
struct can_show_padding
    : std::integral_constant<bool, std::is_standard_layout<T>::value || std::is_trivially_copy_assignable<T>::value ||
                                       std::is_trivially_copy_constructible<T>::value> {};

/* std::is_array is false for an array of no elements. */
template <class T>
struct is_flexible
    : std::integral_constant<bool, !std::extent<T>::value && !__is_class(T) && !std::is_pointer<T>::value &&
                                       std::is_convertible<T &, ferry_address>::value> {};

/* __builtin_dump_struct calls this for each field, with a format and three texts before it. */
struct field_printer {
    typedef const char *text;
    void operator()(text, text = nullptr, text = nullptr, text = nullptr) const {}
    template <class T> void operator()(text, text, text, text, T &scalar) const { show(&scalar, 0); }
    template <class T> void operator()(text, text, text, text, size_t width, T bit_field) const {
        ferry_say_dump("%s%s %s : %zu = %llu\n", "", "", "", width, static_cast<unsigned long long>(bit_field));
    }
    /* Arrays and classes come by address. No size is known for a reference member, or behind an operator&. */
    template <class T>
    void operator()(text format, text, text, text, T *const field __attribute__((pass_object_size(3)))) const
        __attribute__((enable_if(format[10] == '*', ""))) {
        if (has_size(field) || is_flexible<T>::value)
            show(field, 0);
        else
            ferry_say_extent(nullptr, 0);
    }

    static bool has_size(const void *const field __attribute__((pass_object_size(3)))) {
        return __builtin_object_size(field, 3) != 0;
    }
    static bool has_size(...) { return true; } /* clang cannot be asked about a volatile field */

    /* The second argument ranks these. What cannot be dumped is used as a whole. */
    template <class T, class = typename std::enable_if<__is_class(T) || __is_union(T)>::type,
              class Printer = field_printer>
    __attribute__((no_sanitize("undefined"))) static auto show(T *object, int)
        -> decltype(void(sizeof(T)), __builtin_dump_struct(object, Printer())) {
        __builtin_dump_struct(object, Printer());
    }
    template <class T, size_t count> static void show(T (*array)[count], int) {
        if (std::is_scalar<T>::value && !FERRY_IS_(long double, **array))
            return ferry_say_extent((ferry_address)array, sizeof *array);
        for (size_t i = 0; i < count; i++) show(*array + i, 0);
    }
    template <class T> static auto show(T *value, long) -> decltype(void(sizeof(T))) {
        ferry_say_extent((ferry_address)value,
                         FERRY_IS_(long double, *value) && __LDBL_MANT_DIG__ == 64 ? 10 : sizeof(T));
    }
    template <class T> static void show(T *unsized, ...) { ferry_say_extent((ferry_address)unsized, 0); }
};

template <class T>
__attribute__((noinline, cold)) void tell_padding(const ferry_site *site, ferry_address object, std::true_type) {
    while (void *sample = ferry_say_sample(site, object, sizeof(T), sizeof(T)))
        field_printer::show(static_cast<T *>(sample), 0);
}
#pragma clang diagnostic pop

#else
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Weverything"
/* The second condition rules out reference members. */
template <class T>
struct can_show_padding : std::integral_constant<bool, std::is_trivially_copy_constructible<T>::value &&
                                                           (std::is_standard_layout<T>::value ||
                                                            std::is_trivially_copy_assignable<T>::value)> {};

struct end_of_fields {};

/* It converts to anything but a struct with fields, so that brace elision leads it to each of those fields. A union
 * must take it whole, or only its first member would be set. */
struct zero_field {
    template <class T, class = typename std::enable_if<!std::is_same<T, end_of_fields>::value &&
                                                       !(__is_class(T) && __is_aggregate(T) && !__is_empty(T))>::type>
    operator const T &() const { /* a value would be returned to a packed field as if that were aligned */
        alignas(T) static const char zeros[sizeof(T)] = {};
        return *reinterpret_cast<const T *>(zeros);
    }
};

template <class T> struct box {
    volatile T value; /* or clang may start with one memset of it all */
    end_of_fields end;
    static void *operator new(size_t, void *place) { return place; }
};

template <class, size_t... index> struct zero_fields {
    template <class T> static auto fit(int) -> decltype(void(box<T>{(void(index), zero_field())...}), std::true_type());
    template <class T> static std::false_type fit(long);
    /* The end is reached only if no field is left over. */
    template <class T>
    static auto set(void *blank, int) -> decltype(void(box<T>{(void(index), zero_field())..., end_of_fields()})) {
        new (blank) volatile box<T>{(void(index), zero_field())..., end_of_fields()};
    }
    template <class T> static void set(void *blank, long) { __builtin_memset(blank, 0, sizeof(T)); }
};
template <size_t count> using some_zero_fields = __make_integer_seq<zero_fields, size_t, count>;

template <class T, size_t count> using has_fields = decltype(some_zero_fields<count>::template fit<T>(0));

/* A binary search for the most that fit, up to 1,023. Long lists are slow to compile, so a short one is tried first. */
template <class T, size_t count = 0, size_t step = has_fields<T, 64>::value ? 512 : 32>
struct all_zero_fields : all_zero_fields<T, has_fields<T, count + step>::value ? count + step : count, step / 2> {};
template <class T, size_t count> struct all_zero_fields<T, count, 0> : some_zero_fields<count> {};

template <class T>
__attribute__((noinline, cold)) void tell_padding(const ferry_site *site, ferry_address object, std::true_type) {
    while (void *blank = ferry_say_blank(site, object, sizeof(T), sizeof(box<T>)))
        all_zero_fields<T>::template set<T>(blank, 0);
}
#pragma clang diagnostic pop
#endif

template <class T> void tell_padding(const ferry_site *, ferry_address, std::false_type) {}

template <class T> void tell_padding(unsigned question, const ferry_site *site, ferry_address object) {
    using may_have_padding =
        std::integral_constant<bool, (std::is_class<T>::value || std::is_union<T>::value ||
                                      std::is_same<T, long double>::value) &&
                                         can_show_padding<T>::value && sizeof(T) <= FERRY_LARGEST_PADDED_>;
    if (may_have_padding::value && ferry_image_asks_ & question) tell_padding<T>(site, object, may_have_padding());
}
} // namespace ferry_detail
}
#define FERRY_TELL_PADDING_(question, site, object, p) \
    ferry_detail::tell_padding<ferry_detail::bare<FERRY_ELEMENT_(p)>>(question, site, object)

#else
/* Classes 12 and 13 are structs and unions. */
#define FERRY_MAY_HAVE_PADDING_(x)                                                                          \
    ((__builtin_classify_type(x) == 12 || __builtin_classify_type(x) == 13 || FERRY_IS_(long double, x)) && \
     __builtin_choose_expr(__builtin_constant_p(sizeof(x)), sizeof(x) <= FERRY_LARGEST_PADDED_, 0))
#define FERRY_TELL_PADDING_(question, site, object, p)                                                            \
    __extension__({                                                                                               \
        enum { ferry_is_padded = FERRY_MAY_HAVE_PADDING_(*FERRY_NOT_VOID_(p)) };                                  \
        typedef __typeof__((void)0, __builtin_choose_expr(ferry_is_padded, *FERRY_NOT_VOID_(p), 0)) ferry_padded; \
        FERRY_ANSWER_(ferry_is_padded != 0 && __builtin_expect(ferry_image_asks_ & (question), 0), site, object)  \
    })

#ifndef __clang__
/* As in C++, gcc clears the padding of a local union. */
#define FERRY_ANSWER_(is_asked, site, object)                                                                          \
    __attribute__((optimize("O0", "trivial-auto-var-init=zero"), noinline, cold)) void ferry_clear(void *ferry_ones) { \
        union {                                                                                                        \
            ferry_padded ferry_value;                                                                                  \
        } ferry_box = {*(ferry_padded *)ferry_ones};                                                                   \
        __builtin_memcpy(ferry_ones, &ferry_box, sizeof ferry_box);                                                    \
    }                                                                                                                  \
    if (is_asked) {                                                                                                    \
        void *ferry_room = ferry_say_padding(site, object, sizeof(ferry_padded));                                      \
        if (ferry_room) ferry_clear(ferry_room);                                                                       \
    }

#elif __clang_major__ >= 15
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Weverything"
/* Fields that printf cannot show, such as arrays, come by address. This overload learns their size too. */
static inline __attribute__((overloadable, always_inline, unused)) void
ferry_say_dump(const char *format, const char *indent, const char *type, const char *name,
               const ferry_address field __attribute__((pass_object_size(1))))
    __attribute__((enable_if(format[10] == '*', ""))) {
    ferry_say_extent(field, __builtin_object_size(field, 1));
}
#pragma clang diagnostic pop

/* clang gives no size for an array at the very end of an object, so a field follows it. */
/* clang-format off */
#define FERRY_ANSWER_(is_asked, site, object)                                                              \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Weverything\"")                  \
    struct { ferry_padded ferry_value; char ferry_end; } *ferry_box;                                       \
    if (is_asked)                                                                                          \
        while ((ferry_box = ferry_say_sample(site, object, sizeof(ferry_padded), sizeof *ferry_box)))      \
            __builtin_dump_struct(ferry_box, ferry_say_dump); /* On an error, use -DFERRY_KEEP_PADDING. */ \
    _Pragma("clang diagnostic pop")
/* clang-format on */

#else
/* Empty braces zero each field of a volatile struct by itself, but only the first member of a union. The atomic call
 * initializes in place, and the ballast keeps clang from starting with one memset of the whole box. */
/* clang-format off */
#define FERRY_ANSWER_(is_asked, site, object)                                                                       \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Weverything\"")                           \
    typedef __typeof__(__builtin_choose_expr(__builtin_classify_type(*(ferry_padded *)0) == 12, *(ferry_padded *)0, \
                                             *(struct { ferry_padded ferry_whole; } *)0)) ferry_fields;             \
    struct {                                                                                                        \
        volatile ferry_fields ferry_value;                                                                          \
        struct { char ferry_bytes[sizeof(ferry_padded) + 16]; } ferry_ballast;                                      \
    } *ferry_box;                                                                                                   \
    if (is_asked)                                                                                                   \
        while ((ferry_box = ferry_say_blank(site, object, sizeof(ferry_padded), sizeof *ferry_box)))                \
            __c11_atomic_init((_Atomic(__typeof__(*ferry_box)) *)ferry_box,                                         \
                              ((__typeof__(*ferry_box)){{}, ferry_box->ferry_ballast}));                            \
    _Pragma("clang diagnostic pop")
/* clang-format on */
#endif
#endif

/* ---- Notes ----
 *
 * Each description and statement leaves an ELF note: its line, its file and two texts. So the search for forgotten
 * pointers knows of statements that did not run. */

#define FERRY_NOTE_HEADING_ 1   /* the texts are the type's name and the parameter's */
#define FERRY_NOTE_STATEMENT_ 2 /* in the body of a description */
#define FERRY_NOTE_ELSEWHERE_ 3 /* in a function that descriptions call */
#define FERRY_QUOTE_(x) FERRY_QUOTE_NOW_(x)
#define FERRY_QUOTE_NOW_(x) #x
/* clang-format off */
#define FERRY_NOTE_(kind, text, second_text)                                                       \
    __asm__(".pushsection .note.ferry, \"a\", \"note\"\n .balign 4\n"                              \
            ".4byte 6, 9992f - 9991f, " FERRY_QUOTE_(kind) "\n .asciz \"ferry\"\n .balign 4\n"     \
            "9991: .4byte " FERRY_QUOTE_(__LINE__) "\n"                                            \
            ".asciz " FERRY_QUOTE_(__FILE__) ", " FERRY_QUOTE_(text) ", " FERRY_QUOTE_(second_text) \
            "\n9992: .balign 4\n .popsection")
/* clang-format on */

/* This function is never defined. In the body of a description, an int of the same name hides it. */
int ferry_scope_(void);
#define FERRY_NOTE_STATEMENT_OF_(text)                \
    if (FERRY_IS_(int, ferry_scope_))                 \
        FERRY_NOTE_(FERRY_NOTE_STATEMENT_, text, ""); \
    else                                              \
        FERRY_NOTE_(FERRY_NOTE_ELSEWHERE_, text, "")

/* The flags of ferry-auto define this. A program that only has descriptions names nothing else of that library, and a
 * linker with --as-needed would drop it. */
#ifdef FERRY_WITH_AUTO
FERRY_EXTERN_ FERRY_API const char ferry_auto_linked_;
static const char *const ferry_needs_auto_ __attribute__((used)) FERRY_UNUSED_ = &ferry_auto_linked_;
#endif

/* ---- Declaring types ---- */

#define FERRY_DECLARE_(name, type)    \
    typedef type FERRY_C_TYPE_(name); \
    FERRY_DECLARE_TYPE_(name)

/* Lists a description in a section of the program, where libferry_auto finds it and, through `object`, its C type. */
#if __has_attribute(retain) && !defined(__CUDACC__)
#define FERRY_LISTED_ __attribute__((used, retain, section("ferry_descriptions")))
#else
#define FERRY_LISTED_ __attribute__((used, section("ferry_descriptions")))
#endif
#define FERRY_LIST_(entry, name, function) \
    static const struct {                  \
        void (*describe)(void *);          \
        const char *text;                  \
        size_t size;                       \
        FERRY_C_TYPE_(name) * object;      \
    } FERRY_JOIN_(entry, name) FERRY_LISTED_ FERRY_UNUSED_ = {function, #name, sizeof(FERRY_C_TYPE_(name)), NULL};

#define FERRY_DESCRIBE_(name, type, x)                                                                 \
    FERRY_DECLARE_(name, type);                                                                        \
    FERRY_CHECK_BYTES_(FERRY_C_TYPE_(name));                                                           \
    static inline void FERRY_JOIN_(ferry_describe_, name)(FERRY_C_TYPE_(name) * x, int ferry_scope_);  \
    static FERRY_UNUSED_ void FERRY_JOIN_(ferry_visit_, name)(void *ferry_it) {                        \
        FERRY_TELL_PADDING_(FERRY_ASKS_OWN_PADDING_, NULL, ferry_it, (FERRY_C_TYPE_(name) *)ferry_it); \
        FERRY_NOTE_(FERRY_NOTE_HEADING_, #name, #x);                                                   \
        FERRY_JOIN_(ferry_describe_, name)((FERRY_C_TYPE_(name) *)ferry_it, 0);                        \
    }                                                                                                  \
    FERRY_DEFINE_TYPE_(name, FERRY_JOIN_(ferry_visit_, name))                                          \
    FERRY_LIST_(ferry_listed_, name, FERRY_JOIN_(ferry_visit_, name))                                  \
    static inline void FERRY_JOIN_(ferry_describe_, name)(FERRY_C_TYPE_(name) * x FERRY_UNUSED_,       \
                                                          int ferry_scope_ FERRY_UNUSED_)

#define FERRY_EXPORTED_(name) FERRY_EXTERN_ FERRY_API void FERRY_JOIN_(ferry_exported_, name)(void *ferry_it)
#define FERRY_EXPORT_(name)                                                     \
    FERRY_EXPORTED_(name);                                                      \
    FERRY_EXPORTED_(name) { FERRY_JOIN_(ferry_visit_, name)(ferry_it); }        \
    FERRY_LIST_(ferry_listed_export_, name, FERRY_JOIN_(ferry_exported_, name)) \
    FERRY_EXPORTED_(name)
#define FERRY_IMPORT_(name, type)                                \
    FERRY_DECLARE_(name, type);                                  \
    FERRY_EXPORTED_(name);                                       \
    FERRY_DEFINE_TYPE_(name, FERRY_JOIN_(ferry_exported_, name)) \
    FERRY_EXPORTED_(name)

/* ---- Statements ---- */

#define FERRY_SAY_(text, flags, alignment, checks, function, ...)                          \
    do {                                                                                   \
        checks;                                                                            \
        FERRY_NOTE_STATEMENT_OF_(text);                                                    \
        static const ferry_site ferry_here = {text, __FILE__, __LINE__, flags, alignment}; \
        function(&ferry_here, __VA_ARGS__);                                                \
    } while (0)

/* In place of FERRY_SAY_'s `function`, where `p` leads to elements that may have padding. */
#define FERRY_PADDED_(p, function)                                  \
    FERRY_TELL_PADDING_(FERRY_ASKS_PADDING_, &ferry_here, NULL, p); \
    function

/* By way of an integer, since no pointer cast may drop `restrict`. */
#define FERRY_AT_(lvalue) ((ferry_address)(uintptr_t)(&(lvalue))) /* NOLINT(performance-no-int-to-ptr) */
/* Only an integer has an `|`. */
#define FERRY_IF_SET_(p, n) ((p) ? (long long)((n) | 0) : 0)
#define FERRY_CHECK_POINTER_(p, right_type)                                                                         \
    FERRY_ASSERT_(FERRY_IS_POINTER_(p), "ferry: this is not a pointer. An inline array is copied with its struct"); \
    FERRY_ASSERT_(right_type, "ferry: this points to another type than the one named, or to void with no type named")
#define FERRY_CHECK_TABLE_(p, right_type) \
    FERRY_CHECK_POINTER_(p, right_type);  \
    FERRY_ASSERT_(FERRY_IS_POINTER_(*(p)), "ferry: this is not a table of pointers. Use FERRY_ARRAY")
#define FERRY_CHECK_WORD_(p)                                          \
    FERRY_ASSERT_(sizeof(p) == sizeof(void *) && !FERRY_IS_ARRAY_(p), \
                  "ferry: this is not a pointer, and not as wide as one")

#define FERRY_ARRAY_(text, p, n)                                                                       \
    FERRY_SAY_(text, FERRY_ARRAY_FLAGS_(p, n), __alignof__(FERRY_ELEMENT_(p)),                         \
               FERRY_CHECK_POINTER_(p, FERRY_SIZED_(p));                                               \
               FERRY_CHECK_BYTES_(FERRY_ELEMENT_(p)), FERRY_PADDED_(p, ferry_say_array), FERRY_AT_(p), \
               FERRY_IF_SET_(p, n), sizeof(FERRY_ELEMENT_(p)))
#define FERRY_BYTES_(text, p, n)                                                                                 \
    FERRY_SAY_(text, FERRY_CONST_FLAG_(p) | FERRY_SIGN_FLAG_(n), 1, FERRY_CHECK_POINTER_(p, 1), ferry_say_array, \
               FERRY_AT_(p), FERRY_IF_SET_(p, n), 1)
#define FERRY_STRING_(text, p)                                                                                       \
    FERRY_SAY_(text,                                                                                                 \
               FERRY_SITE_CONST_ | FERRY_SITE_INTEGERS_ | FERRY_FLAG_(!FERRY_TO_CONST_(p), FERRY_SITE_WRITABLE_), 1, \
               FERRY_CHECK_POINTER_(p, sizeof(FERRY_ELEMENT_(p)) == 1), ferry_say_string, FERRY_AT_(p))
#define FERRY_OBJECTS_(text, p, n, type, right_type)                                                     \
    FERRY_SAY_(text, FERRY_CONST_FLAG_(p) | FERRY_SIGN_FLAG_(n), 1, FERRY_CHECK_POINTER_(p, right_type), \
               ferry_say_objects, FERRY_AT_(p), FERRY_IF_SET_(p, n), type)
#define FERRY_SPAN_(text, begin, end, type, right_type)                                                 \
    FERRY_SAY_(text, FERRY_ARRAY_FLAGS_(begin, 0), 1, FERRY_CHECK_POINTER_(begin, right_type);          \
               FERRY_CHECK_POINTER_(end, FERRY_TO_VOID_(end) || FERRY_TO_(FERRY_ELEMENT_(begin), end)), \
               FERRY_PADDED_(begin, ferry_say_span), FERRY_AT_(begin), FERRY_AT_(end), type)
#define FERRY_RANGE_(text, p, from, to, type, right_type)                              \
    FERRY_SAY_(text, FERRY_ARRAY_FLAGS_(p, 0), 1, FERRY_CHECK_POINTER_(p, right_type), \
               FERRY_PADDED_(p, ferry_say_range), FERRY_AT_(p), FERRY_IF_SET_(p, from), FERRY_IF_SET_(p, to), type)
#define FERRY_CAPACITY_(text, p, length, capacity, type, right_type)                         \
    FERRY_SAY_(text, FERRY_ARRAY_FLAGS_(p, length), 1, FERRY_CHECK_POINTER_(p, right_type),  \
               FERRY_PADDED_(p, ferry_say_capacity), FERRY_AT_(p), FERRY_IF_SET_(p, length), \
               FERRY_IF_SET_(p, capacity), type)
#define FERRY_STRIDED_(text, p, rows, columns, stride)                                                               \
    FERRY_SAY_(text, FERRY_ARRAY_FLAGS_(p, rows), 1, FERRY_CHECK_POINTER_(p, FERRY_SIZED_(p)),                       \
               FERRY_PADDED_(p, ferry_say_strided), FERRY_AT_(p), FERRY_IF_SET_(p, rows), FERRY_IF_SET_(p, columns), \
               FERRY_IF_SET_(p, stride), FERRY_ELEMENTS_(p))
#define FERRY_DEVICE_ONLY_(text, p, n)                                                                        \
    FERRY_SAY_(text, FERRY_SIGN_FLAG_(n), 1, FERRY_CHECK_POINTER_(p, 1), ferry_say_device_only, FERRY_AT_(p), \
               (long long)(n), FERRY_ELEMENTS_(p))
#define FERRY_ROWS_(text, p, rows, columns, type, right_type)                                                        \
    FERRY_SAY_(text, FERRY_TABLE_FLAGS_(p, rows, FERRY_IS_SIGNED_(columns)), 1, FERRY_CHECK_TABLE_(p, right_type),   \
               FERRY_PADDED_(*(p), ferry_say_rows), FERRY_AT_(p), FERRY_IF_SET_(p, rows), FERRY_IF_SET_(p, columns), \
               type)
#define FERRY_JAGGED_(text, p, rows, lengths)                                                                       \
    FERRY_SAY_(                                                                                                     \
        text, FERRY_TABLE_FLAGS_(p, rows, FERRY_TO_SIGNED_(lengths)), 1, FERRY_CHECK_TABLE_(p, FERRY_SIZED_(*(p))); \
        FERRY_ASSERT_(FERRY_SIZED_(lengths) && FERRY_TO_INTEGERS_(lengths), "ferry: the lengths must be integers"), \
        FERRY_PADDED_(*(p), ferry_say_jagged), FERRY_AT_(p), FERRY_IF_SET_(p, rows),                                \
        (p) ? (ferry_address)(lengths) : NULL, sizeof *(lengths), FERRY_ELEMENTS_(*(p)))
#define FERRY_MEMBER_(text, name, lvalue)                                                                         \
    FERRY_SAY_(                                                                                                   \
        text, 0, 1,                                                                                               \
        FERRY_ASSERT_(FERRY_IS_(FERRY_C_TYPE_(name), lvalue), "ferry: this has another type than the one named"), \
        ferry_say_member, FERRY_AT_(lvalue), FERRY_TYPE(name))
#define FERRY_INSIDE_(text, name, p, offset)                                                              \
    FERRY_SAY_(text, FERRY_CONST_FLAG_(p), 1, FERRY_CHECK_POINTER_(p, 1), ferry_say_inside, FERRY_AT_(p), \
               FERRY_IF_SET_(p, offset), FERRY_TYPE(name))
#define FERRY_INCLUDE_(text, address, n, type) \
    FERRY_SAY_(text, FERRY_ARRAY_FLAGS_(address, n), 1, , ferry_say_include, address, (long long)(n), type)
#define FERRY_SIZE_(text, bytes) FERRY_SAY_(text, FERRY_SIGN_FLAG_(bytes), 1, , ferry_say_size, (long long)(bytes))
#define FERRY_REFERENCE_(text, p) FERRY_SAY_(text, 0, 1, FERRY_CHECK_POINTER_(p, 1), ferry_say_reference, FERRY_AT_(p))
#define FERRY_TAGGED_(text, p, mask, type) \
    FERRY_SAY_(text, 0, 1, FERRY_CHECK_WORD_(p), ferry_say_tagged, FERRY_AT_(p), (uint64_t)(mask), type)
#define FERRY_WORD_(text, p, function)                                                                            \
    FERRY_SAY_(text, FERRY_FLAG_(!FERRY_IS_POINTER_(p), FERRY_SITE_INTEGERS_), 1, FERRY_CHECK_WORD_(p), function, \
               FERRY_AT_(p))
#define FERRY_FIELD_(text, lvalue) FERRY_SAY_(text, 0, 1, , ferry_say_field, FERRY_AT_(lvalue), sizeof(lvalue))
#define FERRY_HASH_KEY_(text, key, bytes, item, rehash) \
    if (ferry_image_asks_ & FERRY_ASKS_HASH_KEYS_)      \
    FERRY_SAY_(text, 0, 1, , ferry_say_hash_key, key, bytes, FERRY_AT_(item), rehash)
#define FERRY_MARK_(direction, ...)  \
    do {                             \
        FERRY_HOLD_MARK_(direction); \
        __VA_ARGS__;                 \
    } while (0)

/* ---- Checked uploads ---- */

/* The check hides in an argument, since a compiler may not see a status that is dropped behind a comma. */
#define FERRY_ROOT_TYPE_(name, root) (FERRY_REQUIRE_(FERRY_LEADS_TO_(name, root)), FERRY_TYPE(name))
#define FERRY_ROW_TYPE_(table, are_lengths_right)                                                  \
    (FERRY_REQUIRE_(FERRY_IS_POINTER_(*(table)) && FERRY_SIZED_(*(table)) && (are_lengths_right)), \
     FERRY_ELEMENTS_(*(table)))
#define FERRY_ARE_LENGTHS_(lengths) (FERRY_SIZED_(lengths) && FERRY_TO_INTEGERS_(lengths))

#define FERRY_UPLOAD_(copy, name, root, count, options) \
    ferry_upload_as_(copy, root, (size_t)(count), FERRY_ROOT_TYPE_(name, root), FERRY_CONST_FLAG_(root), options)
#define FERRY_UPLOAD_ROWS_(copy, table, rows, width, options)                                                   \
    ferry_upload_table_(copy, table, (long long)(rows), (long long)(width), NULL, 0, FERRY_ROW_TYPE_(table, 1), \
                        FERRY_TABLE_FLAGS_(table, rows, FERRY_IS_SIGNED_(width)), options)
#define FERRY_UPLOAD_JAGGED_(copy, table, rows, lengths, options)                      \
    ferry_upload_table_(copy, table, (long long)(rows), 0, lengths, sizeof *(lengths), \
                        FERRY_ROW_TYPE_(table, FERRY_ARE_LENGTHS_(lengths)),           \
                        FERRY_TABLE_FLAGS_(table, rows, FERRY_TO_SIGNED_(lengths)), options)

#define FERRY_FLATTEN_(flat, name, root, count, element, layout, options)                           \
    ferry_flatten_(flat, root, (size_t)(count), FERRY_ROOT_TYPE_(name, root), FERRY_PLAIN(element), \
                   FERRY_NUMBER_FLAGS_((element *)0), layout, options)
#define FERRY_FLATTEN_JAGGED_(flat, table, rows, lengths, options)                   \
    ferry_flatten_table_(flat, table, (long long)(rows), lengths, sizeof *(lengths), \
                         FERRY_ROW_TYPE_(table, FERRY_ARE_LENGTHS_(lengths)),        \
                         FERRY_TABLE_FLAGS_(table, rows, FERRY_TO_SIGNED_(lengths)), options)

#define FERRY_MOVE_(call, copy, name, host, count) call(copy, host, (size_t)(count), FERRY_ROOT_TYPE_(name, host))
#define FERRY_MOVE_EACH_(call, copy, name, hosts, count) \
    call(copy, (const void *const *)(hosts), (size_t)(count), FERRY_ROOT_TYPE_(name, *(hosts)))

#define FERRY_SAVE_(path, name, root, count, options) \
    ferry_save(path, root, (size_t)(count), FERRY_ROOT_TYPE_(name, root), options)
#define FERRY_LOAD_(path, name, root, count, options) \
    ferry_load(path, (void **)(root), count,          \
               (FERRY_REQUIRE_(FERRY_IS_POINTER_(*(root))), FERRY_ROOT_TYPE_(name, *(root))), options)

/* ---- In a .cu file, the default device is "cuda", and a failed launch is seen, which only the runtime knows ---- */

#ifdef __CUDACC__
extern "C++" {
#include <cuda_runtime_api.h>

namespace ferry_detail {
inline const char *pending_error() {
    const cudaError_t error = cudaPeekAtLastError();
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

/* Converts from what a caller may pass for options, and lives until the call returns. */
struct cuda_options {
    ferry_options options;
    cuda_options(const ferry_options *given) : options(given ? *given : ferry_options()) {
        options.internal_ |= FERRY_INTERNAL_CUDA_FILE_;
    }
};

template <class Copy, class... Parameters> struct uploader {
    ferry_status (*call)(Copy, Parameters..., const ferry_options *);
    FERRY_CHECKED_ ferry_status operator()(Copy copy, Parameters... arguments, const cuda_options &given) const {
        return call(copy, arguments..., &given.options);
    }
};

inline ferry_status check_launch(const ferry_copy *copy) { return ferry_check_launch_(copy, pending_error); }
inline ferry_status check_launch(const ferry_flat *flat) { return ferry_check_flat_launch_(flat, pending_error); }

template <class Copy, class... Parameters> struct checked_call {
    ferry_status (*call)(Copy *, Parameters...);
    FERRY_CHECKED_ ferry_status operator()(Copy *copy, Parameters... arguments) const {
        const ferry_status status = check_launch(copy);
        return status != FERRY_OK ? status : call(copy, arguments...);
    }
};

template <class Copy, class... Parameters>
checked_call<Copy, Parameters...> checked(ferry_status (*call)(Copy *, Parameters...)) {
    return {call};
}

} // namespace ferry_detail
}

#define FERRY_UPLOADER_(call, ...) (ferry_detail::uploader<ferry_copy **, __VA_ARGS__>{call})
#define ferry_upload(...) FERRY_UPLOADER_(ferry_upload, const void *, size_t, const ferry_type *)(__VA_ARGS__)
#define ferry_upload_as_(...) \
    FERRY_UPLOADER_(ferry_upload_as_, const void *, size_t, const ferry_type *, unsigned)(__VA_ARGS__)
#define ferry_upload_roots(...) FERRY_UPLOADER_(ferry_upload_roots, ferry_root *, size_t)(__VA_ARGS__)
#define ferry_upload_rows(...) \
    FERRY_UPLOADER_(ferry_upload_rows, const void *, size_t, size_t, const size_t *, size_t)(__VA_ARGS__)
#define ferry_upload_table_(...)                                                                                       \
    FERRY_UPLOADER_(ferry_upload_table_, const void *, long long, long long, const void *, size_t, const ferry_type *, \
                    unsigned)(__VA_ARGS__)
#define FERRY_FLATTENER_(call, ...) (ferry_detail::uploader<ferry_flat **, __VA_ARGS__>{call})
#define ferry_flatten_(...)                                                                                  \
    FERRY_FLATTENER_(ferry_flatten_, const void *, size_t, const ferry_type *, const ferry_type *, unsigned, \
                     ferry_layout)(__VA_ARGS__)
#define ferry_flatten_table_(...)                                                                             \
    FERRY_FLATTENER_(ferry_flatten_table_, const void *, long long, const void *, size_t, const ferry_type *, \
                     unsigned)(__VA_ARGS__)
#define ferry_reshape(...) ferry_detail::checked(ferry_reshape)(__VA_ARGS__)
#define ferry_reshape_root(...) ferry_detail::checked(ferry_reshape_root)(__VA_ARGS__)
#define ferry_fetch(...) ferry_detail::checked(ferry_fetch)(__VA_ARGS__)
#define ferry_send(...) ferry_detail::checked(ferry_send)(__VA_ARGS__)
#define ferry_update_async(...) ferry_detail::checked(ferry_update_async)(__VA_ARGS__)
#define ferry_download_async(...) ferry_detail::checked(ferry_download_async)(__VA_ARGS__)
#define ferry_update_range_async(...) ferry_detail::checked(ferry_update_range_async)(__VA_ARGS__)
#define ferry_download_range_async(...) ferry_detail::checked(ferry_download_range_async)(__VA_ARGS__)
#define ferry_flat_update(...) ferry_detail::checked(ferry_flat_update)(__VA_ARGS__)
#define ferry_flat_download(...) ferry_detail::checked(ferry_flat_download)(__VA_ARGS__)
#define ferry_update(...) ferry_detail::checked(ferry_update)(__VA_ARGS__)
#define ferry_download(...) ferry_detail::checked(ferry_download)(__VA_ARGS__)
#define ferry_update_range(...) ferry_detail::checked(ferry_update_range)(__VA_ARGS__)
#define ferry_update_objects(...) ferry_detail::checked(ferry_update_objects)(__VA_ARGS__)
#define ferry_download_objects(...) ferry_detail::checked(ferry_download_objects)(__VA_ARGS__)
#define ferry_update_each(...) ferry_detail::checked(ferry_update_each)(__VA_ARGS__)
#define ferry_download_each(...) ferry_detail::checked(ferry_download_each)(__VA_ARGS__)
#define ferry_download_range(...) ferry_detail::checked(ferry_download_range)(__VA_ARGS__)
#endif

/* NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression) */

#endif
