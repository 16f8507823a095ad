/* Makes the program's own heap unreadable while a kernel runs on LLVM's CPU offload device.
 *
 * That device shares the process, so a kernel can follow a pointer that nothing mapped and still get the right answer.
 * A GPU cannot. The linker's --wrap sends the program's allocations here, and an OpenMP tool callback locks them.
 * Host code that runs beside a kernel would fault too, so a kernel that a parallel region launches is not guarded.
 */
#include <omp-tools.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const size_t capacity = (size_t)1 << 36, header = 64;
/* Small blocks share their pages and are never given back, so only the first of them are guarded. */
static const size_t large = 1 << 16, small_budget = 1 << 28;
static char *arena;
static atomic_size_t used, small_bytes;
static atomic_int kernels;
int omp_in_parallel(void) __attribute__((weak));
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
int __real_posix_memalign(void **result, size_t alignment, size_t size);
void __real_free(void *block);

static int is_ours(void *block) { return arena && (char *)block >= arena && (char *)block < arena + capacity; }

/* Where the system grants less address space, nothing is guarded. */
__attribute__((constructor(101))) static void reserve(void) {
  char *start = mmap(0, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start != MAP_FAILED) arena = start;
}

/* No block is used twice, so each starts as zeros. Null once the arena is used up. */
static void *fresh(size_t size) {
  if (kernels || !arena || size > capacity / 2) return 0;
  size_t room = header + (size + header - 1) / header * header, start = atomic_fetch_add(&used, room);
  if (start + room > capacity) return 0;
  memcpy(arena + start, &size, sizeof size);
  return arena + start + header;
}

static size_t size_of(void *block) { return *(size_t *)((char *)block - header); }

static void *guarded(size_t size) {
  void *block = size < large && small_bytes > small_budget ? 0 : fresh(size);
  if (block && size < large) small_bytes += header + size;
  return block;
}

void *__wrap_malloc(size_t size) {
  void *block = guarded(size);
  return block ? block : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
  void *block = size && count > capacity / size ? 0 : __wrap_malloc(count * size);
  if (!block) return __real_calloc(count, size);
  return is_ours(block) ? block : memset(block, 0, count * size);
}

/* A block starts at a multiple of the header's size, so a stricter alignment is left to the library. */
void *__wrap_aligned_alloc(size_t alignment, size_t size) {
  void *block = alignment <= header ? guarded(size) : 0;
  return block ? block : __real_aligned_alloc(alignment, size);
}

int __wrap_posix_memalign(void **result, size_t alignment, size_t size) {
  void *block = alignment <= header ? guarded(size) : 0;
  if (!block) return __real_posix_memalign(result, alignment, size);
  *result = block;
  return 0;
}

/* The pages that a block has to itself go back to the system. */
void __wrap_free(void *block) {
  if (!is_ours(block)) return __real_free(block);
  if (kernels) return;
  uintptr_t page = getpagesize(), start = (uintptr_t)block, end = (start + size_of(block)) / page * page;
  start = (start + page - 1) / page * page;
  if (start < end) madvise((void *)start, end - start, MADV_DONTNEED);
}

void *__wrap_realloc(void *old, size_t size) {
  if (old && !is_ours(old)) return __real_realloc(old, size);
  void *block = __wrap_malloc(size);
  if (!block || !old) return block;
  memcpy(block, old, size_of(old) < size ? size_of(old) : size);
  __wrap_free(old);
  return block;
}

/* C++: new[], and each form of delete. A plain new stays unguarded, since the C++ library may be the one to free it. */
void *__wrap__Znam(size_t size) __attribute__((alias("__wrap_malloc")));
void __wrap__ZdaPv(void *block) __attribute__((alias("__wrap_free")));
void __wrap__ZdlPv(void *block) __attribute__((alias("__wrap_free")));
void __wrap__ZdaPvm(void *block, size_t size) { __wrap_free(block); }
void __wrap__ZdlPvm(void *block, size_t size) { __wrap_free(block); }

static void on_kernel(ompt_scope_endpoint_t point, ompt_data_t *target, ompt_id_t *operation, unsigned teams) {
  int begins = point == ompt_scope_begin;
  if (omp_in_parallel && omp_in_parallel()) return;
  kernels += begins ? 1 : -1;
  if (arena) mprotect(arena, capacity, begins ? PROT_NONE : PROT_READ | PROT_WRITE);
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *tool) {
  ((ompt_set_callback_t)lookup("ompt_set_callback"))(ompt_callback_target_submit_emi, (ompt_callback_t)on_kernel);
  return 1;
}

static void finalize(ompt_data_t *tool) {}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
  static ompt_start_tool_result_t tool = {initialize, finalize};
  return &tool;
}
