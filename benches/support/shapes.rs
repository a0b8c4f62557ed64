//! Kinds of module that can be written at any size.

pub struct Kind {
    pub name: &'static str,
    /// The smaller of the two sizes that are compared.
    pub size: usize,
    pub source: fn(usize) -> String,
}

const fn kind(name: &'static str, size: usize, source: fn(usize) -> String) -> Kind {
    Kind { name, size, source }
}

const STATIC: &str = "tensor<32x32xf32>";
const DYNAMIC: &str = "tensor<?x?xf32>";

pub const KINDS: &[Kind] = &[
    kind("elementwise", 100, elementwise),
    kind("insert_slice", 20, |n| chain(STATIC, n, INSERT_SLICE)),
    kind("insert_slice_dynamic", 20, |n| chain(DYNAMIC, n, INSERT_SLICE)),
    kind("insert_slice_dynamic", 30, |n| chain(DYNAMIC, n, INSERT_SLICE)),
    kind("results", 20, results),
    kind("for", 60, |n| chain(STATIC, n, FOR)),
    kind("for_dynamic", 20, |n| chain(DYNAMIC, n, FOR)),
    kind("if", 60, |n| chain(STATIC, n, IF)),
    kind("if_dynamic", 20, |n| chain(DYNAMIC, n, IF)),
    kind("while", 20, |n| chain(DYNAMIC, n, WHILE)),
    kind("switch", 20, |n| chain(DYNAMIC, n, SWITCH)),
    kind("insert", 60, |n| chain(DYNAMIC, n, INSERT)),
    kind("constants", 60, |n| chain(STATIC, n, CONSTANT)),
    kind("products", 20, |n| chain(DYNAMIC, n, PRODUCT)),
    kind("accesses", 60, accesses),
    kind("scalar_loops", 60, scalar_loops),
    kind("call_chain", 60, |n| calls(n, |callee| vec![callee])),
    kind("call_tree", 20, |n| calls(n, |callee| vec![callee; 2])),
    kind("functions", 20, functions),
    kind("concat_operands", 20, concat_operands),
    kind("concat_operands", 30, concat_operands),
    kind("concat_arguments", 20, concat_arguments),
    kind("concat_arguments", 30, concat_arguments),
    kind("concat_chain", 20, |n| chain("tensor<?x32xf32>", n, CONCAT)),
    kind("rank", 3, rank),
    kind("arguments", 20, arguments),
    kind("arguments", 30, arguments),
];

/// The text `count` times. In copy `n`, `#` is `n`, `%next` is `%v{n + 1}` and `$row` is below 31.
fn repeat(count: usize, text: &str) -> String {
    let copy = |n: usize| {
        text.replace("%next", &format!("%v{}", n + 1))
            .replace("$row", &(n * 7 % 31).to_string())
            .replace('#', &n.to_string())
    };
    (0..count).map(copy).collect()
}

fn list(count: usize, item: &str) -> String {
    repeat(count, &format!("{item}, ")).trim_end_matches(", ").into()
}

const CONSTANTS: &str = "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n";

/// Each step makes `%next` of `%v#`.
fn chain(ty: &str, length: usize, step: &str) -> String {
    format!(
        "!T = {ty}
         func.func @main(%v0: !T, %w: !T, %k: index, %x: f32) -> !T {{
           {CONSTANTS} {} return %v{length} : !T
         }}",
        repeat(length, step)
    )
}

const INSERT_SLICE: &str = "
    %s# = tensor.extract_slice %w[$row, 0] [1, 32] [1, 1] : !T to tensor<1x32xf32>
    %next = tensor.insert_slice %s# into %v#[$row, 0] [1, 32] [1, 1] : tensor<1x32xf32> into !T\n";

const FOR: &str = "
    %next = scf.for %i = %c0 to %k step %c1 iter_args(%t = %v#) -> !T {
      %u = arith.addf %t, %w : !T
      scf.yield %u : !T
    }\n";

const IF: &str = "
    %n# = arith.constant # : index
    %p# = arith.cmpi ult, %k, %n# : index
    %next = scf.if %p# -> !T {
      %u = arith.addf %v#, %w : !T
      scf.yield %u : !T
    } else {
      scf.yield %v# : !T
    }\n";

const WHILE: &str = "
    %next, %count# = scf.while (%t = %v#, %i = %c0) : (!T, index) -> (!T, index) {
      %p = arith.cmpi ult, %i, %k : index
      scf.condition(%p) %t, %i : !T, index
    } do {
    ^bb0(%t: !T, %i: index):
      %u = arith.mulf %t, %w : !T
      %j = arith.addi %i, %c1 : index
      scf.yield %u, %j : !T, index
    }\n";

const SWITCH: &str = "
    %next = scf.index_switch %k -> !T
    case # {
      %u = arith.addf %v#, %w : !T
      scf.yield %u : !T
    }
    default {
      scf.yield %v# : !T
    }\n";

const INSERT: &str = "
    %n# = arith.constant # : index
    %i# = arith.addi %k, %n# : index
    %next = tensor.insert %x into %v#[%i#, %k] : !T\n";

const CONSTANT: &str = "
    %t# = arith.constant dense<[#.5, 1.0, 2.0, 3.0]> : tensor<4xf32>
    %next = tensor.insert_slice %t# into %v#[$row, %k] [1, 4] [1, 1] : tensor<4xf32> into !T\n";

const PRODUCT: &str = "%next = linalg.matmul ins(%v#, %w : !T, !T) outs(%w : !T) -> !T\n";

const CONCAT: &str = "%next = tensor.concat dim(0) %v#, %w : (!T, !T) -> !T\n";

pub fn elementwise(length: usize) -> String {
    let step = |n: usize| {
        let name = ["add", "maximum", "sub"][n % 3];
        format!("%v{} = tosa.{name} %v{n}, %v0 : (!T, !T) -> !T\n", n + 1)
    };
    format!(
        "!T = tensor<65536xf32> func.func @main(%v0: !T) -> !T {{ {} return %v{length} : !T }}",
        (0..length).map(step).collect::<String>()
    )
}

fn results(count: usize) -> String {
    let types = list(count, "!T");
    format!(
        "!T = tensor<?xf32>
         func.func @main(%v0: !T) -> ({types}) {{ {} return {} : {types} }}",
        repeat(count, "%next = arith.addf %v#, %v0 : !T\n"),
        list(count, "%next"),
    )
}

fn arguments(count: usize) -> String {
    format!(
        "!T = tensor<?xf32>
         func.func @main(%v0: !T, {}) -> !T {{ {} return %v{count} : !T }}",
        list(count, "%a#: !T"),
        repeat(count, "%next = arith.addf %v#, %a# : !T\n"),
    )
}

fn concat_operands(count: usize) -> String {
    format!(
        "!T = tensor<?xf32>
         func.func @main(%v0: !T) -> !T {{
           {} %all = tensor.concat dim(0) {} : ({}) -> !T
           return %all : !T
         }}",
        repeat(count, "%next = arith.addf %v#, %v0 : !T\n"),
        list(count, "%next"),
        list(count, "!T"),
    )
}

fn concat_arguments(count: usize) -> String {
    format!(
        "!T = tensor<?xf32>
         func.func @main({}) -> !T {{
           %all = tensor.concat dim(0) {} : ({}) -> !T
           return %all : !T
         }}",
        list(count, "%a#: !T"),
        list(count, "%a#"),
        list(count, "!T"),
    )
}

fn rank(rank: usize) -> String {
    format!(
        "!T = tensor<{}f32>
         func.func @main(%a: !T, %b: !T) -> !T {{ %sum = arith.addf %a, %b : !T return %sum : !T }}",
        "?x".repeat(rank)
    )
}

/// Loads and stores, each with its check.
fn accesses(count: usize) -> String {
    let step = "
        %n# = arith.constant # : index
        %i# = arith.addi %k, %n# : index
        %x# = memref.load %a[%i#] : !M
        %next = arith.addf %v#, %x# : f32
        memref.store %next, %b[%i#] : !M\n";
    format!(
        "!M = memref<?xf32>
         func.func @main(%a: !M, %b: !M, %k: index, %v0: f32) {{ {} return }}",
        repeat(count, step)
    )
}

fn scalar_loops(count: usize) -> String {
    let step = "
        %next = scf.for %i = %c0 to %k step %c1 iter_args(%sum = %v#) -> f32 {
          %x = memref.load %a[%i] : !M
          %y = arith.addf %sum, %x : f32
          memref.store %y, %a[%i] : !M
          scf.yield %y : f32
        }\n";
    format!(
        "!M = memref<?xf32>
         func.func @main(%a: !M, %k: index, %v0: f32) -> f32 {{
           {CONSTANTS} {} return %v{count} : f32
         }}",
        repeat(count, step)
    )
}

/// Each function adds, and then makes these calls, given the number of the one before it.
fn calls(count: usize, callees: fn(usize) -> Vec<usize>) -> String {
    let function = |n: usize| {
        let callees = n.checked_sub(1).map_or_else(Vec::new, callees);
        let call = |(step, callee)| {
            format!("%v{} = call @f{callee}(%v{step}, %w) : (!T, !T) -> !T\n", step + 1)
        };
        format!(
            "func.func {} @f{n}(%t: !T, %w: !T) -> !T {{
               %v0 = arith.addf %t, %w : !T
               {} return %v{} : !T
             }}\n",
            if n + 1 < count { "private" } else { "" },
            callees.iter().enumerate().map(call).collect::<String>(),
            callees.len(),
        )
    };
    format!("!T = tensor<?xf32>\n{}", (0..count).map(function).collect::<String>())
}

fn functions(count: usize) -> String {
    let function = "
        func.func @f#(%a: !T, %b: !T) -> !T {
          %sum = arith.addf %a, %b : !T
          return %sum : !T
        }\n";
    format!("!T = tensor<?xf32>\n{}", repeat(count, function))
}
