//! Reads JSON as people write it by hand: with comments and trailing commas.

use jsonc_parser::ParseOptions;
use serde::de::DeserializeOwned;

const OPTIONS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// A text with no value in it reads as null. The error names the line and the column.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    jsonc_parser::parse_to_serde_value(text, &OPTIONS).map_err(|error| error.to_string())
}
