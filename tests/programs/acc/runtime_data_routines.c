// beyond-gcc: the library of GCC 12 lacks some of these routines.
/* The data routines count references and attachments, and find addresses in both directions. */
#include <openacc.h>

enum { N = 40 };
struct list { int count; double *values; };

static void *on_device(double **pointer) {
  void *value;
  acc_memcpy_from_device(&value, acc_deviceptr(pointer), sizeof value);
  return value;
}

int main(void) {
  static double a[N];
  struct list list = {N, a};
  int is_separate = !acc_is_present(a, sizeof a), acc_old = 0;

  double *device = (double *)acc_copyin(a, sizeof a);
  acc_pcopyin(a, sizeof a);
  if (acc_deviceptr(a + 3) != device + 3 || acc_hostptr(device + 5) != a + 5) return 1;
  if (is_separate && acc_is_present(a, sizeof a + 1)) return 2;

  acc_copyin_async(&list, sizeof list, acc_async_noval);
  acc_wait(acc_async_noval);
  acc_attach((void **)&list.values);
  acc_attach((void **)&list.values);
  acc_detach((void **)&list.values);
  if (on_device(&list.values) != device) return 3;
  acc_detach((void **)&list.values);
  if (on_device(&list.values) != a) return 4;
  acc_delete(&list, sizeof list);

#pragma acc parallel num_gangs(2) present(a)
  {
    int is_somewhere = acc_on_device(acc_device_host) + acc_on_device(acc_device_not_host);
#pragma acc loop gang
    for (int i = 0; i < N; i++) a[i] = i * is_somewhere;
  }
  acc_copyout(a, sizeof a);
  if (is_separate && a[N - 1] != 0) return 5;
  acc_create(a, sizeof a);
  acc_copyout_finalize(a, sizeof a);
  if (a[N - 1] != N - 1 || (is_separate && acc_is_present(a, sizeof a))) return 6;

#pragma acc set default_async(7) if(N > 1)
  if (acc_get_default_async() != 7) return 7;
#pragma acc set device_type(host)
  if (acc_get_device_type() != acc_device_host) return 8;
  return acc_old;
}
