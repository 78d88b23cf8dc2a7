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

/// Folders that tools write as they go, and that also hold tokens. Each project has its own, which begins empty.
pub const PRIVATE: &[&str] = &[".cache", ".npm", ".yarn", ".gradle", ".local/state"];

/// Variables that name more of the same.
pub const PRIVATE_VARIABLES: &[&str] = &["CARGO_TARGET_DIR"];

/// Caches without which a tool is only slower. What a command put into the person's would be run later, outside the
/// sandbox, so this list and the next two are lent beneath a private layer.
pub const CACHES: &[&str] = &[
    ".npm/_cacache",
    ".npm/_npx",
    ".yarn/berry/cache",
    ".bun/install/cache",
    ".gradle/caches",
    ".gradle/wrapper",
    ".cache/yarn",
    ".cache/pnpm",
    ".cache/node-gyp",
    ".cache/pip",
    ".cache/uv",
    ".cache/pypoetry/cache",
    ".cache/pypoetry/artifacts",
    ".cache/pre-commit",
    ".cache/go-build",
];

/// Stores of downloaded packages, which a project needs in order to build.
pub const STORES: &[&str] = &[
    ".cargo/registry",
    ".cargo/git",
    "go/pkg",
    ".m2/repository",
    ".m2/wrapper",
    ".nuget/packages",
    ".local/share/pnpm/store",
    ".cache/ms-playwright",
    ".cache/node/corepack",
];

/// Folders that hold one environment for each project.
pub const ENVIRONMENTS: &[&str] = &[".cache/pypoetry/virtualenvs", ".local/share/virtualenvs", ".virtualenvs"];

/// The start of some of those paths, and the variable that moves it. The first that is set counts.
pub const MOVED: &[(&str, &str)] = &[
    (".cargo", "CARGO_HOME"),
    (".npm", "npm_config_cache"),
    (".gradle", "GRADLE_USER_HOME"),
    (".cache/pip", "PIP_CACHE_DIR"),
    (".cache/uv", "UV_CACHE_DIR"),
    (".cache/pypoetry", "POETRY_CACHE_DIR"),
    (".cache/pre-commit", "PRE_COMMIT_HOME"),
    (".cache", "XDG_CACHE_HOME"),
    (".local/share", "XDG_DATA_HOME"),
];
