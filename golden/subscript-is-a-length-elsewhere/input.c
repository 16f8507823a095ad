#pragma acc routine seq
static void fill(double *work, int i) { work[i] = i; }

void passed_on(double *work, int size, int n) {
#pragma acc data create(work[size])
#pragma acc parallel loop
  for (int i = 0; i < n; i++) fill(work, i);
#pragma acc exit data delete(work[:size])
}

/* The element after a section is really meant here. */
void next_element(double *a, int k) {
#pragma acc update device(a[:k])
#pragma acc enter data copyin(a[0:k])
#pragma acc serial copy(a[k])
  a[k] = 1;
}
