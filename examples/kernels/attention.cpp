// Scaled dot-product attention in SYCL, behind the same flat C function as attention.c.

#include <sycl/sycl.hpp>

#include <cmath>
#include <cstddef>
#include <exception>

namespace {

constexpr std::size_t most_features = 256;

using Matrix = sycl::buffer<float, 2>;

// Each work item makes one row, with its softmax kept relative to the largest score so far.
void attend(sycl::queue &queue, Matrix &q, Matrix &k, Matrix &v, Matrix &out) {
  const std::size_t length = q.get_range()[0], features = q.get_range()[1];
  queue.submit([&](sycl::handler &handler) {
    const sycl::accessor queries{q, handler, sycl::read_only}, keys{k, handler, sycl::read_only},
        values{v, handler, sycl::read_only};
    const sycl::accessor results{out, handler, sycl::write_only, sycl::no_init};
    handler.parallel_for(sycl::range<1>(length), [=](sycl::id<1> item) {
      const std::size_t row = item[0];
      const float scale = 1.0f / sycl::sqrt(static_cast<float>(features));
      float sums[most_features] = {}, largest = -INFINITY, total = 0.0f;
      for (std::size_t other = 0; other < length; other++) {
        float score = 0.0f;
        for (std::size_t f = 0; f < features; f++) {
          score += queries[row][f] * keys[other][f] * scale;
        }
        const float fade = sycl::exp(sycl::fmin(largest - score, 0.0f));
        largest = sycl::fmax(largest, score);
        const float weight = sycl::exp(score - largest);
        total = total * fade + weight;
        for (std::size_t f = 0; f < features; f++) {
          sums[f] = sums[f] * fade + weight * values[other][f];
        }
      }
      for (std::size_t f = 0; f < features; f++) {
        results[row][f] = sums[f] / total;
      }
    });
  });
  queue.wait_and_throw();
}

void rethrow(const sycl::exception_list &errors) {
  if (errors.size() > 0) {
    std::rethrow_exception(*errors.begin());
  }
}

} // namespace

// Every matrix has `length` rows and `features` columns. Returns 0, or 1 if it has too many columns,
// or 2 if there is no device or it fails.
extern "C" int attention(const float *q, const float *k, const float *v, float *out, int length,
                         int features) {
  const sycl::range<2> shape(length, features);
  if (shape[1] > most_features) {
    return 1;
  }
  if (shape.size() == 0) {
    return 0;
  }
  // An exception that reached the caller would abort the process.
  try {
    static sycl::queue queue{rethrow};
    Matrix queries{q, shape}, keys{k, shape}, values{v, shape}, results{out, shape};
    attend(queue, queries, keys, values, results);
  } catch (const std::exception &) {
    return 2;
  }
  return 0;
}
