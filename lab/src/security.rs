//! Kerberos, SASL and TLS for a secure lab.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use crate::distribution::run;
use crate::jvm::Jvm;
use crate::scratch::Scratch;
use crate::settings::{Settings, settings};

const REALM: &str = "EXAMPLE.COM";
const SUPERUSER: &str = "hdfs/localhost";
const WEB: &str = "HTTP/localhost";
const YARN_DAEMONS: [&str; 3] = ["yarn.resourcemanager", "yarn.nodemanager", "mapreduce.jobhistory"];
const STORE_PASSWORD: &str = "throwaway";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protection {
    Authentication,
    Integrity,
    Privacy,
}

impl Protection {
    fn hadoop_name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// How a secure lab is set up. Kerberos and block tokens are always on.
#[derive(Clone, Debug)]
pub struct Security {
    /// `hadoop.rpc.protection`.
    pub rpc: Protection,
    /// `dfs.data.transfer.protection`.
    pub transfer: Option<Protection>,
    /// `dfs.encrypt.data.transfer`.
    pub encrypt_transfer: bool,
    /// Offers the AES suite for private transfers.
    pub aes: bool,
    /// `HTTPS_ONLY` in place of `HTTP_ONLY`.
    pub https: bool,
    /// The web ports demand SPNEGO.
    pub spnego: bool,
    /// The longest ticket that the KDC grants, to the daemons too.
    pub ticket_lifetime: Duration,
}

impl Security {
    /// RPC and data transfer at one level, with AES and HTTPS.
    pub fn new(level: Protection) -> Self {
        Self {
            rpc: level,
            transfer: Some(level),
            encrypt_transfer: false,
            aes: true,
            https: true,
            spnego: false,
            ticket_lifetime: Duration::from_secs(24 * 3600),
        }
    }

    pub(crate) fn cluster_settings(&self) -> Settings {
        let mut cluster = settings! {
            "hadoop.security.authentication" => "kerberos",
            "hadoop.rpc.protection" => self.rpc.hadoop_name(),
            "dfs.block.access.token.enable" => true,
            "dfs.namenode.kerberos.principal" => format!("hdfs/_HOST@{REALM}"),
            "dfs.datanode.kerberos.principal" => format!("hdfs/_HOST@{REALM}"),
            "dfs.web.authentication.kerberos.principal" => format!("{WEB}@{REALM}"),
            "dfs.encrypt.data.transfer" => self.encrypt_transfer,
            "dfs.http.policy" => if self.https { "HTTPS_ONLY" } else { "HTTP_ONLY" },
        };
        if let Some(level) = self.transfer {
            cluster.set("dfs.data.transfer.protection", level.hadoop_name());
        }
        if self.aes {
            cluster.set("dfs.encrypt.data.transfer.cipher.suites", "AES/CTR/NoPadding");
        }
        if self.spnego {
            cluster.set("hadoop.http.authentication.type", "kerberos");
            cluster.set("hadoop.http.authentication.kerberos.principal", format!("{WEB}@{REALM}"));
        }
        cluster
    }

    pub(crate) fn yarn_settings(&self) -> Settings {
        let policy = if self.https { "HTTPS_ONLY" } else { "HTTP_ONLY" };
        let mut yarn =
            settings! { "yarn.http.policy" => policy, "mapreduce.jobhistory.http.policy" => policy };
        for daemon in YARN_DAEMONS {
            yarn.set(&format!("{daemon}.principal"), format!("{SUPERUSER}@{REALM}"));
            yarn.set(&format!("{daemon}.webapp.spnego-principal"), format!("{WEB}@{REALM}"));
        }
        yarn
    }

    pub(crate) fn daemon_settings(&self, kerberos: &Kerberos) -> Settings {
        let keytab = kerberos.keytab();
        let mut daemons = settings! {
            "dfs.namenode.keytab.file" => keytab.display(),
            "dfs.datanode.keytab.file" => keytab.display(),
            "dfs.web.authentication.kerberos.keytab" => keytab.display(),
            "hadoop.http.authentication.kerberos.keytab" => keytab.display(),
            "hadoop.http.authentication.signature.secret.file" => kerberos.folder.join("cookie-secret").display(),
            "hadoop.kerberos.min.seconds.before.relogin" => 1,
            // Without SASL and HTTPS, a DataNode otherwise insists on ports that need root.
            "ignore.secure.ports.for.testing" => self.transfer.is_none() || !self.https,
        };
        for daemon in YARN_DAEMONS {
            daemons.set(&format!("{daemon}.keytab"), keytab.display());
            daemons.set(&format!("{daemon}.webapp.spnego-keytab-file"), keytab.display());
        }
        if self.spnego {
            daemons.set(
                "hadoop.http.filter.initializers",
                "org.apache.hadoop.security.AuthenticationFilterInitializer",
            );
        }
        daemons
    }
}

/// A secure lab's KDC, and what a client needs to log in to it.
pub struct Kerberos {
    kdc: Arc<Jvm>,
    folder: PathBuf,
}

impl Kerberos {
    pub(crate) fn krb5_conf_in(scratch: &Scratch) -> PathBuf {
        scratch.path("kerberos/krb5.conf")
    }

    pub(crate) fn start(kdc: Arc<Jvm>, security: &Security, scratch: &Scratch) -> Result<Self> {
        let kerberos = Self { kdc, folder: scratch.path("kerberos") };
        let (folder, port) = (&kerberos.folder, scratch.port()?);
        fs::create_dir(folder)?;
        fs::write(folder.join("cookie-secret"), rand::random::<u128>().to_string())?;
        fs::write(
            kerberos.krb5_conf(),
            format!(
                "[libdefaults]\n  default_realm = {REALM}\n  udp_preference_limit = 1\n  dns_lookup_kdc = false\n  \
                 dns_lookup_realm = false\n  dns_canonicalize_hostname = false\n  rdns = false\n  \
                 qualify_shortname = \"\"\n\n[realms]\n  {REALM} = {{\n    kdc = 127.0.0.1:{port}\n  }}\n\n\
                 [domain_realm]\n  localhost = {REALM}\n"
            ),
        )?;
        let seconds = security.ticket_lifetime.as_secs();
        kerberos
            .kdc
            .run("Kdc.start", json!({ "folder": folder, "port": port, "ticket_seconds": seconds }))?;
        kerberos.add_principals(&kerberos.keytab(), &[SUPERUSER, WEB])?;
        Ok(kerberos)
    }

    fn add_principals(&self, keytab: &Path, principals: &[&str]) -> Result<()> {
        self.kdc.run("Kdc.addPrincipals", json!({ "keytab": keytab, "principals": principals }))
    }

    pub fn krb5_conf(&self) -> PathBuf {
        self.folder.join("krb5.conf")
    }

    /// The HDFS superuser.
    pub fn principal(&self) -> String {
        format!("{SUPERUSER}@{REALM}")
    }

    /// Holds the keys of [`Self::principal`].
    pub fn keytab(&self) -> PathBuf {
        self.folder.join("hdfs.keytab")
    }

    /// Adds a principal such as `alice`, and returns it in full with a keytab of its own.
    pub fn add_user(&self, name: &str) -> Result<(String, PathBuf)> {
        let keytab = self.folder.join(format!("user-{}.keytab", name.replace('/', "-")));
        self.add_principals(&keytab, &[name])?;
        Ok((format!("{name}@{REALM}"), keytab))
    }

    /// Logs in as `kinit` would, and returns the new ticket cache.
    pub fn kinit(&self, principal: &str, keytab: &Path) -> Result<PathBuf> {
        let cache =
            tempfile::Builder::new().prefix("tickets-").tempdir_in(&self.folder)?.keep().join("cache");
        self.kdc.run("Kdc.kinit", json!({ "principal": principal, "keytab": keytab, "cache": cache }))?;
        Ok(cache)
    }

    /// The settings that make a balancer log in from the superuser's keytab.
    pub fn keytab_settings(&self) -> Vec<(&'static str, String)> {
        vec![
            ("dfs.balancer.keytab.enabled", "true".into()),
            ("dfs.balancer.keytab.file", self.keytab().display().to_string()),
            ("dfs.balancer.kerberos.principal", self.principal()),
            ("dfs.balancer.address", "localhost:0".into()),
        ]
    }
}

/// Makes a certificate for localhost, and the `ssl-*.xml` files that name its stores.
pub(crate) fn write_tls_files(scratch: &Scratch, conf_dir: &Path) -> Result<()> {
    let (keys, trust) = (scratch.path("server.jks"), scratch.path("trust.jks"));
    let keytool = |store: &Path, args: &str| {
        run(Command::new("keytool")
            .current_dir(scratch.root())
            .args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-noprompt", "-alias", "lab"])
            .args([
                "-storetype",
                "JKS",
                "-storepass",
                STORE_PASSWORD,
                "-keypass",
                STORE_PASSWORD,
                "-keystore",
            ])
            .arg(store)
            .args(args.split(' ')))
    };
    keytool(
        &keys,
        "-genkeypair -keyalg RSA -keysize 2048 -dname CN=localhost -ext san=dns:localhost,ip:127.0.0.1",
    )?;
    keytool(&keys, "-exportcert -rfc -file certificate.pem")?;
    keytool(&trust, "-importcert -file certificate.pem")?;
    let client = settings! {
        "ssl.client.truststore.location" => trust.display(),
        "ssl.client.truststore.password" => STORE_PASSWORD,
        "ssl.client.truststore.type" => "jks",
    };
    client.write_xml(&conf_dir.join("ssl-client.xml"))?;
    let server = settings! {
        "ssl.server.keystore.location" => keys.display(),
        "ssl.server.keystore.password" => STORE_PASSWORD,
        "ssl.server.keystore.keypassword" => STORE_PASSWORD,
    };
    server.write_xml(&conf_dir.join("ssl-server.xml"))
}
