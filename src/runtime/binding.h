/* A block on a device, with the stream and threads that serve it: what a copy and a flat layout have in common. */
#ifndef FERRY_BINDING_H
#define FERRY_BINDING_H

#include "describe/walk.h"
#include "pack/pipeline.h"

struct device_binding {
    struct device *device;
    struct block block;
    void *stream;
    int threads;
    struct traffic traffic;
};

/* Reads the options and the environment into `chosen`, opens the device, and completes `graph`. */
ferry_status ferry__binding_open(struct device_binding *binding, struct device_scope *scope, struct graph *graph,
                                 const ferry_options *options, ferry_options *chosen);
/* Enters the device; and in the second case waits for the user's work on it.
 * On success these three leave the device entered; call ferry__binding_leave. */
ferry_status ferry__binding_enter_now(struct device_binding *binding, struct device_scope *scope);
ferry_status ferry__binding_enter(struct device_binding *binding, struct device_scope *scope);
void ferry__binding_leave(const struct device_scope *scope);

/* Waits for the user's work, and gives back the binding's block and `count` more. */
void ferry__binding_close(struct device_binding *binding, struct block *more, size_t count);

/* Fails if the binding is on a GPU and `pending` returns the text of an error. */
ferry_status ferry__binding_check_launch(const struct device_binding *binding, const char *(*pending)(void));

#endif
