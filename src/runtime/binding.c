#include "runtime/binding.h"

#include "base/inspector.h"
#include "runtime/lifecycle.h"
#include "runtime/options.h"

void ferry__binding_leave(const struct device_scope *scope) {
    scope->device->operations->leave(scope->device, &scope->saved);
}

ferry_status ferry__binding_open(struct device_binding *binding, struct device_scope *scope, struct graph *graph,
                                 const ferry_options *options, ferry_options *chosen) {
    const char *device_source;
    ferry__start();
    ferry_status status = ferry__options_read(options, chosen, &device_source);
    if (status == FERRY_OK) status = ferry__device_open(&scope->device, &scope->saved, chosen->device, device_source);
    if (status != FERRY_OK) return status;
    struct device *device = scope->device;
    *binding = (struct device_binding){.device = device, .stream = chosen->stream, .threads = chosen->threads};
    scope->saved.has_stream = binding->stream != NULL;
    scope->traffic = &binding->traffic;
    scope->threads = graph->threads = chosen->threads;
    graph->user = chosen->user;
    graph->has_functions = chosen->function_count > 0;
    graph->device_bytes = device->memory_bytes;
    if (binding->stream && (status = device->operations->check_stream(device, binding->stream)) != FERRY_OK)
        ferry__binding_leave(scope);
    return status;
}

ferry_status ferry__binding_enter_now(struct device_binding *binding, struct device_scope *scope) {
    struct device *device = binding->device;
    *scope = (struct device_scope){.device = device, .threads = binding->threads, .traffic = &binding->traffic};
    if (!device->operations->is_shut_down(device)) {
        const ferry_status status = device->operations->enter(device, &scope->saved);
        scope->saved.has_stream = binding->stream != NULL;
        if (status != FERRY_OK || scope->saved.epoch == binding->block.epoch) return status;
        ferry__binding_leave(scope);
    }
    return ferry__fail(FERRY_DEVICE_FAILED,
                       "%s: the device was reset, which destroyed this copy. Release it and upload again",
                       device->name);
}

ferry_status ferry__binding_enter(struct device_binding *binding, struct device_scope *scope) {
    ferry_status status = ferry__binding_enter_now(binding, scope);
    if (status != FERRY_OK) return status;
    status = binding->device->operations->wait(binding->device, &scope->saved, binding->stream);
    if (status != FERRY_OK) ferry__binding_leave(scope);
    return status;
}

void ferry__binding_close(struct device_binding *binding, struct block *more, size_t count) {
    struct device *device = binding->device;
    struct saved_context saved;
    if (device->operations->is_shut_down(device)) return;
    const bool is_entered = device->operations->enter(device, &saved) == FERRY_OK;
    /* After a reset the stream is gone too. If waiting fails, a kernel may still use the blocks. */
    const bool is_unused =
        is_entered && (saved.epoch != binding->block.epoch ||
                       device->operations->wait_to_free(device, &saved, binding->stream) == FERRY_OK);
    for (size_t i = 0; i <= count; i++) {
        struct block *block = i < count ? &more[i] : &binding->block;
        if (is_unused)
            ferry__block_return(device, &saved, block);
        else
            ferry__block_abandon(device, block);
    }
    if (is_entered) device->operations->leave(device, &saved);
}

ferry_status ferry__binding_check_launch(const struct device_binding *binding, const char *(*pending)(void)) {
    const char *error = binding->device->is_gpu ? pending() : NULL;
    if (!error) return FERRY_OK;
    return ferry__explain_kernel_fault(ferry__fail(
        FERRY_KERNEL_FAILED,
        "%s: a kernel launch, or another CUDA call, failed: %s. Nothing was copied. Check the launch's grid, "
        "block and -arch; cudaGetLastError() clears an error that you have handled",
        binding->device->name, error));
}
