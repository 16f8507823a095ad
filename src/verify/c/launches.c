/* Counts the kernels that run on the device, in a file that all the processes of a run share.
 * With ACCOMP_IDLE none runs, which shows whether the output depends on them. */
#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static uint64_t nowhere, *launches = &nowhere;
static int is_idle;

static void count(void) { __atomic_fetch_add(launches, 1, __ATOMIC_RELAXED); }

#if defined LLVM
int __real___tgt_target_kernel(void *place, int64_t device, int teams, int threads, void *kernel, void *arguments);

int __wrap___tgt_target_kernel(void *place, int64_t device, int teams, int threads, void *kernel, void *arguments) {
  if (is_idle) return 0;
  int has_failed = __real___tgt_target_kernel(place, device, teams, threads, kernel, arguments);
  if (!has_failed) count();
  return has_failed;
}
#elif defined GNU
enum { HOST_FALLBACK = -2 };
void __real_GOMP_target_ext(int device, void *kernel, size_t maps, void *addresses, void *sizes, void *kinds,
                            unsigned flags, void *depend, void *arguments);

void __wrap_GOMP_target_ext(int device, void *kernel, size_t maps, void *addresses, void *sizes, void *kinds,
                            unsigned flags, void *depend, void *arguments) {
  if (is_idle) return;
  if (device != HOST_FALLBACK) count();
  __real_GOMP_target_ext(device, kernel, maps, addresses, sizes, kinds, flags, depend, arguments);
}
#else
#include <acc_prof.h>

void __real_GOACC_parallel_keyed();

/* It takes a list of any length, for which this leaves room on the stack. */
void __wrap_GOACC_parallel_keyed(int flags, ...) {
  void *arguments = __builtin_apply_args();
  if (!is_idle) __builtin_apply(__real_GOACC_parallel_keyed, arguments, 512);
}

static void on_kernel(acc_prof_info *about, acc_event_info *event, acc_api_info *api) {
  if (about->device_type != acc_device_host) count();
}

__attribute__((constructor)) static void listen(void) {
  acc_prof_register(acc_ev_compute_construct_end, on_kernel, acc_reg);
}
#endif

__attribute__((constructor(101))) static void open_count(void) {
  is_idle = getenv("ACCOMP_IDLE") != 0;
  const char *path = getenv("ACCOMP_LAUNCHES");
  int file = path ? open(path, O_RDWR) : -1;
  if (file < 0) return;
  void *shared = mmap(0, sizeof *launches, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (shared != MAP_FAILED) launches = shared;
  close(file);
}
