//! Which computer a command acts on: this one, or with `--host` another. It gives the way to its daemon, and says what a
//! folder's name means there.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use agent_sdk::{Client, Host, Launcher};
use base::policy::expand_home;
use harness_api::{ErrorCode, ListFolders};

use super::Result;
use super::output::{self, Error};

static HOST: OnceLock<Host> = OnceLock::new();
static HOMES: OnceLock<Homes> = OnceLock::new();

/// What a folder on the host is named from.
struct Homes {
    there: String,
    /// The person's home on this computer, if the host has no folder of that name.
    only_here: Option<PathBuf>,
}

/// Who waits for the command.
#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    Person,
    /// The command catches Ctrl-C, and needs its connection to stop the turn.
    PersonInTurn,
    Program,
}

pub fn choose(host: Host, audience: Audience) {
    let at_terminal = std::io::stdin().is_terminal() || std::io::stderr().is_terminal();
    let host = match audience {
        Audience::Program => host,
        Audience::Person | Audience::PersonInTurn => {
            host.prompts(at_terminal).sharing_terminal(output::is_diverted).notices(|notice| note!("{notice}"))
        }
    };
    HOST.get_or_init(|| if audience == Audience::PersonInTurn { host.outliving_interrupt() } else { host });
}

/// None for this computer.
pub fn host() -> Option<&'static str> {
    HOST.get().map(Host::name)
}

/// How a command that is suggested to the person begins.
pub fn program() -> String {
    host().map_or("horon-agent".into(), |host| format!("horon-agent --host {host}"))
}

/// A host's own advice names commands that, typed here as they stand, would act on this computer.
pub fn aimed(advice: &str) -> String {
    let Some(host) = host() else { return advice.into() };
    let flag = format!("`horon-agent --host {host} ");
    advice.replace(&flag, "`horon-agent ").replace("`horon-agent ", &flag)
}

pub fn launcher() -> Result<Launcher> {
    let launcher = Launcher::from_env()?.binary(std::env::current_exe()?);
    let launcher = launcher.client_name(concat!("cli ", env!("CARGO_PKG_VERSION")));
    Ok(HOST.get().cloned().into_iter().fold(launcher, Launcher::host))
}

pub async fn connect() -> Result<Client> {
    Ok(connect_with(launcher()?).await?)
}

/// Also learns what [`folder`] needs to know of a host.
pub async fn connect_with(launcher: Launcher) -> std::result::Result<Client, agent_sdk::Error> {
    let client = launcher.connect().await?;
    if host().is_some() && HOMES.get().is_none() {
        let here = std::env::home_dir();
        let path = here.as_deref().and_then(Path::to_str).map(String::from);
        let homes = match client.call(ListFolders { path }).await {
            Ok(found) => Homes { there: found.home, only_here: None },
            Err(error) if error.code().is_none_or(|code| code == ErrorCode::MethodNotFound) => return Err(error),
            Err(_) => Homes { there: client.call(ListFolders { path: Some("/".into()) }).await?.home, only_here: here },
        };
        HOMES.get_or_init(|| homes);
    }
    Ok(client)
}

/// A folder as the daemon wants it named. Left out, the current one, or on a host the person's home.
pub fn folder(named: Option<&Path>) -> Result<String> {
    let Some(host) = host() else {
        let path = std::path::absolute(named.unwrap_or(Path::new(".")));
        return unicode(path.map_err(|error| Error::failed(format!("Cannot tell which folder is meant: {error}.")))?);
    };
    let homes = HOMES.get().ok_or_else(|| Error::failed(format!("The home on {host} is not known yet.")))?;
    if named.is_none() {
        note!("The folder is {}, your home on {host}. To use another, name it, as with --cwd.", homes.there);
    }
    homes.locate(named.unwrap_or(Path::new("")))
}

/// The same for a name that no shell may have seen, as after `=` or from an editor, so that `~` is still in it.
pub fn unexpanded_folder(named: &str) -> Result<String> {
    let home = std::env::home_dir().filter(|_| host().is_none());
    folder(Some(&home.map_or_else(|| named.into(), |home| expand_home(named, Some(&home)))))
}

/// A folder as a person names it: from `~` if it is in their home, and after its host if that is another computer.
pub fn shown_folder(path: &str) -> String {
    let home = HOMES.get().map(|homes| PathBuf::from(&homes.there)).or_else(std::env::home_dir);
    let below = home.and_then(|home| Path::new(path).strip_prefix(home).ok());
    let short = below.map(|below| Path::new("~").iter().chain(below).collect::<PathBuf>());
    let host = host().map(|host| format!("{host}:")).unwrap_or_default();
    format!("{host}{}", short.as_deref().unwrap_or(Path::new(path)).display())
}

/// Has the host's own Horon perform a command that looks at its computer directly, and prints what that prints.
pub async fn run_there(words: &[&str], json: bool) -> Result {
    let args = words.iter().copied().chain(json.then_some("--json")).map(String::from).collect();
    let ran = launcher()?.run_program(args).await?;
    output::text(&aimed(&ran.stdout))?;
    output::to_stderr(&aimed(&ran.stderr), false);
    if ran.success { Ok(()) } else { Err(Error::failed("")) }
}

impl Homes {
    /// The shell here has turned an unquoted `~` into this computer's home, and that is turned back.
    fn locate(&self, named: &Path) -> Result<String> {
        let mut homes = self.only_here.as_deref().into_iter().chain([Path::new("~"), Path::new(".")]);
        let path = homes.find_map(|home| named.strip_prefix(home).ok()).unwrap_or(named);
        let path = unicode(path.to_owned())?.replace(std::path::MAIN_SEPARATOR, "/");
        Ok(match path.chars().next() {
            None => self.there.clone(),
            Some('/') => path,
            Some(_) => format!("{}/{path}", self.there.trim_end_matches('/')),
        })
    }
}

fn unicode(path: PathBuf) -> Result<String> {
    let name = path.into_os_string().into_string();
    name.map_err(|name| Error::failed(format!("The name {name:?} is not valid Unicode.")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_on_a_host_starts_at_the_home_there() {
        let homes = Homes { there: "/home/me".into(), only_here: Some("/Users/me".into()) };
        let locate = |named| homes.locate(Path::new(named)).unwrap();
        assert_eq!(["", ".", "~", "/Users/me"].map(locate), ["/home/me"; 4]);
        assert_eq!(["app", "./app", "~/app", "/Users/me/app"].map(locate), ["/home/me/app"; 4]);
        assert_eq!(["/srv/app", "/Users/me2", "~x"].map(locate), ["/srv/app", "/Users/me2", "/home/me/~x"]);
    }
}
