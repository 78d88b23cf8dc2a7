//! A home of its own for one client, which goes with it.

use std::io::{self, Write};

use harness_api::Locations;
use harness_api::control::Command;
use interprocess::local_socket::traits::Stream as _;
use interprocess::local_socket::{GenericFilePath, Stream, ToFsName};
use tempfile::TempDir;

pub(crate) struct IsolatedHome {
    pub locations: Locations,
    pub _folder: TempDir,
}

impl IsolatedHome {
    fn stop_daemon(&self) -> io::Result<u64> {
        let socket = self.locations.daemon_socket.as_path();
        Locations::check_private(socket)?;
        let mut stream = Stream::connect(socket.to_fs_name::<GenericFilePath>()?)?;
        stream.write_all(format!("{}\n", serde_json::to_string(&Command::Stop)?).as_bytes())?;
        io::copy(&mut stream, &mut io::sink())
    }
}

impl Drop for IsolatedHome {
    /// Blocks, as the folder must outlast the daemon.
    fn drop(&mut self) {
        // It fails if no daemon runs, which is as good.
        self.stop_daemon().ok();
    }
}
