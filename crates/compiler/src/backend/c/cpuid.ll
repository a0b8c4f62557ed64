; What an x86-64 CPU has, as four words: `ecx` of leaf 1, `ebx` of leaf 7, `ecx` of leaf 0x80000001,
; and the registers that the system saves.

define internal { i32, i32, i32, i32 } @cpuid(i32 %leaf) {
  %registers = call { i32, i32, i32, i32 } asm "cpuid", "={ax},={bx},={cx},={dx},0,2"(i32 %leaf, i32 0)
  ret { i32, i32, i32, i32 } %registers
}

define internal i128 @cpu_features() {
first:
  %leaf_0 = call { i32, i32, i32, i32 } @cpuid(i32 0)
  %leaf_1 = call { i32, i32, i32, i32 } @cpuid(i32 1)
  %leaf_7 = call { i32, i32, i32, i32 } @cpuid(i32 7)
  %leaf_high = call { i32, i32, i32, i32 } @cpuid(i32 u0x80000001)
  %last = extractvalue { i32, i32, i32, i32 } %leaf_0, 0
  %basic = extractvalue { i32, i32, i32, i32 } %leaf_1, 2
  %said = extractvalue { i32, i32, i32, i32 } %leaf_7, 1
  %extended = extractvalue { i32, i32, i32, i32 } %leaf_high, 2
  %has_leaf_7 = icmp uge i32 %last, 7
  %further = select i1 %has_leaf_7, i32 %said, i32 0
  %xsave = and i32 %basic, u0x8000000
  %can_ask = icmp ne i32 %xsave, 0
  br i1 %can_ask, label %ask, label %done
ask:
  %told = call i32 asm sideeffect "xgetbv", "={ax},{cx},~{dx}"(i32 0)
  br label %done
done:
  %saved = phi i32 [ 0, %first ], [ %told, %ask ]
  %one = insertelement <4 x i32> zeroinitializer, i32 %basic, i64 0
  %two = insertelement <4 x i32> %one, i32 %further, i64 1
  %three = insertelement <4 x i32> %two, i32 %extended, i64 2
  %four = insertelement <4 x i32> %three, i32 %saved, i64 3
  %features = bitcast <4 x i32> %four to i128
  ret i128 %features
}
