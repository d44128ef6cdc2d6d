/* ferry: moves any C structure to the GPU and back in one call.
 *
 * Describe each type once, upload, launch your kernel on ferry_device(), download, release.
 * The graph is the root objects and all that their pointers reach. A block is one object or array in it.
 * Every call is thread-safe, as long as each ferry_copy is used by one thread at a time.
 * The library never prints or exits, and deeply nested data cannot overflow its stack. */
#ifndef FERRY_H
#define FERRY_H

#include <stddef.h>
#include <stdint.h>

/* The version of this header. */
#define FERRY_VERSION_MAJOR 0
#define FERRY_VERSION_MINOR 2
#define FERRY_VERSION_PATCH 0
#define FERRY_VERSION "0.2.0"
#define FERRY_API __attribute__((visibility("default")))

/* The compiler warns when a status is ignored. */
#if defined(__cplusplus) && __cplusplus >= 201703L
#define FERRY_NODISCARD_ [[nodiscard]]
#define FERRY_CHECKED_
#else
#define FERRY_NODISCARD_
#define FERRY_CHECKED_ __attribute__((warn_unused_result))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Results ---- */

/* What a call returns. After any status but FERRY_OK, ferry_error() says more. */
typedef enum FERRY_NODISCARD_ ferry_status {
    FERRY_OK = 0,
    FERRY_BAD_ARGUMENT,     /* the call itself is wrong */
    FERRY_BAD_DESCRIPTION,  /* a description is missing, or does not fit this data */
    FERRY_BAD_POINTER,      /* a pointer leads outside the copy, or to data that would be lost */
    FERRY_SHAPE_CHANGED,    /* the host data no longer has the shape that the call needs */
    FERRY_NO_MEMORY,        /* host memory ran out */
    FERRY_NO_DEVICE_MEMORY, /* the copy does not fit on the device */
    FERRY_NO_DEVICE,        /* no driver, no GPU, or no device of that name */
    FERRY_DEVICE_FAILED,    /* a driver call failed, or a device reset destroyed the copy */
    FERRY_KERNEL_FAILED,    /* a kernel faulted, or its launch failed */
    FERRY_NO_FILE,          /* there is no image of that name to load */
    FERRY_IO_FAILED,        /* reading or writing failed, or ferry was built without xxHash */
    FERRY_BAD_IMAGE,        /* not a ferry image, or a truncated or damaged one, or a newer format */
    FERRY_WRONG_TYPE,       /* the image was saved with different types */
    FERRY_PEER_FAILED       /* in ferry_mpi.h: the call failed on another rank */
} ferry_status;

/* The status's name, such as "FERRY_BAD_POINTER", or "unknown status". The text lives as long as the program. */
FERRY_API const char *ferry_status_name(ferry_status status);

/* This thread's last failure: the place, the cause and what to do. "" before the first; never NULL.
 * The text stays valid until this thread's next failure. */
FERRY_API const char *ferry_error(void);

/* For libraries built on ferry: makes `message` this thread's ferry_error(), and returns `status`. */
FERRY_API ferry_status ferry_set_error(ferry_status status, const char *message);

/* The version of the library that was loaded, which may be newer than FERRY_VERSION. */
FERRY_API const char *ferry_version(void);

/* ---- Descriptions ----
 *
 * A description is a function that runs on each object and says where its pointers lead:
 *
 *     FERRY_DESCRIBE(Tree, t) {
 *         FERRY_ARRAY(t->values, t->count);
 *         FERRY_OBJECT(Tree, t->left);
 *     }
 *
 * It must have no side effects: it runs on several threads, and maybe more than once. It may call ordinary functions
 * that use the macros. Each use of a macro is a statement. `p` is a pointer that is stored anywhere in the graph, not a
 * local copy of one. A NULL pointer stays NULL, and its counts are not evaluated. `p` may be a `void *` if the macro
 * takes a type's name.
 * A description of an array element must not depend on which pointer led to the element. */

/* A type and its description, as FERRY_TYPE or FERRY_PLAIN gives it. */
typedef struct ferry_type {
    size_t size, alignment;
    void (*describe)(void *object); /* NULL for a type without pointers */
    const char *name;
} ferry_type;

/* Starts the description of type T. In its body `x` is a `T *`, and T itself may be named. It may be in a header.
 * The _AS form gives a `name` to a type that is not one identifier, such as `struct node`. */
#define FERRY_DESCRIBE(T, x) FERRY_DESCRIBE_AS(T, T, x)
#define FERRY_DESCRIBE_AS(name, type, x) FERRY_DESCRIBE_(name, type, x)
/* Forward declarations, for types that lead to each other. End them with a semicolon. */
#define FERRY_DECLARE(T) FERRY_DECLARE_AS(T, T)
#define FERRY_DECLARE_AS(name, type) FERRY_DECLARE_(name, type)
/* FERRY_EXPORT after a description lets other files, C or CUDA, use it after FERRY_IMPORT. */
#define FERRY_EXPORT(name) FERRY_EXPORT_(name)
#define FERRY_IMPORT(T) FERRY_IMPORT_AS(T, T)
#define FERRY_IMPORT_AS(name, type) FERRY_IMPORT_(name, type)
/* The `const ferry_type *` of a described type, and of one without pointers. */
#define FERRY_TYPE(name) FERRY_TYPE_(name)
#define FERRY_PLAIN(...) FERRY_PLAIN_(__VA_ARGS__)
/* Objects are copied as bytes, so a C++ class with virtual functions, or with members that own memory, is a compile
 * error. This macro allows such a class, if its description names all its pointers. Put it before the description,
 * outside any namespace. */
#define FERRY_MOVES_AS_BYTES(...) FERRY_MOVES_AS_BYTES_(__VA_ARGS__)

/* Arrays whose elements hold no pointers, or whose pointers this same description names one by one. */
#define FERRY_ARRAY(p, n) FERRY_ARRAY_(#p, p, n) /* n elements */
#define FERRY_BYTES(p, n) FERRY_BYTES_(#p, p, n) /* n bytes */
#define FERRY_STRING(p) FERRY_STRING_(#p, p)     /* a C string; see ferry_direction */
/* Two pointers that enclose an array. */
#define FERRY_SPAN(begin, end) FERRY_SPAN_(#begin, begin, end, FERRY_ELEMENTS_(begin), 1)
/* Elements p[from] to p[to - 1]. `from` may be negative or above zero. */
#define FERRY_RANGE(p, from, to) FERRY_RANGE_(#p, p, from, to, FERRY_ELEMENTS_(p), 1)
/* `length` elements in use, with room for `capacity`. The spare room starts as zeros on the device. After the upload it
 * is transferred like the rest, so a kernel or the host may fill it. */
#define FERRY_CAPACITY(p, length, capacity) FERRY_CAPACITY_(#p, p, length, capacity, FERRY_ELEMENTS_(p), 1)
/* `rows` rows of `columns` elements, whose starts are `stride` elements apart. The gaps are not read or written. */
#define FERRY_STRIDED(p, rows, columns, stride) FERRY_STRIDED_(#p, p, rows, columns, stride)
/* n zeroed elements that exist only on the device. The host's pointer, usually NULL, is left alone. */
#define FERRY_DEVICE_ONLY(p, n) FERRY_DEVICE_ONLY_(#p, p, n)

/* Arrays of pointers to rows, such as `float **`. `lengths` is an array of any integer type. If several objects share a
 * table, and give the same `lengths` address, it must hold the same values for all of them. */
#define FERRY_ROWS(p, rows, columns) FERRY_ROWS_(#p, p, rows, columns, FERRY_ELEMENTS_(*(p)), FERRY_SIZED_(*(p)))
#define FERRY_JAGGED(p, rows, lengths) FERRY_JAGGED_(#p, p, rows, lengths)

/* Objects whose type has the description `name`: one, an array of n, an array of n pointers, a span and a range. */
#define FERRY_OBJECT(name, p) FERRY_OBJECTS_(#p, p, 1, FERRY_TYPE(name), FERRY_LEADS_TO_(name, p))
#define FERRY_ARRAY_OF(name, p, n) FERRY_OBJECTS_(#p, p, n, FERRY_TYPE(name), FERRY_LEADS_TO_(name, p))
#define FERRY_POINTERS_TO(name, p, n) FERRY_ROWS_(#p, p, n, 1, FERRY_TYPE(name), FERRY_LEADS_TO_(name, *(p)))
#define FERRY_SPAN_OF(name, begin, end) FERRY_SPAN_(#begin, begin, end, FERRY_TYPE(name), FERRY_LEADS_TO_(name, begin))
#define FERRY_RANGE_OF(name, p, from, to) FERRY_RANGE_(#p, p, from, to, FERRY_TYPE(name), FERRY_LEADS_TO_(name, p))
/* FERRY_CAPACITY for such objects. A spare object has the pointers that the description names when it is all zeros. */
#define FERRY_CAPACITY_OF(name, p, length, capacity) \
    FERRY_CAPACITY_(#p, p, length, capacity, FERRY_TYPE(name), FERRY_LEADS_TO_(name, p))
/* A described struct held by value. */
#define FERRY_MEMBER(name, lvalue) FERRY_MEMBER_(#lvalue, name, lvalue)
/* n objects of `type`, a `const ferry_type *`. The type of p is ignored: use it for a type chosen at run time. */
#define FERRY_TYPED(p, n, type) FERRY_OBJECTS_(#p, p, n, type, 1)
/* p points `offset` bytes into one described object: to an intrusive list's link, or to the data after a header. */
#define FERRY_INSIDE(name, p, offset) FERRY_INSIDE_(#p, name, p, offset)
/* Adds n objects at an address that is any expression, such as a node found by the description's own loop. */
#define FERRY_INCLUDE(address, n, type) FERRY_INCLUDE_(#address, address, n, type)
/* This object's real size, if that is more or less than sizeof, as with a flexible array member. */
#define FERRY_SIZE(bytes) FERRY_SIZE_(#bytes, bytes)

/* p points into, or just past, data that another statement describes. It adds no data to the graph. */
#define FERRY_REFERENCE(p) FERRY_REFERENCE_(#p, p)
/* p, a pointer or an integer, leads to one described object once the bits in `mask` are cleared. The mask may use the
 * low 12 and the high 16 bits. The second form adds no data to the graph, like FERRY_REFERENCE. */
#define FERRY_TAGGED(name, p, mask) FERRY_TAGGED_(#p, p, mask, FERRY_TYPE(name))
#define FERRY_TAGGED_REFERENCE(p, mask) FERRY_TAGGED_(#p, p, mask, NULL)
/* A function pointer, translated through options.functions. */
#define FERRY_FUNCTION(p) FERRY_WORD_(#p, p, ferry_say_function)
/* NULL on the device, untouched on the host. */
#define FERRY_HOST_ONLY(p) FERRY_WORD_(#p, p, ferry_say_host_only)
/* The value is copied unchanged: for a device pointer, a handle or a sentinel. */
#define FERRY_KEEP(p) FERRY_WORD_(#p, p, ferry_say_keep)

/* By default, data is uploaded and downloaded. Data that is reached through a pointer to const is only uploaded. A
 * string may be a literal, so ferry_download writes to it only if a kernel has changed it.
 * To set a direction, wrap statements in one of the marks below: FERRY_IN(FERRY_ARRAY(p, n)). It applies to everything
 * reachable through them. The innermost mark wins. A block that is reached with two directions gets both.
 * OUT and SCRATCH data start as zeros and an update leaves them alone, but pointers inside them are always uploaded. */
typedef enum ferry_direction {
    FERRY_DIRECTION_INOUT = 0,
    FERRY_DIRECTION_IN = 1,
    FERRY_DIRECTION_OUT = 2,
    FERRY_DIRECTION_SCRATCH = 3
} ferry_direction;

#define FERRY_IN(...) FERRY_MARK_(FERRY_DIRECTION_IN, __VA_ARGS__)           /* only uploaded */
#define FERRY_OUT(...) FERRY_MARK_(FERRY_DIRECTION_OUT, __VA_ARGS__)         /* only downloaded */
#define FERRY_SCRATCH(...) FERRY_MARK_(FERRY_DIRECTION_SCRATCH, __VA_ARGS__) /* neither */
#define FERRY_INOUT(...) FERRY_MARK_(FERRY_DIRECTION_INOUT, __VA_ARGS__)     /* both, also for a string */
/* Use it inside a mark, to give one field's own bytes a different direction from the rest of its struct. */
#define FERRY_FIELD(lvalue) FERRY_FIELD_(#lvalue, lvalue)

/* The root object that this object was reached from, as a `type *`; and options.user. */
#define FERRY_ROOT(type) ((type *)ferry_say_root()) /* NOLINT(bugprone-macro-parentheses) */
#define FERRY_USER (ferry_say_user())

/* ---- Uploading ---- */

/* For options.skip: ferry_update and ferry_download assume that the host has changed no pointer and no count. */
#define FERRY_SKIP_SHAPE_CHECK 8u

/* A graph on a device. */
typedef struct ferry_copy ferry_copy;

/* A host function, and the address of its device version (read that with cudaMemcpyFromSymbol). */
typedef struct ferry_function {
    void (*host)(void);
    void (*device)(void);
} ferry_function;

/* A field that is zero selects its default. A NULL options pointer selects all the defaults. */
typedef struct ferry_options {
    /* "cpu", "cuda" (the caller's current device), "cuda:N", or "auto" (CUDA if it works, else the CPU).
     * The default is FERRY_DEVICE from the environment, else "cuda" in a .cu file and "auto" elsewhere. */
    const char *device;
    /* The cudaStream_t that your kernels use. It must outlive the copy. Update, download and release first wait for it
     * on the caller's thread; if it is NULL, they wait for the whole context. A stream under graph capture is refused.
     * Set it if another stream may be under capture: CUDA ends that capture when a transfer waits for the context.
     * With a stream, ferry waits for other streams only once: it loads its own kernels for the first large interleaved
     * layout or list of objects. CUDA_MODULE_LOADING=EAGER moves that wait to the first upload. */
    void *stream;
    /* Host threads, up to 64. The default is FERRY_THREADS from the environment, else the usable cores up to 16. */
    int threads;
    /* FERRY_USER in descriptions. It must stay valid as long as the host data. */
    void *user;
    /* If not 0, look for mistakes in the descriptions. It is slow. FERRY_VERIFY=1 does the same. Each upload and update
     * looks for host addresses that are not described. They and ferry_download also refuse data in unmapped memory. */
    int verify;
    /* If not 0, allow ferry_reshape on a copy of any size. ferry then keeps a second copy of the data on the host.
     * Above 64 MiB, it keeps only checksums of long arrays without pointers. */
    int reshape;
    /* The table for FERRY_FUNCTION; it is copied. Without one, the CPU device keeps function pointers unchanged. */
    const ferry_function *functions;
    size_t function_count;
    uint64_t internal_; /* set by this header */
    /* FERRY_SKIP_ flags, the checks to leave out. */
    uint64_t skip;
    uint64_t reserved_[7]; /* must be zero */
} ferry_options;

/* Copies `count` objects of `type` at `root`, and all that they reach, to the device, and waits for the copy.
 * Sharing, cycles, pointers into arrays, overlap and alignment are the same on the device.
 * The host data must stay in place until the last download or update. `root` may be NULL if `count` is 0.
 * On FERRY_OK the caller owns `*copy` and frees it with ferry_release().
 * On any other status `*copy` is NULL, nothing stays allocated and ferry_error() says why. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_upload(ferry_copy **copy, const void *root, size_t count,
                                                   const ferry_type *type, const ferry_options *options);

/* ferry_upload, with the type of `root` checked. If `root` points to const, a download does not write to the root
 * objects themselves; the data that they reach is downloaded as described. */
#define FERRY_UPLOAD(copy, name, root, count, options) FERRY_UPLOAD_(copy, name, root, count, options)

/* Uploads a bare `T **` with no description: row i has lengths[i] elements, or `width` if `lengths` is NULL.
 * `lengths` must stay in place like the data. Otherwise as ferry_upload. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_upload_rows(ferry_copy **copy, const void *table, size_t rows,
                                                        size_t element_size, const size_t *lengths, size_t width,
                                                        const ferry_options *options);

/* The same, with the element taken from the type of `table`, and `lengths` of any integer type. */
#define FERRY_UPLOAD_ROWS(copy, table, rows, width, options) FERRY_UPLOAD_ROWS_(copy, table, rows, width, options)
#define FERRY_UPLOAD_JAGGED(copy, table, rows, lengths, options) \
    FERRY_UPLOAD_JAGGED_(copy, table, rows, lengths, options)

/* One root for ferry_upload_roots. */
typedef struct ferry_root {
    const void *host;
    size_t count;
    const ferry_type *type;
    ferry_direction direction; /* applies to all that this root reaches */
    void *device;              /* set by ferry_upload_roots */
} ferry_root;

/* Uploads several roots as one copy, so that they may point into each other. Otherwise as ferry_upload. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_upload_roots(ferry_copy **copy, ferry_root *roots, size_t root_count,
                                                         const ferry_options *options);

/* ---- Using a copy ---- */

/* The (first) root on the device, and root number `index`. NULL for a NULL copy or root, or no such root. */
FERRY_API void *ferry_device(const ferry_copy *copy);
FERRY_API void *ferry_device_root(const ferry_copy *copy, size_t index);

/* The device address of a byte of the graph. NULL for any other address, also one just past an array. */
FERRY_API void *ferry_device_of(const ferry_copy *copy, const void *host);

/* "cpu" or "cuda:N": the device that holds the copy. The text lives as long as the program. */
FERRY_API const char *ferry_device_name(const ferry_copy *copy);

/* Makes the argument for a kernel that takes a struct by value. Copies `bytes` at `host`, which lie in the graph, to
 * `value`, and turns their pointers into device pointers. `value` must not be part of the graph. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_by_value(const ferry_copy *copy, const void *host, size_t bytes,
                                                     void *value);
#define FERRY_BY_VALUE(copy, host, value) ferry_by_value(copy, 1 ? (host) : (value), sizeof *(value), value)

/* Makes the device equal to the host, whatever the host has changed: values, counts, pointers, unions or strings.
 * OUT, SCRATCH and device-only blocks that are still in the graph keep their contents.
 * The root keeps its device address, and so does each block that has neither moved nor grown on the host. A block
 * counts as grown if a new block is adjacent to it or overlaps it. If the root would have to move, nothing is sent and
 * the call fails with FERRY_SHAPE_CHANGED; use ferry_reshape. A single root that is a local or global variable usually
 * has room for 16 KiB of other variables on each side. Any other mistake in the graph also changes nothing.
 * But if memory runs out or the driver fails while a new shape is being sent, the copy can only be released. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_update(ferry_copy *copy);

/* Waits for the kernels, and copies INOUT and OUT data back into the host's objects. Pointers that a kernel has set
 * become host pointers.
 * These failures are reported before any host byte changes: a failed kernel; in a .cu file, a failed launch; and a
 * pointer or a count that the host has changed and not sent (FERRY_SHAPE_CHANGED).
 * FERRY_BAD_POINTER is reported after everything else was downloaded, and names a pointer that a kernel changed. Either
 * it leads outside the copy, and the host keeps its old value; or it leads to data that is not downloaded, which
 * ferry_fetch can still read. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_download(ferry_copy *copy);

/* Update or download only `count` objects at `host`, and all that they reach except through references. The objects
 * must be in the copy already, as described objects or as their members. The first call builds an index of the copy;
 * after that, the cost depends only on the data that is transferred. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_update_objects(ferry_copy *copy, const void *host, size_t count,
                                                           const ferry_type *type);
FERRY_API FERRY_CHECKED_ ferry_status ferry_download_objects(ferry_copy *copy, const void *host, size_t count,
                                                             const ferry_type *type);
#define FERRY_UPDATE(copy, name, host, count) FERRY_MOVE_(ferry_update_objects, copy, name, host, count)
#define FERRY_DOWNLOAD(copy, name, host, count) FERRY_MOVE_(ferry_download_objects, copy, name, host, count)

/* The same for scattered objects, in one transfer. `hosts` is an array of `count` pointers, each to one object. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_update_each(ferry_copy *copy, const void *const *hosts, size_t count,
                                                        const ferry_type *type);
FERRY_API FERRY_CHECKED_ ferry_status ferry_download_each(ferry_copy *copy, const void *const *hosts, size_t count,
                                                          const ferry_type *type);
#define FERRY_UPDATE_EACH(copy, name, hosts, count) FERRY_MOVE_EACH_(ferry_update_each, copy, name, hosts, count)
#define FERRY_DOWNLOAD_EACH(copy, name, hosts, count) FERRY_MOVE_EACH_(ferry_download_each, copy, name, hosts, count)

/* Update or download only `bytes` at `host`, which lie in one block of the graph. Pointers there are not followed.
 * The call fails if the range splits a pointer, or holds no data of that direction. An update also fails if an object
 * there now leads outside the copy, and a download if the host has changed such an object's shape. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_update_range(ferry_copy *copy, const void *host, size_t bytes);
FERRY_API FERRY_CHECKED_ ferry_status ferry_download_range(ferry_copy *copy, const void *host, size_t bytes);

/* Waits for the device, then frees the copy. It downloads nothing. NULL is ignored. */
FERRY_API void ferry_release(ferry_copy *copy);

/* What a copy holds, and what it has moved. */
typedef struct ferry_counts {
    size_t objects;      /* described objects; one that overlapping arrays share may count more than once */
    size_t pointers;     /* pointers in the graph, NULL ones too */
    size_t bytes;        /* described bytes, each counted once */
    size_t device_bytes; /* the same with padding, device-only arrays and unused room */
    size_t transfers;    /* copy operations requested from the device so far */
    size_t bytes_up, bytes_down;
    size_t reserved_[9];
} ferry_counts;

/* All zeros for a NULL copy. */
FERRY_API ferry_counts ferry_count(const ferry_copy *copy);

/* ---- Reusing a copy ---- */

/* Like ferry_update, but it keeps what kernels have changed since the data was last transferred, and the root may move.
 * It sends only what the host has changed.
 * It fails with FERRY_SHAPE_CHANGED, names the place and changes nothing if both sides changed the same field, or if
 * the host has removed data that a kernel changed. Fields in one aligned 8-byte word count as one field, unless a
 * description shows that they are separate. In a copy above 1 MiB (64 MiB with options.reshape), each 4,096 bytes of a
 * long array count as one field.
 * A copy that was uploaded with more than 1,024 pointers needs options.reshape. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_reshape(ferry_copy *copy);

/* The same, after root number `index` has moved to `host` or changed its `count` (for a bare table, of rows). */
FERRY_API FERRY_CHECKED_ ferry_status ferry_reshape_root(ferry_copy *copy, size_t index, const void *host,
                                                         size_t count);

/* Whether the last update or reshape moved any block on the device. If so, get your device addresses again. */
FERRY_API int ferry_moved(const ferry_copy *copy);

/* Read or write `bytes` where a pointer leads now on the device. `field` is the host address of that pointer, in the
 * graph. So these calls work after a kernel swapped two buffers, and for SCRATCH and device-only arrays.
 * The bytes must hold no pointers. `values` is any host memory, but ferry_fetch does not write to IN data.
 * The macros transfer n elements, and use `p` as `values`. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_fetch(ferry_copy *copy, const void *field, void *values, size_t bytes);
FERRY_API FERRY_CHECKED_ ferry_status ferry_send(ferry_copy *copy, const void *field, const void *values, size_t bytes);
#define FERRY_FETCH(copy, p, n) ferry_fetch(copy, &(p), p, (size_t)(n) * sizeof *(p))
#define FERRY_SEND(copy, p, n) ferry_send(copy, &(p), p, (size_t)(n) * sizeof *(p))

/* ---- Asynchronous transfers ---- */

/* These return at once. The transfers run in order. Each waits for the work that was queued on options.stream (or in
 * the whole context) before the call, and may overlap with kernels that are launched later.
 * Until ferry_wait returns, neither the host nor a kernel may change the transferred data or its shape, or read the
 * data at its destination. The process must not fork in that time.
 * An update does not touch OUT and SCRATCH data, unless its block has to move. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_update_async(ferry_copy *copy);
FERRY_API FERRY_CHECKED_ ferry_status ferry_download_async(ferry_copy *copy);
FERRY_API FERRY_CHECKED_ ferry_status ferry_update_range_async(ferry_copy *copy, const void *host, size_t bytes);
FERRY_API FERRY_CHECKED_ ferry_status ferry_download_range_async(ferry_copy *copy, const void *host, size_t bytes);

/* Waits for those transfers, and returns the first failure. Transfers after a failed one do not run.
 * Every other call that transfers data or frees the copy does this first. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_wait(ferry_copy *copy);

/* ---- Flat layouts: the same descriptions, and no pointers on the device ---- */

/* The rows of a graph on a device, as one array. */
typedef struct ferry_flat ferry_flat;

/* The order of the values in that array. */
typedef enum ferry_layout {
    FERRY_FLAT_JAGGED,     /* all rows one after the other, with their offsets */
    FERRY_FLAT_BY_OBJECT,  /* value k of object i is at i * width + k */
    FERRY_FLAT_INTERLEAVED /* value k of object i is at k * objects + i */
} ferry_layout;

/* What a kernel needs to use a flat layout. */
typedef struct ferry_flat_view {
    void *values;             /* on the device */
    const size_t *offsets;    /* jagged, on the device: row r is values[offsets[r]] to values[offsets[r + 1] - 1] */
    const size_t *first_rows; /* jagged, on the device: object i has rows first_rows[i] to first_rows[i + 1] - 1 */
    size_t value_count, rows, objects;
    size_t width; /* values in each object; 0 if jagged */
    size_t reserved_[5];
} ferry_flat_view;

/* Uploads, as one array, the rows that `count` objects at `root` reach. Each array of type `element` that a description
 * names is a row; a NULL one is an empty row. Other data and spare capacity are not uploaded. To add an array that is a
 * member of a struct, use FERRY_INCLUDE. An array that is reached twice is stored twice.
 * An object's own rows come first, in the order of its statements; then those of the objects that it leads to, breadth
 * first. FERRY_IN and FERRY_OUT apply to flat layouts too.
 * In C, if `element` is a struct, one statement must name all its arrays: C cannot tell structs of one size apart.
 * BY_OBJECT and INTERLEAVED need objects of equal shape; otherwise the error names the first difference.
 * On FERRY_OK the caller owns `*flat`; otherwise it is NULL. Options and lifetimes are as for ferry_upload. */
#define FERRY_FLATTEN(flat, name, root, count, element, layout, options) \
    FERRY_FLATTEN_(flat, name, root, count, element, layout, options)

/* The jagged layout of a bare `T **`, as one object. `lengths` is an array of any integer type. */
#define FERRY_FLATTEN_JAGGED(flat, table, rows, lengths, options) \
    FERRY_FLATTEN_JAGGED_(flat, table, rows, lengths, options)

/* The layout's device addresses and sizes. All zeros if `flat` is NULL. */
FERRY_API ferry_flat_view ferry_flat_device(const ferry_flat *flat);

/* The index in `values` of the value at a host address, or FERRY_NO_INDEX. The first call is slower: it sorts rows. */
FERRY_API size_t ferry_flat_index(ferry_flat *flat, const void *host);
#define FERRY_NO_INDEX SIZE_MAX

/* As ferry_update, ferry_download and ferry_release. An update accepts rows that have moved on the host, and the view
 * stays the same. FERRY_SHAPE_CHANGED names a row that was added, removed or resized; for a download, also one that has
 * moved. A download gives FERRY_BAD_POINTER if an array is stored twice and the two differ. After either failure,
 * nothing has changed. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_flat_update(ferry_flat *flat);
FERRY_API FERRY_CHECKED_ ferry_status ferry_flat_download(ferry_flat *flat);
FERRY_API void ferry_flat_release(ferry_flat *flat);

/* ---- Images: the same descriptions, to a file or to memory ----
 *
 * An image is a serialised graph. It holds all described data, whatever its direction.
 * Spare capacity becomes zeros. Host-only and device-only pointers become NULL, and so does a FERRY_KEEP pointer that
 * holds an address; a FERRY_KEEP integer keeps its value.
 * A function must be in options.functions for the save and for the load. A load fails with FERRY_WRONG_TYPE if a
 * described pointer has moved in its struct or leads to another type.
 * The options `device`, `stream` and `reshape` are ignored. */

/* Flags for options.skip. */
#define FERRY_SKIP_CHECKSUM 1u       /* write no checksums, and compare none */
#define FERRY_SKIP_WALK 2u           /* a load checks only the root's type: for an image from the same program */
#define FERRY_SKIP_FUNCTION_NAMES 4u /* a load finds functions by their position in options.functions */

/* Writes `count` objects at `root`, and all that they reach, to a file. An old file is replaced atomically, once the
 * new one is on the disk, so killing the process cannot damage it. The new file gets the old one's owner, group, mode
 * and access list, or the call fails. A device, a pipe or an open file such as /dev/stdout is written in place. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_save(const char *path, const void *root, size_t count,
                                                 const ferry_type *type, const ferry_options *options);

/* Reads an image into one block of host memory, with the shape that was saved. `*count` gets the number of root
 * objects; if `count` is NULL, there must be exactly one. You may change and upload the data, but must not free or
 * reallocate any part of it.
 * On FERRY_OK the caller frees `*root` with ferry_unload(). It is NULL if there are no objects, and after a failure. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_load(const char *path, void **root, size_t *count, const ferry_type *type,
                                                 const ferry_options *options);

/* The same, with the type of `root` checked: a `T *` to save, a `T **` to load. */
#define FERRY_SAVE(path, name, root, count, options) FERRY_SAVE_(path, name, root, count, options)
#define FERRY_LOAD(path, name, root, count, options) FERRY_LOAD_(path, name, root, count, options)

/* The same in memory. After a save, the caller frees `*bytes` with free(); it is NULL after a failure.
 * A load copies the data, so `bytes` may be freed after it. */
FERRY_API FERRY_CHECKED_ ferry_status ferry_save_memory(void **bytes, size_t *size, const void *root, size_t count,
                                                        const ferry_type *type, const ferry_options *options);
FERRY_API FERRY_CHECKED_ ferry_status ferry_load_memory(const void *bytes, size_t size, void **root, size_t *count,
                                                        const ferry_type *type, const ferry_options *options);

/* The same through a callback, for example to use a socket. The callback runs on the caller's thread, and must transfer
 * all `size` bytes, from 1 to FERRY_LARGEST_PIECE. It returns 0, or an errno value: ENODATA if the data ends early. A
 * load asks for the same pieces that the save wrote, and never reads past the image's end. */
#define FERRY_LARGEST_PIECE ((size_t)1 << 19)
typedef int ferry_writer(void *context, const void *bytes, size_t size);
typedef int ferry_reader(void *context, void *bytes, size_t size);
FERRY_API FERRY_CHECKED_ ferry_status ferry_save_stream(ferry_writer *write, void *context, const void *root,
                                                        size_t count, const ferry_type *type,
                                                        const ferry_options *options);
FERRY_API FERRY_CHECKED_ ferry_status ferry_load_stream(ferry_reader *read, void *context, void **root, size_t *count,
                                                        const ferry_type *type, const ferry_options *options);

/* Frees a loaded graph, given the root that the load returned. NULL, or any other address, is ignored. */
FERRY_API void ferry_unload(void *root);

/* ---- The process ---- */

/* The number of GPUs that the driver shows; 0 without a driver. It creates no context, but it initialises CUDA, so a
 * child that is forked afterwards cannot use a GPU. */
FERRY_API int ferry_gpu_count(void);

/* Frees what the library keeps for speed: cached device memory, staging buffers, work memory and idle threads.
 * Copies stay valid. */
FERRY_API void ferry_trim(void);

#ifdef __cplusplus
}
#endif

#include "ferry_macros.h"

#endif
