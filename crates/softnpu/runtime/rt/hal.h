// The driver's calls that the stand-in makes. Their structures are arrays of words here.
#include <stddef.h>
#include <stdint.h>

enum { HAL_STREAM_ID, HAL_EVENT_ID, HAL_MODEL_ID };
enum { HAL_SUBMISSION_QUEUE = 0, HAL_COMPLETION_QUEUE = 2 };
enum { HAL_PINNED = 2 << 10, HAL_OUT_OF_MEMORY = 6 };

struct hal_send { uint32_t unused[2], queue, padding; const void *entries; uint32_t count, slot; };
struct hal_receive { uint32_t unused[2], queue, timeout; void *completions; uint32_t room, count; };
struct hal_completion { uint32_t ids, code; uint16_t kind, queue, slot; uint64_t counter, unused; };

int drvGetDevNum(uint32_t *count);
int halGetSocVersion(uint32_t device, char *name, uint32_t room);
_Bool halSupportFeature(uint32_t device, uint32_t feature);
int softnpu_l2_bytes(int64_t *bytes);

int halResourceIdAlloc(uint32_t device, const uint32_t *request, uint32_t *id);
int halResourceIdFree(uint32_t device, const uint32_t *request);
int halResourceConfig(uint32_t device, const uint32_t *resource, const uint32_t *setting);
int halSqCqAllocate(uint32_t device, const uint32_t *request, uint32_t *answer);
int halSqCqFree(uint32_t device, const uint32_t *request);
int halSqCqQuery(uint32_t device, uint32_t *query);
int halSqTaskSend(uint32_t device, struct hal_send *request);
int halCqReportRecv(uint32_t device, struct hal_receive *request);

int halMemAlloc(void **memory, uint64_t size, uint64_t flags);
int halMemFree(void *memory);
int halMemGetAddressRange(void *memory, void **base, size_t *size);
int halMemGetInfo(uint32_t device, uint32_t kind, uint64_t *info);
int drvMemGetAttribute(const void *memory, uint32_t *attributes);
int drvMemcpy(void *to, size_t room, const void *from, size_t size);
int drvMemsetD8(void *to, size_t room, uint8_t byte, size_t size);
int halShmemCreateHandle(const void *memory, size_t size, char *key, uint32_t room);
int halShmemOpenHandleByDevId(uint32_t device, const char *key, void **memory);
int halShmemCloseHandle(void *memory);
