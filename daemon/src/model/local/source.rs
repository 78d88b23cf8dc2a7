//! What a `local_model` names: a file, or a model on Hugging Face and which of its files.

use std::io::Read;
use std::path::{Path, PathBuf};

use harness_api::{ErrorCode, Failure};
use serde::Deserialize;

use crate::io::environment::Environment;
use crate::io::failure::invalid;

/// Written last, with the name of the file to load.
pub const COMPLETE: &str = "complete";
const USUAL_QUANT: &str = "q4_k_m";

pub enum Source {
    File(PathBuf),
    Hub(Hub),
}

#[derive(Clone)]
pub struct Hub {
    pub owner: String,
    pub repository: String,
    /// In small letters.
    quant: Option<String>,
}

/// A file as the hub lists it.
#[derive(Debug, Deserialize)]
pub struct Listed {
    pub path: String,
    #[serde(default)]
    pub size: u64,
    pub lfs: Option<Large>,
}

#[derive(Debug, Deserialize)]
pub struct Large {
    /// The SHA-256 of its content.
    pub oid: String,
}

impl Source {
    pub fn parse(name: &str, env: &Environment) -> Result<Self, Failure> {
        let path = base::policy::expand_home(name.trim(), env.user_home());
        if path.is_absolute() {
            return Ok(Self::File(path));
        }
        let bare = name
            .trim()
            .trim_start_matches("https://")
            .trim_start_matches("huggingface.co/")
            .trim_start_matches("hf.co/");
        let (place, quant) = bare.split_once(':').map_or((bare, None), |(place, quant)| (place, Some(quant)));
        match place.trim_end_matches('/').split_once('/') {
            Some((owner, repository)) if [owner, repository].into_iter().chain(quant).all(is_name) => {
                Ok(Self::Hub(Hub {
                    owner: owner.into(),
                    repository: repository.into(),
                    quant: quant.map(str::to_lowercase),
                }))
            }
            _ => Err(invalid(format!(
                "{name:?} is neither the whole path of a GGUF file nor a Hugging Face name such as owner/model:Q4_K_M."
            ))),
        }
    }

    /// The file to load, or None if it has yet to be downloaded into `models`.
    pub fn file(&self, models: &Path) -> Result<Option<PathBuf>, Failure> {
        let path = match self {
            Self::File(path) => path,
            Self::Hub(hub) => {
                let folder = hub.folder(models);
                return Ok(std::fs::read_to_string(folder.join(COMPLETE))
                    .ok()
                    .map(|name| folder.join(name))
                    .filter(|file| file.is_file()));
            }
        };
        let mut magic = Vec::new();
        let read = crate::io::files::open(path).and_then(|file| file.take(4).read_to_end(&mut magic));
        read.map_err(|error| Failure::new(ErrorCode::NotFound, format!("Cannot read {}: {error}.", path.display())))?;
        if magic == b"GGUF" {
            Ok(Some(path.clone()))
        } else {
            Err(invalid(format!("{} is not a GGUF file.", path.display())))
        }
    }
}

impl Hub {
    pub fn folder(&self, models: &Path) -> PathBuf {
        models.join(&self.owner).join(&self.repository).join(self.quant.as_deref().unwrap_or("default"))
    }

    /// The one model among a repository's files, in as many parts as it has, in order.
    pub fn choose(&self, mut files: Vec<Listed>) -> Result<Vec<Listed>, Failure> {
        files.retain(|file| {
            file.path.ends_with(".gguf") && !file.path.contains("mmproj") && file.path.split('/').all(is_name)
        });
        files.sort_by(|one, other| one.path.cmp(&other.path));
        let mut models: Vec<String> = files.iter().map(|file| whole(&file.path)).collect();
        models.dedup();
        let quant = self.quant.as_deref().unwrap_or(USUAL_QUANT);
        let is_wanted = |model: &&String| {
            model.strip_suffix(quant).is_some_and(|start| start.is_empty() || start.ends_with(['-', '.', '_', '/']))
        };
        let only = models.first().filter(|_| models.len() == 1 && self.quant.is_none());
        let Some(model) = models.iter().filter(is_wanted).min_by_key(|model| model.len()).or(only) else {
            let has = if models.is_empty() {
                "no GGUF file".into()
            } else {
                format!("no {quant} file, only: {}", models.join(", "))
            };
            return Err(Failure::new(
                ErrorCode::UnknownModel,
                format!("{}/{} has {has}.", self.owner, self.repository),
            ));
        };
        Ok(files.into_iter().filter(|file| whole(&file.path) == *model).collect())
    }
}

/// A file's name without its ending and its `-00001-of-00003`, in small letters.
fn whole(path: &str) -> String {
    let stem = path.trim_end_matches(".gguf");
    let first = stem
        .rsplit_once("-of-")
        .and_then(|(start, _)| start.rsplit_once('-'))
        .filter(|(_, part)| part.parse::<u32>().is_ok());
    first.map_or(stem, |(name, _)| name).to_lowercase()
}

/// It becomes part of a path and of a URL.
fn is_name(part: &str) -> bool {
    !part.is_empty() && !part.starts_with('.') && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(name: &str, files: &[&str]) -> Result<String, Failure> {
        let Source::Hub(hub) = Source::parse(name, &Environment::default())? else { panic!("a file") };
        let listed = files.iter().map(|path| Listed { path: path.to_string(), size: 1, lfs: None }).collect();
        Ok(hub.choose(listed)?.into_iter().map(|file| file.path).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn the_named_quant_is_chosen_with_all_its_parts() {
        let parts = ["F16/m-F16-00001-of-00002.gguf", "F16/m-F16-00002-of-00002.gguf"];
        let files =
            ["README.md", "m-BF16.gguf", parts[1], parts[0], "m-Q4_K_M.gguf", "mmproj-F16.gguf", "../m-Q2_K.gguf"];
        assert_eq!(chosen("a/m", &files).unwrap(), "m-Q4_K_M.gguf");
        assert_eq!(chosen("hf.co/a/m:f16", &files).unwrap(), parts.join(" "));
        assert_eq!(chosen("https://huggingface.co/a/m/", &["only.gguf"]).unwrap(), "only.gguf");
        assert!(chosen("a/m:Q2_K", &files).unwrap_err().message.contains("only: f16/m-f16, m-bf16, m-q4_k_m"));
        for wrong in ["model.gguf", "../a/m", "a/m:../x", "a/m/more"] {
            assert_eq!(chosen(wrong, &files).unwrap_err().code, ErrorCode::InvalidParams, "{wrong}");
        }
    }
}
