// A false `if`, one gang of one lane, and `seq` for every type of device each keep a recurrence.
// beyond-gcc: GCC has no `device_type`
// parallel-loops: 2
static void step(long *to, long *from, int n, int apart) {
#pragma acc parallel loop if(apart) copyout(to[0:n]) copyin(from[0:n])
  for (int i = 0; i < n; i++) to[i] = from[i] + 1;
}

int main(void) {
  static long a[4001], b[4000], rows[64][64];
  step(b, a, 4000, 1);
  step(a + 1, a, 4000, 0);
  if (b[7] != 1 || a[4000] != 4000) return 1;

#pragma acc parallel loop copy(b) num_gangs(1) device_type(nvidia, radeon, host, multicore) seq
  for (int i = 1; i < 4000; i++) b[i] = b[i - 1] + 1;
#pragma acc parallel loop gang num_gangs(1) copy(rows)
  for (int k = 1; k < 64; k++)
#pragma acc loop vector
    for (int i = 0; i < 64; i++) rows[k][i] = rows[k - 1][63 - i] + 1;
  return b[3999] != 4000 || rows[63][5] != 63;
}
