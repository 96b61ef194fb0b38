//! One Hadoop version's jars and the lab's Java code, fetched and compiled once into a cache.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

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
const LOG_SETTINGS: &str = include_str!("../java/log4j.properties");

/// The Router's jar does not resolve for 3.5.0, so every lab's Router is of this version.
pub const ROUTER_VERSION: &str = "3.4.2";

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

pub struct Distribution {
    /// The JDK to run on, where it is not the one on the PATH.
    java_home: Option<PathBuf>,
    jars: String,
    build: PathBuf,
}

impl Distribution {
    pub fn prepare(version: &str, needs_java_8: bool) -> Result<Self> {
        ensure!(
            version.split('.').all(|part| part.parse::<u32>().is_ok()),
            "{version:?} is not a Hadoop version; use one of {}",
            crate::VERSIONS.join(", ")
        );
        let java_home = needs_java_8.then(java_8_home).transpose()?;
        let java_version = run(Command::new("java").arg("-version"))?;
        let folder = cache_dir()?.join(version);
        fs::create_dir_all(&folder)?;
        let guard = File::create(folder.join("lock"))?;
        guard.lock()?;
        let hadoop_jars = resolve_jars(version, &folder)?;
        let mut hasher = DefaultHasher::new();
        (SOURCES, LOG_SETTINGS, &hadoop_jars, java_version).hash(&mut hasher);
        let build = folder.join(format!("{:016x}", hasher.finish()));
        if !build.exists() {
            let draft = tempfile::tempdir_in(&folder)?;
            compile(version, &hadoop_jars, draft.path())?;
            fs::rename(draft.path(), &build)?;
        }
        Ok(Self { java_home, jars: format!("{}:{hadoop_jars}", build.join("lab.jar").display()), build })
    }

    /// `java`, with the class path and the flags that make a short-lived JVM cheap.
    pub fn java(&self, conf_dir: &Path) -> Command {
        let mut java =
            Command::new(self.java_home.as_ref().map_or("java".into(), |home| home.join("bin/java")));
        java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xms128m", "-Xmx3g"]);
        if self.java_home.is_none() {
            // The JVM's own warnings would go to standard output, among the replies.
            java.args(["-Xlog:disable", "--add-opens=java.base/java.lang=ALL-UNNAMED"]);
            if self.archive().exists() {
                java.arg(format!("-XX:SharedArchiveFile={}", self.archive().display()));
            }
        }
        let resources = self.build.join("resources");
        java.arg("-cp").arg(format!("{}:{}:{}", self.jars, resources.display(), conf_dir.display()));
        java
    }

    fn archive(&self) -> PathBuf {
        self.build.join("classes.jsa")
    }

    pub fn wants_archive(&self) -> bool {
        self.java_home.is_none() && !self.archive().exists()
    }

    /// Saves the classes that a lab loaded in the form that later JVMs map instead of parsing.
    pub fn archive_classes(&self, class_list: &Path) -> Result<()> {
        let guard = File::create(self.build.join("lock"))?;
        if guard.try_lock().is_err() || !self.wants_archive() {
            return Ok(());
        }
        // The JVM is still running, so its last line may be cut short.
        let listed = fs::read_to_string(class_list)?;
        let (list, draft) = (self.build.join("classes.list"), self.build.join("classes.draft"));
        fs::write(&list, listed.rsplit_once('\n').map_or("", |(whole, _)| whole))?;
        run(Command::new("java")
            .args(["-Xshare:dump", "-cp", &self.jars])
            .arg(format!("-XX:SharedClassListFile={}", list.display()))
            .arg(format!("-XX:SharedArchiveFile={}", draft.display())))?;
        Ok(fs::rename(draft, self.archive())?)
    }
}

fn java_8_home() -> Result<PathBuf> {
    std::env::var_os("EVENKEEL_LAB_JAVA8")
        .map(PathBuf::from)
        .filter(|home| home.join("bin/java").exists())
        .context("secure Hadoop 2 needs Java 8; set EVENKEEL_LAB_JAVA8 to the home of a JDK 8")
}

/// Hadoop 2's KDC is another program, with no ticket cache writer; its labs borrow a newer one.
fn has_kdc(version: &str) -> bool {
    !version.starts_with("2.")
}

fn pom(version: &str) -> String {
    let mut artifacts = vec!["common", "hdfs", "hdfs-client"];
    if version == ROUTER_VERSION {
        artifacts.extend(["hdfs-rbf", "federation-balance"]);
    }
    artifacts.extend(has_kdc(version).then_some("minikdc"));
    let dependency = |name| {
        format!(
            "<dependency><groupId>org.apache.hadoop</groupId><artifactId>hadoop-{name}</artifactId>\
             <version>{version}</version></dependency>"
        )
    };
    let dependencies: String = artifacts.into_iter().map(dependency).collect();
    format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>evenkeel</groupId><artifactId>lab</artifactId>\
         <version>1</version><dependencies>{dependencies}</dependencies></project>"
    )
}

fn resolve_jars(version: &str, folder: &Path) -> Result<String> {
    let (list, pom_file) = (folder.join("classpath"), folder.join("pom.xml"));
    if let Ok(jars) = fs::read_to_string(&list) {
        let is_current = fs::read_to_string(&pom_file).is_ok_and(|used| used == pom(version));
        if is_current && jars.split(':').all(|jar| Path::new(jar).exists()) {
            return Ok(jars);
        }
        fs::remove_file(&list)?;
    }
    eprintln!("Fetching Hadoop {version} with Maven, once.");
    fs::write(pom_file, pom(version))?;
    let goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath";
    run(Command::new("mvn").current_dir(folder).args([
        "-B",
        "-q",
        goal,
        "-Dmdep.outputFile=classpath.draft",
    ]))?;
    fs::rename(folder.join("classpath.draft"), &list)?;
    Ok(fs::read_to_string(list)?)
}

fn compile(version: &str, jars: &str, build: &Path) -> Result<()> {
    for app in ["hdfs", "datanode", "static"] {
        fs::create_dir_all(build.join("resources/webapps").join(app))?;
    }
    let mut javac = Command::new("javac");
    // The three lints left out complain of Hadoop's jars and of the release, not of our code.
    javac.args(["--release", "8", "-proc:none", "-Xlint:all,-path,-classfile,-options", "-Werror"]);
    javac.current_dir(build).args(["-d", "classes", "-cp", jars]);
    let fits = |name: &str| match name {
        "Kdc.java" => has_kdc(version),
        // Stand-ins reach into the NameNode, whose insides differ between versions.
        _ => !name.starts_with("StandIn") || version == crate::DEFAULT_VERSION,
    };
    for (name, text) in SOURCES.iter().filter(|(name, _)| fits(name)) {
        fs::write(build.join(name), text)?;
        javac.arg(name);
    }
    run(&mut javac)?;
    fs::write(build.join("classes/log4j.properties"), LOG_SETTINGS)?;
    run(Command::new("jar").current_dir(build).args(["cf", "lab.jar", "-C", "classes", "."]))?;
    Ok(())
}
