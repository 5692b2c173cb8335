// Captures `first`, `second` and the mixed `third`, and executes the graph 3 times between two
// launches of `outside`. With "update", it then edits the last two nodes as vLLM does, making
// `second` into `replacement`, and executes twice more. With "fork", `second` is captured on
// another stream, which joins by events.
#include "common.h"

static struct buffer buffer;

static void execute(aclmdlRI graph, int times, uint32_t second, uint32_t third) {
    while (times--) {
        CHECK(aclmdlRIExecuteAsync(graph, stream));
        expect_growth(&buffer, 1), expect_growth(&buffer, second), expect_growth(&buffer, third);
    }
    verify(stream, &buffer);
}

static void order(aclrtStream earlier, aclrtStream later) {
    aclrtEvent event;
    CHECK(aclrtCreateEventExWithFlag(&event, ACL_EVENT_SYNC));
    CHECK(aclrtRecordEvent(event, earlier));
    CHECK(aclrtStreamWaitEvent(later, event));
}

int main(int argc, char **argv) {
    set_up();
    buffer = new_buffer();
    aclrtFuncHandle outside = new_grow("outside"), first = new_grow("first"), second = new_grow("second");
    aclrtFuncHandle third = new_kernel("third", SOFTNPU_GROW, SOFTNPU_CUBE_LED), replacement = new_grow("replacement");
    aclrtStream other = new_stream();
    aclmdlRI graph;
    aclrtTaskGrp group;
    int status;
    // Launches that only describe a node change nothing.
    struct buffer unchanged = buffer;

    grow(outside, stream, &buffer, 9);
    CHECK(aclmdlRICaptureBegin(stream, ACL_CAPTURE_GLOBAL));
    CHECK(aclmdlRICaptureGetInfo(stream, &status, &graph));
    EXPECT(status, 1);
    grow(first, stream, &unchanged, 1);
    if (IS("update")) CHECK(aclmdlRICaptureTaskGrpBegin(stream));
    if (IS("fork")) order(stream, other);
    grow(second, IS("fork") ? other : stream, &unchanged, 2);
    if (IS("fork")) order(other, stream);
    grow_mixed(third, 2, stream, &unchanged, 3);
    if (IS("update")) CHECK(aclmdlRICaptureTaskGrpEnd(stream, &group));
    CHECK(aclmdlRICaptureEnd(stream, &graph));
    verify(stream, &buffer);
    execute(graph, 3, 2, 3);

    if (IS("update")) {
        CHECK(aclmdlRICaptureTaskUpdateBegin(other, group));
        grow(replacement, other, &unchanged, 20);
        grow_mixed(third, 2, other, &unchanged, 30);
        CHECK(aclmdlRICaptureTaskUpdateEnd(other));
        verify(other, &buffer);
        execute(graph, 2, 20, 30);
    }
    grow(outside, stream, &buffer, 9);
    print_buffer(&buffer);
    CHECK(aclmdlRIDestroy(graph));
    tear_down();
}
