//! Where an experiment's text comes from, and where in it a key stands.

use std::ops::Range;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use toml::Table;
use toml::de::{DeTable, DeValue};

use crate::study::same_name;
use crate::{Error, Place, Result, files};

static SHIPPED: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/experiments");

/// The name and text of every shipped experiment.
pub fn shipped() -> Vec<(&'static str, &'static str)> {
    let all = files::embedded(&SHIPPED).into_iter();
    let mut named: Vec<_> =
        all.filter_map(|(file, text)| Some((file.strip_suffix(".toml")?, text))).collect();
    named.sort_unstable();
    named
}

/// The text of an experiment.
#[derive(Clone, Debug)]
pub struct Source {
    /// What the experiment is called: its file's name, less the extension.
    pub name: String,
    /// The file, unless the experiment is a shipped one.
    pub path: Option<PathBuf>,
    text: String,
    is_recorded: bool,
}

impl Source {
    /// A TOML file, or else the shipped experiment of that name.
    pub fn find(argument: &Path) -> Result<Self> {
        if argument.exists() && !argument.is_dir() {
            return Ok(Self::in_file(argument, files::read_text(argument)?));
        }
        let wanted = argument.to_string_lossy();
        match shipped().into_iter().find(|(name, _)| same_name(name, &wanted)) {
            Some((name, text)) => Ok(Self::text(name, text)),
            None => {
                let stem = argument.file_stem().unwrap_or_default().to_string_lossy();
                let unknown =
                    Error::unknown("experiment", &stem, shipped().into_iter().map(|(name, _)| name));
                let what = if argument.is_dir() { "is a folder" } else { "no such file" };
                Err(if stem == wanted { unknown } else { unknown.context(format!("{wanted}: {what}")) })
            }
        }
    }

    /// An experiment that has no file. Its paths are relative to the working directory.
    pub fn text(name: &str, text: &str) -> Self {
        Self { name: name.to_owned(), path: None, text: text.to_owned(), is_recorded: false }
    }

    /// The experiment that the `run.json` at `path` records. Its text is not that file's, so errors show no lines.
    pub(crate) fn recorded(path: &Path, text: String) -> Self {
        Self { name: "repeat".into(), is_recorded: true, ..Self::in_file(path, text) }
    }

    fn in_file(path: &Path, text: String) -> Self {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Self { name, path: Some(path.to_owned()), text, is_recorded: false }
    }

    pub(super) fn folder(&self) -> &Path {
        self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    fn shown_name(&self) -> String {
        self.path.as_ref().map_or_else(|| format!("{}.toml", self.name), |path| path.display().to_string())
    }

    pub(super) fn parse(&self) -> Result<Table> {
        self.text.parse().map_err(|error: toml::de::Error| {
            let span = error.span().unwrap_or_default();
            let (before, after) = self.text.split_at(self.text.floor_char_boundary(span.start));
            let line = before.rsplit('\n').take(1).chain(after.lines().take(1)).collect::<String>();
            let slips = [
                (line.contains('\\'), "write a path with / or in 'single quotes'"),
                (line.contains(['“', '”', '‘', '’']), "this line has curly quotes. Type straight ones"),
                (line.contains('\u{a0}'), "this line has a no-break space. Type an ordinary one"),
            ];
            let helps = slips.into_iter().filter(|(applies, _)| *applies).map(|(_, help)| help);
            let broken =
                helps.fold(Error::input(format!("broken TOML: {}", error.message().trim_end())), Error::help);
            broken.at(Place::in_text(&self.shown_name(), &self.text, span))
        })
    }

    /// Where a key such as `scene.signs[2].kind` stands, or the nearest table that holds it, and whether that is the
    /// key itself.
    pub(super) fn locate(&self, key: &str) -> (Place, bool) {
        let root = DeTable::parse(&self.text).ok().map(|root| DeValue::Table(root.into_inner()));
        match root.filter(|_| !self.is_recorded).and_then(|root| find(&root, key)) {
            Some((span, is_exact)) => (Place::in_text(&self.shown_name(), &self.text, span), is_exact),
            None => (Place::named(self.shown_name()), false),
        }
    }
}

fn find(within: &DeValue<'_>, key: &str) -> Option<(Range<usize>, bool)> {
    let (span, value, rest) = match within {
        DeValue::Array(items) => {
            let (index, rest) = key.strip_prefix('[')?.split_once(']')?;
            let item = items.get(index.parse::<usize>().ok()?)?;
            (item.span(), item, rest)
        }
        DeValue::Table(table) => {
            let entries = table
                .iter()
                .filter_map(|(name, value)| Some((name.span(), value, after(key, name.get_ref())?)));
            entries.min_by_key(|(.., rest)| rest.len())?
        }
        _ => return None,
    };
    let rest = rest.strip_prefix('.').unwrap_or(rest);
    if rest.is_empty() { Some((span, true)) } else { find(value.get_ref(), rest).or(Some((span, false))) }
}

/// What follows `name` in `key`, if the key starts with that name. A name may itself hold dots.
pub(super) fn after<'a>(key: &'a str, name: &str) -> Option<&'a str> {
    let mut ends = key.match_indices(['.', '[']).map(|(at, _)| at).chain([key.len()]);
    ends.find(|&end| same_name(&key[..end], name)).map(|end| &key[end..])
}
