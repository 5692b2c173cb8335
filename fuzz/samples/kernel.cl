#define TWICE(x) (2 * (x))
typedef struct { int a; float b[2]; } item;
float helper(global const float *p, int i) { return i & 1 ? p[i] : sqrt(p[0]); }
kernel void prints(void) { printf("%d // \"\n", 1); /* } */ }
kernel void k(global float *a, global item *items, local float *scratch, global int *bins, int n) {
    size_t i = get_global_id(0);
    event_t copied = async_work_group_copy(scratch, a, n, 0);
    wait_group_events(1, &copied);
    for (int j = 0; j < n; j++) a[i] += helper(a, j) * scratch[j];
    switch (n) { case 1: items[i] = items[0]; break; case 2: return; }
    vstore4(TWICE(vload4(i, a)), i, a);
    atomic_inc(n > 3 ? bins : &items->a);
}
