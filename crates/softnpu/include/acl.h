// The part of ACL, CANN's public interface, that softnpu's stand-in has. Programs that use these
// declarations run on the real runtime too.
#ifndef SOFTNPU_ACL_H
#define SOFTNPU_ACL_H

#include <stddef.h>
#include <stdint.h>

typedef struct context *aclrtContext;
typedef struct stream *aclrtStream;
typedef struct event *aclrtEvent;
typedef struct image *aclrtBinary;
typedef struct binary *aclrtBinHandle;
typedef struct function *aclrtFuncHandle;
typedef struct arguments *aclrtArgsHandle;
typedef struct parameter *aclrtParamHandle;
typedef struct graph *aclmdlRI;
typedef struct task_group *aclrtTaskGrp;

typedef struct { uint32_t x, y, z; } dim3;
// The runtime stores the device address of `args + data_offset` at `args + address_offset`.
typedef struct { uint32_t address_offset, data_offset; } aclrtPlaceHolderInfo;
typedef struct { uint32_t device, location, page_size, reserved[4]; } aclrtPtrAttributes;
typedef struct { uint32_t type, value[4]; } aclrtBinaryLoadOption;
typedef struct { aclrtBinaryLoadOption *options; size_t count; } aclrtBinaryLoadOptions;

enum { ACL_MEMCPY_HOST_TO_HOST, ACL_MEMCPY_HOST_TO_DEVICE, ACL_MEMCPY_DEVICE_TO_HOST, ACL_MEMCPY_DEVICE_TO_DEVICE };
enum { ACL_MEM_MALLOC_HUGE_FIRST = 0, ACL_MEM_MALLOC_HUGE_FIRST_P2P = 3 };
enum { ACL_MEM_LOCATION_HOST, ACL_MEM_LOCATION_DEVICE, ACL_MEM_LOCATION_UNREGISTERED };
enum { ACL_CMO_PREFETCH, ACL_CMO_WRITEBACK, ACL_CMO_INVALIDATE, ACL_CMO_FLUSH };
enum { ACL_CAPTURE_GLOBAL, ACL_CAPTURE_THREAD_LOCAL, ACL_CAPTURE_RELAXED };
enum { ACL_EVENT_SYNC = 1, ACL_EVENT_TIME_LINE = 8 };
enum { ACL_LOAD_CPU_KERNEL_MODE = 3 };
enum { ACL_HBM_MEM = 1, ACL_DEVICE_L2_BYTES = 302 };
enum { ACL_BAD_PARAMETER = 100000, ACL_REPEATED_INIT = 100002 };

#define ACL(name, parameters, arguments, body) int name parameters;
#include "acl_calls.def"
#undef ACL

aclrtBinary aclrtCreateBinary(const void *data, size_t size);
const char *aclrtGetSocName(void);

#endif
