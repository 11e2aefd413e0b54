//! System bytes for a log that gives none.

use std::collections::{HashMap, VecDeque};

use tercet_secs::{Header, Message};

use super::log_context::Context;

/// Without system bytes, a reply is not paired with a request older than the default T3.
const T3_SECONDS: u64 = 45;
const MAX_WAITING: usize = 1024;

/// Requests count up, and a reply takes the number of the oldest request it can answer.
#[derive(Default)]
pub(super) struct Numbering {
    count: u32,
    /// By stream.
    waiting: HashMap<u8, VecDeque<Waiting>>,
}

struct Waiting {
    function: u8,
    system_bytes: u32,
    context: Context,
}

impl Numbering {
    pub fn header(&mut self, message: &mut Message, context: &Context) -> Option<Header> {
        message.system_bytes = context
            .system_bytes
            .unwrap_or_else(|| self.assign(message, context));
        message.header(context.device_id.unwrap_or(0)).ok()
    }

    fn assign(&mut self, message: &Message, context: &Context) -> u32 {
        let waiting = self.waiting.entry(message.stream).or_default();
        let answered = |request: &Waiting| {
            let asked = &request.context;
            let age = context
                .time
                .zip(asked.time)
                .and_then(|(now, then)| now.since(then));
            let same_sender = asked.side.is_some() && asked.side == context.side
                || asked.sender.is_some() && asked.sender == context.sender;
            (message.function == 0 || message.function - 1 == request.function)
                && !same_sender
                && age.is_none_or(|age| age.as_secs() < T3_SECONDS)
        };
        if !message.is_primary()
            && let Some(index) = waiting.iter().position(answered)
            && let Some(request) = waiting.remove(index)
        {
            return request.system_bytes;
        }
        self.count = self.count.wrapping_add(1);
        if message.is_primary() && message.wait {
            if waiting.len() == MAX_WAITING {
                waiting.pop_front();
            }
            waiting.push_back(Waiting {
                function: message.function,
                system_bytes: self.count,
                context: *context,
            });
        }
        self.count
    }
}
