#include "base/inspector.h"

_Atomic(const ferry_inspector *) ferry__installed_inspector;
_Atomic(ferry_allocation_prefetcher *) ferry__installed_prefetcher;

ferry_status ferry_set_inspector(const ferry_inspector *inspector) {
    if (inspector && inspector->size < sizeof *inspector)
        return ferry__fail(FERRY_BAD_ARGUMENT, "ferry_set_inspector: the inspector is older than libferry %s",
                           FERRY_VERSION);
    atomic_store_explicit(&ferry__installed_inspector, inspector, memory_order_release);
    return FERRY_OK;
}

void ferry_set_allocation_prefetcher(ferry_allocation_prefetcher *prefetcher) {
    atomic_store_explicit(&ferry__installed_prefetcher, prefetcher, memory_order_release);
}

ferry_status ferry__explain_kernel_fault(ferry_status status) {
    const ferry_inspector *inspector = current_inspector();
    char more[CAUSE_BYTES] = "";
    if (inspector) inspector->explain_fault(more, sizeof more);
    return *more ? ferry__fail(status, "%s. %s", ferry_error(), more) : status;
}
