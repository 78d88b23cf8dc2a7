//! These read the profile as text, on any Unix. Only a Mac can say what Seatbelt makes of it.

use std::collections::BTreeMap;

use super::*;
use crate::boundary::sandbox::toolchains;

struct Made {
    /// One rule a line, with each parameter's path in its place.
    rules: Vec<String>,
    text: String,
    variables: BTreeMap<String, String>,
}

fn made(mounts: &[(&str, Mount)], reach: Reach) -> Made {
    let mut plan = Plan::default();
    plan.mounts.extend(mounts.iter().map(|(place, mount)| (place.into(), mount.clone())));
    let env = [("HOME", "/u"), ("JAVA_TOOL_OPTIONS", "-Xmx1g")].into_iter().collect();
    let command = command(&plan, Path::new("/p"), &env, reach).unwrap().into_std();
    let arguments: Vec<&str> = command.get_args().map(|it| it.to_str().unwrap()).collect();
    let [parameters @ .., "-p", text, "--"] = &arguments[..] else { panic!("{arguments:?}") };
    let code: Vec<&str> = text.lines().filter(|line| !line.is_empty() && !line.starts_with(';')).collect();
    let mut filled = code.join("\n").replace("\n  ", " ");
    for (name, path) in parameters.iter().map(|it| it.strip_prefix("-D").unwrap().split_once('=').unwrap()) {
        filled = filled.replace(&format!("(param \"{name}\")"), path);
    }
    let variables =
        command.get_envs().filter_map(|(name, value)| Some((name.to_str()?.into(), value?.to_str()?.into())));
    Made { rules: filled.lines().map(String::from).collect(), text: (*text).into(), variables: variables.collect() }
}

impl Made {
    fn with(&self, words: &str) -> Vec<&str> {
        self.rules.iter().map(String::as_str).filter(|rule| rule.contains(words)).collect()
    }
}

#[test]
fn every_rule_is_closed_and_the_denials_that_nothing_may_undo_come_last() {
    for reach in [Reach::Nowhere, Reach::Proxy(4321), Reach::Whole] {
        let made = made(&[("/p", Mount::Write)], reach);
        assert_eq!(made.rules[..2], ["(version 1)", "(deny default)"]);
        for rule in &made.rules[1..] {
            assert!(rule.starts_with("(allow ") || rule.starts_with("(deny "), "{rule}");
            assert_eq!(rule.matches('(').count(), rule.matches(')').count(), "{rule}");
            assert_eq!(rule.matches('"').count() % 2, 0, "{rule}");
        }
        assert_eq!(made.rules.last().unwrap(), "(deny system-fcntl (fcntl-command 80 110))");
        assert_eq!(made.with("sysctl-write"), [r#"(allow sysctl-write (sysctl-name "kern.grade_cputype"))"#]);
        assert!(matches!(made.with("user-preference")[..], [rule] if rule.contains("read (preference-domain")));
        assert_eq!(made.with("SecurityServer"), [""; 0]);
    }
}

#[test]
fn the_proxy_is_the_only_way_out() {
    let [nowhere, proxied, whole] = [Reach::Nowhere, Reach::Proxy(4321), Reach::Whole].map(|it| made(&[], it));
    assert_eq!([nowhere.with("network-"), nowhere.with("Trust"), nowhere.with("trustd")].concat(), [""; 0]);
    assert_eq!(
        proxied.with("network-"),
        [
            r#"(allow network-bind network-inbound (local ip "localhost:*"))"#,
            r#"(allow network-outbound (remote tcp "localhost:4321"))"#,
        ]
    );
    assert_eq!([proxied.with("DNS").len(), whole.with("mDNSResponder").len()], [0, 1]);
    assert_eq!([&proxied, &whole].map(|made| made.with("com.apple.TrustEvaluationAgent").len()), [1, 1]);
}

#[test]
fn what_is_protected_follows_its_folder_and_cannot_be_moved_away() {
    let made =
        made(&[("/p", Mount::Write), ("/p/.git/hooks", Mount::Read), ("/p/.env", Mount::Denied)], Reach::Nowhere);
    assert_eq!(
        made.with(" /p"),
        [
            "(allow file-read* file-write* (subpath /p))",
            "(deny file-read* file-write* (subpath /p/.env))",
            "(allow file-read* (subpath /p/.git/hooks))",
            "(deny file-write* (subpath /p/.git/hooks))",
            "(deny file-write-unlink (literal /p))",
            "(deny file-write-unlink (literal /p/.env))",
            "(deny file-write-unlink (literal /p/.git))",
            "(deny file-write-unlink (literal /p/.git/hooks))",
        ]
    );
}

#[test]
fn no_path_becomes_part_of_the_profile() {
    assert!(!made(&[("/p\")) (allow default) ((\"", Mount::Write)], Reach::Nowhere).text.contains("allow default"));
}

#[test]
fn what_has_a_stand_in_stays_shut_in_a_home_that_is_shown() {
    let mounts = [
        ("/u", Mount::Read),
        ("/u/.cache", Mount::Private("/own/.cache".into())),
        ("/u/.npmrc", Mount::Settings("/own/copy".into())),
    ];
    let made = made(&mounts, Reach::Nowhere);
    assert_eq!(
        made.with("/u/."),
        ["(deny file-read* file-write* (subpath /u/.cache))", "(deny file-read* file-write* (subpath /u/.npmrc))"]
    );
    assert_eq!(made.with("/own/copy"), ["(allow file-read* (literal /own/copy))"]);
    assert_eq!(made.variables["npm_config_userconfig"], "/own/copy");
    assert_eq!(made.variables["PIP_CACHE_DIR"], "/own/.cache/pip");
}

#[test]
fn java_is_told_its_folders_and_keeps_the_persons_options() {
    let mounts = [
        ("/tmp", Mount::Private("/Al's own/tmp".into())),
        ("/u/.m2/repository", Mount::Private("/own/.m2-repository".into())),
    ];
    assert_eq!(
        made(&mounts, Reach::Proxy(4321)).variables["JAVA_TOOL_OPTIONS"],
        r#"-Xmx1g -Djava.io.tmpdir='/Al'"'"'s own/tmp' -Dmaven.repo.local='/own/.m2-repository' -Djava.net.preferIPv4Stack=true"#
    );
}

#[test]
fn every_folder_that_is_moved_is_one_that_gets_a_private_one() {
    let known = [toolchains::PRIVATE, toolchains::PRIVATE_VARIABLES, toolchains::CACHES, toolchains::STORES].concat();
    for usual in variables::MOVABLE.iter().map(|(usual, ..)| usual).chain([&variables::MAVEN]) {
        assert!(known.contains(usual), "{usual}");
    }
}
