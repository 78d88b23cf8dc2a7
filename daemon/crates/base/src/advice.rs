//! The next steps that depend on where a message is read. Each is written once, with its words for a terminal and its
//! words for the window. Messages are made and stored in the first, and [`for_window`] turns them into the second.

/// The most bytes that a value such as a name or an address can have.
const LONGEST_VALUE: usize = 600;

/// In both texts `{0}` and `{1}` stand for values. In the first they come in order, and neither first nor last.
pub struct Advice {
    terminal: &'static str,
    window: &'static str,
}

macro_rules! advice {
    ($list:ident: $($name:ident $terminal:literal => $window:literal,)*) => {
        $(pub const $name: Advice = Advice { terminal: $terminal, window: $window };)*
        const $list: &[Advice] = &[$($name),*];
    };
}

advice! { ANYWHERE:
    CHOOSE_PROVIDER
        "Run `horon-agent setup`. Or set provider.default_provider, or pass --provider-profile, or --base-url with --model."
        => "Add one in the settings, or make one the default there.",
    CHOOSE_MODEL "Pass --model, or set default_model under [providers.{0}] or [provider] in config.toml."
        => "Choose one for {0}.",
    ADD_PROFILE "Add [providers.{0}] to config.toml." => "Add it in the settings.",
    MOVE_SESSION "choose a model for it, or pass --provider-profile." => "choose a model for it.",
    LIST_MODELS "`horon-agent models` lists the models that it has." => "Choose another model.",
    DOWNLOAD_MODEL "Run `horon-agent models local {0}`." => "Edit its provider in the settings, which downloads it.",

    GIVE_KEY "Set api_key_env or api_key_command in config.toml, or run `horon-agent auth set {0}`."
        => "Paste one, or name a variable or a command that gives it.",
    EXPORT_KEY "has no key. Set {0}, or run `horon-agent auth set {1}`."
        => "has no key, as {0} is not set. Paste one, or export that variable and start Horon again.",
    NAME_KEY "Set api_key_env or api_key_command in config.toml." => "Name a variable or a command that gives it.",
    CHECK_KEY "Check the key of the profile \"{0}\", or store one with `horon-agent auth set {1}`."
        => "Check the key, and that it belongs to this provider.",
    CHECK_VARIABLE "Check the key in {0}, or store one with `horon-agent auth set {1}`."
        => "Check the key, and that it belongs to this provider.",
    FORCE_KEY "Copy the key again, or pass --force to store it anyway." => "Copy the key again.",
    KEY_COMMAND "The api_key_command of the profile" => "The key's command of the profile",
    WITHOUT_KEYCHAIN
        "Without one, name a variable that holds the key in api_key_env, or a command that prints it in \
         api_key_command, under [providers.{0}] in config.toml."
        => "Unlock it and try again, or take the key from a variable or a command.",

    CHECK_SERVER "Check that the server is running, or correct base_url of the profile \"{0}\"."
        => "Check the address, and that the server is running.",
    CHECK_NETWORK "Check the network, any proxy, and base_url of the profile \"{0}\"."
        => "Check the address, the network and any proxy.",
    CHECK_PATH "Check base_url ({0}); for most servers it ends in /v1."
        => "Check the address; for most servers it ends in /v1.",
    USE_CHAT "set api = \"chat\" under [providers.{0}]." => "choose the chat format for this provider.",
    USE_FORMAT "Set api = \"{0}\" under [providers.{1}] in config.toml." => "Choose the {0} format for this provider.",
    ROUTER_TAKES_CHAT "The router takes api = \"chat\" for every account: set that under [providers.{0}]."
        => "The router takes the chat format for every account: choose that for this provider.",

    TRUST "until you trust them: `horon-agent trust`." => "until you trust them under Settings, Permissions.",
    AND_TRUST "and run `horon-agent trust`." => "and trust it under Settings, Permissions.",
    GIVE_TRUST "Give it with `horon-agent trust`." => "Give it under Settings, Permissions.",
    REVOKE_TRUST "run `horon-agent trust --revoke`." => "withdraw your trust under Settings, Permissions.",
    IMPORT_HOOKS "`horon-agent import claude` copies it." => "Copy it under Settings, Import.",
    MCP_SIGN_IN "Run `horon-agent mcp login {0}`, or sign in under Settings, MCP servers"
        => "Sign in under Settings, MCP servers",
    IMPORTED_SIGN_IN "If it wants a sign-in, run `horon-agent mcp login {0}`"
        => "If it wants a sign-in, give that under Settings, MCP servers",

    SIGN_IN "Sign in with `horon-agent login URL`." => "Sign in under Settings, Computers.",
    SIGN_IN_AGAIN "Sign in again with `horon-agent login {0}`." => "Sign in again under Settings, Computers.",
    PUBLISH "Publish this computer first, with `horon-agent remote publish`."
        => "Publish this computer first, under Settings, Computers.",
    SET_DESTINATION "Set one with `horon-agent cloud sessions configure`." => "Set one under Settings, Privacy.",
}

// These fit under a turn that has failed. A test of a provider or a drafted text has nothing to continue.
advice! { OUTSIDE_TURNS:
    CONTINUE "Nothing is lost: continue the session to try again, or choose another model."
        => "Try again, or choose another model.",
    CONTINUE_LATER "Nothing is lost: continue the session in about {0} min." => "Try again in about {0} min.",
}

/// Where in the window a message is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Conversation,
    Elsewhere,
}

/// The message, with each piece of advice in it in the window's words.
pub fn for_window(message: &str, place: Place) -> String {
    let more = if place == Place::Elsewhere { OUTSIDE_TURNS } else { &[] };
    ANYWHERE.iter().chain(more).fold(message.to_owned(), |text, advice| advice.reworded(&text))
}

impl Advice {
    /// The words for a terminal, of advice that has no values.
    pub const fn text(&self) -> &'static str {
        self.terminal
    }

    /// The words for a terminal.
    pub fn with(&self, values: &[&str]) -> String {
        fill(self.terminal, values)
    }

    fn reworded(&self, mut text: &str) -> String {
        let mut pieces = fixed_pieces(self.terminal);
        let opening = pieces.next().unwrap_or_default();
        let mut done = String::new();
        while let Some((before, after)) = text.split_once(opening) {
            let (words, rest) = match values_in(after, pieces.clone()) {
                Some((values, rest)) => (fill(self.window, &values), rest),
                None => (opening.to_owned(), after),
            };
            done.extend([before, &words]);
            text = rest;
        }
        done + text
    }
}

/// The text around the values.
fn fixed_pieces(template: &str) -> impl Iterator<Item = &str> + Clone {
    template.split("{0}").flat_map(|part| part.split("{1}"))
}

/// What stands before each of the pieces, and what follows the last.
fn values_in<'a, 'b>(mut text: &'a str, pieces: impl Iterator<Item = &'b str>) -> Option<(Vec<&'a str>, &'a str)> {
    let mut values = Vec::new();
    for piece in pieces {
        let (value, rest) = text.split_once(piece)?;
        if value.len() > LONGEST_VALUE || value.contains('\n') {
            return None;
        }
        values.push(value);
        text = rest;
    }
    Some((values, text))
}

fn fill(template: &str, values: &[&str]) -> String {
    let value = |index: usize| values.get(index).copied().unwrap_or_default();
    let parts: Vec<String> = template.split("{0}").map(|part| part.replace("{1}", value(1))).collect();
    parts.join(value(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_advice_becomes_its_own_words_and_names_no_command_there() {
        let values = ["a {1} name", "b"];
        for advice in ANYWHERE.iter().chain(OUTSIDE_TURNS) {
            let reworded = for_window(&format!("Cause. {} More.", advice.with(&values)), Place::Elsewhere);
            assert_eq!(reworded, format!("Cause. {} More.", fill(advice.window, &values)));
            assert!(!["horon-agent", " --", "config.toml"].iter().any(|it| reworded.contains(it)), "{reworded}");
        }
    }

    #[test]
    fn what_only_begins_like_advice_stays_and_a_turn_can_be_continued() {
        for text in ["Check the key in your wallet.", CONTINUE.text()] {
            assert_eq!(for_window(text, Place::Conversation), text);
        }
    }
}
