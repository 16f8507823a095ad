/* The calls for these directives must not need a library, the variables under `_OPENACC`, or the names of the stubs. */
#include <stdio.h>
#ifdef _OPENACC
#include <openacc.h>
#else
typedef int acc_device_t;
static int acc_is_present(void *data, int bytes) { return data && bytes; }
#endif

struct row { double *values; };

int main(void) {
  double values[4] = {1, 2, 3, 4};
  struct row row = {values};
#ifdef _OPENACC
  int card = acc_get_num_devices(acc_device_not_host) - 1;
#endif
#pragma acc init device_num(card)
#pragma acc set device_num(card) default_async(2)
#pragma acc enter data copyin(row) create(zero: values)
#pragma acc enter data attach(row.values)
#pragma acc parallel loop present(values) async
  for (int i = 0; i < 4; i++) values[i] = i;
#pragma acc wait
#pragma acc exit data detach(row.values)
  printf("%g %d\n", row.values[3], acc_is_present(values, 8));
#pragma acc exit data delete(row, values)
#pragma acc shutdown
}
