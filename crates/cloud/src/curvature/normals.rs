//! Normals and curvature from the tensor.

use super::JOB_POINTS;
use crate::{Error, Points, Result, Role, Schema, parallel};

/// The x, y and z of each point's unit normal, then its curvature.
///
/// The normal is the tensor's least eigenvector, turned so that it does not point down. The
/// curvature is the surface variation, the least eigenvalue over the sum of all three: 0 on a
/// plane, and 1/3 where the neighbours have no shape. All four are NaN for a tensor of zero.
pub fn normals(schema: &Schema, points: &Points, threads: usize) -> Result<[Vec<f32>; 4]> {
    points.validate(schema)?;
    let tensor: Vec<_> = schema
        .columns
        .iter()
        .zip(&points.columns)
        .filter(|(column, _)| column.role == Role::Curvature)
        .collect();
    let spatial = match tensor.len() {
        6 => [0, 1, 2, 3, 4, 5],
        10 => [0, 1, 2, 4, 5, 7],
        _ => {
            return Err(Error::invalid(
                "the cloud has no curvature tensor; encode it with curvature",
            ));
        }
    };
    let mut results = vec![[0.0; 4]; points.len()];
    parallel::map(
        &mut vec![(); threads.max(1)],
        results.chunks_mut(JOB_POINTS).enumerate(),
        |(), (job, results)| {
            for (row, result) in (job * JOB_POINTS..).zip(results) {
                *result =
                    flattest(spatial.map(|term| tensor[term].0.real(tensor[term].1.get_f64(row))));
            }
            Ok(())
        },
    )?;
    Ok(std::array::from_fn(|part| {
        results.iter().map(|result| result[part]).collect()
    }))
}

/// Jacobi's method, which needs only operations that every platform rounds alike.
fn flattest([xx, xy, xz, yy, yz, zz]: [f64; 6]) -> [f32; 4] {
    const MOST_SWEEPS: usize = 8;
    let trace = xx + yy + zz;
    if !(trace > 0.0 && trace.is_finite()) {
        return [f32::NAN; 4];
    }
    // `across[r]` is the term between the two axes other than `r`.
    let (mut values, mut across) = ([xx, yy, zz], [yz, xz, xy]);
    let mut vectors = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    for (p, q, r) in [[(0, 1, 2), (0, 2, 1), (1, 2, 0)]; MOST_SWEEPS]
        .into_iter()
        .flatten()
    {
        if across[r].abs() <= 1e-8 * trace {
            continue;
        }
        let cotangent = (values[q] - values[p]) / (2.0 * across[r]);
        let tangent =
            1f64.copysign(cotangent) / (cotangent.abs() + (cotangent * cotangent + 1.0).sqrt());
        let cosine = 1.0 / (tangent * tangent + 1.0).sqrt();
        let turn = |a: f64, b: f64| (cosine * (a - tangent * b), cosine * (b + tangent * a));
        values[p] -= tangent * across[r];
        values[q] += tangent * across[r];
        across[r] = 0.0;
        (across[q], across[p]) = turn(across[q], across[p]);
        let [first, second] = vectors.get_disjoint_mut([p, q]).expect("the axes differ");
        for (a, b) in first.iter_mut().zip(second) {
            (*a, *b) = turn(*a, *b);
        }
    }
    let least = (1..3).fold(0, |least, axis| {
        if values[axis] < values[least] {
            axis
        } else {
            least
        }
    });
    let [x, y, z] = vectors[least];
    let sign = if (z, y, x) < (0.0, 0.0, 0.0) {
        -1.0
    } else {
        1.0
    };
    [
        sign * x,
        sign * y,
        sign * z,
        (values[least] / trace).max(0.0),
    ]
    .map(|number| number as f32 + 0.0)
}
