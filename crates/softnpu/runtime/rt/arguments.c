// Building a kernel's arguments: by handle, or from an array of pointers.
#include "runtime.h"

enum { CAPACITY = 64 << 10, MAX_PARAMETERS = 128 };

struct parameter { uint32_t offset, size; };

struct arguments {
    uint32_t size, count, placeholder_count;
    bool is_final;
    struct parameter parameters[MAX_PARAMETERS];
    aclrtPlaceHolderInfo placeholders[MAX_PARAMETERS];
    _Alignas(8) char bytes[CAPACITY + 8];
};

// One of each for a thread, as in the real runtime: a new handle overwrites the one before.
static __thread struct arguments by_handle;
static __thread char by_array[CAPACITY];

static int reserve(struct arguments *arguments, size_t size, uint32_t *offset) {
    *offset = (arguments->size + 7) & ~7u;
    REQUIRE(size <= CAPACITY - *offset, RT_BAD_PARAMETER);
    arguments->size = *offset + size;
    return 0;
}

int rtsKernelArgsInit(aclrtFuncHandle function, aclrtArgsHandle *handle) {
    TRY(check_function(function));
    struct arguments *arguments = *handle = &by_handle;
    arguments->count = arguments->placeholder_count = arguments->is_final = 0;
    // A mixed kernel gets a hidden word in front.
    arguments->size = is_mixed(function->type) ? 8 : 0;
    return 0;
}

int rtsKernelArgsAppend(aclrtArgsHandle arguments, void *value, size_t size, aclrtParamHandle *parameter) {
    uint32_t offset;
    REQUIRE(arguments->count < MAX_PARAMETERS && !arguments->placeholder_count, RT_BAD_PARAMETER);
    TRY(reserve(arguments, size, &offset));
    *parameter = &arguments->parameters[arguments->count++];
    **parameter = (struct parameter){offset, size};
    return rtsKernelArgsParaUpdate(arguments, *parameter, value, size);
}

int rtsKernelArgsAppendPlaceHolder(aclrtArgsHandle arguments, aclrtParamHandle *parameter) {
    return rtsKernelArgsAppend(arguments, &(void *){NULL}, 8, parameter);
}

int rtsKernelArgsGetPlaceHolderBuffer(aclrtArgsHandle arguments, aclrtParamHandle parameter, size_t size, void **buffer) {
    uint32_t offset;
    REQUIRE(arguments->placeholder_count < MAX_PARAMETERS, RT_BAD_PARAMETER);
    TRY(reserve(arguments, size, &offset));
    arguments->placeholders[arguments->placeholder_count++] = (aclrtPlaceHolderInfo){parameter->offset, offset};
    *buffer = arguments->bytes + offset;
    return 0;
}

int rtsKernelArgsParaUpdate(aclrtArgsHandle arguments, aclrtParamHandle parameter, void *value, size_t size) {
    REQUIRE(size == parameter->size, RT_BAD_PARAMETER);
    memcpy(arguments->bytes + parameter->offset, value, size);
    arguments->is_final = false;
    return 0;
}

int rtsKernelArgsFinalize(aclrtArgsHandle arguments) {
    arguments->is_final = true;
    return 0;
}

// The real runtime adds a last word, for reporting overflow.
int unwrap_arguments(struct arguments *arguments, rtArgsEx *args) {
    REQUIRE(arguments && arguments->is_final, RT_BAD_PARAMETER);
    *args = (rtArgsEx){.args = arguments->bytes, .size = arguments->size + 8, .host_inputs = arguments->placeholders,
                       .host_input_count = arguments->placeholder_count};
    return 0;
}

int pack_array(struct function *function, void **values, rtArgsEx *args) {
    TRY(check_function(function));
    *args = (rtArgsEx){.args = by_array};
    for (uint32_t i = 0; i < function->parameter_count; i++) {
        uint32_t offset = function->parameters[i].offset, size = function->parameters[i].size;
        REQUIRE(values && values[i] && (uint64_t)offset + size <= CAPACITY, RT_BAD_PARAMETER);
        memcpy(by_array + offset, values[i], size);
        if (offset + size > args->size) args->size = offset + size;
    }
    return 0;
}

// The arguments stay where they are, so they must be in device memory.
int rtCreateLaunchArgs(size_t size, size_t host_inputs_size, size_t host_inputs, void *args, rtLaunchArgsHandle *handle) {
    REQUIRE(size && host_inputs_size && host_inputs && args && handle, RT_BAD_PARAMETER);
    *handle = malloc(sizeof **handle);
    (*handle)->args = (rtArgsEx){.args = args, .size = size + host_inputs_size, .on_device = 1};
    return 0;
}

int rtDestroyLaunchArgs(rtLaunchArgsHandle handle) {
    free(handle);
    return 0;
}
