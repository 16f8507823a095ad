#include <stdlib.h>
#include "mesh.h"
double scale = 1;
void allocate(double **buffer, int n) {
  double *fresh = calloc(n, sizeof *fresh);
#pragma acc enter data copyin(fresh[0:n])
  *buffer = fresh;
}
