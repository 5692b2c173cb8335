// Ranks in a ring of processes, 2 or as the argument says, each on its own device. Each launches
// `alone`, then 3 times `meet`, which ends only when the next rank has launched it as often.
// The kernels of the rank that a second argument names have `chosen_` before their names.
#include "common.h"

#include <sys/mman.h>

enum { KEY_SIZE = 65, ANY_PROCESS = 1 };

static struct { pthread_barrier_t barrier; char keys[64][KEY_SIZE]; } *shared;

static void run_rank(int rank, int ranks, int is_chosen) {
    struct { void *mine, *theirs; } args;
    uint32_t arrivals = 0;
    CHECK(aclInit(NULL));
    CHECK(aclrtSetDevice(rank));
    stream = new_stream();
    struct buffer buffer = new_buffer();
    args.mine = to_device(&arrivals, 4);
    CHECK(aclrtIpcMemGetExportKey(args.mine, 4, shared->keys[rank], KEY_SIZE, ANY_PROCESS));
    pthread_barrier_wait(&shared->barrier);
    CHECK(aclrtIpcMemImportByKey(&args.theirs, shared->keys[(rank + 1) % ranks], 0));
    grow(new_grow(is_chosen ? "chosen_alone" : "alone"), stream, &buffer, 1);
    aclrtFuncHandle meet = new_kernel(is_chosen ? "chosen_meet" : "meet", SOFTNPU_MEET, SOFTNPU_VECTOR);
    for (int i = 0; i < 3; i++) LAUNCH(meet, 1, stream, args);
    verify(stream, &buffer);
    CHECK(aclrtMemcpy(&arrivals, 4, args.theirs, 4, ACL_MEMCPY_DEVICE_TO_HOST));
    EXPECT(arrivals, 3);
    pthread_barrier_wait(&shared->barrier);
    CHECK(aclrtIpcMemClose(shared->keys[(rank + 1) % ranks]));
    CHECK(aclrtResetDevice(rank));
    exit(0);
}

int main(int argc, char **argv) {
    int ranks = NUMBER(1, 2), status;
    pthread_barrierattr_t attributes;
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(pthread_barrierattr_init(&attributes));
    CHECK(pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED));
    CHECK(pthread_barrier_init(&shared->barrier, &attributes, ranks));
    for (int rank = 0; rank < ranks; rank++)
        if (!fork()) run_rank(rank, ranks, rank == NUMBER(2, -1));
    while (wait(&status) > 0) CHECK(status);
    printf("ok %d ranks\n", ranks);
}
