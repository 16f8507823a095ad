int main(void) {
  int a[16] = {0}, b[16] = {0};
  for (int on = 0; on < 2; on++) {
#pragma acc enter data copyin(a, b) if(on)
#pragma omp target enter data map(to: a, b)
#pragma acc parallel loop if(on) async(1)
#pragma omp target teams distribute parallel for nowait depend(inout: a)
    for (int i = 0; i < 16; i++) a[i] += 1;
#pragma acc update self(a) if(on) async(1)
#pragma acc wait(1)
#pragma omp target update from(a) nowait depend(inout: a)
#pragma omp taskwait
    if (a[3] != on + 1) return 1;
    b[2] = 5 + on;
    if (on)
#pragma acc data present(b)
    {
#pragma omp target update from(b[2:1])
#pragma acc update device(b[2:1])
    }
#pragma acc exit data copyout(b) if(on)
#pragma acc exit data delete(a) finalize if(on)
#pragma omp target exit data map(from: a, b)
    if (b[2] != 5 + on) return 2;
  }
  return 0;
}
