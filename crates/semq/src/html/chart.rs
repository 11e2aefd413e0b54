//! Bar charts as inline SVG.

use std::fmt;

const WIDTH: f64 = 800.0;
const HEIGHT: f64 = 170.0;
const LEFT: f64 = 64.0;
const TOP: f64 = 40.0;

/// More bars than this would be thinner than a pixel, so neighbours are joined.
const MOST_BARS: usize = 400;

/// All its text is the crate's own, so nothing here needs escaping.
pub(super) struct Chart<'a> {
    pub x_label: &'a str,
    pub y_label: &'a str,
    /// Where the x axis ends. Each series covers it from 0 in equal steps.
    pub x_end: u64,
    /// A CSS class and the values, from back to front.
    pub series: Vec<(&'a str, Vec<f64>)>,
    /// Lets two odd rows show beside a million ordinary ones.
    pub logarithmic: bool,
    /// Vertical lines, with their labels.
    pub marks: Vec<(u64, String)>,
}

impl Chart<'_> {
    fn scaled(&self, value: f64) -> f64 {
        if self.logarithmic {
            libm::log1p(2.0 * value)
        } else {
            value
        }
    }

    fn x(&self, value: f64) -> f64 {
        LEFT + WIDTH * value / self.x_end.max(1) as f64
    }

    fn axes(&self, top: f64, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (right, bottom) = (LEFT + WIDTH, TOP + HEIGHT);
        let levels: Vec<u64> = match self.logarithmic {
            true => (0..=(top as u64).ilog10())
                .map(|power| 10u64.pow(power))
                .chain([0])
                .collect(),
            false => ticks(top as u64, 4).collect(),
        };
        for level in levels {
            let y = bottom - HEIGHT * self.scaled(level as f64) / self.scaled(top);
            write!(
                out,
                r#"<line x1="{LEFT}" x2="{right}" y1="{y:.1}" y2="{y:.1}"/>"#
            )?;
            write!(
                out,
                r#"<text x="{}" y="{:.1}" text-anchor="end">{level}</text>"#,
                LEFT - 6.0,
                y + 4.0
            )?;
        }
        for tick in ticks(self.x_end, 8) {
            write!(
                out,
                r#"<text x="{:.1}" y="{}" text-anchor="middle">{tick}</text>"#,
                self.x(tick as f64),
                bottom + 18.0
            )?;
        }
        write!(out, r#"<text x="0" y="14">{}</text>"#, self.y_label)?;
        write!(
            out,
            r#"<text x="{right}" y="{}" text-anchor="end">{}</text>"#,
            bottom + 38.0,
            self.x_label
        )
    }
}

/// At most `most + 1` round numbers from 0 to `end`.
fn ticks(end: u64, most: u64) -> impl Iterator<Item = u64> {
    let steps = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
    let step = steps
        .into_iter()
        .find(|step| end / step <= most)
        .unwrap_or(end);
    (0..=end / step).map(move |index| index * step)
}

impl fmt::Display for Chart<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let top = self
            .series
            .iter()
            .flat_map(|series| &series.1)
            .copied()
            .fold(1.0, f64::max);
        let (x_label, y_label, bottom) = (self.x_label, self.y_label, TOP + HEIGHT);
        write!(
            out,
            r#"<svg viewBox="0 0 900 256" role="img" aria-label="{y_label} by {x_label}">"#
        )?;
        self.axes(top, out)?;
        for (class, values) in &self.series {
            let joined = values.len().div_ceil(MOST_BARS).max(1);
            let step = WIDTH * joined as f64 / values.len() as f64;
            // A series in front is narrower, so that the one behind it shows.
            let width = step
                * if *class == "main" && self.series.len() > 1 {
                    0.6
                } else {
                    1.0
                };
            for (index, group) in values.chunks(joined).enumerate() {
                let value = group.iter().copied().fold(0.0, f64::max);
                if value > 0.0 {
                    let height = (HEIGHT * self.scaled(value) / self.scaled(top)).max(1.0);
                    let (x, y) = (
                        LEFT + step * index as f64 + (step - width) / 2.0,
                        bottom - height,
                    );
                    write!(
                        out,
                        r#"<rect class="{class}" x="{x:.2}" y="{y:.1}" width="{width:.2}" height="{height:.1}"/>"#
                    )?;
                }
            }
        }
        for (index, (value, label)) in self.marks.iter().enumerate() {
            let (x, y) = (self.x(*value as f64), TOP - 22.0 + 16.0 * index as f64);
            let (anchor, shift) = if x > LEFT + WIDTH / 2.0 {
                ("end", -5.0)
            } else {
                ("start", 5.0)
            };
            write!(
                out,
                r#"<line class="mark" x1="{x:.1}" x2="{x:.1}" y1="{y}" y2="{bottom}"/>"#
            )?;
            write!(
                out,
                r#"<text class="mark" x="{:.1}" y="{}" text-anchor="{anchor}">{label}</text>"#,
                x + shift,
                y + 11.0
            )?;
        }
        out.write_str("</svg>\n")
    }
}
