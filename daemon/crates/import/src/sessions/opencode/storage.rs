//! Reads opencode's rows: from its SQLite database, or from the JSON files that it kept before version 1.2. No file is
//! written or made, not even SQLite's own beside the database, and the tables of accounts and keys are never queried.

use std::io;
use std::path::{Path, PathBuf};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use serde_json::{Value, json};

use crate::sessions::lines::{Fields, LONGEST_LINE, parse};
use crate::sessions::{invalid, paths_in};

/// How often a database is read while opencode keeps opening or closing it.
const TRIES: usize = 3;

#[derive(Clone)]
pub enum Storage {
    Database(PathBuf),
    /// The folder `storage`.
    Files(PathBuf),
}

/// What takes in a session's rows. None is a row that is damaged or too long.
pub trait Rows {
    fn message(&mut self, id: &str, message: Option<Value>);
    fn part(&mut self, id: &str, part: Option<Value>);
}

impl Storage {
    pub fn path(&self) -> &Path {
        let (Self::Database(path) | Self::Files(path)) = self;
        path
    }

    /// Each in the shape that its JSON file had.
    pub fn sessions(&self) -> io::Result<Vec<Value>> {
        let Self::Files(root) = self else { return query(self.path(), sessions) };
        let mut sessions = Vec::new();
        for project in paths_in(&root.join("session"))?.iter().filter(|path| path.is_dir()) {
            for (id, file) in json_files(project)? {
                sessions.push(load(&file).unwrap_or_else(|| json!({ "id": id })));
            }
        }
        Ok(sessions)
    }

    /// The roots of the projects that it has worked in.
    pub fn projects(&self) -> io::Result<Vec<String>> {
        let Self::Files(root) = self else {
            let roots =
                |db: &Connection| db.prepare("SELECT worktree FROM project")?.query_map([], |it| it.get(0))?.collect();
            return query(self.path(), roots);
        };
        let projects = json_files(&root.join("project"))?.into_iter().filter_map(|(_, file)| load(&file));
        Ok(projects.map(|project| project.text("worktree").into()).collect())
    }

    /// Gives each message in order, followed by its parts, to what `start` makes.
    pub fn read<R: Rows>(&self, session: &str, start: impl Fn() -> R) -> io::Result<R> {
        let Self::Files(root) = self else {
            let (rows, is_elsewhere) = query(self.path(), |db| {
                let mut rows = start();
                let count = messages(db, session, &mut rows)?;
                Ok((rows, count == 0 && has_newer_messages(db, session)?))
            })?;
            return if is_elsewhere {
                Err(invalid("opencode stored it in a format that Horon does not read"))
            } else {
                Ok(rows)
            };
        };
        let mut rows = start();
        let folder = Path::new(session).file_name().unwrap_or_default();
        let mut messages = json_files(&root.join("message").join(folder))?;
        // The time in an id wraps around every two years or so.
        messages.sort_by_cached_key(|(_, file)| load(file).map(|message| message["time"].time("created")));
        for (id, file) in messages {
            rows.message(&id, load(&file));
            for (id, file) in json_files(&root.join("part").join(&id))? {
                rows.part(&id, load(&file));
            }
        }
        Ok(rows)
    }
}

fn sessions(db: &Connection) -> rusqlite::Result<Vec<Value>> {
    let mut select =
        db.prepare("SELECT id, parent_id, directory, title, revert, time_updated, time_archived FROM session")?;
    let found = select.query_map([], |row| {
        let text = |column| row.get::<_, Option<String>>(column);
        let time = |column| row.get::<_, Option<i64>>(column);
        let revert = text(4)?.and_then(|revert| parse::<Value>(revert.as_bytes()));
        Ok(json!({
            "id": text(0)?, "parentID": text(1)?, "directory": text(2)?, "title": text(3)?, "revert": revert,
            "time": { "updated": time(5)?, "archived": time(6)? },
        }))
    });
    found?.collect()
}

/// Gives how many there were.
fn messages(db: &Connection, session: &str, rows: &mut impl Rows) -> rusqlite::Result<usize> {
    let select =
        |rest| db.prepare(&format!("SELECT id, iif(octet_length(data) <= {LONGEST_LINE}, data, '') FROM {rest}"));
    let mut messages = select("message WHERE session_id = ? ORDER BY time_created, id")?;
    let mut parts = select("part WHERE message_id = ? ORDER BY id")?;
    let read =
        |row: &rusqlite::Row<'_>| Ok((row.get::<_, String>(0)?, row.get_ref(1)?.as_bytes().ok().and_then(parse)));
    let mut count = 0;
    for message in messages.query_map([session], read)? {
        let (id, message) = message?;
        count += 1;
        rows.message(&id, message);
        for part in parts.query_map([&id], read)? {
            let (id, part) = part?;
            rows.part(&id, part);
        }
    }
    Ok(count)
}

/// Whether it was held through the second version of opencode's API, which has a table of its own.
fn has_newer_messages(db: &Connection, session: &str) -> rusqlite::Result<bool> {
    let select = "SELECT 1 FROM session_message WHERE session_id = ? AND type = 'user'";
    Ok(db.table_exists(None, "session_message")? && db.prepare(select)?.exists([session])?)
}

/// Even a connection that only reads makes the `-wal` and `-shm` files, and writes to the second. So while they are
/// there it is told not to, and while they are not it takes no part in locking and the file is checked afterwards.
fn query<T>(path: &Path, read: impl Fn(&Connection) -> rusqlite::Result<T>) -> io::Result<T> {
    // SQLite keeps its own files beside the real one.
    let path = path.canonicalize()?;
    let has = |suffix: &str| {
        let mut beside = path.clone().into_os_string();
        beside.push(suffix);
        Path::new(&beside).exists()
    };
    let stamp = || path.metadata().and_then(|found| Ok((found.len(), found.modified()?)));
    let mut address = url::Url::from_file_path(&path).map_err(|()| invalid("its path is not absolute"))?;
    for _ in 0..TRIES {
        let before = stamp()?;
        let beside = (has("-wal"), has("-shm"));
        address.set_query(Some(match beside {
            (true, true) => "readonly_shm=1",
            (true, false) if cfg!(windows) => "vfs=win32-none",
            (true, false) => "vfs=unix-none",
            (false, _) => "immutable=1",
        }));
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let result = Connection::open_with_flags(address.as_str(), flags).and_then(|db| {
            db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
            if beside == (true, false) {
                // This keeps the index of the log in memory.
                db.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
            }
            // Nothing that is not masked may spill into a temporary file.
            db.execute_batch("PRAGMA temp_store = MEMORY; BEGIN")?;
            read(&db)
        });
        if (beside == (true, true) && result.is_ok()) || (stamp()? == before && beside == (has("-wal"), has("-shm"))) {
            return result.map_err(io::Error::other);
        }
    }
    Err(invalid("opencode keeps changing it. Close opencode and import again"))
}

/// Each with its name without the ending, which is its id.
fn json_files(folder: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let named = |file: PathBuf| Some((file.file_name()?.to_str()?.strip_suffix(".json")?.to_owned(), file));
    Ok(paths_in(folder)?.into_iter().filter_map(named).collect())
}

fn load(file: &Path) -> Option<Value> {
    parse(&base::files::load(file, LONGEST_LINE).ok()??)
}
