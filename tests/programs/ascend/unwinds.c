// Ends a thread inside a hooked call. That unwinds the hook's frame, as a C++ exception would.
// With -DLIBRARY, this is the runtime.
#include <pthread.h>
#include <stdio.h>

int rtStreamDestroy(void *stream);

#ifdef LIBRARY
int rtStreamDestroy(void *stream) { pthread_exit(stream); }
#else
static void *destroy(void *stream) {
    rtStreamDestroy(stream);
    return "returned";
}

int main(void) {
    pthread_t thread;
    void *result;
    if (pthread_create(&thread, NULL, destroy, "unwound") || pthread_join(thread, &result)) return 1;
    puts(result);
}
#endif
