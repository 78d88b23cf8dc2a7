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
    ".cargo/env",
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
    ".local/share/pnpm/global",
    ".local/share/pnpm/nodejs",
    ".local/share/pypoetry/python",
    ".local/share/pypoetry/venv",
    ".local/share/uv/python",
    ".local/share/uv/tools",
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
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "PIP_CERT",
    "CARGO_HTTP_CAINFO",
];

/// Beside a `bin` folder on the path.
pub const BESIDE_BIN: &[&str] = &["lib", "lib64", "libexec", "include", "pyvenv.cfg"];

/// Folders that tools write as they go, and that also hold tokens. Each project has its own, which begins empty.
pub const PRIVATE: &[&str] = &[".cache", ".npm", ".yarn", ".gradle", ".local/state"];

/// Variables that name more of the same.
pub const PRIVATE_VARIABLES: &[&str] = &["CARGO_TARGET_DIR"];

/// Cargo's own locks and records, by which two commands keep from unpacking the same crate at once.
pub const CARGO_LOCKS: &[&str] = &[".cargo/.package-cache", ".cargo/.package-cache-mutate", ".cargo/.global-cache"];

pub const PNPM_STORE: &str = ".local/share/pnpm/store";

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
    PNPM_STORE,
    ".cache/ms-playwright",
    ".cache/Cypress",
    ".cache/puppeteer",
    ".cache/node/corepack",
];

/// Folders that hold one environment for each project or tool. Even `uvx` writes to uv's.
pub const ENVIRONMENTS: &[&str] = &[
    ".cache/pypoetry/virtualenvs",
    ".local/share/virtualenvs",
    ".virtualenvs",
    ".local/share/uv/tools",
    ".local/share/pnpm/.tools",
];

/// Each mount slows every command. So where the person has no such folder, the project gets one only if its program is on
/// the path.
pub const ONLY_FOR: &[(&str, &str)] = &[
    (".bun/install/cache", "bun"),
    ("go/pkg", "go"),
    (".nuget/packages", "dotnet"),
    (".local/share/virtualenvs", "pipenv"),
    (".local/share/uv/tools", "uv"),
    (".local/share/pnpm/.tools", "pnpm"),
];

/// The start of a usual path, and a variable that moves it.
pub const MOVED: &[(&str, &str)] = &[
    (".cache", "XDG_CACHE_HOME"),
    (".config", "XDG_CONFIG_HOME"),
    (".local/share", "XDG_DATA_HOME"),
    (".local/state", "XDG_STATE_HOME"),
    (".cargo", "CARGO_HOME"),
    (".gradle", "GRADLE_USER_HOME"),
    (".nuget/packages", "NUGET_PACKAGES"),
    (".cache/go-build", "GOCACHE"),
    ("go", "GOPATH"),
    (".npm", "npm_config_cache"),
    (".npm", "NPM_CONFIG_CACHE"),
    (".npmrc", "npm_config_userconfig"),
    (".npmrc", "NPM_CONFIG_USERCONFIG"),
    (".local/share/pnpm", "PNPM_HOME"),
    (PNPM_STORE, "npm_config_store_dir"),
    (PNPM_STORE, "pnpm_config_store_dir"),
    (".cache/yarn", "YARN_CACHE_FOLDER"),
    (".cache/node/corepack", "COREPACK_HOME"),
    (".cache/ms-playwright", "PLAYWRIGHT_BROWSERS_PATH"),
    (".volta", "VOLTA_HOME"),
    (".asdf", "ASDF_DATA_DIR"),
    (".cache/pip", "PIP_CACHE_DIR"),
    (".config/pip/pip.conf", "PIP_CONFIG_FILE"),
    (".local/share/pipx", "PIPX_HOME"),
    (".cache/uv", "UV_CACHE_DIR"),
    (".config/uv/uv.toml", "UV_CONFIG_FILE"),
    (".local/share/uv/python", "UV_PYTHON_INSTALL_DIR"),
    (".local/share/uv/tools", "UV_TOOL_DIR"),
    (".cache/pypoetry", "POETRY_CACHE_DIR"),
    (".cache/pypoetry/virtualenvs", "POETRY_VIRTUALENVS_PATH"),
    (".config/pypoetry", "POETRY_CONFIG_DIR"),
    (".local/share/pypoetry", "POETRY_HOME"),
    (".virtualenvs", "WORKON_HOME"),
    (".cache/pre-commit", "PRE_COMMIT_HOME"),
];

/// The same for a setting in one of the person's files.
pub const MOVED_IN_FILES: &[(&str, &str, &str)] = &[
    (".npm", ".npmrc", "cache"),
    (PNPM_STORE, ".npmrc", "store-dir"),
    (PNPM_STORE, ".config/pnpm/rc", "store-dir"),
    (PNPM_STORE, ".config/pnpm/config.yaml", "storeDir"),
    (".cache/uv", ".config/uv/uv.toml", "cache-dir"),
    (".cache/pypoetry", ".config/pypoetry/config.toml", "cache-dir"),
    (".cache/pypoetry/virtualenvs", ".config/pypoetry/config.toml", "path"),
    (".m2/repository", ".m2/settings.xml", "localRepository"),
];
