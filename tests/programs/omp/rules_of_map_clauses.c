// The rules of map types, modifiers and motion clauses.
int main(void) {
  int a[8] = {0}, b[8] = {0}, never = 0;

  // Without a type, an entry copies in and an exit copies out. `close` is a hint.
  a[0] = 1;
#pragma omp target enter data map(a)
#pragma omp target map(close, tofrom: b)
  b[0] = a[1] = a[0] + 1;
#pragma omp target exit data map(a)
  if (a[1] != 2 || b[0] != 2) return 1;

  // The maps of one item on one construct add up.
#pragma omp target map(to: a) map(from: a)
  a[2] = a[1] + 1;
  if (a[1] != 2 || a[2] != 3) return 2;

  // An exit for data that is absent does nothing, and `always` copies out what stays.
#pragma omp target exit data map(from: b)
#pragma omp target enter data map(to: a)
#pragma omp target enter data map(to: a)
#pragma omp target
  a[3] = 4;
#pragma omp target exit data map(always, from: a)
  if (a[3] != 4) return 3;

  // An update may insist that its data is present.
  a[2] = 9;
#pragma omp target update to(present: a[0:3])
#pragma omp target exit data map(from: a) if(target exit data: !never)
  if (a[2] != 9 || a[3] != 4) return 4;

  // A condition for `parallel` alone leaves the region on the device.
#pragma omp target data map(b)
#pragma omp target parallel for if(parallel: never)
  for (int i = 1; i < 8; i++) b[i] = b[0] + i;
  if (b[7] != 9) return 5;

  // `has_device_addr` names an array that is already the device's.
#pragma omp target data map(b)
#pragma omp target data use_device_addr(b)
#pragma omp target has_device_addr(b)
  b[0] = 6;
  return b[0] == 6 ? 0 : 6;
}
