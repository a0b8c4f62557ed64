/* Rust's standard library needs this DLL, which wine 8.0 lacks. */
char SystemFunction036(void *bytes, unsigned count);

int ProcessPrng(void *bytes, unsigned long long count) { return SystemFunction036(bytes, count); }
