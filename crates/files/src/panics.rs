use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// Calls a library that asserts things which a damaged file can break. A panic in `call` gives
/// `None` and is not reported; other panics are reported as before.
///
/// ```
/// assert_eq!(tercet_files::catch_panic(|| 7), Some(7));
/// assert_eq!(tercet_files::catch_panic(|| Vec::<u8>::new()[0]), None);
/// ```
pub fn catch_panic<T>(call: impl FnOnce() -> T) -> Option<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_CATCHING.get() {
                report(panic);
            }
        }));
    });
    let was_catching = IS_CATCHING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(call));
    IS_CATCHING.set(was_catching);
    outcome.ok()
}
