//! `run.json`: all that is needed to trust a run and to repeat it, and nothing about who ran it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use crate::experiment::{CONTROL, Experiment, Source};
use crate::files::hex;
use crate::gpu::{DeviceInfo, Gpu};
use crate::{Error, Result, files, profile};

pub(super) const FILE: &str = "run.json";
const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub format: u32,
    pub complete: bool,
    pub started: String,
    pub shard: Option<Shard>,
    pub profiled: bool,
    pub validated: bool,
    /// Seeds the order of the variants in each round.
    pub order_seed: u32,
    pub build: Build,
    pub device: DeviceInfo,
    pub machine: Machine,
    /// What a reader must know before trusting the times.
    pub notes: Vec<String>,
    pub experiment: toml::Table,
    /// The same wherever the experiment's files are, so that shards can be matched.
    pub experiment_hash: String,
    pub shaders: BTreeMap<String, String>,
    pub assets: BTreeMap<String, String>,
    pub unsupported: Vec<Unsupported>,
    pub image_names: IndexMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Build {
    pub version: String,
    pub commit: Option<String>,
    pub profile: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Machine {
    pub cpu: String,
    pub cores: usize,
    pub memory_bytes: u64,
    pub os: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Unsupported {
    pub case: usize,
    pub variant: String,
    pub reason: String,
}

/// Every Nth case from the Kth, counting from 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shard(pub usize, pub usize);

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text
            .split_once('/')
            .and_then(|(k, n)| Some(Self(k.trim().parse().ok()?, n.trim().parse().ok()?)));
        parts.filter(|Self(k, n)| (1..=*n).contains(k)).ok_or("a shard is K/N, with K from 1 to N")
    }
}

/// The SHA-256 of everything that a run reads.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hashes {
    embedded_shaders: BTreeMap<String, String>,
    shader_files: BTreeMap<PathBuf, String>,
    assets: BTreeMap<PathBuf, String>,
}

fn hash_file(path: &Path) -> Result<String> {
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
}

impl Machine {
    fn this() -> Self {
        let wanted = RefreshKind::nothing()
            .with_cpu(CpuRefreshKind::nothing())
            .with_memory(MemoryRefreshKind::nothing().with_ram());
        let system = System::new_with_specifics(wanted).ok();
        let cpu = system.as_ref().and_then(|system| system.cpus().first());
        Self {
            cpu: cpu.map(|cpu| cpu.brand().trim().to_owned()).unwrap_or_default(),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            memory_bytes: system.as_ref().map_or(0, System::total_memory),
            os: format!("{}, {}", System::long_os_version().unwrap_or_default(), System::cpu_arch()),
        }
    }
}

impl Manifest {
    /// Describes a run that is about to start in `folder`, which exists.
    pub fn new(
        experiment: &Experiment,
        hashes: &Hashes,
        gpu: &Gpu,
        shard: Option<Shard>,
        folder: &Path,
    ) -> Self {
        let named = |hashes: &BTreeMap<PathBuf, String>| -> BTreeMap<String, String> {
            hashes.iter().map(|(path, hash)| (files::portable(path, folder), hash.clone())).collect()
        };
        let anywhere = experiment
            .resolved(|_, path| path.file_name().unwrap_or_default().to_string_lossy().into_owned());
        let now = jiff::Timestamp::now();
        let (profile, validated, profiled) =
            (env!("VKLAB_PROFILE"), gpu.validation().is_some(), profile::is_on());
        let notes = [
            (gpu.is_software(), "The device is a software one. A GPU may rank the variants differently."),
            (profile != "release", "This is not a release build, so CPU times are too long."),
            (validated, "Validation was on, so CPU times are too long."),
            (profiled, "Tracy was on, which adds a little to CPU times."),
        ];
        let names = experiment.chosen.iter().map(String::as_str).chain([CONTROL]);
        Self {
            format: FORMAT,
            complete: false,
            started: now.strftime("%FT%TZ").to_string(),
            shard,
            profiled,
            validated,
            order_seed: now.subsec_nanosecond().unsigned_abs(),
            build: Build {
                version: env!("CARGO_PKG_VERSION").into(),
                commit: option_env!("VKLAB_COMMIT").map(Into::into),
                profile: profile.into(),
            },
            device: gpu.info().clone(),
            machine: Machine::this(),
            notes: notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.into()).collect(),
            experiment: experiment.resolved(|_, path| files::portable(path, folder)),
            experiment_hash: hex(&Sha256::digest(anywhere.to_string())),
            shaders: hashes.embedded_shaders.clone().into_iter().chain(named(&hashes.shader_files)).collect(),
            assets: named(&hashes.assets),
            unsupported: Vec::new(),
            image_names: names.map(|name| (name.to_owned(), files::safe_name(name))).collect(),
        }
    }

    /// Where the manifest is, given it or its folder.
    pub fn path(given: &Path) -> PathBuf {
        if given.is_file() { given.to_owned() } else { given.join(FILE) }
    }

    /// Reads a manifest, given it or its folder.
    pub fn read(given: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let path = Self::path(given);
        let text = files::read_text(&path)?;
        let broken = |cause| Error::file(&path, format!("not the record of a run: {cause}"));
        let Versioned { format } = serde_json::from_str(&text).map_err(broken)?;
        if format > FORMAT {
            return Err(Error::file(&path, format!("format {format} is newer than this vklab's {FORMAT}"))
                .help("upgrade vklab"));
        }
        serde_json::from_str(&text).map_err(broken)
    }

    pub(super) fn write(&self, folder: &Path) -> Result<()> {
        let text = serde_json::to_string_pretty(self).map_err(Error::failed)?;
        files::replace(&folder.join(FILE), (text + "\n").as_bytes())
    }

    /// The experiment, as a file at `path`, which is where this manifest is.
    pub fn source(&self, path: &Path) -> Source {
        Source::recorded(path, self.experiment.to_string())
    }

    /// A text key of the experiment, such as `title`.
    pub fn heading(&self, key: &str) -> &str {
        self.experiment.get(key).and_then(toml::Value::as_str).unwrap_or_default()
    }

    /// What differs from an `older` run, beyond the times: each thing's name, with its old and new value.
    pub fn differences(&self, older: &Self) -> Vec<(String, String, String)> {
        let facts = |run: &Self| {
            let shard = run.shard.map_or("none".into(), |Shard(k, n)| format!("{k}/{n}"));
            [
                ("device", run.device.name.clone()),
                ("driver", run.device.driver.clone()),
                ("CPU", format!("{}, {} cores", run.machine.cpu, run.machine.cores)),
                ("system", run.machine.os.clone()),
                (
                    "vklab",
                    format!("{} {}", run.build.version, run.build.commit.as_deref().unwrap_or_default()),
                ),
                ("build profile", run.build.profile.clone()),
                ("validation", run.validated.to_string()),
                ("Tracy", run.profiled.to_string()),
                ("shard", shard),
            ]
            .map(|(name, value)| (name.to_owned(), value))
        };
        let mut found = unequal(&facts(older).into(), &facts(self).into());
        if self.experiment_hash != older.experiment_hash {
            found.extend(unequal(&flatten("", &older.experiment), &flatten("", &self.experiment)));
        }
        found.extend(self.changed_files(older));
        found
    }

    /// The shaders and assets whose contents differ from an `older` run's. A file that has only moved is the same.
    pub fn changed_files(&self, older: &Self) -> Vec<(String, String, String)> {
        let only_in = |what: &str,
                       these: &BTreeMap<String, String>,
                       those: &BTreeMap<String, String>|
         -> IndexMap<_, _> {
            let has_moved = |name: &String, hash: &String| {
                !those.contains_key(name) && those.values().any(|other| other == hash)
            };
            let kept = these.iter().filter(|(name, hash)| !has_moved(name, hash));
            kept.map(|(name, hash)| (format!("{what} {name}"), hash.chars().take(12).collect())).collect()
        };
        let changed = |what, old, new| unequal(&only_in(what, old, new), &only_in(what, new, old));
        [changed("shader", &older.shaders, &self.shaders), changed("asset", &older.assets, &self.assets)]
            .concat()
    }
}

fn flatten(prefix: &str, table: &toml::Table) -> IndexMap<String, String> {
    let entries = table.iter().flat_map(|(name, value)| match value {
        toml::Value::Table(inner) if !inner.is_empty() => flatten(&format!("{prefix}{name}."), inner),
        value => [(format!("{prefix}{name}"), value.to_string())].into(),
    });
    entries.collect()
}

fn unequal(old: &IndexMap<String, String>, new: &IndexMap<String, String>) -> Vec<(String, String, String)> {
    let names = old.keys().chain(new.keys().filter(|name| !old.contains_key(*name)));
    let shown =
        |value: Option<&String>| value.map_or("none".into(), |value| value.chars().take(80).collect());
    names
        .filter(|name| old.get(*name) != new.get(*name))
        .map(|name| (name.clone(), shown(old.get(name)), shown(new.get(name))))
        .collect()
}
