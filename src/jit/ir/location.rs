//! Source locations.

use super::{Context, bytes, handle, mlir, string_ref};
use crate::error::Location;

handle!(Loc(MlirLocation));

impl Loc {
    pub fn context(self) -> Context {
        Context(mlir!(mlirLocationGetContext(self.0)))
    }

    /// This location with a mark. Lowerings drop attributes but keep locations, so a mark reaches
    /// the operations that this one becomes.
    pub fn marked(self, mark: &str) -> Self {
        Self(mlir!(mlirLocationNameGet(self.context().0, string_ref(mark), self.0)))
    }

    pub fn has_mark(self, mark: &str) -> bool {
        let name = || bytes(mlir!(mlirIdentifierStr(mlir_sys::mlirLocationNameGetName(self.0))));
        (mlir!(mlirLocationIsAName(self.0)) && name() == mark.as_bytes())
            || self.children().iter().any(|child| child.has_mark(mark))
    }

    fn children(self) -> Vec<Self> {
        if mlir!(mlirLocationIsAName(self.0)) {
            vec![Self(mlir!(mlirLocationNameGetChildLoc(self.0)))]
        } else if mlir!(mlirLocationIsACallSite(self.0)) {
            vec![Self(mlir!(mlirLocationCallSiteGetCallee(self.0)))]
        } else if mlir!(mlirLocationIsAFused(self.0)) {
            let mut parts = vec![self.0; mlir!(mlirLocationFusedGetNumLocations(self.0)) as usize];
            mlir!(mlirLocationFusedGetLocations(self.0, parts.as_mut_ptr()));
            parts.into_iter().map(Self).collect()
        } else {
            Vec::new()
        }
    }

    /// The file, line and column. Text that was parsed from memory is called `source_name`.
    pub(super) fn resolve(self, source_name: &str) -> Option<Location> {
        if !mlir!(mlirLocationIsAFileLineColRange(self.0)) {
            return self.children().into_iter().find_map(|child| child.resolve(source_name));
        }
        let file = match bytes(mlir!(mlirIdentifierStr(
            mlir_sys::mlirLocationFileLineColRangeGetFilename(self.0)
        ))) {
            b"" | b"-" => source_name.into(),
            file => String::from_utf8_lossy(file).into(),
        };
        let line = mlir!(mlirLocationFileLineColRangeGetStartLine(self.0)) as u32;
        (line > 0).then(|| Location {
            file,
            line,
            column: mlir!(mlirLocationFileLineColRangeGetStartColumn(self.0)) as u32,
        })
    }

    pub(super) fn with_file(self, name: &str) -> Self {
        self.resolve(name).map_or(self, |place| {
            Self(mlir!(mlirLocationFileLineColGet(
                self.context().0,
                string_ref(&place.file),
                place.line,
                place.column
            )))
        })
    }
}
