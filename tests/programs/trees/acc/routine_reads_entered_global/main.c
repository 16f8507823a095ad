/* A routine in another file reads a global of a header, which only `enter data` puts on the device. */
/* beyond-gcc: GCC lets a routine use only globals under `declare create` or `copyin`. */
/* not-linked: GCC 12 loses a `link` variable that is mapped only in another file. */
#include "gain.h"
int main(void) {
  double a[16];
  gain = 3;
#pragma acc enter data copyin(gain)
#pragma acc parallel loop copyout(a)
  for (int i = 0; i < 16; i++) a[i] = scaled(i);
#pragma acc exit data delete(gain)
  return a[15] != 45;
}
