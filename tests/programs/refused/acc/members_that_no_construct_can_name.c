// OpenMP maps no member of a union, and cannot join members that entered apart.
struct cell { double x[8], y[8]; union { float *single; double *twice; } data; };

void step(struct cell c) {
#pragma acc parallel loop copy(c.data.twice[0:8])
  for (int i = 0; i < 8; i++) c.data.twice[i] = i;
#pragma acc enter data copyin(c.x)
#pragma acc enter data copyin(c.y)
#pragma acc parallel loop present(c.x, c.y)
  for (int i = 0; i < 8; i++) c.y[i] += c.x[i];
}
