; The call that is running on this thread. The JIT could not load a `thread_local` global.
; A key has 32 bits on Linux and 64 on a Mac, and the rest of `@key` stays zero.

declare i32 @pthread_key_create(ptr, ptr)
declare ptr @pthread_getspecific(i64)
declare i32 @pthread_setspecific(i64, ptr)

define internal i1 @make_key() {
  %error = call i32 @pthread_key_create(ptr @key, ptr null)
  %is_made = icmp eq i32 %error, 0
  ret i1 %is_made
}

define internal ptr @current() {
  %key = load i64, ptr @key
  %call = call ptr @pthread_getspecific(i64 %key)
  ret ptr %call
}

define internal i1 @set_current(ptr %call) {
  %key = load i64, ptr @key
  %error = call i32 @pthread_setspecific(i64 %key, ptr %call)
  %is_set = icmp eq i32 %error, 0
  ret i1 %is_set
}
