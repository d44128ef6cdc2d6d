/* One walk from start to end: its roots, its walkers and its failures. */
#include "describe/walker.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static struct walker outside_any_walk;
_Thread_local struct walker *ferry__current __attribute__((tls_model("initial-exec"))) = &outside_any_walk;

void ferry__walk_stop(struct walker *walker) { atomic_store(&walker->walk->stopped, true); }

void ferry__walk_no_memory(struct walker *walker) {
    ferry__fault_no_memory(walker->walk->fault);
    ferry__walk_stop(walker);
}

void ferry__walk_refuse_as(struct walker *walker, ferry_status status, const struct edge *edge, const char *format,
                           ...) {
    if (has_stopped(walker->walk)) return;
    char cause[CAUSE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    struct observer *observer = walker->observer;
    if (observer && observer->see_refused) observer->see_refused(observer, walker, edge);
    ferry__fault(walker->walk->fault, status, edge->slot, "%s", cause);
    spin_lock(&walker->walk->fault->locked);
    walker->walk->fault->is_from_statement = true;
    spin_unlock(&walker->walk->fault->locked);
    ferry__walk_stop(walker);
}

uintptr_t ferry__walk_object(const struct walker *walker) { return walker->object; }

const ferry_type *ferry__walk_type(const struct walker *walker) { return walker->type; }

bool ferry__walk_is_in_object(const struct walker *walker, uintptr_t address) {
    return address - walker->object < walker->object_size;
}

void ferry__walk_remember(struct walker *walker, struct vector *list, const void *item, size_t size) {
    if (walker->checks) return;
    spin_lock(&walker->walk->locked);
    void *room = ferry__vector_add(list, size, 1);
    if (room) memcpy(room, item, size);
    spin_unlock(&walker->walk->locked);
    if (!room) ferry__walk_no_memory(walker);
}

void ferry__walker_start(struct walker *walker, struct walk *walk, struct observer *observer, int index) {
    memset(walker, 0, offsetof(struct walker, unkept_hashes));
    walker->quick_limit = observer || walk->fence || walk->lists_aligned_blocks ? 0 : QUICK_LIMIT;
    walker->next = walker->statements;
    walker->hash_next = walker->hash_end = walker->unkept_hashes + 1;
    walker->unkept_hashes[0] = 0;
    walker->alignment = MIN_ALIGNMENT;
    walker->screened = walk->inspector ? FERRY_SITE_AUTOMATIC_ : 0;
    walker->logs_shape = walk->shape != NULL;
    walker->probed = walk->probed;
    walker->walk = walk;
    walker->observer = observer;
    walker->index = index;
    walker->claimer.claims = &walk->claims;
}

struct walker *ferry__walker_of(struct walk *walk, int worker) {
    return worker ? &walk->others[worker - 1] : walk->first;
}

static void start_with_placer(struct walker *walker, struct walk *walk, struct observer *observer, int index) {
    ferry__walker_start(walker, walk, observer, index);
    if (walk->consumer && !(walker->placer = walk->consumer->add_placer(walk->consumer, walker)))
        ferry__walk_no_memory(walker);
}

bool ferry__walk_add_walkers(struct walk *walk) {
    const size_t others = (size_t)walk->graph->threads - 1;
    if (walk->others || others == 0) return others > 0;
    walk->others = ferry__arena_take(&walk->claims.arena, others * sizeof *walk->others);
    if (!walk->others) ferry__walk_no_memory(walk->first);
    for (size_t i = 0; walk->others && i < others; i++) start_with_placer(&walk->others[i], walk, NULL, (int)i + 1);
    return walk->others != NULL;
}

NOINLINE void ferry__walker_run(struct walker *walker, void (*job)(struct walker *walker, void *context),
                                void *context) {
    struct walker *const outer = ferry__current;
    jmp_buf escape, *const outer_escape = walker->escape;
    ferry__current = walker;
    walker->escape = &escape;
    if (!outer_escape) walker->stack_top = (uintptr_t)__builtin_frame_address(0);
    if (!setjmp(escape)) job(walker, context);
    walker->escape = outer_escape;
    ferry__current = outer;
}

void ferry__walker_escape(struct walker *walker) {
    if (walker->escape) longjmp(*walker->escape, 1);
}

void ferry__say_root(struct walker *walker, const struct root *root) {
    /* Other types are asked about when they get their kind, which plain data never does. */
    if (!root->type.describe && is_automatic_type(&root->type)) atomic_store(&walker->walk->types->has_automatic, true);
    const ferry_site site = {.text = "root", .flags = root->table.site_flags};
    struct edge edge = {.kind = EDGE_ROOT, .site = &site, .first = root->host, .direction = root->direction};
    edge.first_index = root - walker->walk->graph->roots;
    begin_object(walker, root->host);
    walker->object_size = 0;
    walker->type = NULL;
    walker->direction = root->direction;
    if (root->is_table) {
        struct table table = root->table;
        if (root->is_const) edge.direction = GOES_UP;
        ferry__table_follow(walker, &edge, &table, &root->type);
    } else if (ferry__edge_prepare(walker, &edge, (long long)root->count, &root->type)) {
        ferry__edge_say(walker, &edge, INFO_ROOT | (root->is_const ? INFO_CONST_ROOT : 0));
    }
    end_object(walker);
}

static void start_root_scope(struct root_scope *scope) {
    ferry__claims_free(&scope->claims);
    memset(&scope->claims, 0, sizeof scope->claims);
    scope->claimer = (struct claimer){.claims = &scope->claims};
}

/* The root's own tasks are on the stack. What uses FERRY_ROOT is described anew for each root object. */
static void walk_each_root_object(struct walk *walk, const struct root *root) {
    struct walker *walker = walk->first;
    struct root_scope *scope = walk->root_scope;
    if (walker->tasks.count == 0) return;
    struct task task = *(struct task *)walker->tasks.items;
    walker->tasks.count = 0;
    scope->root = root;
    for (size_t i = 0; i < root->count && !has_stopped(walk); i++) {
        if (scope->asking_types) start_root_scope(scope);
        walker->context = root->host + i * root->type.size;
        task.head = walker->context << ADDRESS_SHIFT | (task.head & 0xffff) | TASK_CLAIMED;
        task.count = 1;
        push_task(walker, task);
        ferry__tasks_finish(walk);
    }
    scope->root = NULL;
}

static void walk_root(struct walk *walk, const struct root *root) {
    struct walker *walker = walk->first;
    walker->context = root->context ? root->context : root->host;
    walker->has_own_context = root->context != 0;
    walker->ancestors = 0;
    begin_batch(walker, 0);
    log_head(walker, walker->shape.number, make_head((uintptr_t)(root - walk->graph->roots), 0, HEAD_ROOT));
    ferry__say_root(walker, root);
    ferry__hand_over(walker);
    if (walk->root_scope && !root->is_table && !root->context)
        walk_each_root_object(walk, root);
    else
        ferry__tasks_finish(walk);
}

static int compare_far_bases(const void *left, const void *right) {
    const struct far_base *a = left, *b = right;
    return a->host != b->host ? compare_words(a->host, b->host) : compare_words(a->first, b->first);
}

/* Blocks that share a base must keep their distance from each other. */
static void settle_far_bases(struct walk *walk) {
    struct vector *list = &walk->result->far_bases;
    struct far_base *bases = list->items;
    if (list->count == 0) return;
    qsort(bases, list->count, sizeof *bases, compare_far_bases);
    size_t last = 0;
    for (size_t i = 1; i < list->count; i++) {
        if (bases[i].host != bases[last].host)
            bases[++last] = bases[i];
        else if (bases[i].first != bases[i - 1].first)
            ferry__log_run(walk->first, bases[i - 1].first, bases[i].first - bases[i - 1].first, RUN_GAP);
    }
    list->count = last + 1;
}

static int compare_device_arrays(const void *left, const void *right) {
    const struct device_array *a = left, *b = right;
    return a->slot != b->slot ? compare_words(a->slot, b->slot) : compare_words(b->bytes, a->bytes);
}

static void settle_device_arrays(struct vector *list) {
    struct device_array *arrays = list->items;
    if (list->count == 0) return;
    qsort(arrays, list->count, sizeof *arrays, compare_device_arrays);
    size_t last = 0;
    for (size_t i = 1; i < list->count; i++)
        if (arrays[i].slot != arrays[last].slot) arrays[++last] = arrays[i];
    list->count = last + 1;
}

static NOINLINE void walk_roots(struct observer *observer, struct walker *walker) {
    struct walk *walk = walker->walk;
    if (observer) {
        if (setjmp(observer->escape)) return;
    }
    for (size_t i = 0; i < walk->graph->root_count && !has_stopped(walk); i++) walk_root(walk, &walk->graph->roots[i]);
}

static bool has_many_roots(const struct graph *graph) {
    size_t objects = 0;
    for (const struct root *root = graph->roots; root < graph->roots + graph->root_count; root++)
        if (root->type.describe && !root->is_table && !root->context) objects += min_size(root->count, 2);
    return objects > 1;
}

static void close_walk(struct walk *walk) {
    struct walk_result *result = walk->result;
    if (atomic_load(&walk->claims.out_of_memory) ||
        (walk->root_scope && atomic_load(&walk->root_scope->claims.out_of_memory)))
        ferry__walk_no_memory(walk->first);
    if (!has_stopped(walk)) {
        settle_far_bases(walk);
        settle_device_arrays(&result->device_arrays);
        ferry__log_long_runs(walk);
    }
    if (walk->shape && !has_stopped(walk)) ferry__shape_close(walk);
    for (int worker = walk->others ? walk->graph->threads - 1 : 0; worker >= 0; worker--) {
        struct walker *walker = ferry__walker_of(walk, worker);
        ferry__log_close(walker);
        ferry__strings_free(walker);
        ferry__vector_free(&walker->tasks);
        result->alignment = max_size(result->alignment, walker->alignment);
        result->tail_padding = max_size(result->tail_padding, walker->tail_padding);
        result->objects += walker->objects;
    }
    result->has_length_arrays = atomic_load(&walk->has_length_arrays);
    ferry__vector_free(&walk->long_runs);
    ferry__claims_free(&walk->claims);
}

struct walk_job {
    const struct graph *graph;
    const struct walk_options *options;
    void (*lead)(struct observer *observer, struct walker *walker);
    struct type_table *types;
    struct root_scope *root_scope;
    bool is_stopped, needs_root_scope;
};

static void run_lead(struct walker *walker, void *context) {
    const struct walk_job *job = context;
    job->lead(job->options->observer, walker);
}

static void walk_once(struct walk_result *result, struct walk_job *job, struct fault *fault) {
    const struct walk_options *options = job->options;
    struct walker first;
    struct walk walk = {.graph = job->graph,
                        .result = result,
                        .fault = fault,
                        .types = job->types,
                        .shape = options->shape,
                        .consumer = options->consumer,
                        .fence = options->fence,
                        .inspector = current_inspector(),
                        .root_scope = job->root_scope,
                        .first = &first,
                        .has_many_roots = has_many_roots(job->graph),
                        .lists_aligned_blocks = options->lists_aligned_blocks};
    *result = (struct walk_result){0};
    start_with_placer(&first, &walk, options->observer, 0);
    first.context = job->graph->root_count ? job->graph->roots[0].host : 0;
    ferry__walker_run(&first, run_lead, job);
    close_walk(&walk);
    job->is_stopped = has_stopped(&walk);
    job->needs_root_scope = atomic_load(&walk.needs_root_scope);
}

static NOINLINE void walk_with_root_scope(struct walk_result *result, struct walk_job *job, struct fault *fault) {
    struct root_scope scope = {.claimer.claims = &scope.claims};
    job->root_scope = &scope;
    walk_once(result, job, fault);
    job->root_scope = NULL;
    ferry__claims_free(&scope.claims);
}

/* An observer that cannot start again has a root scope from the beginning. */
static void run_job(struct walk_result *result, struct walk_job *job, struct fault *fault) {
    if (!job->options->observer || job->options->observer->allows_restart || !has_many_roots(job->graph)) {
        walk_once(result, job, fault);
        if (!job->needs_root_scope || job->options->consumer || fault->status != FERRY_OK) return;
        ferry__walk_result_free(result);
        if (job->options->shape) ferry__shape_log_free(job->options->shape);
    }
    walk_with_root_scope(result, job, fault);
}

static NOINLINE void run_job_with_own_types(struct walk_result *result, struct walk_job *job, struct fault *fault) {
    struct type_table types = {0};
    job->types = &types;
    run_job(result, job, fault);
    job->types = NULL;
    ferry__arena_free(&types.arena);
}

bool ferry__walk_with(struct walk_result *result, const struct graph *graph, const struct walk_options *options,
                      struct fault *fault) {
    struct walk_job job = {graph, options, walk_roots, .types = options->shape ? options->shape->types : NULL};
    (job.types ? run_job : run_job_with_own_types)(result, &job, fault);
    return !job.is_stopped;
}

void ferry__walk(struct walk_result *result, const struct graph *graph, struct observer *observer,
                 struct fault *fault) {
    ferry__walk_with(result, graph, &(struct walk_options){.observer = observer}, fault);
}

void ferry__observe(const struct graph *graph, struct observer *observer, struct fault *fault,
                    void (*lead)(struct observer *observer, struct walker *walker)) {
    struct walk_result unused;
    struct walk_job job = {graph, &(struct walk_options){.observer = observer}, .lead = lead};
    run_job_with_own_types(&unused, &job, fault);
    ferry__walk_result_free(&unused);
}

bool ferry__walk_root(struct walker *walker) {
    walk_root(walker->walk, &walker->walk->graph->roots[0]);
    return !has_stopped(walker->walk);
}

void ferry__walk_set_context(struct walker *walker, uintptr_t root) { walker->context = root; }

bool ferry__walk_describe(struct walker *walker, uintptr_t object, const ferry_type *type, unsigned direction) {
    const struct graph *graph = walker->walk->graph;
    const struct root *root = graph->roots;
    if (graph->root_count && !root->context && is_same_type(type, &root->type) &&
        object - root->host < root->count * type->size)
        walker->context = object;
    begin_object(walker, object);
    walker->type = type;
    walker->object_size = type->size;
    walker->direction = direction;
    if (type->describe) type->describe((void *)object);
    return !has_stopped(walker->walk);
}

void ferry__walk_result_free(struct walk_result *result) {
    struct log *logs[] = {&result->runs, &result->slots, &result->strings};
    for (size_t i = 0; i < sizeof logs / sizeof *logs; i++) {
        ferry__arena_free(&logs[i]->arena);
        ferry__vector_free(&logs[i]->blocks);
    }
    ferry__vector_free(&result->anchors);
    ferry__vector_free(&result->far_bases);
    ferry__vector_free(&result->device_arrays);
}
