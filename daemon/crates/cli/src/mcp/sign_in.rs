//! `mcp login` and `mcp logout`. The browser comes back to this program, also when the daemon is on another computer.

use agent_sdk::Client;
use harness_api::{ListMcpServers, McpAuthorize, McpLogin, McpLogout, McpServerInfo, McpStatus};
use oauth_redirect::{Listener, is_answer};
use url::Url;

use crate::output::{self, Error};
use crate::{Result, computer};

pub async fn login(client: &Client, name: &str, cwd: String, opens_browser: bool, json: bool) -> Result {
    let port = find(client, name, &cwd).await?.and_then(|server| server.callback_port);
    let listener = Listener::preferring(port).await;
    let listener = listener.map_err(|error| Error::failed(format!("Cannot listen for the browser: {error}.")))?;
    let begin = McpLogin { name: name.into(), cwd: Some(cwd.clone()), redirect_uri: listener.url().to_string() };
    let page = Url::parse(&client.call(begin).await?.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let page = page.ok_or_else(|| Error::failed("The sign-in's page is no web address."))?;
    note!("Sign in at this address:");
    if json {
        note!("{page}");
    } else {
        say!("{page}")?;
    }
    note!(
        "If the browser is on another computer, it ends on a page that does not load. Paste that page's address here."
    );
    if opens_browser && let Err(error) = open::that_detached(page.as_str()) {
        note!("No browser could be opened: {error}.");
    }
    let callback = tokio::select! {
        arrived = listener.wait(&page) => arrived.map_err(|error| Error::failed(error.to_string()))?,
        Some(pasted) = pasted(page.clone()) => pasted,
    };
    drop(listener);
    client.call(McpAuthorize { callback: callback.into() }).await?;
    let server = find(client, name, &cwd).await?;
    if json {
        output::json(&server)?;
    }
    match server {
        Some(McpServerInfo { status: McpStatus::Failed | McpStatus::NeedsLogin, error, .. }) => {
            let cause = computer::aimed(&error.unwrap_or_default());
            Err(Error::failed(format!("Signed in, but {name} still fails: {cause}.")))
        }
        _ if json => Ok(()),
        _ => say!("Signed in to {name}. Sessions have its tools from their next message."),
    }
}

pub async fn logout(client: &Client, name: &str, cwd: String, json: bool) -> Result {
    let had_none = find(client, name, &cwd).await?.is_some_and(|it| !it.signed_in && it.status != McpStatus::Failed);
    client.call(McpLogout { name: name.into(), cwd: Some(cwd.clone()) }).await?;
    if json {
        return output::json(&find(client, name, &cwd).await?);
    }
    if had_none { say!("You are not signed in to {name}.") } else { say!("Signed out of {name}.") }
}

async fn find(client: &Client, name: &str, cwd: &str) -> Result<Option<McpServerInfo>> {
    let servers = client.call(ListMcpServers { cwd: Some(cwd.into()), ..Default::default() }).await?.servers;
    Ok(servers.into_iter().find(|server| server.name == name && server.status != McpStatus::Untrusted))
}

/// The first line of the input that ends this sign-in, or None at the input's end.
async fn pasted(page: Url) -> Option<Url> {
    let (sender, found) = tokio::sync::oneshot::channel();
    // A read of the input cannot be cancelled, and the runtime would wait for a thread of its own.
    std::thread::spawn(move || {
        for line in std::io::stdin().lines().map_while(std::io::Result::ok) {
            let line = line.trim().trim_matches(['"', '\'']);
            // Some browsers leave the scheme out of what is copied.
            let whole =
                if line.contains("://") && line.starts_with("http") { line.into() } else { format!("http://{line}") };
            match Url::parse(&whole).ok().filter(|url| is_answer(&page, url)) {
                Some(url) => return drop(sender.send(url)),
                None if line.is_empty() => {}
                None => note!("That is not the address at which this sign-in ended. It has code= and state= in it."),
            }
        }
    });
    found.await.ok()
}
