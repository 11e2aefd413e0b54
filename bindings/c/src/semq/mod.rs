mod codec;
mod config;
mod diff;
mod encoding;
mod floor;
mod ids;

fn engine() -> tercet_semq::Engine {
    tercet_semq::Engine::new().with_threads(crate::threads::count())
}
