/* The inspector that libferry_auto installs, with answers for when there is none. See ferry_inspector.h. */
#ifndef FERRY_BASE_INSPECTOR_H
#define FERRY_BASE_INSPECTOR_H

#include "base/base.h"

#include <ferry_inspector.h>

extern _Atomic(const ferry_inspector *) ferry__installed_inspector;
extern _Atomic(ferry_allocation_prefetcher *) ferry__installed_prefetcher;

/* NULL in a program without libferry_auto. */
static inline const ferry_inspector *current_inspector(void) {
    return atomic_load_explicit(&ferry__installed_inspector, memory_order_acquire);
}

static inline ferry_allocation_prefetcher *current_prefetcher(void) {
    return atomic_load_explicit(&ferry__installed_prefetcher, memory_order_acquire);
}

static inline bool is_automatic_type(const ferry_type *type) {
    const ferry_inspector *inspector = current_inspector();
    return inspector && inspector->is_automatic(type);
}

/* Adds what the inspector knows to this thread's error, which reports a kernel's fault. Returns `status`. */
ferry_status ferry__explain_kernel_fault(ferry_status status);

#endif
