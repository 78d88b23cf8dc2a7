//! With `log_content`, keeps what an attempt sent and what came back, in two files that are named after its id.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use base::files;

pub struct ContentLog(File);

impl ContentLog {
    pub fn begin(home: &Path, id: i64, request: &[u8]) -> io::Result<Self> {
        let folder = base::router::folder(home).join("content");
        files::private_folder(&folder)?;
        let create =
            |name: &str| files::private_file().write(true).truncate(true).open(folder.join(format!("{id}-{name}")));
        create("request.json")?.write_all(request)?;
        create("reply.txt").map(Self)
    }

    /// A reply that is paid for is worth more than its copy, so it goes on if this fails.
    pub fn add(log: &mut Option<Self>, reply: &[u8]) {
        if let Some(Err(error)) = log.as_mut().map(|log| log.0.write_all(reply)) {
            note!("The rest of a reply is missing from the content log: {error}.");
            *log = None;
        }
    }
}
