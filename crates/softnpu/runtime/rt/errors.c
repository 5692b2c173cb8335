// The thread's last error. A failure replaces it, a success leaves it, and only reading clears it.
#include "runtime.h"

static __thread int last_error;

int fail(int status) {
    return last_error = status;
}

int from_driver(int status) {
    return !status ? 0 : fail(status == HAL_OUT_OF_MEMORY ? RT_OUT_OF_MEMORY : RT_BAD_PARAMETER);
}

int rtPeekAtLastError(int level) {
    return level ? RT_UNSUPPORTED : last_error;
}

int rtGetLastError(int level) {
    int status = rtPeekAtLastError(level);
    last_error = 0;
    return status;
}
