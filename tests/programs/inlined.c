// Stands in for a kernel's binary: its first instruction belongs to an inlined function.
static inline void store(volatile int *to, int value) {
    *to = value; // inner
}

void kernel(volatile int *to, int value) {
    store(to, value); // outer
}
