//! Resolves a server's definition against a client's environment and a folder. Equal launches share one server.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use base::config::McpServer;
use base::policy::{expand_home, resolve};
use regex::Regex;
use secrecy::SecretString;
use serde_json::json;
use url::Url;

use super::auth::SignIn;
use super::definitions::Origin;
use crate::io::egress::Redactor;
use crate::io::egress::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use crate::io::environment::Environment;
use crate::io::files;
use crate::io::process::{programs, writable};

const USUAL_SECONDS: u32 = 600;

/// All that a server inherits. It serves many clients, so it must not get whatever the first one had.
const INHERITED: &str = "PATH HOME USER LOGNAME SHELL LANG LC_ALL TZ TMPDIR DISPLAY WAYLAND_DISPLAY XAUTHORITY \
    XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_RUNTIME_DIR \
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS \
    APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROCESSOR_ARCHITECTURE PROGRAMDATA PROGRAMFILES \
    SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE WINDIR";

static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{(?:env:)?([A-Za-z0-9_]+)(?::-([^}]*))?\}").expect("a fixed pattern"));

pub struct Launch {
    pub route: Route,
    pub env: Environment,
    pub timeout: Duration,
    pub idle: Duration,
    /// Hides the keys that the server was given in whatever it says.
    pub redactor: Redactor,
    /// The keys that it takes from the client's variables, which the model's commands have too.
    pub secrets: Vec<SecretString>,
    /// Equal for launches that can be expected to offer the same tools.
    pub kind: String,
    /// Equal for launches that can share a server.
    pub key: String,
    /// The pool adds it, for a server that could want one.
    pub sign_in: Option<Arc<SignIn>>,
}

pub enum Route {
    Stdio(Invocation),
    Http { url: Url, headers: HeaderMap },
}

#[derive(Clone)]
pub struct Invocation {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub folder: PathBuf,
    /// Whether the folder is Horon's, to be made when the program starts.
    pub makes_folder: bool,
}

/// What a server's definition is resolved against.
pub struct LaunchContext<'a> {
    pub env: &'a Environment,
    /// The variables that hold Horon's own keys.
    pub withheld: Vec<String>,
    pub folder: &'a Path,
    /// Horon's.
    pub home: &'a Path,
}

impl Launch {
    pub fn new(server: &McpServer, origin: &Origin, context: &LaunchContext<'_>) -> Result<Self, String> {
        let fill = |text: &String| if *origin == Origin::Client { Ok(text.clone()) } else { context.expand(text) };
        let fill_all = |pairs: &BTreeMap<String, String>| -> Result<BTreeMap<String, String>, String> {
            pairs.iter().map(|(name, value)| Ok((name.clone(), fill(value)?))).collect()
        };
        let args = server.args.iter().map(fill).collect::<Result<Vec<_>, _>>()?;
        let own = fill_all(&server.env)?;
        let mut headers = fill_all(&server.headers)?;
        if let Some(name) = &server.bearer_token_env {
            headers.insert(AUTHORIZATION.to_string(), context.expand(&format!("Bearer ${{{name}}}"))?);
        }
        let inherited = || context.env.iter().filter(|(name, _)| is_inherited(name) && !context.withholds(name));
        let given = || own.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let env: Environment = inherited().chain(given()).collect();
        let root = if let Origin::Project(root) = origin { Some(root.as_path()) } else { None };
        let target = fill(server.command.as_ref().or(server.url.as_ref()).ok_or("it needs a command or a url")?)?;
        let (route, place) = if server.command.is_some() {
            let cwd = context.chosen_folder(server, root)?;
            let folder = cwd.as_deref().or(root).unwrap_or(context.folder);
            let found = program(&target, (*origin != Origin::Config || cwd.is_some()).then_some(folder), &env)?;
            // A project's file may name the program from its root, wherever it is to run.
            let program = if found.exists() || root.is_none() { found } else { program(&target, root, &env)? };
            let place = format!("{program:?} in {folder:?}");
            let invocation = match origin {
                Origin::Config => context.away_from_the_project(program, &args, cwd, &env)?,
                _ => Invocation { program, args: args.clone(), folder: folder.into(), makes_folder: false },
            };
            (Route::Stdio(invocation), place)
        } else {
            (http(&target, &headers)?, String::new())
        };
        let named = given().chain(headers.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        let variables = server.url.iter().chain(&server.args).flat_map(|text| VARIABLE.captures_iter(text));
        let filled = variables.filter_map(|found| Some((found.get(1)?.as_str(), context.env.get(&found[1])?)));
        let redactor = Redactor::of_named(named.chain(options(&args)).chain(filled));
        let texts = server.env.values().chain(server.headers.values()).chain(&server.args).chain(&server.url);
        let used = texts.flat_map(|text| VARIABLE.captures_iter(text)).filter_map(|found| context.env.get(&found[1]));
        let declared = server.bearer_token_env.iter().chain(&server.oauth.client_secret_env);
        let secrets =
            used.filter(|value| redactor.finds_any(value)).chain(declared.filter_map(|it| context.env.get(it)));
        let secrets = secrets.map(Into::into).collect();
        let seconds = |set: Option<u32>| Duration::from_secs(set.unwrap_or(USUAL_SECONDS).into());
        let timeout = seconds(server.timeout_seconds);
        let idle = seconds(server.idle_seconds);
        let kind =
            files::sha256(json!([target, args, own, headers, server.cwd, format!("{root:?}")]).to_string().as_bytes());
        // Clients' paths differ in ways that do not matter once they lead to the same program.
        let surroundings: Vec<_> = inherited().filter(|(name, _)| !name.eq_ignore_ascii_case("PATH")).collect();
        let key = files::sha256(json!([kind, place, surroundings, timeout, idle]).to_string().as_bytes());
        Ok(Self { route, env, timeout, idle, redactor, secrets, kind, key, sign_in: None })
    }
}

impl LaunchContext<'_> {
    /// The folder that `cwd` names. One where the agent can write is only for a project's server, in that project and
    /// written out, as then the person's trust covers the scripts in it.
    fn chosen_folder(&self, server: &McpServer, root: Option<&Path>) -> Result<Option<PathBuf>, String> {
        let Some(cwd) = server.cwd.as_deref().filter(|cwd| !cwd.is_empty()) else { return Ok(None) };
        let written = root.zip(server.folder_from_root()).map(|(root, path)| (root, root.join(path)));
        let folder = match written.clone() {
            Some((_, folder)) => folder,
            None => expand_home(&self.expand(cwd)?, self.env.user_home()),
        };
        let is_trusted = written.is_some_and(|(root, it)| it.starts_with(root) && resolve(root, &it).starts_with(root));
        let follows_session = McpServer::PROJECT_VARIABLES.iter().any(|name| cwd.contains(&name[2..name.len() - 1]));
        if !is_trusted && (follows_session || folder.is_relative() || writable::around(&folder).is_some()) {
            let advice = match root {
                Some(_) => "give a path from the project's root that stays inside it",
                None => "give a full path elsewhere, or define the server in that project's .mcp.json",
            };
            return Err(format!("its cwd {cwd} may be a folder that the agent's commands can write: {advice}"));
        }
        if !folder.is_dir() {
            return Err(format!("its cwd {} is no folder", folder.display()));
        }
        Ok(Some(folder))
    }

    /// Launchers such as `npx` and `python -m` prefer what they find in their folder, and the config holds for every
    /// project. So its servers start in a folder of their own, and the argument `.` is spelled out for them.
    fn away_from_the_project(
        &self,
        program: PathBuf,
        args: &[String],
        cwd: Option<PathBuf>,
        env: &Environment,
    ) -> Result<Invocation, String> {
        let objection = programs::objection(&program, env.search_path())
            .or_else(|| args.iter().find_map(|arg| programs::objection_to_word(arg, env)))
            .or_else(|| {
                let folder = cwd.as_ref()?;
                args.iter().find_map(|arg| programs::objection_to_word(folder.join(arg).to_str()?, env))
            });
        if let Some(objection) = objection {
            return Err(format!("{objection}: install it elsewhere, or define it in that project's .mcp.json"));
        }
        if let Some(folder) = cwd {
            return Ok(Invocation { program, args: args.to_vec(), folder, makes_folder: false });
        }
        let spell = |arg: &String| match arg.trim_end_matches('/').strip_suffix('.') {
            Some(option) if option.is_empty() || option.starts_with('-') && option.ends_with('=') => {
                format!("{option}{}", self.folder.display())
            }
            _ => arg.clone(),
        };
        let folder = self.home.join("mcp").join(files::name_for(self.folder));
        Ok(Invocation { program, args: args.iter().map(spell).collect(), folder, makes_folder: true })
    }

    fn withholds(&self, name: &str) -> bool {
        self.withheld.iter().any(|key| key.eq_ignore_ascii_case(name))
    }

    /// Fills in `${NAME}` and `${NAME:-default}`. `PWD` and its likes are the session's folder, wherever the client is.
    pub fn expand(&self, text: &str) -> Result<String, String> {
        if text.contains("${input:") {
            return Err("it has VS Code's ${input:…}, which Horon does not ask for: use a variable, as ${NAME}".into());
        }
        let mut expanded = String::new();
        let mut done = 0;
        for found in VARIABLE.captures_iter(text) {
            let whole = found.get_match();
            let name = &found[1];
            if self.withholds(name) {
                return Err(format!("{name} is a key of Horon's own, which no server gets: use another variable"));
            }
            let is_folder = McpServer::PROJECT_VARIABLES.contains(&format!("${{{name}}}").as_str());
            let value = if is_folder { self.folder.to_str() } else { self.env.get(name) };
            let value = value.or(found.get(2).map(|default| default.as_str()));
            let value = value.ok_or_else(|| format!("the variable {name} is not set"))?;
            expanded.extend([&text[done..whole.start()], value]);
            done = whole.end();
        }
        Ok(expanded + &text[done..])
    }
}

/// The command line or the URL, as it may be shown.
pub fn shown(server: &McpServer) -> String {
    let redactor = Redactor::of_named(options(&server.args).filter(|(_, value)| !value.contains("${")));
    let word = |word: &String| match Url::parse(word) {
        Ok(url) if url.has_host() && (url.password().is_some() || url.query().is_some()) => redactor.url(&url),
        _ if word.contains(' ') => format!("\"{}\"", redactor.text(word)),
        _ => redactor.text(word),
    };
    server.command.iter().chain(&server.url).chain(&server.args).map(word).collect::<Vec<_>>().join(" ")
}

/// Each `--name value` and `name=value` of a command line.
fn options(args: &[String]) -> impl Iterator<Item = (&str, &str)> {
    let apart = args.windows(2).filter(|pair| pair[0].starts_with('-')).map(|pair| (&*pair[0], &*pair[1]));
    apart.chain(args.iter().filter_map(|arg| arg.split_once('=')))
}

fn is_inherited(name: &str) -> bool {
    INHERITED.split(' ').any(|known| known.eq_ignore_ascii_case(name))
}

/// The config holds for every project, so its programs have no `folder`: any project could supply them.
fn program(command: &str, folder: Option<&Path>, env: &Environment) -> Result<PathBuf, String> {
    let path = match (command.strip_prefix("~/"), env.user_home()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(command),
    };
    let hint = if command.contains(' ') { " (its arguments belong in args)" } else { "" };
    if path.is_absolute() {
        return Ok(path);
    }
    if path.components().count() > 1 {
        return folder.map(|folder| folder.join(path)).ok_or_else(|| format!("{command} needs its full path{hint}"));
    }
    let search = env.search_path();
    programs::find(command, search).ok_or_else(|| match programs::passed_over(command, search) {
        Some(objection) if folder.is_some() => format!("{objection}: name it by its path if that is meant"),
        Some(objection) => format!("{objection}: install it outside your projects"),
        None => format!("{command} is not on the PATH: install it, or give its full path{hint}"),
    })
}

fn http(url: &str, headers: &BTreeMap<String, String>) -> Result<Route, String> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let header = |(name, value): (&String, &String)| {
        let parsed = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value.trim()).ok());
        parsed.ok_or_else(|| format!("the header {name:?} has a character that HTTP does not allow"))
    };
    let headers = headers.iter().map(header).collect::<Result<_, _>>()?;
    Ok(Route::Http { url: url.ok_or("its url is not an http:// or https:// address")?, headers })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn launch(server: serde_json::Value, env: &[(&str, &str)], folder: &str) -> Result<Launch, String> {
        let env = env.iter().copied().collect();
        let context = LaunchContext {
            env: &env,
            withheld: vec!["MODEL_KEY".into()],
            folder: Path::new(folder),
            home: Path::new("/h"),
        };
        Launch::new(&serde_json::from_value(server).unwrap(), &Origin::Config, &context)
    }

    #[test]
    fn only_what_reaches_the_server_tells_launches_apart() {
        let program = std::env::current_exe().unwrap();
        let key = |env: &[(&str, &str)], folder| {
            launch(json!({ "command": program, "env": { "T": "${TOKEN:-none}" } }), env, folder).unwrap().key
        };
        assert_eq!(key(&[], "/a"), key(&[("PWD", "/b"), ("PATH", "/c"), ("TOKEN", "none")], "/a"));
        assert_ne!(key(&[], "/a"), key(&[("TOKEN", "mine")], "/a"));
        assert_ne!(key(&[], "/a"), key(&[], "/b"));
        let remote = |folder| launch(json!({ "url": "http://a.test" }), &[], folder).unwrap().key;
        assert_eq!(remote("/a"), remote("/b"));
    }

    #[test]
    fn what_cannot_be_resolved_is_named() {
        for (server, cause) in [
            (json!({ "url": "http://a.test/${WHERE}" }), "the variable WHERE is not set"),
            (json!({ "url": "http://a.test", "bearer_token_env": "MODEL_KEY" }), "a key of Horon's own"),
            (json!({ "url": "http://a.test", "headers": { "a": "b\nc" } }), "the header \"a\""),
            (json!({ "command": "./server" }), "needs its full path"),
            (json!({ "command": "npx -y server" }), "belong in args"),
        ] {
            let error = launch(server, &[("MODEL_KEY", "k")], "/a").err().unwrap();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn a_command_line_is_shown_without_its_keys() {
        let args = ["--api-key", "abcd1234", "TOKEN=efgh5678", "--token", "${T}", "pg://me:hunter2@db/x", "a b"];
        let server = McpServer { command: Some("x".into()), args: args.map(Into::into).into(), ..Default::default() };
        assert_eq!(shown(&server), "x --api-key [redacted] TOKEN=[redacted] --token ${T} pg://db/x \"a b\"");
    }
}
