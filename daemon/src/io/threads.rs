//! Keeps the disk away from the runtime's two threads. All sessions share those, so they only move bytes and run timers.
//! Whatever may touch a file gets a thread of its own, where a stalled mount holds up nobody else.

use std::cell::Cell;
use std::time::Duration;

use harness_api::{ErrorCode, Failure};
use tokio::runtime::{Builder, Handle, Runtime};
use tokio_util::sync::CancellationToken;

const RUNTIME_THREADS: usize = 2;
/// The others start only when needed. There may be so many that those which hang on a mount cannot use them up.
const MOST_THREADS: usize = 10_000;
/// A thread that has no work ends after this, and its stack goes with it.
const SPARE_FOR: Duration = Duration::from_secs(2);

thread_local! {
    static IS_RUNTIME: Cell<bool> = const { Cell::new(false) };
}

pub fn runtime() -> std::io::Result<Runtime> {
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(RUNTIME_THREADS).max_blocking_threads(MOST_THREADS).thread_keep_alive(SPARE_FOR);
    builder.on_thread_park(|| IS_RUNTIME.set(true)).enable_all().build()
}

/// Whether this is one of the threads that must not block.
pub fn is_runtime() -> bool {
    IS_RUNTIME.get()
}

/// Runs a closure on another thread, and turns a panic into its error. A caller that has its own thread needs this only
/// to be able to stop waiting.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| {
        let panic = error.try_into_panic().map_err(|_| shutting_down())?;
        let cause = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
        let cause = cause.unwrap_or("no cause given");
        let message = format!("A fault in Horon: {cause}. Please report it with the daemon's log.");
        Err(Failure::new(ErrorCode::Internal, message))
    })
}

/// Runs a future on a thread of its own, so that it may block between its awaits. If the caller stops waiting, the
/// future is dropped at its next await.
pub fn on_own_thread<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> impl Future<Output = Result<T, Failure>> {
    let work = Box::pin(work);
    async {
        let abandoned = CancellationToken::new();
        let _abandon_on_drop = abandoned.clone().drop_guard();
        blocking(move || Handle::current().block_on(abandoned.run_until_cancelled(work)).ok_or_else(shutting_down))
            .await
    }
}

/// Runs parallel iterators on threads that are theirs alone. In rayon's one pool, a scan of a stalled mount would take
/// every thread from the other projects.
pub fn in_own_pool<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    match rayon::ThreadPoolBuilder::new().build() {
        Ok(pool) => pool.install(work),
        Err(_) => work(),
    }
}

/// Shares the items out among the cores, at least `fewest` to each, and joins the results in the items' order. Unlike a
/// pool, it starts no thread for little work.
pub fn across_cores<I: Sync, T: Send>(items: &[I], fewest: usize, work: impl Fn(&[I]) -> Vec<T> + Sync) -> Vec<T> {
    if items.len() < 2 * fewest {
        return work(items);
    }
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(items.len() / fewest);
    let mut shares = items.chunks(items.len().div_ceil(threads));
    let own = shares.next().unwrap_or_default();
    std::thread::scope(|scope| {
        let others: Vec<_> = shares.map(|share| scope.spawn(|| work(share))).collect();
        let mut results = work(own);
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    })
}

fn shutting_down() -> Failure {
    Failure::new(ErrorCode::Internal, "The daemon is shutting down.")
}
