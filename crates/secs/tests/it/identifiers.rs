use tercet_secs::{Format, Id, Item, ItemRef, list};

const WIDTHS: [(Format, i128, i128); 8] = [
    (Format::U1, 0, u8::MAX as i128),
    (Format::U2, 0, u16::MAX as i128),
    (Format::U4, 0, u32::MAX as i128),
    (Format::U8, 0, u64::MAX as i128),
    (Format::I1, i8::MIN as i128, i8::MAX as i128),
    (Format::I2, i16::MIN as i128, i16::MAX as i128),
    (Format::I4, i32::MIN as i128, i32::MAX as i128),
    (Format::I8, i64::MIN as i128, i64::MAX as i128),
];

/// Each width's ends and their neighbours.
fn edges() -> impl Iterator<Item = i128> {
    WIDTHS
        .into_iter()
        .flat_map(|(_, min, max)| [min - 1, min, max, max + 1])
}

#[test]
fn every_width_is_read_as_every_type_that_holds_the_value() {
    for (format, min, max) in WIDTHS {
        for value in edges() {
            let sent = Id::Int(value).to_item_as(format);
            assert_eq!(
                sent.is_some(),
                (min..=max).contains(&value),
                "{format} {value}"
            );
            let Some(sent) = sent else { continue };
            assert_eq!(sent.to_string(), format!("<{format} [1] {value}>"));
            let wire = sent.encode().unwrap();
            let view = ItemRef::decode(&wire).unwrap();
            assert_eq!(view.as_id(), Some(Id::Int(value)));
            macro_rules! read_as {
                ($($type:ty),*) => {$(
                    assert_eq!(sent.as_int::<$type>(), <$type>::try_from(value).ok());
                    assert_eq!(view.as_int::<$type>(), <$type>::try_from(value).ok());
                )*};
            }
            read_as!(u8, u16, u32, u64, i8, i16, i32, i64);
        }
    }
}

#[test]
fn a_bare_number_goes_out_in_the_narrowest_width() {
    use Format as F;
    for (value, format) in [
        (0, F::U1),
        (255, F::U1),
        (256, F::U2),
        (65535, F::U2),
        (65536, F::U4),
        ((1 << 32) - 1, F::U4),
        (1 << 32, F::U8),
        (-1, F::I1),
        (-129, F::I2),
        (i64::MIN, F::I8),
    ] {
        let item = Id::from(value).to_item();
        assert_eq!((item.format(), item.as_int()), (format, Some(value)));
    }
}

#[test]
fn text_is_an_identifier_and_other_items_are_not() {
    let id = Item::from("4050").as_id().unwrap();
    assert_eq!(
        (id.to_item(), id.as_int::<u16>()),
        ("4050".into(), Some(4050))
    );
    assert_eq!(Id::from("DOOR").as_int::<u16>(), None);
    assert_eq!(Id::from(7).to_item_as(Format::A), Some("7".into()));
    for other in [
        list![1_u8],
        Item::u4([]),
        Item::u4([1, 2]),
        Item::f4(1.0),
        Item::binary([1]),
    ] {
        assert_eq!(other.as_id(), None, "{other}");
    }
}
