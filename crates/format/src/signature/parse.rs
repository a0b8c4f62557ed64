//! Reads types, encodings and signatures from MLIR syntax.
//!
//! The grammar has no recursion, so no input can exhaust the stack.

use std::collections::HashMap;
use std::str::FromStr;

use super::scanner::Scanner;
use super::{
    ArrayType, Encoding, IndexWidth, Layout, Level, LevelFormat, MAX_RANK, Parameter, Part,
    Signature, SparseType, Type,
};
use crate::element::ElementType;
use crate::error::{Error, Result, bail, error};

impl FromStr for Signature {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Parser::parse_all(text, Parser::signature)
    }
}

impl FromStr for Type {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Parser::parse_all(text, Parser::ty)
    }
}

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Parser::parse_all(text, Parser::encoding)
    }
}

struct Parser<'a> {
    text: Scanner<'a>,
    types: HashMap<&'a str, Type>,
    encodings: HashMap<&'a str, Encoding>,
}

impl<'a> Parser<'a> {
    fn parse_all<T>(text: &'a str, item: fn(&mut Self) -> Result<T>) -> Result<T> {
        let mut parser =
            Self { text: Scanner::new(text), types: HashMap::new(), encodings: HashMap::new() };
        parser.aliases()?;
        let parsed = item(&mut parser)?;
        match parser.text.rest() {
            "" => Ok(parsed),
            _ => Err(parser.text.unexpected("the end")),
        }
    }

    fn aliases(&mut self) -> Result<()> {
        loop {
            let mut ahead = Scanner::new(self.text.rest());
            let is_type = ahead.eat("!");
            if !is_type && !ahead.eat("#") {
                return Ok(());
            }
            let name = ahead.word()?;
            if !ahead.eat("=") {
                return Ok(());
            }
            self.text = ahead;
            if is_type {
                let ty = self.ty()?;
                self.types.insert(name, ty);
            } else {
                let encoding = self.encoding()?;
                self.encodings.insert(name, encoding);
            }
        }
    }

    fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.text.expect(open)?;
        let mut items = Vec::new();
        while !self.text.eat(close) {
            if !items.is_empty() && !self.text.eat(",") {
                return Err(self.text.unexpected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn signature(&mut self) -> Result<Signature> {
        let parameters = self.list("(", ")", Self::parameter)?;
        let results = if !self.text.eat("->") {
            Vec::new()
        } else if self.text.rest().starts_with('(') {
            self.list("(", ")", Self::ty)?
        } else {
            vec![self.ty()?]
        };
        for &(argument, axis) in parameters.iter().flat_map(|parameter| &parameter.sizes) {
            let shape = parameters.get(argument).and_then(|parameter| parameter.ty.shape());
            if shape.is_none_or(|shape| axis >= shape.len()) {
                bail!(
                    Signature,
                    "`sizes` names axis {axis} of argument {argument}, which does not exist"
                );
            }
        }
        let signature = Signature { parameters, results };
        signature.check_donors()?;
        Ok(signature)
    }

    fn parameter(&mut self) -> Result<Parameter> {
        if self.text.eat("%") {
            self.text.word()?;
            self.text.expect(":")?;
        }
        let ty = self.ty()?;
        let mut parameter = Parameter::new(ty, true);
        if self.text.rest().starts_with('{') {
            self.list("{", "}", |parser| parser.parameter_attribute(&mut parameter))?;
        }
        Ok(parameter)
    }

    fn parameter_attribute(&mut self, parameter: &mut Parameter) -> Result<()> {
        match self.text.word()? {
            "readonly" | "llvm.readonly" => parameter.written = false,
            "donor" => {
                parameter.donor = Some(self.text.eat("=").then(|| self.text.number()).transpose()?)
            }
            "sizes" if matches!(parameter.ty, Type::Scalar(element) if element.is_integer()) => {
                self.text.expect("=")?;
                parameter.sizes = self.list("[", "]", |parser| {
                    match parser.list("[", "]", |parser| parser.text.number())?[..] {
                        [argument, axis] => Ok((argument, axis)),
                        _ => Err(error!(Signature, "`sizes` takes `[argument, axis]` pairs")),
                    }
                })?;
            }
            other => bail!(
                Signature,
                "`{other}` is not an attribute of {}: memrefs take `readonly`, tensors `donor`, and integers `sizes`",
                parameter.ty
            ),
        }
        Ok(())
    }

    fn ty(&mut self) -> Result<Type> {
        if self.text.eat("memref<") {
            self.shaped(true)
        } else if self.text.eat("tensor<") {
            self.shaped(false)
        } else {
            self.named_type()
        }
    }

    /// An element type or an alias.
    fn named_type(&mut self) -> Result<Type> {
        let sigil = if self.text.eat("!") { "!" } else { "" };
        let name = self.text.word().map_err(|_| self.text.unexpected("a type"))?;
        if let Some(ty) = self.types.get(name).filter(|_| sigil == "!") {
            return Ok(ty.clone());
        }
        let group = self.text.angle_group();
        if let ("!", "quant.uniform", Some(inside)) = (sigil, name, group.strip_prefix('<')) {
            let storage = Scanner::new(inside).word()?;
            let storage = storage
                .strip_prefix('u')
                .filter(|bits| !bits.starts_with('i'))
                .map_or(storage.into(), |bits| format!("ui{bits}"));
            return storage.parse().map(Type::Scalar);
        }
        let group = if name == "complex" { &group.replace(' ', "") } else { group };
        format!("{sigil}{name}{group:.200}").parse().map(Type::Scalar)
    }

    fn shaped(&mut self, is_memref: bool) -> Result<Type> {
        let shape = self.shape()?;
        let element = match self.named_type()? {
            Type::Scalar(element) if element != ElementType::Pointer => element,
            other => bail!(Signature, "elements of type `{other}` are not supported"),
        };
        let has_attribute = self.text.eat(",") && !(is_memref && self.memory_space());
        let ty = match shape {
            Some(shape) if has_attribute && !is_memref => {
                let encoding = self.encoding()?;
                if element.is_float8() {
                    bail!(Signature, "sparse tensors of {element} are not supported");
                } else if encoding.rank != shape.len() {
                    bail!(
                        Signature,
                        "a tensor of rank {} has an encoding of rank {}",
                        shape.len(),
                        encoding.rank
                    );
                }
                Type::Sparse(SparseType { element, shape, encoding })
            }
            shape => {
                check_size(shape.as_deref().unwrap_or_default(), element)?;
                let layout =
                    has_attribute.then(|| self.layout(shape.as_ref().map(Vec::len))).transpose()?;
                Type::Array(ArrayType { element, shape, layout, is_memref })
            }
        };
        if self.text.eat(",") && !(is_memref && self.memory_space()) {
            bail!(
                Signature,
                "the memory space `{:.40}` is not supported",
                self.text.rest().trim_end_matches('>')
            );
        }
        self.text.expect(">")?;
        Ok(ty)
    }

    /// Skips a numbered memory space, which means nothing to a CPU.
    fn memory_space(&mut self) -> bool {
        self.text.number::<u32>().is_ok() && (!self.text.eat(":") || self.text.word().is_ok())
    }

    fn shape(&mut self) -> Result<Option<Vec<Option<usize>>>> {
        if self.text.eat("*") {
            return self.text.expect("x").map(|()| None);
        }
        let mut shape = Vec::new();
        while self.text.rest().starts_with(|c: char| c == '?' || c.is_ascii_digit()) {
            if shape.len() == MAX_RANK {
                bail!(Signature, "the rank is above the limit of {MAX_RANK}");
            }
            shape.push(self.text.number_or_dynamic::<isize>()?.map(isize::unsigned_abs));
            self.text.expect("x")?;
        }
        Ok(Some(shape))
    }

    fn layout(&mut self, rank: Option<usize>) -> Result<Layout> {
        if !self.text.eat("strided<") {
            bail!(
                Signature,
                "the layout or memory space at `{:.60}` is not supported: only `strided<...>` is",
                self.text.rest()
            );
        }
        let strides = self.list("[", "]", |parser| parser.text.number_or_dynamic::<isize>())?;
        let mut offset = Some(0);
        if self.text.eat(",") {
            self.text.expect("offset")?;
            self.text.expect(":")?;
            offset = self.text.number_or_dynamic()?;
        }
        self.text.expect(">")?;
        if Some(strides.len()) != rank {
            bail!(Signature, "the layout's {} strides do not match the rank", strides.len());
        }
        Ok(Layout { strides, offset })
    }

    fn encoding(&mut self) -> Result<Encoding> {
        if !self.text.eat("#") {
            bail!(Signature, "the encoding at `{:.40}` is not supported", self.text.rest());
        }
        let name = self.text.word()?;
        if name != "sparse_tensor.encoding" {
            let alias = self.encodings.get(name).cloned();
            return alias.ok_or_else(|| {
                error!(Signature, "the encoding `#{name}` is not defined, or not supported")
            });
        }
        let mut encoding = Encoding::dense(0);
        self.text.expect("<")?;
        self.list("{", "}", |parser| {
            let key = parser.text.word()?;
            parser.text.expect("=")?;
            match key {
                "map" => (encoding.rank, encoding.levels) = parser.level_map()?,
                "posWidth" => encoding.position_width = parser.width()?,
                "crdWidth" => encoding.coordinate_width = parser.width()?,
                _ => bail!(Signature, "`{key}` in a sparse encoding is not supported"),
            }
            Ok(())
        })?;
        self.text.expect(">")?;
        encoding.check()?;
        Ok(encoding)
    }

    fn width(&mut self) -> Result<IndexWidth> {
        Ok(match self.text.number::<usize>()? {
            0 => IndexWidth::Index,
            8 => IndexWidth::U8,
            16 => IndexWidth::U16,
            32 => IndexWidth::U32,
            64 => IndexWidth::U64,
            other => bail!(Signature, "a width must be 0, 8, 16, 32 or 64, not {other}"),
        })
    }

    fn level_map(&mut self) -> Result<(usize, Vec<Level>)> {
        let axes = self.list("(", ")", |parser| {
            let name = parser.text.word()?;
            if parser.text.eat(":") {
                bail!(Signature, "a `slice` in a sparse encoding is not supported");
            }
            Ok(name)
        })?;
        self.text.expect("->")?;
        Ok((axes.len(), self.list("(", ")", |parser| parser.level(&axes))?))
    }

    fn level(&mut self, axes: &[&str]) -> Result<Level> {
        let name = self.text.word()?;
        let Some(axis) = axes.iter().position(|&axis| axis == name) else {
            bail!(Signature, "`{name}` is not an axis of the sparse encoding");
        };
        let part = if self.text.eat("floordiv") {
            Part::Block(self.text.number()?)
        } else if self.text.eat("mod") {
            Part::WithinBlock(self.text.number()?)
        } else {
            Part::Whole
        };
        self.text.expect(":")?;
        let format = match self.text.word()? {
            "dense" => LevelFormat::Dense,
            "compressed" => LevelFormat::Compressed,
            "singleton" => LevelFormat::Singleton,
            other => bail!(Signature, "the sparse level format `{other}` is not supported"),
        };
        let mut level = Level { part, ..Level::new(axis, format) };
        if self.text.rest().starts_with('(') {
            for property in self.list("(", ")", |parser| parser.text.word())? {
                match property {
                    "nonunique" => level.unique = false,
                    "nonordered" => level.ordered = false,
                    "soa" => level.soa = true,
                    other => {
                        bail!(Signature, "the sparse level property `{other}` is not supported")
                    }
                }
            }
        }
        Ok(level)
    }
}

fn check_size(shape: &[Option<usize>], element: ElementType) -> Result<()> {
    let bytes = shape
        .iter()
        .flatten()
        .try_fold(element.size(), |bytes, &size| bytes.checked_mul(size.max(1)));
    if bytes.is_none_or(|bytes| bytes > isize::MAX as usize) {
        bail!(Signature, "the array's size in bytes overflows");
    }
    Ok(())
}
