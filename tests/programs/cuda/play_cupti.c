// Stands in for the driver and CUPTI, by playing a tape of record_cupti.cu. Build it as a library.
// Arguments: the tape, and how to end: exit, _exit, kill, subscribe or taken.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RECORD_BYTES = 256, NAME_AT = 104, KERNEL_KIND = 10 };

static char *names[2048], records[64][RECORD_BYTES];
static int enabled[2048], subscribed, record_count, delivered;
static _Atomic int complete;
static unsigned stream_id, capturing;
static void (*callback)(void *, unsigned, unsigned, void *);
static void (*wanted)(char **, size_t *, size_t *);
static void (*filled)(void *, unsigned, char *, size_t, size_t);

int cuCtxGetDevice(int *device) { return *device = 0; }
int cuDeviceGetName(char *name) { return !strcpy(name, "tape"); }
int cuStreamIsCapturing(void *stream, unsigned *status) { return (void)stream, *status = capturing, 0; }
int cuptiGetStreamIdEx(void *context, void *stream, char own, unsigned *id) {
    return (void)context, (void)stream, (void)own, *id = stream_id, 0;
}
int cuptiSubscribe(void **handle, void *function) {
    if (subscribed) return 39;
    callback = *handle = function;
    return !++subscribed;
}
int cuptiUnsubscribe(void) { return subscribed = 0; }
int cuptiGetCallbackName(unsigned domain, unsigned id, char **name) { return domain != 1 || !(*name = names[id]); }
int cuptiEnableCallback(int on, void *handle, unsigned domain, unsigned id) {
    if (handle && domain == 1) enabled[id] = on;
    return 0;
}
int cuptiActivityEnable(void) { return 0; }
int cuptiActivityDisable(void) { return 0; }
int cuptiActivityRegisterCallbacks(void *want, void *fill) { return wanted = want, filled = fill, 0; }
int cuptiActivityGetNextRecord(char *buffer, size_t used, char **record) {
    *record = *record ? *record + RECORD_BYTES : buffer;
    return *record < buffer + used ? 0 : 12;
}
int cuptiActivityFlushAll(void) {
    if (!complete || delivered++) return 0;
    char *buffer;
    size_t size, most, used = record_count * RECORD_BYTES;
    wanted(&buffer, &size, &most);
    filled(NULL, 0, memcpy(buffer, records, used), size, used);
    return 0;
}

static void from_hex(const char *text, void *bytes) {
    for (size_t i = 0; text[2 * i]; i++) sscanf(text + 2 * i, "%2hhx", (char *)bytes + i);
}

static void play_call(const char *line) {
    struct {
        unsigned is_over;
        void *name, *parameters, *status, *symbol;
        size_t context, unused[2];
        unsigned correlation;
    } call = {0};
    char name[99], symbol[99], parameters_hex[200], config_hex[200];
    void *parameters[8], *config[8];
    unsigned id, status;
    if (sscanf(line, "call %u %s %u %u %u %zx %u %u %s %s %s", &id, name, &call.is_over, &call.correlation,
               &status, &call.context, &stream_id, &capturing, symbol, parameters_hex, config_hex) != 11)
        return;
    from_hex(parameters_hex, parameters);
    from_hex(config_hex, config);
    if (strstr(name, "KernelEx")) parameters[0] = config;
    call.name = name, call.parameters = parameters, call.status = &status, call.symbol = symbol;
    if (subscribed && enabled[id]) callback(NULL, 1, id, &call);
}

int main(int argc, char **argv) {
    FILE *tape = fopen(argv[argc - 2], "r");
    char line[1024], text[600], name[99], *ending = argv[argc - 1];
    for (unsigned id; fgets(line, sizeof line, tape);) {
        if (sscanf(line, "call %u %s", &id, name) == 2) names[id] = strdup(name);
        if (sscanf(line, "record %s %s", text, name) != 2) continue;
        char *record = records[record_count++];
        from_hex(text, record);
        if (*record == KERNEL_KIND) *(char **)(record + NAME_AT) = strdup(name);
    }
    subscribed = !strcmp(ending, "taken");
    char *tool = getenv("CUDA_INJECTION64_PATH");
    if (tool) ((int (*)(void))dlsym(dlopen(tool, RTLD_NOW), "InitializeInjection"))();
    for (rewind(tape); fgets(line, sizeof line, tape);) play_call(line);
    if (!strcmp(ending, "kill")) raise(SIGKILL);
    complete = 1;
    if (!strcmp(ending, "subscribe")) printf("subscribed with %d\n", cuptiSubscribe(&(void *){0}, main));
    fflush(stdout);
    if (!strcmp(ending, "_exit")) _exit(0);
    return 0;
}
