//! What each release wrote, in `conformance/cloud/released`, still opens whole.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tercet_cloud::Batch;
use tercet_cloud_io::{Input, Job, Output};

use crate::support::load;

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap();
    let paths = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    assert!(!paths.is_empty(), "{folder:?}");
    paths
}

fn releases() -> Vec<PathBuf> {
    entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../conformance/cloud/released"))
}

#[test]
fn every_model_and_profile_gives_its_records() {
    for release in releases() {
        let digests = fs::read_to_string(release.join("records.sha256")).unwrap();
        for (expected, name) in digests.lines().map(|line| line.split_once("  ").unwrap()) {
            let path = release.join(name);
            Input::path(&path).verify(1, |_| Ok(())).unwrap();
            let (_, points) = load(Input::path(&path)).unwrap();
            let digest = Sha256::digest(Batch::Columns(&points).to_records(&mut Vec::new()));
            assert_eq!(hex::encode(digest), expected, "{path:?}");
        }
    }
}

#[test]
fn every_source_format_comes_back_byte_for_byte() {
    for release in releases() {
        let mut files = entries(&release.join("sources"));
        files.retain(|path| path.extension().unwrap() == "sec");
        assert!(files.len() >= 5);
        for sec in files {
            let mut source = Vec::new();
            let output = Output::stream("the source", &mut source);
            Job::default().convert([Input::path(&sec)], output).unwrap();
            assert!(
                source == fs::read(sec.with_extension("")).unwrap(),
                "{sec:?}"
            );
        }
    }
}
