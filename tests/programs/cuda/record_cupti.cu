// Prints what CUPTI tells a tool, for play_cupti.c. Build it as a library, and name that in
// CUDA_INJECTION64_PATH. The lines go to the file that TAPE names:
//   call ID NAME OVER CORRELATION STATUS CONTEXT STREAM_ID CAPTURING SYMBOL PARAMETERS CONFIG
//   record BYTES NAME DURATION
#include <cupti.h>
#include <string.h>

#include "check.h"

static FILE *tape;

static void hex(const void *bytes, size_t count) {
    fputc(' ', tape);
    for (size_t i = 0; i < count; i++) fprintf(tape, "%02x", ((const unsigned char *)bytes)[i]);
}

static void on_call(void *, CUpti_CallbackDomain, CUpti_CallbackId id, const void *data) {
    auto call = (const CUpti_CallbackData *)data;
    const char *name = call->functionName;
    bool launches = !strncmp(name, "cuLaunch", 8), captures = strstr(name, "Capture");
    if (!launches && !captures && !strstr(name, "GraphLaunch") && !strstr(name, "Memcpy") &&
        !strstr(name, "Memset"))
        return;
    CUlaunchConfig config = {};
    if (launches && strstr(name, "KernelEx"))
        config = *((cuLaunchKernelEx_params *)call->functionParams)->config;
    else if (launches)
        config.hStream = ((cuLaunchKernel_params *)call->functionParams)->hStream;
    else if (captures)
        config.hStream = *(CUstream *)call->functionParams;
    uint32_t stream = 0;
    CUstreamCaptureStatus capturing = CU_STREAM_CAPTURE_STATUS_NONE;
    cuptiGetStreamIdEx(call->context, config.hStream, 0, &stream);
    cuStreamIsCapturing(config.hStream, &capturing);
    int status = call->callbackSite ? *(int *)call->functionReturnValue : 0;
    fprintf(tape, "call %u %s %d %u %d %zx %u %d %s", id, name, call->callbackSite,
            call->correlationId, status, (size_t)call->context, stream, capturing,
            launches ? call->symbolName : "-");
    hex(call->functionParams, launches ? sizeof(cuLaunchKernel_params) : 8);
    hex(&config, sizeof config);
    fputc('\n', tape);
}

static void wanted(uint8_t **buffer, size_t *size, size_t *most) {
    *buffer = (uint8_t *)calloc(1, *size = 1 << 20);
    *most = 0;
}

static void filled(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t used) {
    for (CUpti_Activity *record = 0; !cuptiActivityGetNextRecord(buffer, used, &record);) {
        auto kernel = (CUpti_ActivityKernel10 *)record;
        auto copy = (CUpti_ActivityMemcpy6 *)record;
        bool is_kernel = record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
        fputs("record", tape);
        hex(record, is_kernel ? sizeof *kernel : sizeof(CUpti_ActivityMemset4));
        fprintf(tape, " %s %lu\n", is_kernel ? kernel->name : "-",
                is_kernel ? kernel->end - kernel->start : copy->end - copy->start);
    }
}

extern "C" int InitializeInjection() {
    CUpti_SubscriberHandle subscriber;
    tape = fopen(getenv("TAPE"), "w");
    CHECK(cuptiSubscribe(&subscriber, on_call, 0));
    CHECK(cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API));
    CHECK(cuptiActivityRegisterCallbacks(wanted, filled));
    CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY));
    CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMSET));
    atexit([] { cuptiActivityFlushAll(1); });
    return 1;
}
