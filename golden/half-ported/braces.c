#include <string.h>
#define N 32
static void use(double *p, double *seen) { *seen = p != 0; }
int main(void) {
  double a[N][N], b[N], seen = 0; int flag = 3;
  memset(a, 0, sizeof a);
#pragma acc data copy(a[0:N][0:N]) create(b)
  {
#pragma omp target enter data map(to: a) map(alloc: b)
#pragma acc kernels
    {
#pragma omp target teams distribute parallel for collapse(2)
      for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) a[i][j] = i + j;
      flag = 4;
#pragma omp target teams distribute parallel for
      for (int i = 0; i < N; i++) b[i] = a[i][0] * flag;
    }
#pragma acc host_data use_device(b)
#pragma omp target data use_device_addr(b)
    use(b, &seen);
#pragma acc parallel loop
#pragma omp target teams distribute parallel for collapse(2)
    for (int i = 0; i < N; i++)
      for (int j = 1; j < N; j++) a[i][j] = a[i][j-1] + b[i];
#pragma omp target exit data map(from: a) map(delete: b)
  }
  return a[2][31] != 250 || flag != 4 || !seen;
}
