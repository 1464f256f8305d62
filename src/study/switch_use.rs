//! What a study says about which of a variant's switches count.

use toml::Value;

/// Filled in by [`Study::describe_switches`](super::Study::describe_switches).
///
/// vklab sees what a variant compiles, counts and draws, but not which fields of a struct it reads. With this it can
/// name a switch that has no effect, and tell when two variants come to the same thing.
#[derive(Debug, Default)]
pub struct SwitchUse {
    prefix: String,
    ignored: Vec<(String, &'static str)>,
    time_only: Vec<String>,
    defaults: Vec<(String, Value)>,
}

impl SwitchUse {
    /// Says that the variant ignores `switches`, if `applies`. The reason completes "has no effect: ".
    pub fn ignore_if(&mut self, applies: bool, switches: &[impl AsRef<str>], reason: &'static str) {
        let keys = switches.iter().map(|switch| (format!("{}{}", self.prefix, switch.as_ref()), reason));
        self.ignored.extend(keys.filter(|_| applies));
    }

    /// Says that `switches` may change the time alone, as a choice of CPU algorithm does, and leave shaders, counts
    /// and pictures as they are.
    pub fn affect_only_time(&mut self, switches: &[&str]) {
        self.time_only.extend(switches.iter().map(|switch| format!("{}{switch}", self.prefix)));
    }

    /// Gives the value that an optional switch takes on this device when it is not set.
    pub fn defaults_to(&mut self, switch: &str, value: impl Into<Value>) {
        self.defaults.push((format!("{}{switch}", self.prefix), value.into()));
    }

    /// Describes the switches in a nested table, for a study that is composed of others.
    pub fn within(&mut self, table: &str, describe: impl FnOnce(&mut Self)) {
        let outer = self.prefix.len();
        self.prefix += &format!("{table}.");
        describe(self);
        self.prefix.truncate(outer);
    }

    /// Why the variant ignores the switch with this dotted key, if it does.
    pub fn reason_to_ignore(&self, key: &str) -> Option<&'static str> {
        self.ignored.iter().find(|(ignored, _)| ignored == key).map(|(_, reason)| *reason)
    }

    /// Whether [`SwitchUse::affect_only_time`] named the switch with this dotted key.
    pub fn may_affect_only_time(&self, key: &str) -> bool {
        self.time_only.iter().any(|known| known == key)
    }

    pub(crate) fn defaults(&self) -> &[(String, Value)] {
        &self.defaults
    }
}
