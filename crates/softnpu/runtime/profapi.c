// libprofapi.so: passes the runtime's records to a profiler, and a profiler's commands back.
#include <prof.h>

enum { SLOTS = 17, MODULES = 64, COMMAND = 1 };

// One callback a slot: the last to register displaces the one before.
static void *_Atomic slots[SLOTS];
static int (*_Atomic modules[MODULES])(uint32_t, void *, uint32_t);
static _Atomic _Bool is_open[64];

static void tell_state(uint32_t device) {
    int (*callback)(void *, uint32_t) = slots[PROF_SLOT_DEVICE_STATE];
    if (callback) callback((uint32_t[]){0, device, is_open[device]}, 12);
}

int MsprofRegisterProfileCallback(int slot, void *callback, uint32_t size) {
    (void)size;
    if (slot < 0 || slot >= SLOTS) return -1;
    slots[slot] = callback;
    for (uint32_t device = 0; device < 64 && slot == PROF_SLOT_DEVICE_STATE; device++)
        if (is_open[device]) tell_state(device);
    return 0;
}

int MsprofNotifySetDevice(uint32_t chip, uint32_t device, _Bool now_open) {
    (void)chip;
    is_open[device] = now_open;
    tell_state(device);
    return 0;
}

int MsprofRegisterCallback(uint32_t module, int (*handler)(uint32_t, void *, uint32_t)) {
    if (module >= MODULES || !handler) return -1;
    modules[module] = handler;
    return 0;
}

int profSetProfCommand(void *command, uint32_t size) {
    if (size != sizeof(ProfCommand)) return -1;
    for (int module = 0; module < MODULES; module++)
        if (modules[module]) modules[module](COMMAND, command, size);
    return 0;
}

int MsprofReportCompactInfo(uint32_t aging, const void *record, uint32_t size) {
    int (*callback)(uint32_t, const void *, uint32_t) = slots[PROF_SLOT_COMPACT];
    return callback ? callback(aging, record, size) : 0;
}

int MsprofReportAdditionalInfo(uint32_t aging, const void *record, uint32_t size) {
    int (*callback)(uint32_t, const void *, uint32_t) = slots[PROF_SLOT_ADDITIONAL];
    return callback ? callback(aging, record, size) : 0;
}

uint64_t MsprofStr2Id(const char *text, size_t size) {
    uint64_t (*callback)(const char *, size_t) = slots[PROF_SLOT_HASH];
    return !text || !size ? UINT64_MAX : callback ? callback(text, size) : 0;
}

uint64_t MsprofGetHashId(const char *text, size_t size) {
    return MsprofStr2Id(text, size);
}
