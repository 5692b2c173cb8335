// A library to preload. It names on stderr each layer of a launch that can be interposed.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <rt.h>
#include <stdio.h>

#define SPY(name, size_type, layer)                                                                  \
    int name(aclrtFuncHandle function, uint32_t blocks, aclrtStream stream, void *config, void *args, \
             size_type size, aclrtPlaceHolderInfo *placeholders, size_type count) {                  \
        __typeof__(name) *next = dlsym(RTLD_NEXT, #name);                                            \
        fputs(layer " ", stderr);                                                                    \
        return next(function, blocks, stream, config, args, size, placeholders, count);              \
    }

SPY(aclrtLaunchKernelWithHostArgs, size_t, "acl")
SPY(aclrtLaunchKernelWithHostArgsImpl, size_t, "impl")
SPY(rtsLaunchKernelWithHostArgs, uint32_t, "rt")
