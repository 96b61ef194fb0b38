//! Which of Hadoop's jars a lab needs, and fetching them.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::YARN_VERSION;
use crate::disks::file_name;
use crate::distribution::run;

/// The Router's jar does not resolve for 3.5.0, so every lab's Router is of this version.
pub const ROUTER_VERSION: &str = "3.4.2";

/// Hadoop 2's KDC is another program, with no ticket cache writer; its labs borrow a newer one.
pub fn has_kdc(version: &str) -> bool {
    !version.starts_with("2.")
}

/// How the names of the jars that a map or a reducer needs start.
pub const TASK_JARS: &[&str] = &[
    "lab.",
    "hadoop-common",
    "hadoop-annotations",
    "hadoop-auth",
    "hadoop-shaded",
    "hadoop-hdfs-client",
    "hadoop-mapreduce-client-app",
    "hadoop-mapreduce-client-co",
    "hadoop-mapreduce-examples",
    "hadoop-yarn-api",
    "hadoop-yarn-common",
    "avro",
    "commons-c",
    "commons-io",
    "commons-lang3",
    "commons-logging",
    "commons-text",
    "gson",
    "httpclient",
    "httpcore",
    "jackson-annotations",
    "jackson-core",
    "jackson-databind",
    "javax.servlet-api",
    "re2j",
    "reload4j",
    "slf4j",
    "stax2",
    "woodstox",
    "hadoop-yarn-server-nodemanager",
];

const HDFS: [&str; 3] = ["common", "hdfs", "hdfs-client"];

pub fn hdfs_pom(version: &str) -> String {
    let mut artifacts = HDFS.to_vec();
    if version == ROUTER_VERSION {
        artifacts.extend(["hdfs-rbf", "federation-balance"]);
    }
    artifacts.extend(has_kdc(version).then_some("minikdc"));
    pom(version, artifacts)
}

pub fn yarn_pom(version: &str) -> String {
    let mut artifacts = HDFS.to_vec();
    artifacts.extend([
        "yarn-client",
        "yarn-server-resourcemanager",
        "yarn-server-nodemanager",
        "yarn-server-timelineservice",
        "mapreduce-client-jobclient",
        "mapreduce-client-app",
        "mapreduce-client-shuffle",
        "mapreduce-client-hs",
    ]);
    artifacts.extend((version == YARN_VERSION).then_some("mapreduce-examples"));
    pom(version, artifacts)
}

fn pom(version: &str, artifacts: Vec<&str>) -> String {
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

pub fn resolve_jars(pom: &str, folder: &Path) -> Result<String> {
    let (list, pom_file) = (folder.join("classpath"), folder.join("pom.xml"));
    if let Ok(jars) = fs::read_to_string(&list) {
        let is_current = fs::read_to_string(&pom_file).is_ok_and(|used| used == pom);
        if is_current && jars.split(':').all(|jar| Path::new(jar).exists()) {
            return Ok(jars);
        }
        fs::remove_file(&list)?;
    }
    eprintln!("Fetching Hadoop {} with Maven, once.", file_name(folder));
    fs::write(pom_file, pom)?;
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
