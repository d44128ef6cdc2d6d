/* What the library asks of Linux, threads and dlopen aside. */
#ifndef FERRY_OS_H
#define FERRY_OS_H

#include "base/base.h"

#define HUGE_PAGE (2 * MIB)

/* Zeroed pages, or NULL. If all of them will be used, huge pages are asked for. */
void *ferry__os_map(size_t bytes, bool is_dense);
void ferry__os_unmap(void *pages, size_t bytes);

/* Asks for huge pages under a block of the heap that will all be used. */
void ferry__os_will_fill(void *block, size_t bytes);
/* Whether the word is an address of this process, readable or not. */
bool ferry__os_is_mapped(uintptr_t address);

int ferry__os_usable_cores(void);
size_t ferry__os_memory_bytes(void);
uint64_t ferry__os_nanoseconds(void);

struct mapping {
    uintptr_t start, end;
    bool writable;
};

/* This thread's stack above `frame`, or the program's global data, if that holds the address. Otherwise zeros. */
struct mapping ferry__os_variables_around(uintptr_t address, uintptr_t frame);

/* Appends the process's readable mappings, in address order. */
bool ferry__os_mappings(struct vector *mappings);

#endif
