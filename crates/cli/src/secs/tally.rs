//! Counts of a conversation's events, in all and for each kind of request.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use tercet_hsms::trace::{Event, What};
use tercet_secs::{Catalog, Header};

use crate::terminal::Escaped;

#[derive(Default)]
pub struct Tally {
    pub events: u64,
    messages: u64,
    unanswered: u64,
    malformed: u64,
    lost: u64,
    /// By stream and function.
    requests: BTreeMap<(u8, u8), Row>,
}

#[derive(Default)]
struct Row {
    sent: u64,
    refused: u64,
    unanswered: u64,
    timed: u64,
    total: Duration,
    longest: Duration,
}

impl Tally {
    pub fn add(&mut self, event: &Event, by_request: bool) {
        self.events += 1;
        match event.what {
            What::Message { .. } => self.messages += 1,
            What::Unanswered(_) => self.unanswered += 1,
            What::Malformed { .. } => self.malformed += 1,
            What::Lost(count) => self.lost += count,
            _ => {}
        }
        let Some(header) = event.header().filter(|_| by_request) else {
            return;
        };
        if let Some(row) = self.row(header) {
            *if matches!(event.what, What::Unanswered(_)) {
                &mut row.unanswered
            } else {
                &mut row.sent
            } += 1;
        }
        if let Some((answer, row)) = event
            .answers
            .and_then(|answer| Some((answer, self.row(answer.request)?)))
        {
            row.refused +=
                u64::from(!header.is_data() || header.function() == 0 || header.stream() == 9);
            if let Some(latency) = answer.latency {
                (row.timed, row.total, row.longest) = (
                    row.timed + 1,
                    row.total.saturating_add(latency),
                    row.longest.max(latency),
                );
            }
        }
    }

    fn row(&mut self, header: Header) -> Option<&mut Row> {
        let is_primary = header.is_data() && header.function() % 2 == 1;
        is_primary.then(|| {
            self.requests
                .entry((header.stream(), header.function()))
                .or_default()
        })
    }

    pub fn totals(&self, out: &mut Vec<u8>) -> Result<()> {
        let Self {
            messages,
            unanswered,
            malformed,
            lost,
            ..
        } = self;
        Ok(writeln!(
            out,
            "// {messages} message(s), {unanswered} unanswered, {malformed} malformed, {lost} byte(s) lost"
        )?)
    }

    pub fn table(&self, catalog: &Catalog, out: &mut Vec<u8>) -> Result<()> {
        writeln!(
            out,
            "request       sent  refused  unanswered    mean ms     max ms"
        )?;
        for (
            &(stream, function),
            Row {
                sent,
                refused,
                unanswered,
                timed,
                total,
                longest,
            },
        ) in &self.requests
        {
            let milliseconds = |time: &Duration, count: u64| match timed {
                0 => "-".to_owned(),
                _ => format!("{:.3}", time.as_secs_f64() * 1e3 / count as f64),
            };
            let (key, mean, max) = (
                format!("S{stream}F{function}"),
                milliseconds(total, *timed),
                milliseconds(longest, 1),
            );
            let name = Escaped(
                catalog
                    .get(stream, function)
                    .map_or("", |known| &known.name),
            );
            writeln!(
                out,
                "{key:8} {sent:9} {refused:8} {unanswered:11} {mean:>10} {max:>10}  {name}"
            )?;
        }
        Ok(())
    }
}
