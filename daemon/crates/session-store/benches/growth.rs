//! What the store's writes add to a step, at a usual size of request and at a hundred times it. Run it with
//! `cargo bench -p session-store`. Reading and listing are measured through the daemon, by `npm run bench`.

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use session_store::Store;
use session_store::ledger::{Payload, Request};
use session_store::record::{Body, Created, Prompt, Reply};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;
type Figures = Vec<(&'static str, Duration)>;

fn main() -> Result {
    let unit = "kB of request";
    let sizes = [50, 5000];
    let [usual, large] = sizes.map(|size| step(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?.path(), size));
    println!("\n{unit:<36}{:>10}{:>10}", sizes[0], sizes[1]);
    for ((name, usual), (_, large)) in usual?.into_iter().zip(large?) {
        println!("  {name:<34}{usual:>10.2?}{large:>10.2?}{:>8.1}×", large.div_duration_f64(usual));
    }
    Ok(())
}

/// The median of 21 runs. What a run returns is dropped outside its time.
fn median<T>(mut run: impl FnMut() -> session_store::Result<T>) -> Result<Duration> {
    let mut times = Vec::new();
    for _ in 0..21 {
        let start = Instant::now();
        let _kept = run()?;
        times.push(start.elapsed());
    }
    times.sort();
    Ok(times[10])
}

fn exchange() -> Vec<Body> {
    let text = "The quick brown fox jumps over the lazy dog. ".repeat(8);
    vec![
        Body::User(Prompt { text: text.clone(), ..Prompt::default() }),
        Body::Assistant(Reply { text, ..Reply::default() }),
    ]
}

fn step(home: &Path, kilobytes: usize) -> Result<Figures> {
    let store = Store::new(home);
    let mut log = store.create(Created::default())?;
    let ledger = store.ledger(Some(log.id()));
    let mut body = "0123456789".repeat(kilobytes * 100);
    let mut record = || {
        body.push_str(&"a step's messages ".repeat(100));
        ledger.record(Request::default(), Payload::Parts(&[body.as_bytes(), b"]}"]))
    };
    let recorded = median(&mut record)?;
    let mut synced = || log.append_all(exchange()).and_then(|_| log.syncer().sync());
    Ok(vec![
        ("record in the ledger", recorded),
        ("append and sync", median(&mut synced)?),
        ("record, append and sync", median(|| record().and_then(|_| synced()))?),
    ])
}
