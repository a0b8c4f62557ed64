//! Source locations.

use crate::handle::Span;
use crate::{Context, bytes, handle, mlir, string_ref};
use mlir_memref_format::error::Location;

handle!(Loc(MlirLocation), Span::Context);

impl Loc {
    pub fn context(self) -> Context {
        Context::from_raw(mlir!(mlirLocationGetContext(self.raw())))
    }

    /// This location with a mark. Lowerings drop attributes but keep locations, so a mark reaches
    /// the operations that this one becomes.
    pub fn marked(self, mark: &str) -> Self {
        Self::from_raw(mlir!(mlirLocationNameGet(
            self.context().raw(),
            string_ref(mark),
            self.raw()
        )))
    }

    pub fn has_mark(self, mark: &str) -> bool {
        let name =
            || bytes(mlir!(mlirIdentifierStr(mlir_sys::mlirLocationNameGetName(self.raw()))));
        (mlir!(mlirLocationIsAName(self.raw())) && name() == mark.as_bytes())
            || self.children().iter().any(|child| child.has_mark(mark))
    }

    /// The rest of the first mark that starts with `prefix`.
    pub fn mark_after(self, prefix: &str) -> Option<String> {
        let name =
            || bytes(mlir!(mlirIdentifierStr(mlir_sys::mlirLocationNameGetName(self.raw()))));
        let own = mlir!(mlirLocationIsAName(self.raw())).then(name);
        match own.and_then(|name| name.strip_prefix(prefix.as_bytes())) {
            Some(rest) => Some(String::from_utf8_lossy(rest).into()),
            None => self.children().into_iter().find_map(|child| child.mark_after(prefix)),
        }
    }

    fn children(self) -> Vec<Self> {
        if mlir!(mlirLocationIsAName(self.raw())) {
            vec![Self::from_raw(mlir!(mlirLocationNameGetChildLoc(self.raw())))]
        } else if mlir!(mlirLocationIsACallSite(self.raw())) {
            vec![Self::from_raw(mlir!(mlirLocationCallSiteGetCallee(self.raw())))]
        } else if mlir!(mlirLocationIsAFused(self.raw())) {
            let mut parts =
                vec![self.raw(); mlir!(mlirLocationFusedGetNumLocations(self.raw())) as usize];
            mlir!(mlirLocationFusedGetLocations(self.raw(), parts.as_mut_ptr()));
            parts.into_iter().map(Self::from_raw).collect()
        } else {
            Vec::new()
        }
    }

    /// The file, line and column. Text that was parsed from memory is called `source_name`.
    pub(crate) fn resolve(self, source_name: &str) -> Option<Location> {
        if !mlir!(mlirLocationIsAFileLineColRange(self.raw())) {
            return self.children().into_iter().find_map(|child| child.resolve(source_name));
        }
        let file = match bytes(mlir!(mlirIdentifierStr(
            mlir_sys::mlirLocationFileLineColRangeGetFilename(self.raw())
        ))) {
            b"" | b"-" => source_name.into(),
            file => String::from_utf8_lossy(file).into(),
        };
        let line = mlir!(mlirLocationFileLineColRangeGetStartLine(self.raw())) as u32;
        let column = mlir!(mlirLocationFileLineColRangeGetStartColumn(self.raw())) as u32;
        (line > 0).then(|| Location::new(file, line, column))
    }

    pub(crate) fn with_file(self, name: &str) -> Self {
        self.resolve(name).map_or(self, |place| {
            Self::from_raw(mlir!(mlirLocationFileLineColGet(
                self.context().raw(),
                string_ref(place.file()),
                place.line(),
                place.column()
            )))
        })
    }
}
