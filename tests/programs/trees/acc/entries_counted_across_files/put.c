void put(double *a, int n) {
#pragma acc enter data copyin(a[0:n])
}
