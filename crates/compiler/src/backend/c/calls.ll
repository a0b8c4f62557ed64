; Stands in for the runtime when C calls the library. This part runs one call, and keeps its failure.
; Each step does nothing once the call has failed, so a wrapper needs no branches between them.

; The newest block, the next block's number, the status, the place and the end of the message, and
; whether the call holds the lock.
%Call = type { ptr, i64, i32, ptr, ptr, i1 }

@lock = internal global [8 x i64] zeroinitializer
@key = internal global i64 0
@has_key = internal global i1 false
; Null until the table is filled and the constructors have run.
@entries = internal global ptr null

@text.key = private constant [47 x i8] c"the system has no room for a thread-local slot\00"
@text.reentered = private constant [49 x i8] c"calls take turns, and this one is within another\00"
@text.place = private constant [7 x i8] c":\01:\02: \00"

declare i32 @strcmp(ptr, ptr)

define internal void @put(ptr %call, i8 %byte) {
  %place = getelementptr %Call, ptr %call, i64 0, i32 3
  %last = getelementptr %Call, ptr %call, i64 0, i32 4
  %at = load ptr, ptr %place
  %end = load ptr, ptr %last
  %is_full = icmp eq ptr %at, %end
  br i1 %is_full, label %done, label %write
write:
  %next = getelementptr i8, ptr %at, i64 1
  store i8 %byte, ptr %at
  store i8 0, ptr %next
  store ptr %next, ptr %place
  br label %done
done:
  ret void
}

define internal void @put_digits(ptr %call, i64 %number) {
  %rest = udiv i64 %number, 10
  %is_last = icmp eq i64 %rest, 0
  br i1 %is_last, label %own, label %leading
leading:
  call void @put_digits(ptr %call, i64 %rest)
  br label %own
own:
  %digit = urem i64 %number, 10
  %narrow = trunc i64 %digit to i8
  %byte = add i8 %narrow, 48
  call void @put(ptr %call, i8 %byte)
  ret void
}

; The bytes 1 and 2 stand for the numbers. Returns what follows the text's NUL.
define internal ptr @put_text(ptr %call, ptr %text, i64 %a, i64 %b) noinline {
start:
  br label %loop
loop:
  %at = phi ptr [ %text, %start ], [ %next, %plain ], [ %next, %digits ]
  %next = getelementptr i8, ptr %at, i64 1
  %byte = load i8, ptr %at
  switch i8 %byte, label %plain [ i8 0, label %done  i8 1, label %number  i8 2, label %number ]
plain:
  call void @put(ptr %call, i8 %byte)
  br label %loop
number:
  %is_first = icmp eq i8 %byte, 1
  %value = select i1 %is_first, i64 %a, i64 %b
  %is_negative = icmp slt i64 %value, 0
  br i1 %is_negative, label %sign, label %digits
sign:
  call void @put(ptr %call, i8 45)
  br label %digits
digits:
  %size = call i64 @llvm.abs.i64(i64 %value, i1 false)
  call void @put_digits(ptr %call, i64 %size)
  br label %loop
done:
  ret ptr %next
}

define internal i32 @status(ptr %call) {
  %place = getelementptr %Call, ptr %call, i64 0, i32 2
  %status = load i32, ptr %place
  ret i32 %status
}

define internal i1 @is_well(ptr %call) {
  %status = call i32 @status(ptr %call)
  %is_well = icmp eq i32 %status, 0
  ret i1 %is_well
}

; Fails the call unless the condition holds. Only the first failure counts.
define internal void @require(ptr %call, i1 %holds, i32 %status, ptr %text, i64 %a, i64 %b) {
  %is_well = call i1 @is_well(ptr %call)
  %is_first = select i1 %holds, i1 false, i1 %is_well
  br i1 %is_first, label %report, label %done
report:
  %place = getelementptr %Call, ptr %call, i64 0, i32 2
  store i32 %status, ptr %place
  call ptr @put_text(ptr %call, ptr %text, i64 %a, i64 %b)
  br label %done
done:
  ret void
}

define internal void @fail(ptr %instance, ptr %text, i64 %line, i64 %column, i64 %a, i64 %b) {
  %silent = alloca %Call
  %call = call ptr @current()
  %is_well = call i1 @is_well(ptr %call)
  %has_line = icmp ne i64 %line, 0
  %is_placed = and i1 %is_well, %has_line
  br i1 %is_placed, label %place, label %message
place:
  store %Call zeroinitializer, ptr %silent
  %file = call ptr @put_text(ptr %silent, ptr %text, i64 0, i64 0)
  call ptr @put_text(ptr %call, ptr %file, i64 0, i64 0)
  call ptr @put_text(ptr %call, ptr @text.place, i64 %line, i64 %column)
  br label %message
message:
  call void @require(ptr %call, i1 false, i32 $CHECK_FAILED, ptr %text, i64 %a, i64 %b)
  ret void
}

define internal i32 @has_failed(ptr %instance) {
  %call = call ptr @current()
  %status = call i32 @status(ptr %call)
  ret i32 %status
}

define internal void @parallel(ptr %instance, ptr %task, ptr %captures, i64 %count, i64 %work) {
  %end = call i64 @llvm.smax.i64(i64 %count, i64 0)
  call void %task(ptr %captures, i64 0, i64 %end)
  ret void
}

define internal void @run(ptr %call, ptr %entries, i64 %position, ptr %frame) {
  %is_well = call i1 @is_well(ptr %call)
  br i1 %is_well, label %enter, label %done
enter:
  %outer = call ptr @current()
  %place = getelementptr ptr, ptr %entries, i64 %position
  %entry = load ptr, ptr %place
  %is_set = call i1 @set_current(ptr %call)
  call void @require(ptr %call, i1 %is_set, i32 $OUT_OF_MEMORY, ptr @text.key, i64 0, i64 0)
  br i1 %is_set, label %kernel, label %done
kernel:
  call i32 %entry(ptr %frame)
  call i1 @set_current(ptr %outer)
  br label %done
done:
  ret void
}

; The first call to succeed in this leaves the library ready.
define internal ptr @start(ptr %call) noinline {
first:
  call void @$LOCK(ptr @lock)
  %known = load ptr, ptr @entries
  %is_ready = icmp ne ptr %known, null
  br i1 %is_ready, label %done, label %keyed
keyed:
  %had_key = load i1, ptr @has_key
  br i1 %had_key, label %load, label %make
make:
  %is_made = call i1 @make_key()
  store i1 %is_made, ptr @has_key
  call void @require(ptr %call, i1 %is_made, i32 $OUT_OF_MEMORY, ptr @text.key, i64 0, i64 0)
  br label %load
load:
  %chosen = call ptr @fill_table(ptr %call)
  call void @run(ptr %call, ptr %chosen, i64 0, ptr null)
  %is_well = call i1 @is_well(ptr %call)
  %new = select i1 %is_well, ptr %chosen, ptr null
  store atomic ptr %new, ptr @entries release, align 8
  br label %done
done:
  %entries = phi ptr [ %known, %first ], [ %new, %load ]
  call void @$UNLOCK(ptr @lock)
  ret ptr %entries
}

; Returns the entries, unless the call has failed.
define internal ptr @begin(ptr %call, ptr %message, i1 %takes_turns) {
first:
  store %Call zeroinitializer, ptr %call
  %is_wanted = icmp ne ptr %message, null
  br i1 %is_wanted, label %wanted, label %look
wanted:
  %place = getelementptr %Call, ptr %call, i64 0, i32 3
  %last = getelementptr %Call, ptr %call, i64 0, i32 4
  %after = getelementptr i8, ptr %message, i64 $MESSAGE_BYTES
  %end = getelementptr i8, ptr %after, i64 -1
  store i8 0, ptr %message
  store ptr %message, ptr %place
  store ptr %end, ptr %last
  br label %look
look:
  %known = load atomic ptr, ptr @entries acquire, align 8
  %is_ready = icmp ne ptr %known, null
  br i1 %is_ready, label %started, label %start
start:
  %new = call ptr @start(ptr %call)
  br label %started
started:
  %entries = phi ptr [ %known, %look ], [ %new, %start ]
  %is_well = call i1 @is_well(ptr %call)
  %waits = and i1 %is_well, %takes_turns
  br i1 %waits, label %turn, label %done
turn:
  %outer = call ptr @current()
  %is_outermost = icmp eq ptr %outer, null
  call void @require(ptr %call, i1 %is_outermost, i32 $CANNOT_RUN, ptr @text.reentered, i64 0, i64 0)
  br i1 %is_outermost, label %wait, label %done
wait:
  call void @$LOCK(ptr @lock)
  %holds = getelementptr %Call, ptr %call, i64 0, i32 5
  store i1 true, ptr %holds
  br label %done
done:
  ret ptr %entries
}

; Frees all but the results of a call that succeeded, and returns whether it did.
define internal i1 @end(ptr %call) {
  %holds = getelementptr %Call, ptr %call, i64 0, i32 5
  %has_turn = load i1, ptr %holds
  br i1 %has_turn, label %give_back, label %free
give_back:
  call void @$UNLOCK(ptr @lock)
  br label %free
free:
  %is_well = call i1 @is_well(ptr %call)
  call void @free_blocks(ptr %call, i1 %is_well)
  ret i1 %is_well
}

; Sets what a name is bound to, if it is the name asked for and nothing has run yet.
define internal i1 @bind(ptr %asked, ptr %address, ptr %name, ptr %place) {
first:
  %known = load atomic ptr, ptr @entries acquire, align 8
  %is_late = icmp ne ptr %known, null
  %is_nameless = icmp eq ptr %asked, null
  %is_refused = or i1 %is_late, %is_nameless
  br i1 %is_refused, label %no, label %compare
compare:
  %order = call i32 @strcmp(ptr %asked, ptr %name)
  %is_same = icmp eq i32 %order, 0
  br i1 %is_same, label %yes, label %no
yes:
  store ptr %address, ptr %place
  ret i1 true
no:
  ret i1 false
}

define internal void @set_slot(ptr %table, i64 %slot, ptr %address) {
  %place = getelementptr ptr, ptr %table, i64 %slot
  store ptr %address, ptr %place
  ret void
}

define internal void @connect(ptr %call, ptr %table, i64 %slot, ptr %place, ptr %complaint) {
  %address = load ptr, ptr %place
  %is_bound = icmp ne ptr %address, null
  call void @require(ptr %call, i1 %is_bound, i32 $CANNOT_RUN, ptr %complaint, i64 0, i64 0)
  call void @set_slot(ptr %table, i64 %slot, ptr %address)
  ret void
}
