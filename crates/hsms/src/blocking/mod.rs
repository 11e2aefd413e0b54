//! The link and both GEM roles for code that is not async.
//!
//! Each method is the async one of the same name, run to its end. Threads may share a value and
//! call it at once. Dropping it closes the link in good order. None of this may be used from async
//! code, or across a `fork`.
//!
//! ```
//! use tercet_hsms::blocking::Link;
//! use tercet_hsms::{Config, Event};
//! use tercet_secs::{Message, list};
//!
//! let tool = Link::listen("127.0.0.1:0", Config::equipment())?;
//! let host = Link::connect(tool.local_address().unwrap(), Config::host())?;
//! std::thread::spawn(move || {
//!     while let Some(event) = tool.recv() {
//!         if let Event::Message(request) = event {
//!             tool.reply(request, list!["ETCH-9", "1.4.2"]).ok();
//!         }
//!     }
//! });
//! assert_eq!(host.request(&Message::request(1, 1, None))?.function, 2);
//! # Ok::<(), tercet_hsms::Error>(())
//! ```

mod runtime;

use std::fmt::Display;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tercet_secs::{Id, Item, Message};

pub use self::runtime::Runtime;
use crate::gem::{self, Alarm, ControlState, Directory, Model};
use crate::{Config, Error, Event, Received, Reply};

/// Declares the blocking form of `$inner`, with the listed async methods.
macro_rules! blocking {
    ($name:ident for $inner:ty, $event:ty; $(fn $method:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        #[doc = concat!("The blocking form of [`", stringify!($inner), "`].")]
        pub struct $name {
            inner: $inner,
            runtime: Runtime,
        }

        impl $name {
            /// Makes the async value on a runtime of its own.
            pub fn new(make: impl Future<Output = Result<$inner, Error>>) -> Result<Self, Error> {
                let runtime = Runtime::new()?;
                let inner = runtime.wait(make)?;
                Ok(Self { inner, runtime })
            }

            /// The async value, for its methods that do not wait.
            pub fn inner(&self) -> &$inner {
                &self.inner
            }

            /// Runs any future, such as a [`Reply`] or a method of [`Received`].
            pub fn wait<F: Future>(&self, future: F) -> F::Output {
                self.runtime.wait(future)
            }

            /// The address that the link listens on, if it does.
            pub fn local_address(&self) -> Option<SocketAddr> {
                self.link().local_address()
            }

            /// The next event, or `None` once the link has been closed and all are taken.
            pub fn recv(&self) -> Option<$event> {
                self.wait(self.inner.recv())
            }

            /// As `recv`, but also `None` after `limit`.
            pub fn recv_timeout(&self, limit: Duration) -> Option<$event> {
                self.runtime.wait_for(limit, self.inner.recv())?
            }

            /// See [`Received::reply`].
            pub fn reply(&self, to: Received, body: impl Into<Option<Item>>) -> Result<(), Error> {
                self.wait(async {
                    to.reply(body).await?;
                    // The replies to a burst go out together.
                    if !self.link().has_events() {
                        self.link().flush().await;
                    }
                    Ok(())
                })
            }

            /// See [`Link::send`](crate::Link::send).
            pub fn send(&self, message: &Message) -> Result<(), Error> {
                self.wait(self.link().send(message))?;
                self.wait(self.link().flush());
                Ok(())
            }

            fn link(&self) -> &crate::Link {
                self.inner.as_ref()
            }

            $(
                #[doc = concat!("See [`", stringify!($inner), "::", stringify!($method), "`].")]
                pub fn $method(&self, $($argument: $type),*) -> $result {
                    self.wait(self.inner.$method($($argument),*))
                }
            )*
        }

        impl Drop for $name {
            fn drop(&mut self) {
                self.wait(self.link().close());
            }
        }
    };
}

blocking! {
    Link for crate::Link, Event;
    fn selected() -> Result<(), Error>;
    fn request(message: &Message) -> Result<Message, Error>;
    fn linktest() -> Result<(), Error>;
    fn close() -> ();
}

impl Link {
    /// See [`crate::Link::connect`].
    pub fn connect(address: impl Display, config: Config) -> Result<Self, Error> {
        Self::new(crate::Link::connect(address, config))
    }

    /// See [`crate::Link::dial`].
    pub fn dial(address: impl Display, config: Config) -> Result<Self, Error> {
        Self::new(async { crate::Link::dial(address, config) })
    }

    /// See [`crate::Link::listen`].
    pub fn listen(address: impl Display, config: Config) -> Result<Self, Error> {
        Self::new(crate::Link::listen(address, config))
    }

    /// See [`crate::Link::start`]. [`Link::wait`] gives the reply. Requests started together go
    /// out together, at the next wait or within 4 ms.
    pub fn start(&self, message: &Message) -> Result<Reply, Error> {
        self.wait(self.inner.start(message))
    }
}

blocking! {
    Host for gem::Host, gem::Event;
    fn communicating() -> Result<(), Error>;
    fn request(message: &Message) -> Result<Message, Error>;
    fn identify() -> Result<(String, String), Error>;
    fn online() -> Result<(), Error>;
    fn offline() -> Result<(), Error>;
    fn directory() -> Result<Arc<Directory>, Error>;
    fn status(variables: &[Id]) -> Result<Vec<Item>, Error>;
    fn constants(constants: &[Id]) -> Result<Vec<Item>, Error>;
    fn set_constants(values: &[(Id, Item)]) -> Result<(), Error>;
    fn command(name: &str, parameters: &[(&str, Item)]) -> Result<u8, Error>;
    fn subscribe(event: impl Into<Id>, variables: &[Id]) -> Result<(), Error>;
    fn unsubscribe() -> Result<(), Error>;
    fn reset_reports() -> Result<(), Error>;
    fn alarms() -> Result<Vec<Alarm>, Error>;
    fn enable_alarm(alarm: impl Into<Id>, enabled: bool) -> Result<(), Error>;
    fn recipes() -> Result<Vec<String>, Error>;
    fn recipe(name: &str) -> Result<Item, Error>;
    fn put_recipe(name: &str, body: Item) -> Result<(), Error>;
    fn delete_recipe(name: &str) -> Result<(), Error>;
    fn terminal(text: &str) -> Result<(), Error>;
    fn clock() -> Result<String, Error>;
    fn set_clock(time: Option<&str>) -> Result<(), Error>;
    fn start_trace(id: impl Into<Id>, variables: &[Id], period: Duration, samples: u32) -> Result<(), Error>;
    fn stop_trace(id: impl Into<Id>) -> Result<(), Error>;
    fn close() -> ();
}

impl Host {
    /// See [`gem::Host::connect`].
    pub fn connect(address: impl Display, config: Config) -> Result<Self, Error> {
        Self::new(gem::Host::connect(address, config))
    }
}

blocking! {
    Equipment for gem::Equipment, gem::Event;
    fn communicating() -> Result<(), Error>;
    fn request(message: &Message) -> Result<Message, Error>;
    fn fire(event: impl Into<Id>) -> Result<bool, Error>;
    fn set_alarm(alarm: impl Into<Id>, set: bool) -> Result<(), Error>;
    fn set_control(state: ControlState) -> Result<(), Error>;
    fn terminal(text: &str) -> Result<(), Error>;
    fn close() -> ();
}

impl Equipment {
    /// See [`gem::Equipment::listen`].
    pub fn listen(address: impl Display, config: Config, model: Model) -> Result<Self, Error> {
        Self::new(gem::Equipment::listen(address, config, model))
    }

    /// See [`gem::Equipment::get`].
    pub fn get(&self, variable: impl Into<Id>) -> Result<Item, Error> {
        self.inner.get(variable)
    }

    /// See [`gem::Equipment::set`].
    pub fn set(&self, variable: impl Into<Id>, value: impl Into<Item>) -> Result<(), Error> {
        self.inner.set(variable, value)
    }
}
