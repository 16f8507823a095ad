/* Tells gomp_device.c about a program's `declare` globals. Linked first as is, and last with -DEND. */
#define IN_TABLE __attribute__((used, aligned(8), section(".gnu.offload_vars")))

#ifdef END
void *device_globals_end[0] IN_TABLE = {};
#else
void *device_globals[0] IN_TABLE = {};
extern void *device_globals_end[];
void GOMP_offload_register_ver(unsigned version, const void *host_table, int type, const void *image);

__attribute__((constructor)) static void register_globals(void) {
  static void *host_table[] = {0, 0, device_globals, device_globals_end};
  GOMP_offload_register_ver(1 << 16, host_table, 5, host_table + 2);
}
#endif
