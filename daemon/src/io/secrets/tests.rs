use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const PASSWORD: &str = "pw-7Hq2xK9mVb4TzR8n";

/// In pieces, so that this file holds no secret's shape.
fn shaped() -> [String; 6] {
    let body = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
    let key = ["-----BEGIN", "RSA PRIVATE KEY-----\n"].join(" ") + &format!("{body}{body}\n").repeat(3);
    [
        format!("ghp_{body}"),
        format!("sk-proj-{body}"),
        format!("AKIA{}", body[..16].to_uppercase()),
        format!("eyJ{body}.eyJ{body}.{body}"),
        format!("postgres://app{}{}@db.internal/app", ':', body.to_lowercase()),
        key + &["-----END", "RSA PRIVATE KEY-----"].join(" "),
    ]
}

/// Secrets that only the text around them gives away, each with a value of its own.
fn stated() -> [String; 6] {
    use base64::Engine;
    let encoded = base64::prelude::BASE64_STANDARD.encode(format!("{}\nSMTP_PASS=Lq83Zt0vNw52\n", "#".repeat(40)));
    [
        "- name: API_TOKEN\n  value: Vn4Xq81LzT0bRk7w".into(),
        "{\"a\":\"{\\\"password\\\":\\\"Größe2718\\\"}\"}".into(),
        "data:\n  billing: Hs7Kd92mQx1Z\nkind: Secret".into(),
        "shop:Willow5821@tcp(db)/shop db:5432:shop:me:Maple9173".into(),
        "secret: |\n  Bt6Yw3Jp9Fc2Xr8M\nCookie: a=b; sid=Pz5Gm1Wd7Kq4Ts9V".into(),
        format!("{}\n{}", &encoded[..76], &encoded[76..]),
    ]
}

fn masker(dotenv: &str, env: &[(&str, &str)]) -> (Arc<Masker>, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(".env"), dotenv).unwrap();
    let (vault, env) = (Arc::new(Vault::new(folder.path())), env.iter().copied().collect());
    (Arc::new(Masker::new(&vault, folder.path(), folder.path(), &env, &[], &[])), folder)
}

#[test]
fn well_known_shapes_are_masked_without_being_learned() {
    let (masker, _folder) = masker("", &[]);
    for secret in shaped() {
        let masked = masker.mask(&format!("before {secret} after"));
        assert!(!masked.text.to_lowercase().contains("e5f6g7"), "{}", masked.text);
        assert!(masked.text.starts_with("before ") && masked.text.ends_with(" after") && masked.secrets.len() == 1);
        assert_eq!(masked.text.lines().count(), secret.lines().count());
    }
}

#[test]
fn a_dotenv_file_means_the_same_however_it_was_saved() {
    for file in [
        format!("DB_PASSWORD={PASSWORD}\n"),
        format!("\u{feff}DB_PASSWORD={PASSWORD}\r\n"),
        format!("export DB_PASSWORD=\"{PASSWORD}\" # the live one"),
        format!("A=1\n  DB_PASSWORD = '{PASSWORD}'  \n"),
    ] {
        let masked = masker(&file, &[]).0.mask(&format!("login({PASSWORD})"));
        assert!(masked.text.starts_with("login([secret:DB_PASSWORD#") && masked.text.ends_with("])"), "{file:?}");
    }
}

#[test]
fn a_plain_word_is_masked_only_in_its_own_assignment_and_other_variables_not_at_all() {
    let env = [("PWD", "/home/x9Yz81kq"), ("SSH_AUTH_SOCK", "/run/ssh-A1b2C3/agent.1"), ("TOKEN_LIMIT", "81920000001")];
    let (masker, _folder) = masker("DB_PASSWORD=postgres\nPORT=3000\n", &env);
    let ordinary = "import postgres; port 3000 /home/x9Yz81kq /run/ssh-A1b2C3/agent.1 81920000001";
    assert_eq!(masker.mask(ordinary).text, ordinary);
    assert!(masker.mask("DB_PASSWORD=postgres").text.starts_with("DB_PASSWORD=[secret:"));
}

#[test]
fn a_placeholder_turns_back_and_says_when_it_moves() {
    let file = format!("DB_PASSWORD={PASSWORD}\n");
    let (masker, _folder) = masker(&file, &[]);
    let (masked, mut moved) = (masker.mask(&file).text, Vec::new());
    assert_eq!(
        (masker.find(&file, 0..file.len()).unmask(&masked, Path::new("a"), &mut moved), moved.len()),
        (Ok(file.clone()), 0)
    );
    assert_eq!(masker.find("", 0..0).unmask(&masked, Path::new("a"), &mut moved), Ok(file));
    assert_eq!(moved, ["DB_PASSWORD"]);
    assert!(masker.find("", 0..0).unmask("[secret:DB_PASSWORD#00]", Path::new("a"), &mut moved).is_err());
}

#[test]
fn masking_twice_changes_nothing_more() {
    let (masker, _folder) = masker("", &[]);
    let once = masker.mask(&[shaped(), stated()].concat().join("\n")).text;
    assert_eq!(masker.mask(&once).text, once);
}

#[test]
fn this_repository_is_left_as_it_is() {
    let tree = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
    let (masker, _folder) = masker("DB_PASSWORD=postgres\nAPI_KEY=test\n", &[]);
    let (mut bytes, mut hits) = (0, Vec::new());
    for entry in ignore::WalkBuilder::new(tree).require_git(false).build().flatten() {
        let Ok(text) = std::fs::read_to_string(entry.path()) else { continue };
        // Tests hold made-up secrets on purpose.
        let text = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        if entry.path().strip_prefix(tree).unwrap().to_string_lossy().contains("test") {
            continue;
        }
        let masked = masker.mask(text);
        bytes += text.len();
        let changed = masked.text.lines().zip(text.lines()).find(|(masked, plain)| masked != plain);
        hits.extend(changed.map(|(line, _)| format!("{}: {line:.160}", entry.path().display())));
    }
    assert!(bytes > 500_000 && hits.is_empty(), "{} of {bytes} bytes: {hits:#?}", hits.len());
}

/// The keys and passwords that services and password managers make, drawn with a fixed seed.
#[test]
fn hardly_any_generated_value_gets_past_its_name() {
    const SMALL: &str = "abcdefghijklmnopqrstuvwxyz0123456789";
    let mixed = format!("{SMALL}ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    let alphabets = [
        ("0123456789abcdef".to_owned(), 32),
        (mixed.clone(), 22),
        (format!("{mixed}+/"), 40),
        (format!("{mixed}-_"), 32),
        (format!("{mixed}!@#$%^&*"), 20),
        (format!("{SMALL}!@#$%^&*(-_=+)"), 50),
    ];
    let forms =
        ["DB_PASSWORD=§", "STRIPE_KEY=§", "  token: §", "api_key = §", "\"secret\": \"§\",", "amqp://me:§@queue/"];
    let mut random = fastrand::Rng::with_seed(1);
    let mut missed = Vec::new();
    for (alphabet, length) in alphabets {
        for form in forms.iter().cycle().take(600) {
            let value: String = (0..length).filter_map(|_| random.choice(alphabet.bytes()).map(char::from)).collect();
            let text = form.replace('§', &value);
            let masked: usize =
                scan::whole(text.as_bytes(), 0, &Default::default()).iter().map(|span| span.range.len()).sum();
            if masked + 2 < length {
                missed.push(text);
            }
        }
    }
    assert!(missed.len() <= 18, "more than 1 in 200 of 3,600: {missed:#?}");
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_stream_split_anywhere_is_masked_like_the_whole(
        picks in prop::collection::vec(0..18usize, 1..8),
        sizes in prop::collection::vec(1..90usize, 1..20),
    ) {
        let (masker, _folder) = masker(&format!("DB_PASSWORD={PASSWORD}\nPIN_SECRET=plain\n"), &[]);
        let plain = [PASSWORD, "PIN_SECRET=plain", "pw-7H", "sk-fading-circle", "naïve ✓", "https://h/a@b"];
        let parts: Vec<String> = shaped().into_iter().chain(stated()).chain(plain.map(String::from)).collect();
        let text: String = picks.iter().map(|pick| format!("{}\n", parts[*pick])).collect();
        let (mut stream, mut rest, mut streamed) = (masker.stream(), text.as_str(), String::new());
        for size in sizes.iter().cycle() {
            let piece;
            (piece, rest) = rest.split_at(rest.ceil_char_boundary(*size));
            streamed += &stream.push(piece).text;
            if rest.is_empty() {
                break;
            }
        }
        prop_assert_eq!(streamed + &stream.finish().text, masker.mask(&text).text);
    }
}
