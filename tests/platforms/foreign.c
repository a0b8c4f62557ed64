/* Takes more arguments than any platform has registers for, and returns memory from malloc. */
#include <stdint.h>
#include <stdlib.h>

double weigh(const float *x, int a, double b, int8_t c, float d, int64_t e, uint8_t f, int16_t g,
             uint16_t h, int8_t i, uint8_t j, double k) {
  return x[0] * a + x[1] * b + c + d + e + f + g + h + i + j + k;
}

struct result {
  int32_t *allocated, *aligned;
  int64_t offset, size, stride;
};

void _mlir_ciface_count(struct result *result, int64_t length) {
  int32_t *numbers = malloc(length * sizeof *numbers);
  *result = (struct result){numbers, numbers, 0, numbers ? length : 0, 1};
  for (int32_t n = 0; n < result->size; n++) numbers[n] = n;
}
