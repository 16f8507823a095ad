// Other files put the data behind `mass`, and a newer `scale`, on the device.
// beyond-gcc: it does not find a pointer that another function has mapped.
#include "mesh.h"
void advance(Mesh *mesh, int n) {
  double *mass = mesh->mass;
  int *next = mesh->next;
#pragma acc kernels loop independent
  for (int i = 0; i < n; i++) mass[next[i]] = scale * i;
}
