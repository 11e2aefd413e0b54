//! Every form gives back any item.

use fastrand::Rng;
use tercet_secs::sml::{Comment, Counts, Options, Reader, Style};
use tercet_secs::{Encoding, Item, ItemRef, Message};

use crate::support::random_item;

pub fn for_any_item(check: impl Fn(Item, &mut Rng)) {
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        check(random_item(&mut rng, seed as usize % 4), &mut rng);
    }
}

fn assert_same(view: ItemRef, item: &Item) {
    assert_eq!(
        (view.format(), view.len(), view.as_leaf()),
        (item.format(), item.len(), item.as_leaf())
    );
    assert_eq!(view.wire_bytes(), item.encode().unwrap());
    for (index, child) in view.children().enumerate() {
        assert_same(child, &item[index]);
    }
}

#[test]
fn through_bytes_and_the_view() {
    for_any_item(|item, _| {
        let wire = item.encode().unwrap();
        assert_eq!(item.encoded_len().unwrap(), wire.len());
        assert_eq!(Item::decode(&wire).unwrap(), item);
        assert_same(ItemRef::decode(&wire).unwrap(), &item);
    });
}

#[test]
fn through_sml_in_every_style() {
    for_any_item(|item, rng| {
        let label = ["", "utf-8", "gbk", "shift_jis", "latin1"][rng.usize(..5)];
        let encoding = Encoding::for_label(label.as_bytes());
        let style = Style {
            one_line: rng.bool(),
            encoding,
        };
        let options = Options {
            counts: Counts::Strict,
            encoding,
            now: None,
        };
        let message = Message {
            wait: rng.bool(),
            ..Message::new(rng.u8(..128), rng.u8(..), item)
        };
        let hostile = "*/ <U1 1>\n> . S1F1 **/";
        let comments = [Comment {
            item: rng.usize(..3),
            text: hostile.into(),
        }];
        let mut text = Vec::new();
        style.write_message(&message, hostile, &comments, &mut text);
        let parsed = Reader::new(&text, &options).only_message();
        assert_eq!(parsed, Ok(message), "{}", String::from_utf8_lossy(&text));
    });
}
