//! One end of a timed conversation, or the soak test. `bench/hsms/rates.py` runs the ends.
//!
//! `serve STYLE REPLY` prints its port and answers everything with the SML message `REPLY`.
//! `drive STYLE PORT REQUEST WINDOW SECONDS` keeps `WINDOW` requests open and prints their rate.

mod soak;

use std::collections::VecDeque;
use std::error::Error;
use std::hint::black_box;
use std::io::{BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::{Duration, Instant};

use tercet_hsms::gem::{self, Host};
use tercet_hsms::{Config, Event, Link, blocking};
use tercet_secs::Message;

type Outcome<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

fn main() -> Outcome {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let read = |path| -> Outcome<Message> { Ok(std::fs::read_to_string(path)?.parse()?) };
    match arguments[..] {
        ["serve", "tcp", reply] => serve_tcp(&read(reply)?),
        ["serve", "blocking", reply] => serve_blocking(&read(reply)?),
        ["serve", "tokio", reply] => as_task(serve_tokio(read(reply)?)),
        ["serve", "gem", _] => as_task(serve_gem()),
        ["drive", style, port, request, window, seconds] => {
            let (port, request, window) = (port.parse()?, read(request)?, window.parse()?);
            let meter = Meter::new(seconds.parse()?);
            let rate = match style {
                "tcp" => drive_tcp(port, request, meter),
                "blocking" => drive_blocking(port, request, window, meter),
                _ => as_task(drive_tokio(port, request, window, meter)),
            };
            println!("{}", rate?);
            Ok(())
        }
        ["soak", links, seconds] => as_task(soak::run(links.parse()?, seconds.parse()?)),
        _ => Err("see bench/hsms/run".into()),
    }
}

/// Runs `work` as a task on one thread, where a server's handlers run.
fn as_task<T: Send + 'static>(
    work: impl Future<Output = Outcome<T>> + Send + 'static,
) -> Outcome<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    runtime.block_on(runtime.spawn(work))?
}

/// Counts replies from the first one on.
struct Meter {
    start: Option<Instant>,
    length: Duration,
    count: u32,
}

impl Meter {
    fn new(seconds: f64) -> Self {
        Self {
            start: None,
            length: Duration::from_secs_f64(seconds),
            count: 0,
        }
    }

    /// Counts a reply, and tells whether to go on.
    fn count(&mut self) -> bool {
        self.count += u32::from(self.start.is_some());
        self.start.get_or_insert_with(Instant::now).elapsed() < self.length
    }

    fn rate(&self) -> f64 {
        f64::from(self.count) / self.length.as_secs_f64()
    }
}

fn announce(link: &Link) {
    println!("{}", link.local_address().expect("it listens").port());
}

fn frame(message: &Message) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    message.encode_frame_into(0, &mut bytes)?;
    Ok(bytes)
}

fn read_frame(stream: &mut impl Read, buffer: &mut Vec<u8>) -> std::io::Result<()> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    buffer.resize(u32::from_be_bytes(length) as usize, 0);
    stream.read_exact(buffer)
}

/// The same bytes with no protocol: one blocking read and one write for each.
fn serve_tcp(reply: &Message) -> Outcome {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    println!("{}", listener.local_addr()?.port());
    let (stream, reply, mut buffer) = (listener.accept()?.0, frame(reply)?, Vec::new());
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(&stream);
    while read_frame(&mut reader, &mut buffer).is_ok() {
        (&stream).write_all(&reply)?;
    }
    Ok(())
}

fn drive_tcp(port: u16, request: Message, mut meter: Meter) -> Outcome<f64> {
    let stream = TcpStream::connect(format!("127.0.0.1:{port}"))?;
    stream.set_nodelay(true)?;
    let (mut reader, request, mut buffer) = (BufReader::new(&stream), frame(&request)?, Vec::new());
    loop {
        (&stream).write_all(&request)?;
        read_frame(&mut reader, &mut buffer)?;
        if !meter.count() {
            return Ok(meter.rate());
        }
    }
}

async fn serve_tokio(reply: Message) -> Outcome {
    let link = Link::listen(0, Config::host()).await?;
    announce(&link);
    while let Some(event) = link.recv().await {
        if let Event::Message(request) = event {
            black_box(&request.body);
            request.reply(reply.body.clone()).await.ok();
        }
    }
    Ok(())
}

fn serve_blocking(reply: &Message) -> Outcome {
    let link = blocking::Link::listen(0, Config::host())?;
    announce(link.inner());
    while let Some(event) = link.recv() {
        if let Event::Message(request) = event {
            black_box(&request.body);
            link.reply(request, reply.body.clone()).ok();
        }
    }
    Ok(())
}

/// A GEM host, which also labels each value.
async fn serve_gem() -> Outcome {
    let host = Host::new(Link::listen(0, Config::host()).await?)?;
    announce(host.link());
    while let Some(event) = host.recv().await {
        if let gem::Event::Report(report) = event {
            black_box(report);
        }
    }
    Ok(())
}

async fn drive_tokio(port: u16, request: Message, window: usize, mut meter: Meter) -> Outcome<f64> {
    let link = Link::connect(port, Config::equipment()).await?;
    let mut open = VecDeque::new();
    loop {
        while open.len() < window {
            open.push_back(link.start(&request).await?);
        }
        black_box(open.pop_front().expect("the window is not empty").await?);
        if !meter.count() {
            return Ok(meter.rate());
        }
    }
}

fn drive_blocking(port: u16, request: Message, window: usize, mut meter: Meter) -> Outcome<f64> {
    let link = blocking::Link::connect(port, Config::equipment())?;
    let mut open = VecDeque::new();
    loop {
        while open.len() < window {
            open.push_back(link.start(&request)?);
        }
        black_box(link.wait(open.pop_front().expect("the window is not empty"))?);
        if !meter.count() {
            return Ok(meter.rate());
        }
    }
}
