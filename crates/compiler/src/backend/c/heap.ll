; The stand-in's record of what a call has allocated: a list of blocks, the newest first.

; The next block, the address that the code has, its size, the block's number, memory from someone
; else's `malloc` that goes with the block, and whether it is a result's.
%Block = type { ptr, ptr, i64, i64, ptr, i1 }

@text.memory = private constant [24 x i8] c"cannot allocate \01 bytes\00"

declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)

; The new block is first in the list. Returns its address for the code, or null.
define internal ptr @new_block(ptr %call, i64 %size, i64 %asked, i1 %is_zeroed) {
first:
  %alignment = call i64 @llvm.umax.i64(i64 %asked, i64 16)
  %header_end = getelementptr %Block, ptr null, i64 1
  %header = ptrtoint ptr %header_end to i64
  %padded = call i64 @llvm.uadd.sat.i64(i64 %size, i64 %alignment)
  %total = call i64 @llvm.uadd.sat.i64(i64 %padded, i64 %header)
  %is_too_large = icmp slt i64 %total, 0
  br i1 %is_too_large, label %none, label %choose
choose:
  br i1 %is_zeroed, label %zeroed, label %raw
zeroed:
  %zeros = call ptr @calloc(i64 1, i64 %total)
  br label %got
raw:
  %bytes = call ptr @malloc(i64 %total)
  br label %got
got:
  %block = phi ptr [ %zeros, %zeroed ], [ %bytes, %raw ]
  %is_null = icmp eq ptr %block, null
  br i1 %is_null, label %none, label %record
record:
  %earliest = getelementptr %Block, ptr %block, i64 1
  %address = ptrtoint ptr %earliest to i64
  %excess = urem i64 %address, %alignment
  %padding = sub i64 %alignment, %excess
  %start = getelementptr i8, ptr %earliest, i64 %padding
  %counter = getelementptr %Call, ptr %call, i64 0, i32 1
  %number = load i64, ptr %counter
  %following = add i64 %number, 1
  store i64 %following, ptr %counter
  %older = load ptr, ptr %call
  %with_next = insertvalue %Block zeroinitializer, ptr %older, 0
  %with_start = insertvalue %Block %with_next, ptr %start, 1
  %with_size = insertvalue %Block %with_start, i64 %size, 2
  %whole = insertvalue %Block %with_size, i64 %number, 3
  store %Block %whole, ptr %block
  store ptr %block, ptr %call
  ret ptr %start
none:
  call void @require(ptr %call, i1 false, i32 $OUT_OF_MEMORY, ptr @text.memory, i64 %size, i64 0)
  ret ptr null
}

; The link that points to the block with this address, or else the null one at the end of the list.
define internal ptr @find(ptr %call, ptr %address) {
first:
  br label %loop
loop:
  %link = phi ptr [ %call, %first ], [ %block, %compare ]
  %block = load ptr, ptr %link
  %is_end = icmp eq ptr %block, null
  br i1 %is_end, label %done, label %compare
compare:
  %fields = load %Block, ptr %block
  %start = extractvalue %Block %fields, 1
  %is_found = icmp eq ptr %start, %address
  br i1 %is_found, label %done, label %loop
done:
  ret ptr %link
}

define internal void @drop(ptr %link) {
  %block = load ptr, ptr %link
  %fields = load %Block, ptr %block
  %next = extractvalue %Block %fields, 0
  %foreign = extractvalue %Block %fields, 4
  store ptr %next, ptr %link
  call void @free(ptr %foreign)
  call void @free(ptr %block)
  ret void
}

; An allocation that is in no block is an argument's, a global's, or from `malloc`. Only that is kept.
define internal ptr @from_malloc(ptr %address) {
  %is_global = icmp eq ptr %address, inttoptr (i64 u0xdeadbeef to ptr)
  %owned = select i1 %is_global, ptr null, ptr %address
  ret ptr %owned
}

define internal ptr @allocate(ptr %instance, i64 %size, i64 %alignment, i64 %wish) {
  %call = call ptr @current()
  %is_zeroed = trunc i64 %wish to i1
  %start = call ptr @new_block(ptr %call, i64 %size, i64 %alignment, i1 %is_zeroed)
  ret ptr %start
}

define internal void @release(ptr %instance, ptr %address) {
  %call = call ptr @current()
  %link = call ptr @find(ptr %call, ptr %address)
  %block = load ptr, ptr %link
  %is_foreign = icmp eq ptr %block, null
  br i1 %is_foreign, label %foreign, label %own
own:
  call void @drop(ptr %link)
  ret void
foreign:
  %owned = call ptr @from_malloc(ptr %address)
  call void @free(ptr %owned)
  ret void
}

define internal ptr @reallocate(ptr %instance, ptr %address, i64 %size) {
  %call = call ptr @current()
  %link = call ptr @find(ptr %call, ptr %address)
  %block = load ptr, ptr %link
  %owned = call ptr @from_malloc(ptr %address)
  %is_known = icmp ne ptr %block, null
  %is_none = icmp eq ptr %owned, null
  %is_ours = or i1 %is_known, %is_none
  br i1 %is_ours, label %own, label %foreign
foreign:
  %moved = call ptr @realloc(ptr %owned, i64 %size)
  %has_moved = icmp ne ptr %moved, null
  call void @require(ptr %call, i1 %has_moved, i32 $OUT_OF_MEMORY, ptr @text.memory, i64 %size, i64 0)
  ret ptr %moved
own:
  %grown = call ptr @new_block(ptr %call, i64 %size, i64 1, i1 true)
  %has_grown = icmp ne ptr %grown, null
  %copies = and i1 %is_known, %has_grown
  br i1 %copies, label %copy, label %done
copy:
  %fields = load %Block, ptr %block
  %old_size = extractvalue %Block %fields, 2
  %kept = call i64 @llvm.umin.i64(i64 %old_size, i64 %size)
  call void @llvm.memcpy.p0.p0.i64(ptr %grown, ptr %address, i64 %kept, i1 false)
  call void @release(ptr %instance, ptr %address)
  br label %done
done:
  ret ptr %grown
}

define internal i64 @mark(ptr %instance) {
  %call = call ptr @current()
  %counter = getelementptr %Call, ptr %call, i64 0, i32 1
  %number = load i64, ptr %counter
  ret i64 %number
}

define internal void @sweep(ptr %instance, i64 %mark, ptr %kept, i64 %count) {
first:
  %call = call ptr @current()
  br label %each_block
each_block:
  %link = phi ptr [ %call, %first ], [ %link, %drop ], [ %block, %test ]
  %block = load ptr, ptr %link
  %is_end = icmp eq ptr %block, null
  br i1 %is_end, label %done, label %date
date:
  %fields = load %Block, ptr %block
  %start = extractvalue %Block %fields, 1
  %size = extractvalue %Block %fields, 2
  %number = extractvalue %Block %fields, 3
  %is_older = icmp ult i64 %number, %mark
  br i1 %is_older, label %done, label %each_kept
each_kept:
  %position = phi i64 [ 0, %date ], [ %following, %test ]
  %is_dropped = icmp eq i64 %position, %count
  br i1 %is_dropped, label %drop, label %test
test:
  %place = getelementptr i64, ptr %kept, i64 %position
  %address = load i64, ptr %place
  %lowest = ptrtoint ptr %start to i64
  %distance = sub i64 %address, %lowest
  %is_inside = icmp ule i64 %distance, %size
  %following = add i64 %position, 1
  br i1 %is_inside, label %each_block, label %each_kept
drop:
  call void @drop(ptr %link)
  br label %each_block
done:
  ret void
}

define internal void @free_blocks(ptr %call, i1 %keeps_results) {
first:
  br label %loop
loop:
  %link = phi ptr [ %call, %first ], [ %link, %drop ], [ %block, %test ]
  %block = load ptr, ptr %link
  %is_end = icmp eq ptr %block, null
  br i1 %is_end, label %done, label %test
test:
  %fields = load %Block, ptr %block
  %is_result = extractvalue %Block %fields, 5
  %is_kept = and i1 %is_result, %keeps_results
  br i1 %is_kept, label %loop, label %drop
drop:
  call void @drop(ptr %link)
  br label %loop
done:
  ret void
}
