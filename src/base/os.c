#include "base/os.h"

#include "base/cgroup.h"

#include <elf.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

void *ferry__os_map(size_t bytes, bool is_dense) {
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return NULL;
    if (is_dense && bytes >= HUGE_PAGE) madvise(pages, bytes, MADV_HUGEPAGE);
    return pages;
}

void ferry__os_unmap(void *pages, size_t bytes) { munmap(pages, bytes); }

static uintptr_t page_bytes(void) { return (uintptr_t)sysconf(_SC_PAGESIZE); }

void ferry__os_will_fill(void *block, size_t bytes) {
    const uintptr_t first = round_up((uintptr_t)block, page_bytes());
    if (bytes >= HUGE_PAGE) madvise((void *)first, (uintptr_t)block + bytes - first, MADV_HUGEPAGE);
}

bool ferry__os_is_mapped(uintptr_t address) {
    unsigned char is_resident;
    return address >= page_bytes() && mincore((void *)(address & ~(page_bytes() - 1)), 1, &is_resident) == 0;
}

static int cores_by_quota(void) {
    static atomic_int known;
    if (!atomic_load(&known)) atomic_store(&known, ferry__cgroup_cores("/proc/self/cgroup", "/sys/fs/cgroup"));
    return atomic_load(&known);
}

int ferry__os_usable_cores(void) {
    cpu_set_t set;
    const int allowed = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : get_nprocs();
    const int quota = cores_by_quota();
    return allowed < quota ? allowed : quota;
}

size_t ferry__os_memory_bytes(void) {
    struct sysinfo info;
    return sysinfo(&info) == 0 ? (info.totalram + info.totalswap) * info.mem_unit : SIZE_MAX;
}

uint64_t ferry__os_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void ferry__spin_pause(unsigned *rounds) {
    if (++*rounds % 256 == 0) {
        sched_yield();
        return;
    }
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* dl_iterate_phdr would take a lock, which a forked child may find taken for good. */
static struct mapping program_data_around(uintptr_t address) {
    const Elf64_Phdr *const first = (const Elf64_Phdr *)getauxval(AT_PHDR), *const end = first + getauxval(AT_PHNUM);
    uintptr_t base = 0;
    for (const Elf64_Phdr *header = first; header < end; header++) {
        const uintptr_t start = base + header->p_vaddr;
        if (header->p_type == PT_PHDR) base = (uintptr_t)first - header->p_vaddr;
        if (header->p_type == PT_LOAD && header->p_flags & PF_W && address - start < header->p_memsz)
            return (struct mapping){start, start + header->p_memsz, true};
    }
    return (struct mapping){0};
}

/* The first thread's stack ends above the kernel's random bytes, and any other's above its descriptor. */
struct mapping ferry__os_variables_around(uintptr_t address, uintptr_t frame) {
    const size_t depth = min_size(getauxval(AT_RANDOM) - frame, (uintptr_t)pthread_self() - frame);
    return address - frame < depth ? (struct mapping){frame, frame + depth, true} : program_data_around(address);
}

bool ferry__os_mappings(struct vector *mappings) {
    FILE *file = fopen("/proc/self/maps", "re");
    if (!file) return false;
    char line[256];
    bool whole = true;
    for (bool starts_line = true; whole && fgets(line, sizeof line, file); starts_line = strchr(line, '\n')) {
        if (!starts_line) continue;
        char *rest;
        const uintptr_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        if (rest[1] != 'r') continue;
        struct mapping *mapping = ferry__vector_add(mappings, sizeof *mapping, 1);
        if (mapping) *mapping = (struct mapping){start, end, rest[2] == 'w'};
        whole = mapping != NULL;
    }
    fclose(file);
    return whole;
}
