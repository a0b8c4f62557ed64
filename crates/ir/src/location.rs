//! Source locations.

use crate::handle::Span;
use crate::{Context, bytes, handle, mlir, string_ref};
use mlir_memref_format::error::Location;

handle!(Loc(MlirLocation), Span::Context);

/// What the compiler's own marks start with.
const MARK_PREFIX: &str = "mlir_memref.";
/// An error gives no more names than this, and no more callers.
const LONGEST_TRAIL: usize = 8;

impl Context {
    pub fn location(self, place: &Location) -> Loc {
        let (file, line, column) = (string_ref(place.file()), place.line(), place.column());
        Loc::from_raw(mlir!(mlirLocationFileLineColGet(self.raw(), file, line, column)))
    }
}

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
        self.resolve(name).map_or(self, |place| self.context().location(&place))
    }

    /// Whether it carries debug information.
    pub fn has_scope(self) -> bool {
        mlir!(mlirLocationIsAFused(self.raw()))
            && !mlir!(mlirLocationFusedGetMetadata(self.raw())).ptr.is_null()
    }

    /// The names and the callers that a front end recorded, as the end of a message. It may be empty.
    pub(crate) fn trail(self, source_name: &str) -> String {
        let (mut parts, mut callers) = (Vec::new(), Vec::new());
        parts.extend(self.quoted_names().map(|names| format!("in {names}")));
        self.find_callers(&mut callers);
        for caller in callers {
            let place = caller.resolve(source_name).map(|place| place.to_string());
            let words: Vec<_> = caller.quoted_names().into_iter().chain(place).collect();
            parts
                .extend((!words.is_empty()).then(|| format!("called from {}", words.join(" at "))));
        }
        if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) }
    }

    fn quoted_names(self) -> Option<String> {
        let (mut names, mut pending) = (Vec::new(), vec![self]);
        while let Some(next) = pending.pop().filter(|_| names.len() < LONGEST_TRAIL) {
            if mlir!(mlirLocationIsAName(next.raw())) {
                let name = mlir!(mlirIdentifierStr(mlir_sys::mlirLocationNameGetName(next.raw())));
                let name = String::from_utf8_lossy(bytes(name));
                let quoted = format!("\"{name:.200}\"");
                if !name.starts_with(MARK_PREFIX) && !names.contains(&quoted) {
                    names.push(quoted);
                }
            }
            pending.extend(next.children().into_iter().rev());
        }
        (!names.is_empty()).then(|| names.join(" "))
    }

    /// The innermost comes first.
    fn find_callers(self, callers: &mut Vec<Self>) {
        self.children().into_iter().take(1).for_each(|child| child.find_callers(callers));
        if mlir!(mlirLocationIsACallSite(self.raw())) && callers.len() < LONGEST_TRAIL {
            let caller = Self::from_raw(mlir!(mlirLocationCallSiteGetCaller(self.raw())));
            callers.push(caller);
            caller.find_callers(callers);
        }
    }
}
