//! The SHA-256 of everything that a run reads.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::files::{self, hex};
use crate::{Error, Result, snapshot};

#[derive(Clone, Debug, Default)]
pub(crate) struct Hashes {
    embedded_shaders: BTreeMap<String, String>,
    shader_files: BTreeMap<PathBuf, String>,
    assets: BTreeMap<PathBuf, String>,
}

fn hash_file(path: &Path) -> Result<String> {
    if let Some(bytes) = snapshot::held(path) {
        return Ok(hex(&Sha256::digest(bytes)));
    }
    let hash = || -> io::Result<String> {
        let (mut reader, mut hasher) = (BufReader::with_capacity(1 << 16, File::open(path)?), Sha256::new());
        while let chunk @ [_, ..] = reader.fill_buf()? {
            hasher.update(chunk);
            let length = chunk.len();
            reader.consume(length);
        }
        Ok(hex(&hasher.finalize()))
    };
    hash().map_err(|cause| Error::file(path, cause))
}

fn named_from(folder: &Path, hashes: &BTreeMap<PathBuf, String>) -> BTreeMap<String, String> {
    hashes.iter().map(|(path, hash)| (files::portable(path, folder), hash.clone())).collect()
}

impl Hashes {
    pub fn add_embedded_shader(&mut self, name: &str, source: &str) {
        self.embedded_shaders.insert(name.to_owned(), hex(&Sha256::digest(source)));
    }

    pub fn add_shader_file(&mut self, path: &Path) -> Result<()> {
        self.shader_files.insert(path.to_owned(), hash_file(path)?);
        Ok(())
    }

    pub fn add_asset(&mut self, path: &Path) -> Result<()> {
        self.assets.insert(path.to_owned(), hash_file(path)?);
        Ok(())
    }

    /// Fails if a file has changed that a study reads by its own means, and so not from the run's snapshot.
    pub fn check_unchanged(&self) -> Result<()> {
        for (path, hash) in self.assets.iter().filter(|(path, _)| snapshot::held(path).is_none()) {
            if hash_file(path)? != *hash {
                return Err(Error::file(path, "it has changed since the run began")
                    .help("put it back, and finish the run with --resume"));
            }
        }
        Ok(())
    }

    /// Every shader's hash, by its name or by its path from `folder`.
    pub(super) fn shaders(&self, folder: &Path) -> BTreeMap<String, String> {
        self.embedded_shaders.clone().into_iter().chain(named_from(folder, &self.shader_files)).collect()
    }

    /// Every other file's hash, by its path from `folder`.
    pub(super) fn assets(&self, folder: &Path) -> BTreeMap<String, String> {
        named_from(folder, &self.assets)
    }
}
