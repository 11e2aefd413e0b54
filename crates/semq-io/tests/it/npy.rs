use std::num::NonZeroUsize;

use tercet_semq::{Codec, Config, Encoding, Engine, Manifest};
use tercet_semq_io::{EncodeOptions, Input, Result, encode};

use crate::support::file;

fn npy(descr: &str, fortran: &str, shape: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let dict =
        format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': ({shape}), }}\n");
    let mut bytes = [
        b"\x93NUMPY\x01\x00",
        &[dict.len() as u8, 0][..],
        dict.as_bytes(),
    ]
    .concat();
    bytes.extend(data);
    bytes
}

fn read(bytes: &[u8]) -> Result<Encoding> {
    let engine = Engine::new().with_threads(NonZeroUsize::new(3).unwrap());
    encode(
        &Input::from(&file(bytes)),
        &EncodeOptions::default(),
        &engine,
    )?
    .finish()
}

#[test]
fn every_layout_of_many_batches_gives_the_same_state() {
    let (rows, dim) = (90_000, 25);
    let mut random = fastrand::Rng::with_seed(1);
    let vectors: Vec<f32> = (0..rows * dim)
        .map(|_| if random.bool() { 0.2 } else { -0.2 })
        .collect();
    let ids: Vec<u64> = (0..rows as u64).collect();
    let codec = Codec::new(Config::quant(25, 4).unwrap()).unwrap();
    let expected = codec.encode(&vectors, &ids[..], &Manifest::new()).unwrap();

    let by_column = (0..rows * dim).map(|index| vectors[index % rows * dim + index / rows]);
    for bytes in [
        npy(
            "<f4",
            "False",
            "90000, 25",
            vectors.iter().flat_map(|x| x.to_le_bytes()),
        ),
        npy(
            ">f4",
            "False",
            "90000, 25",
            vectors.iter().flat_map(|x| x.to_be_bytes()),
        ),
        npy(
            "<f4",
            "True",
            "90000, 25",
            by_column.flat_map(f32::to_le_bytes),
        ),
    ] {
        assert_eq!(read(&bytes).unwrap(), expected);
    }
}

#[test]
fn arrays_that_are_not_whole_float32_matrices_are_refused() {
    let one = 1f32.to_le_bytes();
    for (bytes, words) in [
        (npy("<f8", "False", "1, 1", 1f64.to_le_bytes()), "float64"),
        (npy("<i4", "False", "1, 1", one), "integers"),
        (npy("<f4", "False", "1,", one), "shape [1]"),
        (npy("<f4", "False", "1, 0", []), "dim must be"),
        (npy("<f4", "False", "1, 4294967297", one), "dim must be"),
        (
            npy("<f4", "False", "18446744073709551615, 1", one),
            "truncated",
        ),
        (npy("<f4", "False", "0, 1", one), "more bytes"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{".to_vec(), "header"),
    ] {
        let message = read(&bytes).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    assert!(read(&npy("<f4", "False", "0, 8", [])).unwrap().is_empty());
}

#[test]
fn a_damaged_header_is_refused_or_read_as_the_same_vectors() {
    let good = npy(
        "<f4",
        "False",
        "1, 2",
        [0.6f32, 0.8].into_iter().flat_map(f32::to_le_bytes),
    );
    let expected = read(&good).unwrap();
    assert!((0..good.len()).all(|length| read(&good[..length]).is_err()));
    for at in 0..good.len() - 8 {
        for byte in *b"\0\xff9,()' " {
            let mut damaged = good.clone();
            damaged[at] = byte;
            assert!(read(&damaged).ok().is_none_or(|state| state == expected));
        }
    }
}
