//! The keys that exist, for suggestions and for checking the manual. `*` stands for a name of the person's choosing.

pub const KEYS: &[&str] = &[
    "provider.default_provider",
    "provider.default_model",
    "provider.max_turn_cost",
    "providers.*.former_names",
    "providers.*.preset",
    "providers.*.base_url",
    "providers.*.api",
    "providers.*.local_model",
    "providers.*.auth",
    "providers.*.auth_header",
    "providers.*.api_key_env",
    "providers.*.api_key_command",
    "providers.*.default_model",
    "providers.*.context_window",
    "providers.*.roles.title",
    "providers.*.roles.worker",
    "providers.*.roles.image",
    "providers.*.headers",
    "providers.*.extra_body",
    "providers.*.image_body",
    "providers.*.prices.*.input",
    "providers.*.prices.*.cached",
    "providers.*.prices.*.cache_write",
    "providers.*.prices.*.output",
    "mcp.*.command",
    "mcp.*.args",
    "mcp.*.env",
    "mcp.*.url",
    "mcp.*.headers",
    "mcp.*.bearer_token_env",
    "mcp.*.cwd",
    "mcp.*.timeout_seconds",
    "mcp.*.idle_seconds",
    "mcp.*.projects",
    "mcp.*.oauth.client_id",
    "mcp.*.oauth.client_secret_env",
    "mcp.*.oauth.client_metadata_url",
    "mcp.*.oauth.auth_server_metadata_url",
    "mcp.*.oauth.scopes",
    "mcp.*.oauth.callback_port",
    "plugins.*",
    "storage.sync",
    "restore.max_bytes",
    "restore.max_days",
    "permissions.allow",
    "permissions.deny",
    "sandbox.read",
    "sandbox.write",
    "tools.generate_image",
    "tools.brave_search_url",
    "telemetry.endpoint",
    "telemetry.share_transcripts",
];

/// Whether `path` is one of the keys, or a table that holds one.
pub fn is_known(path: &[String], keys: &[&str]) -> bool {
    keys.iter().any(|key| {
        let mut parts = key.split('.');
        path.iter().all(|part| parts.next().is_some_and(|known| known == "*" || known == part))
    })
}

/// Says that the key at `path` is unknown, and what may have been meant.
pub fn warning(path: &[String], keys: &[&str]) -> String {
    format!("The key {} is unknown and has no effect.{}", path.join("."), hint(path, keys).unwrap_or_default())
}

/// A sentence, after a space, on what an unknown key may have been meant as.
pub fn hint(path: &[String], keys: &[&str]) -> Option<String> {
    let (name, table) = path.split_last()?;
    let sibling = |key: &&str| {
        let mut parts = key.split('.');
        table
            .iter()
            .all(|part| parts.next().is_some_and(|known| known == "*" || known == part))
            .then(|| parts.next())?
            .map(str::to_owned)
    };
    let scored =
        keys.iter().filter_map(sibling).map(|known| (strsim::jaro_winkler(&name.to_lowercase(), &known), known));
    let nearest = scored.max_by(|one, other| one.0.total_cmp(&other.0)).filter(|(score, _)| *score > 0.8);
    let home = keys.iter().find_map(|key| key.strip_suffix(name.as_str())?.strip_suffix('.'));
    match (home, nearest) {
        (Some(home), _) => Some(format!(" It belongs under [{}].", home.replace('*', "NAME"))),
        (_, Some((_, nearest))) => Some(format!(" Did you mean {nearest}?")),
        _ => None,
    }
}
