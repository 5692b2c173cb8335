// One kernel for all ceilings, since compiling takes longer than measuring. The host defines each
// type's native vector width, and numbers the tasks in this order.
enum { READ, COPY, UPDATE, CACHE, FP32, INT32, FP64, FP16 };

#define JOIN(type, width) type##width
#define VECTOR(type, width) JOIN(type, width)
#define float1 float
#define uint1 uint
#define double1 double
#define half1 half
typedef VECTOR(uint, PIECE) piece;

// Twelve independent chains keep every unit busy. `data` is zero, which no compiler can know.
#define EACH(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11)
#define START(n) x##n = (T)(n + 1) + a,
#define SUM(n) +x##n
#define FUSED(n) x##n = x##n * a + b;
#define MIXED(n) x##n = (x##n + a) ^ b;
#define CHAINS(type, width, STEP)                            \
    {                                                        \
        typedef VECTOR(type, width) T;                       \
        global T *own = (global T *)data + 3 * (item % 64);  \
        T a = own[0], b = own[1], EACH(START) unused;        \
        for (uint i = 0; i < rounds; i++) { EACH(STEP) }     \
        own[2] = EACH(SUM);                                  \
        break;                                               \
    }

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

kernel void ceiling(global piece *data, uint task, uint rounds) {
    size_t item = get_global_id(0), items = get_global_size(0);
    // Each work-item has four pieces, next to those of its neighbours.
    global piece *own = data + item;
    size_t a = 0, b = items, c = 2 * items, d = 3 * items;
    piece sum = 0, other = 0;
    // This adds 0. PoCL turns a loop inside out if all work-items run it equally often.
    rounds += item >> 40;
    switch (task) {
    case READ:
        sum = own[a] | own[b] | own[c] | own[d];
        break;
    case COPY:
        own[c] = own[a], own[d] = own[b];
        break;
    case UPDATE:
        own[a] *= rounds, own[b] *= rounds, own[c] *= rounds, own[d] *= rounds;
        break;
    case CACHE:
        for (uint i = 0; i < rounds; i++) {
            global piece *near = data + (item + i) % 32;
            sum += near[0] + near[32] + near[64] + near[96];
            other += near[128] + near[160] + near[192] + near[224];
        }
        break;
    case FP32: CHAINS(float, FP32_WIDTH, FUSED)
    case INT32: CHAINS(uint, INT32_WIDTH, MIXED)
#if FP64_WIDTH
    case FP64: CHAINS(double, FP64_WIDTH, FUSED)
#endif
#if FP16_WIDTH
    case FP16: CHAINS(half, FP16_WIDTH, FUSED)
#endif
    }
    if (any(sum + other == 0x12345678)) own[a] = sum;
}
