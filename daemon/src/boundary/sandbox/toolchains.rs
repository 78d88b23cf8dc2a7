//! What everyday tools need besides the project, as data. Paths are below the user's home.

/// Toolchains and their settings, to read.
pub const READ: &[&str] = &[
    ".gitconfig",
    ".gitignore",
    ".gitignore_global",
    ".config/git",
    ".rustup",
    ".cargo/bin",
    ".cargo/config.toml",
    ".cargo/config",
    ".nvm",
    ".volta",
    ".bun/bin",
    ".deno",
    ".pyenv",
    ".rbenv",
    ".asdf",
    ".tool-versions",
    ".sdkman",
    ".dotnet",
    ".ghcup",
    ".nix-profile",
    ".pip",
    ".config/pip",
    ".config/uv",
    ".config/go",
    ".config/mise",
    ".local/lib",
    ".local/pipx",
    ".local/share/fnm",
    ".local/share/mise",
    ".local/share/pipx",
    ".local/share/pnpm",
    ".local/share/uv",
    "miniconda3",
    "miniforge3",
    "anaconda3",
];

/// Where the person's own programs usually are, whether or not this client has them on its path.
pub const PROGRAMS: &[&str] = &["bin", ".local/bin", "go/bin", ".npm-global", ".local/share/llama.cpp"];

/// Variables that name more of the same.
pub const READ_VARIABLES: &[&str] = &[
    "RUSTUP_HOME",
    "JAVA_HOME",
    "GOROOT",
    "NVM_DIR",
    "PYENV_ROOT",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "PIP_CONFIG_FILE",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
];

/// Beside a `bin` folder on the path.
pub const BESIDE_BIN: &[&str] = &["lib", "lib64", "libexec", "include", "pyvenv.cfg"];

/// Caches that tools write as they go. Each project has its own: what a command put into the user's would be run
/// later, outside the sandbox.
pub const PRIVATE: &[&str] = &[".cache", ".npm", ".yarn", ".bun/install", ".gradle", ".local/state"];

/// Stores of downloaded packages. The user's is lent for reading until a command with network has filled the project's.
pub const DOWNLOADS: &[&str] = &[
    ".cargo/registry",
    ".cargo/git",
    "go/pkg",
    ".m2/repository",
    ".nuget/packages",
    ".cache/ms-playwright",
    ".cache/node/corepack",
];

/// An `.npmrc` without its logins: the registries and proxies that it names are still needed.
pub fn without_logins(npmrc: &str) -> String {
    let is_login = |line: &&str| {
        ["_auth", "_password", "token", "key", "cert="].iter().any(|sign| line.to_lowercase().contains(sign))
    };
    let has_password = |line: &&str| line.split_once("://").is_some_and(|(_, rest)| rest.contains('@'));
    npmrc.lines().filter(|line| !is_login(line) && !has_password(line)).flat_map(|line| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_npmrc_keeps_its_registries_and_loses_its_logins() {
        let kept = "registry=https://r.example/\n@team:registry=https://t.example/\n";
        let logins = "//r.example/:_authToken=abc\r\n_password=x\nproxy=http://me:pw@p.example\n";
        assert_eq!(super::without_logins(&format!("{logins}{kept}")), kept);
    }
}
