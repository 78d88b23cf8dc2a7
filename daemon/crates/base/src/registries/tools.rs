//! Knows which of each package manager's settings and variables name a registry or a proxy. Where a tool publishes to
//! is neither.

use std::collections::HashSet;

use super::formats::{self, Setting};
use super::maven;

/// A kind of settings file.
#[derive(Clone, Copy)]
pub enum Tool {
    Npm,
    Pnpm,
    ClassicYarn,
    Yarn,
    Bun,
    Pip,
    Requirements,
    Uv,
    Poetry,
    Pyproject,
    Pipenv,
    Conda,
    Cargo,
    Maven,
    Gradle,
    Go,
    Gem,
}

/// Values as they are written, which can be lists and can have variables.
#[derive(Default)]
pub struct Named {
    pub registries: Vec<String>,
    /// The one for HTTPS is first.
    pub proxies: Vec<String>,
}

// In these lists a slash stands between the names that lead to a value, and a star for any part of a name.
const NPM: &str = "registry @*:registry";
const NPM_PROXIES: &str = "https-proxy proxy";
const PIP: &str = "index-url extra-index-url find-links";
const UV: &str = "index/url index-url extra-index-url find-links pip/index-url pip/extra-index-url pip/find-links";
const PYPROJECT: &str = "tool/uv/index/url tool/uv/index-url tool/uv/extra-index-url tool/uv/find-links \
    tool/uv/pip/index-url tool/uv/pip/extra-index-url tool/poetry/source/url tool/pdm/source/url";
const CONDA: &str = "channels default_channels channel_alias custom_channels/* custom_multichannels/* \
    mirrored_channels/*";
const BUN: &str = "install/registry install/registry/url install/scopes/* install/scopes/*/url";
const VARIABLES: &str = "npm_config_registry npm_config_@*:registry pnpm_config_registry yarn_registry \
    yarn_npm_registry_server bun_config_registry corepack_npm_registry jsr_url pip_index_url pip_extra_index_url \
    pip_find_links uv_index uv_default_index uv_index_url uv_extra_index_url uv_find_links poetry_repositories_*_url \
    poetry_pypi_mirror_url pipenv_pypi_mirror pdm_pypi_url conda_channels conda_channel_alias conda_default_channels \
    cargo_registries_*_index mvnw_repourl goproxy gosumdb hex_mirror pub_hosted_url";
const PROXY_VARIABLES: &str =
    "npm_config_https_proxy npm_config_proxy yarn_https_proxy yarn_http_proxy pip_proxy cargo_http_proxy";

impl Tool {
    pub fn named_in(self, text: &str) -> Named {
        let has_any = |signs: &[&str]| signs.iter().any(|sign| text.contains(sign));
        match self {
            Self::Maven => maven::named_in(text),
            Self::Gradle => gradle(&formats::assignments(text)),
            // This runs for every command, and most files need no parsing to see that they name nothing.
            _ if !has_any(&["://", "$", "roxy"]) => Named::default(),
            Self::Pyproject if !has_any(&["index", "source", "find-links"]) => Named::default(),
            Self::Npm => pick(&formats::assignments(text), NPM, NPM_PROXIES),
            Self::Pnpm => pick(&formats::yaml(text), "registry registries/*", "httpsProxy httpProxy proxy"),
            Self::ClassicYarn => pick(&formats::options(text), NPM, NPM_PROXIES),
            Self::Yarn => {
                pick(&formats::yaml(text), "npmRegistryServer npmScopes/*/npmRegistryServer", "httpsProxy httpProxy")
            }
            Self::Bun => pick(&formats::toml(text), BUN, ""),
            Self::Pip => pick(&formats::python_ini(text), PIP, "proxy"),
            Self::Requirements => pick(&formats::options(text), "i f index-url extra-index-url find-links", ""),
            Self::Uv => pick(&formats::toml(text), UV, "https-proxy http-proxy"),
            Self::Poetry => pick(&formats::toml(text), "repositories/*/url plugins/pypi_mirror/url", ""),
            Self::Pyproject => pick(&formats::toml(text), PYPROJECT, ""),
            Self::Pipenv => pick(&formats::toml(text), "source/url", ""),
            Self::Conda => pick(&formats::yaml(text), CONDA, "proxy_servers/https proxy_servers/http"),
            Self::Cargo => cargo(&formats::toml(text)),
            Self::Go => pick(&formats::assignments(text), "GOPROXY GOSUMDB", ""),
            Self::Gem => pick(&formats::yaml(text), ":sources sources", "http_proxy :http_proxy"),
        }
    }
}

pub fn named_by_variables(variables: &[(&str, &str)]) -> Named {
    let setting = |(name, value): &(&str, &str)| Setting { names: vec![name.to_lowercase()], value: (*value).into() };
    let candidates = variables.iter().filter(|(_, value)| value.contains([':', '.']));
    pick(&candidates.map(setting).collect::<Vec<_>>(), VARIABLES, PROXY_VARIABLES)
}

fn pick(settings: &[Setting], registries: &str, proxies: &str) -> Named {
    let mut named = Named { registries: values(settings, registries), proxies: values(settings, proxies) };
    // Poetry keeps the places that it uploads to among its repositories.
    named.registries.retain(|address| !address.trim_end_matches('/').ends_with("pypi.org/legacy"));
    named
}

fn values(settings: &[Setting], wanted: &str) -> Vec<String> {
    let fits = |pattern: &str, name: &String| match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == name,
    };
    let mut found = Vec::new();
    for path in wanted.split_whitespace() {
        let path: Vec<&str> = path.split('/').collect();
        let is_wanted = |it: &&Setting| {
            it.names.len() == path.len() && path.iter().zip(&it.names).all(|(pattern, name)| fits(pattern, name))
        };
        found.extend(settings.iter().filter(is_wanted).map(|it| it.value.clone()));
    }
    found
}

/// People keep several sources to choose from. Only one that replaces another is used.
fn cargo(settings: &[Setting]) -> Named {
    let mut named = pick(settings, "registries/*/index", "http/proxy");
    let chosen: HashSet<String> = values(settings, "source/*/replace-with").into_iter().collect();
    for Setting { names, value } in settings {
        if matches!(&names[..], [table, name, key] if table == "source" && key == "registry" && chosen.contains(name)) {
            named.registries.push(value.clone());
        }
    }
    named
}

fn gradle(settings: &[Setting]) -> Named {
    let proxy = |scheme: &str| {
        let part = |name: &str| values(settings, &format!("systemProp.{scheme}.proxy{name}")).pop();
        let port = part("Port").unwrap_or_else(|| if scheme == "https" { "443" } else { "80" }.into());
        maven::proxy_address(&part("Host")?, &port, part("User").as_deref(), part("Password").as_deref())
    };
    Named { registries: Vec::new(), proxies: ["https", "http"].into_iter().filter_map(proxy).collect() }
}
