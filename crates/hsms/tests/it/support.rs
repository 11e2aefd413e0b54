use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::time::{Duration, Instant};

use tercet_hsms::blocking::{Equipment, Host, Link};
use tercet_hsms::gem::{self, Model};
use tercet_hsms::machine::{Event, Machine};
use tercet_hsms::{Config, Error, Received};
use tercet_secs::{Frame, Header, Item, Message, SessionType};

/// Longer than any wait on a loaded machine. It runs out only when a test fails.
pub const PATIENCE: Duration = Duration::from_secs(60);
pub const ANY_PORT: &str = "127.0.0.1:0";

pub fn bytes(hex: &str) -> Vec<u8> {
    hex::decode(hex.replace(' ', "")).unwrap()
}

pub fn sml(text: &str) -> Message {
    text.parse().unwrap()
}

pub fn item(text: &str) -> Item {
    text.parse().unwrap()
}

pub fn frame(header: Header, body: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    header.encode_into(body.len(), &mut out).unwrap();
    out.extend_from_slice(body);
    out
}

pub fn data(message: &Message, system_bytes: u32) -> Vec<u8> {
    let mut out = Vec::new();
    let message = Message {
        system_bytes,
        ..message.clone()
    };
    message.encode_frame_into(0, &mut out).unwrap();
    out
}

pub fn control(kind: SessionType, system_bytes: u32) -> Vec<u8> {
    frame(Header::control(kind, system_bytes), &[])
}

/// Every start of `input`, and `input` with each one of its bits flipped.
pub fn cut_and_flipped(input: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let flipped = |bit: usize| {
        let mut copy = input.to_vec();
        copy[bit / 8] ^= 1 << (bit % 8);
        copy
    };
    let cuts = (0..input.len()).map(|at| input[..at].to_vec());
    cuts.chain((0..8 * input.len()).map(flipped))
}

#[track_caller]
pub fn assert_says(error: &impl ToString, words: &[&str]) {
    let text = error.to_string();
    for word in words {
        assert!(text.contains(word), "no {word:?} in {text:?}");
    }
}

/// A machine with its own clock.
pub struct Simulated {
    pub machine: Machine<u32>,
    pub now: Instant,
}

impl Simulated {
    pub fn active(config: Config) -> Self {
        let now = Instant::now();
        Self {
            machine: Machine::active(config, now).unwrap(),
            now,
        }
    }

    pub fn passive(config: Config) -> Self {
        let now = Instant::now();
        Self {
            machine: Machine::passive(config, now).unwrap(),
            now,
        }
    }

    pub fn selected(config: Config) -> Self {
        let mut side = Self::passive(config);
        side.receive(&control(SessionType::SelectReq, 1));
        side.written();
        side.events();
        side
    }

    pub fn receive(&mut self, bytes: &[u8]) {
        self.machine.receive(bytes, self.now);
    }

    pub fn request(&mut self, text: &str, token: u32) -> Header {
        self.machine.request(&sml(text), token, self.now).unwrap();
        self.frames().pop().unwrap().0
    }

    pub fn pass(&mut self, seconds: f64) {
        self.now += Duration::from_secs_f64(seconds);
        self.machine.tick(self.now);
    }

    pub fn written(&mut self) -> Vec<u8> {
        let mut output = Vec::new();
        while let piece @ [_, ..] = self.machine.output() {
            output.extend_from_slice(piece);
            self.machine.advance(piece.len(), self.now);
        }
        output
    }

    pub fn frames(&mut self) -> Vec<(Header, Vec<u8>)> {
        let written = self.written();
        let (mut rest, mut frames) = (&written[..], Vec::new());
        while let Some(frame) = Frame::decode(rest, usize::MAX).unwrap() {
            frames.push((frame.header, frame.body.to_vec()));
            rest = &rest[frame.encoded_len()..];
        }
        assert!(rest.is_empty());
        frames
    }

    pub fn names(&mut self) -> Vec<String> {
        self.frames()
            .iter()
            .map(|(header, _)| header.to_string())
            .collect()
    }

    pub fn events(&mut self) -> Vec<Event<u32>> {
        std::iter::from_fn(|| self.machine.poll_event()).collect()
    }

    pub fn primaries(&mut self) -> Vec<Message> {
        let primary = |event| match event {
            Event::Primary(_, message) => message,
            other => panic!("{other:?}"),
        };
        self.events().into_iter().map(primary).collect()
    }

    /// The error of the last event.
    #[track_caller]
    pub fn error(&mut self) -> Error {
        match self.events().pop() {
            Some(Event::Closed(error) | Event::Warning(error) | Event::Reply(_, Err(error))) => {
                error
            }
            other => panic!("{other:?}"),
        }
    }
}

/// A peer that writes whatever a test tells it to.
pub struct Raw(pub TcpStream);

impl Raw {
    fn new(stream: TcpStream) -> Self {
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_nodelay(true).unwrap();
        Self(stream)
    }

    pub fn connect(address: Option<SocketAddr>) -> Self {
        Self::new(TcpStream::connect(address.unwrap()).unwrap())
    }

    pub fn select(address: Option<SocketAddr>) -> Self {
        let mut raw = Self::connect(address);
        raw.write(&control(SessionType::SelectReq, 1));
        raw.expect("Select.rsp status 0");
        raw
    }

    pub fn accept(listener: &TcpListener) -> Self {
        let mut raw = Self::new(listener.accept().unwrap().0);
        let request = raw.expect("Select.req").0;
        raw.write(&control(SessionType::SelectRsp, request.system_bytes));
        raw
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.0.write_all(bytes).unwrap();
    }

    #[track_caller]
    pub fn expect(&mut self, name: &str) -> (Header, Vec<u8>) {
        let mut length = [0; 4];
        self.0.read_exact(&mut length).unwrap();
        let mut rest = vec![0; u32::from_be_bytes(length) as usize];
        self.0.read_exact(&mut rest).unwrap();
        let header = Header::from_bytes(rest[..10].try_into().unwrap());
        assert_eq!(header.to_string(), name);
        (header, rest.split_off(10))
    }

    /// Accepts the other side's S1F13.
    pub fn establish(&mut self) {
        let request = self.expect("S1F13 W").0;
        self.write(&data(&sml("S1F14 <L <B 0> <L>>"), request.system_bytes));
    }

    #[track_caller]
    pub fn expect_end(&mut self) {
        let mut rest = Vec::new();
        self.0.read_to_end(&mut rest).unwrap();
        assert_eq!(rest, b"");
    }
}

/// No timer runs out unless a test shortens it.
pub fn patient(config: Config) -> Config {
    Config {
        t3: PATIENCE,
        t5: PATIENCE,
        t6: PATIENCE,
        t7: PATIENCE,
        t8: PATIENCE,
        linktest: None,
        ..config
    }
}

pub fn host_config() -> Config {
    patient(Config::host())
}

/// Only for a test that holds the port until the link is gone: another test may take it next.
pub fn redialling() -> Config {
    Config {
        t5: Duration::from_millis(10),
        ..host_config()
    }
}

pub fn tool_config() -> Config {
    patient(Config::equipment())
}

pub fn listener() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind(ANY_PORT).unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

/// A host's link and an equipment's.
pub fn links() -> (Link, Link) {
    let tool = Link::listen(ANY_PORT, tool_config()).unwrap();
    let host = Link::connect(tool.local_address().unwrap(), host_config()).unwrap();
    (host, tool)
}

pub fn tool(model: Model) -> Equipment {
    Equipment::listen(ANY_PORT, tool_config(), model).unwrap()
}

pub fn pair(model: Model) -> (Host, Equipment) {
    let tool = tool(model);
    let host = Host::connect(tool.local_address().unwrap(), host_config()).unwrap();
    tool.communicating().unwrap();
    (host, tool)
}

/// Skips events until one matches the pattern, and gives the expression.
macro_rules! next {
    ($side:expr, $pattern:pat $(if $guard:expr)? => $value:expr) => {
        loop {
            match $side.recv_timeout(crate::support::PATIENCE).expect("no event") {
                $pattern $(if $guard)? => break $value,
                _ => {}
            }
        }
    };
}
pub(crate) use next;

pub fn next_message(link: &Link) -> Received {
    next!(link, tercet_hsms::Event::Message(message) => message)
}

pub fn next_report(host: &Host) -> gem::Report {
    next!(host, gem::Event::Report(report) => report)
}

#[track_caller]
pub fn ask(host: &Host, request: &str) -> Item {
    host.request(&sml(request)).unwrap().body.unwrap()
}
