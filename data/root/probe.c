/* With probe.cpp, compiled by the target's compiler and by its native tool, which must agree to the byte. */

#include <assert.h>
#include <math.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

static _Thread_local int calls;
atomic_int shared;
const size_t sizes[] = {sizeof(time_t), sizeof(off_t), sizeof(struct stat), sizeof(long double),
                        (char)-1 < 0};

double mix(const float* values, int count, int64_t divisor) {
  char label[32];
  assert(divisor != 0);
  snprintf(label, sizeof label, "%d", ++calls + atomic_fetch_add(&shared, 1));
  double sum = (double)(int64_t)((int64_t)strlen(label) / divisor);
  for (int i = 0; i < count; ++i) sum += values[i] * values[i];
  return sqrt(sum);
}

#ifdef PROBE_MAIN
int main(void) {
  const float sides[] = {3, 4};
  for (size_t index = 0; index < sizeof sizes / sizeof *sizes; ++index) printf("%zu ", sizes[index]);
  printf("%g\n", mix(sides, 2, 2));
}
#endif
