//! Servers that misbehave. `scripts/legs/cloud-remote` tests against nginx.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tercet_cloud::{ErrorKind, Result};
use tercet_cloud_io::{Format, Input, Job, Output};

use crate::las_file::*;
use crate::support::*;

const CORNERS: [f64; 4] = [1001.0, 2001.0, 1004.0, 2004.0];

/// A `.sec` file of 200 chunks, and what the query gives.
fn sample() -> (Vec<u8>, Vec<u8>) {
    let (folder, mut job) = (Folder::new(), Job::default());
    folder.write("a.las", LasFile::new(2, 3, 0, 20_000).bytes());
    job.write.chunk_points = 100;
    folder.run(job, &["a.las"], "a.sec").unwrap();
    assert_eq!(
        folder
            .run(query(&CORNERS), &["a.sec"], "q.las")
            .unwrap()
            .points,
        49
    );
    (folder.read("a.sec"), folder.read("q.las"))
}

fn reply(status: &str, headers: &str, body: &[u8]) -> Vec<u8> {
    [
        format!(
            "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n{headers}\r\n",
            body.len()
        )
        .as_bytes(),
        body,
    ]
    .concat()
}

fn partial(file: &[u8], range: Range<usize>, tag: &str) -> Vec<u8> {
    let headers = format!(
        "Content-Range: bytes {}-{}/{}\r\nETag: \"{tag}\"\r\n",
        range.start,
        range.end - 1,
        file.len()
    );
    reply("206 Partial Content", &headers, &file[range])
}

/// Runs `job` against a server that answers request `n` for a range with `answer(n, range)`, or
/// keeps silent if that is empty. Returns the LAS result and the ranges that were asked for.
fn serve(
    job: Job,
    timeout: Duration,
    answer: impl Fn(usize, Range<usize>) -> Vec<u8> + Sync,
) -> (Result<Vec<u8>>, Vec<Range<usize>>) {
    let (listener, done) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        AtomicBool::new(false),
    );
    let address = listener.local_addr().unwrap();
    std::thread::scope(|scope| {
        let server = scope.spawn(|| {
            let (mut asked, mut silent) = (Vec::new(), Vec::new());
            for mut stream in listener
                .incoming()
                .flatten()
                .take_while(|_| !done.load(Ordering::SeqCst))
            {
                let head: Vec<_> = BufReader::new(&stream)
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty())
                    .collect();
                let Some((first, last)) = head
                    .iter()
                    .find_map(|line| line.strip_prefix("range: bytes=")?.split_once('-'))
                else {
                    continue;
                };
                let range = first.parse().unwrap()..last.parse::<usize>().unwrap() + 1;
                match answer(asked.len(), range.clone()) {
                    nothing if nothing.is_empty() => silent.push(stream),
                    bytes => drop(stream.write_all(&bytes)),
                }
                asked.push(range);
            }
            asked
        });
        let (input, mut bytes) = (
            Input::url(
                format!("http://user:secret@{address}/a.sec?token=secret"),
                timeout,
            ),
            Vec::new(),
        );
        let outcome = job.convert(
            [input],
            Output::stream("out", &mut bytes).with_format(Some(Format::Las)),
        );
        done.store(true, Ordering::SeqCst);
        TcpStream::connect(address).unwrap();
        (outcome.map(|_| bytes), server.join().unwrap())
    })
}

fn ask(
    answer: impl Fn(usize, Range<usize>) -> Vec<u8> + Sync,
) -> (Result<Vec<u8>>, Vec<Range<usize>>) {
    serve(query(&CORNERS), Input::USUAL_TIMEOUT, answer)
}

#[test]
fn a_query_takes_two_requests_and_then_merged_ones_for_its_chunks() {
    let (file, expected) = sample();
    let (result, asked) = ask(|_, range| partial(&file, range, "1"));
    assert_eq!((result.unwrap(), asked[1].end), (expected, file.len()));
    assert!(
        asked.iter().map(Range::len).sum::<usize>() < file.len() / 8,
        "{asked:?}"
    );

    let (_, asked) = serve(
        query(&[0.0, 0.0, 1e9, 1e9]),
        Input::USUAL_TIMEOUT,
        |_, range| partial(&file, range, "1"),
    );
    assert_eq!(asked.len(), 3, "200 chunks in a row take one request");
    let (whole, _) = serve(Job::default(), Input::USUAL_TIMEOUT, |_, range| {
        partial(&file, range, "1")
    });
    assert_eq!(records(&whole.unwrap()).len(), 20_000);
}

#[test]
fn a_server_that_ignores_ranges_gives_the_right_result() {
    let (file, expected) = sample();
    let (result, asked) = ask(|_, _| reply("200 OK", "", &file));
    assert_eq!((result.unwrap(), asked.len()), (expected, 1));
}

#[test]
fn passing_failures_are_retried() {
    let (file, expected) = sample();
    let (result, _) = ask(|number, range| match (number, partial(&file, range, "1")) {
        (0, _) => reply("503 Service Unavailable", "", b""),
        (2, whole) => whole[..whole.len() / 2].to_vec(),
        (_, whole) => whole,
    });
    assert_eq!(result.unwrap(), expected);
}

#[test]
fn a_silent_server_is_given_up_on() {
    let error = serve(query(&CORNERS), Duration::from_millis(50), |_, _| {
        Vec::new()
    })
    .0
    .unwrap_err();
    assert!(
        error.message().contains("timeout") && error.message().contains("4 attempts"),
        "{error}"
    );
}

#[test]
fn lasting_failures_are_named_without_the_secrets_in_the_url() {
    let (file, _) = sample();
    let check = |cause: &str, answer: &(dyn Fn(usize, Range<usize>) -> Vec<u8> + Sync)| {
        let (result, asked) = ask(answer);
        let error = result.unwrap_err();
        assert!(
            error.kind() == ErrorKind::Io
                && error.message().contains(cause)
                && asked
                    .iter()
                    .filter(|&range| *range == asked[asked.len() - 1])
                    .count()
                    == 1,
            "{error}"
        );
        assert!(error.to_string().contains("/a.sec") && !error.to_string().contains("secret"));
    };
    check("404 Not Found", &|_, _| reply("404 Not Found", "", b""));
    check("changed on the server", &|number, range| {
        partial(&file, range, if number < 2 { "1" } else { "2" })
    });
    check("when asked for", &|_, range| {
        partial(&file, range.start + 1..range.end, "1")
    });
    check("without a range", &|number, range| {
        if number == 0 {
            partial(&file, range, "1")
        } else {
            reply("200 OK", "", &file)
        }
    });
}

#[test]
fn a_file_that_changes_under_the_same_length_and_tag_is_noticed() {
    let folder = Folder::new();
    let [before, after] = [1, 2].map(|user_data| {
        let mut file = LasFile::new(2, 3, 0, 1000);
        file.records
            .iter_mut()
            .for_each(|record| record[17] = user_data);
        folder.write("a.las", file.bytes());
        folder.chain(&["a.las", "a.sec"])
    });
    assert_eq!(before.len(), after.len());
    let (result, _) =
        ask(|number, range| partial(if number < 2 { &before } else { &after }, range, "1"));
    assert!(
        result
            .unwrap_err()
            .message()
            .contains("not the one that the index describes")
    );
}
