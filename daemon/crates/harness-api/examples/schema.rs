//! Prints the protocol's JSON Schema, from which the other languages' types are generated.

fn main() {
    println!("{:#}", harness_api::schema());
}
