#include <stdio.h>
#include <stdlib.h>

#define CHECK(call)                                                        \
    do {                                                                   \
        int status_ = (int)(call);                                         \
        if (status_) {                                                     \
            fprintf(stderr, "line %d: error %d\n", __LINE__, status_);     \
            exit(1);                                                       \
        }                                                                  \
    } while (0)
