use std::fs;
use std::path::PathBuf;

use super::*;

/// A home with a project in it, and a system beside it.
struct Computer {
    _folder: tempfile::TempDir,
    top: PathBuf,
}

impl Computer {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = dunce::canonicalize(folder.path()).unwrap();
        fs::create_dir_all(top.join("home/project")).unwrap();
        for (file, text) in files {
            fs::create_dir_all(top.join(file).parent().unwrap()).unwrap();
            fs::write(top.join(file), text).unwrap();
        }
        Self { _folder: folder, top }
    }

    fn read(&self, variables: &[(&str, &str)]) -> Configured {
        self.read_for("home/project", variables)
    }

    fn read_for(&self, project: &str, variables: &[(&str, &str)]) -> Configured {
        let places = Places { variables, user: Some(&self.top.join("home")), system: &self.top };
        Configured::read_from(&places, &self.top.join(project), &[self.top.join("home/added")])
    }
}

fn shown(hosts: &BTreeSet<(String, u16)>) -> String {
    let shown = |(host, port): &(String, u16)| if *port == 443 { host.clone() } else { format!("{host}:{port}") };
    hosts.iter().map(shown).collect::<Vec<_>>().join(" ")
}

/// The same text as other editors save it.
fn as_saved(text: &str) -> [String; 2] {
    [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))]
}

const SETTINGS: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
  <localRepository>/data/a &amp; b</localRepository>
  <!-- <server><password>old-secret</password></server> <mirror><url>https://no.test</url></mirror> -->
  <servers><server><id>a</id><password>secret</password></server></servers>
  <proxies>
    <proxy><active>false</active><host>off.test</host></proxy>
    <proxy><host>p.test</host><port>3128</port><username>me</username><password>s@cret&amp;$1</password></proxy>
  </proxies>
  <mirrors>
    <mirror><id>a</id><mirrorOf>*</mirrorOf><url>
      https://me:secret@a.test/maven </url></mirror>
    <mirror><url>http://blocked.test/</url><blocked>true</blocked></mirror>
  </mirrors>
  <profiles><profile>
    <properties><base>https://b.test</base><gpg.passphrase>secret</gpg.passphrase></properties>
    <repositories><repository><url>${base}/releases</url></repository></repositories>
    <pluginRepositories><pluginRepository><url><![CDATA[http://c.test:8081]]></url></pluginRepository></pluginRepositories>
  </profile></profiles>
</settings>
"#;

#[test]
#[cfg(target_os = "linux")]
fn each_tools_file_names_its_mirrors_however_it_is_saved() {
    let npmrc = "registry = \"https://a.test/npm/\" ; ours\n# registry=https://no.test\n@b:registry=https://${HOST}/\n\
        //no.test/:_authToken=x\n@c:registry=https://${UNSET}/\ninit-author-url=https://no.test\n";
    let pip = "[global]\nindex_url: https://me:pw@a.test/simple\nextra-index-url =\n  https://b.test # one\n  \
        # https://no.test\n  http://c.test:8080\ncert = https://no.test\n";
    let yarn = "npmRegistryServer: \"${UNSET:-https://a.test}\"\nnpmPublishRegistry: https://no.test\nplugins:\n  \
        - spec: https://no.test\nnpmScopes:\n  b:\n    npmRegistryServer: 'https://b.test'\n";
    let cargo = "[source.crates-io]\nreplace-with = 'a'\n[source.a]\nregistry = 'sparse+https://a.test/'\n\
        [source.unused]\nregistry = 'https://no.test'\n[registries]\nb = { index = 'https://b.test/git' }\n\
        c = { index = 'https://github.com/c/index' }\n";
    let poetry = "[repositories.a]\nurl = 'https://a.test'\n[repositories.t]\nurl = 'https://test.pypi.org/legacy/'\n";
    let conda = "channels:\n  - defaults\n  - https://a.test/t/token/main\ncustom_channels: {x: 'https://b.test'}\n";
    for (file, text, hosts) in [
        ("home/.npmrc", npmrc, "a.test b.test"),
        ("usr/local/etc/npmrc", "registry=http://localhost:4873\n", "localhost:4873"),
        ("home/.config/pnpm/rc", "registry=HTTPS://A.test.\n", "a.test"),
        ("home/.yarnrc", "# x\nregistry \"https://a.test\"\n\"@b:registry\" \"https://b.test\"\n", "a.test b.test"),
        ("home/.yarnrc.yml", yarn, "a.test b.test"),
        (
            "home/.bunfig.toml",
            "[install]\nregistry = 'https://a.test'\nscopes.b.url = 'https://$HOST'\n",
            "a.test b.test",
        ),
        ("home/.config/pip/pip.conf", pip, "a.test b.test c.test:8080"),
        ("etc/pip.conf", "[install]\nfind-links = http://[::1]:81/\n", "[::1]:81"),
        ("home/.config/uv/uv.toml", "[[index]]\nurl = 'https://a.test'\npublish-url = 'https://no.test'\n", "a.test"),
        ("home/.config/pypoetry/config.toml", poetry, "a.test"),
        ("home/.condarc", conda, "a.test b.test"),
        ("home/.cargo/config.toml", cargo, "a.test b.test"),
        ("home/.m2/settings.xml", SETTINGS, "a.test b.test c.test:8081"),
        ("home/.config/go/env", "GOPROXY=https://a.test|https://me:pw@b.test,direct\n", "a.test b.test"),
        ("home/.gemrc", "---\n:sources:\n- https://a.test/\n", "a.test"),
    ] {
        for text in as_saved(text) {
            let read = Computer::with(&[(file, &text)]).read(&[("HOST", "b.test")]);
            assert_eq!((shown(&read.mirrors), read.of_project.len()), (hosts.into(), 0), "{file}");
        }
    }
}

#[test]
fn a_files_encoding_and_line_ends_do_not_count() {
    let text = "; caf\u{e9}\nregistry=https://a.test\nfund=false\n";
    let latin: Vec<u8> = text.chars().map(|c| u8::try_from(c).unwrap()).collect();
    let wide = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [latin, wide, text.replace('\n', "\r").into_bytes()] {
        let computer = Computer::with(&[]);
        fs::write(computer.top.join("home/.npmrc"), &bytes).unwrap();
        assert_eq!(shown(&computer.read(&[]).mirrors), "a.test", "{bytes:?}");
    }
}

#[test]
fn variables_name_mirrors_and_never_a_login() {
    for (name, value, hosts) in [
        ("NPM_CONFIG_REGISTRY", "https://a.test", "a.test"),
        ("npm_config_@b:registry", "https://b.test/@b/", "b.test"),
        ("PIP_EXTRA_INDEX_URL", "https://a.test/simple http://token@b.test", "a.test b.test:80"),
        ("UV_INDEX", "one=https://a.test two=https://b.test", "a.test b.test"),
        ("CARGO_REGISTRIES_OURS_INDEX", "sparse+https://a.test/", "a.test"),
        ("GOPROXY", "https://a.test,https://b.test/x,direct", "a.test b.test"),
        ("PIP_INDEX_URL", "https://me@corp.test:p@s,s@a.test/simple", "a.test"),
        ("PIP_INDEX_URL", "https://a.test/_packaging/feed@Local/simple", "a.test"),
        ("PIP_INDEX_URL", "https://sec.ret/rest@a.test/simple", ""),
        ("PIP_INDEX_URL", "https://me:123#x@a.test/simple", ""),
        ("PIP_INDEX_URL", "https://a.test/?next=https://no.test", "a.test"),
        ("PIP_FIND_LINKS", "file:///wheels", ""),
        ("DATABASE_URL", "https://no.test", ""),
    ] {
        assert_eq!(shown(&Computer::with(&[]).read(&[(name, value)]).mirrors), hosts, "{name}={value}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_variable_moves_a_tools_file() {
    let npmrc = "registry=https://HOST";
    let pip = "[global]\nindex-url=https://HOST";
    let uv = "index-url='https://HOST'";
    for (variable, value, usual, moved, text) in [
        ("NPM_CONFIG_USERCONFIG", "~/rc", ".npmrc", "rc", npmrc),
        ("PIP_CONFIG_FILE", "rc", ".pip/pip.conf", "rc", pip),
        ("XDG_CONFIG_HOME", "x", ".config/pip/pip.conf", "x/pip/pip.conf", pip),
        ("UV_CONFIG_FILE", "rc", ".config/uv/uv.toml", "rc", uv),
        ("CARGO_HOME", "x", ".cargo/config.toml", "x/config", "registries.a.index='https://HOST'"),
        ("GOENV", "rc", ".config/go/env", "rc", "GOPROXY=https://HOST"),
    ] {
        let computer = Computer::with(&[
            (&format!("home/{usual}"), &text.replace("HOST", "usual.test")),
            (&format!("home/{moved}"), &text.replace("HOST", "moved.test")),
        ]);
        let absolute = computer.top.join("home").join(value);
        let value = if value.starts_with('~') { value } else { absolute.to_str().unwrap() };
        assert_eq!(shown(&computer.read(&[]).mirrors), "usual.test", "{variable}");
        assert_eq!(shown(&computer.read(&[(variable, value)]).mirrors), "moved.test", "{variable}");
    }
}

#[test]
fn the_projects_files_name_no_mirror_and_no_proxy() {
    let pyproject = "[project.urls]\nhome = 'https://no.test'\n[[tool.uv.index]]\nurl = 'https://a.test'\n\
        [[tool.poetry.source]]\nurl = 'https://b.test'\n";
    let pom = "<project><url>https://no.test</url><repositories><repository><url>https://a.test</url></repository>\
        </repositories><distributionManagement><repository><url>https://no.test</url></repository>\
        </distributionManagement></project>";
    let requirements = "-i https://a.test\n--extra-index-url=https://b.test # x\n# -f https://no.test\n\
        --find-links \\\n  https://c.test\nx @ https://no.test/x.whl\n";
    for (file, text, hosts) in [
        (".npmrc", "registry=${OURS}\n@a:registry=https://${TOKEN}.no.test\nproxy=http://p.test\n", "a.test"),
        ("pnpm-workspace.yaml", "registries:\n  default: https://a.test\n", "a.test"),
        ("pyproject.toml", pyproject, "a.test b.test"),
        ("pom.xml", pom, "a.test"),
        ("requirements.txt", requirements, "a.test b.test c.test"),
        ("pyproject.toml", "[[tool.uv.index\nurl = 'https://a.test'", ""),
        (".yarnrc.yml", "npmRegistryServer: [https://a.test", ""),
        ("pom.xml", &pom[..pom.len() - 3], ""),
        ("pom.xml", &"<repository>".repeat(50_000), ""),
    ] {
        for text in as_saved(text) {
            let computer = Computer::with(&[(&format!("home/project/{file}"), &text)]);
            let read = computer.read(&[("OURS", "https://a.test"), ("TOKEN", "secret")]);
            assert_eq!((shown(&read.of_project), read.mirrors.len(), read.proxy), (hosts.into(), 0, None), "{file}");
        }
    }
}

#[test]
#[cfg(unix)]
fn a_personal_file_that_the_project_holds_is_the_projects() {
    let npmrc = "registry=https://a.test\nproxy=http://p.test\n";
    let expected = Configured { of_project: [("a.test".into(), 443)].into(), ..Configured::default() };
    assert_eq!(Computer::with(&[("home/.npmrc", npmrc)]).read_for("home", &[]), expected);
    let computer = Computer::with(&[("home/project/rc", npmrc), ("home/elsewhere", npmrc)]);
    assert_eq!(computer.read(&[("npm_config_userconfig", "rc")]), expected);
    assert_eq!(computer.read(&[("npm_config_userconfig", "~/project/rc")]), expected);
    std::os::unix::fs::symlink("../elsewhere", computer.top.join("home/project/link")).unwrap();
    assert_eq!(computer.read(&[("npm_config_userconfig", "~/project/link")]), expected);
    std::os::unix::fs::symlink("project/rc", computer.top.join("home/.npmrc")).unwrap();
    assert_eq!(computer.read(&[]), expected);
    let computer = Computer::with(&[("home/added/rc", npmrc)]);
    assert_eq!(computer.read(&[("npm_config_userconfig", "~/added/rc")]), expected);
}

#[test]
fn a_tools_own_proxy_is_found_with_its_login() {
    let gradle = "systemProp.https.proxyHost=p.test\nsystemProp.https.proxyPort=81\n";
    for (file, text, proxy) in [
        (".npmrc", "proxy=http://plain.test\nhttps-proxy=http://me:${PW}@p.test:81\n", Some("http://me:x@p.test:81/")),
        (".npmrc", "proxy=false\nhttps-proxy=${UNSET}\n", None),
        (".pip/pip.conf", "[global]\nproxy = me:pw@p.test:81\n", Some("http://me:pw@p.test:81/")),
        (".cargo/config.toml", "[http]\nproxy = 'socks5://p.test:81'\n", Some("socks5://p.test:81")),
        (".condarc", "proxy_servers:\n  https: http://p.test:81\n", Some("http://p.test:81/")),
        (".m2/settings.xml", SETTINGS, Some("http://me:s%40cret&%241@p.test:3128/")),
        (".gradle/gradle.properties", gradle, Some("http://p.test:81/")),
    ] {
        let read = Computer::with(&[(&format!("home/{file}"), text)]).read(&[("PW", "x")]);
        assert_eq!(read.proxy.as_ref().map(Url::as_str), proxy, "{file}");
    }
    let computer = Computer::with(&[("home/.npmrc", "proxy=http://file.test")]);
    assert_eq!(computer.read(&[("PIP_PROXY", "p.test:81")]).proxy.unwrap().as_str(), "http://p.test:81/");
}

#[test]
fn an_npmrc_keeps_its_registries_and_loses_its_logins() {
    let kept = "@authjs:registry=https://a.test/@authjs/\ninit-author-name=A\nproxy=http://p.test\n";
    let logins = "//r.test/:_authToken=secret\n_password = secret\n; old: secret\nalways-auth=true\nkey=\"secret\"\n\
        https-proxy=me:secret@p.test\n@b:registry=https://me:sec/ret@b.test\nnpm_secret1\n";
    let mixed = "registry = \"https://me:secret@r.test/npm/?t=secret\" # secret\nsave-exact\n";
    for text in as_saved(&format!("{logins}{kept}{mixed}")) {
        assert_eq!(npmrc_without_logins(&text), format!("{kept}registry=\"https://r.test/npm/\"\nsave-exact=true\n"));
    }
}

#[test]
fn mavens_settings_keep_their_mirrors_and_lose_their_logins() {
    for text in as_saved(SETTINGS) {
        let kept = maven_settings_without_logins(&text);
        assert!(!["cret", "<server", "<prox", "passphrase"].iter().any(|sign| kept.contains(sign)), "{kept}");
        assert!(kept.starts_with("<settings xmlns=") && kept.contains(">/data/a &amp; b</localRepository>"), "{kept}");
        let read = Computer::with(&[("home/.m2/settings.xml", &kept)]).read(&[]);
        assert_eq!((shown(&read.mirrors), read.proxy), ("a.test b.test c.test:8081".into(), None));
    }
    assert_eq!(maven_settings_without_logins("<settings><mirrors><password>x</mirrors></settings>"), "<settings/>\n");
}
