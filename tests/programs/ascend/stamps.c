// One launch of `stamped`. It also plays the part of CANN that reports a kernel's timestamps.
#include <prof.h>

#include "common.h"

enum { TIMESTAMP_MODULE = 61, VECTOR_1 = 26 << 16 | 1, CUBE_0 = 3 << 16 };

static int on_command(uint32_t type, void *data, uint32_t size) {
    (void)type, (void)size;
    ProfCommand *command = data;
    if (command->type != PROF_STOP || !(command->switches >> 32 & 1)) return 0;
    int64_t now;
    CHECK(halGetDeviceInfo(command->devices[0], 0, 13, &now));
    struct {
        uint16_t magic, level;
        uint32_t type, thread, length;
        uint64_t host_time;
        struct { int64_t ticks; uint32_t block, id; uint64_t pc; } stamps[9];
        char rest[16];
    } record = {0x5a5a, 3000, 0, 0, 7 * 24, 0, {
        {now, VECTOR_1, 0x10001, 8}, {now + 1, CUBE_0, 0x10002, 8}, {now + 2, VECTOR_1, 0x1020, 8},
        {now + 5, VECTOR_1, 0x1021, 8}, {now + 6, CUBE_0, 0x10002, 8}, {now + 20, VECTOR_1, 0x10001, 8},
        {now + 21, VECTOR_1, 0x10003, 8},
    }, {0}};
    return MsprofReportAdditionalInfo(0, &record, sizeof record);
}

int main(void) {
    MsprofRegisterCallback(TIMESTAMP_MODULE, on_command);
    set_up();
    struct softnpu_kernel kernel = kernel_of("stamped", SOFTNPU_GROW, SOFTNPU_VECTOR);
    struct softnpu_bytes elf = softnpu_elf(&kernel, 1);
    aclrtBinHandle binary;
    CHECK(aclrtBinaryLoadFromData(elf.data, elf.size, NULL, &binary));
    struct buffer buffer = new_buffer();
    struct grow_args args = expect_growth(&buffer, 1);
    LAUNCH(find(binary, "stamped"), 2, stream, args);
    print_buffer(&buffer);
    tear_down();
}
