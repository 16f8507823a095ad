void drop(double *a, int n) {
#pragma acc exit data delete(a[0:n]) finalize
}
