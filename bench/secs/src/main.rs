//! `tercet-bench-secs FILE` prints, as JSON, the cost of each operation on the item in FILE and a
//! checksum of its result, and writes FILE.sml. `go/time.go` does the same work with go-secs.

use std::error::Error;
use std::hint::black_box;

use serde_json::json;
use tercet_bench_timing::{Cost, cost, one_copy};
use tercet_secs::{Array, Item, ItemRef, Leaf, Message, Number, Value, Visitor};

/// A wrapping sum of the bits of every number and the length of every string.
struct Sum(u64);

impl Visitor<'_> for Sum {
    #[inline(always)]
    fn leaf(&mut self, leaf: Leaf<'_>) {
        #[inline(always)]
        fn add<T: Number>(sum: u64, numbers: Array<'_, T>, bits: impl Fn(T) -> u64) -> u64 {
            numbers.fold(sum, |sum, number| sum.wrapping_add(bits(number)))
        }
        self.0 = match leaf.value() {
            Value::Boolean(numbers) => add(self.0, numbers, u64::from),
            Value::U1(numbers) => add(self.0, numbers, u64::from),
            Value::U2(numbers) => add(self.0, numbers, u64::from),
            Value::U4(numbers) => add(self.0, numbers, u64::from),
            Value::U8(numbers) => add(self.0, numbers, u64::from),
            Value::I1(numbers) => add(self.0, numbers, |n| n as u64),
            Value::I2(numbers) => add(self.0, numbers, |n| n as u64),
            Value::I4(numbers) => add(self.0, numbers, |n| n as u64),
            Value::I8(numbers) => add(self.0, numbers, |n| n as u64),
            Value::F4(numbers) => add(self.0, numbers, |n| n.to_bits().into()),
            Value::F8(numbers) => add(self.0, numbers, f64::to_bits),
            _ => self.0.wrapping_add(leaf.bytes().len() as u64),
        };
    }
}

fn descend(item: ItemRef<'_>, sum: &mut Sum) {
    for child in item.children() {
        match child.as_leaf() {
            Some(leaf) => sum.leaf(leaf),
            None => descend(child, sum),
        }
    }
}

fn time(mut work: impl FnMut() -> u64) -> (Cost, u64) {
    (cost(&mut work), work())
}

fn summed(walk: impl FnOnce(&mut Sum)) -> u64 {
    let mut sum = Sum(0);
    walk(&mut sum);
    sum.0
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args()
        .nth(1)
        .ok_or("usage: tercet-bench-secs FILE")?;
    let bytes = std::fs::read(&path)?;
    let wire = || black_box(&bytes[..]);
    let item = Item::decode(wire())?;
    let sml = Message::request(6, 11, item.clone()).to_sml();
    std::fs::write(format!("{path}.sml"), &sml)?;
    let costs = json!({
        "view": time(|| summed(|sum| tercet_secs::visit(wire(), sum).unwrap())),
        "cursor": time(|| {
            let root = ItemRef::decode(wire()).unwrap();
            summed(|sum| match root.as_leaf() {
                Some(leaf) => sum.leaf(leaf),
                None => descend(root, sum),
            })
        }),
        "owned": time(|| summed(|sum| black_box(&Item::decode(wire()).unwrap()).visit(sum))),
        "encode": time(|| black_box(&*black_box(&item).encode().unwrap()).len() as u64),
        "parse": time(|| {
            let parsed = black_box(&sml).parse::<Message>();
            let body = parsed.as_ref().unwrap().body.as_ref().unwrap();
            black_box(body).encoded_len().unwrap() as u64
        }),
        "print": time(|| black_box(black_box(&item).to_sml()).len() as u64),
        "copy of the bytes": one_copy(&bytes),
        "copy of the text": one_copy(sml.as_bytes()),
    });
    println!("{costs}");
    Ok(())
}
