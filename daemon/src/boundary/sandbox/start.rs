//! Makes all that one confined command needs: its network, its layers, its stand-ins and its plan.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use tokio::process::Command;

use super::confinement::{Confinement, Report};
use super::drafts::Drafts;
use super::layers::Layers;
use super::namespaces::{Entry, Namespaces};
use super::plan::{Inputs, Plan};
use super::reserved::Reservation;
use super::tool_folders::{self, Kind, ToolFolder};
use super::{Enclosure, HAS_NAMESPACES, Limits, Proxying, Reach, Sandbox, git, native, protected, settings};
use crate::boundary::proxy::Notes;
use crate::io::environment::Environment;
use crate::io::files;
use crate::io::process::writable;

/// Variables that name the user's sockets and displays.
const SOCKET_VARIABLES: &[&str] = &[
    "SSH_AUTH_SOCK",
    "GPG_AGENT_INFO",
    "DBUS_SESSION_BUS_ADDRESS",
    "XDG_RUNTIME_DIR",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
];

const NO_PROXY: &str = "This system does not let Horon enter the sandbox's namespaces, so commands have no proxy and \
                        share no loopback. A bubblewrap that is setuid, or an AppArmor profile for Horon, can be why.";

pub struct Request<'a> {
    pub limits: &'a Limits,
    pub enclosure: &'a Enclosure,
    pub cwd: &'a Path,
    pub env: &'a Environment,
    pub read_only: bool,
    /// Whether it may run git in other repositories than the project's. Each of those then costs a stand-in.
    pub names_git: bool,
    pub network: Network,
    /// The device of its terminal, if it has one.
    pub terminal: Option<&'a Path>,
}

pub enum Network {
    None,
    Proxied(Proxying),
    Whole,
}

impl Sandbox {
    /// The start of a command line that runs the rest confined. The sandbox must have no [problem](Self::problem).
    pub async fn confine(&self, request: Request<'_>) -> io::Result<(Command, Confinement)> {
        let Request { limits, enclosure, cwd, env, read_only, names_git, network, terminal } = request;
        let began = SystemTime::now();
        let namespaces = self.namespaces.get().and_then(Option::as_ref);
        files::private_folder(&limits.caches)?;
        files::private_folder(&limits.temporary)?;

        let mut warnings = Vec::new();
        let (proxying, reach) = match network {
            Network::None => (None, Reach::Nowhere),
            Network::Whole => (None, Reach::Whole),
            Network::Proxied(_) if HAS_NAMESPACES && namespaces.is_none() => {
                warnings.push(NO_PROXY.into());
                (None, Reach::Nowhere)
            }
            Network::Proxied(proxying) => (Some((enclosure.loopback(namespaces)?, proxying)), Reach::Nowhere),
        };

        // A new loopback's process starts up meanwhile.
        let folders = tool_folders::find(limits, env);
        let layers = namespaces.map(|namespaces| self.layers(namespaces, limits, enclosure, &folders)).transpose()?;
        let run_later = if read_only { Vec::new() } else { run_later(limits, enclosure, env, &mut warnings) };
        let git = git::needs(&self.git_configs, limits, env);

        let connections = Arc::<Notes>::default();
        let served = match proxying {
            Some((loopback, mut proxying)) => {
                proxying.exit.fall_back_on(git.proxy.clone());
                Some(loopback.serve(proxying, connections.clone()).await?)
            }
            None => None,
        };
        let proxy = served.as_ref().map(|served| served.port);
        let reach = proxy.map_or(reach, Reach::Proxy);
        let mut reservation =
            if HAS_NAMESPACES && !read_only { reserve(limits, &run_later) } else { Reservation::default() };
        let mut drafts = Drafts::new(limits.temporary.parent().unwrap_or(&limits.temporary))?;
        let stand_ins = settings::stand_ins(limits, env, proxy).into_iter().map(|file| drafts.of_settings(file));
        let mut plan = Plan::new(&Inputs {
            limits,
            env,
            git: &git,
            read_only,
            fills_stores: reach == Reach::Whole,
            home: drafts.home(),
            tool_folders: folders.iter().map(|it| (it, layers.as_ref().and_then(|all| all.merged(it)))).collect(),
            stand_ins: stand_ins.collect::<io::Result<_>>()?,
            run_later,
        })?;
        plan.terminal = terminal.map(Path::to_owned);
        drafts.of_husky(&limits.paths.project.root, &mut plan)?;
        let mut links = Vec::new();
        if namespaces.is_some_and(Namespaces::mounts_links) {
            links.extend(plan.pinned.iter().map(|link| (link.clone(), link.clone())));
            for config in guarded_configs(limits, &plan, names_git) {
                links.extend(drafts.of_config(&config, &mut plan, &mut reservation)?.map(|link| (link, config)));
            }
        }

        let mut command = native::command(&plan, cwd, &variables(env, reach, &git), reach)?;
        if let Some(namespaces) = namespaces {
            let network = served.as_ref().and_then(|served| served.loopback.network.clone());
            let mounts = layers.as_ref().and_then(|layers| layers.namespace());
            namespaces.enter(&mut command, Entry { mounts, network, links })?;
        }
        let cwd = cwd.to_owned();
        let user = limits.paths.user.clone();
        let env = env.clone();
        let report = Arc::new(Report { plan, reach, cwd, user, env, connections, dropped: Default::default() });
        let environments = folders.into_iter().filter(|it| it.kind == Kind::Environment && it.lent.is_some()).collect();
        let confinement =
            Confinement { report, warnings, served, drafts, environments, began, _layers: layers, reservation };
        Ok((command, confinement))
    }

    fn layers(
        &self,
        namespaces: &Namespaces,
        limits: &Limits,
        enclosure: &Enclosure,
        folders: &[ToolFolder],
    ) -> io::Result<Arc<Layers>> {
        let mut all = self.layers.lock();
        all.retain(|_, layers| layers.strong_count() > 0);
        let layers = all.get(&limits.caches).and_then(|layers| layers.upgrade()).unwrap_or_default();
        all.insert(limits.caches.clone(), Arc::downgrade(&layers));
        drop(all);
        layers.prepare(namespaces, folders, enclosure.keep_layers(&layers))?;
        Ok(layers)
    }
}

fn run_later(limits: &Limits, enclosure: &Enclosure, env: &Environment, warnings: &mut Vec<String>) -> Vec<PathBuf> {
    let mut places = Vec::new();
    for folder in limits.all_writable() {
        places.extend(protected::at_top(folder));
        if writable::is_wide(folder, env) {
            continue;
        }
        let nested = enclosure.nested(folder);
        places.extend(nested.places.iter().cloned());
        warnings.extend(nested.overflows.then(|| {
            format!(
                "{} has more than {} nested repositories and editor settings. Commands can change the deepest of them.",
                folder.display(),
                nested.places.len()
            )
        }));
    }
    places
}

fn reserve(limits: &Limits, run_later: &[PathBuf]) -> Reservation {
    let project = &limits.paths.project;
    let nested = run_later.iter().filter(|place| protected::is_repository(place));
    let repositories: BTreeSet<&Path> =
        nested.chain(project.git.iter().map(|git| &git.common)).map(AsRef::as_ref).collect();
    Reservation::new(&project.root, &repositories)
}

fn guarded_configs(limits: &Limits, plan: &Plan, of_all: bool) -> Vec<PathBuf> {
    let own = limits.paths.project.git.as_ref().map(|git| git.common.join("config"));
    let configs =
        plan.mounts.keys().filter(|place| place.ends_with("config") && (of_all || own.as_ref() == Some(place)));
    configs.filter(|config| plan.guards(config) && config.with_file_name("HEAD").is_file()).cloned().collect()
}

fn variables(env: &Environment, reach: Reach, git: &git::Needs) -> Environment {
    let mut ours = settings::variables();
    if let Reach::Proxy(port) = reach {
        ours.extend(settings::proxy_variables(port, env));
        // Git prefers its own setting to those variables.
        if git.proxy.is_some() {
            ours.extend(env.git_setting("http.proxy".into(), format!("http://127.0.0.1:{port}")));
        }
    }
    let names_their_proxy = |name: &str| reach != Reach::Whole && name.to_lowercase().ends_with("_proxy");
    let kept = env.iter().filter(|(name, _)| !SOCKET_VARIABLES.contains(name) && !names_their_proxy(name));
    kept.chain(ours.iter().map(|(name, value)| (name.as_str(), value.as_str()))).collect()
}
