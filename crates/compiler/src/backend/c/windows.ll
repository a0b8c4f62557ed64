; The call that is running on this thread. A library with no C runtime has no `thread_local` globals.

declare i32 @TlsAlloc()
declare ptr @TlsGetValue(i32)
declare i32 @TlsSetValue(i32, ptr)

define internal i1 @make_key() {
  %key = call i32 @TlsAlloc()
  store i32 %key, ptr @key
  %is_made = icmp ne i32 %key, -1
  ret i1 %is_made
}

define internal ptr @current() {
  %key = load i32, ptr @key
  %call = call ptr @TlsGetValue(i32 %key)
  ret ptr %call
}

define internal i1 @set_current(ptr %call) {
  %key = load i32, ptr @key
  %outcome = call i32 @TlsSetValue(i32 %key, ptr %call)
  %is_set = icmp ne i32 %outcome, 0
  ret i1 %is_set
}
