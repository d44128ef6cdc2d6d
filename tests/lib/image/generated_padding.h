/* The fixed part of the programs that generated_padding.py writes, in C and in C++. */
#include <ferry.h>
#include <float.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 1 << 16, ONES = 0xff };
static size_t wrong_bytes, cleared_bytes;
static volatile long all_ones = -1;

#ifdef __cplusplus
#define ADDRESS(lvalue) __builtin_addressof(lvalue)
#else
#define ADDRESS(lvalue) &(lvalue)
#endif

/* A marker sets bits in each byte of a zeroed object that a field uses. */
#define MARKER(name, type) static void name(type *object)
#define WHOLE(lvalue) memset((void *)(uintptr_t)ADDRESS(lvalue), ONES, sizeof(lvalue))
#define REAL(lvalue) memset((void *)(uintptr_t)&(lvalue), ONES, LDBL_MANT_DIG == 64 ? 10 : sizeof(lvalue))
#define BITS(lvalue, type) (lvalue) = (type)all_ones
#define REST(array) memset(object->array, ONES, sizeof *object - (size_t)((char *)object->array - (char *)object))

/* A type tells its padding in its own description, or in a statement that leads to it. */
#define AS_OBJECT(type)             \
    FERRY_DESCRIBE(type, object) {} \
    typedef struct {                \
        type *first;                \
    } type##_root;                  \
    FERRY_DESCRIBE(type##_root, root) { FERRY_OBJECT(type, root->first); }
#define AS_ELEMENT(type) \
    typedef struct {     \
        type *first;     \
    } type##_root;       \
    FERRY_DESCRIBE(type##_root, root) { FERRY_ARRAY(root->first, 1); }

static __attribute__((aligned(64))) unsigned char ones[MOST_BYTES], used[MOST_BYTES], excused[MOST_BYTES];

static void compare(const char *name, const ferry_type *root_type, size_t size) {
    void *root = memset(ones, ONES, size), *image, *loaded;
    size_t image_size;
    if (ferry_save_memory(&image, &image_size, &root, 1, root_type, NULL) != FERRY_OK ||
        ferry_load_memory(image, image_size, &loaded, NULL, root_type, NULL) != FERRY_OK) {
        printf("%s: %s\n", name, ferry_error());
        exit(1);
    }
    const unsigned char *bytes = *(unsigned char **)loaded;
    for (size_t i = 0; i < size; i++) {
        const bool is_lost = used[i] && bytes[i] != ONES, has_leaked = !used[i] && !excused[i] && bytes[i];
        if (is_lost || has_leaked) printf("%s: byte %zu %s\n", name, i, is_lost ? "is DATA, and was lost" : "leaked");
        wrong_bytes += is_lost || has_leaked;
        cleared_bytes += !bytes[i];
    }
    ferry_unload(loaded);
    free(image);
}

#define CHECK(type)                                           \
    used_##type((type *)memset(used, 0, sizeof(type)));       \
    excused_##type((type *)memset(excused, 0, sizeof(type))); \
    compare(#type, FERRY_TYPE(type##_root), sizeof(type))

static int verdict(void) {
    printf("%zu bytes were cleared, and %zu are wrong\n", cleared_bytes, wrong_bytes);
    return wrong_bytes || !cleared_bytes;
}
