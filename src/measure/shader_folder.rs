//! Checks a variant's `shaders` and `defines` before anything is compiled, and hashes the files.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use crate::gpu::{Shaders, includes};
use crate::results::Hashes;
use crate::{Error, Result, warn};

const EXTENSIONS: [&str; 9] = ["vert", "frag", "comp", "task", "mesh", "glsl", "vs", "fs", "hlsl"];
/// How much of a folder is searched for misnamed shaders. It may be a whole project.
const MAX_DEPTH: usize = 4;
const MAX_ENTRIES: usize = 10_000;

/// A folder or a define that changes nothing would pass for a change that costs nothing.
pub(super) fn check(shaders: &Shaders, hashes: &mut Hashes) -> Result<()> {
    let mut pending: Vec<String> = Vec::new();
    for (name, source) in shaders.all_embedded() {
        hashes.add_embedded_shader(name, source);
        pending.push(name.to_owned());
    }
    let replaces_any = pending.iter().any(|name| shaders.replacement(name).is_some());
    if let Some(folder) = shaders.folder.as_deref().filter(|_| !replaces_any) {
        return Err(Error::file(folder, "this folder replaces no shipped shader")
            .help("lay it out like shaders/, such as FOLDER/common/lighting.glsl. `vklab init` writes a copy")
            .key("shaders"));
    }

    let mut reachable: HashSet<String> = pending.iter().cloned().collect();
    let mut words = BTreeSet::new();
    while let Some(name) = pending.pop() {
        let source = shaders.source(&name)?;
        if let Some(file) = shaders.replacement(&name) {
            hashes.add_shader_file(&file)?;
            let new =
                includes(&source).filter(|name| shaders.replacement(name).is_some_and(|file| file.is_file()));
            pending.extend(new.map(str::to_owned).filter(|name| reachable.insert(name.clone())));
        }
        if shaders.defines.names().next().is_some() {
            words.extend(
                source.split(|letter: char| !letter.is_alphanumeric() && letter != '_').map(str::to_owned),
            );
        }
    }
    if let Some(folder) = &shaders.folder {
        check_stray_files(shaders, folder, &reachable)?;
    }
    check_defines(shaders, &words)
}

/// Refuses a file that was plainly meant to replace a shader and does not, and warns of any other that nothing reads.
fn check_stray_files(shaders: &Shaders, folder: &Path, reachable: &HashSet<String>) -> Result<()> {
    // A file system may ignore letter case, and a name may have `./` in it.
    let real = |path: &Path| path.canonicalize().ok();
    let read: HashSet<_> = reachable.iter().filter_map(|name| real(&shaders.replacement(name)?)).collect();
    let is_visible =
        |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let entries = WalkDir::new(folder).follow_links(true).max_depth(MAX_DEPTH).sort_by_file_name();
    for entry in entries.into_iter().filter_entry(is_visible).take(MAX_ENTRIES).flatten() {
        let path = entry.path();
        let name =
            path.strip_prefix(folder).unwrap_or(path).to_string_lossy().replace('\\', "/").to_lowercase();
        let name = name.trim_end_matches(".txt");
        let is_shader = name.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension));
        if !is_shader || !entry.file_type().is_file() || real(path).is_some_and(|path| read.contains(&path)) {
            continue;
        }
        let file_name = |name: &str| name.rsplit('/').next().unwrap_or_default().to_owned();
        let near = shaders.all_embedded().map(|(known, _)| (strsim::damerau_levenshtein(known, name), known));
        let meant =
            near.filter(|(distance, known)| *distance <= 2 || file_name(known) == file_name(name)).min();
        let fault = "it replaces no shipped shader, and no shader includes it";
        match meant.filter(|(_, known)| shaders.replacement(known).is_none()) {
            Some((_, known)) => {
                return Err(Error::file(path, fault).help(format!("did you mean {known}?")).key("shaders"));
            }
            None => warn(format!("{} has no effect: {fault}", path.display())),
        }
    }
    Ok(())
}

fn check_defines(shaders: &Shaders, words: &BTreeSet<String>) -> Result<()> {
    let Some(unused) = shaders.defines.names().find(|name| name.is_empty() || !words.contains(*name)) else {
        return Ok(());
    };
    let likeness = |word: &String| strsim::jaro_winkler(word, unused);
    let nearest = words.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let error =
        Error::input(format!("no shader uses the define `{unused}`")).key(format!("defines.{unused}"));
    Err(error.help(format!("did you mean `{}`?", nearest.map_or("", String::as_str))))
}
