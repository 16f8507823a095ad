// What OpenMP does with a variable that no clause of `target` names, and how `defaultmap` changes that.
int global = 1, linked[2] = {2, 3};
#pragma omp declare target link(linked)

int main(void) {
  // A scalar is a copy whatever its storage. A structure, a union and a linked global are mapped both ways.
  static int saved = 2;
  struct { unsigned bits : 3; } record = {1};
  union { int whole; char bytes[4]; } either = {0};
#pragma omp target
  {
    record.bits += global + saved;
    either.whole = linked[0]++;
    global = saved = 9;
  }
  if (record.bits != 4 || either.whole != 2 || linked[0] != 3 || global != 1 || saved != 2) return 1;

  // A pointer is a copy too, so that moving it changes nothing outside.
  int a[4] = {0}, *p = a;
#pragma omp target data map(a)
#pragma omp target
  {
    p += 2;
    *p = 5;
  }
  if (p != a || a[2] != 5) return 2;

  // `defaultmap` may map scalars, and may give the region its own copy of each aggregate.
  int scalar = 1;
#pragma omp target defaultmap(tofrom: scalar) defaultmap(firstprivate: aggregate)
  {
    a[2]++;
    scalar += a[2];
  }
  if (scalar != 7 || a[2] != 5) return 3;

  // It may also ask for a clause on everything, or for data that is present.
#pragma omp target defaultmap(none) map(a) firstprivate(scalar)
  a[0] = scalar++;
#pragma omp target data map(a)
#pragma omp target defaultmap(present: aggregate)
  a[1] = a[0] + scalar;
  if (a[1] != 14) return 4;

  // `lastprivate` on a combined construct maps its variable, as `reduction` does.
  int last = 0;
#pragma omp target parallel for lastprivate(last)
  for (int i = 0; i < 4; i++) last = a[i] + i;
  return last == 3 ? 0 : 5;
}
