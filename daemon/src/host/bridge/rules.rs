//! A project's rules, and the trust in its own files.

use base::policy::Project;
use harness_api::{AddRule, Failure, GetTrust, ListRules, RemoveRule, Rule, Rules, SetTrust, Trust, TrustFile};

use super::Caller;
use super::sessions::folder;
use crate::boundary::permissions::OwnFiles;
use crate::host::wire;
use crate::io::failure::blocking;

pub async fn list(caller: &Caller, params: ListRules) -> Result<Rules, Failure> {
    let daemon = caller.daemon.clone();
    let env = caller.env.clone();
    blocking(move || {
        let mut rules = Vec::new();
        for (source, set) in daemon.permissions.rules(&folder(&params.cwd)?, &*daemon.config.get()?, &env)? {
            for (list, deny) in [(set.allow, false), (set.deny, true)] {
                for rule in list.into_iter().map(|rule| Rule { rule: rule.into(), deny, source }) {
                    if !rules.contains(&rule) {
                        rules.push(rule);
                    }
                }
            }
        }
        Ok(Rules { rules })
    })
    .await
}

pub async fn add(caller: &Caller, AddRule { cwd, rule, deny }: AddRule) -> Result<Rules, Failure> {
    let (daemon, real) = (caller.daemon.clone(), folder(&cwd)?);
    blocking(move || daemon.permissions.save(&Project::find(&real), &[rule], deny)).await?;
    list(caller, ListRules { cwd }).await
}

pub async fn remove(caller: &Caller, RemoveRule { cwd, rule, deny }: RemoveRule) -> Result<Rules, Failure> {
    let (daemon, real) = (caller.daemon.clone(), folder(&cwd)?);
    blocking(move || daemon.permissions.unsave(&Project::find(&real), &rule, deny)).await?;
    list(caller, ListRules { cwd }).await
}

pub async fn trust(caller: &Caller, params: GetTrust) -> Result<Trust, Failure> {
    let daemon = caller.daemon.clone();
    blocking(move || {
        let project = Project::find(&folder(&params.cwd)?);
        let own = OwnFiles::read(&project.root)?;
        Ok(Trust {
            project: wire::path(&project.main),
            trusted: daemon.permissions.trusts(&project, &own)?,
            files: own.files.into_iter().map(|(path, text)| TrustFile { path, text }).collect(),
            digest: own.digest,
        })
    })
    .await
}

pub async fn set_trust(caller: &Caller, SetTrust { cwd, digest }: SetTrust) -> Result<Trust, Failure> {
    let (daemon, real) = (caller.daemon.clone(), folder(&cwd)?);
    blocking(move || daemon.permissions.set_trust(&Project::find(&real), digest)).await?;
    trust(caller, GetTrust { cwd }).await
}
