/* What the probes in C and C++ call. It includes nothing, since it comes before the program's own feature macros. */
#ifndef __ASSEMBLER__
#ifdef __cplusplus
extern "C" {
#endif
#define ACCOMP_TRACE_UNKNOWN ((__SIZE_TYPE__)-1)
void accomp_trace_step(int step, int probe);
void accomp_trace_see(int watch, int is_written, const volatile void *start, __SIZE_TYPE__ bytes, int size, int type);
void accomp_trace_done(void);
void accomp_trace_range(const volatile void *pointer, const volatile void *start, __SIZE_TYPE__ bytes);
#ifdef __cplusplus
}
#endif
#endif
