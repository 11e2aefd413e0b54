use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tercet_secs::structs::{self, from_item, to_item};
use tercet_secs::{Format, Id, Item, list};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Command {
    Start,
    Stop,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Request<'a> {
    command: Command,
    lot: &'a str,
    event: Id,
    parameters: BTreeMap<String, Item>,
    slots: Vec<u16>,
    #[serde(with = "structs::array")]
    samples: Vec<f32>,
    #[serde(with = "structs::binary")]
    blob: Vec<u8>,
    error: Option<(i32, String)>,
}

#[test]
fn a_struct_is_a_list_of_its_fields() {
    let sml = "<L <A 'Stop'> <A 'L7'> <U2 300> <L <L <A 'P'> <L <J 'x'>>>> <L <U2 1> <U2 2>> <F4 1.5 2> <B 1 2> <L>>";
    let item: Item = sml.parse().unwrap();
    let request: Request = from_item(&item).unwrap();
    assert_eq!(
        (&request.command, request.lot, &request.samples[..]),
        (&Command::Stop, "L7", &[1.5, 2.0][..])
    );
    assert_eq!(to_item(&request).unwrap(), item);
    let json = serde_json::to_string(&request).unwrap();
    assert_eq!(serde_json::from_str::<Request>(&json).unwrap(), request);
}

#[test]
fn numbers_are_read_from_any_width_and_from_arrays() {
    assert_eq!(
        from_item(&list![7_u64, -1_i8, Item::binary([3]), 2_u8]),
        Ok((7_u8, -1_i64, 3_u32, 2.0_f64))
    );
    assert_eq!(from_item(&Item::u1([1, 2])), Ok(vec![1_u32, 2]));
    assert_eq!(from_item(&Item::u4([])), Ok(None::<u32>));
}

#[test]
fn a_mismatch_names_its_place() {
    let error = |item: Item| {
        from_item::<(u8, Vec<(u8, String)>)>(&item)
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        error(list![1_u8, list![list![2_u8, 3_u8]]]),
        "item $[1][0][1]: expected a string, found <U1 [1]>"
    );
    assert_eq!(
        error(list![256_u16, list![]]),
        "item $[0]: invalid value: integer `256`, expected u8"
    );
    assert!(error(list![1_u8, list![], 2_u8]).contains("found <L [3]>"));
}

#[test]
fn a_conversion_refuses_what_does_not_fit() {
    assert_eq!(
        Item::i8([1, 65535]).convert(Format::U2),
        Ok(Item::u2([1, 65535]))
    );
    assert_eq!(Item::i8([1, -1]).convert(Format::U2), Err(1));
    assert_eq!(Item::f8([0.5, 1e39]).convert(Format::F4), Err(1));
    assert_eq!(Item::f8(1.0).convert(Format::U4), Err(0));
    assert_eq!(Item::binary([2]).convert(Format::F4), Ok(Item::f4(2.0)));
}
