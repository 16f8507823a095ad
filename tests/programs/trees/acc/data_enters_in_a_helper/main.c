#include "mesh.h"
int main(void) {
  int next[4] = {3, 2, 1, 0};
  Mesh mesh = {.next = next};
  allocate(&mesh.mass, 4);
#pragma acc data copyin(scale)
  {
#pragma acc serial present(scale)
    scale = 2;
    advance(&mesh, 4);
  }
  double *mass = mesh.mass;
#pragma acc exit data copyout(mass[0:4])
  return mass[0] != 6;
}
