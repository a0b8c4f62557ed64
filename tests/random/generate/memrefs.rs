//! Memrefs, and the operations that cross between them and tensors.

use super::{Builder, Memory};
use crate::oracle::{Array, Binary, Number, View, require};
use crate::program::{Element, Kind, Type, Var, names};

fn fits_memref(ty: Type) -> bool {
    !ty.element.has_odd_width()
}

impl Builder<'_> {
    fn any_memref_type(&mut self) -> Type {
        let (ty, element) = (self.any_tensor_type(), self.element_where(|e| !e.has_odd_width()));
        ty.with_element(element).with_kind(self.rng.one_of(&[Kind::MemRef, Kind::Strided]))
    }

    pub fn memref_where(&mut self, suits: impl Fn(Type) -> bool) -> Option<Var> {
        if let Some(var) = self.reuse(|ty| ty.is_memref() && suits(ty)) {
            return Some(var);
        }
        let ty = (0..4).map(|_| self.any_memref_type()).find(|&ty| suits(ty))?;
        Some(self.fresh(ty))
    }

    /// `name` is `alloc` or `alloca`.
    fn allocation(&mut self, name: &str, ty: Type) -> Var {
        let ty = ty.with_kind(Kind::MemRef);
        let text = format!("memref.{name}({}) : {ty}", self.dynamic_sizes(ty));
        self.op(ty, text, move |_| Ok(View::new(&Array::from_elem(ty.shape(), Number::UNDEFINED))))
    }

    pub fn filled_allocation(&mut self, name: &str, ty: Type) -> Var {
        let memref = self.allocation(name, ty);
        let is_alike = |other: Type| (other.element, other.shape()) == (ty.element, ty.shape());
        match self.reuse(|other| (other.is_memref() || other.is_tensor()) && is_alike(other)) {
            Some(source) => self.write_into(source, memref),
            None if self.rng.percent(40) => _ = self.fill_into(memref),
            None => {
                let source = self.input(ty.with_kind(Kind::Tensor));
                self.write_into(source, memref);
            }
        }
        memref
    }

    /// Copies a tensor or a memref.
    fn write_into(&mut self, source: Var, memref: Var) {
        let text = if source.ty.is_memref() {
            format!("memref.copy {source}, {memref} : {} to {}", source.ty, memref.ty)
        } else {
            format!(
                "bufferization.materialize_in_destination {source} in writable {memref} : ({}, {}) -> ()",
                source.ty, memref.ty
            )
        };
        self.effect(text, move |machine| {
            let view = machine.view(memref);
            require(!source.ty.is_memref() || !machine.view(source).overlaps(&view))?;
            view.write(&machine.array(source));
            Ok(())
        });
    }

    /// The compiler is left to free it.
    pub fn alloc(&mut self) -> Option<()> {
        let ty = self.any_memref_type();
        let memref = self.filled_allocation("alloc", ty);
        self.offer(memref);
        Some(())
    }

    /// Memory that lasts for a few steps: on the stack, or freed by the function itself.
    pub fn scratch(&mut self) -> Option<()> {
        let (ty, first) = (self.any_memref_type(), self.pool.len());
        let is_freed = self.theme.has_deallocs && self.rng.percent(70);
        let memref = self.filled_allocation(if is_freed { "alloc" } else { "alloca" }, ty);
        self.offer(memref);
        self.few_steps();
        let survivor = self.allocation("alloc", ty);
        self.write_into(memref, survivor);
        // Any memref that these steps made might be a view of the scratch memory.
        let made = self.pool.split_off(first);
        self.pool.extend(made.into_iter().filter(|var| !var.ty.is_memref()));
        if is_freed {
            self.effect(format!("memref.dealloc {memref} : {}", memref.ty), move |machine| {
                machine.view(memref).free();
                Ok(())
            });
        }
        self.offer(survivor);
        Some(())
    }

    pub fn load(&mut self) -> Option<()> {
        let may_read = self.place.memory >= Memory::Read;
        let memref = self.pick(|ty| may_read && ty.is_memref() && ty.count() > 0)?;
        let element = self.element_of(memref);
        self.offer(element);
        Some(())
    }

    pub fn store_into(&mut self, memref: Var) {
        let mut scalar = self.scalar(memref.ty.element);
        if self.rng.percent(50) {
            let old = self.element_of(memref);
            scalar = self.mix(&[old, scalar], memref.ty.element);
        }
        let indices = self.indices_into(memref.ty);
        let text = format!("memref.store {scalar}, {memref}[{}] : {}", names(&indices), memref.ty);
        self.effect(text, move |machine| {
            let mut contents = machine.array(memref);
            contents[&machine.indices(&indices)[..]] = machine.number(scalar);
            machine.view(memref).write(&contents);
            Ok(())
        });
    }

    /// A memref to write to. It counts as unused again, so that the write is likely to be seen.
    fn written_memref(&mut self, suits: impl Fn(Type) -> bool) -> Option<Var> {
        let memref = self.memref_where(suits)?;
        self.used.remove(&memref.id);
        Some(memref)
    }

    pub fn store(&mut self) -> Option<()> {
        let memref = self.written_memref(|ty| ty.count() > 0)?;
        self.store_into(memref);
        Some(())
    }

    pub fn copy(&mut self) -> Option<()> {
        let memref = self.written_memref(|_| true)?;
        let ty = memref.ty.with_kind(Kind::Strided);
        let source = Some(self.value_like(ty)).filter(|&source| source != memref);
        let source = source.unwrap_or_else(|| self.fresh(ty));
        self.write_into(source, memref);
        Some(())
    }

    pub fn memref_linalg(&mut self) -> Option<()> {
        let memref = self.written_memref(|_| true)?;
        match self.rng.below(10) {
            0 => _ = self.fill_into(memref),
            1..=2 => self.named_elementwise_on(memref),
            3 if memref.ty.rank() > 1 => self.transpose_of(memref),
            4 if memref.ty.rank() > 0 => self.reduction_of(memref),
            5 if memref.ty.element.is_number() => self.product_like(memref.ty),
            _ => _ = self.generic_into(memref, true),
        }
        Some(())
    }

    fn viewed_as_tensor(&mut self, memref: Var, is_writable: bool) -> Var {
        let (ty, writable) =
            (memref.ty.with_kind(Kind::Tensor), if is_writable { " writable" } else { "" });
        let text =
            format!("bufferization.to_tensor {memref} restrict{writable} : {} to {ty}", memref.ty);
        self.op(ty, text, move |machine| Ok(machine.array(memref)))
    }

    /// A tensor from a memref that nothing touches afterwards, as `restrict` demands.
    pub fn freeze(&mut self) -> Option<()> {
        let ty = match self.pick(|ty| ty.is_memref()) {
            Some(memref) => memref.ty,
            None => self.any_memref_type(),
        };
        let (memref, is_writable) = match self.rng.percent(25) {
            true => (self.input(ty), false),
            false => (self.filled_allocation("alloc", ty), self.rng.percent(60)),
        };
        let tensor = self.viewed_as_tensor(memref, is_writable);
        self.offer(tensor);
        Some(())
    }

    /// Computes from a memref as a tensor, and only then writes to it.
    pub fn snapshot(&mut self) -> Option<()> {
        let ty = self.any_memref_type();
        (!ty.element.is_complex() && ty.element != Element::BOOL).then_some(())?;
        let memref = self.filled_allocation("alloc", ty);
        let tensor = self.viewed_as_tensor(memref, false);
        let binary = self.rng.one_of(&[Binary::Add, Binary::Mul]);
        let computed = self.binary(binary, tensor, tensor);
        self.fill_into(memref);
        let result = self.updated(computed);
        self.offer_all(&[memref, result]);
        Some(())
    }

    /// Reads a tensor's buffer at once, since later steps may change it.
    pub fn read_as_buffer(&mut self) -> Option<()> {
        let tensor = self.tensor_where(fits_memref)?;
        let ty = tensor.ty.with_kind(self.rng.one_of(&[Kind::MemRef, Kind::Strided]));
        let text = format!("bufferization.to_buffer {tensor} read_only : {} to {ty}", tensor.ty);
        let buffer = self.op(ty, text, move |machine| Ok(View::new(&machine.array(tensor))));
        let copy = self.allocation("alloc", ty);
        self.write_into(buffer, copy);
        self.offer(copy);
        Some(())
    }

    pub fn materialize(&mut self) -> Option<()> {
        let source = self.tensor_where(fits_memref)?;
        let ty = source.ty;
        if self.rng.percent(80) {
            let memref = self.value_like(ty.with_kind(Kind::Strided));
            self.used.remove(&memref.id);
            self.write_into(source, memref);
            return Some(());
        }
        let text = format!("bufferization.alloc_tensor({}) : {ty}", self.dynamic_sizes(ty));
        let new = self.op(ty, text, move |_| Ok(Array::from_elem(ty.shape(), Number::UNDEFINED)));
        let text = format!(
            "bufferization.materialize_in_destination {source} in {new} : ({ty}, {ty}) -> {ty}"
        );
        let result = self.op(ty, text, move |machine| Ok(machine.get(source)));
        self.offer(result);
        Some(())
    }
}
