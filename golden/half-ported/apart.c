#include <stdlib.h>
static double *u, *v; static int n = 16;
static void init(void) {
  u = malloc(n * sizeof *u); v = malloc(n * sizeof *v);
#pragma omp target enter data map(alloc: u[0:n], v[0:n])
  for (int i = 0; i < n; i++) u[i] = i, v[i] = 0;
#pragma omp target update to(u[0:n], v[0:n])
#pragma acc enter data copyin(u[0:n], v[0:n])
}
static void step(void) {
#pragma acc parallel loop present(u[0:n], v[0:n])
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) v[i] += u[i];
#pragma omp target update from(v[0:n])
#pragma acc parallel loop present(v[0:n])
  for (int i = 0; i < n; i++) v[i] *= 2;
#pragma omp target update to(v[0:n])
}
static void done(void) {
#pragma acc exit data copyout(v[0:n]) delete(u[0:n])
#pragma omp target update from(v[0:n])
#pragma omp target exit data map(delete: u[0:n], v[0:n])
}
int main(void) { init(); step(); step(); done(); return v[3] != 18; }
