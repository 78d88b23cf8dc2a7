//! Which accounts and models a model's name stands for.

use std::collections::BTreeMap;
use std::fmt;

use super::AccountConfig;

/// As a target's model it is the name that was asked for. At the end of a route's name it is any ending.
const ANY: &str = "*";

type Accounts = BTreeMap<String, AccountConfig>;

#[derive(Default)]
pub struct Routes(BTreeMap<String, Vec<Target>>);

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub account: String,
    pub model: String,
}

impl Routes {
    pub(super) fn add(&mut self, name: &str, targets: &[String], accounts: &Accounts) -> Result<(), String> {
        if targets.is_empty() {
            return Err("needs at least one \"ACCOUNT:MODEL\"".into());
        }
        let targets = targets.iter().map(|text| Target::parse(text, accounts));
        self.0.insert(name.into(), targets.collect::<Result<_, _>>()?);
        Ok(())
    }

    /// A route of this very name comes first, then an account that the name begins with, then the longest pattern.
    pub fn targets(&self, name: &str, accounts: &Accounts) -> Option<Vec<Target>> {
        let filled = |targets: &Vec<Target>| {
            let model = |target: &Target| if target.model == ANY { name.into() } else { target.model.clone() };
            Vec::from_iter(
                targets.iter().map(|target| Target { account: target.account.clone(), model: model(target) }),
            )
        };
        let fits = |(route, _): &(&String, _)| route.strip_suffix(ANY).is_some_and(|start| name.starts_with(start));
        let pattern = || self.0.iter().filter(fits).max_by_key(|(route, _)| route.len()).map(|(_, all)| filled(all));
        self.0.get(name).map(filled).or_else(|| Some(vec![Target::parse(name, accounts).ok()?])).or_else(pattern)
    }

    pub fn all(&self) -> impl Iterator<Item = (&str, &[Target])> {
        self.0.iter().map(|(name, targets)| (name.as_str(), targets.as_slice()))
    }

    /// The names that are no patterns.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str).filter(|name| !name.ends_with(ANY))
    }

    /// The models of an account that routes name.
    pub fn models_of<'a>(&'a self, account: &'a str) -> impl Iterator<Item = &'a str> {
        let targets = self.0.values().flatten().filter(move |target| target.account == account && target.model != ANY);
        targets.map(|target| target.model.as_str())
    }
}

impl Target {
    fn parse(text: &str, accounts: &Accounts) -> Result<Self, String> {
        let (account, model) = text.split_once(':').unwrap_or((text, ""));
        let account = account.trim();
        let model = model.trim();
        let found = accounts.get(account).ok_or_else(|| {
            format!("names the account \"{account}\", which does not exist. Each entry is \"ACCOUNT:MODEL\"")
        })?;
        let model = Some(model).filter(|model| !model.is_empty()).or(found.profile.default_model.as_deref());
        let model = model.ok_or_else(|| format!("names no model of \"{account}\". Write \"{account}:MODEL\""))?;
        Ok(Self { account: account.into(), model: model.into() })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.account, self.model)
    }
}
