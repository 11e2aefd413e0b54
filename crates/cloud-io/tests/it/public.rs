//! The public files that are not LAS.

use std::fs;

use tercet_cloud_io::Format;

use crate::formats::*;
use crate::support::public_files;

#[test]
fn every_file_comes_back() {
    for path in ["small", "big"].into_iter().flat_map(public_files) {
        let format = Format::from_extension(&path).unwrap().to_string();
        if format.starts_with("la") {
            continue;
        }
        let (file, back) = (fs::read(&path).unwrap(), format.replace("e57", "pcd"));
        let again = chain(&file, &[&format, "sec", &back]);
        let ((old_schema, old), (new_schema, new)) = (read(&file, &format), read(&again, &back));
        if format == "e57" {
            assert!(old.xyz == new.xyz, "{path:?}");
            continue;
        }
        assert!(
            old == new
                && old_schema.columns == new_schema.columns
                && old_schema.width == new_schema.width,
            "{path:?}"
        );
        let header = text(&old_schema.origin.unwrap().header);
        assert!(
            again == file
                || header.contains("ascii")
                || header.contains("compressed")
                || format == "xyz",
            "{path:?}"
        );
    }
}
