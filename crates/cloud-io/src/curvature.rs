//! Adds the curvature tensor to a cloud on its way in, and interprets it on the way out.

use std::io::Seek;

use tempfile::SpooledTempFile;
use tercet_cloud::curvature::{Estimator, Neighbours, normals};
use tercet_cloud::{
    Batch, Column, Error, Points, ReadOptions, Reader, Result, Role, Schema, Type, Values,
    WriteOptions, Writer,
};

use crate::sec::SecSource;
use crate::stream::{Item, Sink, Source};

/// Small windows keep the second pass's steps short, for progress and cancelling.
const WINDOW_POINTS: usize = 1 << 18;
const SPOOL_MEMORY: usize = 64 << 20;

/// A source with some of its columns left out and computed ones appended.
pub(crate) struct Derived<'a> {
    source: Upstream<'a>,
    source_schema: Schema,
    schema: Schema,
    keeps_tensor: bool,
    computed: Computed,
    points: Points,
    scratch: Points,
    precision: Option<f64>,
    notes: Vec<String>,
}

enum Upstream<'a> {
    Direct(&'a mut dyn Source),
    Spooled(Box<dyn Source>),
}

enum Computed {
    Nothing,
    Tensor(Estimator),
    Normals { threads: usize },
}

impl Upstream<'_> {
    fn get(&mut self) -> &mut dyn Source {
        match self {
            Self::Direct(source) => *source,
            Self::Spooled(source) => &mut **source,
        }
    }
}

impl<'a> Derived<'a> {
    fn new(
        mut source: Upstream<'a>,
        keeps_tensor: bool,
        computed: Computed,
        columns: Vec<Column>,
    ) -> Self {
        let source_schema = source.get().schema().clone();
        let mut schema = source_schema.clone();
        schema
            .columns
            .retain(|column| keeps_tensor || column.role != Role::Curvature);
        let is_taken = columns
            .iter()
            .any(|column| schema.find(&column.name).is_some());
        let prefix = if is_taken { "estimated_" } else { "" };
        schema
            .columns
            .extend(columns.into_iter().map(|column| Column {
                name: format!("{prefix}{}", column.name),
                ..column
            }));
        let (points, scratch, precision) = (
            Points::new(&schema),
            Points::new(&source_schema),
            source.get().precision(),
        );
        Self {
            source,
            source_schema,
            schema,
            keeps_tensor,
            computed,
            points,
            scratch,
            precision,
            notes: Vec::new(),
        }
    }

    /// Reads `source` through, since a point's neighbours may be anywhere in it, and keeps it
    /// compressed for a second pass. `progress` is told the points so far, and may cancel.
    pub fn with_tensor(
        source: &mut dyn Source,
        count: usize,
        threads: usize,
        progress: impl Fn(u64) -> Result<()>,
    ) -> Result<Self> {
        let schema = source.schema().clone();
        let (mut cloud, mut scratch) = (
            Neighbours::new(schema.coordinates, count)?,
            Points::new(&schema),
        );
        let options = WriteOptions {
            fast: true,
            window_points: WINDOW_POINTS,
            threads,
            ..WriteOptions::default()
        };
        let mut spool = Writer::stream(SpooledTempFile::new(SPOOL_MEMORY), schema, options)?;
        let mut seen = 0;
        while let Some(item) = source.next(usize::MAX)? {
            match item {
                Item::Points(batch) => {
                    let points = batch.to_columns(&mut scratch);
                    seen += points.len() as u64;
                    cloud.add(points)?;
                    spool.write(batch)?;
                }
                Item::Blob(blob) => spool.write_blob(&blob)?,
                Item::FrameEnd => Sink::end_frame(&mut spool)?,
            }
            progress(seen)?;
        }
        let (mut spool, summary) = spool.finish()?;
        spool.rewind()?;
        let reader = Reader::new(
            spool,
            &ReadOptions {
                threads,
                ..ReadOptions::default()
            },
        )?;
        let again = Upstream::Spooled(Box::new(SecSource::new(reader, Some(summary.points))));
        let estimator = cloud.into_estimator(threads);
        let columns = estimator.columns();
        Ok(Self {
            precision: source.precision(),
            notes: source.notes(),
            ..Self::new(again, false, Computed::Tensor(estimator), columns)
        })
    }

    /// `source` with its tensor kept or not, and with normals and curvature or not.
    pub fn from_tensor(
        source: &'a mut dyn Source,
        keeps_tensor: bool,
        adds_normals: bool,
        threads: usize,
    ) -> Result<Self> {
        if source.schema().find_role(Role::Curvature).is_none() {
            return Err(Error::invalid(
                "the cloud has no curvature tensor; encode it with curvature first",
            ));
        }
        let names = ["nx", "ny", "nz", "curvature"]
            .into_iter()
            .filter(|_| adds_normals);
        let computed = if adds_normals {
            Computed::Normals { threads }
        } else {
            Computed::Nothing
        };
        let mut derived = Self::new(
            Upstream::Direct(source),
            keeps_tensor,
            computed,
            names.map(|name| Column::new(name, Type::F32)).collect(),
        );
        if keeps_tensor || adds_normals {
            derived.schema.mark_changed();
        } else {
            derived.notes.push(
                "the curvature tensor is not part of the source file, so it was left out".into(),
            );
        }
        Ok(derived)
    }
}

impl Source for Derived<'_> {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn next(&mut self, wanted: usize) -> Result<Option<Item<'_>>> {
        let points = match self.source.get().next(wanted)? {
            Some(Item::Points(batch)) => batch.to_columns(&mut self.scratch),
            other => return Ok(other),
        };
        let computed = match &mut self.computed {
            Computed::Nothing => Vec::new(),
            Computed::Tensor(estimator) => estimator.estimate(points)?,
            Computed::Normals { threads } => normals(&self.source_schema, points, *threads)?
                .map(Values::from)
                .into(),
        };
        let columns = points.columns.iter().zip(&self.source_schema.columns);
        let kept =
            columns.filter(|(_, column)| self.keeps_tensor || column.role != Role::Curvature);
        self.points.xyz.clone_from(&points.xyz);
        self.points.columns = kept
            .map(|(values, _)| values.clone())
            .chain(computed)
            .collect();
        Ok(Some(Item::Points(Batch::Columns(&self.points))))
    }

    fn expected_points(&self) -> Option<u64> {
        match &self.source {
            Upstream::Direct(source) => source.expected_points(),
            Upstream::Spooled(source) => source.expected_points(),
        }
    }

    fn precision(&self) -> Option<f64> {
        self.precision
    }

    fn notes(&mut self) -> Vec<String> {
        if let Computed::Tensor(estimator) = &self.computed
            && estimator.shrunk() > 0
        {
            let count = estimator.shrunk();
            self.notes.push(format!(
                "{count} isolated points have tensors scaled down to fit; their normals and curvature are unchanged"
            ));
        }
        [self.source.get().notes(), std::mem::take(&mut self.notes)].concat()
    }
}
