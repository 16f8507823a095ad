// Which copy of a variable the teams, threads and lanes of a region see.
int main(void) {
  int a[8], base = 3, scratch = -1, out[3];

  // `default` gives its attribute to each variable that no clause names.
#pragma omp target teams distribute parallel for default(firstprivate) shared(a) map(from: a)
  for (int i = 0; i < 8; i++) {
    scratch = base + i;
    a[i] = scratch;
  }
#pragma omp target teams distribute parallel for default(none) shared(a, base) private(scratch)
  for (int i = 0; i < 8; i++) {
    scratch = base * i;
    a[i] += scratch;
  }
  if (a[7] != 31 || scratch != -1) return 1;

  // After `simd`, its index has the value that ends the loop. After `for`, it has the one from before.
  int i = -1, j = -1;
#pragma omp target map(from: out)
  {
#pragma omp simd
    for (i = 0; i < 8; i += 3) a[i] = 0;
#pragma omp parallel for
    for (j = 0; j < 8; j++) a[j]++;
    out[0] = i, out[1] = j;
  }
  if (out[0] != 9 || out[1] != -1 || i != -1) return 2;

  // A variable may be both firstprivate and lastprivate.
#pragma omp target map(out)
  {
#pragma omp parallel for firstprivate(base) lastprivate(base)
    for (int k = 0; k < 8; k++) {
      a[k] = base;
      if (k == 7) base += k;
    }
    out[0] = base;
  }
  if (a[7] != 3 || out[0] != 10) return 3;

  // The teams share the copy that `target` makes of a scalar.
  int count = 0;
#pragma omp target teams distribute parallel for map(from: a)
  for (int k = 0; k < 8; k++) {
#pragma omp atomic capture
    a[k] = count++;
  }
  count = 0;
  for (int k = 0; k < 8; k++) count += a[k];
  if (count != 28) return 4;

  // The operator `-` adds its partial results.
#pragma omp target teams distribute parallel for reduction(-: count)
  for (int k = 0; k < 8; k++) count -= k;
  return count == 0 ? 0 : 5;
}
