// No exit takes data from an open region: not `finalize` in a callee, not a routine, and not one too many.
#include <openacc.h>
static void fill(double *a, int n, int enters) {
  for (int k = 0; k < enters; k++) {
#pragma acc enter data create(a[0:n])
  }
#pragma acc parallel loop present(a[0:n])
  for (int i = 0; i < n; i++) a[i] = i + enters;
#pragma acc exit data delete(a[0:n]) finalize
}
int main(void) {
  double a[8] = {0};
#pragma acc data copy(a)
  {
    fill(a, 8, 2);
    fill(a, 8, 0);
    acc_copyin(a, sizeof a);
    acc_delete(a, sizeof a);
    acc_delete(a, sizeof a);
    fill(a, 8, 1);
  }
  if (a[7] != 8) return 1;
#pragma acc enter data copyin(a)
#pragma acc parallel loop present(a)
  for (int i = 0; i < 8; i++) a[i] = -i;
#pragma acc exit data copyout(a)
  return a[7] != -7;
}
