//! Packs the binary's relocations where glibc can read them so. Unpacked, they are 0.9 MB that each start pages in.

use std::env::var;

/// The first version that reads them.
const GLIBC: (u32, u32) = (2, 36);

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let native = var("TARGET").is_ok_and(|target| target.ends_with("linux-gnu") && var("HOST") == Ok(target));
    if native && glibc().is_some_and(|version| version >= GLIBC) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

fn glibc() -> Option<(u32, u32)> {
    #[expect(clippy::disallowed_methods, reason = "this is the build, not the daemon")]
    let output = std::process::Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?;
    let mut parts = str::from_utf8(&output.stdout).ok()?.trim().strip_prefix("glibc ")?.split('.');
    Some((parts.next()?.parse().ok()?, parts.next()?.parse().ok()?))
}
