//! Projects dots into a depth buffer, and shades each pixel by how far its neighbours stand out.

use tercet_cloud::{Result, parallel};

use super::sample::Dot;
use super::{Picture, View, spread};

const BACKGROUND: [f32; 3] = [0.09, 0.10, 0.12];
/// Pictures up to this size are drawn twice as large and averaged, for smooth edges.
const MAX_SMOOTHED: usize = 1400;
const NOTHING: Pixel = Pixel {
    nearness: f32::NEG_INFINITY,
    dot: 0,
};

#[derive(Clone, Copy)]
struct Pixel {
    /// In pixels, toward the viewer.
    nearness: f32,
    dot: u32,
}

/// The directions that are right, down and toward the viewer.
fn axes(view: View) -> [[f32; 3]; 3] {
    let ((turn_sin, turn_cos), (tilt_sin, tilt_cos)) =
        (30f32.to_radians().sin_cos(), 35f32.to_radians().sin_cos());
    match view {
        View::Top => [[1.0, 0.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, 1.0]],
        View::Camera => [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, -1.0]],
        View::Oblique => [
            [turn_cos, -turn_sin, 0.0],
            [-turn_sin * tilt_sin, -turn_cos * tilt_sin, -tilt_cos],
            [-turn_sin * tilt_cos, -turn_cos * tilt_cos, tilt_sin],
        ],
    }
}

/// The middle and the length of what is shown along `axis`: all but stray points far from the rest.
fn frame(dots: &[Dot], axis: usize) -> (f32, f32) {
    let [(least, most), (low, high)] =
        [0.0, 0.01].map(|share| spread(dots.iter().map(|dot| dot.place[axis]), share));
    let reach = if high > low {
        0.2 * (high - low)
    } else {
        f32::INFINITY
    };
    let (low, high) = (least.max(low - reach), most.min(high + reach));
    ((low + high) / 2.0, high - low)
}

/// The side in pixels of a dot that closes the gaps between most dots: that of the finest grid in
/// which a usual cell that has a dot has two.
fn dot_side(dots: &[Dot], width: usize, height: usize) -> usize {
    let is_crowded = |&side: &usize| {
        let (columns, rows) = (width / side + 1, height / side + 1);
        let mut is_taken = vec![false; columns * rows];
        for dot in dots {
            let [column, row] = [0, 1].map(|axis| dot.place[axis] as usize / side);
            is_taken[row.min(rows - 1) * columns + column.min(columns - 1)] = true;
        }
        2 * is_taken.iter().filter(|&&is_taken| is_taken).count() <= dots.len()
    };
    let most = (width.max(height) / 120).max(2);
    (2..most).find(is_crowded).unwrap_or(most)
}

pub(super) fn render(dots: &mut [Dot], view: View, size: usize, threads: usize) -> Result<Picture> {
    let axes = axes(view);
    for dot in dots.iter_mut() {
        dot.place = axes.map(|axis| axis.iter().zip(dot.place).map(|(a, b)| a * b).sum());
    }
    let frames = [frame(dots, 0), frame(dots, 1)];
    let longest = Some(frames[0].1.max(frames[1].1))
        .filter(|&length| length > 1e-20)
        .unwrap_or(1.0);
    let sides = frames.map(|(_, length)| {
        ((size as f32 * (0.06 + 0.94 * length / longest)).round() as usize).clamp(size / 4, size)
    });
    let sides = if sides.contains(&size) {
        sides
    } else {
        [size; 2]
    };
    let factor = if size <= MAX_SMOOTHED { 2 } else { 1 };
    let ([width, height], scale) = (
        sides.map(|side| side * factor),
        0.94 * (size * factor) as f32 / longest,
    );
    for Dot {
        place: [x, y, z], ..
    } in dots.iter_mut()
    {
        *x = (*x - frames[0].0) * scale + width as f32 / 2.0;
        *y = (*y - frames[1].0) * scale + height as f32 / 2.0;
        *z *= scale;
    }
    let side = dot_side(dots, width, height);
    let canvas = Canvas::new(dots, width, height, side);
    let pixel = |left: usize, top: usize| {
        let mut sum = [0.0; 3];
        for part in 0..factor * factor {
            let color = canvas.color(left + part % factor, top + part / factor, dots);
            sum = std::array::from_fn(|channel| sum[channel] + color[channel]);
        }
        sum.map(|level| (level * 255.0 / (factor * factor) as f32 + 0.5) as u8)
    };
    let mut pixels = vec![[0; 3]; sides[0] * sides[1]];
    let rows = pixels.chunks_exact_mut(sides[0]).enumerate();
    parallel::map(&mut vec![(); threads.max(1)], rows, |(), (row, pixels)| {
        for (column, color) in pixels.iter_mut().enumerate() {
            *color = pixel(column * factor, row * factor);
        }
        Ok(())
    })?;
    Ok(Picture {
        width: sides[0],
        pixels,
    })
}

struct Canvas {
    pixels: Vec<Pixel>,
    width: usize,
    /// The side of a dot.
    side: usize,
}

impl Canvas {
    fn new(dots: &[Dot], width: usize, height: usize, side: usize) -> Self {
        let mut pixels = vec![NOTHING; width * height];
        // A disc of this radius covers a square of that side.
        let radius = 0.75 * side as f32;
        let span = |centre: f32, limit: usize| {
            (centre - radius + 0.5) as usize..((centre + radius + 0.5) as usize).min(limit)
        };
        for (
            dot,
            &Dot {
                place: [x, y, nearness],
                ..
            },
        ) in (0..).zip(dots)
        {
            for (row, column) in
                span(y, height).flat_map(|row| span(x, width).map(move |column| (row, column)))
            {
                let squared = (column as f32 + 0.5 - x).powi(2) + (row as f32 + 0.5 - y).powi(2);
                // Domed discs meet halfway, instead of overlapping like scales.
                let (nearness, pixel) = (
                    nearness - squared / radius,
                    &mut pixels[row * width + column],
                );
                if squared <= radius * radius && nearness > pixel.nearness {
                    *pixel = Pixel { nearness, dot };
                }
            }
        }
        for pixel in pixels.iter_mut().filter(|pixel| pixel.nearness.is_finite()) {
            pixel.nearness = dots[pixel.dot as usize].place[2];
        }
        Self {
            pixels,
            width,
            side,
        }
    }

    fn color(&self, column: usize, row: usize, dots: &[Dot]) -> [f32; 3] {
        let here = self.pixels[row * self.width + column];
        if !here.nearness.is_finite() {
            return BACKGROUND;
        }
        let rise = |across: isize, down: isize| {
            let column = column
                .checked_add_signed(across)
                .filter(|&column| column < self.width)?;
            let there = self
                .pixels
                .get(row.checked_add_signed(down)? * self.width + column)?;
            there
                .nearness
                .is_finite()
                .then_some(there.nearness - here.nearness)
        };
        // Opposite neighbours cancel on a plane, so only creases and what lies behind an edge darken.
        let mut hollow = 0.0;
        for reach in [1, 3].map(|dots| (dots * self.side) as isize) {
            for (across, down) in [(reach, 0), (0, reach), (reach, reach), (reach, -reach)] {
                let both = rise(across, down).zip(rise(-across, -down));
                hollow += both.map_or(0.0, |(one, other)| {
                    ((one + other) / reach as f32).clamp(0.0, 8.0)
                });
            }
        }
        // Light from the left tells the slopes of smooth ground apart.
        let reach = 2 * self.side as isize;
        let slope = rise(reach, 0)
            .zip(rise(-reach, 0))
            .map_or(0.0, |(right, left)| (right - left) / reach as f32);
        let light =
            (0.3 + 0.7 * (-hollow / 24.0).exp()) * (1.0 + 0.3 * slope / (1.0 + slope.abs()));
        dots[here.dot as usize]
            .shade
            .map(|level| (level * light).min(1.0))
    }
}
