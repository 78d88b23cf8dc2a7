//! A project's rules, and the trust in its own files.

use base::policy::Project;
use harness_api::{AddRule, Failure, GetTrust, ListRules, RemoveRule, Rule, Rules, SetTrust, Trust, TrustFile};

use super::Caller;
use super::sessions::folder;
use crate::boundary::permissions::OwnFiles;
use crate::host::wire;
use crate::tools::mcp;

pub async fn list(caller: &Caller, params: ListRules) -> Result<Rules, Failure> {
    let mut rules = Vec::new();
    for (source, set) in caller.services.permissions.rules(&folder(&params.cwd)?, &*caller.config()?, &caller.env)? {
        for (list, deny) in [(set.allow, false), (set.deny, true)] {
            for rule in list.into_iter().map(|rule| Rule { rule: rule.into(), deny, source }) {
                if !rules.contains(&rule) {
                    rules.push(rule);
                }
            }
        }
    }
    Ok(Rules { rules })
}

pub async fn add(caller: &Caller, AddRule { cwd, rule, deny }: AddRule) -> Result<Rules, Failure> {
    let project = Project::find(&folder(&cwd)?);
    caller.services.permissions.save(&project, &[rule], deny)?;
    mcp::tie_rules(&*caller.config()?, &caller.services.permissions, &project)?;
    list(caller, ListRules { cwd }).await
}

pub async fn remove(caller: &Caller, RemoveRule { cwd, rule, deny }: RemoveRule) -> Result<Rules, Failure> {
    caller.services.permissions.unsave(&Project::find(&folder(&cwd)?), &rule, deny)?;
    list(caller, ListRules { cwd }).await
}

pub async fn trust(caller: &Caller, params: GetTrust) -> Result<Trust, Failure> {
    let project = Project::find(&folder(&params.cwd)?);
    let own = OwnFiles::read(&project.root)?;
    Ok(Trust {
        project: wire::path(&project.main),
        trusted: caller.services.permissions.trusts(&project, &own)?,
        files: own.files.into_iter().map(|(path, text)| TrustFile { path, text }).collect(),
        digest: own.digest,
    })
}

pub async fn set_trust(caller: &Caller, SetTrust { cwd, digest }: SetTrust) -> Result<Trust, Failure> {
    caller.services.permissions.set_trust(&Project::find(&folder(&cwd)?), digest)?;
    trust(caller, GetTrust { cwd }).await
}
