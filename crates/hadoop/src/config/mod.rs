//! Hadoop's configuration, read as Hadoop reads it.

mod address;
mod defaults;
mod error;
mod expand;
mod nameservices;
mod resource_managers;
mod values;
mod xml;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

pub use address::DEFAULT_RPC_PORT;
pub use error::ConfigError;
use error::Origin;
pub use evenkeel_core::xml_limits::{MAX_CONFIG_BYTES, MAX_XML_DEPTH};
pub use expand::{MAX_SUBSTITUTIONS, MAX_VALUE_BYTES};
pub use nameservices::{MAX_NAMENODES, NameNodeAddress, Nameservice};
pub use resource_managers::WebAddress;
pub use xml::MAX_INCLUDES;

const DEFAULT_FS: &str = "fs.defaultFS";
/// HDFS's clients never open YARN's and MapReduce's files, so these keys do not count there.
const HDFS_PREFIXES: [&str; 7] = ["dfs.", "fs.", "hadoop.", "io.", "ipc.", "net.", "ssl."];

#[derive(Clone)]
struct Setting {
    value: String,
    origin: Origin,
}

#[derive(Clone, Default)]
pub struct Configuration {
    settings: BTreeMap<String, Setting>,
    finals: BTreeSet<String>,
    /// The address that stands for the whole cluster.
    only: Option<String>,
    /// A daemon's page describes another process, so our defaults and environment do not apply to it.
    remote: bool,
    /// Files that most commands do not need, and that many users may not read, fail only when a key with
    /// this prefix is asked for.
    failures: Vec<(&'static str, ConfigError)>,
}

impl Configuration {
    /// Hadoop's defaults alone.
    pub fn empty() -> Self {
        Self::default()
    }

    /// Reads a folder such as `HADOOP_CONF_DIR`.
    pub fn load_dir(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let folder = path.as_ref();
        let refuse = |cause: &str| {
            let remedy = "give the folder that holds Hadoop's configuration, often /etc/hadoop/conf";
            Err(ConfigError::new(format!("{} {cause}; {remedy}", folder.display())))
        };
        // A file that cannot be examined counts as present, so that reading it gives the reason.
        let present = |name| Some(folder.join(name)).filter(|file| file.try_exists().unwrap_or(true));
        if !folder.is_dir() {
            return refuse("is not a folder");
        }
        if present("core-site.xml").or(present("hdfs-site.xml")).is_none() {
            return refuse("holds neither core-site.xml nor hdfs-site.xml");
        }
        let mut configuration = Self::empty();
        for file in ["core-site.xml", "hdfs-site.xml", "hdfs-rbf-site.xml"].into_iter().filter_map(present) {
            configuration.add_file(file)?;
        }
        if let Some(file) = present("ssl-client.xml") {
            let failure = configuration.add_file(file).err();
            configuration.failures.extend(failure.map(|error| ("ssl.", error)));
        }
        for (name, prefix) in [("yarn-site.xml", "yarn."), ("mapred-site.xml", "mapreduce.")] {
            match present(name).map(|file| xml::read_file(&file)) {
                Some(Ok(mut properties)) => {
                    properties.retain(|it| !HDFS_PREFIXES.iter().any(|hdfs| it.name.starts_with(hdfs)));
                    configuration.merge(properties);
                }
                Some(Err(error)) => configuration.failures.push((prefix, error)),
                None => {}
            }
        }
        Ok(configuration)
    }

    /// Reads a daemon's `/conf` page. It gets no includes, defaults or environment from this machine.
    pub fn parse(text: &str) -> Result<Self, ConfigError> {
        let mut configuration = Self { remote: true, ..Self::default() };
        configuration.merge(xml::read_page(text)?);
        Ok(configuration)
    }

    /// Hadoop's `-conf`: overrides earlier files, except where they say `final`.
    pub fn add_file(&mut self, path: impl AsRef<Path>) -> Result<(), ConfigError> {
        self.merge(xml::read_file(path.as_ref())?);
        Ok(())
    }

    /// Hadoop's `-D`: wins over every file, earlier or later, `final` or not.
    pub fn set(&mut self, key: &str, value: &str) {
        let key = defaults::current_name(key.trim());
        self.finals.insert(key.to_owned());
        self.settings
            .insert(key.to_owned(), Setting { value: value.to_owned(), origin: Origin::CommandLine });
    }

    /// Hadoop's `-fs`.
    pub fn set_default_fs(&mut self, uri: &str) {
        self.set(DEFAULT_FS, uri);
    }

    /// Makes this one nameservice or `host:port` the whole cluster. Other keys stay.
    pub fn use_only(&mut self, uri: &str) {
        self.only = Some(uri.trim().to_owned());
    }

    /// The value, expanded and trimmed. A variable that cannot be expanded stays as written.
    pub fn get(&self, key: &str) -> Option<String> {
        self.raw(key).map(|raw| self.expand(raw).text.trim().to_owned())
    }

    /// The value of a key that is needed: a variable that cannot be expanded is an error, and blank is `None`.
    pub fn resolve(&self, key: &str) -> Result<Option<String>, ConfigError> {
        let Some(raw) = self.raw(key) else {
            let failure = self.failures.iter().find(|(prefix, _)| key.starts_with(prefix));
            return failure.map_or(Ok(None), |(_, error)| Err(error.clone()));
        };
        let expansion = self.expand(raw);
        match expansion.failure {
            Some(failure) => Err(self.invalid(key, failure)),
            None => Ok(Some(expansion.text.trim().to_owned()).filter(|value| !value.is_empty())),
        }
    }

    /// Whether a file or the command line gave the key, as opposed to Hadoop's defaults.
    pub fn is_set(&self, key: &str) -> bool {
        self.setting(key).is_some()
    }

    /// The keys that are set and start with `prefix`, in order.
    pub fn keys_under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        let from = self.settings.range(prefix.to_owned()..);
        from.map(|(key, _)| key.as_str()).take_while(move |key| key.starts_with(prefix))
    }

    /// An error about a key's value, saying where it was set. `problem` reads on from "which".
    pub fn invalid(&self, key: &str, problem: impl fmt::Display) -> ConfigError {
        // The unexpanded text, because a variable in it may stand for a password.
        let value = match self.raw(key) {
            Some(raw) if !defaults::is_secret(key) => evenkeel_core::quantity::quoted(raw.trim()),
            _ => "a value".to_owned(),
        };
        let message = format!("{key} is set to {value}, which {problem}");
        match self.setting(key) {
            Some(setting) => ConfigError::at(&setting.origin, message),
            None => ConfigError::new(message),
        }
    }

    fn setting(&self, key: &str) -> Option<&Setting> {
        self.settings.get(defaults::current_name(key))
    }

    fn raw(&self, key: &str) -> Option<&str> {
        let default = || defaults::value(defaults::current_name(key)).filter(|_| !self.remote);
        self.setting(key).map(|setting| setting.value.as_str()).or_else(default)
    }

    fn merge(&mut self, properties: Vec<xml::Property>) {
        for xml::Property { name, value, is_final, origin } in properties {
            let key = defaults::current_name(&name);
            // As in Hadoop, an empty value leaves the earlier one standing.
            if !value.is_empty() && !self.finals.contains(key) {
                self.settings.insert(key.to_owned(), Setting { value, origin });
            }
            if is_final {
                self.finals.insert(key.to_owned());
            }
        }
    }
}

/// Keys only: no list of names can tell every secret from a harmless value.
impl fmt::Debug for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Configuration").field("keys", &self.settings.keys()).finish_non_exhaustive()
    }
}
