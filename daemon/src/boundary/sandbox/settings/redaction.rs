//! Takes the logins out of a settings file, and the proxies that would lead a tool around the session's own.

use base::registries::{addresses_without_logins, maven_settings_without_logins, names_login, npmrc_without_logins};
use toml::{Table, Value};

#[derive(Clone, Copy)]
pub enum Format {
    Npm,
    Maven,
    Toml,
    /// One setting a line, which goes on in the lines that are indented below it: INI, YAML and the like.
    Lines,
}

#[derive(Clone, Copy)]
pub struct Redaction {
    pub format: Format,
    /// A proxy that needs a login is never kept.
    pub keeps_proxies: bool,
}

/// The tables at the top of a TOML file whose settings have no telling names.
const LOGIN_TABLES: [&str; 3] = ["http-basic", "pypi-token", "certificates"];

impl Redaction {
    /// Whether there is anything to take out, even in a comment.
    pub fn changes(self, text: &str) -> bool {
        text.lines().any(|line| self.line(line).is_none_or(|kept| kept != line))
    }

    pub fn apply(self, text: &str) -> String {
        match self.format {
            Format::Npm => {
                let is_kept = |line: &&str| line.split_once('=').is_none_or(|(name, _)| !self.drops_proxy(name, line));
                npmrc_without_logins(text).split_inclusive('\n').filter(is_kept).collect()
            }
            Format::Maven => maven_settings_without_logins(text),
            Format::Toml => {
                let mut table: Table = text.parse().unwrap_or_default();
                table.retain(|name, _| !LOGIN_TABLES.contains(&name));
                self.table(&mut table);
                table.to_string()
            }
            Format::Lines => self.lines(text),
        }
    }

    /// A table's own name says nothing, as people name registries and packages freely.
    fn table(self, table: &mut Table) {
        table.retain(|name, value| {
            let is_dropped = names_login(name) || self.drops_proxy(name, value.as_str().unwrap_or_default());
            (!is_dropped || value.is_table() && value.get("value").is_none()) && self.keeps_value(value)
        });
    }

    fn keeps_value(self, value: &mut Value) -> bool {
        match value {
            Value::String(text) => return without_logins(text).map(|kept| *text = kept).is_some(),
            Value::Array(items) => items.retain_mut(|item| self.keeps_value(item)),
            Value::Table(table) => self.table(table),
            _ => {}
        }
        true
    }

    fn lines(self, text: &str) -> String {
        let mut kept = String::new();
        let mut dropped_indent = None;
        for line in text.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with(['#', ';'])) {
            let indent = line.len() - line.trim_start().len();
            if dropped_indent.is_some_and(|above| indent > above) {
                continue;
            }
            let line = self.line(line.split(" #").next().unwrap_or(line));
            dropped_indent = line.is_none().then_some(indent);
            kept.extend(line.map(|line| line + "\n"));
        }
        kept
    }

    /// What is left of a line, which can hold several settings.
    fn line(self, line: &str) -> Option<String> {
        let kept = without_logins(line)?;
        let is_dropped = |name| names_login(name) || self.drops_proxy(name, line);
        (!names(&kept).any(is_dropped)).then_some(kept.clone())
    }

    /// Go calls its registry `GOPROXY`.
    fn drops_proxy(self, name: &str, value: &str) -> bool {
        let is_proxy = name.to_lowercase().ends_with("proxy") && !name.starts_with("GO");
        is_proxy && (!self.keeps_proxies || value.contains('@'))
    }
}

/// The account `git` is no secret, and without it Cargo would take a registry for another.
fn without_logins(value: &str) -> Option<String> {
    let is_for_git = value.contains("ssh://git@") && value.matches("://").count() == 1;
    if is_for_git { Some(value.into()) } else { addresses_without_logins(value) }
}

/// The name that each setting in a line begins with. Of a name with a registry's address before it, only the end counts.
fn names(line: &str) -> impl Iterator<Item = &str> {
    line.split([',', '{']).filter_map(|setting| {
        let setting = setting.trim_start_matches([' ', '\t', '#', ';', '-', '"', '\'']);
        let word = setting.split([' ', '\t', '=', '"', '\'']).next()?.trim_end_matches(':');
        if word.contains("://") { None } else { word.rsplit(':').next().filter(|name| !name.contains('/')) }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxied(format: Format) -> Redaction {
        Redaction { format, keeps_proxies: false }
    }

    #[test]
    fn lines_lose_their_logins_and_proxies_with_all_that_belongs_to_them() {
        for (text, kept) in [
            (
                "[global]\n# https://old:pw@a.test\nproxy = p.test:1\nextra-index-url =\n  https://me:pw@monkey.test/s\n",
                "[global]\nextra-index-url =\n  https://monkey.test/s\n",
            ),
            (
                "npmScopes:\n  a:\n    npmAuthToken: >\n      pw\n    npmRegistryServer: \"https://a.test\" # pw\n",
                "npmScopes:\n  a:\n    npmRegistryServer: \"https://a.test\"\n",
            ),
            ("npmRegistries:\n  //a.test: { npmAuthIdent: \"me:pw\" }\n", "npmRegistries:\n"),
            ("\"//a.test/:_authToken\" pw\nhttps-proxy \"http://p.test\"\nsave-prefix \"~\"\n", "save-prefix \"~\"\n"),
            ("GOPROXY=https://me:pw@a.test,direct\n", "GOPROXY=https://a.test,direct\n"),
        ] {
            assert_eq!(proxied(Format::Lines).apply(text), kept);
            assert!(proxied(Format::Lines).changes(text) && !proxied(Format::Lines).changes(kept), "{text}");
        }
    }

    #[test]
    fn toml_keeps_all_else() {
        let text = r#"
            http = { proxy = "p.test:1", timeout = 5 }
            env = { API_KEY = { value = "pw" }, PLAIN = "a" }
            registries.monkey = { index = "sparse+https://me:pw@a.test/", token = """
                pw""" }
            index = [{ url = "https://me:pw@a.test/simple" }]
            pypi-token.pypi = "pw"
            source.own.registry = "ssh://git@a.test/index"
        "#;
        let kept = r#"
            http.timeout = 5
            env.PLAIN = "a"
            source.own.registry = "ssh://git@a.test/index"
            registries.monkey.index = "sparse+https://a.test/"
            index = [{ url = "https://a.test/simple" }]
        "#;
        assert_eq!(proxied(Format::Toml).apply(text).parse::<Table>(), kept.parse());
        assert_eq!(proxied(Format::Toml).apply("token = \"pw"), "");
    }

    #[test]
    fn with_the_whole_network_a_proxy_stays_unless_it_has_a_login() {
        for format in [Format::Npm, Format::Lines] {
            let redaction = Redaction { format, keeps_proxies: true };
            assert_eq!(
                redaction.apply("proxy=http://p.test\nhttps-proxy=http://me:pw@p.test\n"),
                "proxy=http://p.test\n"
            );
            assert_eq!(proxied(format).apply("proxy=http://p.test\n"), "");
        }
    }
}
