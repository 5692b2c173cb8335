// Turns a launch into a task, whichever route it came by.
#include "runtime.h"

static bool holds_address(const rtArgsEx *args, aclrtPlaceHolderInfo place) {
    return place.address_offset + 8ul <= args->size && place.data_offset <= args->size;
}

static void fill_in(const rtArgsEx *args, aclrtPlaceHolderInfo place, char *copy) {
    char *address = copy + place.data_offset;
    memcpy((char *)args->args + place.address_offset, &address, 8);
}

// Gives the task a block of its own: room for a context, then a copy of the arguments. As in the
// real runtime, addresses are filled in in the caller's buffer, and stay there.
static int stage(const rtArgsEx *args, struct task *task, void **on_device) {
    REQUIRE(args && task->blocks && (args->args || !args->size), RT_BAD_PARAMETER);
    aclrtPlaceHolderInfo tiling = {args->tiling_address_offset, args->tiling_data_offset};
    size_t size = args->on_device ? 0 : args->size, inputs = size ? args->host_input_count : 0;
    bool is_tiled = size && args->has_tiling;
    REQUIRE(!is_tiled || holds_address(args, tiling), RT_BAD_PARAMETER);
    for (size_t i = 0; i < inputs; i++) REQUIRE(holds_address(args, args->host_inputs[i]), RT_BAD_PARAMETER);
    char *copy = (char *)(task->owned = malloc(CONTEXT_BYTES + size)) + CONTEXT_BYTES;
    if (is_tiled) fill_in(args, tiling, copy);
    for (size_t i = 0; i < inputs; i++) fill_in(args, args->host_inputs[i], copy);
    *on_device = size ? memcpy(copy, args->args, size) : args->args;
    task->args_size = args->size;
    return 0;
}

static int launch_on_cores(struct task *task, const rtArgsEx *args, struct stream *stream) {
    struct function *function = task->function;
    char *code;
    void *on_device;
    REQUIRE(function->type != TASK_CPU, RT_BAD_PARAMETER);
    TRY(device_code(function->binary, stream->device, &code));
    TRY(stage(args, task, &on_device));
    task->sqe[0] = SQE_CORES | task->blocks << 16;
    if (is_mixed(function->type)) {
        uint32_t *context = memset(task->owned, 0, CONTEXT_BYTES);
        context[0] = function->type == TASK_CUBE_LED ? 6 : 7;
        context[19] = task->blocks & 0xffff;
        put_address(&context[20], on_device);
        put_address(&context[22], on_device);
        put_address(&context[24], code + function->cube_offset);
        put_address(&context[27], code + function->vector_offset);
        task->sqe[2] = SQE_FFTS_PLUS, task->sqe[6] = 1;
        put_address(&task->sqe[10], context);
    } else {
        task->sqe[2] = function->type == TASK_VECTOR;
        put_address(&task->sqe[8], code + (function->cube_offset ?: function->vector_offset));
        put_address(&task->sqe[10], on_device);
    }
    return submit(stream, task);
}

int launch(struct function *function, uint32_t blocks, const rtArgsEx *args, struct stream *stream) {
    TRY(check_function(function));
    TRY(resolve_stream(&stream));
    return launch_on_cores(&(struct task){.type = function->type, .function = function, .blocks = blocks}, args, stream);
}

int launch_simt(struct function *function, dim3 grid, dim3 threads, const rtArgsEx *args, struct stream *stream) {
    TRY(check_function(function));
    TRY(resolve_stream(&stream));
    REQUIRE(stream->device->chip == CHIP_950 && threads.x && threads.y && threads.z, RT_BAD_PARAMETER);
    struct task task = {.type = TASK_SIMT, .function = function, .blocks = grid.x * grid.y * grid.z, .grid = grid, .threads = threads};
    return launch_on_cores(&task, args, stream);
}

int launch_on_cpu(struct function *function, uint32_t blocks, const rtArgsEx *args, struct stream *stream) {
    struct task task = {.sqe = {SQE_CPU | blocks << 16}, .type = TASK_CPU, .function = function, .blocks = blocks};
    void *on_device;
    TRY(resolve_stream(&stream));
    TRY(stage(args, &task, &on_device));
    put_address(&task.sqe[6], on_device);
    return submit(stream, &task);
}

int rtFftsPlusTaskLaunchWithFlag(rtFftsPlusTaskInfo *info, aclrtStream stream, uint32_t flag) {
    REQUIRE(info && info->sqe && info->contexts, RT_BAD_PARAMETER);
    uint32_t total = info->sqe[6] & 0xffff, ready = info->sqe[6] >> 16;
    REQUIRE(ready && ready <= total && total * CONTEXT_BYTES == info->size, RT_BAD_PARAMETER);
    TRY(resolve_stream(&stream));
    REQUIRE(stream->device->chip == CHIP_910B, RT_UNSUPPORTED);
    struct task task = {.sqe = {SQE_CORES, [2] = SQE_FFTS_PLUS, [6] = info->sqe[6]}, .type = TASK_FFTS_PLUS};
    if (!info->on_device) task.owned = memcpy(malloc(info->size), info->contexts, info->size);
    put_address(&task.sqe[10], task.owned ?: info->contexts);
    return submit(stream, &task);
}
