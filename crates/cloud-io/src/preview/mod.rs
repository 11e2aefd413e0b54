//! A picture of a cloud.

mod paint;
mod render;
mod sample;

use std::str::FromStr;

use tercet_cloud::{Error, ReadOptions, Result};

use self::paint::Paint;
use self::sample::Sample;
use crate::Input;
use crate::stream::Opening;

const SIZES: std::ops::RangeInclusive<usize> = 16..=4096;

/// Where the cloud is seen from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// From the south-west and above, with z up.
    Oblique,
    /// From straight above, with y up, as on a map.
    Top,
    /// Along z with y down, as a depth camera sees.
    Camera,
}

/// What gives a point its colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Color {
    /// Its own colour.
    Rgb,
    /// Its z.
    Height,
    /// The strength of its echo.
    Intensity,
    /// Its class.
    Class,
}

impl FromStr for View {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "oblique" => Ok(Self::Oblique),
            "top" => Ok(Self::Top),
            "camera" => Ok(Self::Camera),
            _ => Err(Error::invalid(format!(
                "the view {name:?} is not oblique, top or camera"
            ))),
        }
    }
}

impl FromStr for Color {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "rgb" => Ok(Self::Rgb),
            "height" => Ok(Self::Height),
            "intensity" => Ok(Self::Intensity),
            "class" => Ok(Self::Class),
            _ => Err(Error::invalid(format!(
                "the color {name:?} is not rgb, height, intensity or class"
            ))),
        }
    }
}

/// How to draw a cloud. One pass keeps an even sample, so memory does not grow with the cloud.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Preview {
    /// By default [`View::Camera`] for a depth frame, and otherwise [`View::Oblique`].
    pub view: Option<View>,
    /// By default [`Color::Rgb`] if the points differ in colour, and otherwise [`Color::Height`].
    pub color: Option<Color>,
    /// The picture's longer side in pixels, 16 to 4096.
    pub size: usize,
    /// The most threads to use.
    pub threads: usize,
}

impl Default for Preview {
    fn default() -> Self {
        Self {
            view: None,
            color: None,
            size: 1200,
            threads: 1,
        }
    }
}

impl Preview {
    /// Draws `input`. `progress` is told the points read so far; an error from it cancels.
    pub fn draw(
        &self,
        mut input: Input,
        mut progress: impl FnMut(u64) -> Result<()>,
    ) -> Result<Picture> {
        if !SIZES.contains(&self.size) {
            return Err(Error::invalid(format!(
                "the size must be 16 to 4096 pixels, not {}",
                self.size
            )));
        }
        input.named(|input| {
            let mut source = input.open_with(Opening {
                read: &ReadOptions {
                    threads: self.threads,
                    ..ReadOptions::default()
                },
                // A picture has no use for columns of words.
                accept_loss: true,
                progress: &mut progress,
            })?;
            let paint = Paint::new(source.schema(), self.color)?;
            let mut sample = Sample::take(&mut *source, &paint, progress)?;
            let is_frame =
                source.schema().width.is_some_and(|width| width > 1) && sample.is_in_front();
            let view = self.view.unwrap_or(if is_frame {
                View::Camera
            } else {
                View::Oblique
            });
            paint.finish(&mut sample.dots, self.color.is_none());
            render::render(&mut sample.dots, view, self.size, self.threads)
        })
    }
}

/// An image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    /// The number of pixels in a row.
    pub width: usize,
    /// Red, green and blue, row by row from the top.
    pub pixels: Vec<[u8; 3]>,
}

impl Picture {
    /// The picture as a PNG file.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        let (mut file, height) = (Vec::new(), self.pixels.len() / self.width.max(1));
        let mut encoder = png::Encoder::new(&mut file, self.width as u32, height as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_deflate_compression(png::DeflateCompression::Level(2));
        let written = encoder.write_header().and_then(|mut writer| {
            writer.write_image_data(self.pixels.as_flattened())?;
            writer.finish()
        });
        written.map_err(std::io::Error::from)?;
        Ok(file)
    }
}

/// The values that a `share` of `numbers` lie below and above, judged on some thousands of them.
fn spread(numbers: impl ExactSizeIterator<Item = f32>, share: f32) -> (f32, f32) {
    let step = (numbers.len() / 50_000) | 1;
    let mut some: Vec<f32> = numbers
        .step_by(step)
        .filter(|number| number.is_finite())
        .collect();
    some.sort_unstable_by(f32::total_cmp);
    let cut = (some.len() as f32 * share) as usize;
    some.get(cut)
        .map_or((0.0, 0.0), |&low| (low, some[some.len() - 1 - cut]))
}
