//! GLSL sources, and compiling them at run time.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ash::vk::ShaderStageFlags as Stage;
use include_dir::{Dir, include_dir};
use shaderc::ShaderKind;

use super::spirv::{CodeHash, Spirv};
use crate::{Error, Place, Result, files, profile, snapshot};

static SHIPPED: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/shaders");
static COMPILER: LazyLock<shaderc::Result<shaderc::Compiler>> = LazyLock::new(shaderc::Compiler::new);

/// Gives the source of a file by its name.
type Load<'a> = &'a dyn Fn(&str) -> Result<String>;

/// Preprocessor definitions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Defines(BTreeMap<String, String>);

impl Defines {
    /// None.
    pub const fn new() -> Self {
        Self(BTreeMap::new())
    }

    /// Adds `#define name value`. Pass a float as `format!("{value:?}")` to keep its decimal point.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Display) -> Self {
        self.0.insert(name.to_owned(), value.to_string());
        self
    }

    /// Adds `name` as 1 or 0, for `#if name`.
    #[must_use]
    pub fn flag(self, name: &str, on: bool) -> Self {
        self.with(name, u8::from(on))
    }

    /// Adds all of `others`, which win where both have a name.
    #[must_use]
    pub fn and(mut self, others: &Self) -> Self {
        self.0.extend(others.0.clone());
        self
    }

    /// The names that are defined.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

/// Where one variant's shaders come from. The default is the shipped ones, which are embedded.
///
/// Names are paths below `shaders/`, in `#include` too. A file is included at most once in a shader, so it
/// needs no guard.
#[derive(Clone, Debug, Default)]
pub struct Shaders {
    /// A folder laid out like `shaders/`, whose files replace the embedded ones.
    pub folder: Option<PathBuf>,
    /// Further embedded files, as name and source: those of a study in another crate.
    pub embedded: &'static [(&'static str, &'static str)],
    /// Given to every shader. They win over a technique's own.
    pub defines: Defines,
    /// Makes every pipeline that draws into the frame count its fragments instead of shading them.
    pub show_overdraw: bool,
    /// Each source that has been compiled, by name.
    pub read: RefCell<BTreeMap<String, String>>,
    /// Each module that has been compiled.
    pub modules: RefCell<Vec<Module>>,
}

/// A record of one compilation.
#[derive(Clone, Debug)]
pub struct Module {
    name: String,
    /// The technique's own.
    defines: Defines,
    /// The shader, and every file that it included.
    sources: HashSet<String>,
    code: CodeHash,
}

impl Shaders {
    /// Has the compiler build its tables now, so that the first variant's `prepare_ms` does not pay for them.
    pub(crate) fn start_compiler() {
        let _ = Self::default().compile_source("start.comp", "#version 460\nvoid main() {}", &Defines::new());
    }

    /// The name and source of every embedded shader.
    pub fn all_embedded(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.embedded.iter().copied().chain(files::embedded(&SHIPPED))
    }

    /// The file on disk that replaces the embedded shader `name`, if there is one.
    pub fn replacement(&self, name: &str) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(name)).filter(|path| snapshot::file_type(path).is_some())
    }

    fn embedded_source(&self, name: &str) -> Result<&'static str> {
        let found = self.all_embedded().find(|(known, _)| *known == name).map(|(_, source)| source);
        found.ok_or_else(|| Error::unknown("shader", name, self.all_embedded().map(|(name, _)| name)))
    }

    /// The source that `name` has now.
    pub fn source(&self, name: &str) -> Result<String> {
        match self.replacement(name) {
            Some(path) => files::read_text(&path),
            None => self.embedded_source(name).map(Into::into),
        }
    }

    /// The embedded shaders that the folder replaces with something else than a copy.
    pub(crate) fn edited(&self) -> impl Iterator<Item = &'static str> {
        let is_edited = |(name, embedded): &(&str, &str)| {
            self.replacement(name).is_some()
                && !self.source(name).is_ok_and(|source| source.lines().eq(embedded.lines()))
        };
        self.all_embedded().filter(is_edited).map(|(name, _)| name)
    }

    /// What the modules so far came to. Comments, unused code and the names of files make no difference to it.
    pub fn code(&self) -> BTreeSet<CodeHash> {
        self.modules.borrow().iter().map(|module| module.code).collect()
    }

    /// Whether any module so far would be different with the embedded `file` in place of the folder's.
    pub(crate) fn depends_on_edit_of(&self, file: &str) -> bool {
        let load = |name: &str| {
            if name == file { self.embedded_source(name).map(Into::into) } else { self.source(name) }
        };
        let modules = self.modules.borrow();
        let mut readers = modules.iter().filter(|module| module.sources.contains(file));
        readers.any(|module| self.would_differ(module, &self.defines, &load))
    }

    /// Whether any module so far looks at the define `name`.
    pub(crate) fn depends_on_define(&self, name: &str) -> bool {
        // Leaving it out shows an `#ifdef`, and a value that cannot compile shows every other use.
        let mut without = self.defines.clone();
        without.0.remove(name);
        let changes = [self.defines.clone().with(name, "@"), without];
        let (modules, read) = (self.modules.borrow(), self.read.borrow());
        let mentions = |module: &&Module| {
            let mut others = module.defines.0.values().chain(self.defines.0.values());
            module.sources.iter().any(|file| read[file].contains(name))
                || others.any(|value| value.contains(name))
        };
        modules.iter().filter(mentions).any(|module| {
            changes.iter().any(|defines| self.would_differ(module, defines, &|name| self.source(name)))
        })
    }

    fn would_differ(&self, module: &Module, defines: &Defines, load: Load<'_>) -> bool {
        let compiled = self.run_compiler(&module.name, &module.defines.clone().and(defines), load);
        !compiled.is_ok_and(|spirv| spirv.code_hash() == module.code)
    }

    /// Whether `other` would compile the sources that this has read into the same code.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let read = self.read.borrow();
        let mut defined = self.defines.names().chain(other.defines.names());
        let differs = |name: &str| self.defines.0.get(name) != other.defines.0.get(name);
        read.iter().all(|(name, source)| other.source(name).is_ok_and(|theirs| theirs == *source))
            && !defined.any(|name| differs(name) && read.values().any(|source| source.contains(name)))
    }

    fn shown_name(&self, name: &str) -> String {
        self.replacement(name).unwrap_or_else(|| Path::new("shaders").join(name)).display().to_string()
    }

    pub(super) fn compile(&self, name: &str, defines: &Defines) -> Result<Spirv> {
        let sources = RefCell::new(HashSet::new());
        let spirv = self.run_compiler(name, &defines.clone().and(&self.defines), &|file| {
            let source = self.source(file)?;
            self.read.borrow_mut().insert(file.to_owned(), source.clone());
            sources.borrow_mut().insert(file.to_owned());
            Ok(source)
        })?;
        self.modules.borrow_mut().push(Module {
            name: name.to_owned(),
            defines: defines.clone(),
            sources: sources.into_inner(),
            code: spirv.code_hash(),
        });
        Ok(spirv)
    }

    /// Compiles a shader that has no file.
    pub(super) fn compile_source(&self, name: &str, source: &str, defines: &Defines) -> Result<Spirv> {
        self.run_compiler(name, defines, &|file| {
            if file == name { Ok(source.into()) } else { self.source(file) }
        })
    }

    fn run_compiler(&self, name: &str, defines: &Defines, load: Load<'_>) -> Result<Spirv> {
        let _zone = profile::zone("compile shader");
        let (kind, stage) = match name.rsplit('.').next() {
            Some("vert") => (ShaderKind::Vertex, Stage::VERTEX),
            Some("frag") => (ShaderKind::Fragment, Stage::FRAGMENT),
            Some("comp") => (ShaderKind::Compute, Stage::COMPUTE),
            Some("task") => (ShaderKind::Task, Stage::TASK_EXT),
            Some("mesh") => (ShaderKind::Mesh, Stage::MESH_EXT),
            _ => {
                return Err(Error::input(format!(
                    "{name} does not end in .vert, .frag, .comp, .task or .mesh"
                )));
            }
        };
        let included = RefCell::new(HashSet::from([name.to_owned()]));

        // Drivers optimise anyway, and unoptimised code keeps the names that binding and debuggers use.
        let mut options = shaderc::CompileOptions::new().map_err(Error::failed)?;
        options.set_target_env(shaderc::TargetEnv::Vulkan, shaderc::EnvVersion::Vulkan1_3 as u32);
        options.set_generate_debug_info();
        for (name, value) in &defines.0 {
            options.add_macro_definition(name, Some(value));
        }
        options.set_include_callback(|name, _, _, _| {
            let is_new = included.borrow_mut().insert(name.to_owned());
            let content = if is_new { load(name) } else { Ok("\n".to_owned()) };
            let content =
                content.and_then(|text| without_nul(name, text)).map_err(|error| error.to_string())?;
            Ok(shaderc::ResolvedInclude { resolved_name: self.shown_name(name), content })
        });

        let compiler = COMPILER.as_ref().map_err(Error::failed)?;
        let source = without_nul(name, load(name)?)?;
        check_version(&self.shown_name(name), &source)?;
        match compiler.compile_into_spirv(&source, kind, &self.shown_name(name), "main", Some(&options)) {
            Ok(artifact) => Ok(Spirv { stage, words: artifact.as_binary().to_vec() }),
            Err(shaderc::Error::CompilationError(_, log)) => Err(self.explain(name, &log)),
            Err(other) => Err(Error::input(format!("cannot compile {}: {other}", self.shown_name(name)))),
        }
    }

    /// Turns the compiler's log, whose lines start with `file:line:`, into an error that shows the first line.
    fn explain(&self, name: &str, log: &str) -> Error {
        let error = Error::input(format!("cannot compile {name}:\n{}", log.trim_end()));
        let place = self.read.borrow().iter().find_map(|(name, source)| {
            let file = self.shown_name(name);
            let number: usize = log.strip_prefix(&file)?.split(':').nth(1)?.parse().ok()?;
            let line = source.lines().nth(number.checked_sub(1)?)?.trim();
            let start = line.as_ptr().addr() - source.as_ptr().addr();
            Some(Place::in_text(&file, source, start..start + line.len()))
        });
        place.into_iter().fold(error, Error::at)
    }
}

/// shaderc panics on a NUL, which a file saved as UTF-16 is full of.
fn without_nul(name: &str, source: String) -> Result<String> {
    if source.contains('\0') {
        return Err(Error::input(format!("{name} holds a NUL character")).help("save it as UTF-8"));
    }
    Ok(source)
}

/// glslang answers a shader of an older version by printing thousands of lines of its own declarations.
fn check_version(shown: &str, source: &str) -> Result<()> {
    let version = source.lines().find_map(|line| {
        let rest = line.split_once('#')?.1.trim_start().strip_prefix("version")?.trim_start();
        rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse::<u32>().ok()
    });
    if version.is_none_or(|version| version < 150) {
        return Err(Error::input(format!(
            "cannot compile {shown}: it has no `#version` that Vulkan accepts"
        ))
        .help("start it with `#version 460`"));
    }
    Ok(())
}
