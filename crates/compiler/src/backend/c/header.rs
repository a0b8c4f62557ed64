//! The C header.

use mlir_memref_format::ElementType;
use mlir_memref_format::error::list;
use mlir_memref_format::manifest::Manifest;
use mlir_memref_format::signature::{SparseType, StorageBuffer, Type, TypeKind};

use super::loader::bindings;
use super::names::{Function, Names};
use super::wrappers::buffer_elements;
use super::{MESSAGE_BYTES, STATUSES};

pub(super) fn write(names: &Names, manifest: &Manifest) -> String {
    let prefix = &names.prefix;
    let mut structs =
        Structs { prefix, defined: Vec::new(), sparse: Vec::new(), text: String::new() };
    let mut functions: String = names.functions.iter().map(|own| structs.prototype(own)).collect();
    for (name, reason) in &names.left_out {
        functions += &format!("\n/* C cannot call @{}: {} */\n", comment(name), comment(reason));
    }
    let statuses = list(STATUSES.map(|status| format!("{prefix}_{status}")));
    let needed: String = bindings(manifest)
        .iter()
        .map(|own| format!("\n     {}: {}", comment(own.name), comment(own.description.trim())))
        .collect();
    let needed = if needed.is_empty() { " This library needs nothing.".into() } else { needed };
    let structs = structs.text;
    format!(
        "\
/* Written by mlir-memref. Each function returns a status, and writes its results only if that is
   {prefix}_ok. Functions may be called from any thread. */
#ifndef {prefix}_H
#define {prefix}_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern \"C\" {{
#endif

enum {{ {statuses} }};

/* Says why a call failed. A call may be given a null pointer instead. */
typedef struct {{ char message[{MESSAGE_BYTES}]; }} {prefix}_error;

/* Frees the `memory` of a result. That of an argument is ignored, and may be null. */
void {prefix}_free(void *memory);

/* Gives an address to what the module needs from outside, before the first call.{needed} */
int {prefix}_bind(const char *name, const void *address);

/* An array is row-major unless it has strides, which count elements. A half float is given as its
   bits, and a complex number as two reals. An array that is written must overlap no other. */
{structs}{functions}
#ifdef __cplusplus
}}
#endif
#endif
"
    )
}

/// Text that cannot end a comment, start one, join lines, or be read as other than it is.
fn comment(text: &str) -> String {
    let spell = |byte: u8| match byte {
        b'/' | b'\\' | b'%' | ..b' ' | 127.. => format!("%{byte:02X}"),
        _ => char::from(byte).into(),
    };
    // Two of these in a row could start a trigraph.
    text.bytes().map(spell).collect::<String>().replace("??", "%3F%3F")
}

fn c_type(element: ElementType) -> String {
    use ElementType::*;
    match element {
        Bool => "bool".into(),
        F16 | Bf16 => "uint16_t".into(),
        F32 | ComplexF32 => "float".into(),
        F64 | ComplexF64 => "double".into(),
        Pointer => "void *".into(),
        _ if element.is_float8() => "uint8_t".into(),
        Ui8 | Ui16 | Ui32 | Ui64 => format!("uint{}_t", 8 * element.size()),
        _ => format!("int{}_t", 8 * element.size()),
    }
}

/// Defines each struct when it is first named.
struct Structs<'a> {
    prefix: &'a str,
    defined: Vec<String>,
    sparse: Vec<String>,
    text: String,
}

impl Structs<'_> {
    fn prototype(&mut self, function: &Function) -> String {
        let (mut parameters, signature) = (Vec::new(), function.signature);
        for (index, parameter) in signature.parameters().iter().enumerate() {
            let access = if parameter.is_written() { " /* written */" } else { "" };
            parameters.push(match (parameter.ty(), self.name(parameter.ty(), true)) {
                (Type::Scalar(element), ty) if element.parts() == 2 => {
                    format!("{ty} arg{index}_re, {ty} arg{index}_im")
                }
                (Type::Scalar(_), ty) => format!("{ty} arg{index}"),
                (_, ty) => format!("const {ty} *arg{index}{access}"),
            });
        }
        for (index, result) in signature.results().iter().enumerate() {
            parameters.push(match (result, self.name(result, false)) {
                (Type::Scalar(element), ty) if element.parts() == 2 => {
                    format!("{ty} result{index}[2]")
                }
                (_, ty) => format!("{ty} *result{index}"),
            });
        }
        parameters.push(format!("{}_error *error", self.prefix));
        let title = comment(&format!("@{}{signature}", function.name));
        format!("\n/* {title} */\nint {}({});\n", function.symbol, list(parameters))
    }

    /// A result is always row-major, whatever its layout.
    fn name(&mut self, ty: &Type, is_argument: bool) -> String {
        match ty.kind() {
            TypeKind::Scalar(element) => c_type(*element),
            TypeKind::Array(array) => {
                let rank = array.shape().map_or(0, <[_]>::len);
                self.array(array.element(), rank, is_argument && array.layout().is_some())
            }
            TypeKind::Sparse(sparse) => self.sparse(sparse),
        }
    }

    fn array(&mut self, element: ElementType, rank: usize, has_layout: bool) -> String {
        let per_axis =
            |field| if rank == 0 { String::new() } else { format!(" int64_t {field}[{rank}];") };
        let (kind, strides) = match has_layout && rank > 0 {
            true => ("_strided", per_axis("strides")),
            false => ("", String::new()),
        };
        let spelled = element.to_string().replace('<', "_").replace('>', "");
        let fields =
            format!("{} *data;{} void *memory;{strides}", c_type(element), per_axis("sizes"));
        self.define(format!("{}_array_{spelled}_{rank}d{kind}", self.prefix), &fields)
    }

    /// Tensors of one format and element type share a struct, whatever their shapes.
    fn sparse(&mut self, ty: &SparseType) -> String {
        let key = format!("{} {}", ty.element(), ty.encoding());
        let number = self.sparse.iter().position(|own| *own == key).unwrap_or_else(|| {
            self.sparse.push(key);
            self.sparse.len() - 1
        });
        let mut fields = String::new();
        for (buffer, element) in ty.encoding().buffers().into_iter().zip(buffer_elements(ty)) {
            let field = match buffer {
                StorageBuffer::Positions(level) => format!("positions{level}"),
                StorageBuffer::Coordinates(levels) => format!("coordinates{}", levels.start),
                _ => "values".into(),
            };
            fields += &format!("{} {field}; ", self.array(element, 1, false));
        }
        fields += &format!("int64_t level_sizes[{}];", ty.encoding().levels().len());
        self.define(format!("{}_sparse_array_{number}", self.prefix), &fields)
    }

    fn define(&mut self, name: String, fields: &str) -> String {
        if !self.defined.contains(&name) {
            self.text += &format!("typedef struct {{ {fields} }} {name};\n");
            self.defined.push(name.clone());
        }
        name
    }
}
