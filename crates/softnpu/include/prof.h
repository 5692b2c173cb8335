// What profilers use: libprofapi.so's callbacks, and the driver's channels.
#ifndef SOFTNPU_PROF_H
#define SOFTNPU_PROF_H

#include <stddef.h>
#include <stdint.h>

enum { PROF_SLOT_COMPACT = 4, PROF_SLOT_ADDITIONAL = 5, PROF_SLOT_HASH = 12, PROF_SLOT_DEVICE_STATE = 16 };
enum { PROF_START = 1, PROF_STOP = 2, PROF_RUNTIME_TRACE = 0x4000000, PROF_TASK_TRACK = 802 };

typedef struct {
    uint64_t switches, high_switches;
    uint32_t device_count, devices[64], model, type;
    char rest[5140];
} ProfCommand;

typedef struct {
    uint16_t magic, level;
    uint32_t type, thread, length;
    uint64_t host_time;
    uint16_t device, stream;
    uint32_t task;
    uint64_t task_type, name;
    uint16_t blocks, args_size;
    uint8_t rest[12];
} ProfTaskTrack;

int MsprofRegisterProfileCallback(int slot, void *callback, uint32_t size);
int MsprofRegisterCallback(uint32_t module, int (*handler)(uint32_t type, void *data, uint32_t size));
int MsprofReportCompactInfo(uint32_t aging, const void *record, uint32_t size);
int MsprofReportAdditionalInfo(uint32_t aging, const void *record, uint32_t size);
int MsprofNotifySetDevice(uint32_t chip, uint32_t device, _Bool is_open);
uint64_t MsprofStr2Id(const char *text, size_t size);
uint64_t MsprofGetHashId(const char *text, size_t size);
int profSetProfCommand(void *command, uint32_t size);

typedef struct { uint32_t type, period, real_time; const void *config; uint32_t config_size; } ProfStart;
typedef struct { uint32_t device, channel; } ProfReady;

int prof_drv_start(uint32_t device, uint32_t channel, const ProfStart *start);
int prof_channel_poll(ProfReady *ready, int room, int seconds);
int prof_channel_read(uint32_t device, uint32_t channel, void *buffer, uint32_t room);
int halProfDataFlush(uint32_t device, uint32_t channel, uint32_t *unread);
int prof_stop(uint32_t device, uint32_t channel);
int halGetDeviceInfo(uint32_t device, int module, int info, int64_t *value);
int halGetDeviceInfoByBuff(uint32_t device, int module, int info, void *buffer, int *size);

#endif
