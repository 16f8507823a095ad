/* A directive of the other model beside this one moves only a part of its data. */
void f(double *a, double *b, int n) {
#pragma acc enter data copyin(a[0:n], b[0:n])
#pragma omp target enter data map(to : a[0:n])
}
