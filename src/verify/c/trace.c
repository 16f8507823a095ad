/* Writes checksums of what each kernel reads and writes. `src/verify/trace.rs` reads them.
 *
 * A probe is a step, some looks and `done`. Each gives one line:
 *   step STEP PROBE
 *   see WATCH ADDRESS BYTES SIZE IS_EXACT IS_PRESENT, then a checksum of all elements, and one of those that changed
 * Around a kernel, a look is at the device's copy where there is one. After a transfer, it is at the host's.
 */
#include <fcntl.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BEFORE, AFTER, RETURN };
/* As __builtin_classify_type numbers them. */
enum { INTEGER = 1, BOOLEAN = 4, REAL = 8, COMPLEX = 9 };
enum { MOST_WATCHES = 1024, MOST_RANGES = 4096, MOST_LINES = 2000000, FINEST_SEARCH = 64 };

#if defined _OPENACC
#include <openacc.h>
/* Unlike acc_wait_all, this may come before the device's first use. */
static void finish_queues(void) {
#pragma acc wait
}
#else
static void finish_queues(void) {
#pragma omp taskwait
}
#endif

#if !defined OWN_MEMORY
static char *on_device(const char *host) { return 0; }
static void fetch(char *copy, char *device, size_t bytes) {}
#elif defined _OPENACC
static char *on_device(const char *host) { return acc_deviceptr((void *)host); }
static void fetch(char *copy, char *device, size_t bytes) { acc_memcpy_from_device(copy, device, bytes); }
#else
#include <omp.h>
static char *on_device(const char *host) { return omp_get_mapped_ptr(host, omp_get_default_device()); }
static void fetch(char *copy, char *device, size_t bytes) {
  omp_target_memcpy(copy, device, bytes, 0, 0, omp_get_initial_device(), omp_get_default_device());
}
#endif

struct range { const char *pointer, *start; size_t bytes; };
struct checksum { double weighted, magnitude; size_t unset; };

static struct range ranges[MOST_RANGES];
static size_t range_count, lines;
static __thread struct { char *copy; size_t bytes; } before[MOST_WATCHES];
static __thread int step, is_full;
static int trace = -1;

/* Each rank of MPI has a file of its own. Lines are written at once, since the next kernel may crash. */
static void emit(const char *line) {
  if (trace < 0) {
    const char *names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}, *rank = 0;
    for (int i = 0; i < 4 && !rank; i++) rank = getenv(names[i]);
    char path[4096];
    snprintf(path, sizeof path, "%s/%d", getenv("ACCOMP_TRACE") ?: "/dev/null", rank ? atoi(rank) : 0);
    trace = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  }
  __atomic_fetch_add(&lines, 1, __ATOMIC_RELAXED);
  if (trace >= 0 && !is_full && write(trace, line, strlen(line)) < 0) is_full = 1;
}

void accomp_trace_step(int now, int probe) {
  char line[64];
  finish_queues();
  step = now;
  if (lines > MOST_LINES) emit("full\n"), is_full = 1;
  snprintf(line, sizeof line, "step %d %d\n", step, probe);
  emit(line);
}

void accomp_trace_done(void) { emit("done\n"); }

void accomp_trace_range(const void *pointer, const void *start, size_t bytes) {
  /* An empty section only looks the pointer up. */
  if (!bytes || !pointer) return;
  for (size_t i = 0; i < range_count && i < MOST_RANGES; i++)
    if (ranges[i].pointer == pointer) {
      ranges[i] = (struct range){pointer, start, bytes};
      return;
    }
  ranges[__atomic_fetch_add(&range_count, 1, __ATOMIC_RELAXED) % MOST_RANGES] = (struct range){pointer, start, bytes};
}

/* What a pointer leads to: the range that a clause gave it, or one that it points into, or else its device copy. */
static struct range reach_of(const char *pointer) {
  struct range found = {pointer, pointer, 0};
  for (struct range *it = ranges; it < ranges + MOST_RANGES && it->pointer; it++) {
    if (it->pointer == pointer) return *it;
    if (it->start <= pointer && pointer < it->start + it->bytes) found = *it;
  }
  char *device = found.bytes ? 0 : on_device(pointer);
  if (device && device != pointer)
    for (size_t more = (size_t)1 << 40; more; more /= 2)
      if (on_device(pointer + found.bytes + more - 1) == device + found.bytes + more - 1) found.bytes += more;
  return found;
}

static int can_read(const char *start, size_t bytes) {
  uintptr_t page = getpagesize(), first = (uintptr_t)start / page * page;
  return start && bytes < (size_t)1 << 40 && !msync((void *)first, (uintptr_t)start + bytes - first, MS_ASYNC);
}

/* Lays the parts of an object that are on the device over a copy of the host's. Tells whether there are any. */
static int overlay(char *copy, const char *host, size_t count, size_t size, size_t finest) {
  char *first = on_device(host), *last = on_device(host + count * size - 1);
  if (first && last == first + count * size - 1) return fetch(copy, first, count * size), 1;
  if (count == 1 || (!first && !last && count <= finest)) return 0;
  size_t half = count / 2;
  return overlay(copy, host, half, size, finest) | overlay(copy + half * size, host + half * size, count - half, size, finest);
}

/* Not a number, if the bytes are those with which the CPU devices fill fresh memory. */
static double value_at(const char *element, int size, int is_real) {
  static const char fills[2][9] = {"\xff\xff\xff\xff\xff\xff\xff\xff", "\xfe\xfe\xfe\xfe\xfe\xfe\xfe\xfe"};
  union { double wide; float narrow; int64_t whole; } value = {0};
  if (!memcmp(element, fills[0], size) || !memcmp(element, fills[1], size)) return NAN;
  memcpy(&value, element, size);
  if (is_real) return size == sizeof(float) ? value.narrow : value.wide;
  return (uint32_t)value.whole + (double)(uint32_t)(value.whole >> 32);
}

/* A sum and not a hash, so that it can be compared within a tolerance. The weights tell the elements apart. */
static void add(struct checksum *sum, size_t position, double value) {
  if (!(fabs(value) < 1e290)) return (void)sum->unset++;
  sum->weighted += value * (1 + (uint32_t)(position * 2654435761u) / 4294967296.0);
  sum->magnitude += fabs(value);
}

/* The locale may have a decimal comma. */
static unsigned long long bits(double value) {
  unsigned long long result;
  memcpy(&result, &value, sizeof result);
  return result;
}

void accomp_trace_see(int watch, int is_written, const void *object, size_t bytes, int size, int type) {
  const char *start = object;
  int is_real = type == REAL || type == COMPLEX;
  if (type == COMPLEX) size /= 2;
  if (is_full || watch >= MOST_WATCHES || size < (is_real ? 4 : 1) || size > 8) return;
  if (!is_real && (type < INTEGER || type > BOOLEAN)) return;
  if (bytes == (size_t)-1) {
    struct range reach = reach_of(start);
    start = reach.start, bytes = reach.bytes;
  }
  size_t count = can_read(start, bytes) ? bytes / size : 0;
  /* The device's guard wraps malloc, and would keep these blocks. */
  char *copy = count ? aligned_alloc(8, (count * size + 7) / 8 * 8) : 0;
  bytes = copy ? count * size : 0;
  int is_present = start && on_device(start);
  if (copy) memcpy(copy, start, bytes);
  if (copy && step != RETURN) is_present = overlay(copy, start, count, size, count / FINEST_SEARCH);

  struct checksum all = {0}, changed = {0};
  const char *old = step == AFTER && before[watch].bytes == bytes ? before[watch].copy : 0;
  for (size_t at = 0; at < bytes; at += size) {
    double value = value_at(copy + at, size, is_real);
    add(&all, at / size, value);
    if (old && memcmp(old + at, copy + at, size)) add(&changed, at / size, value);
  }
  if (step != RETURN && is_written) {
    free(before[watch].copy);
    before[watch].copy = step == BEFORE ? copy : 0, before[watch].bytes = bytes;
  }
  if (step != BEFORE || !is_written) free(copy);

  char line[256];
  snprintf(line, sizeof line, "see %d %zu %zu %d %d %d %llu %llu %zu %llu %llu %zu\n", watch, (size_t)start, bytes, size,
           !is_real, is_present, bits(all.weighted), bits(all.magnitude), all.unset, bits(changed.weighted),
           bits(changed.magnitude), changed.unset);
  emit(line);
}

/* For Fortran, which passes everything by address. */
void accomp_trace_step_(int *now, int *probe) { accomp_trace_step(*now, *probe); }
void accomp_trace_done_(void) { accomp_trace_done(); }
void accomp_trace_see_(int *watch, int *is_written, void **start, size_t *bytes, int *size, int *type) {
  accomp_trace_see(*watch, *is_written, *start, *bytes, *size, *type);
}
