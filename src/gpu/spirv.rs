//! A compiled shader, and what it declares.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};
use spirq::var::Variable;

use crate::{Error, Result};

/// Tells the code of one module from that of another, within one process.
pub type CodeHash = u64;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Spirv {
    pub words: Vec<u32>,
}

impl Spirv {
    /// Every variable, used or not.
    pub fn declared_variables(&self) -> Result<Vec<Variable>> {
        self.reflect(true)
    }

    /// The variables that `main` uses. spirq alone overlooks a texture that is only passed to a function.
    pub fn used_variables(&self) -> Result<Vec<Variable>> {
        let (mut used, passed) = (self.reflect(false)?, self.bindings_passed_to_functions());
        if !passed.is_empty() {
            used.extend(self.declared_variables()?.into_iter().filter(|variable| {
                matches!(variable, Variable::Descriptor { desc_bind, .. } if passed.contains(&desc_bind.bind()))
            }));
        }
        Ok(used)
    }

    fn reflect(&self, unused_too: bool) -> Result<Vec<Variable>> {
        let entry_points =
            spirq::ReflectConfig::new().spv(self.words.as_slice()).ref_all_rscs(unused_too).reflect();
        let entry_points =
            entry_points.map_err(|cause| Error::input(format!("cannot reflect a shader: {cause}")))?;
        Ok(entry_points.into_iter().flat_map(|entry_point| entry_point.vars).collect())
    }

    /// A hash of all but the source text and its line numbers.
    pub fn code_hash(&self) -> CodeHash {
        // OpSourceContinued, OpSource, OpString, OpLine, OpNoLine and OpModuleProcessed.
        const ABOUT_THE_SOURCE: [u32; 6] = [2, 3, 7, 8, 317, 330];
        let mut hasher = DefaultHasher::new();
        let code = self.instructions().filter(|(opcode, _)| !ABOUT_THE_SOURCE.contains(opcode));
        code.for_each(|instruction| instruction.hash(&mut hasher));
        hasher.finish()
    }

    /// Each instruction's opcode and operands.
    fn instructions(&self) -> impl Iterator<Item = (u32, &[u32])> {
        const HEADER_WORDS: usize = 5;
        let mut rest = &self.words[HEADER_WORDS..];
        std::iter::from_fn(move || {
            let instruction;
            (instruction, rest) = rest.split_at(*rest.first()? as usize >> 16);
            Some((instruction[0] & 0xffff, &instruction[1..]))
        })
    }

    fn bindings_passed_to_functions(&self) -> HashSet<u32> {
        const OP_FUNCTION_CALL: u32 = 57;
        const OP_DECORATE: u32 = 71;
        const BINDING: u32 = 33;
        // Decorations come before any function.
        let (mut bindings, mut passed) = (HashMap::new(), HashSet::new());
        for instruction in self.instructions() {
            match instruction {
                (OP_DECORATE, &[id, BINDING, binding]) => bindings.extend([(id, binding)]),
                (OP_FUNCTION_CALL, [_, _, _, arguments @ ..]) => {
                    passed.extend(arguments.iter().filter_map(|id| bindings.get(id).copied()));
                }
                _ => {}
            }
        }
        passed
    }
}
