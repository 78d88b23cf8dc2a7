//! The shell commands that make the sandbox work on a Linux that refuses it. They are only shown, never run, and they
//! change nothing that is not in the way.

use std::fs;
use std::path::{Path, PathBuf};

/// The only bubblewrap that AppArmor's profile applies to.
const PACKAGED: &str = "/usr/bin/bwrap";
const PROFILES: &str = "/etc/apparmor.d";
/// It lets bubblewrap make namespaces, and gives what it starts no capability in them. The daemon's own children enter
/// those namespaces from outside, under no profile. Ubuntu loads it by default from 25.04 on.
const PROFILE: &str = "bwrap-userns-restrict";
const RESTRICTION: &str = "kernel.apparmor_restrict_unprivileged_userns";
/// The settings that switch a kind of namespace off with 0, and a value that switches it on.
const SWITCHES: &[(&str, u32)] = &[
    ("kernel.unprivileged_userns_clone", 1),
    ("user.max_user_namespaces", 16384),
    ("user.max_mnt_namespaces", 16384),
    ("user.max_net_namespaces", 16384),
    ("user.max_pid_namespaces", 16384),
    ("user.max_ipc_namespaces", 16384),
    ("user.max_uts_namespaces", 16384),
];
/// By the names in `os-release`.
const INSTALLERS: &[(&[&str], &[&str])] = &[
    (&["debian", "ubuntu"], &["apt-get update", "apt-get install -y bubblewrap"]),
    (&["fedora", "rhel", "centos"], &["dnf install -y bubblewrap"]),
    (&["arch"], &["pacman -S --needed bubblewrap"]),
    (&["suse", "opensuse"], &["zypper install -y bubblewrap"]),
    (&["alpine"], &["apk add bubblewrap"]),
    (&["void"], &["xbps-install -S bubblewrap"]),
    (&["gentoo"], &["emerge sys-apps/bubblewrap"]),
];
/// How bubblewrap or the kernel says that a namespace was refused.
const REFUSALS: &[&str] = &["namespace", "permission denied", "not permitted", "no space left"];

/// What decides the steps.
#[derive(Default)]
struct System {
    /// The distribution's name, and then those that it is like.
    families: Vec<String>,
    is_root: bool,
    /// Then the kernel's settings are the host's, and cannot be changed from here.
    is_container: bool,
    switched_off: Vec<(&'static str, u32)>,
    is_restricted: bool,
    /// The files with a profile for the packaged bubblewrap.
    profiles: Vec<PathBuf>,
}

/// `problem` is why the sandbox does not work, and `bwrap` the bubblewrap that was tried. The list is empty where no
/// remedy is known.
pub fn steps(problem: &str, bwrap: Option<&Path>) -> Vec<String> {
    let bwrap = bwrap.map(base::policy::real_path);
    System::read(Path::new("/")).steps(problem, bwrap.as_deref())
}

impl System {
    fn read(root: &Path) -> Self {
        let text = |path: &str| fs::read_to_string(root.join(path)).ok();
        let setting = |name: &str| text(&format!("proc/sys/{}", name.replace('.', "/")))?.trim().parse::<u64>().ok();
        let release = text("etc/os-release").or_else(|| text("usr/lib/os-release")).unwrap_or_default();
        let field = |name: &str| release.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
        let families = [field("ID="), field("ID_LIKE=")].map(|names| names.trim_matches(['"', '\'']));
        let status = text("proc/self/status").unwrap_or_default();
        let user = status.lines().find_map(|line| line.strip_prefix("Uid:")?.split_whitespace().next());
        let files = fs::read_dir(root.join(PROFILES.trim_start_matches('/'))).into_iter().flatten().flatten();
        let profiles = files.filter(|file| fs::read_to_string(file.path()).is_ok_and(|text| attaches(&text)));
        Self {
            families: families.iter().flat_map(|names| names.split_whitespace()).map(String::from).collect(),
            is_root: user == Some("0"),
            is_container: [".dockerenv", "run/.containerenv"].iter().any(|mark| root.join(mark).exists()),
            switched_off: SWITCHES.iter().copied().filter(|(name, _)| setting(name) == Some(0)).collect(),
            is_restricted: setting(RESTRICTION) == Some(1),
            profiles: profiles.map(|file| Path::new(PROFILES).join(file.file_name())).collect(),
        }
    }

    fn steps(&self, problem: &str, bwrap: Option<&Path>) -> Vec<String> {
        let mut steps = if bwrap.is_none() { self.install() } else { Vec::new() };
        let problem = problem.to_lowercase();
        let may_be_refused = bwrap.is_none() || REFUSALS.iter().any(|words| problem.contains(words));
        if may_be_refused && !self.is_container {
            steps.extend(self.switch_on());
            if self.is_restricted && !self.is_root && bwrap.is_none_or(|bwrap| bwrap == Path::new(PACKAGED)) {
                steps.extend(self.load_profile());
            }
        }
        if self.is_root { steps.iter().map(|step| step.replace("sudo ", "")).collect() } else { steps }
    }

    fn install(&self) -> Vec<String> {
        let installer = |family: &String| INSTALLERS.iter().find(|(names, _)| names.contains(&family.as_str()));
        let commands = self.families.iter().find_map(installer).map_or(&[][..], |(_, commands)| commands);
        commands.iter().map(|command| format!("sudo {command}")).collect()
    }

    /// The file keeps the values for later boots. Its name sorts after those that switch them off.
    fn switch_on(&self) -> Vec<String> {
        const FILE: &str = "/etc/sysctl.d/zz-bubblewrap.conf";
        let save = |(name, value): &(&str, u32)| format!("echo '{name} = {value}' | sudo tee -a {FILE}");
        let apply = (!self.switched_off.is_empty()).then(|| format!("sudo sysctl -p {FILE}"));
        self.switched_off.iter().map(save).chain(apply).collect()
    }

    /// A second profile for one program would put both out of force, so one that exists is only loaded.
    fn load_profile(&self) -> Vec<String> {
        let is_plain = |file: &&str| file.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
        let load = |file: &str| format!("sudo apparmor_parser -r {file}");
        let file = format!("{PROFILES}/{PROFILE}");
        match &self.profiles[..] {
            [] => vec![
                "sudo apt-get update && sudo apt-get install -y apparmor-profiles".into(),
                format!("sudo cp /usr/share/apparmor/extra-profiles/{PROFILE} {PROFILES}/"),
                // Later releases have this flag. Without it, a file that is open but has no name cannot be used.
                format!("sudo sed -i 's/(attach_disconnected)/(attach_disconnected,mediate_deleted)/' {file}"),
                load(&file),
            ],
            [only] => only.to_str().filter(is_plain).map(load).into_iter().collect(),
            _ => Vec::new(),
        }
    }
}

/// Whether a file of AppArmor's has a profile for the packaged bubblewrap, and not only a rule about it.
fn attaches(text: &str) -> bool {
    text.lines().any(|line| {
        let words: Vec<&str> = line.split_whitespace().map(|word| word.trim_matches('"')).collect();
        matches!(words[..], ["profile", _, PACKAGED, .., "{"] | ["profile", PACKAGED, .., "{"] | [PACKAGED, .., "{"])
    })
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    const MISSING: &str = "bubblewrap (bwrap) is not installed";
    const REFUSED: &str = "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted";
    const UBUNTU: &[(&str, &str)] = &[
        ("etc/os-release", "VERSION_ID=\"24.04\"\nID=ubuntu\nID_LIKE=debian\n"),
        ("proc/self/status", "Name:\thoron-agent\nUid:\t1000\t1000\t1000\t1000\n"),
        ("proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n"),
        ("proc/sys/kernel/unprivileged_userns_clone", "1\n"),
        ("etc/apparmor.d/viewer", "profile viewer /usr/bin/viewer {\n  /usr/bin/bwrap ix,\n}\n"),
    ];

    fn steps_with(files: &[&[(&str, &str)]], problem: &str, bwrap: Option<&str>) -> Vec<String> {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in files.concat() {
            fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
            fs::write(root.path().join(path), text).unwrap();
        }
        System::read(root.path()).steps(problem, bwrap.map(Path::new))
    }

    #[test]
    fn bubblewrap_is_installed_in_the_distributions_way() {
        let on = |release| steps_with(&[&[("etc/os-release", release)]], MISSING, None);
        assert_eq!(on("ID=debian"), ["sudo apt-get update", "sudo apt-get install -y bubblewrap"]);
        assert_eq!(on("ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\""), ["sudo dnf install -y bubblewrap"]);
        assert_eq!(on("ID=manjaro\nID_LIKE=arch"), ["sudo pacman -S --needed bubblewrap"]);
        assert_eq!(on("ID=opensuse-leap\nID_LIKE='suse opensuse'"), ["sudo zypper install -y bubblewrap"]);
        assert_eq!(on("ID=nixos"), [""; 0]);
        assert_eq!(steps_with(&[], "there is no sandbox on Windows", None), [""; 0]);
    }

    #[test]
    fn ubuntu_gets_the_profile_and_the_manual_the_package_and_the_workflow_agree() {
        let steps = steps_with(&[UBUNTU], REFUSED, Some(PACKAGED));
        assert_eq!(steps.last().unwrap(), "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict");
        for page in ["docs/install.md", "scripts/install/after-deb.sh", ".github/workflows/ci.yml"] {
            let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(page)).unwrap();
            let lines: Vec<&str> = text.lines().map(str::trim).collect();
            assert!(lines.windows(steps.len()).any(|lines| lines == steps), "{page} lacks {steps:#?}");
        }
        let from_nothing = steps_with(&[UBUNTU], MISSING, None);
        assert_eq!(from_nothing[1], "sudo apt-get install -y bubblewrap");
        assert_eq!(from_nothing[2..], steps);
    }

    #[test]
    fn a_profile_that_exists_is_loaded_and_never_doubled() {
        let one = [("etc/apparmor.d/bwrap", "profile bwrap /usr/bin/bwrap flags=(unconfined) {\n  userns,\n}\n")];
        let other = [("etc/apparmor.d/usr.bin.bwrap", "/usr/bin/bwrap {\n}\n")];
        let loaded = steps_with(&[UBUNTU, &one], REFUSED, Some(PACKAGED));
        assert_eq!(loaded, ["sudo apparmor_parser -r /etc/apparmor.d/bwrap"]);
        assert_eq!(steps_with(&[UBUNTU, &one, &other], REFUSED, Some(PACKAGED)), [""; 0]);
    }

    #[test]
    fn namespaces_that_are_switched_off_are_switched_on_for_good() {
        let off = [("proc/sys/kernel/unprivileged_userns_clone", "0\n"), ("proc/sys/user/max_net_namespaces", "0\n")];
        assert_eq!(
            steps_with(&[&off], "bwrap: No permissions to create new namespace", Some(PACKAGED)),
            [
                "echo 'kernel.unprivileged_userns_clone = 1' | sudo tee -a /etc/sysctl.d/zz-bubblewrap.conf",
                "echo 'user.max_net_namespaces = 16384' | sudo tee -a /etc/sysctl.d/zz-bubblewrap.conf",
                "sudo sysctl -p /etc/sysctl.d/zz-bubblewrap.conf",
            ]
        );
    }

    #[test]
    fn nothing_is_advised_that_cannot_help() {
        assert_eq!(steps_with(&[UBUNTU], "bwrap: Unknown option --perms", Some(PACKAGED)), [""; 0]);
        assert_eq!(steps_with(&[UBUNTU], REFUSED, Some("/opt/own/bwrap")), [""; 0]);
        assert_eq!(steps_with(&[UBUNTU, &[(".dockerenv", "")]], REFUSED, Some(PACKAGED)), [""; 0]);
        let as_root = steps_with(&[UBUNTU, &[("proc/self/status", "Uid:\t0\t0\t0\t0\n")]], MISSING, None);
        assert_eq!(as_root, ["apt-get update", "apt-get install -y bubblewrap"]);
    }
}
