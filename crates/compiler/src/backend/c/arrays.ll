; Moves arrays between the header's structs and the descriptors in a frame.
;
; A struct has the data, the sizes, the memory to free, and perhaps strides. A descriptor has the
; allocation, the aligned address, the offset, the sizes and the strides.

@text.null = private constant [42 x i8] c"an argument or a result is a null pointer\00"
@text.size = private constant [54 x i8] c"argument \01 has a size that its type does not allow: \02\00"
@text.stride = private constant [56 x i8] c"argument \01 has a stride that its type does not allow: \02\00"
@text.data = private constant [37 x i8] c"argument \01 has elements, but no data\00"
@text.large = private constant [24 x i8] c"argument \01 is too large\00"

define internal i64 @get(ptr %words, i64 %first, i64 %position) {
  %index = add i64 %first, %position
  %place = getelementptr i64, ptr %words, i64 %index
  %word = load i64, ptr %place
  ret i64 %word
}

define internal void @set(ptr %words, i64 %first, i64 %position, i64 %word) {
  %index = add i64 %first, %position
  %place = getelementptr i64, ptr %words, i64 %index
  store i64 %word, ptr %place
  ret void
}

; A product of sizes, which sticks at the largest number.
define internal i64 @times(i64 %a, i64 %b) {
  %product = call i64 @llvm.smul.fix.sat.i64(i64 %a, i64 %b, i32 0)
  ret i64 %product
}

; A number must be as its type states, or else not be negative.
define internal void @expect(ptr %call, i64 %argument, i64 %given, i64 %stated, ptr %text) {
  %is_open = icmp eq i64 %stated, $DYNAMIC
  %is_natural = icmp sge i64 %given, 0
  %is_same = icmp eq i64 %given, %stated
  %holds = select i1 %is_open, i1 %is_natural, i1 %is_same
  call void @require(ptr %call, i1 %holds, i32 $BAD_ARGUMENT, ptr %text, i64 %argument, i64 %given)
  ret void
}

; `%stated` has the type's offset and its sizes, and its strides if it has a layout.
define internal void @lend(ptr %call, i64 %argument, ptr %array, ptr %descriptor, i64 %rank, i64 %bytes, ptr %stated, i1 %has_layout) {
first:
  br label %loop
loop:
  %left = phi i64 [ %rank, %first ], [ %axis, %put ]
  %count = phi i64 [ 1, %first ], [ %more, %put ]
  %is_end = icmp eq i64 %left, 0
  br i1 %is_end, label %done, label %each
each:
  %axis = sub i64 %left, 1
  %later = add i64 %axis, %rank
  %size = call i64 @get(ptr %array, i64 1, i64 %axis)
  %stated_size = call i64 @get(ptr %stated, i64 1, i64 %axis)
  call void @expect(ptr %call, i64 %argument, i64 %size, i64 %stated_size, ptr @text.size)
  %more = call i64 @times(i64 %count, i64 %size)
  br i1 %has_layout, label %strided, label %put
strided:
  %given = call i64 @get(ptr %array, i64 2, i64 %later)
  %stated_stride = call i64 @get(ptr %stated, i64 1, i64 %later)
  call void @expect(ptr %call, i64 %argument, i64 %given, i64 %stated_stride, ptr @text.stride)
  br label %put
put:
  %stride = phi i64 [ %count, %each ], [ %given, %strided ]
  call void @set(ptr %descriptor, i64 3, i64 %axis, i64 %size)
  call void @set(ptr %descriptor, i64 3, i64 %later, i64 %stride)
  br label %loop
done:
  %total = call i64 @times(i64 %count, i64 %bytes)
  %fits = icmp ne i64 %total, u0x7fffffffffffffff
  call void @require(ptr %call, i1 %fits, i32 $BAD_ARGUMENT, ptr @text.large, i64 %argument, i64 0)
  %data = load i64, ptr %array
  %has_data = icmp ne i64 %data, 0
  %is_empty = icmp eq i64 %count, 0
  %is_whole = or i1 %has_data, %is_empty
  call void @require(ptr %call, i1 %is_whole, i32 $BAD_ARGUMENT, ptr @text.data, i64 %argument, i64 0)
  %offset = load i64, ptr %stated
  %skipped = mul i64 %offset, %bytes
  %aligned = sub i64 %data, %skipped
  call void @set(ptr %descriptor, i64 1, i64 0, i64 %aligned)
  call void @set(ptr %descriptor, i64 2, i64 0, i64 %offset)
  ret void
}

; Copies in row-major order, and returns where the copy ends.
define internal ptr @gather(ptr %to, ptr %from, ptr %sizes, ptr %strides, i64 %rank, i64 %bytes) {
first:
  %is_element = icmp eq i64 %rank, 0
  br i1 %is_element, label %run, label %axis
axis:
  %size = load i64, ptr %sizes
  %stride = load i64, ptr %strides
  %step = mul i64 %stride, %bytes
  %row = mul i64 %size, %bytes
  %inner_sizes = getelementptr i64, ptr %sizes, i64 1
  %inner_strides = getelementptr i64, ptr %strides, i64 1
  %inner_rank = sub i64 %rank, 1
  %is_last = icmp eq i64 %rank, 1
  %is_tight = icmp eq i64 %stride, 1
  %is_run = and i1 %is_last, %is_tight
  br i1 %is_run, label %run, label %loop
run:
  %length = phi i64 [ %bytes, %first ], [ %row, %axis ]
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %length, i1 false)
  %end = getelementptr i8, ptr %to, i64 %length
  ret ptr %end
loop:
  %left = phi i64 [ %size, %axis ], [ %fewer, %loop ]
  %target = phi ptr [ %to, %axis ], [ %next_target, %loop ]
  %source = phi ptr [ %from, %axis ], [ %next_source, %loop ]
  %next_target = call ptr @gather(ptr %target, ptr %source, ptr %inner_sizes, ptr %inner_strides, i64 %inner_rank, i64 %bytes)
  %next_source = getelementptr i8, ptr %source, i64 %step
  %fewer = sub i64 %left, 1
  %is_end = icmp eq i64 %fewer, 0
  br i1 %is_end, label %done, label %loop
done:
  ret ptr %next_target
}

; Has the call free a result's allocation that native code made.
define internal void @adopt(ptr %call, ptr %allocated) {
  %link = call ptr @find(ptr %call, ptr %allocated)
  %known = load ptr, ptr %link
  %foreign = call ptr @from_malloc(ptr %allocated)
  %is_unknown = icmp eq ptr %known, null
  %is_owned = icmp ne ptr %foreign, null
  %is_new = and i1 %is_unknown, %is_owned
  br i1 %is_new, label %make, label %done
make:
  %room = call ptr @new_block(ptr %call, i64 0, i64 1, i1 false)
  %is_made = icmp ne ptr %room, null
  br i1 %is_made, label %record, label %done
record:
  %block = load ptr, ptr %call
  %start = getelementptr %Block, ptr %block, i64 0, i32 1
  %place = getelementptr %Block, ptr %block, i64 0, i32 4
  store ptr %foreign, ptr %start
  store ptr %foreign, ptr %place
  br label %done
done:
  ret void
}

; Gives a result a block of its own, in which it is row-major. The descriptor is left with the block
; in place of the allocation, and the first element in place of the aligned address.
define internal void @own(ptr %call, ptr %descriptor, i64 %rank, i64 %bytes) {
first:
  %allocated = load ptr, ptr %descriptor
  call void @adopt(ptr %call, ptr %allocated)
  %address = getelementptr ptr, ptr %descriptor, i64 1
  %sizes = getelementptr i64, ptr %descriptor, i64 3
  %strides = getelementptr i64, ptr %sizes, i64 %rank
  %is_well = call i1 @is_well(ptr %call)
  br i1 %is_well, label %loop, label %done
loop:
  %left = phi i64 [ %rank, %first ], [ %axis, %each ]
  %count = phi i64 [ 1, %first ], [ %more, %each ]
  %is_in_order = phi i1 [ true, %first ], [ %stays_in_order, %each ]
  %is_end = icmp eq i64 %left, 0
  br i1 %is_end, label %look, label %each
each:
  %axis = sub i64 %left, 1
  %size = call i64 @get(ptr %sizes, i64 0, i64 %axis)
  %stride = call i64 @get(ptr %strides, i64 0, i64 %axis)
  %is_tight = icmp eq i64 %stride, %count
  %is_single = icmp eq i64 %size, 1
  %fits = or i1 %is_tight, %is_single
  %stays_in_order = and i1 %is_in_order, %fits
  %more = call i64 @times(i64 %count, i64 %size)
  br label %loop
look:
  %aligned = load ptr, ptr %address
  %offset = call i64 @get(ptr %descriptor, i64 2, i64 0)
  %skipped = mul i64 %offset, %bytes
  %data = getelementptr i8, ptr %aligned, i64 %skipped
  %link = call ptr @find(ptr %call, ptr %allocated)
  %known = load ptr, ptr %link
  %is_known = icmp ne ptr %known, null
  %may_stay = and i1 %is_known, %is_in_order
  br i1 %may_stay, label %ask, label %allocate
ask:
  %fields = load %Block, ptr %known
  %foreign = extractvalue %Block %fields, 4
  %is_claimed = extractvalue %Block %fields, 5
  %is_foreign = icmp ne ptr %foreign, null
  %is_taken = or i1 %is_claimed, %is_foreign
  br i1 %is_taken, label %allocate, label %claim
allocate:
  %total = call i64 @times(i64 %count, i64 %bytes)
  %room = call ptr @new_block(ptr %call, i64 %total, i64 1, i1 false)
  %new = load ptr, ptr %call
  %is_made = icmp ne ptr %room, null
  br i1 %is_made, label %fill, label %done
fill:
  %is_empty = icmp eq i64 %count, 0
  br i1 %is_empty, label %claim, label %copy
copy:
  call ptr @gather(ptr %room, ptr %data, ptr %sizes, ptr %strides, i64 %rank, i64 %bytes)
  br label %claim
claim:
  %block = phi ptr [ %known, %ask ], [ %new, %fill ], [ %new, %copy ]
  %start = phi ptr [ %data, %ask ], [ %room, %fill ], [ %room, %copy ]
  %flag = getelementptr %Block, ptr %block, i64 0, i32 5
  store i1 true, ptr %flag
  store ptr %block, ptr %descriptor
  store ptr %start, ptr %address
  br label %done
done:
  ret void
}

; Fills a struct from a descriptor that has been through `@own`.
define internal void @hand_over(ptr %array, ptr %descriptor, i64 %rank) {
  %block = call i64 @get(ptr %descriptor, i64 0, i64 0)
  %data = call i64 @get(ptr %descriptor, i64 1, i64 0)
  %from = getelementptr i64, ptr %descriptor, i64 3
  %to = getelementptr i64, ptr %array, i64 1
  %length = mul i64 %rank, 8
  store i64 %data, ptr %array
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %length, i1 false)
  call void @set(ptr %array, i64 1, i64 %rank, i64 %block)
  ret void
}

; The size in a sparse buffer's descriptor is its capacity.
define internal void @trim(ptr %descriptor, ptr %used) {
  %capacity = call i64 @get(ptr %descriptor, i64 3, i64 0)
  %length = load i64, ptr %used
  %size = call i64 @llvm.umin.i64(i64 %capacity, i64 %length)
  call void @set(ptr %descriptor, i64 3, i64 0, i64 %size)
  ret void
}

; The code works in a donor's memory, and may free or return it. So it gets a copy, made as that of a
; result is, but not yet claimed.
define internal void @copy_donor(ptr %call, ptr %descriptor, i64 %rank, i64 %bytes) {
  call void @own(ptr %call, ptr %descriptor, i64 %rank, i64 %bytes)
  %is_well = call i1 @is_well(ptr %call)
  br i1 %is_well, label %give, label %done
give:
  %block = load ptr, ptr %descriptor
  %flag = getelementptr %Block, ptr %block, i64 0, i32 5
  %start = call i64 @get(ptr %descriptor, i64 1, i64 0)
  store i1 false, ptr %flag
  store i64 %start, ptr %descriptor
  br label %done
done:
  ret void
}
