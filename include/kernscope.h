// Ranges and marks for kernscope, in C or C++. Without kernscope the calls do nothing.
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

#endif
