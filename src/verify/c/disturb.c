/* Changes what a run of the reference should not depend on, to show which parts of its output do.
 *
 * Two quick runs often print the same time, such as 0.00. With ACCOMP_DISTURB=clocks, each reading of a clock is more
 * than a second after the last, and the date is another. With `up` or `down`, all arithmetic rounds that way.
 * With `steps`, each reading is a fixed step after the last, so that two runs give the same timings. `steps, later`
 * moves only time(), from which a program may take its seed.
 * The linker's --wrap brings only the program's own calls here, so the timeouts of its libraries stay right.
 */
#include <fenv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>

static const int64_t second = 1000000000, leap = 1234567891, other_day = 400 * 86400 + 3661;
static int is_skewed, has_steps, is_later;
static int64_t readings;

__attribute__((constructor)) static void disturb(void) {
  const char *what = getenv("ACCOMP_DISTURB");
  if (!what) return;
  is_skewed = !strcmp(what, "clocks");
  is_later = !strcmp(what, "steps, later");
  has_steps = is_later || !strcmp(what, "steps");
  if (!strcmp(what, "up")) fesetround(FE_UPWARD);
  if (!strcmp(what, "down")) fesetround(FE_DOWNWARD);
}

int __real_clock_gettime(clockid_t clock, struct timespec *time);

/* In nanoseconds. Time also runs twice as fast, so that a long timing moves by more than rounding could explain. */
static int64_t skew(void) {
  static int64_t start;
  struct timespec time = {0};
  if (!is_skewed || __real_clock_gettime(CLOCK_MONOTONIC, &time)) return 0;
  int64_t reading = time.tv_sec * second + time.tv_nsec;
  if (!start) start = reading;
  return reading - start + leap * __atomic_add_fetch(&readings, 1, __ATOMIC_RELAXED);
}

static int64_t now(clockid_t clock) {
  struct timespec time = {0};
  if (has_steps) return leap * __atomic_add_fetch(&readings, 1, __ATOMIC_RELAXED);
  __real_clock_gettime(clock, &time);
  return (time.tv_sec + (is_skewed && clock == CLOCK_REALTIME ? other_day : 0)) * second + time.tv_nsec + skew();
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
  if (__real_clock_gettime(clock, time)) return -1;
  int64_t reading = now(clock);
  *time = (struct timespec){reading / second, reading % second};
  return 0;
}

int __wrap_gettimeofday(struct timeval *time, void *zone) {
  int64_t reading = now(CLOCK_REALTIME);
  if (time) *time = (struct timeval){reading / second, reading % second / 1000};
  return 0;
}

/* A program may have a variable of one of these two names, which --wrap would take from it. */
#define UNLESS_DEFINED __attribute__((weak, visibility("hidden")))

UNLESS_DEFINED time_t time(time_t *copy) {
  time_t reading = now(CLOCK_REALTIME) / second + is_later * other_day;
  return copy ? *copy = reading : reading;
}

UNLESS_DEFINED clock_t clock(void) { return now(CLOCK_PROCESS_CPUTIME_ID) / (second / CLOCKS_PER_SEC); }

int __real_getrusage(int who, struct rusage *usage);

int __wrap_getrusage(int who, struct rusage *usage) {
  int status = __real_getrusage(who, usage);
  if (has_steps) usage->ru_utime = usage->ru_stime = (struct timeval){now(0) / second, 0};
  usage->ru_utime.tv_sec += skew() / second;
  usage->ru_stime.tv_sec += skew() / second;
  usage->ru_maxrss += is_skewed * usage->ru_maxrss;
  return status;
}

/* OpenMP and MPI, from C and from Fortran. */
double __wrap_omp_get_wtime(void) { return now(CLOCK_MONOTONIC) / 1e9; }
double __wrap_omp_get_wtime_(void) __attribute__((alias("__wrap_omp_get_wtime")));
double __wrap_MPI_Wtime(void) __attribute__((alias("__wrap_omp_get_wtime")));
double __wrap_mpi_wtime_(void) __attribute__((alias("__wrap_omp_get_wtime")));

/* std::chrono's steady_clock and system_clock. */
int64_t __wrap__ZNSt6chrono3_V212steady_clock3nowEv(void) { return now(CLOCK_MONOTONIC); }
int64_t __wrap__ZNSt6chrono3_V212system_clock3nowEv(void) { return now(CLOCK_REALTIME); }

/* gfortran's cpu_time and system_clock. flang's library is linked into the program, and reads the clocks above. */
void __wrap__gfortran_cpu_time_4(float *time) { *time = now(CLOCK_PROCESS_CPUTIME_ID) / 1e9; }
void __wrap__gfortran_cpu_time_8(double *time) { *time = now(CLOCK_PROCESS_CPUTIME_ID) / 1e9; }

void __wrap__gfortran_system_clock_4(int32_t *count, int32_t *rate, int32_t *most) {
  if (count) *count = now(CLOCK_MONOTONIC) / 1000000 % INT32_MAX;
  if (rate) *rate = 1000;
  if (most) *most = INT32_MAX;
}

void __wrap__gfortran_system_clock_8(int64_t *count, int64_t *rate, int64_t *most) {
  if (count) *count = now(CLOCK_MONOTONIC);
  if (rate) *rate = second;
  if (most) *most = INT64_MAX;
}
