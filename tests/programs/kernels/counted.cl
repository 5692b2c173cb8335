// Kernels whose counts follow from arithmetic. Tests refer to lines by their text.

kernel void saxpy(global const float *x, global float *y, float a, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    y[i] = a * x[i] + y[i];
}

kernel void product(global const float *a, global const float *b, global float *c, int n) {
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

kernel void reduce(global const float *in, global float *out, local float *scratch) {
    int own = get_local_id(0);
    scratch[own] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
        if (own < half_size)
            scratch[own] += scratch[own + half_size];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (own == 0)
        out[get_group_id(0)] = scratch[0];
}

inline float total(global const float *from, int count) {
    float sum = 0;
    for (int k = 0; k < count; k++) {
        if (k == 5)
            return sum;
        sum += from[k];
    }
    return sum;
}

kernel void helpers(global const float *a, global const float *b, global float *out) {
    int i = get_global_id(0);
    global const float *either = i % 4 ? a : b;
    out[i] = total(a, 3) - total(b, 9) / either[i];
}

kernel void vectors(global float4 *a, global float *b, constant float *c) {
    int i = get_global_id(0);
    float4 scaled = a[i] * vload4(0, c);
    vstore3(vload3(i, b) / dot(scaled, scaled), i, b);
    a[i] = sqrt(scaled);
}

kernel void histogram(global const int *in, global int *bins) {
    local int counts[4];
    int own = get_local_id(0);
    if (own < 4)
        counts[own] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&counts[in[get_global_id(0)] & 3]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own < 4)
        atomic_add(&bins[own], counts[own]);
}

kernel void staged(global const float *in, global float *out, int count) {
    local float tile[64];
    int start = get_group_id(0) * 64;
    event_t copied = async_work_group_copy(tile, in + start, count, 0);
    wait_group_events(1, &copied);
    copied = async_work_group_strided_copy(out + start, tile, 8, 2, 0);
    wait_group_events(1, &copied);
}

typedef struct { float weight; char tag; double value; } item;

kernel void choices(global const item *in, global item *out, global double *values) {
    int i = get_global_id(0);
    switch (i % 8) {
    case 0:
    case 1:
        out[i] = in[i];
        break;
    case 2:
        values[i] = in[i].value * 3;
        break;
    default:
        values[i] = 1;
    }
}

kernel void uneven(global float *a) {
    float x = a[get_global_id(0)];
    for (int k = 0; k < 100 * get_group_id(0); k++)
        x = x / 3 + 1;
    a[get_global_id(0)] = x;
}

kernel void blocks(global int *out) {
    int group = get_group_id(0) + get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2));
    int sum = 0;
    if (group % 3 == 0)
        sum += 1;
    if (get_local_id(2) % 2)
        sum += 2;
    if (group == 0)
        sum += 4;
    if (sum > 7)
        out[0] = sum;
}

kernel void transpose(global const float *in, global float *out, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    out[x * n + y] = in[y * n + x];
}

kernel void pixels(read_only image2d_t in, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, at) * 3.0f);
}

kernel void stencil(global const float *in, global float *out, float p, float q) {
    int i = get_global_id(0);
    float x = in[i], y = in[i + 1], z = in[i + 2];
    float cross = x * y;
    float mixed = p * x + q * y - z * z;
    out[i] = exp(-mixed / 1000) + cross + pow(x, p);
}

// Its result depends on which compiler built it.
kernel void fickle(global int *out) {
#ifdef __SPIR__
    out[get_global_id(0)] = 1;
#else
    out[get_global_id(0)] = 2;
#endif
}

// Only the instrumented one faults.
kernel void fragile(global int *out) {
#ifdef __SPIR__
    out += (long)out[1] << 44;
#endif
    out[0] = 1;
}

kernel void long_loop(global uint *out, int rounds) {
    ulong sum = 0;
    for (ulong k = 0; k < rounds * (get_global_id(0) + 1); k++)
        sum += 3;
    out[get_global_id(0)] = sum;
}
