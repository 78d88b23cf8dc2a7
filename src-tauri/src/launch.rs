//! The command line.

pub const TRAY: &str = "--tray";

const USAGE: &str = "\
Usage: horon-desktop [--tray | --session ID]

  --tray        Start in the tray, with no window, and start horonrouter if it is set up
  --session ID  Open the window on this session
  --version     Print the version
  --help        Print this help";

pub enum Launch {
    Window,
    Tray,
    Session(String),
    Print(&'static str),
}

impl Launch {
    /// The first argument is the program's name.
    pub fn parse(arguments: impl IntoIterator<Item = String>) -> Result<Self, String> {
        let arguments: Vec<_> = arguments.into_iter().skip(1).collect();
        match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [] => Ok(Self::Window),
            [TRAY] => Ok(Self::Tray),
            ["--session", id] => Ok(Self::Session(id.into())),
            ["--help" | "-h"] => Ok(Self::Print(USAGE)),
            ["--version" | "-V"] => Ok(Self::Print(concat!("horon-desktop ", env!("CARGO_PKG_VERSION")))),
            _ => Err(format!("cannot make sense of `{}`\n\n{USAGE}", arguments.join(" "))),
        }
    }
}
