//! `tercet cloud preview`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use tercet_cloud_io::{Color, Format, Preview, View};

use super::job;
use crate::{files, terminal};

#[derive(Args)]
pub struct Arguments {
    /// A cloud, a URL, or - for standard input
    input: PathBuf,

    /// The PNG file to write, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// The input's format [default: from its first bytes or extension]
    #[arg(long, value_name = "FORMAT")]
    from: Option<Format>,

    /// oblique, top, or camera (along +z) [default: camera for depth frames, else oblique]
    #[arg(long)]
    view: Option<View>,

    /// rgb, height, intensity or class [default: rgb if there is any, else height]
    #[arg(long)]
    color: Option<Color>,

    /// The picture's longer side
    #[arg(long, value_name = "PIXELS", default_value_t = Preview::default().size)]
    size: usize,
}

pub fn run(
    Arguments {
        input,
        output,
        from,
        view,
        color,
        size,
    }: Arguments,
    threads: usize,
) -> Result<()> {
    let is_png = output
        .extension()
        .is_none_or(|extension| extension.eq_ignore_ascii_case("png"));
    ensure!(
        is_png,
        "{}: a preview is a PNG picture; name it .png",
        output.display()
    );
    let file = files::Output::create(&output, [&input])?;
    let bar = terminal::progress(None, "points");
    let preview = Preview {
        view,
        color,
        size,
        threads,
    };
    let picture = preview.draw(job::input(&input).with_format(from), |points| {
        bar.set_position(points);
        Ok(())
    })?;
    drop(bar);
    file.finish_with(picture.to_png()?)
}
