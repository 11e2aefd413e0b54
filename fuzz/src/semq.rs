use sha2::{Digest, Sha256};
use tercet_semq::{Codec, Encoding, Engine, Error, Floor, StateFile};
use tercet_semq_io::{EncodeOptions, Input};

/// The input is a `.semq` file with the manifest's length, as a `u16`, in place of the digests.
pub fn state(input: &[u8]) {
    let Some((sections, manifest_bytes)) = input.split_last_chunk() else {
        return;
    };
    let manifest_bytes = usize::from(u16::from_le_bytes(*manifest_bytes));
    let (content, manifest) = sections.split_at(sections.len().saturating_sub(manifest_bytes));
    let content_digest = Sha256::digest(content.get(6..).unwrap_or_default());
    let state_id = Sha256::new_with_prefix(content_digest).chain_update(manifest);
    let file = [sections, &content_digest, &state_id.finalize()].concat();

    let loaded = Encoding::from_bytes(&file);
    let opened = StateFile::open(&file[..], &Engine::new());
    assert_eq!(
        loaded.as_ref().err().map(Error::kind),
        opened.err().map(|error| error.kind())
    );
    let Ok(state) = loaded else { return };
    assert_eq!(state.to_bytes(), file, "a state has only one file");
    assert_eq!(state.diff(&state).unwrap().changed().len(), 0);
    let vectors = Codec::new(state.config()).unwrap().decode(&state).unwrap();
    assert!(vectors.iter().all(|value| value.is_finite()));
}

pub fn floor(json: &[u8]) {
    if let Ok(floor) = Floor::from_json(json) {
        assert_eq!(Floor::from_json(floor.to_json()).unwrap(), floor);
    }
}

/// The input is an extension, a line break, and a file of that format.
pub fn embeddings(input: &[u8]) {
    let Some((format, file)) = crate::split_format(input) else {
        return;
    };
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, file).unwrap();
    let options = EncodeOptions {
        format: Some(format),
        normalize: true,
        ..EncodeOptions::default()
    };
    let encoded =
        tercet_semq_io::encode(&Input::File(path.to_path_buf()), &options, &Engine::new());
    if let Ok(state) = encoded.and_then(|encoded| encoded.finish()) {
        assert_eq!(Encoding::from_bytes(&state.to_bytes()).unwrap(), state);
    }
}
