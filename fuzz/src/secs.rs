use tercet_secs::json::Record;
use tercet_secs::sml::{Options, Reader};
use tercet_secs::{Catalog, Content, Item, ItemRef, Message};

/// The three decoders agree, and an item survives each of its three forms.
pub fn item(wire: &[u8]) {
    let owned = Item::decode(wire);
    assert_eq!(ItemRef::decode(wire).map(|view| view.to_item()), owned);
    let explained = tercet_secs::explain(wire, 0, &[], None, &mut String::new());
    assert_eq!(explained.is_ok(), owned.is_ok());
    match owned {
        Ok(item) => {
            assert_eq!(Item::decode(&item.encode().unwrap()).unwrap(), item);
            assert_eq!(item.to_sml().parse::<Item>().unwrap(), item);
            assert_eq!(Item::from_json(item.to_json()).unwrap(), item);
        }
        Err(error) => assert!(error.offset <= wire.len()),
    }
}

pub fn sml(text: &[u8]) {
    let mut reader = Reader::new(text, &Options::default());
    let entries: Vec<_> = reader.by_ref().take(text.len() + 2).collect();
    assert!(reader.next().is_none(), "the reader does not advance");
    for entry in entries {
        match entry {
            Ok(entry) => {
                let printed = entry.content.to_string();
                let again = Reader::new(&printed, &Options::default()).only().unwrap();
                assert_eq!(again.content, entry.content);
                reader.item_offsets(&entry);
                if let Content::Message(message) = &entry.content {
                    Catalog::standard().check(message);
                }
            }
            Err(error) => assert!(error.offset() <= text.len(), "{error}"),
        }
    }
    reader.warnings();
    let _ = Reader::new(text, &Options::default()).leading_message();
}

pub fn json(text: &[u8]) {
    for record in tercet_secs::json::records(text) {
        match record {
            Ok((Record::Item(item), _)) => {
                assert_eq!(Item::from_json(item.to_json()).unwrap(), item)
            }
            Ok((Record::Message { message, .. }, _)) => {
                assert_eq!(Message::from_json(message.to_json()).unwrap(), message);
            }
            Ok(_) => {}
            Err(error) => assert!(error.offset() <= text.len(), "{error}"),
        }
    }
}

pub fn hex(text: &[u8]) {
    use tercet_secs::hex::{digits, parse};
    match parse(text) {
        Ok(dump) => {
            assert!(dump.starts.is_sorted());
            assert!(dump.starts.iter().all(|&start| start <= dump.bytes.len()));
            // A line of `*` can stand for megabytes.
            let head = &dump.bytes[..dump.bytes.len().min(4096)];
            assert_eq!(parse(digits(head).as_bytes()).unwrap().bytes, head);
        }
        Err(error) => assert!(error.offset() <= text.len(), "{error}"),
    }
}
