//! A running lab: starting it, and what a client needs to reach it.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Context, Result};
use serde_json::json;

use crate::datanodes::DataNode;
use crate::distribution::{Distribution, Role};
use crate::jvm::{Jvm, lock};
use crate::namenodes::NameNode;
use crate::scratch::Scratch;
use crate::settings::{self, Settings};
use crate::yarn::{RunningYarn, Sites};
use crate::{DEFAULT_VERSION, Fill, Kerberos, Spec, security};

/// Real Hadoop daemons on loopback. Dropping the lab stops them and deletes their data.
///
/// A path is in the first nameservice unless it starts with [`Lab::uri_of`] another.
pub struct Lab {
    pub(crate) spec: Spec,
    pub(crate) yarn: Option<RunningYarn>,
    pub(crate) namenodes: Mutex<Vec<NameNode>>,
    pub(crate) datanodes: Mutex<Vec<DataNode>>,
    /// Holds the client, the KDC, and every daemon that did not ask for a JVM of its own.
    main: OnceLock<Arc<Jvm>>,
    pub(crate) routers: Mutex<Vec<Jvm>>,
    kerberos: Option<Kerberos>,
    distribution: Distribution,
    conf_dir: PathBuf,
    cluster_settings: Settings,
    pub(crate) daemon_settings: Settings,
    /// Last, so that the folder goes after the JVMs that write to it.
    pub(crate) scratch: Scratch,
}

impl Lab {
    pub(crate) fn start(spec: Spec) -> Result<Self> {
        let (mut lab, sites) = Self::lay_out(spec)?;
        lab.enrol(&lab.spec.nodes)?;
        let mut java = lab.java();
        let class_list = lab.scratch.path("classes.list");
        java.args(lab.distribution.listing_flag(Role::Daemon, &class_list));
        let main = Arc::new(Jvm::spawn(java, &lab.scratch.path("logs/main.log"))?);
        lab.main.get_or_init(|| main);
        lab.secure()?;
        if lab.spec.nameservices > 0 {
            lab.log_in(lab.main(), &lab.daemon_settings)?;
            lab.format()?;
            lab.start_daemons()?;
            let used = lab.spec.nodes.iter().map(|node| (&node.name, node.used));
            lab.fill(&Fill::new(used).seed(lab.spec.seed))?;
            lab.distribution.archive_classes(Role::Daemon, &[class_list]);
        }
        if let Some((yarn, sites)) = lab.spec.yarn.as_ref().zip(sites) {
            lab.yarn = Some(RunningYarn::start(&lab, yarn, sites)?);
        }
        Ok(lab)
    }

    fn lay_out(spec: Spec) -> Result<(Self, Option<Sites>)> {
        let distribution =
            Distribution::prepare(&spec.version, spec.is_hadoop_2() && spec.security.is_some())?;
        let scratch = Scratch::new()?;
        for folder in ["conf", "logs", "tmp", "state"] {
            fs::create_dir(scratch.path(folder))?;
        }
        let namenodes = NameNode::lay_out(&spec, &scratch)?;
        let sites = spec.yarn.as_ref().map(|yarn| Sites::lay_out(&spec, yarn, &scratch)).transpose()?;
        let cluster_settings = settings::cluster(&spec)
            .with(&NameNode::addresses(&spec, &namenodes))
            .with(&spec.security.as_ref().map(|security| security.cluster_settings()).unwrap_or_default())
            .with(&sites.as_ref().map(|sites| sites.cluster.clone()).unwrap_or_default())
            .with(&spec.settings);
        let conf_dir = scratch.path("conf");
        cluster_settings.write_sites(&conf_dir)?;
        let lab = Self {
            yarn: None,
            namenodes: Mutex::new(namenodes),
            datanodes: Mutex::default(),
            main: OnceLock::new(),
            routers: Mutex::default(),
            kerberos: None,
            daemon_settings: settings::daemons(&spec, &scratch),
            distribution,
            conf_dir,
            cluster_settings,
            scratch,
            spec,
        };
        Ok((lab, sites))
    }

    fn secure(&mut self) -> Result<()> {
        let Some(security) = &self.spec.security else { return Ok(()) };
        if security.https {
            security::write_tls_files(&self.scratch, &self.conf_dir)?;
        }
        let kdc = if self.spec.is_hadoop_2() {
            Arc::new(self.jvm_of_version(DEFAULT_VERSION, "kdc")?)
        } else {
            self.main().clone()
        };
        let kerberos = Kerberos::start(kdc, security, &self.scratch)?;
        self.daemon_settings = security.daemon_settings(&kerberos).with(&self.daemon_settings);
        self.kerberos = Some(kerberos);
        Ok(())
    }

    pub(crate) fn log_in(&self, jvm: &Jvm, settings: &Settings) -> Result<()> {
        let kerberos = self.kerberos.as_ref();
        let args = json!({
            "settings": settings.clone().with(&settings::own_client()),
            "principal": kerberos.map(Kerberos::principal),
            "keytab": kerberos.map(Kerberos::keytab),
        });
        jvm.run("Client.configure", args)
    }

    pub(crate) fn start_daemons(&self) -> Result<()> {
        self.start_namenodes()?;
        self.start_datanodes(&self.node_names())?;
        self.activate_namenodes()
    }

    pub(crate) fn main(&self) -> &Arc<Jvm> {
        self.main.get().expect("the main JVM is the first thing that a lab starts")
    }

    /// The JVM for a daemon: a new one if it asked for its own.
    pub(crate) fn jvm_for(&self, name: &str, own: bool) -> Result<Arc<Jvm>> {
        if !own {
            return Ok(self.main().clone());
        }
        let java = self.on_host(name, self.java());
        let jvm = Jvm::spawn(java, &self.scratch.path(format!("logs/daemon-{name}.log")))?;
        self.log_in(&jvm, &self.daemon_settings)?;
        Ok(Arc::new(jvm))
    }

    /// The same command, on the host of this name if the lab's network has one.
    pub(crate) fn on_host(&self, name: &str, command: Command) -> Command {
        match self.spec.network.as_ref().and_then(|network| network.host(name)) {
            Some(host) => host.enter(&command),
            None => command,
        }
    }

    pub(crate) fn jvm_of_version(&self, version: &str, name: &str) -> Result<Jvm> {
        let java = self.java_of(&Distribution::prepare(version, false)?);
        Jvm::spawn(java, &self.scratch.path(format!("logs/{name}.log")))
    }

    pub(crate) fn java(&self) -> Command {
        self.java_of(&self.distribution)
    }

    pub(crate) fn java_of(&self, distribution: &Distribution) -> Command {
        let more = self.spec.jars.iter().chain([&self.conf_dir]).map(PathBuf::as_path);
        let mut java = distribution.java(&more.collect::<Vec<_>>());
        for (property, path) in [
            ("java.io.tmpdir", self.scratch.path("tmp")),
            ("hadoop.log.dir", self.scratch.path("logs")),
            ("jdk.net.hosts.file", self.scratch.path("etc-hosts")),
            ("lab.racks", self.scratch.path("racks")),
            ("java.security.krb5.conf", Kerberos::krb5_conf_in(&self.scratch)),
        ] {
            java.arg(format!("-D{property}={}", path.display()));
        }

        // All daemons of one JVM share a login, so two can send the same authenticator in one instant.
        java.arg("-Dsun.security.krb5.rcache=none");
        // In a group of its own, a JVM misses the terminal's Ctrl-C, and is woken if it is orphaned while frozen.
        java.current_dir(self.scratch.root()).process_group(0);
        for variable in ["HADOOP_USER_NAME", "HADOOP_PROXY_USER", "HADOOP_TOKEN_FILE_LOCATION", "KRB5CCNAME"]
        {
            java.env_remove(variable);
        }
        java
    }

    pub fn version(&self) -> &str {
        &self.spec.version
    }

    /// A client's configuration folder, as `HADOOP_CONF_DIR` would name. Do not edit it.
    pub fn conf_dir(&self) -> &Path {
        &self.conf_dir
    }

    /// A new copy of the configuration folder, with these settings on top.
    pub fn conf_dir_with(&self, overrides: &[(&str, impl ToString)]) -> Result<PathBuf> {
        let folder = self.scratch.fresh_folder("conf-")?;
        crate::disks::copy_tree(&self.conf_dir, &folder)?;
        let mut settings = self.cluster_settings.clone();
        overrides.iter().for_each(|(key, value)| settings.set(key, value.to_string()));
        settings.write_sites(&folder)?;
        Ok(folder)
    }

    /// A new folder for the caller's own files, which goes with the lab.
    pub fn temp_dir(&self) -> Result<PathBuf> {
        self.scratch.fresh_folder("user-")
    }

    /// The `hdfs://` address of the first nameservice. With HA it needs [`Lab::conf_dir`] to resolve.
    pub fn uri(&self) -> String {
        self.uri_of(0)
    }

    /// The address of a nameservice, counted from 0.
    pub fn uri_of(&self, nameservice: usize) -> String {
        NameNode::uri(&self.spec, &lock(&self.namenodes), nameservice)
    }

    pub fn kerberos(&self) -> Result<&Kerberos> {
        self.kerberos.as_ref().context("this lab has no KDC; start it with Spec::secure")
    }

    /// The environment of a superuser's client: `HADOOP_CONF_DIR`, and on a secure lab `KRB5_CONFIG` and a
    /// `KRB5CCNAME` with a fresh ticket.
    pub fn client_env(&self) -> Result<Vec<(&'static str, String)>> {
        let mut env = vec![("HADOOP_CONF_DIR", self.conf_dir.display().to_string())];
        if let Some(kerberos) = &self.kerberos {
            let cache = kerberos.kinit(&kerberos.principal(), &kerberos.keytab())?;
            env.push(("KRB5_CONFIG", kerberos.krb5_conf().display().to_string()));
            env.push(("KRB5CCNAME", format!("FILE:{}", cache.display())));
        }
        Ok(env)
    }

    /// The web ports' certificate, in PEM, on a lab with HTTPS.
    pub fn certificate(&self) -> PathBuf {
        self.scratch.path("certificate.pem")
    }

    /// The warnings and errors of every daemon so far.
    pub fn log(&self) -> Result<String> {
        let mut log = String::new();
        for file in fs::read_dir(self.scratch.path("logs"))? {
            log += &String::from_utf8_lossy(&fs::read(file?.path())?);
        }
        Ok(log)
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        if let (Some(folder), Ok(log)) = (std::env::var_os("EVENKEEL_LAB_LOGS"), self.log()) {
            let name = self.scratch.root().file_name().unwrap_or_default();
            let _ = fs::write(Path::new(&folder).join(name).with_extension("log"), log);
        }
    }
}
