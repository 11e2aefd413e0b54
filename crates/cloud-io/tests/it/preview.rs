use tercet_cloud_io::{Color, Picture, Preview, View};

use crate::formats::input;

fn draw(lines: &str, color: Option<Color>) -> tercet_cloud::Result<Picture> {
    Preview {
        view: Some(View::Top),
        color,
        size: 64,
        threads: 1,
    }
    .draw(input(lines, "xyz"), |_| Ok(()))
}

#[test]
fn the_top_view_is_a_map_on_which_the_highest_point_wins() {
    let mut lines = "x y z r g b\nnan 0 0 0 0 0\n".to_owned();
    for (x, y) in (0..100).flat_map(|x| (0..50).map(move |y| (x, y))) {
        let north_east = if x >= 50 && y >= 25 {
            "255 0 0"
        } else {
            "0 0 255"
        };
        lines +=
            &format!("5000{x:02} 41000{y:02} 1 {north_east}\n5000{x:02} 41000{y:02} 0 0 255 0\n");
    }
    let Picture { width, pixels } = draw(&lines, None).unwrap();
    assert_eq!((width, pixels.len() / width), (64, 34));
    let at = |column: usize, row: usize| pixels[row * width + column];
    assert_eq!(
        [at(48, 8), at(16, 8), at(48, 26)],
        [[255, 0, 0], [0, 0, 255], [0, 0, 255]]
    );
}

#[test]
fn clouds_without_extent_are_drawn() {
    let blank = draw("", None).unwrap();
    assert!(blank.to_png().unwrap().starts_with(b"\x89PNG"));
    for lines in [
        "1 2 3\n",
        "1 2 3\n1 2 4\n",
        "1 2 3\n1 5 3\n",
        "1e300 inf 0\n0 0 0\n",
    ] {
        assert_ne!(draw(lines, None).unwrap(), blank, "{lines}");
    }
}

#[test]
fn a_missing_column_is_named() {
    assert!(
        draw("1 2 3\n", Some(Color::Class))
            .unwrap_err()
            .message()
            .contains("no classification")
    );
}
