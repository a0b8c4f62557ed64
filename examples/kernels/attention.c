// Scaled dot-product attention as a flat C function, the way hand-written kernels are shipped.

#include <math.h>

enum { MOST_FEATURES = 256 };

static float scales[MOST_FEATURES + 1];

__attribute__((constructor)) static void set_up(void) {
  for (int features = 1; features <= MOST_FEATURES; features++) {
    scales[features] = 1.0f / sqrtf((float)features);
  }
}

// Every matrix has `length` rows and `features` columns. Returns 0, or 1 if it has too many columns.
int attention(const float *q, const float *k, const float *v, float *out, int length, int features) {
  if (features > MOST_FEATURES) {
    return 1;
  }
  for (long row = 0; row < length; row++) {
    float *sums = out + row * features;
    float largest = -INFINITY, total = 0.0f;
    for (long other = 0; other < length; other++) {
      float score = 0.0f;
      for (int f = 0; f < features; f++) {
        score += q[row * features + f] * k[other * features + f] * scales[features];
      }
      // The softmax is kept relative to the largest score so far.
      float fade = expf(fminf(largest - score, 0.0f));
      largest = fmaxf(largest, score);
      float weight = expf(score - largest);
      total = total * fade + weight;
      for (int f = 0; f < features; f++) {
        sums[f] = (other == 0 ? 0.0f : sums[f] * fade) + weight * v[other * features + f];
      }
    }
    for (int f = 0; f < features; f++) {
      sums[f] /= total;
    }
  }
  return 0;
}
