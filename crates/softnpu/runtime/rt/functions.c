// What can be asked about a function.
#include "runtime.h"

enum { ATTRIBUTE_TYPE = 1, ATTRIBUTE_RATIO };

int rtsFuncGetName(aclrtFuncHandle function, uint32_t room, char *name) {
    TRY(check_function(function));
    REQUIRE(name && strlen(function->name) < room, RT_BAD_PARAMETER);
    strcpy(name, function->name);
    return 0;
}

int rtFunctionGetBinary(aclrtFuncHandle function, aclrtBinHandle *binary) {
    TRY(check_function(function));
    *binary = function->binary;
    return 0;
}

int rtsFuncGetAddr(aclrtFuncHandle function, void **cube, void **vector) {
    struct context *context;
    char *code;
    TRY(check_function(function));
    TRY(current_context(&context));
    TRY(device_code(function->binary, context->device, &code));
    *cube = function->cube_offset ? code + function->cube_offset : NULL;
    *vector = function->vector_offset ? code + function->vector_offset : NULL;
    return 0;
}

int rtFunctionGetAttribute(aclrtFuncHandle function, int attribute, int64_t *value) {
    TRY(check_function(function));
    enum task_type type = function->type;
    // The metadata gives the leading kind of core first.
    int vector_leads = type == TASK_VECTOR_LED;
    switch (attribute) {
    case ATTRIBUTE_TYPE: return *value = type == TASK_CPU ? 100 : is_mixed(type) ? 3 : type == TASK_VECTOR ? 2 : 1, 0;
    case ATTRIBUTE_RATIO: return *value = function->ratio[vector_leads] << 16 | function->ratio[!vector_leads], 0;
    default: return fail(RT_UNSUPPORTED);
    }
}

int rtFunctionGetParamCount(const void *handle, size_t *count) {
    const struct function *function = handle;
    TRY(check_function(function));
    *count = function->parameter_count;
    return 0;
}

int rtFunctionGetParamInfo(const void *handle, size_t index, size_t *offset, size_t *size) {
    const struct function *function = handle;
    TRY(check_function(function));
    REQUIRE(index < function->parameter_count, RT_BAD_PARAMETER);
    if (offset) *offset = function->parameters[index].offset;
    if (size) *size = function->parameters[index].size;
    return 0;
}
