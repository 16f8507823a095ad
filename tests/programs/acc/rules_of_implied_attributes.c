// What OpenACC does with a variable that no clause names, for each kind of C variable.
#include <complex.h>
#include <stdbool.h>

enum colour { red, green };
int global = 1;

int main(void) {
  // Every arithmetic or enumerated type is a scalar, whatever its storage, and `parallel` works on a copy.
  static int saved = 2;
  volatile int changing = 3;
  enum colour colour = red;
  bool flag = false;
  double complex z = 4;
  int seen[2] = {0, 0};
#pragma acc parallel num_gangs(1)
  {
    seen[0] = global + saved + changing + colour + flag + creal(z);
    global = saved = changing = z = 9, colour = green, flag = true;
  }
  if (seen[0] != 10 || global != 1 || saved != 2 || changing != 3 || colour != red || flag || z != 4) return 1;

  // `kernels` copies the same scalars both ways.
#pragma acc kernels
  { global = saved = changing = z = 9, colour = green, flag = true; }
  if (global != 9 || saved != 9 || changing != 9 || colour != green || !flag || z != 9) return 2;

  // Structures, unions and arrays of variable length are aggregates, which are copied both ways.
  int n = 3, lengthy[n];
  struct { unsigned bits : 3; } record = {1};
  union { int whole; char bytes[4]; } either = {0};
#pragma acc serial
  { record.bits += 2, either.whole = 5, lengthy[n - 1] = 6; }
  if (record.bits != 3 || either.whole != 5 || lengthy[2] != 6) return 3;

  // The index of a loop construct is private, even where a data clause names it.
  int i = -1, a[8];
#pragma acc data copy(i)
#pragma acc parallel loop
  for (i = 0; i < 8; i++) a[i] = i;
  if (i != -1 || a[7] != 7) return 4;

  // The `default` of a data construct holds for the compute constructs in it, and scalars are still copies.
#pragma acc data copy(a)
#pragma acc data default(present)
#pragma acc parallel loop
  for (int k = 0; k < 8; k++) a[k] += n;
  if (a[7] != 10) return 5;

  // Under `default(none)`, an enclosing clause will do, and what the region declares needs none.
#pragma acc data copy(a)
#pragma acc parallel loop default(none) firstprivate(n)
  for (int k = 0; k < 8; k++) {
    int twice = 2 * n;
    a[k] += twice;
  }
  return a[7] == 16 ? 0 : 6;
}
