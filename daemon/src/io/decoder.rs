//! Decodes images and PDFs in a child process that lives for one file. Whatever a damaged or hostile file makes a
//! library do (run for ever, fill the memory, overflow the stack), the daemon only sees that child end.

use std::io::{self, Read, Write};
use std::process::{ExitCode, Stdio};
use std::time::Duration;

use media::pdf::{self, Pages, Wanted};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::AsyncWriteExt;
use tokio::sync::Semaphore;

use crate::io::environment::Environment;
use crate::io::{files, process, procfs};

/// The child is this same program, started with this as its only argument.
const ARGUMENT: &str = "--decode-standard-input";
const TIME_LIMIT: Duration = Duration::from_secs(20);
const MEMORY_LIMIT: u64 = 768 << 20;

/// Calls that run side by side must not multiply that memory.
static RUNNING: Semaphore = Semaphore::const_new(2);

/// It is followed by the file's bytes.
#[derive(Serialize, Deserialize)]
enum Task {
    Image,
    Pdf(Wanted),
}

pub struct Fitted {
    pub bytes: Vec<u8>,
    pub media_type: &'static str,
    /// The original's size and what was done to it, in words for the model.
    pub note: String,
}

/// Makes an image one that endpoints take. The error says why it cannot be.
pub async fn fit_image(bytes: &[u8]) -> Result<Fitted, String> {
    media_type(bytes)?;
    fit_image_from(bytes).await
}

/// The same for a file that is known to be an image.
pub async fn fit_image_from(file: impl Read) -> Result<Fitted, String> {
    let (bytes, note): (Vec<u8>, String) = run(&Task::Image, file).await?;
    Ok(Fitted { media_type: media_type(&bytes)?, bytes, note })
}

fn media_type(bytes: &[u8]) -> Result<&'static str, &'static str> {
    files::image::media_type(bytes).ok_or("it is no PNG, JPEG, GIF or WebP")
}

pub async fn pdf_text(file: impl Read, wanted: Wanted) -> Result<Pages, String> {
    run(&Task::Pdf(wanted), file).await
}

/// The file passes through in pieces, so only the child ever holds all of it.
async fn run<T: DeserializeOwned>(task: &Task, mut file: impl Read) -> Result<T, String> {
    let _turn = RUNNING.acquire().await;
    let exchange = async {
        let mut command = process::command(procfs::own_program()?, &Environment::default());
        let mut child =
            command.arg(ARGUMENT).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let task = postcard::to_stdvec(task).map_err(io::Error::other)?;
        if let Some(mut input) = child.stdin.take() {
            input.write_all(&task).await?;
            let mut piece = vec![0; 64 << 10];
            while let length @ 1.. = file.read(&mut piece)? {
                input.write_all(&piece[..length]).await?;
            }
        }
        child.wait_with_output().await
    };
    let too_slow = || format!("it takes more than {} seconds to decode", TIME_LIMIT.as_secs());
    let ended = tokio::time::timeout(TIME_LIMIT, exchange).await.map_err(|_| too_slow())?;
    let output = ended.map_err(|error| format!("its decoder could not be run ({error})"))?;
    postcard::from_bytes(&output.stdout)
        .unwrap_or_else(|_| Err(format!("it is damaged, or takes more than {} MiB to decode", MEMORY_LIMIT >> 20)))
}

/// Does the child's work, if this process was started as one.
pub fn serve_if_child() -> Option<ExitCode> {
    let is_child = std::env::args_os().nth(1).is_some_and(|argument| argument == ARGUMENT);
    is_child.then(|| if serve().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn serve() -> io::Result<()> {
    #[cfg(unix)]
    limit_self();
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input)?;
    let answer = match postcard::take_from_bytes(&input).map_err(io::Error::other)? {
        (Task::Image, bytes) => postcard::to_stdvec(&media::image::fit(bytes)),
        (Task::Pdf(wanted), bytes) => postcard::to_stdvec(&pdf::pages(bytes, wanted)),
    };
    let mut output = io::stdout();
    output.write_all(&answer.map_err(io::Error::other)?)?;
    output.flush()
}

/// The limit on time also ends a child whose daemon has died.
#[cfg(unix)]
fn limit_self() {
    use rustix::process::{Resource, Rlimit, setrlimit};
    for (resource, most) in
        [(Resource::Data, MEMORY_LIMIT), (Resource::Cpu, TIME_LIMIT.as_secs() + 1), (Resource::Core, 0)]
    {
        // This fails where the limit is lower already.
        setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) }).ok();
    }
}
