//! How the store's costs grow: each at a usual size and at a hundred times it. Run with `cargo bench -p session-store`.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use session_store::ledger::{Payload, Request};
use session_store::record::{Body, Created, Prompt, Reply};
use session_store::{Log, Query, Store};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;
type Figures = Vec<(&'static str, Duration)>;

fn main() -> Result {
    compare("records", [1000, 100_000], long_log)?;
    compare("sessions", [100, 10_000], many_sessions)?;
    compare("kB of request", [50, 5000], step)
}

fn compare(unit: &str, sizes: [usize; 2], measure: fn(&Path, usize) -> Result<Figures>) -> Result {
    let [usual, large] = sizes.map(|size| measure(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?.path(), size));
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

fn session(store: &Store, records: usize) -> Result<Log> {
    let mut log = store.create(Created::default())?;
    log.append_all(exchange().into_iter().cycle().take(records).collect())?;
    Ok(log)
}

fn long_log(home: &Path, records: usize) -> Result<Figures> {
    let store = Store::new(home);
    let id = session(&store, records)?.id().clone();
    let mut figures = vec![
        ("open, after a restart", median(|| Store::new(home).open(&id))?),
        ("latest page, after a restart", median(|| Store::new(home).page(&id, None, 200))?),
        ("a page from the middle", median(|| store.page(&id, Some(records as u64 / 2), 200))?),
    ];
    let mut log = store.open(&id)?;
    figures.push((
        "append, then the latest page",
        median(|| log.append_all(exchange()).and_then(|_| store.page(&id, None, 200)))?,
    ));
    Ok(figures)
}

fn many_sessions(home: &Path, sessions: usize) -> Result<Figures> {
    let (store, query) = (Store::new(home), Query { limit: 100, ..Query::default() });
    let first = store.sessions().join(session(&store, 10)?.id().as_str()).join("events.jsonl");
    for number in 1..sessions {
        let folder = store.sessions().join(number.to_string());
        fs::create_dir(&folder)?;
        fs::copy(&first, folder.join("events.jsonl"))?;
    }
    store.list(&query)?;
    let warm = median(|| store.list(&query))?;
    // A large home is checked behind its first list, which would run into the next measurement.
    let cold = median(|| Store::new(home).list(&query).map(|_| Pause))?;
    Ok(vec![("first page of the list", warm), ("the same, after a restart", cold)])
}

struct Pause;

impl Drop for Pause {
    fn drop(&mut self) {
        std::thread::sleep(Duration::from_millis(500));
    }
}

fn step(home: &Path, kilobytes: usize) -> Result<Figures> {
    let store = Store::new(home);
    let mut log = session(&store, 2)?;
    let (ledger, mut body) = (store.ledger(Some(log.id())), "0123456789".repeat(kilobytes * 100));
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
