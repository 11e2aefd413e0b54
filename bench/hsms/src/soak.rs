//! Many links whose connections are cut again and again, at any byte.
//!
//! Every request carries its own numbers, and the equipment echoes them after a random delay, so
//! replies overtake one another. A reply that differs from its request is misrouted. A request is
//! lost if it ends in any way but its reply or the cut of its connection.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use tercet_hsms::{Config, ErrorKind, Event, Link};
use tercet_secs::{Item, Message};
use tokio::io::{AsyncReadExt, copy};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::Outcome;

const CALLERS_A_LINK: u64 = 8;
const MEMORY_SAMPLES: u32 = 5;

static ANSWERED: AtomicU64 = AtomicU64::new(0);
static CUT_OFF: AtomicU64 = AtomicU64::new(0);
static MISROUTED: AtomicU64 = AtomicU64::new(0);
static LOST: AtomicU64 = AtomicU64::new(0);
static CUTS: AtomicU64 = AtomicU64::new(0);
static STOP: AtomicBool = AtomicBool::new(false);

pub async fn run(links: u64, seconds: f64) -> Outcome {
    let mut callers = JoinSet::new();
    for number in 0..links {
        let tool = Link::listen(0, Config::equipment()).await?;
        let relay = TcpListener::bind("127.0.0.1:0").await?;
        let (t3, t5) = (Duration::from_secs(10), Duration::from_millis(10));
        let host = Link::dial(
            relay.local_addr()?,
            Config {
                t3,
                t5,
                ..Config::host()
            },
        )?;
        tokio::spawn(cut_at_random(
            relay,
            tool.local_address().expect("it listens"),
            number,
        ));
        tokio::spawn(echo(tool));
        for caller in 0..CALLERS_A_LINK {
            callers.spawn(call(host.clone(), [number, caller]));
        }
        tokio::spawn(async move { while host.recv().await.is_some() {} });
    }
    let mut memory = Vec::new();
    for _ in 0..MEMORY_SAMPLES {
        sleep(Duration::from_secs_f64(seconds) / MEMORY_SAMPLES).await;
        memory.push(resident_megabytes()?);
    }
    STOP.store(true, Relaxed);
    let ended = timeout(Duration::from_secs(30), callers.join_all()).await;
    ended.map_err(|_| "a request never ended")?;

    let [answered, cut_off, misrouted, lost, cuts] =
        [&ANSWERED, &CUT_OFF, &MISROUTED, &LOST, &CUTS].map(|count| count.load(Relaxed));
    println!("{links} links, {seconds} s, {cuts} connections cut");
    println!("{answered} requests answered, {cut_off} failed by a cut");
    println!("{misrouted} misrouted, {lost} lost");
    println!("resident MB at each fifth of the run: {memory:.1?}");
    match (answered, cuts, misrouted + lost) {
        (1.., 1.., 0) => Ok(()),
        _ => Err("the soak failed".into()),
    }
}

async fn call(host: Link, [link, caller]: [u64; 2]) {
    for serial in (0..).take_while(|_| !STOP.load(Relaxed)) {
        host.selected().await.expect("the link is never closed");
        let request = Message::request(2, 25, Item::u8([link, caller, serial]));
        let count = match host.request(&request).await {
            Ok(reply) if reply.body == request.body => &ANSWERED,
            Ok(_) => &MISROUTED,
            Err(error) if error.kind() == ErrorKind::Closed => &CUT_OFF,
            Err(_) => &LOST,
        };
        count.fetch_add(1, Relaxed);
    }
}

async fn echo(tool: Link) {
    while let Some(event) = tool.recv().await {
        if let Event::Message(mut request) = event {
            tokio::spawn(async move {
                // Some outlive their connection, and must not reach the next.
                let longest = if fastrand::u8(..50) == 0 { 300 } else { 3 };
                sleep(Duration::from_millis(fastrand::u64(..longest))).await;
                let body = request.take_body();
                request.reply(body).await.ok();
            });
        }
    }
}

async fn cut_at_random(relay: TcpListener, tool: SocketAddr, seed: u64) -> std::io::Result<()> {
    let mut random = fastrand::Rng::with_seed(seed);
    loop {
        let (mut near, mut far) = (relay.accept().await?.0, TcpStream::connect(tool).await?);
        near.set_nodelay(true)?;
        far.set_nodelay(true)?;
        let ((from_host, mut to_host), (from_tool, mut to_tool)) = (near.split(), far.split());
        let mut from_host = from_host.take(random.u64(..40_000));
        let mut from_tool = from_tool.take(random.u64(..40_000));
        tokio::select! {
            _ = copy(&mut from_host, &mut to_tool) => {}
            _ = copy(&mut from_tool, &mut to_host) => {}
        }
        CUTS.fetch_add(1, Relaxed);
    }
}

fn resident_megabytes() -> Outcome<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    let kilobytes: f64 = line
        .ok_or("no VmRSS")?
        .trim_end_matches("kB")
        .trim()
        .parse()?;
    Ok(kilobytes / 1000.0)
}
