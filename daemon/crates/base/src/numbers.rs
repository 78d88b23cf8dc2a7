//! Whole numbers as people read them.

/// `1,200`.
pub fn count(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}
