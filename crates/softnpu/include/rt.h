// The part of the rt layer, below ACL, that softnpu's stand-in has.
#ifndef SOFTNPU_RT_H
#define SOFTNPU_RT_H

#include "acl.h"

enum {
    RT_BAD_PARAMETER = 107000,
    RT_BAD_DEVICE = 107001,
    RT_NO_CONTEXT = 107002,
    RT_WRONG_CONTEXT = 107003,
    RT_NO_TIMESTAMP = 107006,
    RT_BAD_HANDLE = 107017,
    RT_STREAM_CAPTURED = 107027,
    RT_EVENT_CAPTURED = 107028,
    RT_STREAM_NOT_CAPTURED = 107029,
    RT_FORBIDDEN_IN_CAPTURE = 107030,
    RT_TASK_GROUP_STATE = 107033,
    RT_NO_SUCH_SYMBOL = 107044,
    RT_UNSUPPORTED = 207000,
    RT_OUT_OF_MEMORY = 207001,
    RT_INTERNAL_ERROR = 507000,
    RT_STREAM_BUSY = 507004,
    RT_SYNC_TIMEOUT = 507046,
};
enum { RT_BINARY_MAGIC_ELF = 0x43554245 };

typedef struct { uint32_t magic, version; const void *data; uint64_t length; } rtDevBinary;
typedef struct { const char *library, *kernel, *operation; } rtLaunchNames;
typedef struct launch_args *rtLaunchArgsHandle;

typedef struct {
    void *args;
    aclrtPlaceHolderInfo *host_inputs;
    uint32_t size, tiling_address_offset, tiling_data_offset;
    uint16_t host_input_count;
    uint8_t has_tiling, on_device, reserved[4];
} rtArgsEx;

typedef struct {
    void *args;
    aclrtPlaceHolderInfo *host_inputs, *kernel_offsets;
    uint32_t size;
    uint16_t host_input_count, kernel_offset_count;
    uint32_t library_name_offset, kernel_name_offset;
    uint8_t on_device;
    uint16_t timeout;
} rtAicpuArgsEx;

typedef struct { rtAicpuArgsEx base; size_t head_offset; uint32_t reserved[4]; } rtCpuKernelArgs;

typedef struct {
    const uint32_t *sqe;
    const void *contexts;
    size_t size;
    uint64_t dump[3];
    uint32_t on_device, handle_count;
    void **handles;
} rtFftsPlusTaskInfo;

// Devices and contexts.
int rtGetLastError(int level);
int rtPeekAtLastError(int level);
int rtSetDevice(int32_t id);
int rtDeviceReset(int32_t id);
int rtDeviceResetForce(int32_t id);
int rtGetDevice(int32_t *id);
int rtGetDeviceCount(int32_t *count);
int rtGetSocVersion(char *name, uint32_t room);
int rtsDeviceGetInfo(uint32_t id, int attribute, int64_t *value);
int rtsGetLogicDevIdByUserDevId(int32_t id, int32_t *driver_id);
int rtGetVisibleDeviceIdByLogicDeviceId(int32_t id, int32_t *driver_id);
int rtDeviceSynchronize(void);
int rtDeviceSynchronizeWithTimeout(int32_t ms);
int rtCtxCreateEx(aclrtContext *context, uint32_t flags, int32_t id);
int rtCtxDestroyEx(aclrtContext context);
int rtCtxSetCurrent(aclrtContext context);
int rtCtxGetCurrent(aclrtContext *context);
int rtsCtxGetCurrentDefaultStream(aclrtStream *stream);

// Streams and events.
int rtStreamCreate(aclrtStream *stream, int32_t priority);
int rtStreamDestroy(aclrtStream stream);
int rtStreamSynchronize(aclrtStream stream);
int rtStreamSynchronizeWithTimeout(aclrtStream stream, int32_t ms);
int rtStreamQuery(aclrtStream stream);
int rtGetStreamId(aclrtStream stream, int32_t *id);
int rtsStreamGetId(aclrtStream stream, int32_t *id);
int rtGetTaskIdAndStreamID(uint32_t *task, uint32_t *stream);
int rtsGetThreadLastTaskId(uint32_t *task);
int rtEventCreate(aclrtEvent *event);
int rtEventCreateWithFlag(aclrtEvent *event, uint32_t flag);
int rtEventCreateExWithFlag(aclrtEvent *event, uint32_t flag);
int rtEventDestroy(aclrtEvent event);
int rtEventRecord(aclrtEvent event, aclrtStream stream);
int rtStreamWaitEvent(aclrtStream stream, aclrtEvent event);
int rtEventSynchronize(aclrtEvent event);
int rtEventQueryStatus(aclrtEvent event, int *complete);
int rtEventElapsedTime(float *ms, aclrtEvent start, aclrtEvent end);

// Memory.
int rtMalloc(void **memory, uint64_t size, uint32_t type, uint16_t module);
int rtsMalloc(void **memory, uint64_t size, int policy, int advice, void *config);
int rtFree(void *memory);
int rtsFree(void *memory);
int rtMallocHost(void **memory, uint64_t size, uint16_t module);
int rtFreeHost(void *memory);
int rtMemGetAddressRange(void *memory, void **base, size_t *size);
int rtsPointerGetAttributes(const void *memory, aclrtPtrAttributes *attributes);
int rtMemGetInfoEx(int kind, size_t *available, size_t *total);
int rtsIpcMemGetExportKey(const void *memory, size_t size, char *key, uint32_t room, uint64_t flags);
int rtsIpcMemImportByKey(void **memory, const char *key, uint64_t flags);
int rtsIpcMemClose(const char *key);
int rtMemcpy(void *to, uint64_t room, const void *from, uint64_t size, int kind);
int rtMemcpyAsync(void *to, uint64_t room, const void *from, uint64_t size, int kind, aclrtStream stream);
int rtMemset(void *to, uint64_t room, uint32_t byte, uint64_t size);
int rtMemsetAsync(void *to, uint64_t room, uint32_t byte, uint64_t size, aclrtStream stream);
int rtCmoAsync(void *memory, size_t size, int operation, aclrtStream stream);

// Binaries and functions.
int rtDevBinaryRegister(const rtDevBinary *image, aclrtBinHandle *binary);
int rtRegisterAllKernel(const rtDevBinary *image, aclrtBinHandle *binary);
int rtBinaryLoad(const rtDevBinary *image, aclrtBinHandle *binary);
int rtBinaryLoadWithoutTilingKey(const void *data, uint64_t size, aclrtBinHandle *binary);
int rtsBinaryLoadFromData(const void *data, uint64_t size, const aclrtBinaryLoadOptions *options, aclrtBinHandle *binary);
int rtsBinaryLoadFromFile(const char *path, const aclrtBinaryLoadOptions *options, aclrtBinHandle *binary);
int rtDevBinaryUnRegister(aclrtBinHandle binary);
int rtBinaryUnLoad(aclrtBinHandle binary);
int rtFunctionRegister(aclrtBinHandle binary, const void *stub, const char *stub_name, const void *kernel, uint32_t mode);
int rtRegisterFuncSymbol(aclrtBinHandle binary, const void *symbol, const char *kernel, void *reserved);
int rtsRegisterCpuFunc(aclrtBinHandle binary, const char *symbol, const char *name, aclrtFuncHandle *function);
int rtBinaryGetFunction(aclrtBinHandle binary, uint64_t key, aclrtFuncHandle *function);
int rtBinaryGetFunctionByName(aclrtBinHandle binary, const char *name, aclrtFuncHandle *function);
int rtsFuncGetByEntry(aclrtBinHandle binary, uint64_t key, aclrtFuncHandle *function);
int rtsFuncGetByName(aclrtBinHandle binary, const char *name, aclrtFuncHandle *function);
int rtGetFuncBySymbol(const void *symbol, aclrtFuncHandle *function);
int rtsFuncGetName(aclrtFuncHandle function, uint32_t room, char *name);
int rtsFuncGetAddr(aclrtFuncHandle function, void **cube, void **vector);
int rtFunctionGetAttribute(aclrtFuncHandle function, int attribute, int64_t *value);
int rtFunctionGetBinary(aclrtFuncHandle function, aclrtBinHandle *binary);
int rtFunctionGetParamCount(const void *function, size_t *count);
int rtFunctionGetParamInfo(const void *function, size_t index, size_t *offset, size_t *size);

// Arguments.
int rtsKernelArgsInit(aclrtFuncHandle function, aclrtArgsHandle *arguments);
int rtsKernelArgsAppend(aclrtArgsHandle arguments, void *value, size_t size, aclrtParamHandle *parameter);
int rtsKernelArgsAppendPlaceHolder(aclrtArgsHandle arguments, aclrtParamHandle *parameter);
int rtsKernelArgsGetPlaceHolderBuffer(aclrtArgsHandle arguments, aclrtParamHandle parameter, size_t size, void **buffer);
int rtsKernelArgsParaUpdate(aclrtArgsHandle arguments, aclrtParamHandle parameter, void *value, size_t size);
int rtsKernelArgsFinalize(aclrtArgsHandle arguments);
int rtCreateLaunchArgs(size_t size, size_t host_inputs_size, size_t host_inputs, void *args, rtLaunchArgsHandle *handle);
int rtDestroyLaunchArgs(rtLaunchArgsHandle handle);

// Launches by function handle.
int rtLaunchKernelByFuncHandle(aclrtFuncHandle function, uint32_t blocks, rtLaunchArgsHandle args, aclrtStream stream);
int rtLaunchKernelByFuncHandleV2(aclrtFuncHandle function, uint32_t blocks, rtLaunchArgsHandle args, aclrtStream stream, const void *config);
int rtLaunchKernelByFuncHandleV3(aclrtFuncHandle function, uint32_t blocks, const rtArgsEx *args, aclrtStream stream, const void *config);
int rtsLaunchKernelWithDevArgs(aclrtFuncHandle function, uint32_t blocks, aclrtStream stream, void *config, const void *args, uint32_t size, void *reserved);
int rtsLaunchKernelWithHostArgs(aclrtFuncHandle function, uint32_t blocks, aclrtStream stream, void *config, void *args, uint32_t size, aclrtPlaceHolderInfo *placeholders, uint32_t count);
int rtsLaunchKernelWithConfig(aclrtFuncHandle function, uint32_t blocks, aclrtStream stream, void *config, aclrtArgsHandle arguments, void *reserved);
int rtLaunchKernelWithArgsArray(void *function, uint32_t blocks, aclrtStream stream, void *config, void **args);
int rtLaunchSIMTKernelWithArgsArray(void *function, dim3 grid, dim3 block, size_t shared, aclrtStream stream, void *config, void **args);
int rtLaunchSIMTKernelWithHostArgs(void *function, dim3 grid, dim3 block, size_t shared, aclrtStream stream, void *config, void *args, uint32_t size, aclrtPlaceHolderInfo *placeholders, uint32_t count);

// Launches by host stub, and by binary and tiling key.
int rtKernelLaunch(const void *stub, uint32_t blocks, void *args, uint32_t size, void *cache, aclrtStream stream);
int rtKernelLaunchWithFlag(const void *stub, uint32_t blocks, rtArgsEx *args, void *cache, aclrtStream stream, uint32_t flags);
int rtKernelLaunchWithFlagV2(const void *stub, uint32_t blocks, rtArgsEx *args, void *cache, aclrtStream stream, uint32_t flags, const void *config);
int rtVectorCoreKernelLaunch(const void *stub, uint32_t blocks, rtArgsEx *args, void *cache, aclrtStream stream, uint32_t flags, const void *config);
int rtKernelLaunchWithHandle(aclrtBinHandle binary, uint64_t key, uint32_t blocks, rtArgsEx *args, void *cache, aclrtStream stream, const void *unused);
int rtKernelLaunchWithHandleV2(aclrtBinHandle binary, uint64_t key, uint32_t blocks, rtArgsEx *args, void *cache, aclrtStream stream, const void *config);
int rtVectorCoreKernelLaunchWithHandle(aclrtBinHandle binary, uint64_t key, uint32_t blocks, rtArgsEx *args, void *cache, aclrtStream stream, const void *config);
int rtConfigureCall(uint32_t blocks, void *cache, aclrtStream stream);
int rtSetupArgument(const void *value, uint32_t size, uint32_t offset);
int rtLaunch(const void *stub);

// Launches on the AI CPU, and FFTS+.
int rtCpuKernelLaunchWithFlag(const void *library, const void *kernel, uint32_t blocks, const rtArgsEx *args, void *cache, aclrtStream stream, uint32_t flags);
int rtAicpuKernelLaunchWithFlag(const rtLaunchNames *names, uint32_t blocks, const rtArgsEx *args, void *cache, aclrtStream stream, uint32_t flags);
int rtAicpuKernelLaunchExWithArgs(uint32_t type, const char *operation, uint32_t blocks, const rtAicpuArgsEx *args, void *cache, aclrtStream stream, uint32_t flags);
int rtsLaunchCpuKernel(aclrtFuncHandle function, uint32_t blocks, aclrtStream stream, const void *config, rtCpuKernelArgs *args);
int rtKernelLaunchEx(void *on_device, uint32_t size, uint32_t flags, aclrtStream stream);
int rtKernelLaunchFwk(const char *operation, void *on_device, uint32_t size, uint32_t flags, aclrtStream stream);
int rtFftsPlusTaskLaunch(rtFftsPlusTaskInfo *task, aclrtStream stream);
int rtFftsPlusTaskLaunchWithFlag(rtFftsPlusTaskInfo *task, aclrtStream stream, uint32_t flag);
int rtGeneralCtrl(uintptr_t *words, uint32_t count, uint32_t type);
int rtFusionLaunch(void *fusion, aclrtStream stream, void *args);

// Graphs.
int rtStreamBeginCapture(aclrtStream stream, int mode);
int rtStreamEndCapture(aclrtStream stream, aclmdlRI *graph);
int rtStreamGetCaptureInfo(aclrtStream stream, int *status, aclmdlRI *graph);
int rtThreadExchangeCaptureMode(int *mode);
int rtsStreamBeginTaskGrp(aclrtStream stream);
int rtsStreamEndTaskGrp(aclrtStream stream, aclrtTaskGrp *group);
int rtsStreamBeginTaskUpdate(aclrtStream stream, aclrtTaskGrp group);
int rtsStreamEndTaskUpdate(aclrtStream stream);
int rtModelGetId(aclmdlRI graph, uint32_t *id);
int rtModelExecute(aclmdlRI graph, aclrtStream stream, uint32_t flag);
int rtModelExecuteSync(aclmdlRI graph, aclrtStream stream, uint32_t flag, int32_t ms);
int rtsModelExecute(aclmdlRI graph, int32_t ms);
int rtsModelExecuteAsync(aclmdlRI graph, aclrtStream stream);
int rtModelDestroy(aclmdlRI graph);

int rtProfSetProSwitch(void *command, uint32_t size);

#endif
