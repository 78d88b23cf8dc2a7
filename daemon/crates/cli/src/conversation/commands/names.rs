//! Decides whether a message that begins with `/` is a command of the conversation, one of the person's own, a slip of
//! the finger, or words for the model. Where the window has a rule for it, this is the same.

use harness_api::{Catalog, FindFiles, GetCatalog, ListMcpOffers};

use super::Context;
use super::table::{self, Command};

/// No command has a longer name, and comparing one costs its length.
const LONGEST_NAME: usize = 200;
/// As much as a title or a path may have.
const ARGUMENT_BYTES: usize = 4000;

/// A message that has the form of a command. A path such as `/usr/bin` or `/notes.txt` has not.
pub struct Typed<'a> {
    name: &'a str,
    /// With the space that parts it from the name.
    rest: &'a str,
}

pub enum Meaning {
    Command(&'static Command),
    Message,
    Refused(String),
}

impl<'a> Typed<'a> {
    pub fn of(text: &'a str) -> Option<Self> {
        let text = text.strip_prefix('/')?;
        let (name, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
        let is_name = name.len() <= LONGEST_NAME && name.chars().all(|c| c.is_alphanumeric() || "_-:?".contains(c));
        (is_name && (!name.is_empty() || rest.trim().is_empty())).then_some(Self { name, rest })
    }

    pub fn arguments(&self) -> &'a str {
        self.rest.trim()
    }

    pub fn builtin(&self) -> Option<&'static Command> {
        table::named(&if matches!(self.name, "" | "?") { "help".into() } else { self.name.to_lowercase() })
    }
}

pub async fn meaning(context: &Context, typed: &Typed<'_>) -> Meaning {
    if typed.builtin().is_some() && typed.rest.is_empty() {
        return decide(typed, &[]);
    }
    let own = match context.client.call(GetCatalog { cwd: context.cwd.clone() }).await {
        Ok(catalog) => own_names(catalog),
        Err(_) if typed.builtin().is_some() => Vec::new(),
        Err(error) => return Meaning::Refused(format!("Your commands cannot be looked up. {error}")),
    };
    match decide(typed, &own) {
        Meaning::Refused(_) if typed.builtin().is_none() && is_beyond_catalog(context, typed.name).await => {
            Meaning::Message
        }
        meaning => meaning,
    }
}

/// `own` are the names that the daemon would expand, or refuse with a cause of its own.
fn decide(typed: &Typed, own: &[String]) -> Meaning {
    let name = typed.name;
    let arguments = typed.arguments();
    // `/commit` also stands for `/git:commit`.
    let is_own = own.iter().any(|own| format!(":{own}").ends_with(&format!(":{name}")));
    match typed.builtin() {
        Some(_) if is_own && !typed.rest.is_empty() => Meaning::Message,
        Some(command) if command.arguments.is_empty() && !arguments.is_empty() => {
            Meaning::Refused(format!("/{name} takes nothing after its name."))
        }
        Some(_) if arguments.contains('\n') => Meaning::Refused(format!("/{name} takes only one line.")),
        Some(_) if arguments.len() > ARGUMENT_BYTES => Meaning::Refused(format!("That is too long for /{name}.")),
        Some(command) => Meaning::Command(command),
        None if is_own => Meaning::Message,
        None if table::WINDOW_ONLY.contains(&name.to_lowercase().as_str()) => {
            Meaning::Refused(format!("/{name} is a command of the window. /help lists those of the terminal."))
        }
        None => match nearest(name, own) {
            Some(meant) => Meaning::Refused(format!("There is no command /{name}. Did you mean /{meant}?")),
            // Such as "/tmp is full".
            None if arguments.split_whitespace().nth(1).is_some() => Meaning::Message,
            None => Meaning::Refused(format!("There is no command /{name}. Typing / lists them.")),
        },
    }
}

fn nearest<'a>(name: &str, own: &'a [String]) -> Option<&'a str> {
    let name = name.to_lowercase();
    let distance = |known: &&str| strsim::osa_distance(&known.to_lowercase(), &name);
    let known = table::all().map(|command| command.name).chain(own.iter().map(String::as_str));
    known.filter(|known| distance(known) <= 1 + known.len() / 7).min_by_key(distance)
}

fn own_names(Catalog { commands, skills, left_out, warnings, .. }: Catalog) -> Vec<String> {
    let mut names: Vec<String> = commands.into_iter().map(|command| command.name).collect();
    for skill in skills.iter().filter(|skill| !skill.model_only) {
        names.push(skill.name.clone());
        names.extend(name_of_file(&skill.path));
    }
    // Of a broken file the daemon says what is wrong with it.
    let broken = left_out.iter().filter(|file| warnings.iter().any(|warning| warning.starts_with(&file.path)));
    names.extend(broken.filter_map(|file| name_of_file(&file.path)));
    names
}

/// The name that a skill has by its folder, or a command by its file.
fn name_of_file(path: &str) -> Option<String> {
    let mut parts = path.rsplit(['/', '\\']);
    match parts.next()? {
        "SKILL.md" => parts.next().map(String::from),
        file => file.strip_suffix(".md").filter(|_| parts.any(|folder| folder == "commands")).map(String::from),
    }
}

/// The daemon also expands the prompts of MCP servers, and the skills of the project's other folders.
async fn is_beyond_catalog(context: &Context, name: &str) -> bool {
    let cwd = context.cwd.clone();
    let bare = name.rsplit(':').next().unwrap_or(name);
    let file = format!("skills/{bare}/SKILL.md");
    let found = context.client.call(FindFiles { cwd: cwd.clone(), query: file.clone(), limit: None }).await;
    let is_nested = |path: &String| path.replace('\\', "/").ends_with(&file) && !path.starts_with('.');
    if name.starts_with("mcp__") || found.is_ok_and(|found| found.paths.iter().any(is_nested)) {
        return true;
    }
    name.contains(':') && {
        let offers = context.client.call(ListMcpOffers { cwd }).await;
        offers.is_ok_and(|offers| offers.prompts.iter().any(|prompt| prompt.command == name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> String {
        let own = ["review", "git:commit", "diff"].map(String::from);
        match Typed::of(text).map_or(Meaning::Message, |typed| decide(&typed, &own)) {
            Meaning::Command(command) => command.name.into(),
            Meaning::Message => "message".into(),
            Meaning::Refused(cause) => cause,
        }
    }

    #[test]
    fn a_command_is_known_by_its_name_in_any_case() {
        let texts = ["/undo", "/UNDO", "/undo \n", "/exit", "/clear", "/plan", "/model a:b", "/", "/?"];
        assert_eq!(texts.map(read), ["undo", "undo", "undo", "exit", "clear", "plan", "model", "help", "help"]);
    }

    #[test]
    fn paths_sentences_and_the_persons_own_commands_are_messages() {
        let texts =
            ["/usr/bin/env fails", "/new/file", "/undo.rs", "/tmp is full", " /undo", "/ or not", "// note", "undo"];
        for text in texts.into_iter().chain(["/review", "/review 12", "/commit", "/git:commit now"]) {
            assert_eq!(read(text), "message", "{text}");
        }
    }

    #[test]
    fn a_space_after_a_shared_name_means_the_persons_own() {
        assert_eq!(["/diff", "/diff ", "/diff a.rs"].map(read), ["diff", "message", "message"]);
    }

    #[test]
    fn a_slip_is_never_a_message() {
        assert_eq!(read("/undp"), "There is no command /undp. Did you mean /undo?");
        assert_eq!(read("/reveiw the last commit"), "There is no command /reveiw. Did you mean /review?");
        assert_eq!(read("/init"), "There is no command /init. Typing / lists them.");
        assert_eq!(read("/fix 12"), "There is no command /fix. Typing / lists them.");
        assert_eq!(read("/undo the rename"), "/undo takes nothing after its name.");
        assert_eq!(read("/rename a\nand b"), "/rename takes only one line.");
        assert_eq!(read(&format!("/rename {}", "x".repeat(1 << 20))), "That is too long for /rename.");
        assert!(read("/btw why is that").contains("of the window"));
    }

    #[test]
    fn a_file_gives_its_name_only_as_a_command_or_a_skill() {
        let paths = ["/p/.claude/commands/git/fix.md", "C:\\p\\skills\\ship\\SKILL.md", "/p/AGENTS.md"];
        assert_eq!(paths.map(name_of_file), [Some("fix".into()), Some("ship".into()), None]);
    }
}
