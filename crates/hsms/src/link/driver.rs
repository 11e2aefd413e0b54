//! The task behind a link: dialling or accepting, until the link is closed.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};

use super::session::Session;
use super::{Shared, now};
use crate::Timer;
use crate::error::{Error, error};
use crate::machine::Machine;

/// Connections that a listener keeps beside the selected one. A newcomer replaces the oldest, so
/// silent ones cannot keep a real peer out.
const MAX_WAITING: usize = 16;

/// The pause after `accept` fails, as it does while the process is out of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Marks the link as ended however its task stops.
pub(super) struct Driver(pub Arc<Shared>);

impl Drop for Driver {
    fn drop(&mut self) {
        self.0.status.send_modify(|status| {
            status.connection = None;
            status.ended = true;
        });
        self.0.events.end();
    }
}

impl Driver {
    pub async fn dial(self, address: String) {
        let shared = &*self.0;
        let mut stop = pin!(shared.stop.notified());
        loop {
            let attempt = tokio::select! {
                attempt = self.connect(&address) => attempt,
                () = &mut stop => return,
            };
            let failure = match attempt {
                Ok(mut session) => {
                    let mut stopping = false;
                    poll_fn(|context| {
                        if !stopping && stop.as_mut().poll(context).is_ready() {
                            stopping = true;
                            session.separate();
                        }
                        session.poll(context, shared)
                    })
                    .await;
                    if stopping {
                        return;
                    }
                    let cause = session.cause.take().filter(|_| !session.was_selected);
                    cause.map(|cause| cause.reworded(|text| format!("{address}: {text}")))
                }
                Err(error) => Some(error),
            };
            if let Some(failure) = failure {
                shared.note_failure(failure.clone());
                shared.events.warn(failure);
            }
            tokio::select! {
                () = sleep(shared.config.t5) => {}
                () = &mut stop => return,
            }
        }
    }

    async fn connect(&self, address: &str) -> Result<Session, Error> {
        let config = &self.0.config;
        let Ok(stream) = timeout(config.t6, TcpStream::connect(address)).await else {
            return Err(error!(
                Timeout(Timer::T6),
                "T6 ran out: no TCP connection to {address} in {:?}; the address may be wrong, or \
                 a firewall may be in the way",
                config.t6
            ));
        };
        let failed = |error: std::io::Error| {
            let hint = match error.kind() {
                std::io::ErrorKind::ConnectionRefused => {
                    "; nothing listens there: check the port, and that the peer is passive and free"
                }
                _ => "",
            };
            error!(Connect, "cannot connect to {address}: {error}{hint}")
        };
        let stream = stream.map_err(failed)?;
        let peer = stream.peer_addr().map_err(failed)?;
        let machine = Machine::active(config.clone(), now())?;
        Ok(Session::new(stream, peer, machine))
    }

    pub async fn accept(self, listener: TcpListener) {
        let shared = &*self.0;
        let mut stop = pin!(shared.stop.notified());
        let mut pause = pin!(sleep(Duration::ZERO));
        let mut pausing = false;
        let mut listener = Some(listener);
        let mut sessions = Vec::new();
        poll_fn(|context| {
            if listener.is_some() && stop.as_mut().poll(context).is_ready() {
                listener = None;
                sessions.iter().for_each(Session::separate);
            }
            pausing = pausing && pause.as_mut().poll(context).is_pending();
            if let Some(listener) = listener.as_ref().filter(|_| !pausing)
                && let Poll::Ready(accepted) = listener.poll_accept(context)
            {
                context.waker().wake_by_ref();
                if let Err(warning) = self.admit(accepted, &mut sessions) {
                    shared.events.warn(warning);
                    pause.set(sleep(ACCEPT_PAUSE));
                    pausing = true;
                }
            }
            // Oldest first, so that a peer that left is gone before its next connection selects.
            sessions.retain_mut(|session| {
                let was_open = session.cause.is_none();
                let pending = session.poll(context, shared).is_pending();
                if was_open
                    && !session.was_selected
                    && listener.is_some()
                    && let Some(cause) = session.cause.clone()
                {
                    let peer = session.peer();
                    let words = |text: &str| format!("{peer} was not selected: {text}");
                    shared.events.warn(cause.reworded(words));
                }
                pending
            });
            match listener {
                None if sessions.is_empty() => Poll::Ready(()),
                _ => Poll::Pending,
            }
        })
        .await;
    }

    fn admit(
        &self,
        accepted: std::io::Result<(TcpStream, std::net::SocketAddr)>,
        sessions: &mut Vec<Session>,
    ) -> Result<(), Error> {
        let (stream, peer) = accepted.map_err(|error| error!(Connect, "cannot accept: {error}"))?;
        if sessions.len() > MAX_WAITING
            && let Some(oldest) = sessions.iter().position(|session| !session.is_selected())
        {
            let oldest = sessions.remove(oldest);
            if oldest.cause.is_none() {
                self.0.events.warn(error!(
                    Limit,
                    "{} was not selected: {MAX_WAITING} newer connections are waiting",
                    oldest.peer()
                ));
            }
        }
        let machine = Machine::passive(self.0.config.clone(), now())?;
        sessions.push(Session::new(stream, peer, machine));
        Ok(())
    }
}
