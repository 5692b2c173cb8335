// Ranges, marks and watched memory for kernscope, in C or C++. Without kernscope the calls do nothing.
// Nothing needs linking, except -ldl before glibc 2.34.
//
//     uint64_t range = kernscope_range_start("decode");
//     ... launch kernels ...
//     kernscope_range_end(range);
//
// A range covers the launches that its own thread makes while it is open. Ranges may nest and
// overlap, and any thread may end one. `profile --mstx on --mstx-include decode` selects by them.
//
// SPDX-License-Identifier: Apache-2.0
#ifndef KERNSCOPE_H
#define KERNSCOPE_H

#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>

// The tool attaches as it does to mstx: it fills the slots of module 1.
typedef void (*kernscope_slot_)(void);
static kernscope_slot_ kernscope_slots_[4];

static inline int kernscope_table_(unsigned module, kernscope_slot_ ***table, unsigned *size) {
    static kernscope_slot_ *slots[] = {0, &kernscope_slots_[1], &kernscope_slots_[2], &kernscope_slots_[3]};
    if (module != 1) return 1;
    *table = slots;
    *size = 4;
    return 0;
}

static inline void kernscope_attach_(void) {
    int (*attach)(int (*)(unsigned, kernscope_slot_ ***, unsigned *));
    *(void **)&attach = dlsym(dlopen(0, RTLD_LAZY), "InitInjectionMstx");
    if (attach) attach(kernscope_table_);
    else dlerror();
}

static inline kernscope_slot_ kernscope_function_(int id) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, kernscope_attach_);
    return kernscope_slots_[id];
}

static inline void kernscope_mark(const char *message) {
    kernscope_slot_ function = kernscope_function_(1);
    if (function) ((void (*)(const char *, void *))function)(message, 0);
}

static inline uint64_t kernscope_range_start(const char *message) {
    kernscope_slot_ function = kernscope_function_(2);
    return function ? ((uint64_t (*)(const char *, void *))function)(message, 0) : 0;
}

static inline void kernscope_range_end(uint64_t range) {
    kernscope_slot_ function = kernscope_function_(3);
    if (function) ((void (*)(uint64_t))function)(range);
}

typedef uint64_t (*kernscope_watch_)(const void *, uint64_t, uint64_t, const char *);
static kernscope_watch_ kernscope_watch_function_;
static void (*kernscope_unwatch_function_)(uint64_t);

static inline void kernscope_find_watch_(void) {
    *(void **)&kernscope_watch_function_ = dlsym(dlopen(0, RTLD_LAZY), "kernscope_watch_v1");
    *(void **)&kernscope_unwatch_function_ = dlsym(dlopen(0, RTLD_LAZY), "kernscope_unwatch_v1");
    if (!kernscope_unwatch_function_) dlerror();
}

static inline void kernscope_attach_watch_(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, kernscope_find_watch_);
}

// Under --watch, has some memory checked around each launch from the next one on. `memory` is a
// cl_mem, an SVM pointer or an Ascend device address. With 0 bytes, the range goes on to its end.
static inline uint64_t kernscope_watch(const void *memory, uint64_t offset, uint64_t bytes, const char *name) {
    kernscope_attach_watch_();
    return kernscope_watch_function_ ? kernscope_watch_function_(memory, offset, bytes, name) : 0;
}

static inline void kernscope_unwatch(uint64_t watch) {
    kernscope_attach_watch_();
    if (kernscope_unwatch_function_) kernscope_unwatch_function_(watch);
}

#endif
