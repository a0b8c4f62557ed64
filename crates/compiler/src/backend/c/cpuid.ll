; What an x86-64 CPU has, as four words: `ecx` of leaf 1, `ebx` of leaf 7, `ecx` of leaf 0x80000001,
; and the registers that the system saves. Above those are the two bits of leaf 7 for VNNI.

define internal { i32, i32, i32, i32 } @cpuid(i32 %leaf, i32 %part) {
  %registers = call { i32, i32, i32, i32 } asm "cpuid", "={ax},={bx},={cx},={dx},0,2"(i32 %leaf, i32 %part)
  ret { i32, i32, i32, i32 } %registers
}

define internal i128 @cpu_features() {
first:
  %leaf_0 = call { i32, i32, i32, i32 } @cpuid(i32 0, i32 0)
  %leaf_1 = call { i32, i32, i32, i32 } @cpuid(i32 1, i32 0)
  %leaf_7 = call { i32, i32, i32, i32 } @cpuid(i32 7, i32 0)
  %leaf_7_1 = call { i32, i32, i32, i32 } @cpuid(i32 7, i32 1)
  %leaf_high = call { i32, i32, i32, i32 } @cpuid(i32 u0x80000001, i32 0)
  %last = extractvalue { i32, i32, i32, i32 } %leaf_0, 0
  %basic = extractvalue { i32, i32, i32, i32 } %leaf_1, 2
  %said = extractvalue { i32, i32, i32, i32 } %leaf_7, 1
  %extended = extractvalue { i32, i32, i32, i32 } %leaf_high, 2
  %has_leaf_7 = icmp uge i32 %last, 7
  %further = select i1 %has_leaf_7, i32 %said, i32 0
  %wide_word = extractvalue { i32, i32, i32, i32 } %leaf_7, 2
  %narrow_word = extractvalue { i32, i32, i32, i32 } %leaf_7_1, 0
  %wide_vnni = and i32 %wide_word, u0x800
  %narrow_bit = and i32 %narrow_word, u0x10
  %narrow_vnni = shl i32 %narrow_bit, 8
  %said_vnni = or i32 %wide_vnni, %narrow_vnni
  %vnni = select i1 %has_leaf_7, i32 %said_vnni, i32 0
  %xsave = and i32 %basic, u0x8000000
  %can_ask = icmp ne i32 %xsave, 0
  br i1 %can_ask, label %ask, label %done
ask:
  %told = call i32 asm sideeffect "xgetbv", "={ax},{cx},~{dx}"(i32 0)
  br label %done
done:
  %saved = phi i32 [ 0, %first ], [ %told, %ask ]
  %states = and i32 %saved, u0xff
  %last_word = or i32 %states, %vnni
  %one = insertelement <4 x i32> zeroinitializer, i32 %basic, i64 0
  %two = insertelement <4 x i32> %one, i32 %further, i64 1
  %three = insertelement <4 x i32> %two, i32 %extended, i64 2
  %four = insertelement <4 x i32> %three, i32 %last_word, i64 3
  %features = bitcast <4 x i32> %four to i128
  ret i128 %features
}
