//! Text for a terminal, and keys from one.

use std::io::{IsTerminal, Read};

/// A line for each row, with the columns lined up.
pub fn columns<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<[String; N]> = rows.into_iter().map(|row| row.map(|cell| cell.replace(['\n', '\t'], " "))).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(|column| if column + 1 == N { 0 } else { width(column).min(200) });
    let line = |row: &[String; N]| {
        let cells: Vec<String> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

/// Shows the characters that could move the cursor or turn the text round, in place of obeying them.
pub fn inert(text: &str) -> String {
    let is_active = |c: char| {
        c.is_control() && !matches!(c, '\n' | '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_active(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// Asks for the key of `name` without showing it, or reads it from piped input.
pub fn read_key(name: &str) -> std::io::Result<String> {
    if std::io::stdin().is_terminal() {
        return rpassword::prompt_password(format!("Key for {name}: "));
    }
    let mut bytes = Vec::new();
    std::io::stdin().take(1 << 16).read_to_end(&mut bytes)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_cannot_control_the_terminal() {
        assert_eq!(super::inert("rm -rf ~\r\x1b[2Kls\u{202e}\té\r\n"), "rm -rf ~\\r\\u{1b}[2Kls\\u{202e}\té\n");
    }
}
