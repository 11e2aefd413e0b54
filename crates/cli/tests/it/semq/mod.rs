//! `tercet semq`.

mod convert;
mod gate;
mod html;
mod inspect;
mod rebuilds;

use crate::support::{Ran, Scratch, repository};

/// A float32 matrix as NumPy saves it.
fn npy<const DIM: usize>(rows: &[[f32; DIM]]) -> Vec<u8> {
    let dict = format!(
        "{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {DIM}), }}",
        rows.len()
    );
    let mut bytes = [
        &b"\x93NUMPY\x01\x00\x76\x00"[..],
        format!("{dict:117}\n").as_bytes(),
    ]
    .concat();
    bytes.extend(rows.as_flattened().iter().flat_map(|x| x.to_le_bytes()));
    bytes
}

const AXES: [[f32; 4]; 4] = [
    [1., 0., 0., 0.],
    [0., 1., 0., 0.],
    [0., 0., 1., 0.],
    [0., 0., 0., 1.],
];

/// Runs `tercet semq` with the words of `line`.
fn semq(scratch: &Scratch, line: &str) -> Ran {
    scratch.run(
        &["semq"]
            .into_iter()
            .chain(line.split(' '))
            .collect::<Vec<_>>(),
    )
}

/// Writes `NAME.semq`.
fn state(scratch: &Scratch, name: &str, rows: &[[f32; 4]], ids: &str, options: &str) {
    scratch.write("rows.npy", npy(rows));
    scratch.write("rows.txt", ids.replace(' ', "\n"));
    semq(
        scratch,
        format!("encode rows.npy --ids rows.txt -o {name}.semq {options}").trim(),
    )
    .exits(0);
}

/// A folder with a copy of samples/semq.
fn samples() -> Scratch {
    let scratch = Scratch::new();
    for entry in std::fs::read_dir(repository("samples/semq"))
        .unwrap()
        .map(Result::unwrap)
    {
        scratch.write(
            entry.file_name().to_str().unwrap(),
            std::fs::read(entry.path()).unwrap(),
        );
    }
    scratch
}
