/* OpenACC's runtime routines, written with OpenMP. accomp puts this file beside the sources that need it. */
/* clang-format off */
#ifndef ACCOMP_SUPPORT_H
#define ACCOMP_SUPPORT_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef _OPENMP
#include <omp.h>
#endif

/* A call of OpenMP's library, and what serves in a build for the host alone, which may lack the device routines. */
#if defined(_OPENMP) && !defined(ACCOMP_HOST)
#define ACCOMP_CALL(with_openmp, without) (with_openmp)
#else
#define ACCOMP_CALL(with_openmp, without) (without)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* A variable that the whole program shares, however many files include this one. */
#define ACCOMP_SHARED __attribute__((weak))

typedef enum acc_device_t {
  acc_device_current = -1,
  acc_device_none,
  acc_device_default,
  acc_device_host,
  acc_device_multicore,
  acc_device_not_host,
  acc_device_nvidia,
  acc_device_radeon
} acc_device_t;

typedef enum acc_device_property_t {
  acc_property_memory = 1,
  acc_property_free_memory,
  acc_property_shared_memory_support,
  acc_property_name,
  acc_property_vendor,
  acc_property_driver
} acc_device_property_t;

enum { acc_async_noval = -1, acc_async_sync = -2, acc_async_default = -3 };

/* Devices. OpenMP's have no types, so they are all of the first vendor that the program asks about. */

ACCOMP_SHARED acc_device_t accomp_vendor = acc_device_none;
ACCOMP_SHARED int accomp_offload_device = 0; /* the one to go back to from the host */

static inline int accomp_current_device(void) { return ACCOMP_CALL(omp_get_default_device(), 0); }
static inline int accomp_device_count(void) { return ACCOMP_CALL(omp_get_num_devices(), 0); }
static inline int accomp_host_device(void) { return ACCOMP_CALL(omp_get_initial_device(), 0); }

static inline int accomp_is_offloading(void) {
  return accomp_current_device() >= 0 && accomp_current_device() < accomp_device_count();
}

static inline int accomp_means_host(acc_device_t type) {
  if (type == acc_device_current || type == acc_device_none) return !accomp_is_offloading();
  if (type == acc_device_default) return accomp_device_count() == 0;
  return type == acc_device_host || type == acc_device_multicore;
}

static inline acc_device_t accomp_settle_vendor(acc_device_t type) {
  if (accomp_vendor == acc_device_none) accomp_vendor = type;
  return accomp_vendor;
}

static inline int acc_get_num_devices(acc_device_t type) {
  if ((type == acc_device_nvidia || type == acc_device_radeon) && accomp_settle_vendor(type) != type) return 0;
  return type == acc_device_none ? 0 : accomp_means_host(type) ? 1 : accomp_device_count();
}

static inline acc_device_t acc_get_device_type(void) {
  return accomp_is_offloading() ? accomp_settle_vendor(acc_device_nvidia) : acc_device_host;
}

static inline int acc_get_device_num(acc_device_t type) {
  return accomp_means_host(type) ? 0 : accomp_is_offloading() ? accomp_current_device() : accomp_offload_device;
}

static inline void acc_set_device_num(int number, acc_device_t type) {
  if (type == acc_device_nvidia || type == acc_device_radeon) accomp_vendor = type;
  if (accomp_is_offloading()) accomp_offload_device = accomp_current_device();
  number = accomp_means_host(type) ? accomp_host_device() : number < 0 ? 0 : number;
  ACCOMP_CALL(omp_set_default_device(number), (void)number);
}

static inline void acc_set_device_type(acc_device_t type) { acc_set_device_num(acc_get_device_num(type), type); }
static inline void acc_init(acc_device_t type) { acc_set_device_type(type); }
static inline void acc_init_device(int number, acc_device_t type) { acc_set_device_num(number, type); }

#pragma omp declare target
static inline int acc_on_device(int type) {
  if (type == acc_device_none) return 0;
  if (type == acc_device_current) return 1;
  return (type == acc_device_host || type == acc_device_multicore) == ACCOMP_CALL(omp_is_initial_device() != 0, 1);
}
#pragma omp end declare target

/* Queues. A queued directive is a task that depends on its queue's token. Queues that share a token only lose
 * some overlap. The routines wait for all of the thread's tasks, and then do their work at once. */

enum { accomp_queue_count = 64 };
ACCOMP_SHARED char accomp_queue_tokens[accomp_queue_count] = {0};
ACCOMP_SHARED int accomp_default_queue = acc_async_noval;

static inline int accomp_slot(int queue) {
  return (int)((unsigned)(queue == acc_async_noval ? accomp_default_queue : queue) % accomp_queue_count);
}

#define accomp_queue(queue) accomp_queue_tokens[accomp_slot(queue)]

static inline int acc_get_default_async(void) { return accomp_default_queue; }
static inline void acc_set_default_async(int queue) {
  if (queue != acc_async_noval) accomp_default_queue = queue == acc_async_default ? (int)acc_async_noval : queue;
}

static inline void acc_wait_all(void) {
#pragma omp taskwait
}
static inline void acc_wait(int queue) { (void)queue, acc_wait_all(); }
static inline void acc_wait_async(int queue, int waiter) { (void)waiter, acc_wait(queue); }
static inline void acc_wait_all_async(int waiter) { acc_wait(waiter); }
static inline void acc_wait_device(int queue, int number) { (void)number, acc_wait(queue); }
static inline void acc_wait_device_async(int queue, int waiter, int number) { (void)number, acc_wait_async(queue, waiter); }
static inline void acc_wait_all_device(int number) { (void)number, acc_wait_all(); }
static inline void acc_wait_all_device_async(int waiter, int number) { acc_wait_device(waiter, number); }
static inline void acc_async_wait(int queue) { acc_wait(queue); }
static inline void acc_async_wait_all(void) { acc_wait_all(); }
static inline int acc_async_test(int queue) { return acc_wait(queue), 1; }
static inline int acc_async_test_all(void) { return acc_wait_all(), 1; }
static inline int acc_async_test_device(int queue, int number) { return acc_wait_device(queue, number), 1; }
static inline int acc_async_test_all_device(int number) { return acc_wait_all_device(number), 1; }

static inline int acc_wait_any(int count, const int queues[]) {
  int index = 0;
  while (index < count && queues[index] == acc_async_sync) index++;
  return acc_wait_all(), index < count ? index : -1;
}
static inline int acc_wait_any_device(int count, const int queues[], int number) {
  return (void)number, acc_wait_any(count, queues);
}

/* Device memory. */

static inline void *acc_malloc(size_t bytes) {
  return ACCOMP_CALL(omp_target_alloc(bytes, accomp_current_device()), malloc(bytes));
}
static inline void acc_free(void *device) { ACCOMP_CALL(omp_target_free(device, accomp_current_device()), free(device)); }

static inline void accomp_copy(void *to, const void *from, size_t bytes, int to_number, int from_number) {
  (void)to_number, (void)from_number;
  (void)ACCOMP_CALL(omp_target_memcpy(to, (void *)from, bytes, 0, 0, to_number, from_number), memmove(to, from, bytes));
}

static inline void acc_memcpy_to_device(void *to, const void *from, size_t bytes) {
  accomp_copy(to, from, bytes, accomp_current_device(), accomp_host_device());
}
static inline void acc_memcpy_from_device(void *to, const void *from, size_t bytes) {
  accomp_copy(to, from, bytes, accomp_host_device(), accomp_current_device());
}
static inline void acc_memcpy_device(void *to, const void *from, size_t bytes) {
  accomp_copy(to, from, bytes, accomp_current_device(), accomp_current_device());
}

/* Addresses. OpenMP finds only the device's address for the host's, so the way back tries each distance
 * between the two that `acc_deviceptr` has seen. They are kept in a hash table, whose free places hold zero. */

ACCOMP_SHARED uintptr_t *accomp_distance_table = NULL;
ACCOMP_SHARED size_t accomp_distance_room = 0;
ACCOMP_SHARED size_t accomp_distances_used = 0;

static inline void *accomp_address_on(int number, const void *host) {
  char *data = (char *)host, *device = NULL;
  if (!data || !ACCOMP_CALL(omp_target_is_present(data, number), ((void)number, 1))) return NULL;
#pragma omp target data use_device_ptr(data) device(number)
  device = data;
  return device;
}

static inline void *accomp_address(const void *host) { return accomp_address_on(accomp_current_device(), host); }

static inline void accomp_put_distance(uintptr_t *table, size_t room, uintptr_t distance) {
  size_t index = distance % room;
  while (table[index] && table[index] != distance) index = (index + 1) % room;
  accomp_distances_used += table == accomp_distance_table && !table[index];
  table[index] = distance;
}

static inline void accomp_grow_distances(void) {
  size_t room = 2 * accomp_distance_room + 61, index;
  uintptr_t *table = (uintptr_t *)calloc(room, sizeof *table);
  if (!table) abort();
  for (index = 0; index < accomp_distance_room; index++)
    if (accomp_distance_table[index]) accomp_put_distance(table, room, accomp_distance_table[index]);
  free(accomp_distance_table);
  accomp_distance_table = table, accomp_distance_room = room;
}

static inline void *acc_deviceptr(const void *host) {
  void *device = accomp_address(host);
  if (!device || device == host) return device;
#pragma omp critical(accomp_support)
  {
    if (2 * accomp_distances_used >= accomp_distance_room) accomp_grow_distances();
    accomp_put_distance(accomp_distance_table, accomp_distance_room, (uintptr_t)device - (uintptr_t)host);
  }
  return device;
}

static inline void *acc_hostptr(const void *device) {
  void *host = accomp_address(device) == device ? (void *)device : NULL;
  size_t index;
#pragma omp critical(accomp_support)
  for (index = 0; device && !host && index < accomp_distance_room; index++) {
    void *guess = (void *)((uintptr_t)device - accomp_distance_table[index]);
    if (guess != device && accomp_address(guess) == device) host = guess;
  }
  return host;
}

static inline int acc_is_present(const void *host, size_t bytes) {
  size_t last = bytes ? bytes - 1 : 0;
  char *device = (char *)accomp_address(host);
  return device && accomp_address((const char *)host + last) == device + last;
}

static inline void acc_map_data(const void *host, const void *device, size_t bytes) {
  (void)device, (void)bytes;
  (void)ACCOMP_CALL(omp_target_associate_ptr((void *)host, (void *)device, bytes, 0, accomp_current_device()), 0);
  acc_deviceptr(host);
}
static inline void acc_unmap_data(const void *host) {
  (void)ACCOMP_CALL(omp_target_disassociate_ptr((void *)host, accomp_current_device()), host);
}

static inline void acc_memcpy_d2d(void *to, const void *from, size_t bytes, int to_number, int from_number) {
  accomp_copy(accomp_address_on(to_number, to), accomp_address_on(from_number, from), bytes, to_number, from_number);
}

/* Data. Each routine is a directive on a run of bytes. */

#define ACCOMP_PRAGMA(words) _Pragma(#words)
#define ACCOMP_ON_BYTES(name, directive)                    \
  static inline void name(const void *host, size_t bytes) { \
    char *data = (char *)host;                              \
    if (data && bytes) {                                    \
      ACCOMP_PRAGMA(directive)                              \
    }                                                       \
  }
ACCOMP_ON_BYTES(accomp_copyin, omp target enter data map(to: data[0:bytes]))
ACCOMP_ON_BYTES(accomp_create, omp target enter data map(alloc: data[0:bytes]))
ACCOMP_ON_BYTES(acc_copyout, omp target exit data map(from: data[0:bytes]))
ACCOMP_ON_BYTES(acc_delete, omp target exit data map(release: data[0:bytes]))
ACCOMP_ON_BYTES(acc_delete_finalize, omp target exit data map(delete: data[0:bytes]))
ACCOMP_ON_BYTES(acc_update_device, omp target update to(data[0:bytes]))
ACCOMP_ON_BYTES(acc_update_self, omp target update from(data[0:bytes]))

static inline void *acc_copyin(const void *host, size_t bytes) { return accomp_copyin(host, bytes), acc_deviceptr(host); }
static inline void *acc_create(const void *host, size_t bytes) { return accomp_create(host, bytes), acc_deviceptr(host); }
static inline void *acc_pcopyin(const void *host, size_t bytes) { return acc_copyin(host, bytes); }
static inline void *acc_pcreate(const void *host, size_t bytes) { return acc_create(host, bytes); }
static inline void *acc_present_or_copyin(const void *host, size_t bytes) { return acc_copyin(host, bytes); }
static inline void *acc_present_or_create(const void *host, size_t bytes) { return acc_create(host, bytes); }

static inline void acc_copyout_finalize(const void *host, size_t bytes) {
  acc_update_self(host, bytes);
  acc_delete_finalize(host, bytes);
}

/* Whether a device works on the host's memory shows in the address of a copy. OpenMP cannot ask for the other
 * properties, and zero is OpenACC's answer for one that is not known. */
static inline size_t acc_get_property(int number, acc_device_t type, acc_device_property_t property) {
  char probe[1];
  int is_shared = accomp_means_host(type);
  if (property != acc_property_shared_memory_support) return 0;
  if (is_shared) return 1;
#pragma omp target data map(alloc: probe) device(number)
  is_shared = accomp_address_on(number, probe) == (void *)probe;
  return (size_t)is_shared;
}

static inline const char *acc_get_property_string(int number, acc_device_t type, acc_device_property_t property) {
  (void)number, (void)type;
  return property >= acc_property_name ? "unknown" : NULL;
}

/* Counted entries. OpenACC counts the references of `enter data` apart from those of a region, and OpenMP does not.
 * These routines list the references that they take, and drop no others. */

struct accomp_entry {
  const char *host;
  size_t bytes;
  int device;
  struct accomp_entry *next;
};
ACCOMP_SHARED struct accomp_entry *accomp_entries = NULL;

static inline void accomp_list_entry(const void *host, size_t bytes) {
  struct accomp_entry *entry;
  if (!host || !bytes) return;
  if (!(entry = (struct accomp_entry *)malloc(sizeof *entry))) abort();
  entry->host = (const char *)host, entry->bytes = bytes, entry->device = accomp_current_device();
#pragma omp critical(accomp_support)
  entry->next = accomp_entries, accomp_entries = entry;
}

/* Drops one listed reference to a run of bytes, if there is one. A run without a length stands for the one that entered. */
static inline int accomp_drop_entry(const void *host, size_t bytes, int device, void (*leave)(const void *, size_t)) {
  uintptr_t first = (uintptr_t)host, last = first + (bytes ? bytes - 1 : 0);
  struct accomp_entry **link = &accomp_entries, *found;
#pragma omp critical(accomp_support)
  {
    while ((found = *link) && (found->device != device || last < (uintptr_t)found->host ||
                               (uintptr_t)found->host + found->bytes <= first))
      link = &found->next;
    if (found) *link = found->next;
  }
  if (!found) return 0;
  leave(bytes ? host : found->host, bytes ? bytes : found->bytes);
  free(found);
  return 1;
}

static inline void *accomp_counted_copyin(const void *host, size_t bytes) {
  return accomp_list_entry(host, bytes), acc_copyin(host, bytes);
}
static inline void *accomp_counted_create(const void *host, size_t bytes) {
  return accomp_list_entry(host, bytes), acc_create(host, bytes);
}
static inline void accomp_counted_copyout(const void *host, size_t bytes) {
  accomp_drop_entry(host, bytes, accomp_current_device(), acc_copyout);
}
static inline void accomp_counted_delete(const void *host, size_t bytes) {
  accomp_drop_entry(host, bytes, accomp_current_device(), acc_delete);
}
static inline void accomp_counted_copyout_finalize(const void *host, size_t bytes) {
  while (accomp_drop_entry(host, bytes, accomp_current_device(), acc_copyout)) continue;
}
static inline void accomp_counted_delete_finalize(const void *host, size_t bytes) {
  while (accomp_drop_entry(host, bytes, accomp_current_device(), acc_delete)) continue;
}

/* OpenMP cannot shut a device down, but the listed data can leave it. A negative number stands for all devices. */
static inline void acc_shutdown_device(int number, acc_device_t type) {
  struct accomp_entry **link = &accomp_entries, *entry;
  acc_wait_all();
  while (!accomp_means_host(type) && (entry = *link)) {
    char *data = (char *)entry->host;
    if (number >= 0 && entry->device != number) {
      link = &entry->next;
      continue;
    }
    (void)data;
#pragma omp target exit data map(release: data[0:entry->bytes]) device(entry->device)
    *link = entry->next;
    free(entry);
  }
}
static inline void acc_shutdown(acc_device_t type) { acc_shutdown_device(-1, type); }

/* `create(zero: ...)`: only a new device copy is cleared. */
static inline void accomp_create_zero(const void *host, size_t bytes) {
  enum { most = 1 << 16 };
  static char zeros[most];
  int is_new = !accomp_address(host);
  char *device = (char *)acc_create(host, bytes);
  size_t done;
  for (done = 0; is_new && device && done < bytes; done += most)
    acc_memcpy_to_device(device + done, zeros, bytes - done < (size_t)most ? bytes - done : (size_t)most);
}

/* Pointers in device data. One that points to its target's device copy counts as attached once, whoever set it.
 * Further attachments are kept in a list. */

struct accomp_attachment {
  void *pointer;
  struct accomp_attachment *next;
};
ACCOMP_SHARED struct accomp_attachment *accomp_attachments = NULL;

/* Takes one further attachment of a pointer on the device off the list, if there is one. */
static inline int accomp_drop_attachment(void *pointer) {
  struct accomp_attachment **link = &accomp_attachments, *found;
#pragma omp critical(accomp_support)
  {
    while (*link && (*link)->pointer != pointer) link = &(*link)->next;
    found = *link;
    if (found) *link = found->next;
  }
  if (!found) return 0;
  free(found);
  return 1;
}

static inline void acc_attach(void **host) {
  void *pointer = accomp_address(host), *target = pointer ? accomp_address(*host) : NULL, *old = NULL;
  struct accomp_attachment *further;
  if (!target || pointer == host) return;
  acc_memcpy_from_device(&old, pointer, sizeof old);
  if (old != target) {
    while (accomp_drop_attachment(pointer)) continue;
    acc_memcpy_to_device(pointer, &target, sizeof target);
    return;
  }
  further = (struct accomp_attachment *)malloc(sizeof *further);
  if (!further) abort();
  further->pointer = pointer;
#pragma omp critical(accomp_support)
  further->next = accomp_attachments, accomp_attachments = further;
}

static inline void acc_detach(void **host) {
  void *pointer = accomp_address(host);
  if (pointer && pointer != host && !accomp_drop_attachment(pointer)) acc_memcpy_to_device(pointer, host, sizeof *host);
}

static inline void acc_detach_finalize(void **host) {
  while (accomp_drop_attachment(accomp_address(host))) continue;
  acc_detach(host);
}

/* The queued forms. */

#define ACCOMP_LIST(...) __VA_ARGS__
#define ACCOMP_QUEUED(name, parameters, arguments) \
  static inline void name##_async(ACCOMP_LIST parameters, int queue) { acc_wait(queue), (void)name arguments; }
ACCOMP_QUEUED(acc_copyin, (const void *host, size_t bytes), (host, bytes))
ACCOMP_QUEUED(acc_create, (const void *host, size_t bytes), (host, bytes))
ACCOMP_QUEUED(acc_copyout, (const void *host, size_t bytes), (host, bytes))
ACCOMP_QUEUED(acc_copyout_finalize, (const void *host, size_t bytes), (host, bytes))
ACCOMP_QUEUED(acc_delete, (const void *host, size_t bytes), (host, bytes))
ACCOMP_QUEUED(acc_delete_finalize, (const void *host, size_t bytes), (host, bytes))
ACCOMP_QUEUED(accomp_counted_copyin, (const void *host, size_t bytes), (host, bytes))
ACCOMP_QUEUED(accomp_counted_create, (const void *host, size_t bytes), (host, bytes))
ACCOMP_QUEUED(accomp_counted_copyout, (const void *host, size_t bytes), (host, bytes))
ACCOMP_QUEUED(accomp_counted_delete, (const void *host, size_t bytes), (host, bytes))
ACCOMP_QUEUED(accomp_counted_copyout_finalize, (const void *host, size_t bytes), (host, bytes))
ACCOMP_QUEUED(accomp_counted_delete_finalize, (const void *host, size_t bytes), (host, bytes))
ACCOMP_QUEUED(acc_update_device, (const void *host, size_t bytes), (host, bytes))
ACCOMP_QUEUED(acc_update_self, (const void *host, size_t bytes), (host, bytes))
ACCOMP_QUEUED(acc_memcpy_to_device, (void *to, const void *from, size_t bytes), (to, from, bytes))
ACCOMP_QUEUED(acc_memcpy_from_device, (void *to, const void *from, size_t bytes), (to, from, bytes))
ACCOMP_QUEUED(acc_memcpy_device, (void *to, const void *from, size_t bytes), (to, from, bytes))
ACCOMP_QUEUED(acc_memcpy_d2d, (void *to, const void *from, size_t bytes, int to_number, int from_number),
              (to, from, bytes, to_number, from_number))
ACCOMP_QUEUED(acc_attach, (void **host), (host))
ACCOMP_QUEUED(acc_detach, (void **host), (host))
ACCOMP_QUEUED(acc_detach_finalize, (void **host), (host))

#ifdef __cplusplus
}

/* Takes the data of a `declare` off the device however its scope ends, also by an exception. */
struct accomp_scope {
  const void *host;
  size_t bytes;
  bool copies_out;
  accomp_scope(const void *start, size_t length, bool copies) : host(start), bytes(length), copies_out(copies) {}
  ~accomp_scope() { copies_out ? acc_copyout(host, bytes) : acc_delete(host, bytes); }
};
#endif

#endif
