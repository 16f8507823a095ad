double *mask;

void enter(double *values, int count) {
#pragma acc enter data copyin(values[0:count], mask[0:count])
}

void leave(double *values, int count) {
#pragma acc exit data copyout(values[0:count]) delete(mask[0:count])
}
