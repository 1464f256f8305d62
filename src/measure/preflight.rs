//! All that can be found wrong with a run before anything is timed.

use std::collections::HashSet;
use std::path::Path;

use crate::experiment::{Case, Experiment, Variant};
use crate::gpu::Shaders;
use crate::results::Hashes;
use crate::{Error, Result, host_memory};

/// What any run needs, for the driver, the shader compiler and the bakes.
const BASE_BYTES: u64 = 256 << 20;
/// What a pixel costs each variant: its colour and depth, and its pictures on the host.
const VARIANT_BYTES_A_PIXEL: u64 = 16;
/// What a pixel costs once, for the reference and the filters of FLIP.
const COMPARISON_BYTES_A_PIXEL: u64 = 64;

/// Checks the settings, files and memory of the given cases and variants, and hashes what they read.
pub(crate) fn preflight(experiment: &Experiment, cases: &[usize], variants: &[String]) -> Result<Hashes> {
    let mut missing = None;
    experiment.resolved(|key, path| {
        if !path.exists() {
            let error = Error::file(path, format!("no such file or folder, for `{key}`")).key(key);
            missing.get_or_insert(error.help(format!("say where it is with --set {key}=PATH")));
        }
        String::new()
    });
    missing.map_or(Ok(()), |error| Err(experiment.blame(error, None)))?;

    let mut checks = Checks { hashes: Hashes::default(), seen: HashSet::new() };
    let mut hungriest = (0, String::new());
    for &index in cases {
        let case = experiment.case(index)?;
        let pixels = case.measure.size().as_u64vec2().element_product();
        let mut bytes = if case.measure.views == Some(0) { 0 } else { pixels * COMPARISON_BYTES_A_PIXEL };
        case.camera.check().map_err(|error| experiment.blame(error, None))?;
        for name in variants {
            let needed = checks
                .variant(&case, case.variant(name)?)
                .map_err(|error| experiment.blame(error, Some(name)))?;
            bytes += needed + pixels * VARIANT_BYTES_A_PIXEL;
        }
        checks.inputs(&case).map_err(|error| experiment.blame(error, None))?;
        hungriest = hungriest.max((bytes, case.label()));
    }
    check_memory(BASE_BYTES + hungriest.0, &hungriest.1)?;
    Ok(checks.hashes)
}

struct Checks {
    hashes: Hashes,
    /// What has been checked already, since most cases share their files.
    seen: HashSet<String>,
}

impl Checks {
    /// Returns the memory that the variant needs.
    fn variant(&mut self, case: &Case, variant: &Variant) -> Result<u64> {
        let mut check = || {
            if variant.max_changed.is_some() && case.measure.views == Some(0) {
                return Err(Error::input("`max_changed` cannot be checked with `measure.views = 0`")
                    .key("max_changed"));
            }
            if self.seen.insert(format!("{:?} {:?}", variant.shaders.folder, variant.shaders.defines)) {
                self.shaders(&variant.shaders)?;
            }
            (case.study.check)(&case.scene, &variant.switches)
        };
        check().map_err(|error| match error.blamed_key() {
            Some(key) if key.starts_with("scene.") => error,
            _ => error.context(format!("variant `{}`", variant.name)),
        })
    }

    /// A folder or a define that changes nothing would pass for a change that costs nothing.
    fn shaders(&mut self, shaders: &Shaders) -> Result<()> {
        let mut pending: Vec<String> = Vec::new();
        for (name, source) in shaders.all_embedded() {
            self.hashes.add_embedded_shader(name, source);
            pending.push(name.to_owned());
        }
        if let Some(folder) = shaders
            .folder
            .as_deref()
            .filter(|_| !pending.iter().any(|name| shaders.replacement(name).is_some()))
        {
            return Err(replaces_nothing(folder));
        }
        let (mut known, mut words): (HashSet<String>, HashSet<String>) =
            (pending.iter().cloned().collect(), HashSet::new());
        while let Some(name) = pending.pop() {
            let source = shaders.source(&name)?;
            if let Some(file) = shaders.replacement(&name) {
                self.hashes.add_shader_file(&file)?;
                let includes = source
                    .lines()
                    .filter(|line| line.contains("include"))
                    .filter_map(|line| line.split('"').nth(1));
                pending.extend(
                    includes
                        .filter(|name| {
                            shaders.replacement(name).is_some() && known.insert((*name).to_owned())
                        })
                        .map(Into::into),
                );
            }
            if shaders.defines.names().next().is_some() {
                words.extend(
                    source.split(|letter: char| !letter.is_alphanumeric() && letter != '_').map(Into::into),
                );
            }
        }
        match shaders.defines.names().find(|name| name.is_empty() || !words.contains(*name)) {
            Some(unused) => {
                let nearest = words.iter().max_by(|a, b| {
                    strsim::jaro_winkler(a, unused).total_cmp(&strsim::jaro_winkler(b, unused))
                });
                let error = Error::input(format!("no shader uses the define `{unused}`"))
                    .key(format!("defines.{unused}"));
                Err(error.help(format!("did you mean `{}`?", nearest.map_or("", String::as_str))))
            }
            None => Ok(()),
        }
    }

    fn inputs(&mut self, case: &Case) -> Result<()> {
        let shape = &case.study.scene;
        let paths: Vec<_> = shape
            .fields()
            .iter()
            .filter(|field| field.shape.has_paths())
            .map(|field| case.scene.get(&field.name))
            .collect();
        if self.seen.insert(format!("{paths:?}")) {
            (case.study.inputs)(&case.scene)?.iter().try_for_each(|file| self.hashes.add_asset(file))?;
        }
        Ok(())
    }
}

fn replaces_nothing(folder: &Path) -> Error {
    Error::file(folder, "this folder replaces no shipped shader")
        .help("lay it out like shaders/, such as FOLDER/common/lighting.glsl. `vklab init` writes a copy")
        .key("shaders")
}

fn check_memory(needed: u64, case: &str) -> Result<()> {
    if host_memory::has_room_for(needed) {
        return Ok(());
    }
    let case = if case.is_empty() { "this experiment".to_owned() } else { format!("the case with {case}") };
    Err(Error::out_of_memory(format!("{case} needs about {} MiB", needed >> 20)))
}
