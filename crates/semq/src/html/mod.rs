//! A report as one HTML page, with no scripts and nothing to fetch.

mod chart;

use std::fmt::{self, Display, Write};

use chart::Chart;

use crate::words::quote;
use crate::{Counts, Diagnosis, Operator, Reason, Statistic, Summary};

/// Displays as a self-contained HTML report. [`GateReport::to_html`](crate::GateReport::to_html)
/// fills one in for a gate.
#[derive(Clone, Copy, Debug)]
pub struct Page<'a> {
    /// What to call the reference.
    pub reference: &'a str,
    /// What to call the candidate.
    pub candidate: &'a str,
    /// How they differ.
    pub summary: &'a Summary,
    /// The findings, and the data for the charts by position and by column.
    pub diagnosis: Option<&'a Diagnosis>,
    /// The checks. With none there is no verdict.
    pub statistics: &'a [Statistic],
    /// The nulls to draw behind the candidate's histogram.
    pub nulls: &'a [Summary],
    /// Sentences to put under the checks.
    pub notes: &'a [String],
}

/// Text that stays text.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|letter| match letter {
            '<' | '>' | '&' | '"' | '\'' => write!(out, "&#{};", u32::from(letter)),
            _ => out.write_char(letter),
        })
    }
}

impl Display for Page<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (summary, counts) = (self.summary, &self.summary.counts);
        let (class, title) = match self.statistics {
            [] => ("", "What changed"),
            checks if checks.iter().all(|check| check.passed) => {
                ("pass", "PASS: nothing changed beyond rebuild noise")
            }
            _ => ("fail", "FAIL: the candidate is not within the floor"),
        };
        writeln!(
            out,
            r#"<!doctype html><html lang="en"><meta charset="utf-8">"#
        )?;
        writeln!(
            out,
            r#"<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"#
        )?;
        writeln!(
            out,
            r#"<meta name="viewport" content="width=device-width, initial-scale=1">"#
        )?;
        writeln!(
            out,
            "<title>{title}</title><style>{}</style>",
            include_str!("style.css")
        )?;
        writeln!(out, r#"<h1 class="{class}">{title}</h1>"#)?;
        writeln!(
            out,
            r#"<p class="faint"><bdi>{}</bdi> ({:.12}) against the reference <bdi>{}</bdi> ({:.12}), as {}.<br>{} of {} rows changed, {} added, {} removed.</p>"#,
            Text(self.candidate),
            summary.candidate_id,
            Text(self.reference),
            summary.reference_id,
            summary.config,
            counts.changed(),
            counts.common(),
            counts.added,
            counts.removed,
        )?;
        for finding in self
            .diagnosis
            .iter()
            .flat_map(|diagnosis| &diagnosis.findings)
        {
            writeln!(out, "<section><h3>{}</h3><ul>", finding.title)?;
            finding
                .evidence
                .iter()
                .try_for_each(|sentence| writeln!(out, "<li>{}</li>", Text(sentence)))?;
            writeln!(out, "</ul></section>")?;
        }
        self.checks(out)?;
        self.histogram(out)?;
        if let Some(diagnosis) = self.diagnosis.filter(|_| counts.changed() > 0) {
            self.places(diagnosis, out)?;
            self.worst_rows(diagnosis, out)?;
        }
        writeln!(out, "</html>")
    }
}

impl Page<'_> {
    fn checks(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.statistics.is_empty() {
            return Ok(());
        }
        writeln!(
            out,
            "<h2>Checks</h2><table><tr><th>Statistic<th>Found<th>Limit<th>Result"
        )?;
        for check in self.statistics {
            let (class, mark) = if check.passed {
                ("pass", "ok")
            } else {
                ("fail", "FAIL")
            };
            writeln!(
                out,
                r#"<tr><td>{}<td>{}<td>{}<td class="{class}">{mark}"#,
                check.label(),
                check.value,
                check.bound()
            )?;
        }
        writeln!(
            out,
            r#"</table><p class="faint">{}</p>"#,
            Text(&self.notes.join(" "))
        )
    }

    fn histogram(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut pooled = Counts::default();
        self.nulls.iter().for_each(|null| pooled.add(&null.counts));
        let row_limit = self
            .statistics
            .iter()
            .find(|check| check.check == Reason::RowAboveMax)
            .map(|check| check.limit);
        let largest = self.summary.counts.max_hamming().max(pooled.max_hamming());
        let reach = u64::from(largest).max(row_limit.unwrap_or(0));
        let step = reach / 90 + 1;
        let x_end = (reach + reach / 10 + 2).max(10).next_multiple_of(step);
        let values = |counts: &Counts, builds: usize| {
            let mut bars = vec![0.0; (x_end / step) as usize];
            for (bar, rows) in bars.iter_mut().zip(counts.histogram.chunks(step as usize)) {
                *bar = rows.iter().sum::<u64>() as f64 / builds as f64;
            }
            bars
        };
        let mut series = vec![("main", values(&self.summary.counts, 1))];
        let mut legend = "Blue: the candidate.";
        if !self.nulls.is_empty() {
            series.insert(0, ("noise", values(&pooled, self.nulls.len())));
            legend = "Blue: the candidate. Grey: the average null.";
        }
        let unrelated = self
            .diagnosis
            .map(|diagnosis| u64::from(diagnosis.unrelated_hamming));
        let marks = [
            row_limit.map(|limit| (limit + 1, format!("limit for one row: {limit}"))),
            unrelated
                .filter(|&hamming| hamming < x_end)
                .map(|hamming| (hamming, format!("unrelated rows: {hamming}"))),
        ];
        let chart = Chart {
            x_label: "hamming distance: units that differ",
            y_label: "rows (log scale)",
            x_end,
            series,
            logarithmic: true,
            marks: marks.into_iter().flatten().collect(),
        };
        write!(
            out,
            r#"<h2>How far rows moved</h2><p class="faint">{legend}</p>{chart}"#
        )
    }

    fn places(&self, diagnosis: &Diagnosis, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (stretches, counts) = (&diagnosis.by_position, &self.summary.counts);
        let largest = stretches
            .iter()
            .map(|stretch| f64::from(stretch.max_hamming));
        let means = stretches
            .iter()
            .map(|stretch| stretch.hamming_sum as f64 / stretch.rows.max(1) as f64);
        let by_position = Chart {
            x_label: "position in id order",
            y_label: "hamming distance",
            x_end: stretches
                .last()
                .map_or(counts.common(), |stretch| stretch.end),
            series: vec![("noise", largest.collect()), ("main", means.collect())],
            logarithmic: false,
            marks: Vec::new(),
        };
        let legend = "Blue: the mean of each stretch of rows. Grey: its furthest row.";
        write!(
            out,
            r#"<h2>Changes by position</h2><p class="faint">{legend}</p>{by_position}"#
        )?;
        let config = self.summary.config;
        let by_column = Chart {
            x_label: if config.operator() == Operator::Phase {
                "column, in pairs"
            } else {
                "column"
            },
            y_label: "rows changed",
            x_end: config.dim() as u64,
            series: vec![(
                "main",
                diagnosis.by_unit.iter().map(|&rows| rows as f64).collect(),
            )],
            ..by_position
        };
        write!(out, "<h2>Changes by column</h2>{by_column}")
    }

    fn worst_rows(&self, diagnosis: &Diagnosis, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            out,
            "<h2>Worst rows</h2><table><tr><th>Id<th>Position<th>Hamming"
        )?;
        for row in &diagnosis.worst_rows {
            let id = quote(self.summary.id_kind, &row.id);
            writeln!(
                out,
                "<tr><td><bdi>{}</bdi><td>{}<td>{}",
                Text(&id),
                row.position,
                row.hamming
            )?;
        }
        writeln!(out, "</table>")
    }
}
