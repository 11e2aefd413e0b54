//! Turns packed bit fields and scaled indices into plain columns.

use std::borrow::Cow;

use crate::{Column, Points, Role, Schema, Type, Values};

impl Column {
    fn is_plain(&self) -> bool {
        self.fields.is_empty() && self.scaling.is_none()
    }
}

impl Schema {
    /// The schema as people think of it: each bit field a `u8` column of its own, and each scaled
    /// column the `f64` that it stands for. [`Points::unpacked`] gives the matching points.
    pub fn unpacked(&self) -> Cow<'_, Self> {
        if self.columns.iter().all(Column::is_plain) {
            return Cow::Borrowed(self);
        }
        let unpack = |column: &Column| match (&column.fields[..], column.scaling) {
            ([], None) => vec![column.clone()],
            ([], Some(_)) => {
                let role = Some(column.role).filter(|&role| role != Role::Curvature);
                vec![Column::new(&column.name, Type::F64).with_role(role.unwrap_or_default())]
            }
            (fields, _) => fields
                .iter()
                .map(|f| Column::named(&f.name, Type::U8))
                .collect(),
        };
        let columns = self.columns.iter().flat_map(unpack).collect();
        Cow::Owned(Self {
            columns,
            ..self.clone()
        })
    }
}

impl Points {
    /// These points, which follow `schema`, in the columns of [`Schema::unpacked`].
    #[must_use]
    pub fn unpacked(self, schema: &Schema) -> Self {
        let unpack =
            |(values, column): (Values, &Column)| match (&column.fields[..], column.scaling) {
                ([], None) => vec![values],
                ([], Some(_)) => {
                    let mut numbers = values.to_f64();
                    numbers.iter_mut().for_each(|n| *n = column.real(*n));
                    vec![numbers.into()]
                }
                (fields, _) => {
                    let extract = |shift: u8, mask: u8| -> Vec<u8> {
                        values
                            .as_bytes()
                            .iter()
                            .map(|byte| byte >> shift & mask)
                            .collect()
                    };
                    fields
                        .iter()
                        .map(|f| extract(f.shift, u8::MAX >> (8 - f.bits)).into())
                        .collect()
                }
            };
        let columns = self
            .columns
            .into_iter()
            .zip(&schema.columns)
            .flat_map(unpack)
            .collect();
        Self {
            xyz: self.xyz,
            columns,
        }
    }
}
