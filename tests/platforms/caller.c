/* Calls a shared library and an archive through their headers. The archive has the complex functions,
   because wine 8.0 lacks them and MinGW's own library has them. */
#include <assert.h>
#include <complex.h>
#include <stddef.h>

#include "archived.h"
#include "linked.h"

int main(void) {
  float numbers[] = {1, 2, 3};
  linked_array_f32_1d three = {numbers, {3}, NULL}, two = {numbers, {2}, NULL}, sum;
  assert(linked_add(&three, &three, &sum, NULL) == linked_ok && sum.data[2] == 6);
  linked_free(sum.memory);
  assert(linked_add(&three, &two, &sum, NULL) != linked_ok);

  double re, im;
  assert(archived_functions(3, 4, &re, &im, NULL) == archived_ok);
  assert(cabs(re + im * I - cpow(2 + I, 3 + 4 * I)) < 1e-14);
}
