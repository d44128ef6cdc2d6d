#include "base/thread_pool.h"

#include "base/os.h"

#include <pthread.h>
#include <signal.h>

/* An upload is several jobs in a row, and waking a thread takes longer than the shorter ones. */
enum { SPIN_NANOSECONDS = 500000 };

static struct {
    _Alignas(CACHE_LINE) _Atomic uint64_t open; /* the job's serial number * 256 + its threads; 0 between jobs */
    atomic_bool stopping;
    void (*job)(void *context, int worker);
    void *context;

    _Alignas(CACHE_LINE) atomic_int inside;

    _Alignas(CACHE_LINE) atomic_bool taken;
    atomic_int sleepers;
    uint64_t serial;
    int helpers; /* that were asked for so far */
    struct helper {
        pthread_t thread;
        bool exists;
        int last; /* of the helpers that were asked for with it */
    } all[MAX_THREADS];
} pool;

static pthread_mutex_t sleep_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t wake = PTHREAD_COND_INITIALIZER;

static void wake_sleepers(void) {
    /* Past the lock, each counted sleeper is waiting. */
    pthread_mutex_lock(&sleep_lock);
    pthread_mutex_unlock(&sleep_lock);
    pthread_cond_broadcast(&wake);
}

static bool is_wanted(uint64_t open, uint64_t last, int worker) { return open != last && (int)(open & 255) > worker; }

/* Returns 0 when the pool stops. */
static uint64_t await_job(uint64_t last, int worker) {
    uint64_t open, deadline = ferry__os_nanoseconds() + SPIN_NANOSECONDS;
    for (unsigned rounds = 0; !is_wanted(open = atomic_load(&pool.open), last, worker); ferry__spin_pause(&rounds)) {
        if (atomic_load(&pool.stopping)) return 0;
        if (rounds % 64 != 63 || ferry__os_nanoseconds() < deadline) continue;
        pthread_mutex_lock(&sleep_lock);
        atomic_fetch_add(&pool.sleepers, 1);
        if (!is_wanted(atomic_load(&pool.open), last, worker) && !atomic_load(&pool.stopping))
            pthread_cond_wait(&wake, &sleep_lock);
        atomic_fetch_sub(&pool.sleepers, 1);
        pthread_mutex_unlock(&sleep_lock);
        deadline = ferry__os_nanoseconds() + SPIN_NANOSECONDS;
    }
    return open;
}

static void *serve(void *argument);

/* A thread that cannot be had only makes the jobs slower. */
static void start_helper(int worker, int last) {
    struct helper *helper = &pool.all[worker];
    helper->last = last;
    helper->exists = ferry__thread_start(&helper->thread, serve, (void *)(intptr_t)worker);
}

/* Starting a thread takes a while, so each hands on half of those that are left to start. */
static void *serve(void *argument) {
    const int worker = (int)(intptr_t)argument;
    for (int last = pool.all[worker].last, half; last > worker; last = half - 1)
        start_helper(half = (worker + 2 + last) / 2, last);
    pthread_setname_np(pthread_self(), "ferry");
    for (uint64_t open = 0; (open = await_job(open, worker));) {
        atomic_fetch_add(&pool.inside, 1);
        if (atomic_load(&pool.open) == open) pool.job(pool.context, worker);
        atomic_fetch_sub(&pool.inside, 1);
    }
    return NULL;
}

bool ferry__thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}; /* these must stay deliverable */
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    const bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

void ferry__thread_pool_run(int threads, void (*job)(void *context, int worker), void *context) {
    if (threads < 2 || atomic_exchange(&pool.taken, true)) {
        job(context, 0);
        return;
    }
    pool.job = job;
    pool.context = context;
    atomic_store(&pool.open, ++pool.serial << 8 | (uint64_t)threads);
    if (threads - 1 > pool.helpers) {
        start_helper(pool.helpers + 1, threads - 1);
        pool.helpers = threads - 1;
    }
    if (atomic_load(&pool.sleepers) > 0) wake_sleepers();
    job(context, 0);
    atomic_store(&pool.open, 0);
    for (unsigned rounds = 0; atomic_load(&pool.inside) > 0;) ferry__spin_pause(&rounds);
    atomic_store(&pool.taken, false);
}

/* Each worker starts on a share of its own, which one loop leaves in its cache for the next; then it helps others. */
struct loop {
    void (*step)(void *context, size_t index, int worker);
    void *context;
    int threads;
    _Alignas(CACHE_LINE) atomic_size_t unstarted; /* shares that still have an index left */
    struct share {
        _Alignas(CACHE_LINE) atomic_size_t next;
        size_t end;
    } *shares;
};

static void run_loop(void *context, int worker) {
    struct loop *loop = context;
    for (int i = 0; i < loop->threads && atomic_load_explicit(&loop->unstarted, memory_order_relaxed); i++) {
        struct share *share = &loop->shares[(worker + i) % loop->threads];
        while (atomic_load_explicit(&share->next, memory_order_relaxed) < share->end) {
            const size_t index = atomic_fetch_add_explicit(&share->next, 1, memory_order_relaxed);
            if (index + 1 == share->end) atomic_fetch_sub_explicit(&loop->unstarted, 1, memory_order_relaxed);
            if (index < share->end) loop->step(loop->context, index, worker);
        }
    }
}

void ferry__thread_pool_for(int threads, size_t count, void (*step)(void *context, size_t index, int worker),
                            void *context) {
    struct share shares[MAX_THREADS];
    const size_t used = min_size((size_t)threads, count);
    struct loop loop = {.step = step, .context = context, .threads = (int)used, .unstarted = used, .shares = shares};
    for (size_t i = 0; i < used; i++) {
        atomic_init(&shares[i].next, count * i / used);
        shares[i].end = count * (i + 1) / used;
    }
    ferry__thread_pool_run(loop.threads, run_loop, &loop);
}

void ferry__thread_pool_stop(void) {
    if (atomic_exchange(&pool.taken, true)) return;
    atomic_store(&pool.stopping, true);
    wake_sleepers();
    /* Only an earlier helper starts a later one. */
    for (struct helper *helper = pool.all + 1; helper <= pool.all + pool.helpers; helper++) {
        if (helper->exists) pthread_join(helper->thread, NULL);
        helper->exists = false;
    }
    pool.helpers = 0;
    atomic_store(&pool.stopping, false);
    atomic_store(&pool.taken, false);
}

void ferry__thread_pool_forget_after_fork(void) {
    memset(&pool, 0, sizeof pool);
    pthread_mutex_init(&sleep_lock, NULL);
    pthread_cond_init(&wake, NULL);
}
