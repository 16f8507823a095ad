/* A header's macros serve the uses that need no more than they give. The others are written out. */
// not-kept: the calls of `GPU` have to be written out
#include "device.h"
enum { N = 400 };
int main(void) {
  double a[N], b[N], *p = b, t;
  int count = 0, m[4][4];
  DEVICE_LOOP
  for (int i = 0; i < N; i++) a[i] = i;
  DEVICE_LOOP
  for (int i = 0; i < N; i++) {
    t = 0;
    for (int k = 0; k < 2000; k++) t += a[i];
    a[i] = t / 2000;
  }
  KERNELS
  for (int i = 1; i < N; i++) a[i] += a[i - 1];
  AUTO_LOOP
  for (int i = 1; i < N; i++) a[i] = a[i - 1] + 1;
  KERNELS
  for (int i = 0; i < N; i++) a[i] *= 2;
  NEST
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++) m[i][j] = i;
  GPU(enter data create(p[0:N]))
  GPU(parallel loop present(p[0:N])
      copy(count))
  for (int i = 0; i < N; i++) {
    p[i] = a[i];
    ATOMIC
    count++;
  }
  FETCH(p, N)
  GPU(exit data delete(p[0:N]))
  return b[N - 1] != 2 * (N - 1) || count != N || m[3][1] != 3;
}
