//! Carrying messages between the link and the tool.

use std::sync::Arc;

use tercet_secs::{Item, Message};
use tokio::time::Instant;

use super::Inner;
use super::tool::Tool;
use crate::error::{Error, error};
use crate::gem::Event;
use crate::gem::body::acknowledged;
use crate::gem::communication::{Core, Side, sleep_until_some};
use crate::gem::model::Script;
use crate::queue::lock;
use crate::{Fault, Received, Reply};

impl Side for Inner {
    fn core(&self) -> &Core {
        &self.core
    }

    fn identity(&self) -> Item {
        lock(&self.tool).model.identity.clone()
    }

    fn changed(self: &Arc<Self>, communicating: bool) {
        if !communicating {
            let mut tool = lock(&self.tool);
            tool.traces.clear();
            tool.grants.clear();
        }
    }

    async fn handle(self: &Arc<Self>, mut message: Received) {
        let (header, kind) = (message.header(), (message.stream, message.function));
        // The recipe has come, whoever answers it.
        if let ((7, 3), Some(name)) = (kind, message.body.as_ref().and_then(|body| body.get(0))) {
            lock(&self.tool).end_grant(name);
        }
        let (online, passed, script) = {
            let model = &lock(&self.tool).model;
            let script = model
                .scripts
                .iter()
                .find(|script| matches(&script.to, &message));
            let passed = model
                .passed
                .iter()
                .any(|pattern| matches(pattern, &message));
            (model.control.is_online(), passed, script.cloned())
        };
        // Leaving here drops the message, which aborts a request.
        if !self.core.has_communicated() {
            let warning = error!(Protocol, "turned down {header}, which came before S1F13");
            return self.core.tell(Event::Warning(warning));
        } else if !online && kind != (1, 17) {
            let warning = error!(Protocol, "turned down {header}, as the tool is off-line");
            return self.core.tell(Event::Warning(warning));
        } else if let Some(script) = script {
            return self.follow(script, message).await;
        } else if passed {
            return self.core.tell(Event::Message(message));
        }
        // secsgem leaves W clear on its S5F3, and then waits for the reply.
        if kind == (5, 3) {
            message.owe_reply();
        }
        let _turn = self.turn.lock().await;
        let (answer, outbox) = self.apply(|tool| tool.answer(&message));
        self.core.warn_of(match answer {
            Ok(body) => message.reply(body).await,
            Err(fault) => message.refuse(fault).await,
        });
        self.send_unwatched(outbox).await;
        if matches!(kind, (2, 23) | (7, 1)) {
            self.deadline_changed.notify_one();
        }
    }
}

/// Whether `message` is the one that `pattern` names, with its body if it gives one.
fn matches(pattern: &Message, message: &Message) -> bool {
    fn alike(a: &Item, b: &Item) -> bool {
        match (a.as_list(), b.as_list()) {
            (Some(a), Some(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| alike(a, b)),
            _ => a == b || a.as_int::<i128>().is_some_and(|a| b.as_int() == Some(a)),
        }
    }
    let same_body = |wanted| {
        message
            .body
            .as_ref()
            .is_some_and(|body| alike(wanted, body))
    };
    (pattern.stream, pattern.function) == (message.stream, message.function)
        && pattern.body.as_ref().is_none_or(same_body)
}

async fn confirmed(reply: Reply) -> Result<(), Error> {
    let reply = reply.await?;
    match (reply.stream, reply.function) {
        (5, 2) => acknowledged(reply, "ACKC5", &[0]).map(drop),
        (6, 2 | 12) => acknowledged(reply, "ACKC6", &[0]).map(drop),
        _ => Ok(()),
    }
}

impl Inner {
    /// Runs the model's timers, the host's traces and the wait for recipes.
    pub(super) async fn keep_time(self: Arc<Self>) {
        loop {
            let deadline = lock(&self.tool).deadline();
            tokio::select! {
                () = sleep_until_some(deadline) => self.change(|tool| tool.tick(Instant::now())).await,
                () = self.deadline_changed.notified() => {}
            }
        }
    }

    /// Changes the tool and sends what follows from it. A failure becomes a warning.
    pub(super) async fn change(self: &Arc<Self>, change: impl FnOnce(&mut Tool)) {
        let _turn = self.turn.lock().await;
        let ((), outbox) = self.apply(change);
        self.send_unwatched(outbox).await;
    }

    /// Changes the tool, sends what follows from it and waits for the acknowledgements.
    pub(super) async fn change_and_confirm<T>(
        &self,
        change: impl FnOnce(&mut Tool) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let turn = self.turn.lock().await;
        let (result, outbox) = self.apply(change);
        let mut replies = Vec::new();
        for message in &outbox {
            replies.extend(self.start(message).await?);
        }
        drop(turn);
        for reply in replies {
            confirmed(reply).await?;
        }
        result
    }

    fn apply<T>(&self, change: impl FnOnce(&mut Tool) -> T) -> (T, Vec<Message>) {
        let mut tool = lock(&self.tool);
        let result = change(&mut tool);
        tool.notes.drain(..).for_each(|note| self.core.tell(note));
        (result, std::mem::take(&mut tool.outbox))
    }

    async fn start(&self, message: &Message) -> Result<Option<Reply>, Error> {
        let link = &self.core.link;
        if !self.core.is_communicating() {
            let (stream, function) = (message.stream, message.function);
            let id = message.body.as_ref().and_then(|body| body.get(1)?.as_id());
            let subject = match (stream, function, id) {
                (6, 11, Some(id)) => format!("event {id}"),
                (5, 1, Some(id)) => format!("alarm {id}"),
                _ => format!("S{stream}F{function}"),
            };
            Err(error!(
                Closed,
                "{subject} was not sent: no host is communicating"
            ))
        } else if message.wait {
            link.start(message).await.map(Some)
        } else {
            link.send(message).await.map(|()| None)
        }
    }

    async fn send_unwatched(self: &Arc<Self>, outbox: Vec<Message>) {
        for message in outbox {
            match self.start(&message).await {
                Ok(Some(reply)) => {
                    let inner = Arc::clone(self);
                    tokio::spawn(async move { inner.core.warn_of(confirmed(reply).await) });
                }
                started => self.core.warn_of(started),
            }
        }
    }

    async fn follow(self: &Arc<Self>, script: Arc<Script>, mut message: Received) {
        if script.delay.is_zero() {
            return self.play(&script, message).await;
        }
        let Ok(permit) = Arc::clone(&self.delayed).try_acquire_owned() else {
            let header = message.header();
            let warning = error!(Limit, "turned down {header}: too many replies are delayed");
            return self.core.tell(Event::Warning(warning));
        };
        message.take_body();
        let inner = Arc::clone(self);
        tokio::spawn(async move {
            tokio::time::sleep(script.delay).await;
            inner.play(&script, message).await;
            drop(permit);
        });
    }

    async fn play(self: &Arc<Self>, script: &Script, message: Received) {
        match &script.with {
            None => message.ignore(),
            Some(Message { function: 0, .. }) => message.abort(),
            Some(Message {
                stream: 9,
                function,
                ..
            }) => {
                let fault = Fault::from_function(*function).unwrap_or(Fault::IllegalData);
                self.core.warn_of(message.refuse(fault).await);
            }
            Some(reply) => self.core.warn_of(message.reply(reply.body.clone()).await),
        }
        self.change(|tool| tool.run(&script.then)).await;
    }
}
