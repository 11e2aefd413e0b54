use tercet_semq::{IdKind, Manifest, Operator};

use crate::columns::{Choice, IdChoice};
use crate::{Format, IdList};

/// How to turn vectors into a state.
#[derive(Clone, Debug)]
pub struct EncodeOptions {
    /// The operator and its parameter. The default is quant with 4 bins.
    pub operator: Option<(Operator, u32)>,
    /// The format of files that do not start with a signature, if their extension does not tell.
    pub format: Option<Format>,
    /// The column, key or tensor that holds the vectors, if several could.
    pub vector_column: Option<String>,
    /// The column, key or tensor that holds the ids, if several could.
    pub id_column: Option<String>,
    /// Ids for the rows, in place of a column.
    pub ids: Option<IdList>,
    /// Whether the ids are the row numbers, from 0, even if a column could hold ids.
    pub row_numbers: bool,
    /// The kind of the ids, if it is not to be inferred.
    pub id_kind: Option<IdKind>,
    /// Whether to convert each vector to float32 of unit length, and record that in the manifest.
    pub normalize: bool,
    /// What to record in the state.
    pub manifest: Manifest,
    /// The bytes of ids and packed rows above which sorted runs go to a temporary file.
    pub memory_limit: usize,
}

impl Default for EncodeOptions {
    fn default() -> Self {
        Self {
            operator: None,
            format: None,
            vector_column: None,
            id_column: None,
            ids: None,
            row_numbers: false,
            id_kind: None,
            normalize: false,
            manifest: Manifest::new(),
            memory_limit: Self::DEFAULT_MEMORY_LIMIT,
        }
    }
}

impl EncodeOptions {
    /// With the readers' buffers, this keeps a process under 512 MiB.
    pub const DEFAULT_MEMORY_LIMIT: usize = 384 << 20;

    /// A list that is `shared` by a gate's inputs is only for those without ids of their own.
    pub(crate) fn choice(&self, shared: bool) -> Choice {
        Choice {
            id: match (&self.id_column, &self.ids) {
                (Some(name), _) => IdChoice::Named(name.clone()),
                _ if self.row_numbers => IdChoice::None,
                (None, Some(_)) if shared => IdChoice::Evident,
                (None, Some(_)) => IdChoice::None,
                (None, None) => IdChoice::Any,
            },
            vector: self.vector_column.clone(),
        }
    }
}
