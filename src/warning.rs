//! Warnings that reach the user in every language.

use std::cell::RefCell;
use std::io::Write;

use devmath_hal::fork::Lock;
use tracing::subscriber::NoSubscriber;

use crate::profiling::Ranges;

thread_local! {
    static COLLECTED: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

/// Gives a warning to the application's `tracing` subscriber, or without one to standard error.
pub fn warn(message: &str) {
    let collect = |list: &RefCell<Option<Vec<String>>>| {
        list.borrow_mut().as_mut().map(|list| list.push(message.to_owned())).is_some()
    };
    if COLLECTED.try_with(collect) == Ok(true) {
        return;
    }
    if tracing::dispatcher::get_default(|subscriber| {
        subscriber.is::<NoSubscriber>() || subscriber.is::<Ranges>()
    }) {
        // One write keeps the ranks' lines apart. A full disk is no reason to fail the call.
        let _ = std::io::stderr().write_all(format!("devmath: WARNING: {message}\n").as_bytes());
    } else {
        tracing::warn!("{message}");
    }
}

/// As [`warn`], unless the process has had this warning.
pub fn warn_once(message: &str) {
    static GIVEN: Lock<Vec<String>> = Lock::new(Vec::new());
    let mut given = GIVEN.lock();
    if !given.iter().any(|earlier| earlier == message) {
        given.push(message.to_owned());
        drop(given);
        warn(message);
    }
}

/// Returns the warnings of `work` instead of giving them, for a language that has warnings of its own.
pub fn collect<T>(work: impl FnOnce() -> T) -> (T, Vec<String>) {
    let outer = COLLECTED.replace(Some(Vec::new()));
    let outcome = work();
    (outcome, COLLECTED.replace(outer).unwrap_or_default())
}
