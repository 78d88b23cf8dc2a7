//! Links the binary so that a start pages in less of it.

#![expect(clippy::disallowed_methods, reason = "this is the build, not the daemon")]

use std::env::var;
use std::path::Path;
use std::process::Command;

/// The first version that reads packed relocations. Unpacked, they are 0.9 MB that each start pages in.
const GLIBC: (u32, u32) = (2, 36);
const LAYOUT: &str = "layout.ld";
/// `npm run layout` names a file here, and gets the map of a program in which every function has a place of its own.
const MAP_VARIABLE: &str = "HORON_LINK_MAP";
const FOLD_IDENTICAL_CODE: &str = "-Wl,--icf=all";
/// It spares each start the loading of `libgcc_s`.
const OWN_UNWINDER: &str = "-Wl,--push-state,--whole-archive,-l:libgcc_eh.a,--pop-state";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed={MAP_VARIABLE}");
    let target = var("TARGET").unwrap_or_default();
    let native = target.ends_with("linux-gnu") && var("HOST").as_ref() == Ok(&target);
    if native && glibc().is_some_and(|version| version >= GLIBC) {
        link_with("-Wl,-z,pack-relative-relocs");
    }
    if let Ok(map) = var(MAP_VARIABLE) {
        link_with(&format!("-Wl,-Map={map}"));
    } else if target.contains("linux") && var("PROFILE").is_ok_and(|profile| profile == "release") {
        println!("cargo::rerun-if-changed={LAYOUT}");
        let layout = Path::new(&var("CARGO_MANIFEST_DIR").unwrap_or_default()).join(LAYOUT);
        for argument in [&format!("-T{}", layout.display()), FOLD_IDENTICAL_CODE, OWN_UNWINDER] {
            if linker_takes(argument, &target) {
                link_with(argument);
            }
        }
    }
}

fn link_with(argument: &str) {
    println!("cargo::rustc-link-arg-bins={argument}");
}

fn glibc() -> Option<(u32, u32)> {
    let output = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?;
    let mut parts = str::from_utf8(&output.stdout).ok()?.trim().strip_prefix("glibc ")?.split('.');
    Some((parts.next()?.parse().ok()?, parts.next()?.parse().ok()?))
}

/// Links an empty program to find out. Rust's own `lld` takes all the arguments, and other linkers some or none.
fn linker_takes(argument: &str, target: &str) -> bool {
    let (Ok(rustc), Ok(folder)) = (var("RUSTC"), var("OUT_DIR")) else { return false };
    let source = Path::new(&folder).join("empty.rs");
    let flags = var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let mut command = Command::new(rustc);
    command.arg(&source).args(["--target", target, "--out-dir", &folder]);
    command.args(flags.split('\x1f').filter(|flag| !flag.is_empty()));
    command.args(var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    command.arg(format!("-Clink-arg={argument}"));
    std::fs::write(&source, "fn main() {}").is_ok() && command.output().is_ok_and(|output| output.status.success())
}
