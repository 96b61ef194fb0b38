//! One Hadoop version's jars and the lab's Java code, fetched and compiled once into a cache.

use std::collections::HashSet;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::disks::file_name;
use crate::maven::{self, TASK_JARS, has_kdc};

macro_rules! embed {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../java/", $name)))),*] };
}

const SOURCES: &[(&str, &str)] = embed![
    "Args.java",
    "Census.java",
    "Churn.java",
    "Client.java",
    "Content.java",
    "DataNodes.java",
    "Host.java",
    "Kdc.java",
    "Launcher.java",
    "Metrics.java",
    "NameNodes.java",
    "OwnPlacement.java",
    "Racks.java",
    "Reflect.java",
    "Scan.java",
    "SizedDisks.java",
    "StandIn.java",
    "StandInFiles.java",
    "StandInMoves.java",
    "StandInPorts.java",
    "StandInThrottle.java",
    "StandInWrite.java",
    "StandIns.java",
    "Transfers.java",
    "Writer.java"
];
const YARN_SOURCES: &[(&str, &str)] = embed![
    "Args.java",
    "Client.java",
    "Host.java",
    "Jobs.java",
    "OwnProcess.java",
    "Racks.java",
    "Reflect.java",
    "ReusedJvm.java",
    "Sleep.java",
    "TaskPool.java",
    "Yarn.java"
];
const LOG_SETTINGS: &str = include_str!("../java/log4j.properties");

pub fn cache_dir() -> Result<PathBuf> {
    let base = std::env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".cache")))
        .context("there is no home folder for the lab's cache; set XDG_CACHE_HOME")?;
    Ok(base.join("evenkeel-lab"))
}

/// Runs a prerequisite to its end, and returns all that it printed.
pub fn run(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = match command.stdin(Stdio::null()).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!("`{program}` was not found; the lab needs a JDK (17 or later) and Maven on the PATH")
        }
        output => output.with_context(|| format!("cannot run `{program}`"))?,
    };
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(output.status.success(), "`{program}` failed: {}", text.trim());
    Ok(text)
}

/// A kind of JVM, which has a class archive of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Daemon,
    /// A job's ApplicationMaster.
    Master,
    /// A map or a reducer.
    Task,
}

pub struct Distribution {
    /// The JDK to run on, where it is not the one on the PATH.
    java_home: Option<PathBuf>,
    jars: String,
    build: PathBuf,
    /// A JVM crashes on an archive of the older versions' classes.
    takes_archives: bool,
}

impl Distribution {
    pub fn prepare(version: &str, needs_java_8: bool) -> Result<Self> {
        let fits = |name: &str| match name {
            "Kdc.java" => has_kdc(version),
            // Stand-ins reach into the NameNode, whose insides differ between versions.
            _ => !name.starts_with("StandIn") || version == crate::DEFAULT_VERSION,
        };
        let sources: Vec<_> = SOURCES.iter().copied().filter(|(name, _)| fits(name)).collect();
        Self::build(version, "", &maven::hdfs_pom(version), &sources, needs_java_8)
    }

    /// YARN and MapReduce, apart from HDFS so that a lab without them has a short class path.
    pub fn prepare_yarn(version: &str, is_secure: bool) -> Result<Self> {
        let needs_java_8 = is_secure && version.starts_with("2.");
        Self::build(version, "-yarn", &maven::yarn_pom(version), YARN_SOURCES, needs_java_8)
    }

    fn build(
        version: &str,
        suffix: &str,
        pom: &str,
        sources: &[(&str, &str)],
        needs_java_8: bool,
    ) -> Result<Self> {
        ensure!(
            version.split('.').all(|part| part.parse::<u32>().is_ok()),
            "{version:?} is not a Hadoop version; use one of {}",
            crate::VERSIONS.join(", ")
        );
        let java_home = needs_java_8.then(java_8_home).transpose()?;
        let java_version = run(Command::new("java").arg("-version"))?;
        let folder = cache_dir()?.join(format!("{version}{suffix}"));
        fs::create_dir_all(&folder)?;
        let guard = File::create(folder.join("lock"))?;
        guard.lock()?;
        let hadoop_jars = maven::resolve_jars(pom, &folder)?;
        let mut hasher = DefaultHasher::new();
        (sources, LOG_SETTINGS, &hadoop_jars, java_version).hash(&mut hasher);
        if !suffix.is_empty() {
            TASK_JARS.hash(&mut hasher);
        }
        let build = folder.join(format!("{:016x}", hasher.finish()));
        if !build.exists() {
            let draft = tempfile::tempdir_in(&folder)?;
            compile(sources, &hadoop_jars, draft.path())?;
            fs::rename(draft.path(), &build)?;
        }
        let takes_archives =
            java_home.is_none() && !["2.", "3.3."].iter().any(|old| version.starts_with(old));
        let jars = format!("{}:{hadoop_jars}", build.join("lab.jar").display());
        Ok(Self { java_home, jars, build, takes_archives })
    }

    /// `java` for a daemon or a command, with these last on its class path.
    pub fn java(&self, more: &[&Path]) -> Command {
        let mut java =
            Command::new(self.java_home.as_ref().map_or("java".into(), |home| home.join("bin/java")));
        java.args(self.options(Role::Daemon, more));
        java
    }

    /// The class path, and the flags that make a short-lived JVM cheap.
    pub fn options(&self, role: Role, more: &[&Path]) -> Vec<String> {
        let mut flags = vec!["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"];
        flags.extend(["-Djava.net.preferIPv4Stack=true", "-Dio.netty.eventLoopThreads=1"]);
        flags.push("-XX:+UnlockDiagnosticVMOptions");
        flags.extend(match role {
            Role::Daemon => &["-Xms128m", "-Xmx3g"][..],
            Role::Master | Role::Task => {
                &["-Xms64m", "-Xmn12m", "-XX:-BytecodeVerificationRemote", "-Djava.locale.providers=COMPAT"]
            }
        });
        let archive = format!("-XX:SharedArchiveFile={}", self.archive(role).display());
        if self.java_home.is_none() {
            // The JVM's own warnings would go to standard output, among the replies.
            flags.extend(["-Xlog:disable", "--add-opens=java.base/java.lang=ALL-UNNAMED"]);
            // Moving the archive to a random address would copy all of it.
            flags.push("-XX:ArchiveRelocationMode=0");
            flags.extend(self.archive(role).exists().then_some(archive.as_str()));
        }
        let mut class_path = format!("{}:{}", self.jars_of(role), self.build.join("resources").display());
        class_path.extend(more.iter().map(|path| format!(":{}", path.display())));
        flags.into_iter().chain(["-cp", &class_path]).map(Into::into).collect()
    }

    /// A task opens every jar on its class path, so it gets only those that it needs.
    fn jars_of(&self, role: Role) -> String {
        if role != Role::Task {
            return self.jars.clone();
        }
        let is_needed = |jar: &&str| TASK_JARS.iter().any(|start| file_name(jar.as_ref()).starts_with(start));
        let needed: Vec<_> = self.jars.split(':').filter(is_needed).collect();
        format!("{}:{}", self.build.join("no-defaults.jar").display(), needed.join(":"))
    }

    fn archive(&self, role: Role) -> PathBuf {
        self.build.join(format!("{role:?}.jsa"))
    }

    fn wants_archive(&self, role: Role) -> bool {
        self.takes_archives && !self.archive(role).exists()
    }

    /// Makes a JVM list its classes for [`Self::archive_classes`], until there is an archive.
    pub fn listing_flag(&self, role: Role, list: &Path) -> Option<String> {
        self.wants_archive(role).then(|| format!("-XX:DumpLoadedClassList={}", list.display()))
    }

    /// Saves the classes that JVMs loaded in the form that later JVMs map instead of parsing.
    pub fn archive_classes(&self, role: Role, lists: &[PathBuf]) {
        if let Err(error) = self.try_archiving(role, lists) {
            eprintln!("Labs will start slowly, as their classes could not be archived: {error}");
        }
    }

    fn try_archiving(&self, role: Role, lists: &[PathBuf]) -> Result<()> {
        let guard = File::create(self.build.join("lock"))?;
        if guard.try_lock().is_err() || !self.wants_archive(role) {
            return Ok(());
        }
        let (mut seen, mut classes) = (HashSet::new(), String::new());
        for list in lists {
            let listed = fs::read_to_string(list)?;
            // A JVM that is still running may have its last line cut short.
            let lines = listed.rsplit_once('\n').map_or("", |(whole, _)| whole).lines();
            // Each JVM numbers its classes in its own way.
            let names = lines.map(|line| line.split_once(" id: ").map_or(line, |(name, _)| name));
            classes.extend(names.filter(|&name| seen.insert(name.to_owned())).flat_map(|name| [name, "\n"]));
        }
        let (list, draft) = (self.build.join("classes.list"), self.build.join("classes.draft"));
        fs::write(&list, classes)?;
        run(Command::new("java")
            .args(["-Xshare:dump", "-cp", &self.jars_of(role)])
            .arg(format!("-XX:SharedClassListFile={}", list.display()))
            .arg(format!("-XX:SharedArchiveFile={}", draft.display())))?;
        Ok(fs::rename(draft, self.archive(role))?)
    }
}

fn java_8_home() -> Result<PathBuf> {
    std::env::var_os("EVENKEEL_LAB_JAVA8")
        .map(PathBuf::from)
        .filter(|home| home.join("bin/java").exists())
        .context("secure Hadoop 2 needs Java 8; set EVENKEEL_LAB_JAVA8 to the home of a JDK 8")
}

fn compile(sources: &[(&str, &str)], jars: &str, build: &Path) -> Result<()> {
    for app in ["hdfs", "datanode", "static"] {
        fs::create_dir_all(build.join("resources/webapps").join(app))?;
    }
    let mut javac = Command::new("javac");
    // The three lints left out complain of Hadoop's jars and of the release, not of our code.
    javac.args(["--release", "8", "-proc:none", "-Xlint:all,-path,-classfile,-options", "-Werror"]);
    javac.current_dir(build).args(["-d", "classes", "-cp", jars]);
    for (name, text) in sources {
        fs::write(build.join(name), text)?;
        javac.arg(name);
    }
    run(&mut javac)?;
    fs::write(build.join("classes/log4j.properties"), LOG_SETTINGS)?;
    run(Command::new("jar").current_dir(build).args(["cf", "lab.jar", "-C", "classes", "."]))?;
    // A task's `job.xml` already holds every default, which it would otherwise parse several times over.
    let defaults = ["core", "hdfs", "mapred", "yarn"].map(|name| format!("{name}-default.xml"));
    defaults.iter().try_for_each(|name| fs::write(build.join(name), "<configuration/>"))?;
    run(Command::new("jar").current_dir(build).args(["cf", "no-defaults.jar"]).args(defaults))?;
    Ok(())
}
