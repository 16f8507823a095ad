/* OpenMP's device routines, written with OpenACC. accomp puts this file beside the sources that need it.
 * `accomp_x` stands in for `omp_x`. As in OpenMP, the host's number follows those of the devices. */
/* clang-format off */
#ifndef ACCOMP_OPENMP_H
#define ACCOMP_OPENMP_H

#include <stdlib.h>
#include <string.h>

/* A call of OpenACC's library, and what serves in a build without it. There the host is the only device.
 * Translated calls that stand under `_OPENMP` need the library too. */
#if defined(_OPENACC) || defined(_OPENMP)
#include <openacc.h>
#define ACCOMP_ACC(with_openacc, without) (with_openacc)
#else
#define ACCOMP_ACC(with_openacc, without) (without)
#endif

enum { accomp_initial_device = -1, accomp_invalid_device = -4 };

#define accomp_is_initial_device() ACCOMP_ACC(acc_on_device(acc_device_host), 1)

static inline int accomp_get_num_devices(void) { return ACCOMP_ACC(acc_get_num_devices(acc_device_not_host), 0); }
static inline int accomp_get_initial_device(void) { return accomp_get_num_devices(); }
static inline int accomp_is_host(int device) { return device < 0 || device >= accomp_get_num_devices(); }

static inline int accomp_get_default_device(void) {
  if (ACCOMP_ACC(acc_get_device_type() == acc_device_host || acc_get_device_type() == acc_device_none, 1))
    return accomp_get_initial_device();
  return ACCOMP_ACC(acc_get_device_num(acc_get_device_type()), 0);
}

static inline void accomp_set_default_device(int device) {
  if (device == accomp_get_default_device()) return;
  if (accomp_is_host(device))
    ACCOMP_ACC(acc_set_device_type(acc_device_host), (void)0);
  else
    ACCOMP_ACC(acc_set_device_num(device, acc_device_not_host), (void)0);
}

/* OpenACC's routines work on the current device. */
#define ACCOMP_ON(device, call)                      \
  do {                                               \
    int accomp_before = accomp_get_default_device(); \
    accomp_set_default_device(device);               \
    (void)ACCOMP_ACC(call, 0);                       \
    accomp_set_default_device(accomp_before);        \
  } while (0)

static inline void *accomp_target_alloc(size_t bytes, int device) {
  void *memory = NULL;
  if (accomp_is_host(device)) return malloc(bytes);
  ACCOMP_ON(device, memory = acc_malloc(bytes));
  return memory;
}

static inline void accomp_target_free(void *memory, int device) {
  if (accomp_is_host(device))
    free(memory);
  else
    ACCOMP_ON(device, acc_free(memory));
}

static inline int accomp_target_memcpy(void *to, const void *from, size_t bytes, size_t to_offset, size_t from_offset,
                                       int to_device, int from_device) {
  char *target = (char *)to + to_offset, *origin = (char *)from + from_offset, *buffer;
  if (bytes == 0) return 0;
  if (accomp_is_host(to_device) && accomp_is_host(from_device)) {
    memmove(target, origin, bytes);
  } else if (accomp_is_host(from_device)) {
    ACCOMP_ON(to_device, acc_memcpy_to_device(target, origin, bytes));
  } else if (accomp_is_host(to_device)) {
    ACCOMP_ON(from_device, acc_memcpy_from_device(target, origin, bytes));
  } else { /* not every OpenACC library copies between devices */
    if (!(buffer = (char *)malloc(bytes))) return 1;
    ACCOMP_ON(from_device, acc_memcpy_from_device(buffer, origin, bytes));
    ACCOMP_ON(to_device, acc_memcpy_to_device(target, buffer, bytes));
    free(buffer);
  }
  return 0;
}

static inline void *accomp_get_mapped_ptr(const void *host, int device) {
  void *address = (void *)host;
  if (host && !accomp_is_host(device)) ACCOMP_ON(device, address = acc_deviceptr((void *)host));
  return address;
}

static inline int accomp_target_is_present(const void *host, int device) {
  return accomp_get_mapped_ptr(host, device) != NULL;
}

static inline int accomp_target_associate_ptr(const void *host, const void *memory, size_t bytes, size_t offset, int device) {
  char *address = (char *)memory + offset;
  void *present = accomp_get_mapped_ptr(host, device);
  (void)bytes;
  if (present) return present != address;
  ACCOMP_ON(device, acc_map_data((void *)host, address, bytes));
  return 0;
}

static inline int accomp_target_disassociate_ptr(const void *host, int device) {
  if (accomp_is_host(device) || !accomp_target_is_present(host, device)) return 1;
  ACCOMP_ON(device, acc_unmap_data((void *)host));
  return 0;
}

/* `create(zero: ...)`: only a new device copy is cleared. */
static inline void accomp_create_zero(const void *host, size_t bytes) {
  enum { most = 1 << 16 };
  static char zeros[most];
  int is_new = bytes && !ACCOMP_ACC(acc_is_present((void *)host, bytes), 1);
  char *device = bytes ? (char *)ACCOMP_ACC(acc_create((void *)host, bytes), host) : NULL;
  size_t done;
  for (done = 0; is_new && done < bytes; done += most) {
    size_t part = bytes - done < (size_t)most ? bytes - done : (size_t)most;
    (void)ACCOMP_ACC(acc_memcpy_to_device(device + done, zeros, part), memcpy(device + done, zeros, part));
  }
}

#ifdef __cplusplus
/* Takes data off the device however its scope ends, also by an exception. */
struct accomp_scope {
  void *host;
  size_t bytes;
  bool copies_out;
  accomp_scope(const void *start, size_t length, bool copies) : host((void *)start), bytes(length), copies_out(copies) {}
  ~accomp_scope() { ACCOMP_ACC(copies_out ? acc_copyout(host, bytes) : acc_delete(host, bytes), (void)0); }
};
#endif

#endif
