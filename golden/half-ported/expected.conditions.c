int main(void) {
  int a[16] = {0}, b[16] = {0};
  for (int on = 0; on < 2; on++) {
#pragma omp target enter data map(to: a, b) if(on)
#pragma omp target teams distribute parallel for depend(inout: a) if(target: on)
    for (int i = 0; i < 16; i++) a[i] += 1;
#pragma omp target update from(a) depend(inout: a) if(on)
#pragma omp taskwait
    if (a[3] != on + 1) return 1;
    b[2] = 5 + on;
    if (on)
#pragma omp target data map(alloc: b)
    {
#pragma omp target update to(b[2:1])
    }
#pragma omp target exit data map(from: b) if(on)
#pragma omp target exit data map(delete: a) if(on)
    if (b[2] != 5 + on) return 2;
  }
  return 0;
}
