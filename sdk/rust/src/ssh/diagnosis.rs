//! Says in plain words why `ssh` did not reach Horon, and whether trying again can help.

#[derive(Clone)]
pub struct ConnectError {
    pub message: String,
    /// Whether somebody must mend it, so that trying again soon is no use.
    pub is_permanent: bool,
}

/// `ssh` exits with 255 for all its own failures, and otherwise as the command did.
pub fn diagnose(name: &str, code: Option<i32>, found: bool, stderr: &str) -> ConnectError {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| stderr.contains(phrase));
    let permanent = |message| ConnectError { message, is_permanent: true };
    let advice = match code {
        Some(127) if !found => {
            return permanent(format!(
                "Horon is not installed on {name}: horon-agent is neither on the PATH there nor in ~/.local/bin. Install \
                 it there, as with `npm run install:local -- --headless`."
            ));
        }
        Some(2) if says(&["'stdio'", "'--channels'"]) => {
            return permanent(format!("Horon on {name} is too old to be reached over SSH. Update it there."));
        }
        Some(255) if says(&["Host key verification failed"]) => {
            format!(
                "ssh does not trust the host key of {name}. Run `ssh {name}` in a terminal, and check the key there."
            )
        }
        Some(255)
            if says(&[
                "Permission denied (",
                "Permission denied, ",
                "authentication failures",
                "Authentication failed",
            ]) =>
        {
            format!(
                "{name} refused the sign-in. Check that `ssh {name}` works. Away from a terminal it must ask nothing, as \
                 with a key in ssh-agent."
            )
        }
        Some(255) if says(&["bad configuration option", "Bad owner or permissions", "Unable to negotiate"]) => {
            format!("ssh cannot connect to {name} as it is set up. Check your ssh config.")
        }
        Some(255) | None => {
            let advice = format!("Cannot reach {name}. Check the name, and that the computer is on.");
            return ConnectError { message: quoting(advice, stderr), is_permanent: false };
        }
        Some(code) if found => format!("Horon did not start on {name}: it ended with status {code}."),
        Some(code) => {
            format!("The shell on {name} ended with status {code} before it ran Horon. It must be able to run sh.")
        }
    };
    permanent(quoting(advice, stderr))
}

pub fn quoting(advice: String, stderr: &str) -> String {
    if stderr.is_empty() { advice } else { format!("{advice}\n{stderr}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_somebody_must_mend_is_permanent() {
        let is_permanent = |code, stderr| diagnose("box", code, false, stderr).is_permanent;
        assert!(is_permanent(Some(255), "me@box: Permission denied (publickey)."));
        assert!(is_permanent(Some(255), "Received disconnect from ::1 port 22:2: Too many authentication failures"));
        assert!(is_permanent(Some(255), "config: terminating, 1 bad configuration options"));
        assert!(!is_permanent(Some(255), "ssh: connect to host box port 22: Permission denied"));
        assert!(!is_permanent(Some(255), "ssh: Could not resolve hostname box: Temporary failure in name resolution"));
        assert!(!is_permanent(None, ""));
    }

    #[test]
    fn a_program_that_cannot_load_is_not_called_missing() {
        let message = diagnose("box", Some(127), true, "error while loading shared libraries").message;
        assert_eq!(
            message,
            "Horon did not start on box: it ended with status 127.\nerror while loading shared libraries"
        );
    }
}
